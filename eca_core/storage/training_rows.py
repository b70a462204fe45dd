"""Which training data a file holds: what is left out of it, and whether rows remain."""

import inspect
from collections.abc import Iterable, Mapping
from copy import copy
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from eca_core.global_state import ignoring_warnings
from eca_core.interfaces import FeatureTransform

OWN_PACKAGES = ("eca_core", "eca_plugins")
# ECA's own classes keep training rows under these names or set `keeps_rows_`; a test checks that.
ROW_FIELDS = {"rows", "rows_"}

# The modules and classes of scikit-learn that are known to keep only parameters and statistics.
ROW_FREE = {
    *("_loss", "calibration", "compose", "covariance", "discriminant_analysis", "dummy"),
    *("ensemble", "feature_extraction", "feature_selection", "frozen", "isotonic", "linear_model"),
    *("metrics", "mixture", "model_selection", "multiclass", "naive_bayes", "neural_network"),
    *("pipeline", "preprocessing", "random_projection", "tree", "utils"),
    *("FactorAnalysis", "FastICA", "IncrementalPCA", "NMF", "PCA", "TruncatedSVD"),
    *("LinearSVC", "LinearSVR", "NearestCentroid", "NeighborhoodComponentsAnalysis"),
    *("KMeans", "MissingIndicator", "RBFSampler", "SimpleImputer"),
}

CONTAINERS = (list, tuple, set, Mapping)
DATA_PACKAGES = ("builtins", "numpy", "pandas", "pathlib")
# Longer text may be a model in a library's own format.
LONGEST_NAME = 200


def without_embedding(transform: FeatureTransform) -> FeatureTransform:
    """A copy that lacks `embedding_`, unless the transform needs it to place new rows.

    For `identity`, and for a projection at full rank, `embedding_` is the whole training table.
    """
    if "embedding_" not in vars(transform):
        return transform
    lean = copy(transform)
    del lean.embedding_
    return transform if _reads_embedding(lean) else lean


def _reads_embedding(lean: FeatureTransform) -> bool:
    cls = type(lean)
    if _package(cls) in OWN_PACKAGES:
        return False
    outside = (base for base in cls.__mro__ if _package(base) not in OWN_PACKAGES)
    methods = [m for base in outside for m in vars(base).values() if inspect.isfunction(m)]
    if any("embedding_" in inspect.unwrap(method).__code__.co_names for method in methods):
        return True
    try:
        # A helper function may read it instead.
        with ignoring_warnings(), np.errstate(all="ignore"):
            lean.transform(np.ones((1, lean.n_features_in_)))
    except Exception:
        return True
    return False


def holds_training_rows(model: Any) -> bool:
    """Whether the file of a fitted model, or of one of its steps, may hold training rows.

    Rows count even if they were rescaled or embedded. The answer is exact for ECA's own steps.
    It is True for an outside class unless that is known to hold none, declares `keeps_rows =
    False`, or has no array that is large enough. The labels, and the two coordinates of each row
    in the estimator's `embedding_`, are in every file and do not count.
    """
    # By identity, which also ends the search in an object that contains itself.
    seen: dict[int, Any] = {}

    def search(thing: Any, size: _Size) -> bool:
        if isinstance(thing, str | Number) or id(thing) in seen:
            return False
        seen[id(thing)] = thing
        if not _is_object(thing):
            return any(search(part, size) for part in _parts(thing))
        if (declared := _declared(thing)) is not None:
            return declared
        fields = _stored_fields(thing)
        if "n_features_in_" in fields:
            few = max(2, len(fields.get("classes_", ())), fields.get("n_components_", 0))
            size = _Size(fields["n_features_in_"], few)
        return _has_rows(type(thing), fields, size) or search(fields, size)

    return search(model, _Size())


def _declared(thing: Any) -> bool | None:
    if getattr(thing, "keeps_rows_", False):
        return True
    author = next((cls for cls in type(thing).__mro__ if "keeps_rows" in vars(cls)), None)
    # ECA's own word does not cover what an older file holds, or what an outside subclass adds.
    if author is None or _package(author) in OWN_PACKAGES:
        return None
    declared = vars(author)["keeps_rows"]
    return declared if isinstance(declared, bool) else None


class _Size(NamedTuple):
    """The number of a step's features, and that of its classes or components."""

    features: int = 0
    few: int = 2


def _stored_fields(thing: Any) -> dict[str, Any]:
    if isinstance(thing, FeatureTransform):
        thing = without_embedding(thing)
    try:
        state = thing.__getstate__()
    except Exception:  # Then it cannot be saved either, which `save` explains.
        state = None
    return state if isinstance(state, dict) else {"state": state}


def _has_rows(cls: type, fields: dict[str, Any], size: _Size) -> bool:
    """Whether an object's own fields may hold rows. Objects among them are judged separately."""
    if any(getattr(fields[name], "ndim", 0) == 2 for name in ROW_FIELDS & fields.keys()):
        return True
    if _package(cls) in OWN_PACKAGES:
        return False
    is_estimator = hasattr(cls, "get_params")
    if _package(cls) == "sklearn":
        is_unfitted = is_estimator and not any(name.endswith("_") for name in fields)
        return not is_unfitted and ROW_FREE.isdisjoint({cls.__module__.split(".")[1], cls.__name__})
    settings = inspect.signature(cls).parameters if is_estimator else ()
    return not all(_is_summary(fields[name], size) for name in fields if name not in settings)


def _is_summary(value: Any, size: _Size) -> bool:
    """Whether a value has at most one number for each feature and each class or component."""
    if isinstance(value, str | bytes | bytearray):
        return len(value) <= LONGEST_NAME
    if isinstance(value, CONTAINERS):
        inner = size if len(value) <= size.few else size._replace(features=0)
        is_short = len(value) <= size.few or len(value) == size.features
        return is_short and all(_is_summary(part, inner) for part in _parts(value))
    if isinstance(value, type) or (_is_object(value) and not issparse(value)):
        return True
    long_axes = [length for length in getattr(value, "shape", ()) if length > size.few]
    return long_axes in ([], [size.features]) and all(_is_summary(p, size) for p in _parts(value))


def _is_object(thing: Any) -> bool:
    """Whether it is an instance with fields, rather than plain data, a class or a function."""
    is_data = isinstance(thing, CONTAINERS) or _package(type(thing)) in DATA_PACKAGES
    return not (is_data or isinstance(thing, type) or inspect.isroutine(thing))


def _parts(data: Any) -> Iterable[Any]:
    if isinstance(data, np.ndarray) and data.dtype == object:
        return data.flat
    if isinstance(data, Mapping):
        return data.values()
    return data if isinstance(data, CONTAINERS) else ()


def _package(cls: type) -> str:
    return cls.__module__.partition(".")[0]
