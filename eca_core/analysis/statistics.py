"""Tests and intervals for scores from resampling. A p-value is two-sided, or NaN if undefined."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from eca_core.numerics import Floats

# Scores that differ by less than this share of their size differ by rounding alone.
ROUNDING = 1e-12

ALPHA = 0.05

# With fewer repeats, the spread is known too poorly for a large p-value to mean anything.
FEWEST_REPEATS = 5

# Up to so many differences, the p-value of Wilcoxon's test is exact.
MOST_EXACT = 50


def welch_test(first: ArrayLike, second: ArrayLike) -> float:
    """The p-value that two independent samples, of any sizes and variances, have one mean.

    References
    ----------
    Welch (1947). The generalization of "Student's" problem when several different population
    variances are involved. Biometrika 34.
    """
    a, b = np.asarray(first, float), np.asarray(second, float)
    if min(len(a), len(b)) < 2:
        return math.nan
    if _is_rounding(max(a.std(), b.std()), a, b):
        return _without_spread(a, b)
    # Given the samples themselves, scipy warns of lost precision if one of them is constant.
    moments = [moment for own in (a, b) for moment in (own.mean(), own.std(ddof=1), len(own))]
    return float(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue)


def corrected_paired_test(first: ArrayLike, second: ArrayLike, test_to_train: float) -> float:
    """The p-value that two methods, scored on the same splits of one table, are equally good.

    `test_to_train` is the number of test rows over the number of training rows.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52.
    """
    a, b = np.asarray(first, float), np.asarray(second, float)
    if len(a) < 2:
        return math.nan
    error = corrected_error(a - b, test_to_train)
    if _is_rounding(error, a, b):
        return _without_spread(a, b)
    return float(2 * stats.t.sf(abs(np.mean(a - b)) / error, len(a) - 1))


def limiting_p_value(first: ArrayLike, second: ArrayLike, test_to_train: float) -> float:
    """The limit of `corrected_paired_test` for ever more splits with the same mean and spread."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    if len(a) < 2:
        return math.nan
    error = math.sqrt(test_to_train) * (a - b).std(ddof=1)
    if _is_rounding(error, a, b):
        return 1.0 if _is_rounding(a.mean() - b.mean(), a, b) else 0.0
    return float(2 * stats.norm.sf(abs(np.mean(a - b)) / error))


def friedman_test(scores: ArrayLike) -> tuple[float, float]:
    """The statistic and the p-value that methods, in columns, rank alike on tables, in rows.

    The statistic is corrected for ties. Unlike scipy's, it is defined for two methods too.

    References
    ----------
    Friedman (1937). The use of ranks to avoid the assumption of normality implicit in the analysis
    of variance. Journal of the American Statistical Association 32.

    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
    Machine Learning Research 7.
    """
    ranks = stats.rankdata(scores, axis=1)
    centred, freedom = ranks - ranks.mean(), ranks.shape[1] - 1
    if not centred.any():
        return 0.0, 1.0
    statistic = freedom * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return float(statistic), float(stats.chi2.sf(statistic, freedom))


def wilcoxon_test(differences: ArrayLike) -> tuple[float, float]:
    """By how much the ranks of the gains exceed those of the losses, and the p-value for none.

    The ranks of ties are split evenly between the two, as Demšar does.

    References
    ----------
    Wilcoxon (1945). Individual comparisons by ranking methods. Biometrics Bulletin 1.
    """
    values = np.asarray(differences, float)
    ranks = stats.rankdata(np.abs(values))
    lead = float(np.sign(values) @ ranks)
    if len(values) > MOST_EXACT:
        return lead, float(stats.wilcoxon(values, zero_method="zsplit").pvalue)
    # With ties, scipy is exact only by trying all signs, which takes too long for many pairs.
    chances = np.ones(1)
    for doubled in np.rint(2 * ranks[values != 0]).astype(int):
        chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
    smaller_sum = round(ranks[values != 0].sum() - abs(lead))
    return lead, min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def holm(p_values: ArrayLike) -> Floats:
    """P-values adjusted for their number, so that a level bounds the chance of any false claim.

    A NaN stays one, and does not count.

    References
    ----------
    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
    Statistics 6.
    """
    adjusted = np.array(p_values, float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def corrected_margin(scores: ArrayLike, test_to_train: float, confidence: float) -> float:
    """Half of Student's interval for the mean of fold scores, with Nadeau and Bengio's variance."""
    values = np.asarray(scores, float)
    quantile = stats.t.ppf((1 + confidence) / 2, len(values) - 1)
    return float(quantile * corrected_error(values, test_to_train))


def wilson_interval(share: float, trials: float, confidence: float) -> tuple[float, float]:
    """The interval for a share of independent trials, whose number need not be whole.

    References
    ----------
    Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal of
    the American Statistical Association 22.
    """
    weight = stats.norm.ppf((1 + confidence) / 2) ** 2 / trials
    centre = share + weight / 2
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return float((centre - margin) / (1 + weight)), float((centre + margin) / (1 + weight))


def permutation_p_value(score: float, permuted_scores: ArrayLike) -> float:
    """The one-sided p-value. The true labels count as one permutation, so it is never 0."""
    others = np.asarray(permuted_scores, float)
    # Counting the lower scores makes a NaN count against significance.
    beaten = np.sum(others < score - ROUNDING * abs(score))
    return float((1 + len(others) - beaten) / (1 + len(others)))


def corrected_error(values: Floats, test_to_train: float) -> float:
    """The standard error of a mean over splits whose training sets overlap."""
    if len(values) < 2:
        return math.nan
    return math.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1))


def _is_rounding(amount: float, a: Floats, b: Floats) -> bool:
    return bool(abs(amount) <= ROUNDING * max(np.abs(a).max(), np.abs(b).max()))


def _without_spread(a: Floats, b: Floats) -> float:
    """Coarse scores can agree by chance, which must not make a difference look certain."""
    return 1.0 if _is_rounding(a.mean() - b.mean(), a, b) else math.nan
