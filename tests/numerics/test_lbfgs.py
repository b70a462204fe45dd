import numpy as np
from scipy.optimize import rosen, rosen_der

from eca_plugins._fitting.lbfgs import minimize, minimize_loss


def test_the_curved_valley_of_rosenbrock_is_followed_to_its_end():
    found = minimize(lambda x: (rosen(x), rosen_der(x)), np.array([-1.2, 1, -1.2]), 1e-12, 200)
    np.testing.assert_allclose(found, 1, atol=1e-4)


def test_the_shape_and_precision_are_those_of_the_start():
    start = np.ones((3, 2), dtype=np.float32)
    found = minimize(lambda x: (float(np.sum((x - 3) ** 2)), 2 * (x - 3)), start, 1e-6, 50)
    np.testing.assert_allclose(found, 3 * start, rtol=1e-4, strict=True)


def test_a_start_without_slope_is_kept():
    start = np.ones(4)
    np.testing.assert_array_equal(minimize(lambda x: (0.0, 0 * x), start, 1e-6, 50), start)


def test_a_positive_loss_is_minimised_from_zero():
    found = minimize_loss(lambda x: (1 + rosen(x), rosen_der(x)), np.zeros(6), 1e-14, 200)
    np.testing.assert_allclose(found, 1, atol=1e-5)
