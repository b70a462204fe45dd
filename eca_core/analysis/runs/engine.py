"""Does named runs, resumes them from a folder, and says how far it is."""

import secrets
import sys
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from eca_core.search.journal.runs import Record, RunFolder

# Given a folder for its unfinished work, or None, a run gives what it found as plain data.
Run = Callable[[Path | None], Record]
# Does the runs that are waiting, and gives each one's name and record as soon as it ends.
Waiting = Mapping[str, Callable[[], Record]]
Execution = Callable[[Waiting], Generator[tuple[str, Record], None, None]]


def in_turn(waiting: Waiting) -> Generator[tuple[str, Record], None, None]:
    """One run after another, in this process. An exception ends the series."""
    for name, run in waiting.items():
        yield name, run()


@dataclass(frozen=True)
class Commentary:
    """How runs are told of: a record `in_words`, and the seconds that `each` takes, if known.

    Those seconds may be only a limit. A run that has none of the `titles` is called by its name.
    """

    in_words: Callable[[Record], str]
    each: float | None = None
    is_limit: bool = False
    titles: Mapping[str, str] = field(default_factory=dict)

    def begin(self, waiting: int, finished: int) -> None:
        count = f"Runs to do: {waiting}" + f" ({finished} more are already done)" * (finished > 0)
        if self.each is None:
            _say(f"{count}. With no time_budget, the time left is known after the first.")
        else:
            time_left = duration(waiting * self.each)
            _say(f"{count}. That will take {'up to ' * self.is_limit}about {time_left}.")

    def tell(self, run: str, record: Record, seconds_left: float) -> None:
        left = f"; about {duration(seconds_left)} left" * (seconds_left > 0)
        _say(f"{run}: {self.in_words(record)}{left}")


class Runs:
    """A series of runs. It knows nothing of what they do.

    Parameters
    ----------
    run_dir : Path or None
        Where each finished run's record is kept, so that the same series resumes.
    seed : int or None
        By default that which the folder was begun with, or else a new one.
    """

    def __init__(self, run_dir: Path | None, seed: int | None) -> None:
        self.folder = RunFolder(run_dir)
        self._seed = self.folder.earlier_seed(secrets.randbits(31)) if seed is None else seed

    def seed(self, number: int) -> int:
        """The seed of a repeat or a fold; that of the first is the user's."""
        return (self._seed + number) % 2**32

    def begin(self, fingerprints: Mapping[str, str]) -> None:
        """Claim the folder for runs that depend on these, or refuse one that holds others."""
        self.folder.begin(fingerprints, self._seed)

    def do(
        self,
        runs: Mapping[str, Run],
        is_done: Callable[[Record], bool],
        commentary: Commentary | None = None,
        execution: Execution = in_turn,
    ) -> dict[str, Record]:
        """The record of each run, which is done unless `is_done` accepts the one that was kept."""
        records = {name: self.folder.read(name) or {} for name in runs}
        waiting = {
            name: partial(run, self.folder.journal(name))
            for name, run in runs.items()
            if not is_done(records[name])
        }
        finished, start = len(runs) - len(waiting), time.monotonic()
        if commentary:
            commentary.begin(len(waiting), finished)
        with closing(execution(waiting)) as results:
            for done, (name, record) in enumerate(results, 1):
                self.folder.write(name, record)
                records[name] = record
                if commentary:
                    left = (time.monotonic() - start) / done * (len(waiting) - done)
                    title = commentary.titles.get(name, name)
                    commentary.tell(f"[{finished + done}/{len(runs)}] {title}", record, left)
        return records


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
