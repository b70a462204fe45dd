"""The checks of the plugin contract, in order, each with advice for a plugin that fails it."""

from collections.abc import Callable
from typing import NamedTuple

from eca_core.testing import properties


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
    verify: Callable[..., object]
    advice: str
    blocking: bool = False
    once: bool = False


DECLARATIONS = Check(
    "declarations",
    properties.declarations,
    "State each argument as `name: type = argument(default, variable)`, or in a plain __init__ "
    "and `space`. Let `cost` return a finite Cost. A transform also sets "
    "`out_of_sample` to a word, and its `max_components` returns a whole number. `structures`, "
    "`targets` and `stores` are tuples of text, and `path` names an argument of __init__.",
)

CHECKS = (
    DECLARATIONS,
    Check(
        "cloning",
        properties.cloning,
        "Let __init__ store each argument as it is, under its own name; convert it in `_fit`.",
        blocking=True,
    ),
    Check(
        "running",
        properties.running,
        "Handle this case, as by capping a count at what the rows allow, or narrow `space`. If "
        "`n_components_` is too high for a transform, override `max_components(self, shape)`.",
        blocking=True,
    ),
    Check(
        "shapes",
        properties.shapes,
        "Return a real NumPy matrix with a row for each row given, or from a regressor a vector. "
        "A classifier gives a column for each class. A transform gives `n_components_` columns: "
        "pad with zeros, or lower it by overriding `max_components`.",
        blocking=True,
    ),
    Check(
        "finite output",
        properties.finite,
        "Guard divisions, roots and logarithms against zero, or narrow `space`.",
        blocking=True,
    ),
    Check(
        "unchanged inputs",
        properties.inputs,
        "Copy before you write: `X = X - mean`, not `X -= mean`. In a search, the arguments and "
        "the results of eca_core.numerics are read-only, because candidates share them.",
        blocking=True,
    ),
    Check(
        "unchanged hyperparameters",
        properties.hyperparameters,
        "Keep the value used in an attribute of its own, with an underscore at its end.",
    ),
    Check(
        "seeding",
        properties.seeding,
        "State `random_state: int | None = argument(None)`, and draw only from a generator that "
        "`_fit` makes of it: `np.random.default_rng(self.random_state)`.",
        blocking=True,
    ),
    Check(
        "batch independence",
        properties.batches,
        "Treat each row on its own: compute means, scales and neighbours' data in `_fit`, and "
        "neither draw random numbers nor single out the training rows afterwards.",
        blocking=True,
    ),
    Check(
        "fit_transform",
        properties.fit_transform,
        "Leave `fit_transform` to the base class; return the method's own coordinates from `_fit`.",
    ),
    Check(
        "refitting",
        properties.refitting,
        "Let `_fit` set all fitted state anew, reading none that an earlier fit left.",
        once=True,
    ),
    Check(
        "probabilities",
        properties.probabilities,
        "Leave `predict`, `predict_proba` and `classes_` to the base class, and set "
        "`probabilistic = True` only if `_scores` gives probabilities.",
    ),
    Check(
        "information",
        properties.information,
        "Let the output depend on each row, and a learner's on the labels too. Look for weights "
        "that stay zero, a `_fit` whose result is not used, or too strong a default penalty.",
        once=True,
    ),
    Check(
        "direction",
        properties.direction,
        "Let `_scores` be highest in the column of the row's class: negate a distance or a loss. "
        "Let `_predict` give amounts in the units of `y`: undo any centring and scaling.",
        once=True,
    ),
    Check(
        "stateless",
        properties.stateless,
        "Remove `stateless = True`, or let `_fit` learn nothing from the rows but their width.",
    ),
    Check(
        "path",
        properties.path,
        "Let `_path` give, for each of the values in their order, what `_scores` or `_predict` "
        "gives after `_fit` with that value. Otherwise remove `path`.",
    ),
    Check(
        "pickling",
        properties.pickling,
        "Keep all fitted state in attributes, as arrays, numbers or frozen dataclasses of them: "
        "no lambdas, closures, locks or open files.",
        blocking=True,
    ),
    Check(
        "saving",
        properties.saving,
        "Keep the fitted state in arrays, numbers and frozen dataclasses of your own package, or "
        'declare each outside class that it holds: `stores = ("lightgbm.Booster",)`.',
    ),
    Check(
        "training rows",
        properties.training_rows,
        "Keep weights or statistics instead of rows, as `KernelExpansion.of` does for a linear "
        "kernel. Otherwise declare `keeps_rows = True`.",
    ),
    Check(
        "exporting",
        properties.exporting,
        "Apply NumPy's functions to whole arrays, without branching on values or filling an array "
        "piece by piece, or take another way if `eca_core.tracing.is_traced(X)`. Otherwise declare "
        "`exportable = False`.",
    ),
)
