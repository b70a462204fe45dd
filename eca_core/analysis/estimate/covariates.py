"""What the other columns add to those of `always_use`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eca_core.analysis.estimate.result import NestedEstimate
from eca_core.analysis.estimate.sites import over_sites
from eca_core.analysis.results.intervals import Design
from eca_core.analysis.runs.experiment import Experiment, LabelledRows
from eca_core.targets import Fold
from eca_core.targets.measures import UNDEFINED, Measure

# A few columns need no more candidates than the standard methods and the learned start.
MOST_CANDIDATES = 24
STEP = 1e-6


def covariate_rows(experiment: Experiment, folds: list[Fold]) -> LabelledRows | None:
    """The rows with only the columns of `always_use`; None if those are none, or all."""
    names = pd.Index(experiment.typed.columns.names_)
    is_kept = names.isin(experiment.options.always_use)
    if is_kept.all() or not is_kept.any():
        return None
    rows, positions = experiment.rows, experiment.typed.columns.given_positions()[is_kept]
    table = pd.DataFrame(rows.X).iloc[:, positions].set_axis(names[is_kept], axis="columns")
    probe = experiment.target.of(rows.y, rows.groups)
    probe.check_scorer(folds, table=table)
    if probe.needs_model:
        experiment.warn(
            "The columns of always_use are not scored alone, since the scorer needs other columns "
            "or the model itself."
        )
        return None
    return replace(rows, X=table)


def covariate_arguments(experiment: Experiment) -> dict[str, Any]:
    """The search keeps its learners, but no step that was meant for the measurements."""
    return {
        "structure": "table",
        "preprocessors": "standardize",
        "transforms": "identity",
        "max_features": None,
        "max_evaluations": min(
            experiment.options.max_evaluations or MOST_CANDIDATES, MOST_CANDIDATES
        ),
    }


def added_value(together: NestedEstimate, alone: NestedEstimate, margin: float) -> pd.DataFrame:
    """See `NestedEstimate.added_value`. The `margin` is that of the difference in the score."""

    def differences(rows: pd.DataFrame) -> dict[str, Measure]:
        first, second = together.measures(rows), alone.measures(alone.out_of_fold.loc[rows.index])
        return {name: difference(first[name], second[name]) for name in first}

    rows, confidence = together.out_of_fold, together.confidence
    if together.site_column:
        figures = over_sites(rows, together.site_column, differences, confidence).to_numpy()
    else:
        design = Design.of(rows, together.test_to_train)
        figures = np.array([design.paired(own, confidence) for own in differences(rows).values()])
    table = pd.DataFrame(figures, together.metrics.index, ["difference", "low", "high"])
    table.insert(0, "alone", alone.overall["value"])
    table.insert(1, "together", together.overall["value"])
    if together.score_metric is None:
        gain = together.score - alone.score
        table.loc["score"] = alone.score, together.score, gain, gain - margin, gain + margin
    return table


def difference(first: Measure, second: Measure) -> Measure:
    """The first less the second, both of the same rows and as they are shown."""
    if not np.isfinite([first.value, second.value]).all():
        return UNDEFINED
    (value, influence), (other, others) = _as_shown(first), _as_shown(second)
    own = Measure(value - other, influence - others)
    if first.weights is None or np.abs(own.influence).max() > STEP * first.weights.max():
        return own
    # Two models that agree on all these rows may yet differ: the margin is the rule of three's.
    at = first.weights.argmax()
    unseen = np.where(np.arange(len(influence)) == at, 1.5 * first.weights[at], 0)
    return own._replace(influence=unseen)


def _as_shown(measure: Measure) -> tuple[float, np.ndarray]:
    """The value and the influences on the scale that people read, by the delta method."""
    if measure.shown is np.asarray:
        return measure.value, measure.influence
    value, beside = measure.shown(measure.value + np.array([0, STEP]))
    return value, measure.influence * (beside - value) / STEP
