"""Which rows train and which validate."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from eca_core.numerics import Indices

Fold = tuple[Indices, Indices]

DEFAULT_FOLDS = 5


class FoldPlan(NamedTuple):
    """On how many `rows` at most our own folds are drawn, and in how many `repeats`."""

    rows: int
    repeats: int = 1


def make_folds(
    cv: Any, table: Any, y: np.ndarray, groups: Indices | None, plan: FoldPlan, seed: int
) -> list[Fold]:
    """Shuffled, stratified folds for None or a number; otherwise just the folds that `cv` gives."""
    if cv is None or isinstance(cv, Integral):
        return _own_folds(cv, y, groups, plan, np.random.default_rng(seed))
    from sklearn.model_selection import check_cv

    rows = np.arange(len(y))
    splits = check_cv(cv, y, classifier=True).split(table, y, groups)
    try:
        folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv must give positions of the {len(y)} rows: {error}") from None
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError(
            "cv gave no folds, or an empty one. A generator can be used only once; pass a list."
        )
    if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in folds):
        raise ValueError(
            "cv puts rows of one group on both sides of a split. Give a number of folds, or a "
            "splitter that respects groups, such as StratifiedGroupKFold."
        )
    return folds


def _own_folds(
    cv: Any, y: np.ndarray, groups: Indices | None, plan: FoldPlan, rng: np.random.Generator
) -> list[Fold]:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    classes, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    count = int(min(DEFAULT_FOLDS, max(2, sizes.max())) if cv is None else cv)
    _check_count(count, classes, sizes, groups)
    rows = sample_rows(codes, groups, plan.rows, count, rng)
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    folds = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for seed in rng.integers(2**31, size=plan.repeats).tolist():
            splits = splitter(count, shuffle=True, random_state=seed).split(
                rows, codes[rows], None if groups is None else groups[rows]
            )
            folds += [(rows[train], rows[test]) for train, test in splits if len(test)]
    return folds


def _check_count(count: int, classes: np.ndarray, sizes: Indices, groups: Indices | None) -> None:
    if count < 2:
        raise ValueError(f"cv must be at least 2 folds, not {count}.")
    if groups is not None and len(np.unique(groups)) < count:
        raise ValueError(
            f"groups has {len(np.unique(groups))} distinct values, fewer than the {count} folds. "
            "Lower cv, or give more groups."
        )
    if sizes.max() < count:
        raise ValueError(
            f"The largest class has {sizes.max()} row(s), too few for {count} folds. "
            "Lower cv, or check that y holds classes."
        )
    if rare := classes[sizes < count].tolist():
        warnings.warn(
            f"Some classes have fewer rows than the {count} folds, so the score says little of "
            f"them: {', '.join(map(repr, rare[:5]))}{', ...' * (len(rare) > 5)}.",
            stacklevel=2,
        )


def sample_rows(
    codes: Indices, groups: Indices | None, size: int, fewest: int, rng: np.random.Generator
) -> Indices:
    """About `size` rows, with each class's share of them; a rare class keeps `fewest` per fold."""
    if len(codes) <= size:
        return np.arange(len(codes))
    kept = []
    for code in range(codes.max() + 1):
        members = rng.permutation(np.flatnonzero(codes == code))
        kept.append(members[: max(fewest**2, round(size * len(members) / len(codes)))])
    if groups is not None:
        # One row of every group, so that the sample has as many groups to split as the table.
        kept.append(np.unique(groups, return_index=True)[1][:size])
    return np.unique(np.concatenate(kept))
