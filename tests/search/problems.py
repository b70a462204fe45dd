"""Small tables, and a search that is quick on them."""

import numpy as np
from sklearn.datasets import make_classification

from eca_core import ECAClassifier

QUICK = {
    "preprocessors": ["identity", "standardize"],
    "transforms": ["identity", "pca", "lda"],
    "classifiers": ["knn", "naive_bayes", "kernel_ridge"],
}


def quick(**arguments):
    return ECAClassifier(**QUICK | {"max_evaluations": 30, "cv": 3, "random_state": 0} | arguments)


def blobs(rows=90, features=8, classes=3, seed=0, **options):
    """The first three columns are the informative ones."""
    X, y = make_classification(
        rows,
        features,
        n_informative=3,
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=1,
        shuffle=False,
        random_state=seed,
        **options,
    )
    order = np.random.default_rng(seed).permutation(rows)
    return X[order], y[order]


def without_times(history):
    return history.drop(columns=["seconds", "elapsed"])
