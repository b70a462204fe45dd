"""A run folder's journal: a header, and then one line of JSON for each finished candidate."""

import json
import shutil
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from io import FileIO
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from eca_core.pipeline import Problem
from eca_core.pipeline.stages import Obsolete
from eca_core.review import Finding, Review
from eca_core.search.journal.entries import entry_of, pack_rows, trial_of, unpack_rows
from eca_core.search.journal.fingerprints import check_unchanged
from eca_core.search.journal.replay import Replay
from eca_core.search.trials import Trial
from eca_core.targets.folds import Fold

FORMAT, VERSION = "eca-journal", 3
FILE_NAME, OUTDATED = "journal.jsonl", "outdated.jsonl"


def warn_of_new_start(folder: Path, kept: str) -> None:
    warnings.warn(
        f"The scores in {folder} are from a release that treated this table otherwise, so the "
        f"work is done again, with the same seed. {kept}",
        stacklevel=2,
    )


class Journal:
    """Holds a folder's lock, reads what is there, and appends. Without a folder it does nothing.

    Attributes
    ----------
    seed, folds : int and list of folds, or None in a new folder
        What the run began with. It goes on with them, whatever this call would have drawn.
    ids : list of str or None
        The columns that it left out. An early journal, which says nothing of the table, has None.
    replay : Replay
        The trials of earlier calls.
    """

    def __init__(self, folder: Path | None) -> None:
        self.seed: int | None = None
        self.folds: list[Fold] | None = None
        self.ids: list[str] | None = None
        self.replay = Replay(())
        self._folder = folder
        self._path = (folder or Path()) / FILE_NAME
        self._fingerprints: dict[str, str] = {}
        self._findings: list[Finding] = []
        self._specimens: list[int] | None = None
        self._problem: Problem | None = None
        self._file: FileIO | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        if self._folder is None:
            return self
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as resources:
            try:
                resources.enter_context(FileLock(self._folder / "journal.lock", blocking=False))
            except Timeout:
                raise RuntimeError(
                    f"Another process is running a search in {self._folder}. Wait for it, or "
                    "choose another run_dir."
                ) from None
            self._file = resources.enter_context(self._path.open("ab", buffering=0))
            if header := next(self._whole_lines(), None):
                self._read_header(header)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def check(self, fingerprints: Mapping[str, str]) -> None:
        """Refuse a search that is not the one that wrote the header."""
        check_unchanged(
            self._fingerprints, fingerprints, f"{self._folder} holds a search that differs in its"
        )

    def review(self, rows: int) -> Review | None:
        """The review that the run began with, for a table of so many rows; None if it had none."""
        return None if self.ids is None else Review(rows, self._findings, self._specimens)

    def start_anew(self) -> None:
        """Put the trials aside, since their scores do not hold for today's view of the table."""
        assert self._file is not None
        shutil.copyfile(self._path, self._path.with_name(OUTDATED))
        self._file.truncate(0)
        self.folds = self.ids = None
        warn_of_new_start(self._path.parent, f"The earlier journal is kept as {OUTDATED}.")

    def begin(self, problem: Problem, fingerprints: Mapping[str, str]) -> None:
        """Write the header, or `check` it and read on."""
        self.check(fingerprints)
        self._problem = problem
        self.replay = Replay(self._read_trials(problem))
        if self.folds is None:
            self._write(
                {
                    "format": FORMAT,
                    "version": VERSION,
                    "release": version("eca-automl"),
                    "seed": problem.seed,
                    "ids": list(problem.columns.ids_),
                    "fingerprints": fingerprints,
                    "folds": [[pack_rows(part) for part in fold] for fold in problem.folds],
                    "findings": problem.review.findings,
                    "specimens": problem.review.specimens,
                }
            )

    def append(self, trial: Trial) -> None:
        if self._problem is not None:
            self._write(entry_of(trial, self._problem))

    def _whole_lines(self) -> Iterator[bytes]:
        """A last line without its end was torn, and its candidate is evaluated again."""
        with self._path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))

    def _read_header(self, line: bytes) -> None:
        with self._reading(1):
            header = json.loads(line)
            name, written = header["format"], int(header["version"])
        if name != FORMAT:
            raise ValueError(f"{self._path} is not a journal of ECA. Choose another run_dir.")
        if written > VERSION:
            raise ValueError(
                f"{self._path} has format {written}, and this release reads up to {VERSION}. "
                "Upgrade eca-automl."
            )
        with self._reading(1):
            self.seed, self._fingerprints = int(header["seed"]), dict(header["fingerprints"])
            self.folds = [(unpack_rows(a), unpack_rows(b)) for a, b in header["folds"]]
            self._findings = [Finding(*finding) for finding in header.get("findings", ())]
            self._specimens = header.get("specimens")
            self.ids = header.get("ids")

    def _read_trials(self, problem: Problem) -> list[Trial]:
        length, trials, missing = 0, [], []
        for number, line in enumerate(self._whole_lines(), 1):
            length += len(line)
            try:
                with self._reading(number):
                    if number > 1:
                        trials.append(trial_of(json.loads(line), problem))
            except Obsolete as error:
                missing.append(str(error))
        if self._file is not None:
            self._file.truncate(length)
        if missing:
            warnings.warn(
                f"{len(missing)} candidates of {self._path} are left out, as this search no "
                f"longer has {', '.join(sorted(set(missing)))}.",
                stacklevel=2,
            )
        return trials

    @contextmanager
    def _reading(self, number: int) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, TypeError, AttributeError, zlib.error):
            raise ValueError(
                f"Line {number} of {self._path} is damaged. Remove it and the lines after it, "
                "or choose another run_dir."
            ) from None

    def _write(self, entry: Mapping[str, Any]) -> None:
        line = memoryview((json.dumps(entry, separators=(",", ":")) + "\n").encode())
        try:
            while line and self._file is not None:
                line = line[self._file.write(line) :]
        except OSError as error:
            # Another line would be joined to the torn one, and both be lost.
            self._file = None
            warnings.warn(
                f"The journal in {self._folder} cannot be written ({error}). What it holds is "
                "kept, and the search goes on without it.",
                stacklevel=2,
            )
