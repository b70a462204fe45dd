"""The optimiser that the iterative embeddings and the metric learners share."""

from collections import deque
from collections.abc import Callable

import numpy as np

from eca_core.numerics import Floats

Objective = Callable[[Floats], tuple[float, Floats]]

MEMORY = 6
PATIENCE = 5
FIRST_STEP = 0.1
SUFFICIENT_GAIN = 1e-4


def minimize(objective: Objective, start: Floats, tolerance: float, max_steps: int) -> Floats:
    """Descend by limited-memory BFGS, until `PATIENCE` steps together gain under `tolerance`.

    `objective` returns its value and its gradient. Unlike SciPy's L-BFGS-B, whose bookkeeping
    would outweigh these objectives, this works in the shape and precision of `start`.
    """
    point = start
    value, gradient = objective(point)
    values = deque([value], maxlen=PATIENCE + 1)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    scale = FIRST_STEP * _norm(point) / max(_norm(gradient), tolerance)
    for _ in range(max_steps):
        found = _line_search(objective, point, value, gradient, _newton(gradient, history, scale))
        if found is None:
            break
        step, value, next_gradient = found
        change = next_gradient - gradient
        point, gradient = point + step, next_gradient
        values.append(value)
        if len(values) > PATIENCE and values[0] - value < tolerance:
            break
        curvature, size = _dot(step, change), _dot(change, change)
        if curvature > 0 and size > 0:
            history.append((step, change, curvature))
            scale = curvature / size
        else:
            # The slope is steepening, so the quadratic model is wrong and its steps too short.
            history.clear()
            scale *= 2
    return point


def _newton(gradient: Floats, history: deque[tuple[Floats, Floats, float]], scale: float) -> Floats:
    """The quasi-Newton step, by the two-loop recursion (Nocedal, 1980)."""
    direction = -gradient
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    direction *= scale
    for step, change, curvature in history:
        direction += (shares.pop() - _dot(change, direction) / curvature) * step
    return direction


def _line_search(
    objective: Objective, point: Floats, value: float, gradient: Floats, step: Floats
) -> tuple[Floats, float, Floats] | None:
    """The step, cut until it gains enough, with the value and gradient there; or None."""
    # No step outgrows the point: on a plateau, the model would throw it to overflow.
    length, limit = _norm(step), _norm(point)
    if length > limit:
        step *= limit / length
    for _ in range(8):
        slope = _dot(gradient, step)
        if not slope < 0:
            break
        next_value, next_gradient = objective(point + step)
        if next_value < value + SUFFICIENT_GAIN * slope:
            return step, next_value, next_gradient
        step *= 0.25
    return None


def _dot(left: Floats, right: Floats) -> float:
    return float(np.vdot(left, right))


def _norm(array: Floats) -> float:
    return _dot(array, array) ** 0.5
