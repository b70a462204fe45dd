import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.structure import Structure
from eca_core.storage import read_state, write_state
from eca_plugins.preprocessors.baselines import MSC
from eca_plugins.preprocessors.counts import Presence
from eca_plugins.preprocessors.ordered import Gradients
from eca_plugins.preprocessors.signals import Spectrum
from eca_plugins.preprocessors.spectra import Binning, Interval, SavitzkyGolay
from eca_plugins.preprocessors.values import SNV, IdentityPreprocessor

X = np.random.default_rng(0).normal(size=(6, 41))
GAPPED = Structure("ordered", range(1, 41), others=(0,), gaps=(15,))


def test_arrange_puts_the_others_first_and_imputes_only_the_block():
    nan = np.nan
    train = np.array([[1, nan, 10], [2, 0, nan], [9, 1, 30]])
    arrange = Arrange(Structure("ordered", (2, 0), others=(1,)))
    assert_array_equal(arrange.fit_transform(train), [[nan, 10, 1], [0, 20, 2], [1, 30, 9]])
    assert_array_equal(arrange.transform(np.full((1, 3), nan)), [[nan, 20, 2]])
    assert arrange.structure_ == Structure("ordered", range(1, 3), others=(0,))


def test_nothing_is_copied_if_nothing_changes():
    whole = Structure("ordered", range(41))
    assert Arrange(whole).fit_transform(X) is X
    assert Arrange(GAPPED).fit_transform(X) is X
    assert Pretreat(IdentityPreprocessor(), whole).fit_transform(X) is X


def test_a_local_filter_stops_at_a_gap_and_others_pass_through():
    rows = X.copy()
    rows[0, 0] = np.nan
    parts = [savgol_filter(part, 7, 2, deriv=1) for part in (X[:, 1:16], X[:, 16:])]
    step = Pretreat(SavitzkyGolay(window=7), GAPPED)
    for output in step.fit_transform(rows), step.transform(rows):
        assert_allclose(output, np.hstack([rows[:, :1], *parts]), atol=1e-12)
    assert not hasattr(step.plugin, "weights_")


def test_another_plugin_sees_the_whole_block():
    assert_allclose(Pretreat(SNV(), GAPPED).fit_transform(X)[:, 1:], SNV().fit_transform(X[:, 1:]))


@pytest.mark.parametrize(
    ("plugin", "kind", "size", "gaps"),
    [
        (SNV(), "ordered", 40, (15,)),
        (Binning(size=4), "ordered", 11, (4,)),
        (Interval(0.25, 0.5), "ordered", 20, (5,)),
        (Interval(0.375, 0.5), "ordered", 20, ()),
        (Spectrum(), "ordered", 21, ()),
        (Presence(), "table", 40, ()),
    ],
    ids=str,
)
def test_the_output_has_its_own_structure(plugin, kind, size, gaps):
    expected = Structure(kind, range(1, 1 + size), others=(0,), gaps=gaps)
    assert Pretreat(plugin, GAPPED).fit(X).structure_ == expected


def test_the_width_of_an_image_reaches_gradients_unless_the_user_set_one():
    image = Pretreat(SNV(), Structure("image", range(1, 41), (0,), width=8)).fit(X).structure_
    assert Pretreat(Gradients(), image).fit(X).plugins_[0].width_ == 8
    assert Pretreat(Gradients(width=5), image).fit(X).plugins_[0].width_ == 5


def test_a_table_without_numeric_columns_passes_through():
    structure = Structure("table", (), others=(0, 1))
    steps = make_pipeline(Arrange(structure), Pretreat(SNV(), structure))
    assert_array_equal(steps.fit_transform(X[:, :2]), X[:, :2])


def test_a_wrong_number_of_columns_is_refused():
    with pytest.raises(ValueError, match="describes 41"):
        Arrange(GAPPED).fit(X[:, 1:])
    with pytest.raises(ValueError, match="had 41 at fit"):
        Pretreat(SNV(), GAPPED).fit(X).transform(np.hstack([X, X]))


def test_the_steps_can_be_cloned_and_stored(tmp_path):
    steps = make_pipeline(Arrange(GAPPED), Pretreat(MSC(), GAPPED), Pretreat(Binning(), GAPPED))
    assert_array_equal(clone(steps).fit(X).transform(X), steps.fit_transform(X))
    write_state(tmp_path / "steps", "steps", {"steps_": steps}, {})
    stored = read_state(tmp_path / "steps", "steps")["steps_"]
    assert stored[0].structure == GAPPED
    assert_array_equal(stored.transform(X), steps.transform(X))
