"""How a check is written: a function that raises, whose docstring tells the author what to mend."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# As a share of the largest output. It allows for single precision.
TOLERANCE = 1e-5
# Outputs below this are rounding error, on tables whose values are of the order of 1.
NOISE = 1e-9


class CheckFailedError(Exception):
    """Describes what a check observed."""


class Check(NamedTuple):
    """One check of the contract.

    Attributes
    ----------
    blocking : bool
        If it fails, the later checks of the same case are skipped, since they would fail too.
    once : bool
        It runs on the first case alone: the defaults, on the plain table.
    """

    name: str
    verify: Callable[..., object]
    blocking: bool = False
    once: bool = False

    @property
    def advice(self) -> str:
        return " ".join((self.verify.__doc__ or "").split())


def check(name: str, **options: bool) -> Callable[[Callable[..., object]], Check]:
    """A decorator that makes a function into a `Check`."""
    return lambda verify: Check(name, verify, **options)


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailedError(otherwise)


def expect_same(first: Any, second: Any, what: str, scale: Any = None) -> None:
    expect(np.shape(first) == np.shape(second), f"{what} differ in shape")
    gap = np.abs(np.asarray(first, float) - second).max()
    allowed = NOISE + TOLERANCE * np.abs(second if scale is None else scale).max()
    expect(gap <= allowed, f"{what} differ by {gap:.2g}")
