"""The checks of the plugin contract. Each raises an exception if the plugin fails it."""

import io
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from eca_core.interfaces import Cost, Shape
from eca_core.testing.runs import CaseRun

# As a share of the largest output. It allows for single precision.
TOLERANCE = 1e-5
# Outputs below this are rounding error, on tables whose values are of the order of 1.
NOISE = 1e-9


class CheckFailedError(Exception):
    """Describes what a check observed."""


class Check(NamedTuple):
    """One check, with advice for a plugin that fails it.

    Attributes
    ----------
    blocking : bool
        If it fails, the later checks of the same case are skipped, since they would fail too.
    once : bool
        It runs on the first case alone: the defaults, on the plain table.
    """

    name: str
    verify: Callable[[CaseRun], object]
    advice: str
    blocking: bool = False
    once: bool = False


def _declarations(run: CaseRun) -> None:
    plugin, shape = run.build(), Shape(len(run.X), run.X.shape[1], len(set(run.y)))
    cost = plugin.cost(shape)
    sound = isinstance(cost, Cost) and all(0 <= part < np.inf for part in cost)
    _expect(sound, f"cost gave {cost!r}")
    if run.member.kind == "transform":
        _expect(isinstance(getattr(plugin, "out_of_sample", None), str), "out_of_sample is not set")
        most = plugin.max_components(shape)
        _expect(isinstance(most, int | np.integer), f"max_components gave {most!r}")


def _cloning(run: CaseRun) -> None:
    plugin = run.build()
    clone(plugin)
    for name, value in run.params.items():
        kept = plugin.get_params()[name]
        _expect(repr(kept) == repr(value), f"{name} was given {value!r} and holds {kept!r}")


def _running(run: CaseRun) -> None:
    _expect(isinstance(run.fitted, type(run.member.prototype)), "fit did not return the plugin")
    _ = run.output, run.training_output


def _shapes(run: CaseRun) -> None:
    fitted, kind = run.fitted, run.member.kind
    outputs = [("the output", run.output, run.new)]
    outputs += [("the output for the training rows", run.training_output, run.X)]
    for name, output, _ in outputs:
        is_matrix = isinstance(output, np.ndarray) and output.ndim == 2 and output.size > 0
        _expect(is_matrix, f"{name} is a {type(output).__name__} of shape {np.shape(output)}")
        _expect(output.dtype.kind in "biuf", f"{name} holds {output.dtype}")
    width = run.output.shape[1]
    if kind == "classifier":
        width = len(set(run.table.y))
    elif kind == "transform":
        width = fitted.n_components_
        outputs += [("embedding_", fitted.embedding_, run.X)]
    for name, output, rows in outputs:
        shape = len(rows), width
        _expect(output.shape == shape, f"{name} has shape {output.shape}, not {shape}")


def _finite(run: CaseRun) -> None:
    for output in run.output, run.training_output, getattr(run.fitted, "embedding_", 0):
        _expect(np.isfinite(output).all(), "the output holds NaN or infinity")


def _inputs(run: CaseRun) -> None:
    for name, given, original in zip(
        ("X", "y", "X"), (run.X, run.y, run.new), run.table[1:], strict=True
    ):
        _expect(np.array_equal(given, original), f"{name} was changed")
    _ = run.as_searched


def _hyperparameters(run: CaseRun) -> None:
    after = run.fitted.get_params()
    for name, value in run.build().get_params().items():
        is_plain = isinstance(value, int | float | str | None)
        changed = is_plain and repr(after[name]) != repr(value)
        _expect(not changed, f"fit changed {name} from {value!r} to {after[name]!r}")


def _seeding(run: CaseRun) -> None:
    _expect(not run.used_global_random, "fit used a global random generator")
    _expect_same(run.as_searched[1], run.output, "two fits with the same seed")


def _refitting(run: CaseRun) -> None:
    _, X, y, new = run.table
    used = run.build().fit(3 * X[::2, ::-1] + 1, y[::2][::-1])
    output = run.apply(used.fit(X.copy(), y.copy()), new.copy())
    _expect_same(output, run.output, "a first fit and a fit after other data")


def _fit_transform(run: CaseRun) -> None:
    _expect_same(run.as_searched[0], run.training_output, "fit_transform and fit, transform")


def _batches(run: CaseRun) -> None:
    for rows, whole in (run.new, run.output), (run.X, run.training_output):
        for part in slice(0, 1), slice(-1, None), slice(None, None, -2):
            output = run.apply(run.fitted, rows[part].copy())
            _expect_same(output, whole[part], "a row's results in two batches", scale=whole)


def _pickling(run: CaseRun) -> None:
    # Classes stay out of the pickle: a worker gets even those of a notebook, by value.
    classes: list[type] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            if not isinstance(thing, type):
                return None
            classes.append(thing)
            return len(classes) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> type:
            return classes[index]

    file = io.BytesIO()
    Writer(file).dump(run.fitted)
    restored = Reader(io.BytesIO(file.getvalue())).load()
    _expect_same(run.apply(restored, run.new), run.output, "the plugin and its pickled copy")


def _probabilities(run: CaseRun) -> None:
    if run.member.kind != "classifier":
        return
    odds, classes = run.output, np.unique(run.table.y)
    _expect(odds.min() >= 0, "a probability is negative")
    _expect(np.allclose(odds.sum(axis=1), 1, atol=TOLERANCE), "a row's do not sum to 1")
    _expect(np.array_equal(run.fitted.classes_, classes), "classes_ is not the sorted labels")
    agree = np.array_equal(run.fitted.predict(run.new), classes[odds.argmax(axis=1)])
    _expect(agree, "predict does not give the most probable label")


def _direction(run: CaseRun) -> None:
    if run.member.kind == "classifier":
        classes = np.unique(run.table.y)
        accuracy = np.mean(classes[run.training_output.argmax(axis=1)] == run.table.y)
        _expect(accuracy > 0.5 / len(classes), f"its accuracy, {accuracy:.0%}, is far below chance")


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailedError(otherwise)


def _expect_same(first: Any, second: Any, what: str, scale: Any = None) -> None:
    _expect(np.shape(first) == np.shape(second), f"{what} differ in shape")
    gap = np.abs(np.asarray(first, float) - second).max()
    allowed = NOISE + TOLERANCE * np.abs(second if scale is None else scale).max()
    _expect(gap <= allowed, f"{what} differ by {gap:.2g}")


DECLARATIONS = Check(
    "declarations",
    _declarations,
    "Give every argument of __init__ a default and store it under its own name. Let `space` map "
    "some of them to variables, and `cost` return a finite Cost. A transform also sets "
    "`out_of_sample` to a word, and its `max_components` returns a whole number.",
)

CHECKS = (
    DECLARATIONS,
    Check(
        "cloning",
        _cloning,
        "Let __init__ store each argument as it is, under its own name; convert it in `_fit`.",
        blocking=True,
    ),
    Check(
        "running",
        _running,
        "Handle this case, as by capping a count at what the rows allow, or narrow `space`. If "
        "`n_components_` is too high for a transform, override `max_components(self, shape)`.",
        blocking=True,
    ),
    Check(
        "shapes",
        _shapes,
        "Return a real NumPy matrix with a row for each row given. A classifier gives a column "
        "for each class. A transform gives `n_components_` columns: pad with zeros, or lower it "
        "by overriding `max_components`.",
        blocking=True,
    ),
    Check(
        "finite output",
        _finite,
        "Guard divisions, roots and logarithms against zero, or narrow `space`.",
        blocking=True,
    ),
    Check(
        "unchanged inputs",
        _inputs,
        "Copy before you write: `X = X - mean`, not `X -= mean`. In a search, the arguments and "
        "the results of eca_core.numerics are read-only, because candidates share them.",
        blocking=True,
    ),
    Check(
        "unchanged hyperparameters",
        _hyperparameters,
        "Keep the value used in an attribute of its own, with an underscore at its end.",
    ),
    Check(
        "seeding",
        _seeding,
        "Take `random_state=None` in __init__, and draw only from a generator that `_fit` makes "
        "of it: `np.random.default_rng(self.random_state)`.",
        blocking=True,
    ),
    Check(
        "batch independence",
        _batches,
        "Treat each row on its own: compute means, scales and neighbours' data in `_fit`, and "
        "neither draw random numbers nor single out the training rows afterwards.",
        blocking=True,
    ),
    Check(
        "fit_transform",
        _fit_transform,
        "Leave `fit_transform` to the base class; return the method's own coordinates from `_fit`.",
    ),
    Check(
        "refitting",
        _refitting,
        "Let `_fit` set all fitted state anew, reading none that an earlier fit left.",
        once=True,
    ),
    Check(
        "pickling",
        _pickling,
        "Keep all fitted state in attributes, as arrays, numbers or frozen dataclasses of them: "
        "no lambdas, closures, locks or open files.",
    ),
    Check(
        "probabilities",
        _probabilities,
        "Leave `predict`, `predict_proba` and `classes_` to the base class, and set "
        "`probabilistic = True` only if `_scores` gives probabilities.",
    ),
    Check(
        "direction",
        _direction,
        "Let `_scores` be highest in the column of the row's class: negate a distance or a loss.",
        once=True,
    ),
)
