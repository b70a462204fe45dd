"""Which rows train and which validate."""

from typing import Any, NamedTuple

import numpy as np

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Indices
from eca_core.tables import warn_of_data

Fold = tuple[Indices, Indices]

DEFAULT_FOLDS = 5


class FoldPlan(NamedTuple):
    """On how many `rows` at most our own folds are drawn, and in how many `repeats`."""

    rows: int
    repeats: int = 1


def given_folds(cv: Any, table: Any, y: np.ndarray, groups: Indices | None) -> list[Fold]:
    """The folds of the user's splitter or list of splits, without exact repeats."""
    from sklearn.model_selection import check_cv

    rows = np.arange(len(y))
    splits = check_cv(cv).split(table, y, groups)
    try:
        folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv must give positions of the {len(y)} rows: {error}") from None
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError(
            "cv gave no folds, or an empty one. A generator can be used only once; pass a list."
        )
    if any(np.isin(test, train).any() for train, test in folds):
        warn_of_data("cv validates on rows that it trains on, so the scores will be too good.")
    if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in folds):
        raise ValueError(
            "cv puts rows of one group on both sides of a split. Give a number of folds, or a "
            "splitter that respects groups, such as StratifiedGroupKFold."
        )
    return list({tuple(np.sort(part).tobytes() for part in fold): fold for fold in folds}.values())


def stratified_folds(
    count: int, strata: Indices, groups: Indices | None, plan: FoldPlan, seed: int
) -> list[Fold]:
    """Shuffled folds. A repeat that would only copy an earlier one is left out."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    if count < 2:
        raise ValueError(f"cv must be at least 2 folds, not {count}.")
    if groups is not None and len(np.unique(groups)) < count:
        raise ValueError(
            f"groups has {len(np.unique(groups))} distinct values, fewer than the {count} folds. "
            "Lower cv, or give more groups."
        )
    rng = np.random.default_rng(seed)
    rows = sample_rows(strata, groups, plan.rows, count, rng)
    strata, groups = strata[rows], None if groups is None else groups[rows]
    if np.bincount(strata).max() < count:
        strata = np.zeros_like(strata)
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    partitions: dict[frozenset[bytes], list[Indices]] = {}
    for state in rng.integers(2**31, size=plan.repeats).tolist():
        if groups is not None and partitions:
            parts = _deal_groups(count, strata, groups, rng)
        else:
            with ignoring_warnings(message="The least populated class"):
                splits = splitter(count, shuffle=True, random_state=state).split(
                    rows, strata, groups
                )
                parts = [part for _, part in splits]
        partitions.setdefault(frozenset(part.tobytes() for part in parts), parts)
    return [
        (np.delete(rows, part), rows[part])
        for parts in partitions.values()
        for part in parts
        if len(part)
    ]


def _deal_groups(
    count: int, strata: Indices, groups: Indices, rng: np.random.Generator
) -> list[Indices]:
    """In random order, each group joins the fold that has least of its strata.

    StratifiedGroupKFold shuffles only groups that tie, so its repeats can all be the same.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(shares, (groups, strata), 1 / np.bincount(strata)[strata])
    held, fold_of = np.zeros((count, shares.shape[1])), np.empty(len(shares), int)
    for group in rng.permutation(len(shares)):
        fold_of[group] = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
        held[fold_of[group]] += shares[group]
    return [np.flatnonzero(fold_of[groups] == fold) for fold in range(count)]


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
