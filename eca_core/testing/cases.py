"""The tables and the hyperparameters that a plugin is tried on."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from eca_core.evolution import Categorical, Integer, Variable
from eca_core.numerics import Floats
from eca_core.numerics.sharing import frozen
from eca_core.registry import Member

MOST_CORNERS = 32
NEW_ROWS = 9
# More than any table has rows, so that the high corner asks for more than the rows can give.
DIMENSIONS = Integer(1, 40, log=True)
# Text, and first seen out of order, so that a class index cannot pass for a label.
LABELS = np.array(["oak", "ash", "elm"])
# Far from zero, so that a regressor that forgets its intercept is noticed.
MEAN_AMOUNT = 50.0

PLAIN, WIDE = "three distinct classes", "more features than rows"

Params = dict[str, Any]


class Table(NamedTuple):
    """Read-only training rows with their labels or amounts, and rows that training does not see."""

    name: str
    X: Floats
    y: np.ndarray
    new: Floats


class Case(NamedTuple):
    """A table, and the hyperparameters that differ from the plugin's own."""

    table: Table
    params: Params
    task: str

    def __str__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        rows, features = self.table.X.shape
        where = f"{self.table.name} ({rows} x {features})"
        if self.task == "regression":
            where += ", with amounts as the target"
        return f"{settings or 'the defaults'}, on {where}"


def cases_for(member: Member, task: str, samples: int, rng: np.random.Generator) -> Iterator[Case]:
    """The whole space on a plain table, then its middle and its extremes on awkward ones."""
    space = dict(member.space)
    if member.takes("n_components"):
        space.setdefault("n_components", DIMENSIONS)
    tables = [_suited(table, member, task) for table in _tables(rng)]
    if task == "regression":
        tables.append(
            tables[0]._replace(name="a constant target", y=np.full(len(tables[0].y), 3.0))
        )
    plain, *awkward = (Table(name, *frozen(tuple(arrays))) for name, *arrays in tables)
    brief = {name: value for name, value in member.prototype.brief.items() if name not in space}
    corners = [corner | brief for corner in _corners(space, rng)] if space else []
    inside = [{name: v.at(rng.random()) for name, v in space.items()} for _ in range(samples)]
    yield from (Case(plain, params, task) for params in [{}, *corners, *filter(None, inside)])
    for table, params in product(awkward, [{}, *corners[:1], *corners[-1:]]):
        yield Case(table, params, task)


def long_table(member: Member, task: str) -> Table:
    """The plain table, with enough rows for a method whose defaults are meant for large ones."""
    arrays = _clusters(np.random.default_rng(0), rows=600, features=5, classes=3)
    return _suited(Table("many rows", *arrays), member, task)


def telltale_table(member: Member, task: str, rows: int, features: int) -> Table:
    """A table whose columns all have the same values, in different orders.

    Scaling or bending each column by what it holds therefore keeps the order within each row.
    """
    ranks = np.random.default_rng(0).random((rows, features)).argsort(axis=0).astype(np.float64)
    X = 1 + ranks if _takes_only_counts(member) else 4 * ranks / rows - 2
    y = _amounts(X) if task == "regression" else LABELS[(3 * ranks[:, 0] // rows).astype(int)]
    return Table("telltale rows", X, y, X)


def _suited(table: Table, member: Member, task: str) -> Table:
    if task == "regression":
        table = table._replace(y=_amounts(table.X))
    if _takes_only_counts(member):
        table = table._replace(X=_counts(table.X), new=_counts(table.new))
    return table


def _takes_only_counts(member: Member) -> bool:
    return tuple(member.prototype.structures) == ("counts",)


def _corners(space: Mapping[str, Variable], rng: np.random.Generator) -> list[Params]:
    """All of them, or a draw in which every end and choice occurs; the lowest comes first."""
    ends = [v.choices if isinstance(v, Categorical) else (v.at(0), v.at(1)) for v in space.values()]
    if math.prod(map(len, ends)) <= MOST_CORNERS:
        return [dict(zip(space, values, strict=True)) for values in product(*ends)]
    count = max(MOST_CORNERS, *map(len, ends))
    columns = [[e[0], *(e[i % len(e)] for i in rng.permutation(count)), e[-1]] for e in ends]
    return [dict(zip(space, values, strict=True)) for values in zip(*columns, strict=True)]


def _tables(rng: np.random.Generator) -> list[Table]:
    """What feature selection and small folds make of real data."""
    X, y, new = _clusters(rng, rows=16, features=4, classes=2)
    X[:, 1], X[:, 3], X[8:] = 1.0, X[:, 2], X[:8]
    y[-1] = LABELS[2]
    tables = {
        PLAIN: _clusters(rng, rows=36, features=5, classes=3),
        WIDE: _clusters(rng, rows=10, features=24, classes=2),
        "a single feature": _clusters(rng, rows=15, features=1, classes=3),
        "repeated rows and columns, a constant column and a class of one row": (X, y, new),
    }
    return [Table(name, *arrays) for name, arrays in tables.items()]


def _amounts(X: Floats) -> Floats:
    """Mostly linear in the first feature. Repeated rows differ, as repeated measurements do."""
    return MEAN_AMOUNT + 2 * X[:, 0] + np.sin(X[:, -1]) + 0.3 * np.cos(np.arange(len(X)))


def _counts(X: Floats) -> Floats:
    """Whole numbers, of which about a third are zero."""
    return np.round(3 * np.maximum(X, 0) ** 2)


def _clusters(
    rng: np.random.Generator, rows: int, features: int, classes: int
) -> tuple[Floats, np.ndarray, Floats]:
    codes = np.arange(rows + NEW_ROWS) % classes
    points = 4 * np.eye(classes, features)[codes] + rng.normal(size=(len(codes), features))
    return points[:rows].copy(), LABELS[codes[:rows]], points[rows:].copy()
