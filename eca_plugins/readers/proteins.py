"""Tables of protein quantities."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from eca_core import Measurements, TextReader

# What stands before a sample's name in the header, from the most refined quantity to the least.
_INTENSITIES = (
    "LFQ intensity",
    "Reporter intensity corrected",
    "Reporter intensity",
    "Ratio H/L normalized",
    "Intensity",
    "iBAQ",
    "Top3",
    "Ratio H/L",
)
_COUNTS = ("MS/MS count", "Peptides", "Razor + unique peptides", "Unique peptides")
# These follow a quantity's name in columns that belong to no sample.
_NO_SAMPLE = re.compile(
    r"(count|variability|iso-count|type|corrected|not corrected|normalized|peptides)([ .].*)?|[LMH]"
)
# For each kind of row, the columns that flag it and how its IDs start.
_FLAGS = {
    "decoys": (("Reverse", "Decoy"), ("REV__",)),
    "contaminants": (("Potential contaminant", "Contaminant"), ("CON__",)),
    "proteins identified only by a site": (("Only identified by site",), ()),
}
_IDS = ("Protein IDs", "Majority protein IDs")
# No intensity is as low as this, and nearly every table of counts has such a cell.
_SMALL_COUNT = 10


class MaxQuant(TextReader):
    """MaxQuant's proteinGroups.txt.

    Decoys, contaminants and proteins that are identified only by a site are left out, and an
    intensity of 0 is missing. A sample sheet may list "S1" for "LFQ intensity S1".

    Parameters
    ----------
    quantity : str, optional
        How the samples' columns start, such as "iBAQ". By default, as the sample sheet writes them,
        or else the first that the file has of "LFQ intensity", "Reporter intensity corrected",
        "Reporter intensity", "Ratio H/L normalized" and "Intensity".

    References
    ----------
    Tyanova, S., Temu, T. and Cox, J. (2016). The MaxQuant computational platform for mass
    spectrometry-based shotgun proteomics. Nature Protocols 11, 2301-2319.
    """

    family = "omics"

    def __init__(self, quantity: str | None = None) -> None:
        self.quantity = quantity

    def knows(self, path: Path, head: bytes) -> bool:
        return any(map(_is_header, self.open(path).top))

    def read(self, path: Path) -> Measurements:
        matrix = self.open(path).matrix(_is_header)
        header = matrix.header
        quantity = self.quantity or _choose_quantity(header, matrix.count_listed)
        samples = _samples(header, quantity) if quantity else None
        if quantity and not samples:
            raise ValueError(
                f"it has no columns of {quantity!r}. Choose others with --reader "
                "'maxquant(quantity=NAME)'."
            )
        naming = next((at for name in _IDS if (at := matrix.find(name)) is not None), 0)
        left_out = {}
        for kind, (columns, starts) in _FLAGS.items():
            marks = [matrix.column(at) for name in columns if (at := matrix.find(name)) is not None]
            left_out[kind] = [
                name.startswith(starts) or "+" in cells
                for name, *cells in zip(matrix.column(naming), *marks, strict=True)
            ]
        found = matrix.measure(
            samples,
            named_by=naming,
            aliases=[[(samples or {}).get(at, name) for at, name in enumerate(header)]],
            left_out=left_out,
            quantity=quantity,
            settings={"quantity": quantity},
        )
        numbers = found.table.select_dtypes("number").to_numpy()
        has_counts = not quantity and ((numbers > 0) & (numbers < _SMALL_COUNT)).any()
        if quantity in _COUNTS or has_counts:
            return found
        table = found.table.mask(found.table == 0)
        return replace(found, table=table, notes=[*found.notes, "intensities of 0 as missing"])


def _is_header(cells: list[str]) -> bool:
    """Whether it has two of the format's signs: proteins' IDs, flags, and a quantity's columns."""
    names = set(map(_key, cells))
    ids = sum(_key(name) in names for name in _IDS)
    flags = sum(_key(name) in names for columns, _ in _FLAGS.values() for name in columns)
    if not ids:
        is_named = _key(cells[0]).startswith(("protein", "gene"))
        return (is_named or flags > 0) and bool(_samples(cells, "LFQ intensity"))
    return ids + flags > 1 or any(_samples(cells, name) for name in (*_INTENSITIES, *_COUNTS))


def _choose_quantity(header: list[str], count_listed: Callable[[list[str]], int]) -> str | None:
    found = {name: _samples(header, name) for name in (*_INTENSITIES, *_COUNTS)}
    return max(
        (name for name, samples in found.items() if samples),
        key=lambda name: count_listed([header[at] for at in found[name]]),
        default=None,
    )


def _samples(header: Sequence[str], quantity: str) -> dict[int, str]:
    """The bare name of the sample in each column of this quantity."""
    start = f"{_key(quantity)} "
    rests = {
        at: name[len(start) :] for at, name in enumerate(header) if _key(name).startswith(start)
    }
    rests = {at: rest for at, rest in rests.items() if not _NO_SAMPLE.fullmatch(rest)}
    # Beside the channels of each experiment stand their sums over all experiments.
    named = {at: rest for at, rest in rests.items() if not rest.isdecimal()}
    return named if named and start.startswith("reporter") else rests


def _key(name: str) -> str:
    """A name in any case, and with the points that R writes for spaces and signs."""
    return re.sub(r"[\W_]", " ", name).lower()
