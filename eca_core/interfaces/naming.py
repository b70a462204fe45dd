"""The names of the columns that a step gives."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted


def input_names(given: Any, count: int) -> np.ndarray:
    """The names of so many input columns: those `given`, or else "x0" and so on."""
    names = numbered("x", count) if given is None else np.array(given, dtype=object)
    if len(names) != count:
        raise ValueError(
            f"input_features should have length equal to the {count} columns at fit, not "
            f"{len(names)}."
        )
    return names


def numbered(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number}" for number in range(count)], dtype=object)


class NamesOutput:
    """Gives a preprocessor or a transform scikit-learn's `get_feature_names_out`."""

    def get_feature_names_out(self: Any, input_features: Any = None) -> np.ndarray:
        """The input's names where columns stay what they were, and otherwise such as "pca0"."""
        check_is_fitted(self)
        known = getattr(self, "feature_names_in_", None)
        if not (input_features is None or known is None or np.array_equal(input_features, known)):
            raise ValueError("input_features is not equal to feature_names_in_.")
        names = input_names(input_features if known is None else known, self.n_features_in_)
        # Only the output itself tells its width for certain.
        with np.errstate(all="ignore"):
            rows = np.linspace(1, 2, 2 * len(names)).reshape(2, -1)
            width = self._transform(rows).shape[1]
        own = self._names_out(names)
        if own is not None and len(own) == width:
            return np.array(own, dtype=object)
        return numbered(self._prefix, width)

    @property
    def _prefix(self) -> str:
        return type(self).__name__.lower()

    def _names_out(self: Any, names: np.ndarray) -> np.ndarray | None:
        """The names of the output, if they follow from those of the input."""
        if hasattr(self, "get_support"):
            return names[self.get_support()]
        return names if self.keeps_columns else None
