"""Tells which rows are of one sample, so that no sample helps to predict itself."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from eca_core.adaptation.source import SourceModel
from eca_core.numerics import Floats, Indices
from eca_core.review.replicates import joined

# More rows with one amount are a level of a design, or a score, and no replicates.
MOST_SCANS = 6
CHANCE = 0.01


class Known(NamedTuple):
    """What may identify some rows: their cells, labels, `Corrector.keys` and IDs."""

    matrix: Floats
    labels: np.ndarray
    keys: np.ndarray | None
    ids: pd.Index | None


def has_cells(matrix: Floats) -> np.ndarray:
    """Which rows are not empty."""
    return np.asarray(~np.isnan(matrix).all(axis=1))


def specimens_among(groups: Indices, rows: Known, paired: Floats) -> Indices:
    """Codes from 0 that rows share if they share a group, an ID, their cells or a rare amount."""
    alike = [_codes(rows.matrix), _codes(paired), groups]
    if rows.ids is not None:
        alike.append(pd.factorize(rows.ids)[0])
    return _joined(*alike, *([] if rows.keys is None else _if_rare(rows.keys)))


def with_id_columns(groups: Indices, ids: pd.DataFrame) -> Indices:
    """The groups, joined where a column of IDs has one value in a few rows."""
    return _joined(groups, *(codes for _, column in ids.items() for codes in _if_rare(column)))


def _if_rare(values: Any) -> list[Indices]:
    codes = pd.factorize(values)[0]
    return [codes] if np.bincount(codes + 1)[1:].max(initial=0) <= MOST_SCANS else []


def _joined(*codes: Indices) -> Indices:
    """A code of -1 joins nothing."""
    return joined(*(np.where(own < 0, -1 - np.arange(len(own)), own) for own in codes))


def twins_among(
    old: Known, groups: Indices, new: Known, paired: Floats, specimens: Indices
) -> Indices:
    """For each training row, the new specimen that it or any row of its group is of, or -1."""
    twins = np.full(len(groups), -1)
    pairs = [(_hashes(old.matrix), _hashes(own)) for own in (new.matrix, paired)]
    if old.keys is not None and new.keys is not None and _recur(old.keys, new.keys):
        pairs.insert(0, (old.keys, new.keys))
    if old.ids is not None and new.ids is not None and _agree(old, new):
        pairs.append((old.ids.to_numpy(), new.ids.to_numpy()))
    for theirs, ours in pairs:
        found = pd.Series(theirs).map(dict(zip(ours, specimens, strict=True)))
        twins = np.where(found.isna(), twins, found).astype(np.intp)
    of_group = pd.Series(twins).groupby(groups).transform("max").to_numpy()
    return np.where(twins < 0, of_group, twins)


def seen_before(source: SourceModel, new: Known, paired: Floats) -> np.ndarray:
    """Which new rows are of samples that the model learned from, as far as it remembers."""
    record, seen = source.record, np.zeros(len(paired), dtype=bool)
    if record.sketch is not None:
        seen |= record.sketch.recognises(new.matrix)
        if (is_paired := has_cells(paired)).any():
            seen[is_paired] |= record.sketch.recognises(paired[is_paired])
    learned = record.out_of_fold.drop_duplicates("row")
    labels = learned["label"].to_numpy()
    old = Known(paired[:0], labels, source.corrector.keys(labels), None)
    if old.keys is not None and new.keys is not None and _recur(old.keys, new.keys):
        seen |= np.isin(new.keys, old.keys)
    if source.ids is not None and new.ids is not None:
        ids = source.ids[learned["row"]]
        seen |= new.ids.isin(ids) & _agree(old._replace(ids=ids), new)
    return seen


def _recur(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether more new amounts are old ones than chance allows. They then name their samples."""
    distinct, counts = np.unique(old, return_counts=True)
    # Scans of one sample share an amount too, so only a clash beyond those shows chance.
    chance = (np.sum(counts[counts > np.median(counts)]) + 1) / (len(old) + 1)
    new = np.unique(new[~np.isnan(new)])
    is_rare = np.median(counts) <= MOST_SCANS and len(new) > 0
    return bool(is_rare and bdtrc(np.isin(new, distinct).sum() - 1, len(new), chance) < CHANCE)


def _agree(old: Known, new: Known) -> bool:
    """Whether shared IDs have equal labels. Two labs may well both count their samples from 1."""
    assert old.ids is not None
    labels = pd.Series(new.ids).map(dict(zip(old.ids, old.labels, strict=True)))
    shared = (labels.notna() & pd.notna(new.labels)).to_numpy()
    return bool(np.sum(labels[shared] == new.labels[shared]) >= 0.9 * shared.sum())


def _hashes(matrix: Floats) -> np.ndarray:
    """Single precision lets a file drop the last digits."""
    return np.array([hash(row.tobytes()) for row in matrix.astype(np.float32)])


def _codes(matrix: Floats) -> Indices:
    """A code that equal rows share, or -1 for empty rows and wherever rows recur by chance."""
    codes = pd.factorize(_hashes(matrix))[0]
    is_common = np.bincount(codes)[codes] > MOST_SCANS
    return np.where(is_common | ~has_cells(matrix), -1, codes)
