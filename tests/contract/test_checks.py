"""Each check catches its faults, and blames nothing else."""

import numpy as np
import pytest
from sklearn.svm import SVC

from eca_core import Categorical, Real
from eca_core.registry import resolve_portfolio
from eca_core.testing import check_plugin, find_failures
from eca_core.testing.cases import cases_for
from eca_core.testing.checks import CHECKS
from tests.contract import faulty


@pytest.mark.parametrize(
    "plugin",
    [
        faulty.Center,
        faulty.RandomAxes,
        faulty.Centroids,
        faulty.ShrunkenSlopes,
        faulty.DeclaresItsOutsideClass,
        faulty.RootsOfCounts,
        faulty.HasItsOwnExtension,
        faulty.NeedsManyRows,
        faulty.ExpandsAKernel,
    ],
)
def test_a_sound_plugin_passes(plugin):
    assert find_failures(plugin) == []


@pytest.mark.parametrize(("plugin", "check"), faulty.FAULTS.items())
def test_a_fault_fails_its_own_check_alone(plugin, check):
    assert [failure.check for failure in find_failures(plugin)] == [check]


def test_every_check_has_a_faulty_plugin():
    assert set(faulty.FAULTS.values()) == {check.name for check in CHECKS}


def test_a_failure_gives_the_cause_its_line_the_case_and_the_fix():
    with pytest.raises(AssertionError) as caught:
        check_plugin(faulty.FailsInOneCorner)
    title, _, problem, case, fix = str(caught.value).splitlines()
    assert title == "FailsInOneCorner breaks the contract."
    assert problem.startswith(f"running: ValueError: Singular. ({faulty.__file__}, line ")
    assert case.startswith("  With: scale=0.0, shift=1000, n_components=1, on ")
    assert "narrow `space`" in fix


def test_what_is_set_on_an_instance_is_not_varied():
    assert find_failures(faulty.FailsInOneCorner(scale=2)) == []


def test_in_a_large_space_every_end_and_choice_is_tried():
    seen = set()

    class Wide(faulty.Center):
        space = {"a": Real(0, 1), "b": Real(2, 3), "c": Categorical(range(40))}

        def __init__(self, a=0.5, b=2.5, c=None):
            self.a, self.b, self.c = a, b, c

        def _fit(self, X):
            seen.update(self.get_params().items())
            super()._fit(X)

    check_plugin(Wide, samples=0)
    assert seen >= {("a", 0), ("a", 1), ("b", 2), ("b", 3), *(("c", i) for i in range(40))}


def test_checking_leaves_the_global_generator_as_it_was():
    before = np.random.get_state()  # noqa: NPY002
    find_failures(faulty.SeedsNumpyGlobally)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize("thing", [SVC(), "pca"])
def test_what_is_no_plugin_is_refused(thing):
    with pytest.raises(TypeError, match="is no plugin"):
        check_plugin(thing)


def test_only_the_corners_are_tried_briefly():
    (member,) = resolve_portfolio("classifier", ["bagged_networks"])
    cases = cases_for(member, "classification", 3, np.random.default_rng(0))
    full = [case.params for case in cases if "max_epochs" not in case.params]
    assert (full.count({}), len(full)) == (4, 7)
