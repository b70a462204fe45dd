"""How a table was read from its file.

The reader leaves this in `DataFrame.attrs`. A model keeps that of its training table, so that later
tables are understood in the same way.
"""

from collections.abc import Iterable
from typing import Any, TypedDict

import pandas as pd

from eca_core.tables.names import repeated_names

_KEY = "eca"

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#N/D", "#¡DIV/0!", "#¡VALOR!"),
)
MISSING_MARKS = (
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NULL",
    "null",
    "<NA>",
    "?",
    *_SPREADSHEET_ERRORS,
)


class Origin(TypedDict, total=False):
    """What was given or found when a file was read. It is empty for a table from elsewhere."""

    missing: list[str]  # The user's own marks of missing values.
    decimal: str
    thousands: str | None
    date_order: str | None
    first_years: dict[str, int] | None  # By column, the earliest year that had two digits.
    samples_in_columns: bool
    feature_names: str | None
    id_column: str | None
    covariates: list[str]  # The features that came from a sample sheet.
    sheet: "Origin"  # How that sheet was read.
    repeated: list[str]  # Names that several columns had before they were numbered.
    for_model: bool  # Whether it was read in the way that a model's training file was.


def origin_of(table: Any) -> Origin:
    """A copy of the table's origin, in which its present repeated names are listed too."""
    if not isinstance(table, pd.DataFrame):
        return {}
    origin: Origin = table.attrs.get(_KEY, {}).copy()
    if not table.columns.is_unique:
        origin["repeated"] = [*origin.get("repeated", ()), *repeated_names(table.columns)]
    return origin


def with_origin(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """The same table, now with this origin."""
    table.attrs[_KEY] = origin
    return table


def missing_numbers(marks: Iterable[str]) -> list[float]:
    """The marks that are numbers, which a file may spell in another way: -999 as -999.0."""
    spellings = pd.Series([mark.replace(",", ".") for mark in marks], dtype=object)
    return pd.to_numeric(spellings, errors="coerce").dropna().tolist()
