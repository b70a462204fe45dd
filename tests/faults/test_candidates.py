"""One candidate's fault costs one candidate."""

import sys
import warnings

import pytest

from eca_core.pipeline import Configuration, Portfolio
from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.stages import stages_for
from eca_core.registry import resolve_portfolio
from eca_core.search.budget.failures import Failures
from eca_core.search.trials import CrossValidation, Status
from tests.execution.tasks import MIB, workers_of
from tests.faults.plugins import Centroid, Exits, Hangs, Hoards, Raises, Segfaults
from tests.faults.searches import TIMEOUT, X, search, y


@pytest.mark.skipif(sys.platform == "win32", reason="the faults are POSIX")
def test_each_fault_is_recorded_with_its_cause_and_the_search_goes_on():
    before = workers_of()
    model = search(
        classifiers=[Centroid, Hangs, Segfaults, Exits, Hoards],
        max_evaluations=5,
        candidate_timeout=TIMEOUT,
        memory_limit=400 * MIB,
    ).fit(X, y)
    history = model.history_.set_index("classifier")
    assert history["status"].to_dict() == {
        "Centroid": "ok",
        "Hangs": "timeout",
        "Segfaults": "crash",
        "Exits": "crash",
        "Hoards": "crash",
    }
    assert f"ran over {TIMEOUT} s" in history["cause"]["Hangs"]
    assert "SIGSEGV" in history["cause"]["Segfaults"]
    assert "exit code 7" in history["cause"]["Exits"]
    assert "memory_limit of 400 MiB" in history["cause"]["Hoards"]
    assert model.score(X, y) > 0.8
    assert workers_of() == before


def test_a_plugin_that_keeps_failing_is_excluded_with_one_warning():
    with pytest.warns(UserWarning, match="'Raises' keeps failing.*ArithmeticError") as caught:
        history = search(classifiers=[Centroid, Raises], max_evaluations=120).fit(X, y).history_
    assert len(caught) == 1
    assert len(history) == 120
    assert "Raises" not in set(history["classifier"][60:])


def test_a_search_in_which_everything_fails_ends_early_with_the_cause():
    with pytest.raises(RuntimeError, match=r"All \d\d candidates failed.*ArithmeticError: always"):
        search(classifiers=[Raises], max_evaluations=1000).fit(X, y)


class TestBlame:
    CRASH = CrossValidation(Status.CRASH, cause="SIGSEGV")

    @pytest.fixture
    def failures(self):
        chosen = {"preprocessor": "l2", "transform": "identity,pca", "classifier": "knn,svm_rbf"}
        members = (m for kind in chosen for m in resolve_portfolio(kind, chosen[kind]))
        return Failures(Portfolio("classifier", members))

    @staticmethod
    def pipeline(transform, classifier):
        names = {"preprocessor": "l2", "transform": transform, "classifier": classifier}
        stages = (stage for stage in stages_for("classifier") if stage.name in names)
        return Configuration.of({stage: Choice(stage.kind, names[stage.name]) for stage in stages})

    def test_a_crash_is_put_down_to_the_plugin_that_has_never_worked(self, failures):
        failures.note(self.pipeline("identity", "knn"), CrossValidation())
        failures.note(self.pipeline("pca", "knn"), self.CRASH)
        with pytest.warns(UserWarning, match="transform 'pca'.*SIGSEGV"):
            failures.note(self.pipeline("pca", "knn"), self.CRASH)
        assert failures.allows(self.pipeline("identity", "knn"))
        assert not failures.allows(self.pipeline("pca", "svm_rbf"))

    def test_a_plugin_that_mostly_works_stays(self, failures):
        with warnings.catch_warnings(action="error"):
            for evaluation in ([CrossValidation()] * 3 + [self.CRASH]) * 10:
                failures.note(self.pipeline("pca", "knn"), evaluation)
        assert failures.allows(self.pipeline("pca", "knn"))

    def test_the_end_of_the_budget_is_no_plugins_fault(self, failures):
        for _ in range(40):
            failures.note(
                self.pipeline("pca", "knn"),
                CrossValidation(Status.TIMEOUT, cause="", step="budget"),
            )
        assert failures.allows(self.pipeline("pca", "knn"))
        assert not failures.fatal
