"""The ranks, the tests and the claims."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph

from eca_core.analysis.comparison.embedding import qualities
from eca_core.analysis.comparison.standings import Standings
from eca_core.analysis.plots.comparison import _undivided
from eca_core.analysis.statistics import friedman_test, wilcoxon_test
from tests.comparison.made import of_scores

# The AUCs of Demšar (2006), table 6. He ranks the two of 0.975 by digits that he does not print.
DEMSAR = pd.DataFrame(
    {
        "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
        "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
        "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
    }
).div(1000)


def test_demsars_worked_examples():
    comparison = of_scores(DEMSAR)
    ranks = comparison.table["rank"].round(3).to_dict()
    assert ranks == {"m+cf": 1.964, "m": 2.0, "cf": 2.893, "C4.5": 3.143}
    # His 9.28 has no correction for ties, of which there are three pairs and one of all four.
    correction = 1 - (3 * 6 + 60) / (14 * 60)
    assert comparison.friedman.statistic * correction == pytest.approx(9.28, abs=0.005)
    assert comparison.friedman == pytest.approx(tuple(stats.friedmanchisquare(*DEMSAR.T.values)))
    # His table 2 has the rank sums 93 and 12, which reject at 0.05.
    lead, p = wilcoxon_test((DEMSAR["m"] - DEMSAR["C4.5"]).round(3))
    assert (lead, p < 0.05) == (93 - 12, True)
    (pair,) = of_scores(DEMSAR[["C4.5", "m"]]).pairs.itertuples()
    assert (pair.better, pair.wins, pair.ties, pair.losses, pair.p) == ("m", 10, 2, 2, p)


def test_against_one_contender_only_its_pairs_are_adjusted_for():
    comparison = of_scores(DEMSAR)
    against = comparison.against("C4.5")
    assert list(against.index) == ["m+cf", "m", "cf"]
    assert np.allclose(
        against["difference"], (DEMSAR.mean() - DEMSAR["C4.5"].mean())[against.index]
    )
    ordered = against.sort_values("p")
    assert np.allclose(ordered["holm_p"], (ordered["p"] * [3, 2, 1]).cummax().clip(upper=1))
    behind = comparison.against("m").loc["C4.5"]
    assert (behind["wins"], behind["losses"], behind["better"]) == (2, 10, "m")
    with pytest.raises(ValueError, match="no contender 'c45'"):
        comparison.against("c45")


@pytest.mark.parametrize("tables", [7, 30, 70])
def test_the_tests_are_scipys(tables):
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 0.3, 1.5], 1, (tables, 3)))
    comparison = of_scores(scores)
    assert comparison.friedman == pytest.approx(tuple(stats.friedmanchisquare(*scores.T.values)))
    pairs = comparison.pairs.sort_values("p")
    for pair in pairs.itertuples():
        differences = scores[int(pair.first)] - scores[int(pair.second)]
        assert pair.p == pytest.approx(stats.wilcoxon(differences).pvalue)
        assert pair.standard_error == pytest.approx(stats.sem(differences))
    assert np.allclose(pairs["holm_p"], (pairs["p"] * [3, 2, 1]).cummax().clip(upper=1))


def test_wilcoxons_test_is_exact_with_ties():
    differences, every_sign = [0, 1, 1, -1, 2, 2, 3, 0, 4], stats.PermutationMethod()
    expected = stats.wilcoxon(differences, zero_method="zsplit", method=every_sign).pvalue
    assert wilcoxon_test(differences)[1] == pytest.approx(expected)


def test_one_table_gets_the_corrected_paired_test():
    a, b = np.array([0.9, 0.92, 0.95, 0.91, 0.93]), np.array([0.7, 0.75, 0.74, 0.73, 0.72])
    comparison = of_scores({"a": a, "b": b}, by="repeat")
    t = stats.ttest_rel(a, b).statistic * np.sqrt((1 / 5) / (1 / 5 + 1))
    assert comparison.pairs["p"].item() == pytest.approx(2 * stats.t.sf(t, 4))
    assert comparison.friedman is None
    assert "'a' is clearly better than 'b'. This holds for this table only" in comparison.verdict


@pytest.mark.parametrize(("contenders", "rows", "ratio"), [(2, 12, None), (3, 20, None), (3, 5, 1)])
def test_equal_contenders_differ_in_at_most_one_trial_of_twenty(contenders, rows, ratio):
    rng, trials = np.random.default_rng(1), 150
    # On one table, each contender keeps a part of its luck in every split.
    luck = rng.normal(size=(trials, 1, contenders)) * (ratio or 0)
    scores = np.round(0.8 + 0.02 * (luck + rng.normal(size=(trials, rows, contenders))), 2)
    claims = [Standings(pd.DataFrame(own), ratio).pairs["better"].notna().any() for own in scores]
    assert np.mean(claims) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)


@pytest.mark.parametrize(("contenders", "needed"), [(2, 6), (3, 7), (7, 10)])
def test_too_few_tables_are_those_on_which_no_sweep_could_be_claimed(contenders, needed):
    sweep = np.outer(1 + np.arange(needed) / 100, np.arange(contenders)) / 10
    assert of_scores(sweep).pairs["better"].notna().all()
    fewer = of_scores(sweep[1:])
    assert fewer.pairs["better"].isna().all()
    assert "too few tables" in fewer.verdict
    assert f"at least {needed}." in fewer.verdict


def test_rounding_is_a_tie_and_a_tie_claims_nothing():
    scores = np.linspace(0.5, 0.9, 12)
    comparison = of_scores({"a": scores, "b": scores + 1e-15, "c": scores})
    assert comparison.pairs["ties"].eq(12).all()
    assert comparison.friedman == friedman_test(np.ones((3, 3))) == (0, 1)
    assert "does not show that they are equally good" in comparison.verdict


def test_the_bars_of_the_diagram_join_no_clear_pair():
    scores = np.add([9, 6, 6, 6, 3, 3], [np.roll(np.arange(6) / 10, n) for n in range(18)])
    assert list(_undivided(of_scores(scores))) == [(1, 3), (4, 5)]


def test_the_figures_of_an_embedding_are_scikit_learns():
    X = np.random.default_rng(0).normal(size=(60, 6))
    embedded = X[:, :2]
    shared = kneighbors_graph(X, 5).multiply(kneighbors_graph(embedded, 5)).sum() / (60 * 5)
    expected = [trustworthiness(X, embedded), trustworthiness(embedded, X), shared]
    assert list(qualities(X, embedded).values()) == pytest.approx(expected)
    assert set(qualities(X.round(), X.round()).values()) == {1}
