"""What a comparison must not decide or claim in silence."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eca_core import ECARegressor, compare
from eca_core.analysis.comparison.tables import contests_for
from eca_core.analysis.markup import latex_text
from tests.comparison.made import blobs, of_scores, search


def test_many_whole_numbers_are_neither_classes_nor_amounts_until_the_user_says():
    X, codes = blobs(rows=96)[0], np.arange(96) % 12
    both = [search(), ECARegressor(random_state=0)]
    for y in codes, list(codes), pd.Series(codes, dtype="Int64"):
        with pytest.raises(ValueError, match=r"'ozone'.*floats for amounts, or as text"):
            compare(both, {"ozone": (X, y)}, transforms=["pca"])
    tables = {"amounts": codes * 1.0, "text": codes.astype(str), "few": codes % 3}
    tables["declared"] = pd.Series(codes, dtype="category")
    contests = contests_for(both, {name: (X, y) for name, y in tables.items()}, 1)
    amounts = [name for name, own in contests.items() if own.experiment.target.is_continuous]
    assert amounts == ["amounts"]


def test_a_verdict_names_the_failures_behind_it():
    comparison = of_scores({"eca": 0.8 + np.arange(12) / 100, "forest": [0.5] * 12})
    assert "failures" not in comparison.verdict
    comparison.runs.loc[1:21:2, "status"] = "error"
    assert "'eca' is clearly better than 'forest'" in comparison.verdict
    assert "against 'forest' may rest on its failures, in 11 of 12 runs" in comparison.verdict


@pytest.mark.parametrize("routing", [False, True])
def test_the_groups_reach_a_search_inside_a_pipeline(in_process, routing):
    grid = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1e-3]}, cv=GroupKFold(2))
    inner = make_pipeline(StandardScaler(), grid)
    rivals = {"flat": inner, "nested": make_pipeline("passthrough", inner)}
    table = (*blobs(), np.arange(48) // 4)
    with config_context(enable_metadata_routing=routing):
        result = compare(search(), table, estimators=rivals, repeats=1, verbose=False)
    assert set(result.runs["status"]) == {"ok"}


def test_latex_opens_its_quotes():
    text = """'pca' ('a b', "it's") in ['x'] by Holm's test, k='v'"""
    assert latex_text(text) == "`pca' (`a b', ``it's'') in {[}`x'{]} by Holm's test, k=`v'"
