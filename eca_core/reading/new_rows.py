"""A table for a fitted model, which is read in the way that its training table was."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from eca_core.reading.grids.rows import shape_of
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.reading.result import Reading
from eca_core.reading.samples import Roles, assign_roles
from eca_core.reading.sheets import SampleSheet
from eca_core.reading.sources import Paths, read_source
from eca_core.tables import ColumnStep, MatchColumns, name_some
from eca_core.tables.digits import numbered
from eca_core.tables.labels import find_label
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import Origin, origin_of, with_origin


def read_for_model(
    source: Paths,
    model: Any,
    roles: Roles,
    layout: Layout,
    labels: Path | None,
    labels_layout: Layout,
) -> Reading:
    """The columns that a model needs, with the names and types that they had at fit.

    Beside them are the columns that `roles` names: the ID if it is there, the target, the group,
    and the `covariates` as text. Those may come from the sample sheet `labels`.
    """
    columns: ColumnStep = model.columns_
    usual = columns.origin_
    layout = replace(layout, missing=(*layout.missing, *usual.get("missing", ())))
    expected = _with_structure(_expected(model, roles), next(iter(model.targets_.values())))
    covariates = [name for name in usual.get("covariates", ()) if name in (expected.features or ())]
    both, sheet = replace(roles, covariates=(*roles.covariates, *covariates)), None
    if labels is not None:
        listed = Expected(both.listed, expected.is_text, usual=usual.get("sheet", Origin()))
        sheet = SampleSheet.read(labels, labels_layout, layout, listed, roles.id_column)
    reading = _read_joined(source, layout, expected, sheet, both)
    if (helpers := _signal_of(columns)) and reading.table.filter(helpers).isna().any(axis=None):
        # The signal's other columns help to fill the gaps, as far as the file has them.
        with suppress(ValueError), collecting_data_warnings():
            wider = replace(expected, others=[*expected.others, *helpers])
            reading = _read_joined(source, layout, wider, sheet, both)
    table = reading.table
    origin = origin_of(table) | Origin(for_model=True)
    if isinstance(columns, MatchColumns):
        # Our encoder takes an unseen "NA" for missing; the user's first step would not.
        words = table.filter(columns.text_)
        table[words.columns] = words.mask(words.isin(layout.missing_marks))
    table = assign_model_roles(table, model, roles, layout, labels or reading.path)
    return reading._replace(table=with_origin(table, origin))


def assign_model_roles(
    table: pd.DataFrame, model: Any, roles: Roles, layout: Layout, owner: object
) -> pd.DataFrame:
    """As `assign_roles`, but a label that the model knows is spelled and typed as it knows it."""
    for name in roles.covariates:
        find_column(name, table.columns, "this command", owner)
    if (target := roles.first_target) is None or not is_classifier(model):
        return assign_roles(table, replace(roles, amounts=True), layout, owner)
    written = table.iloc[:, find_column(target, table.columns, "--target", owner)]
    table = assign_roles(
        table.drop(columns=written.name), replace(roles, target=None), layout, owner
    )
    known = {}
    for cell in written.dropna().unique():
        if (label := find_label(cell, model.classes_)) is not None:
            known[cell] = label
        elif cell not in layout.missing_marks:
            known[cell] = cell
    table[target] = written.astype(object).map(known).infer_objects()
    return table


def _expected(model: Any, roles: Roles) -> Expected:
    columns, others = model.columns_, roles.listed
    ignore = [name for name in roles.ignore if name not in others]
    text = {name for name in others if name not in roles.targets or is_classifier(model)}
    target = roles.first_target
    shared = Expected(ignore=ignore, usual=columns.origin_, target=target, for_model=True)
    if not columns.named_:
        return replace(shared, names=others, is_text=text.__contains__)
    text = text.difference(columns.names_).union(columns.text_)
    names, features = list(dict.fromkeys([*columns.names_, *others])), columns.needed_names()
    return replace(shared, names=names, is_text=text.__contains__, features=features, others=others)


def _with_structure(expected: Expected, model: Any) -> Expected:
    """With the columns that a new table may give in another way: counts, or points of an axis."""
    usual, names = expected.usual, model.columns_.names_
    apart = {*model.columns_.text_, *usual.get("covariates", ()), *usual.get("metadata", ())}
    structure = getattr(model, "structure_", None)
    if "counts" in (structure, usual.get("structure")):
        counts = [name for name in names if name not in apart]
        if not usual.get("samples_in_columns") and usual.get("structure") != "counts":
            # Such a table may also hold an age or a weight, whose name is unlike those of taxa.
            shapes = Counter(map(shape_of, counts))
            counts = [n for n in counts if shapes[shape_of(n)] >= max(len(counts) / 20, 5)]
        return replace(expected, counts=dict.fromkeys(counts))
    # Whole numbers without an order may be the IDs of genes.
    has_fractions = any(at % 1 for at in numbered(expected.features or ()).values())
    has_axis = structure == "ordered" or has_fractions
    return replace(expected, has_axis=has_axis, typical=_mean_spectrum(model))


def _mean_spectrum(model: Any) -> dict[float, float]:
    """By position on the axis. It is empty unless the model's profile has curves."""
    if (profile := getattr(model, "profile_", None)) is None or not profile.curves.size:
        return {}
    mean = profile.curves.mean(axis=0).tolist()
    drawn = profile.block[np.linspace(0, len(profile.block) - 1, len(mean)).round().astype(int)]
    names = model.columns_.names_
    points = map(numbered(names).get, (names[column] for column in drawn))
    return {at: value for at, value in zip(points, mean, strict=True) if at is not None}


def _signal_of(columns: Any) -> list[str]:
    """The columns of a signal whose gaps the model fills, unless it reads them all anyway."""
    positions = columns.signal.columns if hasattr(columns, "signal") else ()
    signal = [columns.names_[at] for at in positions]
    return [] if {*signal} <= {*columns.needed_names()} else signal


def _read_joined(
    source: Paths, layout: Layout, expected: Expected, sheet: SampleSheet | None, roles: Roles
) -> Reading:
    """The features that came from a sample sheet at fit may now be in either file."""
    remembered = expected.usual.get("covariates", ())
    if covariates := [name for name in expected.features or () if name in remembered]:
        features = [name for name in expected.features or () if name not in covariates]
        others = [name for name in covariates if sheet is None or name not in sheet.cells]
        expected = replace(expected, features=features, others=[*expected.others, *others])
    if sheet is None:
        reading = read_source(source, layout, expected)
    else:
        reading, _ = sheet.read_joined(source, layout, expected, roles.joined)
    if lacking := [name for name in covariates if name not in reading.table]:
        raise ValueError(
            f"The model reads columns of a sample sheet, which {reading.path} lacks: "
            f"{name_some(lacking)}. Pass the sheet of these samples as --labels."
        )
    return reading
