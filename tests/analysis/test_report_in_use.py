"""The pages of a model of several targets, and of an adapted one."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest

from eca_core import ECARegressor, adapt, evaluate
from tests.analysis.reported import Page, wording
from tests.analysis.test_wording import SMALL

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(150, 3)), columns=list("abc"))
Y = pd.DataFrame({"oil": X["a"] + X["b"], "<i>ash</i>": X["b"] - X["c"]})
Y += rng.normal(0, 0.3, Y.shape)
SHIFTED = X + 0.5


@cache
def several():
    known = Y[:60].assign(oil=Y["oil"][:50])
    return ECARegressor(**SMALL, regressors="ridge", cv=2, random_state=0).fit(X[:60], known)


def test_each_target_has_a_line_from_its_own_best_source():
    oil, ash = several().targets_.values()
    test = evaluate(oil, X[60:], Y["oil"][60:])
    page = Page(several(), include=test)
    answer = page["header"]
    assert f"oil RMSE {test.metrics.at['rmse', 'value']:#.3g} 95% interval" in answer
    assert f"<i>ash</i> RMSE {-ash.corrected_score_:#.3g} 95% interval" in answer
    assert "set aside" not in answer and "another model" not in answer
    assert "The target was <i>ash</i>" in page["methods"]
    assert "It tried 1 candidate" in page["target-2-search"]
    ids = Counter(page.values("id"))
    assert max(ids.values()) == 1
    assert {link[1:] for link in page.values("href") if link.startswith("#")} <= set(ids)


def test_a_caution_names_its_target_unless_it_is_of_all():
    with pytest.warns(UserWarning, match="training rows"):
        seen = evaluate(several().targets_["<i>ash</i>"], X[:50], Y["<i>ash</i>"][:50])
    answer = wording(several(), include=seen)["header"]
    assert "<i>ash</i>: A test on 50 samples" in answer and "oil:" not in answer
    assert wording(adapt(several(), SHIFTED[60:]))["header"].count("assumes") == 1


def test_an_adapted_model_has_the_error_of_the_new_instrument_only():
    old = several().targets_["oil"]
    new = adapt(old, SHIFTED[60:80], Y["oil"][60:80])
    done, test = new.adaptation_, evaluate(old, X[80:], Y["oil"][80:])
    page = wording(new, include=test)
    assert f"RMSE {-done.after:#.3g} 95% interval" in page["header"]
    assert f"Before adapting {-done.before:#.3g}" in page["header"]
    assert f"Constant guess {Y['oil'][60:80].std(ddof=0):#.3g}" in page["header"]
    assert done.source in page["header"] and "Standard method" not in page["header"]
    worst = done.held_out.eval("abs(label - prediction)").idxmax()
    assert f"Residual {done.held_out['row'][worst]} " in page["rows"]
    again = evaluate(new, SHIFTED[80:], Y["oil"][80:])
    assert "Tested on 70 samples" in wording(new, include=[test, again])["header"]


def test_without_labels_an_adapted_models_error_is_unknown():
    page = wording(adapt(several().targets_["oil"], SHIFTED[60:]))
    assert "Error unknown" in page["header"] and "RMSE" not in page["header"]
    assert "residuals" not in page.values("id")
