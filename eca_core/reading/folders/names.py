"""What the names of a folder's files tell: the sample, the specimen and the class."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from eca_core.tables import as_category, name_some
from eca_core.tables.batches import is_batch_name

_CLUTTER = re.compile(
    r"\..*|~\$.*|(eh)?thumbs\.db|desktop\.ini|__macosx|@eadir|icon\r|\$recycle\.bin|lost\+found"
    r"|system volume information",
    re.IGNORECASE,
)
# An extension. OPUS numbers its scans by theirs, and keeps that number in what it exports.
_EXTENSION = re.compile(r"(\.\d+(?=\.dpt$))?\.[^./]+(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_NO_SCANS = {"background", "bg", "bkg", "blank", "dark", "white"}
# After an ID, and after any of these that follows it, such a number counts the repeats.
_REPEAT = re.compile(r"[ _-]+(rep[a-z]*|scan|run)?[ _-]?\(?\d+\)?", re.IGNORECASE)
# A folder that is an occasion on which all samples were measured.
_OCCASION = re.compile(
    r"(day|week|visit|session|run|rep[a-z]*|scan|measurement)?[\W_\d]+", re.IGNORECASE
)
# Where an ID may end: at a mark, at the letters after a number, or at a capitalised word.
_END = re.compile(r"[._ (/-]|$|(?<=\d)(?=[A-Za-z])|(?=[A-Z][a-z]{2})")
_MOST_PREFIXES, _MOST_BATCHES = 4, 8
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}

_Match = tuple[str, str]


def list_files(
    source: Path | Sequence[Path], skipped: Collection[Path]
) -> tuple[Path, dict[str, Path]]:
    """The folder that holds all the files, and each file under its path from there, its ID."""
    given = [os.path.abspath(path) for path in ([source] if isinstance(source, Path) else source)]  # noqa: PTH100
    if lacking := [path for path in map(Path, given) if not path.exists()]:
        raise FileNotFoundError(f"There is no {name_some(map(str, lacking))}.")
    root = os.path.commonpath(
        [path if Path(path).is_dir() else Path(path).parent for path in given]
    )
    others = {path.resolve() for path in skipped}
    names, start = {path.name for path in skipped}, len(root.rstrip(os.sep)) + 1
    return Path(root), {
        str(file)[start:].replace(os.sep, "/"): file
        for path in map(Path, given)
        for file in (_walk(path) if path.is_dir() else [path])
        if not _CLUTTER.fullmatch(file.name)
        and not (file.name in names and file.resolve() in others)
    }


def find_keys(names: Sequence[str], folder: str, listed: Collection[str]) -> list[str | None]:
    """The ID in a sample sheet that each file belongs to, if any. `folder` holds the files.

    An ID is a file's name, with or without its folders and its extension. Failing that, it is the
    start of the name or a folder's name, as for "A1_scan2.csv" and "A1/top.png", or it follows a
    prefix that all files have, as in "20240103_A1.csv".
    """
    ids = _spellings(listed, names)
    matches = _matches({name: f"{folder}/{name}" for name in names}, ids)
    matches = _or_by_folder(matches, ids) or _after_prefix(names, ids, len(listed))
    whole = {key for key, rest in matches.values() if not rest}
    # If the sheet itself has "A1" and "A1_2", then "A1_3" is another sample.
    has_parts = any(key[:end] in ids for key in listed for end in _ends(key)[:-1])
    repeats = {name for name, (_, rest) in matches.items() if _REPEAT.fullmatch(rest)}
    repeats = set() if has_parts else repeats
    matches = {
        name: (key, rest)
        for name, (key, rest) in matches.items()
        if not rest or key not in whole or name in repeats
    }
    # A folder whose files have IDs of their own is a batch, though a sample is called as it is.
    batches = {
        part
        for name, (key, rest) in matches.items()
        for part in _loosely(name).split("/")[:-1]
        if not rest.startswith("/") and part != _loosely(key)
    }
    matches = {
        name: (key, rest)
        for name, (key, rest) in matches.items()
        if not (rest.startswith("/") and _loosely(key) in batches)
        and _NO_SCANS.isdisjoint(_words(rest))
    }
    # Words after the ID must be a habit of the folder: one "A1_blank" is no scan of A1.
    habits = Counter(words for _, words in {(key, _words(rest)) for key, rest in matches.values()})
    samples = len({key for key, _ in matches.values()})
    keys = {
        name: key
        for name, (key, rest) in matches.items()
        if not _words(rest) or name in repeats or habits[_words(rest)] > samples / 2
    }
    _refuse_namesakes({name: key for name, key in keys.items() if "/" not in matches[name][1]})
    return [keys.get(name) for name in names]


def find_specimens(names: Sequence[str], has_sheet: bool) -> list[str]:
    """What the replicates among the files share: the name but for its extension, or a folder.

    Without a sheet, the folders within a class's folder are specimens, unless they are a few
    batches. Where each class would have just one specimen, as with "wheat.0" to "wheat.39", each
    file is a sample.
    """
    classes = len({_top_folder(name) for name in names})
    stems = [_EXTENSION.sub("", name) for name in names]
    folders = ["/".join(stem.split("/")[:2]) for stem in stems]
    inner = {folder.partition("/")[2].rstrip("0123456789_- ") for folder in folders}
    are_batches = len(set(folders)) <= _MOST_BATCHES and all(
        is_batch_name(name) or (name and _OCCASION.fullmatch(f"{name}1")) for name in inner
    )
    ways = [stems] if has_sheet or are_batches else [folders, stems]
    return next((way for way in ways if len(set(way)) > classes), list(names))


def find_classes(names: Sequence[str], root: Path) -> list[str]:
    """The subfolder of each file."""
    classes = [_top_folder(name) for name in names]
    if loose := [name for name, label in zip(names, classes, strict=True) if not label]:
        raise ValueError(
            f"These files of {root} have no label: {name_some(loose, 3)}. Put each into a "
            "subfolder that is named after its class, or give a sample sheet with --labels."
        )
    if {label.lower() for label in classes} <= _SPLITS and all(n.count("/") > 1 for n in names):
        raise ValueError(
            f"The subfolders of {root} are parts of a split, and no classes: "
            f"{name_some(sorted(set(classes)))}. Give one of them as the folder."
        )
    return classes


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link may lead back up.
        return
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: _in_natural_order(entry.name)):
            if not entry.is_dir():
                yield folder / entry.name
            elif not _CLUTTER.fullmatch(entry.name):
                yield from _walk(folder / entry.name, (*above, real))


def _in_natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _top_folder(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _loosely(name: str) -> str:
    """A name without what spreadsheets and file systems change: case, slashes and leading zeros."""
    name = name.casefold().replace("\\", "/").removeprefix("./")
    return re.sub(r"(?<![\d.])0+(?=\d)", "", name)


def _spellings(listed: Collection[str], names: Sequence[str]) -> dict[str, str]:
    """The IDs by the ways to spell them that are theirs alone. One may be a longer path."""
    owners, files = defaultdict(set), {_loosely(as_category(name)) for name in names}
    for key in listed:
        parts = _loosely(key).split("/")
        owners["/".join(parts)].add(key)
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if tail := next((tail for tail in tails if tail in files), None):
            owners[tail].add(key)
    loose = {spelling: keys.pop() for spelling, keys in owners.items() if len(keys) == 1}
    return loose | {key: key for key in listed}


def _matches(paths: dict[str, str], ids: dict[str, str]) -> dict[str, _Match]:
    return {name: match for name, path in paths.items() if (match := _match(path, ids))}


def _count_ids(matches: dict[str, _Match]) -> int:
    return len({key for key, _ in matches.values()})


def _or_by_folder(matches: dict[str, _Match], ids: dict[str, str]) -> dict[str, _Match]:
    """In "1/1.csv" to "12/3.csv", the folders name the samples, since they give more of the IDs."""
    if len({name.rpartition("/")[2] for name in matches}) == len(matches):
        return matches
    by_folder = _matches({name: f"/{name.rpartition('/')[0]}/" for name in matches}, ids)
    return by_folder if _count_ids(by_folder) > _count_ids(matches) else matches


def _after_prefix(names: Sequence[str], ids: dict[str, str], samples: int) -> dict[str, _Match]:
    """The matches once every name has lost so many words, if just one number gives most IDs."""
    stems = {name: name.rpartition("/")[2] for name in names}
    stems = {name: stem for name, stem in stems.items() if _NO_SCANS.isdisjoint(_words(stem))}
    ways = []
    for _ in range(_MOST_PREFIXES):
        stems = {name: re.sub(r"^[^ _-]*[ _-]*", "", stem) for name, stem in stems.items()}
        matches = _matches({name: f"/{stem}" for name, stem in stems.items()}, ids)
        if 2 * _count_ids(matches) > min(samples, len(names)):
            ways.append(matches)
    return ways[0] if len(ways) == 1 else {}


def _ends(text: str) -> list[int]:
    return [end.start() for end in _END.finditer(text)]


def _match(path: str, ids: dict[str, str]) -> _Match | None:
    """The ID that reaches furthest into a path, and what follows it before the extension."""
    path = as_category(path)
    stem = _EXTENSION.sub("", path)
    starts = [0, *(slash.end() for slash in re.finditer("/", path))]
    ends = [end for end in _ends(path) if end > starts[1]]
    for end in reversed(ends):
        rest = stem[end:]
        if "/" in rest and not rest.startswith("/"):  # A folder's name counts only as a whole.
            continue
        for part in (path[start:end] for start in starts if start < end):
            is_half_a_number = part.isdigit() and re.match(r"\.\d", rest)
            if not is_half_a_number and (key := ids.get(part) or ids.get(_loosely(part))):
                return key, rest
    return None


def _words(rest: str) -> tuple[str, ...]:
    return () if rest.startswith("/") else tuple(re.findall(r"[^\W\d_]{2,}", rest.lower()))


def _refuse_namesakes(keys: dict[str, str]) -> None:
    first: dict[tuple[str, str], str] = {}
    for name, key in keys.items():
        *folders, file = name.split("/")
        other = first.setdefault((key, file), name)
        differing = {*folders} ^ {*other.split("/")[:-1]}
        # A bare number may as well count the scans of what the folder stands for.
        if other != name and (key.isdigit() or not all(map(_OCCASION.fullmatch, differing))):
            raise ValueError(
                f"The sample sheet's {key!r} may mean {other} or {name}. List each file with its "
                "folder, or rename one."
            )
