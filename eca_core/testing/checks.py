"""The clauses of the contract. Each raises if a trial breaks it."""

import io
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from eca_core.interfaces import Cost, Shape
from eca_core.testing.trial import Trial

# As a share of the largest output. It allows for single precision.
TOLERANCE = 1e-5
# Outputs below this are rounding error, on tables whose values are of the order of 1.
NOISE = 1e-9


class BreachError(Exception):
    """What a check saw, in words."""


class Check(NamedTuple):
    """A clause, and what to do about a breach.

    Attributes
    ----------
    vital : bool
        After a breach, the later checks of the same case would only repeat it.
    once : bool
        It runs on the first case alone: the defaults, on the plain table.
    """

    name: str
    run: Callable[[Trial], object]
    mend: str
    vital: bool = False
    once: bool = False


def _declarations(trial: Trial) -> None:
    plugin, shape = trial.build(), Shape(len(trial.X), trial.X.shape[1], len(set(trial.y)))
    cost = plugin.cost(shape)
    sound = isinstance(cost, Cost) and all(0 <= part < np.inf for part in cost)
    _expect(sound, f"cost gave {cost!r}")
    if trial.member.kind == "transform":
        _expect(isinstance(getattr(plugin, "out_of_sample", None), str), "out_of_sample is not set")
        most = plugin.max_components(shape)
        _expect(isinstance(most, int | np.integer), f"max_components gave {most!r}")


def _cloning(trial: Trial) -> None:
    plugin = trial.build()
    clone(plugin)
    for name, value in trial.params.items():
        kept = plugin.get_params()[name]
        _expect(repr(kept) == repr(value), f"{name} was given {value!r} and holds {kept!r}")


def _running(trial: Trial) -> None:
    _expect(isinstance(trial.fitted, type(trial.member.prototype)), "fit did not return the plugin")
    _ = trial.output, trial.training_output


def _shapes(trial: Trial) -> None:
    fitted, kind = trial.fitted, trial.member.kind
    outputs = [("the output", trial.output, trial.new)]
    outputs += [("the output for the training rows", trial.training_output, trial.X)]
    for name, output, _ in outputs:
        is_matrix = isinstance(output, np.ndarray) and output.ndim == 2 and output.size > 0
        _expect(is_matrix, f"{name} is a {type(output).__name__} of shape {np.shape(output)}")
        _expect(output.dtype.kind in "biuf", f"{name} holds {output.dtype}")
    width = trial.output.shape[1]
    if kind == "classifier":
        width = len(set(trial.table.y))
    elif kind == "transform":
        width = fitted.n_components_
        outputs += [("embedding_", fitted.embedding_, trial.X)]
    for name, output, rows in outputs:
        shape = len(rows), width
        _expect(output.shape == shape, f"{name} has shape {output.shape}, not {shape}")


def _finite(trial: Trial) -> None:
    for output in trial.output, trial.training_output, getattr(trial.fitted, "embedding_", 0):
        _expect(np.isfinite(output).all(), "the output holds NaN or infinity")


def _inputs(trial: Trial) -> None:
    for name, given, original in zip(
        ("X", "y", "X"), (trial.X, trial.y, trial.new), trial.table[1:], strict=True
    ):
        _expect(np.array_equal(given, original), f"{name} was changed")
    _ = trial.as_searched


def _hyperparameters(trial: Trial) -> None:
    after = trial.fitted.get_params()
    for name, value in trial.build().get_params().items():
        is_plain = isinstance(value, int | float | str | None)
        changed = is_plain and repr(after[name]) != repr(value)
        _expect(not changed, f"fit changed {name} from {value!r} to {after[name]!r}")


def _seeding(trial: Trial) -> None:
    _expect(not trial.drew_globally, "fit used a global random generator")
    _expect_same(trial.as_searched[1], trial.output, "two fits with the same seed")


def _refitting(trial: Trial) -> None:
    _, X, y, new = trial.table
    used = trial.build().fit(3 * X[::2, ::-1] + 1, y[::2][::-1])
    output = trial.apply(used.fit(X.copy(), y.copy()), new.copy())
    _expect_same(output, trial.output, "a first fit and a fit after other data")


def _fit_transform(trial: Trial) -> None:
    _expect_same(trial.as_searched[0], trial.training_output, "fit_transform and fit, transform")


def _batches(trial: Trial) -> None:
    for rows, whole in (trial.new, trial.output), (trial.X, trial.training_output):
        for part in slice(0, 1), slice(-1, None), slice(None, None, -2):
            output = trial.apply(trial.fitted, rows[part].copy())
            _expect_same(output, whole[part], "a row's results in two batches", scale=whole)


def _pickling(trial: Trial) -> None:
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
    Writer(file).dump(trial.fitted)
    restored = Reader(io.BytesIO(file.getvalue())).load()
    _expect_same(trial.apply(restored, trial.new), trial.output, "the plugin and its pickled copy")


def _probabilities(trial: Trial) -> None:
    if trial.member.kind != "classifier":
        return
    odds, classes = trial.output, np.unique(trial.table.y)
    _expect(odds.min() >= 0, "a probability is negative")
    _expect(np.allclose(odds.sum(axis=1), 1, atol=TOLERANCE), "a row's do not sum to 1")
    _expect(np.array_equal(trial.fitted.classes_, classes), "classes_ is not the sorted labels")
    agree = np.array_equal(trial.fitted.predict(trial.new), classes[odds.argmax(axis=1)])
    _expect(agree, "predict does not give the most probable label")


def _direction(trial: Trial) -> None:
    if trial.member.kind == "classifier":
        classes = np.unique(trial.table.y)
        accuracy = np.mean(classes[trial.training_output.argmax(axis=1)] == trial.table.y)
        _expect(accuracy > 0.5 / len(classes), f"its accuracy, {accuracy:.0%}, is far below chance")


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise BreachError(otherwise)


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
        vital=True,
    ),
    Check(
        "running",
        _running,
        "Handle this case, as by capping a count at what the rows allow, or narrow `space`. If "
        "`n_components_` is too high for a transform, override `max_components(self, shape)`.",
        vital=True,
    ),
    Check(
        "shapes",
        _shapes,
        "Return a real NumPy matrix with a row for each row given. A classifier gives a column "
        "for each class. A transform gives `n_components_` columns: pad with zeros, or lower it "
        "by overriding `max_components`.",
        vital=True,
    ),
    Check(
        "finite output",
        _finite,
        "Guard divisions, roots and logarithms against zero, or narrow `space`.",
        vital=True,
    ),
    Check(
        "unchanged inputs",
        _inputs,
        "Copy before you write: `X = X - mean`, not `X -= mean`. In a search, the arguments and "
        "the results of eca_core.numerics are read-only, because candidates share them.",
        vital=True,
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
        vital=True,
    ),
    Check(
        "batch independence",
        _batches,
        "Treat each row on its own: compute means, scales and neighbours' data in `_fit`, and "
        "neither draw random numbers nor single out the training rows afterwards.",
        vital=True,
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
