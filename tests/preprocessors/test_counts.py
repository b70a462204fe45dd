import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gmean

from eca_plugins.preprocessors.counts import CLR, Hellinger, LogCPM, Presence, RowRanks

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROW = np.array([[0.0, 2, 2, 4, 8]])


@pytest.mark.parametrize(
    ("plugin", "expected"),
    [
        (LogCPM(prior=2), np.log2([2, 125_002, 125_002, 250_002, 500_002])),
        (CLR(), np.log(np.array([1, 2, 2, 4, 8]) / gmean([1, 2, 2, 4, 8]))),
        (Hellinger(), np.sqrt([0, 0.125, 0.125, 0.25, 0.5])),
        (RowRanks(), [0.2, 0.5, 0.5, 0.8, 1]),
        (Presence(), [0, 1, 1, 1, 1]),
    ],
    ids=["log_cpm", "clr", "hellinger", "row_ranks", "presence"],
)
def test_gives_its_formula_at_any_library_size(plugin, expected):
    rows = ROW * [[1], [1000], [1e-9]]
    assert_allclose(plugin.fit_transform(rows), [expected] * 3, atol=1e-12)


@pytest.mark.parametrize("plugin", [LogCPM(), CLR(), Hellinger(), Presence()], ids=str)
def test_a_negative_value_counts_as_zero(plugin):
    assert_allclose(plugin.fit_transform(np.where(ROW, ROW, -3)), plugin.fit_transform(ROW))
    assert_allclose(plugin.fit_transform(np.zeros((1, 4))), 0)
