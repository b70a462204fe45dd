"""`adapt`: from the user's arguments to the new model."""

import copy
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.utils.validation import check_is_fitted

from eca_core.adaptation.evidence import Evidence, TooFewRowsError
from eca_core.adaptation.outcome import adapted
from eca_core.adaptation.pairs import ids_of
from eca_core.adaptation.refits import with_whole_signal
from eca_core.adaptation.source import SourceModel
from eca_core.estimator import SearchEstimator, join_targets
from eca_core.global_state import ignoring_warnings, keeping_warning_filters, limiting_threads
from eca_core.tables import as_table, warn_of_data
from eca_core.tables.targets import as_targets


@keeping_warning_filters()
def adapt(
    model: SearchEstimator,
    X_new: Any,
    y_new: ArrayLike | None = None,
    paired: Any = None,
    training: tuple[Any, ...] | None = None,
    *,
    groups: ArrayLike | None = None,
) -> Any:
    """A new fitted model for another instrument, season or cohort. The old one is unchanged.

    The candidates follow from what is given, and leaving the model alone is always one. They are
    blended by how well each predicts the new samples when those are left out in turn. The result's
    `adaptation_` and `summary` say what was done, and what error to expect.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Fitted, or loaded from a file. Of several targets, each is adapted.
    X_new : array or DataFrame
        Rows from the new instrument, as `predict` takes them.
    y_new : array-like, optional
        Their labels or amounts, with NaN or None where one is unknown. They allow a correction of
        bias and slope, or of the probabilities. With neither these nor pairs, each feature's
        location and scale is matched, which assumes a like mix of classes or range of amounts.
    paired : array or DataFrame, optional
        The same samples on the old instrument: row for row, or some of them by their IDs. They
        allow piecewise direct standardisation, and removing the directions in which the two differ.
    training : (X, y), (X, y, groups) or (X, y, groups, sample_weight), optional
        What the model was fitted on, which allows a refit.
    groups : array-like, optional
        The specimen of each new row. By default, replicates are found from the IDs and the rows.

    Returns
    -------
    ECAClassifier or ECARegressor

    Raises
    ------
    ValueError
        If the rows are too few, a table lacks columns, a class is unknown or pairs do not match.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from eca_core import ECARegressor, adapt
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = ECARegressor(max_evaluations=1, random_state=0).fit(X[:300], y[:300])
    >>> moved = adapt(model, X[300:320], y[300:320] + 200)
    >>> moved.adaptation_.after > moved.adaptation_.before
    True
    """
    if not isinstance(model, SearchEstimator):
        raise TypeError(
            f"adapt takes a fitted ECAClassifier or ECARegressor, not a {type(model).__name__}. "
            "`load` opens a model's file."
        )
    check_is_fitted(model)
    if training is not None and not (
        isinstance(training, tuple | list) and len(training) in (2, 3, 4)
    ):
        raise TypeError("Give the training table with its labels, as training=(X, y).")
    if isinstance(paired, tuple):
        raise TypeError(
            "paired is one table: the samples of X_new, as the old instrument has them."
        )
    parts = model.targets_
    if len(parts) == 1:
        return _adapt_one(model, X_new, y_new, paired, training, groups)
    new, old, models = _by_target(parts, X_new, y_new), {}, {}
    if training is not None:
        X, y, *rest = training
        old = {name: (X, own, *rest) for name, own in _by_target(parts, X, y).items()}
    too_few = {}
    for name, part in parts.items():
        try:
            models[name] = _adapt_one(part, X_new, new.get(name), paired, old.get(name), groups)
        except TooFewRowsError as error:
            models[name], too_few[name] = _twin(part), f"While adapting {name!r}: {error}"
        except ValueError as error:
            raise ValueError(f"While adapting {name!r}: {error}") from error
    # A lab may have new references for only some of its analytes.
    if len(too_few) == len(parts):
        raise ValueError(next((too_few[name] for name in new), too_few[name]))
    for name, reason in too_few.items():
        warn_of_data(f"The model of {name!r} is still that of the old instrument. {reason}")
    return _twin(model).adopt_parts(models)


def reading_whole_signal(model: Any) -> Any:
    """A copy that tells a file's reader all the columns that a refit could use."""
    parts = model.targets_.items()
    return join_targets(
        {
            n: _twin(own).adopt(with_whole_signal(SourceModel(own.record_)).record)
            for n, own in parts
        }
    )


def _by_target(parts: dict[str, Any], X: Any, y: Any) -> dict[Any, pd.Series]:
    """The column of each target that any row has."""
    if y is None:
        return {}
    return dict(as_targets(y, as_table(X), list(parts)).dropna(axis=1, how="all").items())


def _adapt_one(model: Any, X: Any, y: Any, paired: Any, training: Any, groups: Any) -> Any:
    start, ids = time.perf_counter(), pd.DataFrame(index=model.row_ids_)
    source = narrow = SourceModel(model.record_, ids_of(ids))
    if training is not None:
        tables = [as_table(own) for own in (X, training[0], paired) if own is not None]
        source = with_whole_signal(source, tables)
    # With one thread, the result does not depend on the number of cores.
    plainly = config_context(transform_output="default", enable_metadata_routing=False)
    with limiting_threads(1), plainly:
        evidence = Evidence.of(source, X, y, paired, training, groups)
        with ignoring_warnings(), np.errstate(all="ignore"):
            record = adapted(model, source, narrow, evidence)
    for caution in evidence.cautions:
        warn_of_data(caution)
    assert record.adaptation is not None
    facts = replace(record.adaptation, seconds=time.perf_counter() - start)
    return _twin(model).adopt(replace(record, adaptation=facts), ids)


def _twin(model: Any) -> Any:
    twin = copy.copy(model)
    twin.client = model.client
    return twin
