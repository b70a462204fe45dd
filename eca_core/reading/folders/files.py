"""Reads each file of a folder, and gives its rows their IDs, specimens and classes."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from eca_core.interfaces import Measurements
from eca_core.reading.choice import ChosenReader, choose_reader
from eca_core.reading.folders.names import find_classes, find_keys, find_specimens, list_files
from eca_core.reading.folders.stacking import Stack
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.measured import as_reading
from eca_core.reading.result import Reading, naming_file
from eca_core.reading.text_reader import TextFile
from eca_core.tables import as_category, name_some, warn_of_data

# A read that is over sooner is worth neither a progress bar nor starting workers.
LONG_SECONDS = 2.0
_REASONS_SHOWN = 5


class _FileFacts(NamedTuple):
    """What a file tells of its rows, besides their values."""

    ids: list[str] | None
    groups: Sequence[str] | None
    metadata: pd.DataFrame | None


def read_folder(
    source: Path | Sequence[Path], path: Path, layout: Layout, expected: Expected
) -> Reading:
    """Read every file. One that cannot be used is an error, except for a fitted model.

    Messages call the source `path`.
    """
    root, paths = list_files(source, expected.not_data)
    stack, rows = Stack(failed={}), {}
    readers = _choose_readers(paths, layout, expected, stack.failed)
    if stack.failed and not expected.for_model:
        raise _unreadable(root, stack.failed)
    results = tqdm(
        _read_all(paths, readers, layout.reader.n_jobs),
        "Reading",
        len(readers),
        leave=False,
        unit=" files",
        delay=LONG_SECONDS,
        mininterval=1,
        disable=not layout.reader.progress,
    )
    for file, found in zip(readers, results, strict=True):
        if isinstance(found, str):
            stack.failed[file] = found
        else:
            stack.add(file, readers[file], found)
            ids = None if isinstance(found.table.index, pd.RangeIndex) else found.table.index
            rows[file] = _FileFacts(
                None if ids is None else list(map(str, ids)), found.groups, found.metadata
            )
    stacked = stack.finish(expected)
    files = [file for file in rows if file not in stack.failed]
    if stacked is None or not files or (stack.failed and not expected.for_model):
        raise _unreadable(root, stack.failed)
    found, chosen = stacked
    if found.table.index.unique().tolist() != files:
        found = replace(found, table=found.table.loc[files])
    found, keys = _name_rows(found, {file: rows[file] for file in files}, root, expected)
    for name, reason in stack.failed.items():
        warn_of_data(f"{name} gets no result, since it cannot be read: {reason}")
    with naming_file(path):
        return as_reading(path, found, chosen, layout, expected)._replace(keys=keys)


def _choose_readers(
    paths: Mapping[str, Path], layout: Layout, expected: Expected, failed: dict[str, str]
) -> dict[str, ChosenReader]:
    """Choosing takes longer than reading, so a file's neighbour suggests its reader."""
    # The sample sheet names the files, and not the columns of each.
    readers, chosen, expected = {}, None, replace(expected, samples=None, ignore=())
    for file, path in paths.items():
        try:
            if not S_ISREG((status := path.stat()).st_mode) or not status.st_size:
                raise ValueError("it is empty, or no ordinary file.")
            if chosen is None or not chosen.knows(path):
                chosen = choose_reader(TextFile(path, layout, expected), in_folder=True)
            if chosen is None:
                raise ValueError("no reader knows its format (`eca plugins` lists them).")
            readers[file] = chosen
        except (OSError, ValueError) as error:
            failed[file] = str(error)
    return readers


def _read_all(
    paths: Mapping[str, Path], readers: Mapping[str, ChosenReader], n_jobs: int | None
) -> Iterator[Measurements | str]:
    """Workers take over only once the read has proved long."""
    jobs = ((chosen, paths[file]) for file, chosen in readers.items())
    deadline = time.monotonic() + LONG_SECONDS
    for job in jobs:
        yield _read(*job)
        if n_jobs != 1 and time.monotonic() > deadline:
            break
    yield from Parallel(n_jobs, return_as="generator")(delayed(_read)(*job) for job in jobs)


def _read(chosen: ChosenReader, path: Path) -> Measurements | str:
    """What a file holds, or why it cannot be read."""
    try:
        found = chosen.read(path)
    except ValueError as error:
        return str(error)
    return "it holds no measurements." if found.table.empty else found


def _unreadable(root: Path, failed: Mapping[str, str]) -> ValueError:
    if not failed:
        return ValueError(f"There are no files to read in {root}.")
    files = defaultdict(list)
    for file, reason in failed.items():
        files[reason].append(file)
    lines = [f"{name_some(names)}: {reason}" for reason, names in files.items()]
    shown = " ".join(lines[:_REASONS_SHOWN]) + " And more." * (len(lines) > _REASONS_SHOWN)
    return ValueError(
        f"Cannot read {len(failed):,} of the files in {root}. {shown} Move away what is no "
        "sample, or list the files in place of their folder."
    )


def _name_rows(
    found: Measurements, rows: Mapping[str, _FileFacts], root: Path, expected: Expected
) -> tuple[Measurements, list[str] | None]:
    """Give each row its ID, specimen and metadata in place of its file, and find its key."""
    files, listed = list(rows), expected.samples
    counts = found.table.index.value_counts()[files].tolist()
    specimens = find_specimens(files, has_sheet=listed is not None)
    file_keys = find_keys(files, root.name, listed) if listed else [None] * len(files)
    shared = {key for key, count in Counter(file_keys).items() if key and count > 1}
    ids, keys, groups = [], [], []
    for file, count, specimen, key in zip(files, counts, specimens, file_keys, strict=True):
        own, own_groups, _ = rows[file]
        for at in range(count):
            ids.append(file if count == 1 else f"{file}:{own[at] if own else at + 1}")
            is_listed = own and listed and as_category(own[at]) in listed
            keys.append(as_category(own[at]) if own and is_listed else key or ids[-1])
            if own_groups is not None:
                groups.append(str(own_groups[at]))
            else:
                groups.append(own[at] if own else key if key in shared else specimen)
    metadata = _metadata(rows, counts, root, expected)
    notes = [f"{len(files):,} file{'s' * (len(files) > 1)}", *found.notes]
    if has_replicates := len(set(groups)) < len(groups):
        notes.append(f"replicates of {len(set(groups)):,} specimens")
    found = replace(
        found,
        table=found.table.set_axis(ids),
        metadata=None if metadata is None else metadata.set_axis(ids),
        groups=groups if has_replicates else None,
        notes=notes,
    )
    return found, None if listed is None else keys


def _metadata(
    rows: Mapping[str, _FileFacts], counts: list[int], root: Path, expected: Expected
) -> pd.DataFrame | None:
    """The files' own metadata and, if nothing else gives the target, their subfolders."""
    metadata = None
    if any(told.metadata is not None for told in rows.values()):
        parts = (
            pd.DataFrame(index=range(count)) if told.metadata is None else told.metadata
            for told, count in zip(rows.values(), counts, strict=True)
        )
        metadata = pd.concat(parts, ignore_index=True)
    target = expected.target
    if (
        target is None
        or expected.samples is not None
        or target in (() if metadata is None else metadata)
    ):
        return metadata
    classes = np.repeat(find_classes(list(rows), root), counts).astype(object)
    return (pd.DataFrame() if metadata is None else metadata).assign(**{target: classes})
