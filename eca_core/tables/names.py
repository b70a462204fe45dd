"""When two names mean the same column."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from eca_core.tables.messages import name_some


def name_key(name: str) -> str:
    """A name without what spreadsheets and people vary: case, spacing and how a number is spelled.

    A leading "#" is dropped too, since some programs write their header as a comment.
    """
    key = " ".join(unicodedata.normalize("NFC", name).casefold().lstrip("# ").split())
    if not key[-1:].isdigit() or "_" in key:
        return key
    try:
        number = float(key.replace(",", "."))
    except ValueError:
        return key
    # A workbook keeps 15 digits, and longer whole numbers are codes.
    return f"{number:.15g}" if math.fabs(number) < 1e15 else key


def match_names(wanted: Sequence[str], found: Sequence[str]) -> dict[str, int]:
    """The position in `found` of each wanted name that is there.

    A name that is spelled differently matches if its `name_key` is unique on both sides.
    """
    positions = {name: position for position, name in enumerate(found)}
    matches = {name: positions[name] for name in wanted if name in positions}
    if len(matches) in (len(wanted), len(found)):
        return matches
    lacking = _by_key(name for name in wanted if name not in matches)
    for key, spellings in _by_key(name for name in found if name not in matches).items():
        if len(spellings) == len(lacking.get(key, ())) == 1:
            matches[lacking[key][0]] = positions[spellings[0]]
    return matches


def require_features(needed: Iterable[str], matches: dict[str, int], found: Sequence[str]) -> None:
    """Refuse a table in which `match_names` did not find every column that a model reads."""
    if lacking := [name for name in needed if name not in matches]:
        taken = set(matches.values())
        others = name_some(sorted(name for at, name in enumerate(found) if at not in taken))
        raise ValueError(
            f"The table lacks columns that the model was fitted on: {name_some(lacking)}."
            + (f" It has these others: {others}." if others else "")
        )


def repeated_names(labels: Iterable[object]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(map(str, labels)).items() if count > 1]


def distinct_names(labels: Iterable[object]) -> list[str]:
    """The labels as text, with repeats of "a" as "a.1", "a.2", as in `read_csv`."""
    names = [str(label) for label in labels]
    taken = set(names)
    if len(taken) < len(names):
        repeats: Counter[str] = Counter()
        for position, name in enumerate(names):
            if repeats[name]:
                while f"{name}.{repeats[name]}" in taken:
                    repeats[name] += 1
                names[position] = f"{name}.{repeats[name]}"
                taken.add(names[position])
            repeats[name] += 1
    return names


def _by_key(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[name_key(name)].append(name)
    return groups
