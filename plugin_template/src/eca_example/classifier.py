import numpy as np

from eca_core import Classifier, Real, argument
from eca_core.numerics import Floats, Indices, squared_distances


class ShrunkenCentroids(Classifier):
    """Nearest shrunken centroids: class means pulled to the overall mean, feature by feature.

    Parameters
    ----------
    threshold : float, default=0.5
        How far they are pulled, in standard errors.

    References
    ----------
    Tibshirani, Hastie, Narasimhan and Chu (2002). Diagnosis of multiple cancer types by shrunken
    centroids of gene expression. PNAS 99(10).
    """

    family = "gaussian"
    exportable = True

    threshold: float = argument(0.5, Real(0, 4), least=0)

    def _fit(self, X: Floats, y: Indices) -> None:
        sizes, overall = np.bincount(y), X.mean(axis=0)
        means = np.array([X[y == label].mean(axis=0) for label in range(len(sizes))])
        spread = np.sqrt(((X - means[y]) ** 2).sum(axis=0) / max(len(X) - len(sizes), 1))
        self.scale_ = np.maximum(spread + np.median(spread), 1e-12)
        pull = self.threshold * np.sqrt(1 / sizes - 1 / len(X))[:, None] * self.scale_
        self.centroids_ = means - np.clip(means - overall, -pull, pull)
        self.log_priors_ = np.log(sizes / len(X))

    def _scores(self, X: Floats) -> Floats:
        distances = squared_distances(X / self.scale_, self.centroids_ / self.scale_)
        return self.log_priors_ - distances / 2
