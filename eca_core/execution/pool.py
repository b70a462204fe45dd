"""What every pool offers."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

Status = Literal["ok", "error", "timeout", "crash"]

CAUSE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a task ended.

    Attributes
    ----------
    key : object
        The key that it was submitted with.
    status : {"ok", "error", "timeout", "crash"}
        "error" is an exception. "crash" is the death of its worker, or too much memory.
    value : object
        What it returned, or None unless the status is "ok".
    cause : str or None
        What went wrong, in one line.
    seconds : float
        How long it ran, without the wait for a worker.
    """

    key: Any
    status: Status
    value: Any
    cause: str | None
    seconds: float


class Pool(ABC):
    """Runs tasks that share one context. One thread drives it; `with` closes it."""

    # How many tasks can run at once. On a cluster this changes, and may be 0.
    slots: int

    @abstractmethod
    def submit(
        self,
        key: Any,
        function: Callable[..., Any],
        *args: Any,
        timeout: float | None = None,
        fit_seconds: float = 0.0,
    ) -> None:
        """Queue `function(context, *args)`, which may run for `timeout` seconds once it starts.

        `fit_seconds` is an estimate of its longest fit, which may be one native call.
        """

    @abstractmethod
    def collect(self, timeout: float | None = None) -> list[Outcome]:
        """Wait for at least one task to end, and return all that have.

        Returns no outcome after `timeout` seconds, or if it would otherwise wait for ever because
        there is no task.

        Raises
        ------
        RuntimeError
            If a worker cannot start or cannot load the context.
        """

    @abstractmethod
    def cancel(self) -> None:
        """Drop every task that has not been collected. The pool stays usable."""

    def close(self) -> None:
        """Drop every task and end the workers."""
        self.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def describe_error(exception: BaseException) -> str:
    """An exception's class and message, in one line of bounded length."""
    name = type(exception).__name__
    try:
        message = str(exception).strip()
    except Exception:
        message = ""
    return textwrap.shorten(f"{name}: {message}", CAUSE_LENGTH) if message else name
