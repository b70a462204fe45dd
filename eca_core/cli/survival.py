"""Keeps a search's result through stop signals, an output that fails, and a failed save."""

import errno
import io
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import IO, Any

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
# From a closed pipe, socket or terminal. Windows gives the last for a pipe.
_UNREAD = errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EINVAL


@contextmanager
def interrupted_by_stop_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP act as Ctrl-C does."""

    def interrupt(*_: object) -> None:
        # `timeout`, schedulers and shells send their signal twice; the second must do no harm.
        for number in _STOP_SIGNALS[1:]:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    with _handling_stop_signals(interrupt):
        yield


@contextmanager
def ignoring_stop_signals() -> Iterator[None]:
    with _handling_stop_signals(signal.SIG_IGN):
        yield


@contextmanager
def surviving_any_output() -> Iterator[None]:
    """Go on if the output lacks a character, or nobody reads it any more, as after `| head`.

    Such a character is written as an escape. Progress may be lost for any reason, such as a log on
    a full disk; a result only if it is unread, which one in a file never is.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    results = sys.stdout and _OptionalOutput(sys.stdout, () if sys.stdout.seekable() else _UNREAD)
    progress = sys.stderr and _OptionalOutput(sys.stderr, errno.errorcode)
    with redirect_stdout(results), redirect_stderr(progress):
        yield


@contextmanager
def rescuing(save: Callable[[Path], object], what: str) -> Iterator[None]:
    """If writing a result fails, `save` it in the temporary folder, and say so in the error."""
    try:
        with ignoring_stop_signals():
            yield
    except Exception as error:
        with ignoring_stop_signals():
            outcome = _rescue(save)
        raise OSError(f"The {what} could not be written: {error}. {outcome}") from error


def _rescue(save: Callable[[Path], object]) -> str:
    try:
        path = Path(tempfile.mkdtemp(prefix="eca-"), "rescued.eca")
        save(path)
    except Exception:
        return "Nor could it be saved in the temporary folder."
    return f"It was saved in {path} instead."


@contextmanager
def _handling_stop_signals(handler: Any) -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        for number, previous in before.items():
            # Under `nohup`, SIGHUP is ignored, and must stay so.
            if number.name != "SIGHUP" or previous != signal.SIG_IGN:
                signal.signal(number, handler)
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


class _OptionalOutput:
    """A stream that discards its text after one of the `harmless` errors."""

    def __init__(self, stream: IO[Any], harmless: Container[int]) -> None:
        self._stream, self._harmless = stream, harmless

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "_OptionalOutput":
        return _OptionalOutput(self.__getattr__("buffer"), self._harmless)

    def write(self, text: str | bytes) -> int:
        with self._discarding_if_closed():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_if_closed():
            self._stream.flush()

    @contextmanager
    def _discarding_if_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in self._harmless:
                raise
            # Text is still buffered, and would fail again when Python exits.
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
