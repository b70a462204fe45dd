"""What reading a source gives, whichever reader it took."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from eca_core.tables.cells.parsing import UnclearColumn

# The name of an index that holds the samples' names, and not their row numbers.
ROW_NAMES = "id"


class Reading(NamedTuple):
    """A table, and `notes` on how it was read. The first says what kind of file it was.

    The index has the samples' names if the file gives them outside any named column, and otherwise
    their row numbers in the file. `keys` are the samples' IDs in a sample sheet, if they differ
    from those names. `metadata` names the file's columns that are used only on request.
    """

    table: pd.DataFrame
    path: Path
    notes: list[str]
    worksheet: str | None
    keys: Sequence[str] | None = None
    metadata: tuple[str, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether there is nothing to say but the kind of file."""
        return len(self.notes) == 1

    def describe(self) -> str:
        return f"Read {self.path} as {'; '.join(self.notes)}."


def row_names(table: pd.DataFrame) -> pd.Series | None:
    """The samples' names, if the file gave them outside any named column."""
    return table.index.to_series() if table.index.name == ROW_NAMES else None


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Errors in reading start with the file's name."""
    try:
        yield
    except ValueError as error:
        kind = UnclearColumn if isinstance(error, UnclearColumn) else ValueError
        raise kind(f"Cannot read {path}: {error}") from error
