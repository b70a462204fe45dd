"""Two calls are the same if what the user passed is, however it prints."""

from functools import partial

import numpy as np
import pytest
from sklearn import config_context
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from eca_core import Categorical, Real
from eca_core.search.journal.fingerprints import stable_text


class Weighted:
    def __init__(self, weight):
        self.weight = weight

    def score(self, *_):
        return self.weight


def script_class(number):
    namespace = {"__name__": "__main__"}
    exec(f"class Mine:\n    def fit(self): return {number}", namespace)
    return namespace["Mine"]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: (lambda a, b: a + b) if n == 1 else (lambda a, b: a - b),
        lambda n: lambda: n,
        lambda n: lambda *, weight=n: weight,
        lambda n: make_scorer(lambda *_: n),
        lambda n: make_scorer(fbeta_score, beta=n),
        lambda n: partial(fbeta_score, beta=n),
        Weighted,
        lambda n: Weighted(n).score,
        script_class,
        lambda n: make_pipeline(SelectKBest(k=n)),
        lambda n: FunctionTransformer(kw_args={"weights": np.r_[np.zeros(900), n, np.zeros(900)]}),
        lambda n: Categorical(["a", "b"], [1, n]),
    ],
)
def test_equal_things_are_described_alike_and_others_not(make):
    first, twin, other = make(1), make(1), make(2)
    assert stable_text(first) == stable_text(twin) != stable_text(other)


def test_a_log_that_a_scorer_keeps_does_not_make_it_another():
    def scorer():
        calls.append(assigned_later)

    calls = []
    before = stable_text(scorer)
    assigned_later = None
    scorer()
    assert stable_text(scorer) == before


def test_defaults_print_options_and_the_code_of_libraries_are_left_out():
    with config_context(print_changed_only=False):
        assert stable_text(SelectKBest(chi2)) == "[SelectKBest,{['score_func','chi2']}]"
    assert stable_text(Real(1, 2)) == "[Real,{['high','2'],['low','1']}]"
