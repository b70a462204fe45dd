"""What must hold for a plugin on one case, in the order in which it is checked."""

import io
import pickle
from typing import Any

import numpy as np
from sklearn.base import clone

from eca_core.export import can_run_onnx, run_onnx, serialize, trace
from eca_core.interfaces import Cost, FeatureTransform, Learner, Shape
from eca_core.interfaces.plugin import STRUCTURES
from eca_core.registry.declared import TASKS
from eca_core.storage.serialization import round_trip
from eca_core.testing.cases import PLAIN, WIDE, Table, long_table, telltale_table
from eca_core.testing.expecting import NOISE, TOLERANCE, Check, check, expect, expect_same
from eca_core.testing.leaks import arrays_in, has_a_row, has_numbers_for_each
from eca_core.testing.runs import PREDICTING, CaseRun
from eca_core.tracing import Traced

# The sizes of the tables whose rows are looked for. Being prime, they match few other arrays.
LONG_SHAPE, WIDE_SHAPE, OTHER_LENGTH = (59, 23), (31, 47), 67


def check_declarations(plugin: Any) -> None:
    """The declarations that decide which cases a plugin is tried on, and those like them."""
    arguments = plugin.get_params()
    _expect_words(plugin, "structures", STRUCTURES)
    if getattr(plugin, "supervised", False):
        _expect_words(plugin, "targets", TASKS)
        expect(len(plugin.targets) == 1 or "task" in arguments, "__init__ does not take `task`")
    output = getattr(plugin, "output_structure", None)
    expect(output in (None, *STRUCTURES), f"output_structure is {output!r}, not in {STRUCTURES}")
    for name in ("path",) if isinstance(plugin, Learner) else ("width_parameter",):
        value = getattr(type(plugin), name, None)
        expect(value in (None, *arguments), f"{name} is {value!r}, which __init__ does not take")
    is_sound = isinstance(plugin.brief, dict) and plugin.brief.keys() <= arguments.keys()
    expect(is_sound, f"brief is {plugin.brief!r}, not a dict of arguments that __init__ takes")
    keeps = plugin.keeps_rows
    expect(isinstance(keeps, bool | None), f"keeps_rows is {keeps!r}, not True, False or None")
    stores = getattr(plugin, "stores", ())
    dotted = isinstance(stores, tuple) and all(isinstance(s, str) and "." in s for s in stores)
    expect(dotted, f"stores is {stores!r}, not a tuple of dotted names")


def _expect_words(plugin: Any, name: str, known: tuple[str, ...]) -> None:
    words = getattr(plugin, name)
    is_sound = isinstance(words, tuple) and words and all(word in known for word in words)
    expect(is_sound, f"{name} is {words!r}, not a tuple of some of {known}")


@check("declarations")
def declarations(run: CaseRun) -> None:
    """State each argument as `name: type = argument(default, variable)`, or in a plain __init__ and
    `space`. Let `cost` return a finite Cost. A transform also sets `out_of_sample` to a word, and
    its `max_components` returns a whole number. `structures`, `targets` and `stores` are tuples of
    text, and `path` names an argument of __init__.
    """
    classes = 1 if run.task == "regression" else len(set(run.y))
    plugin, shape = run.build(), Shape(len(run.X), run.X.shape[1], classes)
    cost = plugin.cost(shape)
    sound = isinstance(cost, Cost) and all(0 <= part < np.inf for part in cost)
    expect(sound, f"cost gave {cost!r}")
    if run.member.kind == "transform":
        expect(isinstance(getattr(plugin, "out_of_sample", None), str), "out_of_sample is not set")
        most = plugin.max_components(shape)
        expect(isinstance(most, int | np.integer), f"max_components gave {most!r}")


@check("cloning", blocking=True)
def cloning(run: CaseRun) -> None:
    """Let __init__ store each argument as it is, under its own name; convert it in `_fit`."""
    plugin = run.build()
    clone(plugin)
    for name, value in run.params.items():
        kept = plugin.get_params()[name]
        expect(repr(kept) == repr(value), f"{name} was given {value!r} and holds {kept!r}")


@check("running", blocking=True)
def running(run: CaseRun) -> None:
    """Handle this case, as by capping a count at what the rows allow, or narrow `space`. If
    `n_components_` is too high for a transform, override `max_components(self, shape)`.
    """
    expect(isinstance(run.fitted, type(run.member.prototype)), "fit did not return the plugin")
    _ = run.output, run.training_output


@check("shapes", blocking=True)
def shapes(run: CaseRun) -> None:
    """Return a real NumPy matrix with a row for each row given, or from a regressor a vector. A
    classifier gives a column for each class. A transform gives `n_components_` columns: pad with
    zeros, or lower it by overriding `max_components`.
    """
    fitted, kind = run.fitted, run.member.kind
    outputs = [("the output", run.output, run.new)]
    outputs += [("the output for the training rows", run.training_output, run.X)]
    dimensions = 1 if kind == "regressor" else 2
    for name, output, _ in outputs:
        is_array = isinstance(output, np.ndarray) and output.ndim == dimensions and output.size > 0
        expect(is_array, f"{name} is a {type(output).__name__} of shape {np.shape(output)}")
        expect(output.dtype.kind in "biuf", f"{name} holds {output.dtype}")
    width = run.output.shape[-1]
    if kind == "classifier":
        width = len(set(run.table.y))
    elif kind == "transform":
        width = fitted.n_components_
        outputs += [("embedding_", fitted.embedding_, run.X)]
    for name, output, rows in outputs:
        shape = (len(rows), width)[:dimensions]
        expect(output.shape == shape, f"{name} has shape {output.shape}, not {shape}")


@check("finite output", blocking=True)
def finite(run: CaseRun) -> None:
    """Guard divisions, roots and logarithms against zero, or narrow `space`."""
    for output in run.output, run.training_output, getattr(run.fitted, "embedding_", 0):
        expect(np.isfinite(output).all(), "the output holds NaN or infinity")


@check("unchanged inputs", blocking=True)
def inputs(run: CaseRun) -> None:
    """Copy before you write: `X = X - mean`, not `X -= mean`. In a search, the arguments and the
    results of eca_core.numerics are read-only, because candidates share them.
    """
    for name, given, original in zip(
        ("X", "y", "X"), (run.X, run.y, run.new), run.table[1:], strict=True
    ):
        expect(np.array_equal(given, original), f"{name} was changed")
    _ = run.as_searched


@check("unchanged hyperparameters")
def hyperparameters(run: CaseRun) -> None:
    """Keep the value used in an attribute of its own, with an underscore at its end."""
    after = run.fitted.get_params()
    for name, value in run.build().get_params().items():
        is_plain = isinstance(value, int | float | str | None)
        changed = is_plain and repr(after[name]) != repr(value)
        expect(not changed, f"fit changed {name} from {value!r} to {after[name]!r}")


@check("seeding", blocking=True)
def seeding(run: CaseRun) -> None:
    """State `random_state: int | None = argument(None)`, and draw only from a generator that `_fit`
    makes of it: `np.random.default_rng(self.random_state)`.
    """
    expect(not run.used_global_random, "fit used a global random generator")
    expect_same(run.as_searched[1], run.output, "two fits with the same seed")


@check("batch independence", blocking=True)
def batches(run: CaseRun) -> None:
    """Treat each row on its own: compute means, scales and neighbours' data in `_fit`, and neither
    draw random numbers nor single out the training rows afterwards.
    """
    for rows, whole in (run.new, run.output), (run.X, run.training_output):
        for part in slice(0, 1), slice(-1, None), slice(None, None, -2):
            output = run.apply(run.fitted, rows[part].copy())
            expect_same(output, whole[part], "a row's results in two batches", scale=whole)


@check("fit_transform")
def fit_transform(run: CaseRun) -> None:
    """Leave `fit_transform` to the base class; return the method's own coordinates from `_fit`."""
    expect_same(run.as_searched[0], run.training_output, "fit_transform and fit, transform")


@check("refitting", once=True)
def refitting(run: CaseRun) -> None:
    """Let `_fit` set all fitted state anew, reading none that an earlier fit left."""
    _, X, y, new = run.table
    used = run.build().fit(3 * X[::2, ::-1] + 1, y[::2][::-1])
    output = run.apply(used.fit(X.copy(), y.copy()), new.copy())
    expect_same(output, run.output, "a first fit and a fit after other data")


@check("probabilities")
def probabilities(run: CaseRun) -> None:
    """Leave `predict`, `predict_proba` and `classes_` to the base class, and set `probabilistic =
    True` only if `_scores` gives probabilities.
    """
    if run.member.kind != "classifier":
        return
    odds, classes = run.output, np.unique(run.table.y)
    expect(odds.min() >= 0, "a probability is negative")
    expect(np.allclose(odds.sum(axis=1), 1, atol=TOLERANCE), "a row's do not sum to 1")
    expect(np.array_equal(run.fitted.classes_, classes), "classes_ is not the sorted labels")
    agree = np.array_equal(run.fitted.predict(run.new), classes[odds.argmax(axis=1)])
    expect(agree, "predict does not give the most probable label")


@check("information", once=True)
def information(run: CaseRun) -> None:
    """Let the output depend on each row, and a learner's on the labels too. Look for weights that
    stay zero, a `_fit` whose result is not used, or too strong a default penalty.
    """
    # A learner may rightly find a small table too small to learn from.
    if _what_it_ignores(run, run.table):
        ignored = _what_it_ignores(run, long_table(run.member, run.task))
        expect(not ignored, f"the output is the same {ignored}")


def _what_it_ignores(run: CaseRun, table: Table) -> str | None:
    _, X, y, new = table
    fitted = run.build().fit(X.copy(), y.copy())
    output = run.apply(fitted, new.copy())
    if _are_alike(output, output[0]):
        return "for all new rows"
    if run.member.kind in PREDICTING:
        other = run.build().fit(X.copy(), np.roll(y, 1))
        if _are_alike(output, run.apply(other, new.copy())):
            return "whichever rows the labels belong to"
    return None


def _are_alike(first: Any, second: Any) -> bool:
    return np.allclose(first, second, rtol=NOISE, atol=NOISE)


@check("direction", once=True)
def direction(run: CaseRun) -> None:
    """Let `_scores` be highest in the column of the row's class: negate a distance or a loss. Let
    `_predict` give amounts in the units of `y`: undo any centring and scaling.
    """
    if run.member.kind == "classifier":
        classes = np.unique(run.table.y)
        accuracy = np.mean(classes[run.training_output.argmax(axis=1)] == run.table.y)
        expect(accuracy > 0.5 / len(classes), f"its accuracy, {accuracy:.0%}, is far below chance")
    elif run.member.kind == "regressor":
        ratio = np.mean((run.training_output - run.table.y) ** 2) / run.table.y.var()
        expect(ratio < 2, f"its squared error is {ratio:.3g} times that of predicting the mean")


@check("stateless")
def stateless(run: CaseRun) -> None:
    """Remove `stateless = True`, or let `_fit` learn nothing from the rows but their width."""
    if getattr(run.fitted, "stateless", False):
        other = run.build().fit(3 * run.X[::2, ::-1] + 1)
        expect_same(other.transform(run.new), run.output, "the outputs after fits on other rows")


@check("path")
def path(run: CaseRun) -> None:
    """Let `_path` give, for each of the values in their order, what `_scores` or `_predict` gives
    after `_fit` with that value. Otherwise remove `path`.
    """
    plugin, (_, X, y, new) = run.build(), run.table
    if not isinstance(plugin, Learner) or (name := type(plugin).path) is None:
        return
    own, variable = plugin.get_params()[name], run.member.space.get(name)
    # Out of order, since a search does not promise to sort them.
    values = [own, variable.at(1), variable.at(0)] if variable else [own]
    separate = [run.output]
    separate += [run.apply(run.build(**{name: v}).fit(X, y), new) for v in values[1:]]
    expect_same(plugin.predict_path(X, y, new, values), separate, "predict_path and separate fits")
    if type(plugin).cross_validate_path is not Learner.cross_validate_path:
        # By halves, so that a class of one row is missing from some training rows.
        halves = np.array_split(np.arange(len(X)), 2)
        folds = [(halves[0], halves[1]), (halves[1], halves[0])]
        results = plugin.cross_validate_path(X, y, folds, values)
        for result, (train, held) in zip(results, folds, strict=True):
            expected = plugin.predict_path(X[train], y[train], X[held], values)
            expect_same(result, expected, "cross_validate_path and predict_path")


@check("pickling", blocking=True)
def pickling(run: CaseRun) -> None:
    """Keep all fitted state in attributes, as arrays, numbers or frozen dataclasses of them: no
    lambdas, closures, locks or open files.
    """
    # Classes stay out of the pickle: a worker gets even those of a notebook, by value.
    classes: list[type] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            if not isinstance(thing, type):
                return None
            classes.append(thing)
            return len(classes) - 1

    class Restorer(pickle.Unpickler):
        def persistent_load(self, index: int) -> type:
            return classes[index]

    file = io.BytesIO()
    Writer(file).dump(run.fitted)
    restored = Restorer(io.BytesIO(file.getvalue())).load()
    expect_same(run.apply(restored, run.new), run.output, "the plugin and its pickled copy")


@check("saving")
def saving(run: CaseRun) -> None:
    """Keep the fitted state in arrays, numbers and frozen dataclasses of your own package, or
    declare each outside class that it holds: `stores = ("lightgbm.Booster",)`.
    """
    loaded = round_trip(run.fitted, trusted=[type(run.fitted)])
    expect_same(run.apply(loaded, run.new), run.output, "the plugin and its saved copy")


@check("training rows")
def training_rows(run: CaseRun) -> None:
    """Keep weights or statistics instead of rows, as `KernelExpansion.of` does for a linear kernel.
    Otherwise declare `keeps_rows = True`.
    """
    if run.fitted.keeps_rows is not False or run.table.name not in (PLAIN, WIDE):
        return

    def kept(rows: int, features: int) -> tuple[list[np.ndarray], np.ndarray]:
        _, X, y, _ = telltale_table(run.member, run.task, rows, features)
        return arrays_in(run.build().fit(X.copy(), y)), X

    arrays, X = kept(*(WIDE_SHAPE if run.table.name == WIDE else LONG_SHAPE))
    expect(not any(has_a_row(array, X) for array in arrays), "it keeps a training row")
    # An array may be as long as one table by chance, and a wide table has an axis for each row.
    if run.table.name == PLAIN and has_numbers_for_each(arrays, len(X)):
        again = has_numbers_for_each(kept(OTHER_LENGTH, X.shape[1])[0], OTHER_LENGTH)
        expect(not again, "it keeps several numbers for each training row")


@check("exporting")
def exporting(run: CaseRun) -> None:
    """Apply NumPy's functions to whole arrays, without branching on values or filling an array
    piece by piece, or take another way if `eca_core.tracing.is_traced(X)`. Otherwise declare
    `exportable = False`.
    """
    if not run.fitted.exportable:
        return
    X = Traced.input(run.X.shape[1])
    try:
        output = trace(run.fitted, X)
    except Exception:
        # Such a transform has claimed nothing: its base class answers only for its own extensions.
        claimant = next(cls for cls in type(run.fitted).__mro__ if "exportable" in vars(cls))
        if claimant is FeatureTransform and not _has_only_own_records(run.fitted.extension_):
            return
        raise
    if can_run_onnx():
        # Users' runtimes optimise the graph, but that is too slow for every case.
        optimize = run.table.name == PLAIN and not run.params
        (exported,) = run_onnx(serialize(X.port, {"Y": output.port}, {}), run.new, optimize)
        expect_same(exported, run.output, "the plugin and its export to ONNX")


def _has_only_own_records(extension: Any) -> bool:
    parts = extension, getattr(extension, "kernel", extension)
    return all(type(part).__module__.startswith("eca_core.") for part in parts)


CHECKS = tuple(value for value in list(globals().values()) if isinstance(value, Check))
