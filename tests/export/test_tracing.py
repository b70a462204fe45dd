"""Each traced operation gives in ONNX Runtime what NumPy or SciPy gives, or is refused."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solveh_banded
from scipy.ndimage import correlate1d
from scipy.special import expit

from eca_core import tracing
from eca_core.export import run_onnx, serialize, writer
from eca_core.tracing import Traced, TraceError

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(5, 12)), RNG.normal(size=(12, 3))


def file_of(function, columns=12):
    rows = Traced.input(columns)
    return serialize(rows.port, {"Y": function(rows).port}, {})


def exported(function, rows=X):
    return run_onnx(file_of(function, rows.shape[1]), rows)[0]


def in_place(x):
    y = alias = x * 2
    y -= 1
    y[y < 0] = 0.5
    chosen = y[:, [3, 1]]
    chosen.sort(axis=1)
    return np.exp(alias, out=alias)[:, :2] + chosen


def reusing_a_buffer(x):
    buffer = np.ones(12)
    first = x * buffer
    buffer += 1
    return first + x * buffer


RECORDED = [
    in_place,
    reusing_a_buffer,
    lambda x: np.log1p(abs(x)) + np.log2(x**2) - np.log10(np.square(x)) * np.cos(x) / np.sin(x),
    lambda x: np.arcsinh(x * 1e4) + expit(x) + np.logaddexp(x, 0) + np.copysign(2, x) + 3**x,
    lambda x: np.rint(np.floor(4 * x) / 2) + x.clip(-1, 0.5) + np.tanh(x) * np.sign(x),
    lambda x: np.where((x > 0) & ~(x >= 1) | (x != x[:, :1]) ^ (x <= -1), x < 0, x == 0),
    lambda x: (x @ W) * (1 / 3) + x.dot(W) + (W.T @ x.T).T + np.einsum("nk,kd->nd", x, W),
    lambda x: (W.T @ np.exp(x.T)).T + (W.T @ (x > 0).T).T + (W.T @ x.astype(np.float32).T).T,
    lambda x: np.column_stack([x.std(1, ddof=1), x.var(1), x.min(1), np.linalg.norm(x, axis=1)]),
    lambda x: np.stack([x.argmax(1), x.argmin(1), (x > 0).sum(1)], axis=1),
    lambda x: np.hstack([x[:, ::-1], x[:, 9:2:-3], x[:, :0], x[..., -2:], x[:, W[:, 0] > 0]]),
    lambda x: x.reshape(len(x), 3, -1).transpose(2, 0, 1)[1, :, None].swapaxes(1, 2),
    lambda x: x.reshape(-1, 2, 6)[:, :, [[0, 5], [2, 2]]].cumsum(axis=1),
    lambda x: np.pad(np.diff(x, 2), [(0, 0), (2, 1)], mode="edge") + np.pad(x, [(0, 0), (0, 1)]),
    lambda x: np.gradient(x, axis=1) + np.diff(x, prepend=x[:, :1]) + np.ones_like(x),
    lambda x: np.take_along_axis(x, np.argsort(np.rint(x), kind="stable"), 1) + np.sort(x),
    lambda x: np.add.reduceat(x, [0, 1, 7], axis=1) + np.minimum.reduceat(x, [2, 3, 9], axis=1),
    lambda x: (x.astype(np.float32) * 3).astype(np.int32) + tracing.lookup(W, x.argmax(1))[:, :1],
]


@pytest.mark.parametrize("function", RECORDED)
def test_gives_the_values_and_the_type_that_numpy_gives(function):
    file, expected = file_of(function), function(X.copy())
    onnx.checker.check_model(file, full_check=True)
    (output,) = run_onnx(file, X)
    assert (output.dtype, output.shape) == (expected.dtype, expected.shape)
    assert_allclose(output, expected, rtol=1e-11, atol=1e-13)
    assert run_onnx(file, X[:0])[0].shape == (0, *expected.shape[1:])


def writing_through_a_view(x):
    y = x + 1
    part = y[:, :2]
    part *= 2
    return y


def adding_to_its_own_array(x):
    total = np.zeros((len(x), 12))
    total += x
    return total


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (writing_through_a_view, "view"),
        (adding_to_its_own_array, "allocated"),
        (lambda x: x + np.ones((len(x), 1)), "number of rows"),
        (lambda x: x if x.max(axis=1) > 0 else -x, "branches"),
        (np.asarray, "needs the values"),
        (lambda x: W[x.argmax(axis=1)], "needs the values"),
        (lambda x: x - x.mean(axis=0), "rows"),
        (lambda x: x[1:], "rows"),
        (lambda x: x.T @ x, "rows"),
        (lambda x: x.T.reshape(-1, 12), "mixes rows"),
        (lambda x: x.reshape(-1), "mixes rows"),
        (lambda x: x / x.max(), "several axes"),
        (lambda x: np.median(x, axis=1), "median"),
        (lambda x: (x > 0) + (x > 1), "add to bool"),
    ],
)
def test_what_cannot_be_recorded_is_refused_with_the_cause(function, cause):
    with pytest.raises(TraceError, match=cause):
        file_of(function)


@pytest.mark.parametrize("size", [1, 3, 16, 37, 300])
def test_the_routines_agree_with_scipy(size):
    rows, weights = RNG.normal(size=(3, size)), RNG.normal(size=21)
    filtered = exported(lambda x: tracing.correlate(x, weights), rows)
    assert_allclose(filtered, correlate1d(rows, weights, mode="nearest"), atol=1e-12)
    assert_allclose(exported(tracing.fourier_magnitudes, rows), abs(np.fft.rfft(rows)), atol=1e-12)

    bands = RNG.uniform(-1, 1, (size, 3)) + np.array([5, 0, 0])
    bands[-1:, 1] = bands[-2:, 2] = 0
    solved = exported(lambda x: tracing.solve_pentadiagonal(bands, x * x, x), rows)
    for row, solution in zip(rows, solved, strict=True):
        shifted = bands.T + np.outer([1, 0, 0], row * row)
        assert_allclose(solution, solveh_banded(shifted, row, lower=True), atol=1e-12)


def test_each_row_leaves_a_loop_when_it_is_finished_or_at_the_limit():
    def halved(x):
        return tracing.iterate(lambda value: (value / 2 > 1, value / 2), [x], limit=4)[0]

    assert exported(halved, np.array([[1.0], [6], [64]])).ravel().tolist() == [0.5, 0.75, 4]


def test_what_is_computed_twice_is_written_once():
    def twice(x):
        return sum(tracing.row_by_row(lambda row: np.exp(row @ W.copy()), x) for _ in range(2))

    graph = onnx.load_from_string(file_of(twice)).graph
    assert [node.op_type for node in graph.node].count("Scan") == 1
    assert [list(tensor.dims) for tensor in graph.initializer].count([12, 3]) == 1
    assert_allclose(exported(twice), 2 * np.exp(X @ W))


def test_a_long_chain_needs_no_recursion():
    assert_array_equal(exported(lambda x: sum([x] * 1100), np.ones((1, 1))), [[1100]])


def test_a_model_that_is_too_large_for_the_format_is_refused(monkeypatch):
    monkeypatch.setattr(writer, "MOST_BYTES", W.nbytes - 1)
    with pytest.raises(ValueError, match="lower ensemble_size"):
        file_of(lambda x: x @ W)
