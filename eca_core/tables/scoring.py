"""scikit-learn's two `score` methods, for labels as their owner has them."""

from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from eca_core.tables.alignment import aligned
from eca_core.tables.labels import as_classes


class ScoresLabels(ClassifierMixin):
    """A classifier that finds each row's label by its pandas ID, however the label is spelled."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on `X` of the labels `y`."""
        y, sample_weight = aligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, as_classes(y, getattr(self, "classes_", ())), sample_weight)


class ScoresAmounts(RegressorMixin):
    """A regressor that finds each row's amount by its pandas ID."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination on `X` of the amounts `y`."""
        return super().score(X, *aligned(X, y=y, sample_weight=sample_weight))
