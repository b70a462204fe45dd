"""Shows how a search is going, on standard error."""

import sys
from typing import Any, Self

from eca_core.search.budget.clock import Clock
from eca_core.search.settings import Options
from eca_core.search.trials import Trial
from eca_core.targets.naming import score_text
from eca_core.targets.scorers import shown

LOG_SECONDS = 10.0


class Progress:
    """A bar in a terminal or a notebook; a plain line every few seconds anywhere else."""

    def __init__(self, options: Options, clock: Clock, scorer: str) -> None:
        self._options, self._clock, self._scorer = options, clock, scorer
        self._bar: Any = None
        terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
        self._live = terminal or "ipykernel" in sys.modules
        self._next = 0.0
        self._state: tuple[int, Trial | None] = 0, None

    def __enter__(self) -> Self:
        if self._options.verbose and self._live:
            from tqdm import tqdm

            bounded = self._options.time_budget or self._options.max_evaluations
            layout = "{percentage:3.0f}%|{bar:20}| {desc}" if bounded else "{desc}"
            self._bar = tqdm(desc="starting", total=1.0, bar_format=layout)
        return self

    def __call__(self, candidates: int, leader: Trial | None) -> None:
        self._state = candidates, leader
        if self._options.verbose and candidates and self._clock.elapsed >= self._next:
            self._next = self._clock.elapsed + (0.2 if self._live else LOG_SECONDS)
            self._show(self._share_done())

    def __exit__(self, error: object, *_: object) -> None:
        if self._options.verbose and error is None:
            self._show(1.0)
        if self._bar is not None:
            self._bar.close()

    def _share_done(self) -> float:
        limit = self._options.max_evaluations
        by_count = self._state[0] / limit if limit else 0.0
        return min(1.0, max(by_count, self._clock.searched / self._clock.budget))

    def _show(self, done: float) -> None:
        candidates, leader = self._state
        parts = [
            f"{candidates:,} candidate{'s' * (candidates != 1)} in {self._clock.searched:.0f} s"
        ]
        if leader is not None:
            name, _ = shown(self._scorer, leader.evaluation.score)
            parts.append(f"best {name} {score_text(self._scorer, leader.evaluation.score)}")
        if 0 < done < 1:
            parts.append(f"{self._clock.searched * (1 - done) / done:.0f} s left")
        if self._bar is None:
            print(", ".join(parts), file=sys.stderr, flush=True)
        else:
            self._bar.n = done
            self._bar.set_description_str(", ".join(parts))
