import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_breast_cancer, load_digits, load_wine

from eca_core.model.structure import Structure, find_structure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROWS = 40


def rng():
    return np.random.default_rng(0)


def find(X, names=None, categorical=(), kind="auto"):
    names = [f"x{i}" for i in range(X.shape[1])] if names is None else list(map(str, names))
    return find_structure(np.array(X, dtype=float), names, categorical, kind)


def smooth(columns=120):
    return gaussian_filter(rng().normal(size=(ROWS, columns)), (0, 5))


def scattered_spectra():
    """Every column is correlated with every other, through each row's gain and offset."""
    gains, offsets = rng().uniform(0.5, 1.5, (2, ROWS, 1))
    return gains * (2 + np.sin(np.arange(120) / 9) + 0.1 * smooth()) + offsets


def noisy_peaks():
    peaks = np.exp(-0.5 * ((np.arange(200) - np.array([[40], [90], [150]])) / 6) ** 2).sum(axis=0)
    return peaks + rng().normal(0, 0.2, (ROWS, 200))


def counts(columns=80):
    generator = rng()
    means = generator.lognormal(1, 1.5, columns) * generator.lognormal(0, 0.5, (ROWS, 1))
    return generator.poisson(means * generator.gamma(2, 0.5, (ROWS, columns)))


def clusters(size):
    generator = rng()
    factors = generator.normal(size=(ROWS, 200 // size)).repeat(size, axis=1)
    return factors + generator.normal(0, 0.3, (ROWS, 200))


def covariates():
    generator = rng()
    age, sex = generator.integers(20, 80, (ROWS, 1)), generator.integers(0, 2, (ROWS, 1))
    return age, sex, generator.normal(25, 3, (ROWS, 1))


SIGNALS = {
    "smooth": smooth(),
    "scattered": scattered_spectra(),
    "noisy peaks": noisy_peaks(),
    "random walks": rng().normal(size=(ROWS, 100)).cumsum(axis=1),
    "periodic": np.sin(np.arange(200) * 2 * np.pi / 20 + rng().uniform(0, 7, (ROWS, 1))),
    "tiny": 1e-30 * smooth(),
}
TABLES = {
    "noise": rng().normal(size=(ROWS, 300)),
    "cancer": load_breast_cancer().data,
    "wine": load_wine().data,
    "small clusters": clusters(10),
    "large clusters": clusters(40),
    "one factor": rng().normal(size=(ROWS, 1)) + rng().normal(0, 0.1, (ROWS, 100)),
    "sorted by mean": rng().normal(size=(ROWS, 300)) + np.linspace(20, 5, 300),
    "flags": rng().integers(0, 2, (ROWS, 30)).repeat(4, axis=1),
    "one-hot": np.eye(20)[rng().integers(20, size=ROWS)],
    "ratings": rng().integers(1, 6, (ROWS, 50)),
    "constant": np.ones((ROWS, 50)),
    "empty": np.full((ROWS, 50), np.nan),
    "one column": rng().random((ROWS, 1)),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_is_ordered_until_it_is_shuffled(name):
    X = SIGNALS[name]
    assert find(X) == Structure("ordered", range(X.shape[1]))
    order, wavelengths = rng().permutation(X.shape[1]), 1100 + 2 * np.arange(X.shape[1])
    for names in None, wavelengths, wavelengths[order]:
        assert find(X[:, order], names).kind == "table"


@pytest.mark.parametrize("name", TABLES)
def test_a_table_stays_a_table(name):
    assert find(TABLES[name]) == Structure("table", range(TABLES[name].shape[1]))


@pytest.mark.parametrize("named", [True, False])
def test_other_columns_may_lie_before_among_and_after(named):
    age, sex, bmi = covariates()
    X = scattered_spectra()
    table = np.hstack([age, sex, X[:, :50], bmi, X[:, 50:], sex, age])
    names = ["age", "sex", *range(900, 950), "bmi", *range(950, 1020), "site", "visit2"]
    found = find(table, names if named else None, categorical=(123,))
    assert (found.kind, found.others, found.gaps) == ("ordered", (0, 1, 52, 123, 124), ())
    assert found.arranged([123]) == (3,)
    assert found.describe() == "an ordered signal of 120 columns, beside 5 other columns"


@pytest.mark.parametrize(
    "pattern", ["{}", "nm{}", "X{}.5", "{},25", "{} nm", "{} cm-1", "band_{}", "-{}", "{}.0"]
)
def test_headers_give_the_gaps_and_the_direction(pattern):
    wavelengths = np.r_[1100:1200:2, 1400:1540:2]
    names = [pattern.format(wavelength) for wavelength in wavelengths]
    ascending, descending = find(smooth(), names), find(smooth(), names[::-1])
    if pattern.startswith("-"):
        ascending, descending = descending, ascending
    assert list(ascending.columns) == list(descending.columns)[::-1] == list(range(120))
    assert ascending.gaps == descending.gaps == ((70,) if pattern.startswith("-") else (50,))


def test_a_change_of_resolution_or_rounding_is_no_gap():
    assert find(smooth(), np.r_[400:460, 460:700:4]).gaps == ()
    assert find(smooth(), np.rint(868 + 1.7 * np.arange(120)).astype(int)).gaps == ()


def test_a_jump_in_the_values_is_a_gap():
    found = find(np.hstack([smooth(), smooth() + 3]))
    assert found.describe() == "an ordered signal of 240 columns in 2 stretches"
    assert found.gaps == (120,)


def test_a_spike_in_one_row_does_not_take_its_column_out_of_the_signal():
    X = smooth()
    X[7, 50] += 100
    assert find(X) == Structure("ordered", range(120))


def test_missing_values_do_not_hide_a_signal_and_an_empty_column_is_left_out():
    X = smooth()
    X[rng().random(X.shape) < 0.02] = X[:, 7] = np.nan
    assert (find(X).kind, find(X).others) == ("ordered", (7,))


def test_interleaved_channels_are_separated():
    found = find(np.stack([smooth(), smooth()[::-1]], axis=2).reshape(ROWS, -1))
    assert (found.columns, found.gaps) == ((*range(0, 240, 2), *range(1, 240, 2)), (120,))


def test_an_image_has_its_width():
    images = gaussian_filter(rng().normal(size=(ROWS, 12, 21)), (0, 1.5, 1.5)).reshape(ROWS, -1)
    assert find(images).describe() == "an image 21 pixels wide and 12 high"
    digits = load_digits().data
    found = find(np.c_[np.arange(len(digits)), digits], ["age", *(f"px{i}" for i in range(64))])
    assert found == find(np.c_[digits[:, 0], digits], categorical=(0,), kind="image")
    assert (found.kind, found.width, found.others) == ("image", 8, (0,))


def test_counts_and_shares_are_found():
    X = counts()
    for table in X, X / X.sum(axis=1, keepdims=True), 100 * rng().dirichlet([5] * 4, ROWS):
        assert find(table) == Structure("counts", range(table.shape[1]))
    names = ["age", *(f"OTU_{i}" for i in range(80))]
    assert find(np.hstack([-covariates()[0], X]), names).others == (0,)
    assert find(np.log(X + 0.5)).kind == "table"


def test_a_given_kind_is_kept():
    noise = rng().random((ROWS, 30))
    assert find(smooth(), kind="table").kind == "table"
    assert find(noise, kind="counts") == Structure("counts", range(30))
    assert find(noise, kind="ordered") == Structure("ordered", range(30))
    assert find(noise[:, :3], [700, 500, 600], kind="ordered").columns == (1, 2, 0)


@pytest.mark.parametrize(
    ("kind", "X", "message"),
    [
        ("orderd", smooth(), "Did you mean 'ordered'"),
        (None, smooth(), "Choose from auto, table"),
        ("counts", np.array([[1, np.nan], [2, -3]]), "column 'x1' holds -3"),
        ("image", smooth(31), "31 columns form none"),
        ("ordered", smooth(1), "at least 2 numeric columns"),
    ],
)
def test_an_impossible_kind_is_explained(kind, X, message):
    with pytest.raises(ValueError, match=message):
        find(X, kind=kind)


@pytest.mark.parametrize("kind", ["auto", "ordered", "counts"])
def test_any_small_table_has_a_structure(kind):
    generator = rng()
    for rows, columns in np.ndindex(3, 24):
        X = generator.choice([0, 0, 1, 3, 1e200, np.nan], (rows + 1, columns + 2))
        for names in None, 500 + 2 * np.arange(columns + 2):
            found = find(X, names, kind=kind)
            assert sorted([*found.columns, *found.others]) == list(range(columns + 2))


@pytest.mark.parametrize("X", [scattered_spectra(), np.hstack([smooth(), smooth() + 3]), counts()])
def test_many_gaps_leave_the_structure_as_it_is(X):
    assert find(np.where(rng().random(X.shape) < 0.2, np.nan, X)) == find(X)
