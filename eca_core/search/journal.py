"""A run folder's journal: a header, and then one line of JSON for each finished candidate."""

import base64
import json
import math
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from eca_core.search.configuration import KINDS, Choice, Configuration, Subset
from eca_core.search.evaluation import Evaluation
from eca_core.search.trials import Trial

FORMAT, VERSION = "eca-journal", 1
FILE_NAME = "journal.jsonl"


class Journal:
    """Holds a folder's lock, reads what is there, and appends. Without a folder it does nothing.

    Attributes
    ----------
    header : dict
        What `begin` wrote in an earlier call; empty in a new folder.
    replayable : bool
        Whether this release wrote it with no clock, so that the search will propose it all again.
    """

    def __init__(self, folder: Path | None) -> None:
        self.header: dict[str, Any] = {}
        self.replayable = True
        self._folder, self._trials = folder, []
        self._file: Any = None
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
            self._read(self._folder / FILE_NAME)
            self._file = resources.enter_context((self._folder / FILE_NAME).open("ab", buffering=0))
            self._file.truncate(self._length)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def begin(self, plan: Mapping[str, Any], fingerprints: Mapping[str, Any]) -> None:
        """Write the header, or check that the search is the one that wrote it."""
        if not self.header:
            release = {"format": FORMAT, "version": VERSION, "release": version("eca-automl")}
            self._write(release | {**plan, "fingerprints": fingerprints})
            return
        for name, earlier in self.header["fingerprints"].items():
            if fingerprints.get(name, earlier) != earlier:
                raise ValueError(
                    f"{self._folder} holds a search that differs in its {name}. Repeat that "
                    "call to resume it, or choose another run_dir."
                )

    def take_trials(self) -> list[Trial]:
        """Hand over the trials of earlier calls."""
        trials, self._trials = self._trials, []
        return trials

    def append(self, trial: Trial, timed: bool) -> None:
        if self._file is not None:
            self._write(_record(trial) | {"timed": timed})

    def _read(self, path: Path) -> None:
        self._length = 0
        if not path.exists():
            return
        with path.open("rb") as file:
            # A last line without its end was torn, and its candidate is evaluated again.
            for number, line in enumerate((line for line in file if line.endswith(b"\n")), 1):
                try:
                    self._take_in(json.loads(line), number)
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise ValueError(
                        f"Line {number} of {path} is damaged. Remove it and the lines after it, "
                        "or choose another run_dir."
                    ) from None
                if self.header["version"] > VERSION:
                    raise ValueError(
                        f"{path} has format {self.header['version']}, and this release reads up "
                        f"to {VERSION}. Upgrade eca-automl."
                    )
                self._length += len(line)

    def _take_in(self, record: dict[str, Any], number: int) -> None:
        if number > 1:
            self._trials.append(_trial(record))
            self.replayable &= not record["timed"]
        elif record["format"] == FORMAT:
            self.header = record | {"version": int(record["version"])}
            self.replayable = record.get("release") == version("eca-automl")
        else:
            raise ValueError(record["format"])

    def _write(self, record: Mapping[str, Any]) -> None:
        if self._file is None:
            return
        line = memoryview((json.dumps(record, separators=(",", ":")) + "\n").encode())
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._file = None
            warnings.warn(
                f"The journal in {self._folder} cannot be written ({error}). What it holds is "
                "kept, and the search goes on without it.",
                stacklevel=2,
            )


def _record(trial: Trial) -> dict[str, Any]:
    configuration, evaluation = trial.configuration, trial.evaluation
    subset, probabilities = configuration.subset, evaluation.probabilities
    return {
        "number": trial.number,
        "origin": trial.origin,
        "generation": trial.generation,
        "seconds": trial.seconds,
        "elapsed": trial.elapsed,
        "subset": [subset.size, subset.mask and _text(subset.mask), subset.ranking],
        **{kind: [choice.name, dict(choice.codes)] for kind, choice in configuration.choices()},
        "rescale": configuration.rescale,
        "status": evaluation.status,
        "scores": evaluation.scores,
        "trace": evaluation.trace,
        "fitness": None if math.isnan(evaluation.fitness) else evaluation.fitness,
        "exponent": evaluation.exponent,
        "cause": evaluation.cause,
        "step": evaluation.step,
        "step_seconds": evaluation.step_seconds,
        "probabilities": None
        if probabilities is None
        else [len(probabilities), _text(probabilities.astype("<f4").tobytes())],
    }


def _trial(record: dict[str, Any]) -> Trial:
    size, mask, ranking = record["subset"]
    preprocessor, transform, classifier = (
        Choice(record[kind][0], tuple(record[kind][1].items())) for kind in KINDS
    )
    subset = Subset(size, mask and base64.b64decode(mask), ranking)
    plain = ("status", "scores", "trace", "exponent", "cause", "step", "step_seconds")
    evaluation = Evaluation(**{name: record[name] for name in plain})
    if record["fitness"] is not None:
        evaluation.fitness = record["fitness"]
    if record["probabilities"] is not None:
        rows, text = record["probabilities"]
        evaluation.probabilities = np.frombuffer(base64.b64decode(text), "<f4").reshape(rows, -1)
    return Trial(
        record["number"],
        Configuration(subset, preprocessor, transform, classifier, record["rescale"]),
        record["origin"],
        record["generation"],
        evaluation,
        record["seconds"],
        record["elapsed"],
    )


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
