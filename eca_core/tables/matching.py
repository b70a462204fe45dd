"""Remembers a table's columns at `fit`, and finds them again in other tables."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eca_core.numerics import Indices
from eca_core.tables.cells import without_marked
from eca_core.tables.digits import match_digits, numbered
from eca_core.tables.extraction import are_numeric, read_columns
from eca_core.tables.messages import name_some, warn_of_data
from eca_core.tables.names import match_names, require_features, require_order
from eca_core.tables.origin import origin_of
from eca_core.tables.raw import Table, as_table, column_names, take_columns

# An empty row or column is reported if the training rows make it less likely than this.
_SURPRISING = 0.01
_OTHER_AXIS = " To interpolate spectra from another axis, use read_table(path, model=model)."


class ColumnStep(TransformerMixin, BaseEstimator):
    """The base of a pipeline's first step, which knows the user's columns.

    Attributes
    ----------
    names_ : list of str
        A different name for each column that `transform` gives; "x0" and so on for an array.
        All other positions and attributes refer to these columns.
    ids_ : dict of str to int
        The name of each column that was left out, and its position in the table at `fit`.
    unused_ : list of str
        Those of them that are no IDs, but other targets or numbers beside a spectrum.
    leaks_ : list of str
        The names of the columns that the search saw to give the target away.
    origin_ : dict
        How the training table was read, if it came from `read_table`.
    needed_ : ndarray of int or None
        The positions of the columns that the model reads, once `require` has named them.
    missing_shares_ : ndarray or None
        The share of each column's cells that were missing, if any were.
    """

    text_: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        # The next step gets what it was fitted on, even where scikit-learn is set to DataFrames.
        super().__init_subclass__(auto_wrap_output_keys=None)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns, if `fit` was given a DataFrame."""
        if not self.named_:
            raise AttributeError("feature_names_in_ exists only after fitting on a DataFrame.")
        return np.array(self.given_names(), dtype=object)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        if input_features is None or self.named_:
            return np.array(self.names_, dtype=object)
        return np.array(input_features, dtype=object)[self.given_positions()]

    def given_names(self) -> list[str]:
        """The names of all the columns at `fit`, with the IDs."""
        names = list(self.names_)
        for name, position in self.ids_.items():
            names.insert(position, name)
        return names

    def true_ids(self) -> dict[str, int]:
        """`ids_` without the `unused_`."""
        return {name: at for name, at in self.ids_.items() if name not in self.unused_}

    def given_positions(self) -> Indices:
        """Where each of `names_` lay in the table at `fit`."""
        return np.delete(np.arange(self.n_features_in_), list(self.ids_.values()))

    def require(self, features: Iterable[str]) -> None:
        """Name the features that the finished model reads.

        From now on, a DataFrame may lack the others, and `transform` warns of new rows that would
        get a doubtful answer. It does not while the search scores folds of the training table.
        """
        wanted = set(features)
        self.needed_: Indices | None = np.flatnonzero([name in wanted for name in self.names_])

    def needed_names(self) -> list[str]:
        """The names of the columns that a new table must have."""
        return self.names_ if self.needed_ is None else [self.names_[at] for at in self.needed_]

    def with_needs_of(self, steps: Sequence["ColumnStep"]) -> Self:
        """A copy that tells a file's reader what these `steps` need of one table."""
        joined = copy(self)
        needed = dict.fromkeys(name for step in steps for name in step.needed_names())
        joined.names_ = list(dict.fromkeys([*self.names_, *needed]))
        joined.ids_ = {name: at for name, at in self.ids_.items() if name not in needed}
        joined.text_ = tuple(dict.fromkeys(name for step in steps for name in step.text_))
        ColumnStep.require(joined, needed)
        return joined

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _note(self, X: Any) -> Table:
        table = as_table(X)
        self.n_features_in_ = table.shape[1]
        self.names_ = column_names(table)
        self.named_ = isinstance(table, pd.DataFrame)
        self.origin_ = origin_of(table)
        self.needed_ = None
        self.ids_: dict[str, int] = {}
        self.unused_: list[str] = []
        self.leaks_: list[str] = []
        return table

    def _note_missing(self, missing: np.ndarray) -> None:
        self.missing_shares_ = missing.mean(axis=0, dtype=np.float32) if missing.any() else None

    def _match(self, X: Any) -> tuple[Table, Indices]:
        """The needed columns of `X`, and their positions among `names_`."""
        check_is_fitted(self)
        table = as_table(X)
        positions = np.arange(len(self.names_)) if self.needed_ is None else self.needed_
        if not (self.named_ and isinstance(table, pd.DataFrame)):
            self._check_match_by_position(table)
            has_ids = table.shape[1] > len(self.names_)
            given = self.given_positions()[positions] if has_ids else positions
            return take_columns(table, given), positions
        if self.needed_ is not None:
            self._check_origin(table)
        if (found := column_names(table)) == self.names_:
            return take_columns(table, positions), positions
        matches, needed = match_names(self.names_, found), self.needed_names()
        if any(name not in matches for name in needed) and (
            rounded := match_digits(self.names_, set(needed), found)
        ):
            matches |= rounded
            if all(name in matches for name in needed):
                warn_of_data("The table has the model's axis, written with other digits.")
        lacking = [name for name in needed if name not in matches]
        is_other_axis = lacking and numbered(lacking) and numbered({*found} - {*self.names_})
        require_features(lacking, matches, found, _OTHER_AXIS if is_other_axis else "")
        return take_columns(table, np.array([matches[name] for name in needed])), positions

    def _check_match_by_position(self, table: Table) -> None:
        if table.shape[1] not in (self.n_features_in_, len(self.names_)):
            raise ValueError(
                f"X has {table.shape[1]} features, but ECA is expecting {self.n_features_in_} "
                "features as input."
            )
        is_named = isinstance(table, pd.DataFrame)
        if self.needed_ is None or not (is_named or self.named_):
            return
        names = column_names(table) if is_named else self.given_names()
        if any(name not in (str(at), f"x{at}") for at, name in enumerate(names)):
            unnamed = "The model was fitted without" if is_named else "The table has no"
            warn_of_data(f"{unnamed} column names, so the columns are matched by position.")

    def _check_origin(self, table: pd.DataFrame) -> None:
        origin = origin_of(table)
        for fact in "unit", "quantity":
            if (new := origin.get(fact)) and (old := self.origin_.get(fact)) and new != old:
                raise ValueError(
                    f"The table's {fact} is {new}, and the model's is {old}. To convert it, use "
                    "read_table(path, model=model)."
                )
        repeated = [*self.origin_.get("repeated", ()), *origin.get("repeated", ())]
        if repeated and not origin.get("for_model"):  # Its reader has checked the whole file.
            require_order(repeated, self.needed_names(), self.names_, column_names(table))
        is_unadvised = origin.get("decimal") == "." and not origin.get("for_model")
        if is_unadvised and self.origin_.get("thousands") == ".":
            warn_of_data(
                "In the training file, 1.234 meant 1234, but this table was read with decimal "
                "points. To read a file as at fit, use read_table(path, model=model)."
            )

    def _warn_of_missing(self, missing: np.ndarray, table: Table, positions: Indices) -> None:
        """Warn of empty columns and rows, unless the training table had as many gaps."""
        if not missing.any():
            return
        shares = np.zeros(len(positions))
        if self.missing_shares_ is not None:
            shares += self.missing_shares_[positions]
        empty_rows = np.flatnonzero(missing.all(axis=1) & (shares.prod() < _SURPRISING))
        empty_columns = positions[missing.all(axis=0) & (shares ** len(missing) < _SURPRISING)]
        if len(empty_rows):
            rows = table.index[empty_rows] if isinstance(table, pd.DataFrame) else empty_rows
            warn_of_data(
                "These rows are empty in every column that the model reads, so their predictions "
                f"mean nothing: {name_some(rows.tolist())}. Fill them in, or drop them."
            )
        if len(empty_columns):
            warn_of_data(
                "The model reads these columns, but they are empty: "
                f"{name_some(self.names_[at] for at in empty_columns)}. Their cells are imputed, "
                "so the predictions may be wrong."
            )


class MatchColumns(ColumnStep):
    """Gives a table the columns that were seen at `fit`, in that order, for the user's first step.

    Between DataFrames, columns are matched by name, and others are dropped. Letter case, spacing
    and the spelling of a number do not count. If either table is an array, columns are matched by
    position.

    Parameters
    ----------
    blanked : collection of str, default=()
        The names of columns that become zeros. They stay, since the step may expect them.

    Attributes
    ----------
    names_, ids_, unused_, leaks_, origin_, needed_, missing_shares_
        As in `ColumnStep`. No column is left out, since the user's step may read any.
    text_ : tuple of str
        The names of the columns that held text, which a file's reader should leave as text.
    """

    def __init__(self, blanked: Collection[str] = ()) -> None:
        self.blanked = blanked

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the columns of `X`; `y` is ignored."""
        table = self._note(X)
        columns = read_columns(table, np.flatnonzero(~are_numeric(table)))
        self.text_ = tuple(self.names_[column.position] for column in columns if column.has_text())
        labels = table.columns.tolist() if isinstance(table, pd.DataFrame) else []
        self.labels_ = [
            label if isinstance(label, str | int | float | tuple) else str(label)
            for label in labels
        ]
        self._note_missing(np.asarray(pd.isna(table)))
        return self

    def require(self, features: Iterable[str]) -> None:
        """The features are the first step's outputs, and it may read any column, so all stay."""
        super().require(self.names_)

    def transform(self, X: Any) -> Table:
        """The columns seen at `fit`, as a DataFrame if they came in one then, or else an array."""
        table, positions = self._match(X)
        # The array is a copy, since the user's step may work in place.
        table = self._as_frame(table) if self.named_ else np.array(table)
        if self.needed_ is not None:
            self._warn_of_missing(np.asarray(pd.isna(table)), table, positions)
        for at in np.flatnonzero(np.isin(self.names_, list(self.blanked))).tolist():
            if isinstance(table, pd.DataFrame):
                table.isetitem(at, 0)
            else:
                table[:, at] = 0
        return table

    def _as_frame(self, table: Table) -> pd.DataFrame:
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).infer_objects()
        frame = without_marked(frame, self.origin_.get("missing", ()))
        return frame.set_axis(pd.Index(self.labels_), axis="columns")
