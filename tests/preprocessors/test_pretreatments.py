"""What every bundled pretreatment must do, beyond the contract of all plugins."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eca_core.interfaces import Shape
from eca_core.model.steps import seeded
from eca_core.registry import list_plugins

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PRETREATMENTS = {
    info.name: info.cls
    for info in list_plugins()
    if info.distribution == "eca-automl" and getattr(info.cls, "pretreatment", False)
}


@pytest.mark.parametrize("name", [name for name, cls in PRETREATMENTS.items() if cls.stateless])
def test_a_stateless_one_learns_nothing_from_the_rows(name):
    first, second, new = np.random.default_rng(0).lognormal(size=(3, 4, 30))
    plugin = seeded(PRETREATMENTS[name](), 0)
    outputs = [plugin.fit(rows).transform(new) for rows in (first, second[:1])]
    assert_array_equal(*outputs)


@pytest.mark.parametrize("name", PRETREATMENTS)
def test_awkward_rows_give_finite_output(name):
    rng = np.random.default_rng(0)
    for columns in (1, 2, 3, 10, 33):
        ramp, noise = np.arange(columns, dtype=float), rng.normal(size=columns)
        rows = np.array(
            [0 * ramp, ramp**0, ramp, ramp == 1, -1 * (ramp == 1), 1e-30 * noise, 1e30 * noise]
        )
        for training in rows[:1], rows:
            output = PRETREATMENTS[name]().fit(training).transform(rows)
            assert output.size and np.isfinite(output).all()


@pytest.mark.parametrize("name", PRETREATMENTS)
@pytest.mark.parametrize("end", [0, 1])
def test_the_declared_number_of_columns_is_about_right(name, end):
    cls, X = PRETREATMENTS[name], np.random.default_rng(0).normal(size=(30, 200))
    plugin = cls(**{key: variable.at(end) for key, variable in cls.space.items()})
    columns = plugin.fit(X).transform(X[:1]).shape[1]
    assert plugin.output_features(Shape(*X.shape)) == pytest.approx(columns, rel=0.25)
