"""No transform returns another's result, even where a few columns hold nearly all the variance."""

from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.datasets import load_wine

from tests.transforms.learners import EVERY_TRANSFORM, build

# ICA rotates the subspace of PCA by definition, and the weightings may keep the same columns.
# The others are left out for their time to import and compile.
LEFT_OUT = {"identity", "ica", "rfm", "ard", "umap", "autoencoder", "parametric_tsne"}
NAMES = [case.values[0] for case in EVERY_TRANSFORM if case.values[0] not in LEFT_OUT]


def tables():
    rng = np.random.default_rng(0)
    wine, cultivars = load_wine(return_X_y=True)
    labels, noise = np.arange(30) % 3, rng.normal(size=(30, 60))
    return {
        "one large column": (wine[::4], cultivars[::4]),
        "two large columns among many": (noise * np.append([300, 100], np.ones(58)), labels),
        "two strong factors": (rng.normal(size=(30, 2)) @ noise[:2] + 0.1 * noise, labels),
    }


@pytest.mark.parametrize("table", tables())
def test_no_two_transforms_span_the_same_subspace(table):
    X, y = tables()[table]
    embeddings = {name: build(name).fit(X, y).embedding_ for name in NAMES}
    centered = {name: points - points.mean(axis=0) for name, points in embeddings.items()}
    pairs = combinations(NAMES, 2)
    assert [
        (a, b) for a, b in pairs if subspace_angles(centered[a], centered[b]).max() < 1e-6
    ] == []
