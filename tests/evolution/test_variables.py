import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca_core import Boolean, Categorical, Integer, Real

POSITIONS = (np.arange(6000) + 0.5) / 6000


def test_a_log_scale_has_the_geometric_mean_in_its_middle():
    assert Real(1e-4, 1e2, log=True).at(0.5) == pytest.approx(0.1)


def test_every_whole_number_has_an_equal_share():
    values, counts = np.unique([Integer(-1, 4).at(p) for p in POSITIONS], return_counts=True)
    assert values.tolist() == [-1, 0, 1, 2, 3, 4]
    assert counts.tolist() == [1000] * 6


def test_choices_are_drawn_by_their_weights():
    drawn = [Categorical(["a", "b", "c"], [1, 2, 3]).at(p) for p in POSITIONS]
    assert [drawn.count(choice) for choice in "abc"] == [1000, 2000, 3000]


@given(st.integers(1, 500), st.booleans())
def test_a_value_is_found_again_at_its_position(value, log):
    whole, real = Integer(1, 500, log), Real(1, 500, log)
    assert whole.at(whole.position(value)) == value
    assert real.at(real.position(value)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: Real(2, 1), "swap"),
        (lambda: Real(0, 1, log=True), "above zero"),
        (lambda: Real(0, np.inf), "finite"),
        (lambda: Integer(0.5, 3), "whole numbers"),
        (lambda: Categorical([]), "at least one"),
        (lambda: Categorical("abc"), "a list"),
        (lambda: Categorical([1, 2], [1]), "weight"),
        (lambda: Boolean(0), "size"),
        (lambda: Boolean(3, [0.5, 0.5]), "probability"),
    ],
)
def test_a_bad_declaration_names_its_fault(declare, cause):
    with pytest.raises(ValueError, match=cause):
        declare()
