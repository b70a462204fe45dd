import numpy as np
import pandas as pd
import pytest
from sklearn import config_context

from eca_core import ECARegressor, read_table
from eca_core.tables import DataWarning
from eca_core.tables.digits import axis_of

NM = np.arange(1100, 1220, 4.0)
AMOUNTS = np.random.default_rng(0).uniform(1, 2, (40, 2))


def spectra(axis, spelling):
    """Straight lines, which interpolation gives back exactly."""
    values = AMOUNTS[:, :1] * (axis - 1100) / 100 + AMOUNTS[:, 1:]
    return pd.DataFrame(values, columns=[spelling.format(at) for at in axis])


@pytest.fixture(scope="module")
def model():
    search = ECARegressor(max_evaluations=1, cv=2, structure="ordered", random_state=0)
    return search.fit(spectra(NM, "{:g} nm"), AMOUNTS[:, 0])


@pytest.mark.parametrize(
    "name, unit",
    [("650.5 nm", "nm"), ("NM_650,5", "nm"), ("650.5 (cm-1)", "1/cm"), ("650.5", None)],
)
def test_a_point_may_have_a_unit(name, unit):
    assert axis_of([name, "NM_000546.6x", "x1", "hum1", "5 mg"]) == (unit, {name: 650.5})


@pytest.mark.filterwarnings("ignore:To suit the model")
@pytest.mark.parametrize("spelling, scale", [("{:g} nm", 1), ("{:g}", 1), ("{:g} µm", 1e-3)])
def test_another_axis_is_interpolated_onto_the_models(model, spelling, scale, tmp_path):
    axis = np.arange(1097.5, 1225, 3)
    moved = spectra(axis, "{:g}").set_axis([*map(spelling.format, scale * axis)], axis=1)
    moved.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    new = read_table(tmp_path / "new.csv", model=model)
    np.testing.assert_allclose(new, spectra(NM, "{:g} nm")[new.columns])


def test_a_frame_may_lack_the_unit_but_not_have_another(model):
    with pytest.warns(DataWarning, match="model's axis"):
        bare = model.predict(spectra(NM, "{:g}"))
    assert (bare == model.predict(spectra(NM, "{:g} nm"))).all()
    with pytest.raises(ValueError, match=r"lacks columns.*read_table\(path, model=model\)"):
        model.predict(spectra(NM, "{:g} cm-1"))


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_the_pipeline_predicts_where_scikit_learn_is_set_to_frames(model):
    X = spectra(NM, "{:g} nm")
    X.iloc[0, 3] = np.nan
    expected = model.best_pipeline_.predict(X)
    with config_context(transform_output="pandas"):
        np.testing.assert_allclose(model.best_pipeline_.predict(X), expected)
