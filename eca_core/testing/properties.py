"""What must hold for a plugin on one case. Each function raises an exception if it does not."""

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
from eca_core.testing.leaks import arrays_in, has_a_row, has_numbers_for_each
from eca_core.testing.runs import PREDICTING, CaseRun
from eca_core.tracing import Traced

# As a share of the largest output. It allows for single precision.
TOLERANCE = 1e-5
# Outputs below this are rounding error, on tables whose values are of the order of 1.
NOISE = 1e-9
# The sizes of the tables whose rows are looked for. Being prime, they match few other arrays.
LONG_SHAPE, WIDE_SHAPE, OTHER_LENGTH = (59, 23), (31, 47), 67


class CheckFailedError(Exception):
    """Describes what a check observed."""


def check_declarations(plugin: Any) -> None:
    """The declarations that decide which cases a plugin is tried on, and those like them."""
    arguments = plugin.get_params()
    _expect_words(plugin, "structures", STRUCTURES)
    if getattr(plugin, "supervised", False):
        _expect_words(plugin, "targets", TASKS)
        _expect(len(plugin.targets) == 1 or "task" in arguments, "__init__ does not take `task`")
    output = getattr(plugin, "output_structure", None)
    _expect(output in (None, *STRUCTURES), f"output_structure is {output!r}, not in {STRUCTURES}")
    for name in ("path",) if isinstance(plugin, Learner) else ("width_parameter",):
        value = getattr(type(plugin), name, None)
        _expect(value in (None, *arguments), f"{name} is {value!r}, which __init__ does not take")
    keeps = plugin.keeps_rows
    _expect(isinstance(keeps, bool | None), f"keeps_rows is {keeps!r}, not True, False or None")
    stores = getattr(plugin, "stores", ())
    dotted = isinstance(stores, tuple) and all(isinstance(s, str) and "." in s for s in stores)
    _expect(dotted, f"stores is {stores!r}, not a tuple of dotted names")


def declarations(run: CaseRun) -> None:
    classes = 1 if run.task == "regression" else len(set(run.y))
    plugin, shape = run.build(), Shape(len(run.X), run.X.shape[1], classes)
    cost = plugin.cost(shape)
    sound = isinstance(cost, Cost) and all(0 <= part < np.inf for part in cost)
    _expect(sound, f"cost gave {cost!r}")
    if run.member.kind == "transform":
        _expect(isinstance(getattr(plugin, "out_of_sample", None), str), "out_of_sample is not set")
        most = plugin.max_components(shape)
        _expect(isinstance(most, int | np.integer), f"max_components gave {most!r}")


def cloning(run: CaseRun) -> None:
    plugin = run.build()
    clone(plugin)
    for name, value in run.params.items():
        kept = plugin.get_params()[name]
        _expect(repr(kept) == repr(value), f"{name} was given {value!r} and holds {kept!r}")


def running(run: CaseRun) -> None:
    _expect(isinstance(run.fitted, type(run.member.prototype)), "fit did not return the plugin")
    _ = run.output, run.training_output


def shapes(run: CaseRun) -> None:
    fitted, kind = run.fitted, run.member.kind
    outputs = [("the output", run.output, run.new)]
    outputs += [("the output for the training rows", run.training_output, run.X)]
    dimensions = 1 if kind == "regressor" else 2
    for name, output, _ in outputs:
        is_array = isinstance(output, np.ndarray) and output.ndim == dimensions and output.size > 0
        _expect(is_array, f"{name} is a {type(output).__name__} of shape {np.shape(output)}")
        _expect(output.dtype.kind in "biuf", f"{name} holds {output.dtype}")
    width = run.output.shape[-1]
    if kind == "classifier":
        width = len(set(run.table.y))
    elif kind == "transform":
        width = fitted.n_components_
        outputs += [("embedding_", fitted.embedding_, run.X)]
    for name, output, rows in outputs:
        shape = (len(rows), width)[:dimensions]
        _expect(output.shape == shape, f"{name} has shape {output.shape}, not {shape}")


def finite(run: CaseRun) -> None:
    for output in run.output, run.training_output, getattr(run.fitted, "embedding_", 0):
        _expect(np.isfinite(output).all(), "the output holds NaN or infinity")


def inputs(run: CaseRun) -> None:
    for name, given, original in zip(
        ("X", "y", "X"), (run.X, run.y, run.new), run.table[1:], strict=True
    ):
        _expect(np.array_equal(given, original), f"{name} was changed")
    _ = run.as_searched


def hyperparameters(run: CaseRun) -> None:
    after = run.fitted.get_params()
    for name, value in run.build().get_params().items():
        is_plain = isinstance(value, int | float | str | None)
        changed = is_plain and repr(after[name]) != repr(value)
        _expect(not changed, f"fit changed {name} from {value!r} to {after[name]!r}")


def seeding(run: CaseRun) -> None:
    _expect(not run.used_global_random, "fit used a global random generator")
    _expect_same(run.as_searched[1], run.output, "two fits with the same seed")


def refitting(run: CaseRun) -> None:
    _, X, y, new = run.table
    used = run.build().fit(3 * X[::2, ::-1] + 1, y[::2][::-1])
    output = run.apply(used.fit(X.copy(), y.copy()), new.copy())
    _expect_same(output, run.output, "a first fit and a fit after other data")


def fit_transform(run: CaseRun) -> None:
    _expect_same(run.as_searched[0], run.training_output, "fit_transform and fit, transform")


def batches(run: CaseRun) -> None:
    for rows, whole in (run.new, run.output), (run.X, run.training_output):
        for part in slice(0, 1), slice(-1, None), slice(None, None, -2):
            output = run.apply(run.fitted, rows[part].copy())
            _expect_same(output, whole[part], "a row's results in two batches", scale=whole)


def pickling(run: CaseRun) -> None:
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
    _expect_same(run.apply(restored, run.new), run.output, "the plugin and its pickled copy")


def saving(run: CaseRun) -> None:
    loaded = round_trip(run.fitted, trusted=[type(run.fitted)])
    _expect_same(run.apply(loaded, run.new), run.output, "the plugin and its saved copy")


def exporting(run: CaseRun) -> None:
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
        _expect_same(exported, run.output, "the plugin and its export to ONNX")


def _has_only_own_records(extension: Any) -> bool:
    parts = extension, getattr(extension, "kernel", extension)
    return all(type(part).__module__.startswith("eca_core.") for part in parts)


def stateless(run: CaseRun) -> None:
    if getattr(run.fitted, "stateless", False):
        other = run.build().fit(3 * run.X[::2, ::-1] + 1)
        _expect_same(other.transform(run.new), run.output, "the outputs after fits on other rows")


def path(run: CaseRun) -> None:
    plugin, (_, X, y, new) = run.build(), run.table
    if not isinstance(plugin, Learner) or (name := type(plugin).path) is None:
        return
    own, variable = plugin.get_params()[name], run.member.space.get(name)
    # Out of order, since a search does not promise to sort them.
    values = [own, variable.at(1), variable.at(0)] if variable else [own]
    separate = [run.output]
    separate += [run.apply(run.build(**{name: v}).fit(X, y), new) for v in values[1:]]
    _expect_same(plugin.predict_path(X, y, new, values), separate, "predict_path and separate fits")
    if type(plugin).cross_validate_path is not Learner.cross_validate_path:
        # By halves, so that a class of one row is missing from some training rows.
        halves = np.array_split(np.arange(len(X)), 2)
        folds = [(halves[0], halves[1]), (halves[1], halves[0])]
        results = plugin.cross_validate_path(X, y, folds, values)
        for result, (train, held) in zip(results, folds, strict=True):
            expected = plugin.predict_path(X[train], y[train], X[held], values)
            _expect_same(result, expected, "cross_validate_path and predict_path")


def probabilities(run: CaseRun) -> None:
    if run.member.kind != "classifier":
        return
    odds, classes = run.output, np.unique(run.table.y)
    _expect(odds.min() >= 0, "a probability is negative")
    _expect(np.allclose(odds.sum(axis=1), 1, atol=TOLERANCE), "a row's do not sum to 1")
    _expect(np.array_equal(run.fitted.classes_, classes), "classes_ is not the sorted labels")
    agree = np.array_equal(run.fitted.predict(run.new), classes[odds.argmax(axis=1)])
    _expect(agree, "predict does not give the most probable label")


def information(run: CaseRun) -> None:
    # A learner may rightly find a small table too small to learn from.
    if _what_it_ignores(run, run.table):
        ignored = _what_it_ignores(run, long_table(run.member, run.task))
        _expect(not ignored, f"the output is the same {ignored}")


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


def training_rows(run: CaseRun) -> None:
    if run.fitted.keeps_rows is not False or run.table.name not in (PLAIN, WIDE):
        return

    def kept(rows: int, features: int) -> tuple[list[np.ndarray], np.ndarray]:
        _, X, y, _ = telltale_table(run.member, run.task, rows, features)
        return arrays_in(run.build().fit(X.copy(), y)), X

    arrays, X = kept(*(WIDE_SHAPE if run.table.name == WIDE else LONG_SHAPE))
    _expect(not any(has_a_row(array, X) for array in arrays), "it keeps a training row")
    # An array may be as long as one table by chance, and a wide table has an axis for each row.
    if run.table.name == PLAIN and has_numbers_for_each(arrays, len(X)):
        again = has_numbers_for_each(kept(OTHER_LENGTH, X.shape[1])[0], OTHER_LENGTH)
        _expect(not again, "it keeps several numbers for each training row")


def direction(run: CaseRun) -> None:
    if run.member.kind == "classifier":
        classes = np.unique(run.table.y)
        accuracy = np.mean(classes[run.training_output.argmax(axis=1)] == run.table.y)
        _expect(accuracy > 0.5 / len(classes), f"its accuracy, {accuracy:.0%}, is far below chance")
    elif run.member.kind == "regressor":
        ratio = np.mean((run.training_output - run.table.y) ** 2) / run.table.y.var()
        _expect(ratio < 2, f"its squared error is {ratio:.3g} times that of predicting the mean")


def _expect_words(plugin: Any, name: str, known: tuple[str, ...]) -> None:
    words = getattr(plugin, name)
    is_sound = isinstance(words, tuple) and words and all(word in known for word in words)
    _expect(is_sound, f"{name} is {words!r}, not a tuple of some of {known}")


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailedError(otherwise)


def _expect_same(first: Any, second: Any, what: str, scale: Any = None) -> None:
    _expect(np.shape(first) == np.shape(second), f"{what} differ in shape")
    gap = np.abs(np.asarray(first, float) - second).max()
    allowed = NOISE + TOLERANCE * np.abs(second if scale is None else scale).max()
    _expect(gap <= allowed, f"{what} differ by {gap:.2g}")
