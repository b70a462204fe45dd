"""When two spellings are one category, label or group. This rule is applied nowhere else."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables.cells.values import as_category, as_number

_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # "1 12" is not "11 2".
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2[,;]?)+")
_LONGEST_SYMBOL = 2
_SHORT_WORDS = {"no", "ok", "ja", "si"}
_ELEMENTS_AND_COMPOUNDS = [{"Co", "CO"}, {"Cs", "CS"}, {"Hf", "HF"}]


def is_declared_categorical(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or str(dtype).startswith("dictionary")


def usual_spellings(counts: Mapping[str, int], declared: bool = False) -> dict[str, str]:
    """For each text of a column, given how often each occurs, the commonest that means the same.

    Spaces never count. Case counts if the categories were `declared`, or if it carries meaning.
    """
    families = _families(sorted(counts, key=lambda text: (-counts[text], text)))
    usual = {}
    for family in families.values():
        keeps_case = len(family) > 1 and (declared or _case_tells(family, families))
        commonest: dict[str, str] = {}
        for text in family:
            usual[text] = commonest.setdefault(_unspaced(text) if keeps_case else "", text)
    return usual


def unify_spellings(cells: np.ndarray, declared: bool = False) -> np.ndarray:
    """A vector in which text that is spelled in several ways has its `usual_spellings`."""
    if cells.dtype.kind not in "OUT":
        return cells
    written = Counter(cell for cell in cells.tolist() if isinstance(cell, str))
    tidy, counts = {cell: as_category(cell) for cell in written}, Counter[str]()
    for cell, count in written.items():
        counts[tidy[cell]] += count
    usual = usual_spellings(counts, declared)
    ways = Counter(usual[text] for text in tidy.values())
    changes = {cell: usual[text] for cell, text in tidy.items() if ways[usual[text]] > 1}
    return respell(cells, changes).astype(cells.dtype) if changes else cells


def respell(cells: np.ndarray, changes: Mapping[Any, Any]) -> np.ndarray:
    return np.fromiter((changes.get(cell, cell) for cell in cells.tolist()), object, len(cells))


def find_spellings(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each of the `written` categories, the one among the `known` that it spells, if any."""
    exact, wanted = set(known), set(written)
    found = {text: text for text in wanted & exact}
    if not (wanted := wanted - exact):
        return found
    families, numbers = _families(known), defaultdict(list)
    for text in filter(str.isdecimal, known):  # A spreadsheet turns the code "007" into 7.
        numbers[as_number(text)].append(text)
    for text in wanted:
        family = families.get(_unspaced(text).casefold(), [])
        matches = [own for own in family if _unspaced(own) == _unspaced(text)]
        if not matches and not _case_tells([*family, text], families):
            matches = family or numbers.get(as_number(text), [])
        if len(matches) == 1:
            found[text] = matches[0]
    return found


def _unspaced(text: str) -> str:
    return _IDLE_SPACE.sub("", text) if " " in text else text


def _families(texts: Iterable[str]) -> dict[str, list[str]]:
    """The texts that differ only in spaces and case, in the given order."""
    families = defaultdict(list)
    for text in texts:
        families[_unspaced(text).casefold()].append(text)
    return families


def _case_tells(family: list[str], column: Collection[str]) -> bool:
    """Whether these are genotypes, or symbols such as "mM" and "mm", and not one word retyped."""
    spellings = set(map(_unspaced, family))
    key = _unspaced(family[0]).casefold()
    if _GENOTYPE.fullmatch(key):
        has_hybrid = any(not (text.isupper() or text.islower()) for text in spellings)
        return has_hybrid or all(map(_GENOTYPE.fullmatch, column))
    is_odd = bool(spellings - {key, key.upper(), key.title()})
    is_symbol = len(key) <= _LONGEST_SYMBOL and key not in _SHORT_WORDS
    return is_symbol and (is_odd or len(column) == 1 or spellings in _ELEMENTS_AND_COMPOUNDS)
