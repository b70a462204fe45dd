"""When two names mean the same column."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from eca_core.tables.cells import as_position, is_number
from eca_core.tables.messages import name_some

_IF_ABSENT = " If they were not measured, add them empty to have them imputed, or fit without them."


def name_key(name: str) -> str:
    """A name without what spreadsheets and people vary: case, spacing and how a number is spelled.

    A leading "#" is dropped too, since some programs write their header as a comment.
    """
    key = " ".join(unicodedata.normalize("NFC", name).casefold().lstrip("# ").split())
    number = as_position(key) if is_number(key) and key[-1].isdigit() else None
    # A workbook keeps 15 digits, and longer whole numbers are codes.
    return key if number is None or abs(number) >= 1e15 else f"{number:.15g}"


def match_names(wanted: Sequence[str], found: Sequence[str]) -> dict[str, int]:
    """The position in `found` of each wanted name that is there.

    A name that is spelled differently matches if its `name_key` is unique on both sides, or if R
    made one of the other.
    """
    positions = {name: position for position, name in enumerate(found)}
    matches = {name: positions[name] for name in wanted if name in positions}
    if len(matches) in (len(wanted), len(found)):
        return matches
    lacking = _by_key(name for name in wanted if name not in matches)
    for key, spellings in _by_key(name for name in found if name not in matches).items():
        if len(spellings) == len(lacking.get(key, ())) == 1:
            matches[lacking[key][0]] = positions[spellings[0]]
    taken = set(matches.values())
    spare = [name for name, position in positions.items() if position not in taken]
    changed = _changed_by_r([name for name in wanted if name not in matches], spare)
    return matches | {name: positions[other] for name, other in changed.items()}


def match_ids(found: Sequence[str], listed: Collection[str]) -> dict[str, str]:
    """For each ID that is `listed`, its spelling there: the same, or else what R made of it."""
    matches = {name: name for name in found if name in listed}
    spare = [name for name in listed if name not in matches]
    return matches | _changed_by_r([n for n in dict.fromkeys(found) if n not in matches], spare)


def require_features(
    needed: Iterable[str], matches: dict[str, int], found: Sequence[str], advice: str = ""
) -> None:
    """Refuse a table in which `match_names` did not find every column that a model reads."""
    if lacking := [name for name in needed if name not in matches]:
        taken = set(matches.values())
        others = name_some(sorted(name for at, name in enumerate(found) if at not in taken))
        raise ValueError(
            f"The table lacks columns that the model was fitted on: {name_some(lacking)}."
            + (f" It has these others: {others}." if others else "")
            + (advice or _IF_ABSENT)
        )


def require_order(
    repeated: Iterable[str], needed: Iterable[str], fitted: Sequence[str], found: Sequence[str]
) -> None:
    """Only their places tell features of one name apart, so the table must be as it was at fit."""
    if not (shared := shared_names(repeated, needed)):
        return
    matches = match_names(fitted, found)
    places = [matches[name] for name in fitted if name in matches]
    before, now = (sum(bool(_stems(name) & shared) for name in own) for own in (fitted, found))
    if places != sorted(places) or before != now:
        raise ValueError(
            f"Several features share each of these names: {name_some(sorted(shared))}. Only their "
            "places tell them apart, but the table's features are not as they were at fit. Give "
            "them all in that order, or fit with a name of its own for each."
        )


def shared_names(repeated: Iterable[str], names: Iterable[str]) -> set[str]:
    """Those of the `repeated` that are among `names`, or after which one of those was numbered."""
    repeated = set(repeated)
    return {stem for name in names for stem in _stems(name) & repeated} if repeated else set()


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


def _stems(name: str) -> set[str]:
    stem, _, number = name.rpartition(".")
    return {name, stem} if stem and number.isdigit() else {name}


def _as_in_r(name: str) -> str:
    """A name as R's `make.names` leaves it, which `read.table` applies to a header."""
    start = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
    return start + re.sub(r"[^\w.]", ".", name)


def _changed_by_r(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """The pairs of names of which R turns one, and no other name, into the second."""
    # R adds one character at most, and most names are ruled out quicker than they are changed.
    lengths = {len(name) + more for name in ours for more in (-1, 0, 1)}
    if not (others := _by_key((name for name in theirs if len(name) in lengths), _as_in_r)):
        return {}
    return {
        names[0]: others[key][0]
        for key, names in _by_key(ours, _as_in_r).items()
        if len(names) == len(others.get(key, ())) == 1 and key in (names[0], others[key][0])
    }


def _by_key(names: Iterable[str], key: Callable[[str], str] = name_key) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
