"""Limited-memory BFGS, for the embeddings, the metric learners and the linear and neural models.

SciPy's L-BFGS-B works on flat vectors in double precision, and its bookkeeping takes longer than
these objectives do on small data. This version keeps the shape and precision of its start.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from eca_core.numerics import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
History = deque[tuple[Floats, Floats, float]]

FIRST_STEP = 0.1
SUFFICIENT_GAIN = 1e-4


def minimize(objective: Objective, start: Floats, tolerance: float, max_steps: int) -> Floats:
    """Refine coordinates, until five steps together gain less than `tolerance`.

    `objective` returns its value and its gradient. The size of `start` limits that of the steps.
    """
    point, (value, gradient) = start, objective(start)
    scale = FIRST_STEP * _norm(start) / max(_norm(gradient), tolerance)
    steps = _descend(objective, start, value, gradient, scale, 6, 0.25, 8, plateaus=True)
    values = [value]
    for point, value in islice(steps, max_steps):
        values.append(value)
        if len(values) > 5 and values[-6] - value < tolerance:
            return point
    return point


def minimize_loss(objective: Objective, start: Floats, tolerance: float, max_steps: int) -> Floats:
    """Minimise a positive loss, until three steps together gain less than the share `tolerance`."""
    point, (value, gradient) = start, objective(start)
    steps = _descend(objective, start, value, gradient, 1 / max(1.0, _norm(gradient)), 8, 0.3, 20)
    values = deque([value], maxlen=4)
    for point, value in islice(steps, max_steps):
        values.append(value)
        if values[0] - value <= tolerance * value:
            return point
    return point


def _descend(
    objective: Objective,
    point: Floats,
    value: float,
    gradient: Floats,
    scale: float,
    memory: int,
    cut: float,
    max_cuts: int,
    plateaus: bool = False,
) -> Iterator[tuple[Floats, float]]:
    """Yield each new point and its value, for as long as backtracking by `cut` finds a lower one.

    `scale` is the first guess at the inverse curvature. `plateaus` adds two safeguards for
    objectives that flatten out far from their minimum.
    """
    history: History = deque(maxlen=memory)
    while True:
        step = _quasi_newton_step(gradient, history, scale)
        # On a plateau, the quadratic model would throw the point to overflow.
        if plateaus and (length := _norm(step)) > (limit := _norm(point)):
            step *= limit / length
        for _ in range(max_cuts):
            if not (slope := _dot(gradient, step)) < 0:
                return
            next_value, next_gradient = objective(point + step)
            if next_value < value + SUFFICIENT_GAIN * slope:
                break
            step *= cut
        else:
            return
        change = next_gradient - gradient
        point, value, gradient = point + step, next_value, next_gradient
        yield point, value
        curvature, size = _dot(step, change), _dot(change, change)
        if curvature > 0 and size > 0:
            history.append((step, change, curvature))
            scale = curvature / size
        elif plateaus:
            # The slope is steepening, so the quadratic model is wrong and its steps are too short.
            history.clear()
            scale *= 2


def _quasi_newton_step(gradient: Floats, history: History, scale: float) -> Floats:
    """The two-loop recursion of Nocedal (1980)."""
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    direction *= scale
    for step, change, curvature in history:
        direction += (shares.pop() - _dot(change, direction) / curvature) * step
    return direction


def _dot(left: Floats, right: Floats) -> float:
    return float(np.vdot(left, right))


def _norm(array: Floats) -> float:
    return _dot(array, array) ** 0.5
