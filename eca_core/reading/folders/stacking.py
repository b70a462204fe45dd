"""Stacks the rows of many files, and names the files that do not suit the others or the model."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from eca_core.interfaces import Measurements
from eca_core.reading.axes import MIRRORED, SpectralScale, upside_down
from eca_core.reading.choice import ChosenReader
from eca_core.reading.layout import Expected
from eca_core.tables import name_some, warn_of_data
from eca_core.tables.names import match_names

# One spectrum that is short at an end may cost all the others this share of their points.
_MOST_CUT = 0.1


@dataclass
class AlikeFiles:
    """Files of one reader with the same columns. `first` describes them all."""

    chosen: ChosenReader
    first: Measurements
    files: list[str] = field(default_factory=list)
    parts: list[Any] = field(default_factory=list)

    def add(self, file: str, table: pd.DataFrame) -> None:
        self.files.append(file)
        # A signal is all numbers, and arrays are joined far faster than tables.
        self.parts.append(table if self.first.axis is None else table.to_numpy())

    def stacked(self) -> Measurements:
        """All rows, each with its file as the index."""
        if self.first.axis is None:
            table = pd.concat(self.parts, ignore_index=True)
        else:
            table = pd.DataFrame(np.concatenate(self.parts), copy=False)
        table.index = pd.Index(self.files).repeat([len(part) for part in self.parts])
        return replace(self.first, table=table, metadata=None, groups=None)


@dataclass
class Stack:
    """Takes in files one by one. Those that cannot be used go into `failed`, with the reason."""

    failed: dict[str, str]
    batches: dict[Hashable, AlikeFiles] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    left_out: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    settings: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    _key: Hashable = None

    def add(self, file: str, chosen: ChosenReader, found: Measurements) -> None:
        columns = (
            tuple(found.table.columns.tolist())
            if found.axis is None
            else np.asarray(found.axis).tobytes()
        )
        key = chosen.name, columns, found.unit, found.quantity
        # Most files are like the one before, and to compare a long key is quicker than to hash it.
        self._key = self._key if key == self._key else key
        if (batch := self.batches.get(self._key)) is None:
            batch = self.batches[key] = AlikeFiles(chosen, found)
        batch.add(file, found.table)
        self.notes |= dict.fromkeys(found.notes)
        self.settings[chosen.name] |= found.settings
        for kind, names in found.left_out.items():
            self.left_out[kind] |= dict.fromkeys(names)

    def finish(self, expected: Expected) -> tuple[Measurements, ChosenReader] | None:
        """One table with each row's file as its index, and the reader of most of them."""
        if not (batches := sorted(self.batches.values(), key=lambda batch: -len(batch.files))):
            return None
        if expected.features is None:
            kind = _most_common((_kind(batch), batch) for batch in batches)
            for batch in batches:
                if _kind(batch) != kind:
                    self._refuse(batch, f"it is read as {_kind(batch)}, and most files as {kind}.")
            batches = [batch for batch in batches if _kind(batch) == kind]
        are_spectra = any(batch.first.axis is not None for batch in batches) and (
            expected.features is None or len(SpectralScale.of_model(expected).axis) > 1
        )
        found = self._spectra(batches, expected) if are_spectra else self._tables(batches, expected)
        if found is None:
            return None
        chosen = max(batches, key=lambda batch: len(set(batch.files) - self.failed.keys())).chosen
        left_out = {kind: list(names) for kind, names in self.left_out.items()}
        notes = [*self.notes, *found.notes]
        return replace(
            found, left_out=left_out, notes=notes, settings=self.settings[chosen.name]
        ), chosen

    def _refuse(self, batch: AlikeFiles, reason: object) -> None:
        self.failed |= dict.fromkeys(batch.files, str(reason))

    def _tables(self, batches: list[AlikeFiles], expected: Expected) -> Measurements | None:
        """Rows that are stacked by the names of their columns."""
        usual, tables = batches[0].first, list[pd.DataFrame]()
        for batch in batches:
            if lacking := _lacking(batch.first, usual, expected):
                self._refuse(batch, lacking)
            else:
                usual = usual if tables else batch.first
                tables.append(batch.stacked().table)
        if not tables:
            return None
        if usual.structure == "counts":
            names = pd.Index(dict.fromkeys(name for table in tables for name in table.columns))
            tables = [table.reindex(columns=names, fill_value=0) for table in tables]
        return Measurements(pd.concat(tables), quantity=usual.quantity, structure=usual.structure)

    def _spectra(self, batches: list[AlikeFiles], expected: Expected) -> Measurements | None:
        """Rows on the model's axis, or else on the most common one, as far as all cover it."""
        unit = _most_common((batch.first.unit, batch) for batch in batches)
        quantity = _most_common((batch.first.quantity, batch) for batch in batches)
        if expected.features is None:
            scale = SpectralScale(_common_axis(batches, unit), unit, quantity)
            needed = self._covered_by_all(batches, scale)
        else:
            scale, features = SpectralScale.of_model(expected), set(expected.features)
            # Where the model's own spectra show what is right, the new files have no vote.
            quantity = scale.quantity or (None if expected.typical else quantity)
            scale = replace(scale, unit=scale.unit or unit, quantity=quantity)
            needed = np.array([name in features for name in scale.names or ()])
        files, rows, changed = [], [], defaultdict[str, list[str]](list)
        for batch in (batch for batch in batches if batch.files[0] not in self.failed):
            found = batch.stacked()
            try:
                if found.axis is None:
                    raise ValueError(f"it is read as {batch.chosen.name}, and is no spectrum.")
                values, changes = scale.place(found, needed)
            except ValueError as error:
                self._refuse(batch, error)
                continue
            files += found.table.index.tolist()
            mirrored = found.table.index[scale.mirrors(found, expected)]
            self.failed |= dict.fromkeys(mirrored, MIRRORED.format("the training spectra"))
            rows.append(values)
            for change in changes:
                changed[change] += batch.files
        if not rows:
            return None
        values = rows[0] if len(rows) == 1 else np.concatenate(rows)
        if not expected.typical and not all(batch.first.quantity for batch in batches):
            odd = upside_down(values, _typical(values))
            self.failed |= dict.fromkeys(compress(files, odd), MIRRORED.format("the others"))
        for change, affected in changed.items():
            warn_of_data(f"These spectra were {change}: {name_some(affected)}.")
        names = None if scale.names is None else pd.Index(scale.names)[needed]
        return Measurements(
            pd.DataFrame(values, pd.Index(files), names, copy=False),
            axis=scale.axis[needed] if names is None else None,
            unit=scale.unit,
            quantity=scale.quantity,
            structure=batches[0].first.structure,
            notes=[_describe(scale, needed)],
        )

    def _covered_by_all(self, batches: list[AlikeFiles], scale: SpectralScale) -> np.ndarray:
        axis, needed, short = scale.axis, np.ones(len(scale.axis), dtype=bool), []
        for batch in batches:
            try:
                covered = scale.covered_by(batch.first)
            except ValueError as error:
                self._refuse(batch, error)
                continue
            # One that is far too short is refused when it is placed, since it lacks needed points.
            if 0 < (~covered).sum() <= max(_MOST_CUT * len(axis), 2) and covered.sum() > 1:
                needed &= covered
                short += batch.files
        if short:
            warn_of_data(
                f"All spectra are cut to the range from {axis[needed].min():g} to "
                f"{axis[needed].max():g}, since these reach no further: {name_some(short)}."
            )
        return needed


def _common_axis(batches: list[AlikeFiles], unit: str | None) -> np.ndarray:
    """That of most files. In a tie, one of middling range keeps an odd file from leading."""
    alike = [batch for batch in batches if batch.first.unit in (unit, None)]
    most = [batch.first.axis for batch in alike if len(batch.files) == len(alike[0].files)]
    return sorted((np.asarray(axis, float) for axis in most), key=np.ptp)[len(most) // 2]


def _typical(values: np.ndarray) -> np.ndarray:
    """The median of the spectra that go the way of most. That of two opposed halves is neither."""
    some = values[:: len(values) // 30 + 1]
    centred = some - some.mean(axis=1, keepdims=True)
    agree = ~(centred @ centred.T < 0)
    return np.asarray(np.median(some[agree[agree.sum(axis=1).argmax()]], axis=0))


def _kind(batch: AlikeFiles) -> str:
    """Spectra may come from several readers, and other rows from just one."""
    return batch.chosen.name if batch.first.axis is None else "spectra"


def _most_common(votes: Iterable[tuple[str | None, AlikeFiles]]) -> str | None:
    counts = Counter(value for value, batch in votes for _ in batch.files if value)
    return counts.most_common(1)[0][0] if counts else None


def _lacking(found: Measurements, usual: Measurements, expected: Expected) -> str | None:
    """Why a file's columns are not those of the model, or else of most files."""
    names = list(map(str, found.table.columns))
    if expected.features is None:
        odd = sorted(set(names).symmetric_difference(map(str, usual.table.columns)))
        if odd and found.structure != "counts":
            return f"it differs from most files in these columns: {name_some(odd)}."
        return None
    names += [] if found.metadata is None else map(str, found.metadata.columns)
    matches = match_names(expected.features, names)
    lacking = [name for name in expected.features if name not in matches]
    if lacking and not (matches and found.structure == "counts"):
        return f"it lacks columns that the model was fitted on: {name_some(lacking, 3)}."
    return None


def _describe(scale: SpectralScale, needed: np.ndarray) -> str:
    axis = scale.axis[needed]
    extent = f" from {axis[0]:g} to {axis[-1]:g} {scale.unit or ''}" if len(axis) else ""
    return f"{scale.quantity or 'values'} at {len(axis):,} points{extent}".rstrip()
