"""Small tables with an amount for each row."""

import numpy as np
import pytest

TALL, WIDE = (70, 6), (24, 40)
shapes = pytest.mark.parametrize("shape", [TALL, WIDE], ids=["tall", "wide"])


def table(rows, features, noise=0.3):
    """Correlated, standardised features, amounts that follow three of them, and new rows."""
    rng = np.random.default_rng(0)
    mixing = np.eye(features) + rng.normal(size=(features, features)) / features**0.5
    points = rng.normal(size=(rows + 30, features)) @ mixing
    points = (points - points[:rows].mean(axis=0)) / points[:rows].std(axis=0)
    amounts = 10 + points[:rows, :3] @ [3, -2, 1] + noise * rng.normal(size=rows)
    return points[:rows], amounts, points[rows:]


def spectra(rows=40, features=120):
    """Mixtures of overlapping peaks with almost no noise, the first one's amount, and new rows."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-((np.linspace(0, 1, features) - rng.random((8, 1))) ** 2) / 0.05)
    shares = rng.random((rows + 10, 8))
    points = shares @ peaks + 1e-5 * rng.normal(size=(rows + 10, features))
    return points[:rows], shares[:rows, 0], points[rows:]
