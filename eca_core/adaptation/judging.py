"""The score before and after, from the new samples that were left out, and any new threshold."""

import math
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from eca_core.adaptation.weighing import MethodWeighing
from eca_core.estimator.operating import point_of
from eca_core.model.fitted import FittedModel, Rates
from eca_core.numerics import Floats, Indices
from eca_core.targets import Classes, Target
from eca_core.targets.scorers import name_of

CONFIDENCE, MOST_BLOCKS = 0.95, 20
NO_GAIN = (
    "These samples score no better after the change, but are too few to speak against it. Evaluate "
    "both models on more."
)


class Verdict(NamedTuple):
    """See `Adaptation`. The `threshold` and its `rates` are None unless it was set anew."""

    scoring: str | None = None
    before: float | None = None
    after: float | None = None
    interval: tuple[float, float] | None = None
    held_out: pd.DataFrame | None = None
    cautions: tuple[str, ...] = ()
    threshold: float | None = None
    rates: Rates | None = None

    def applied_to(self, record: FittedModel) -> FittedModel:
        """The record with the new threshold, if there is one."""
        if self.threshold is None:
            return record
        run = replace(record.run, operating_point=self.rates)
        return replace(record, threshold=self.threshold, run=run)


def verdict_of(estimator: Any, weighing: MethodWeighing, is_changed: bool) -> Verdict:
    """By the model's own score or, where these rows cannot give that, by the default one."""
    source, rows = weighing.source, np.arange(len(weighing.rows))
    record, labels = source.record, source.labels(weighing.truth)
    before, after = map(source.corrector.predictions, (weighing.before, weighing.held_out))
    # A target must know all classes, so those that no row has follow the rows.
    absent = np.array(weighing.absent, labels.dtype)
    y, groups = np.append(labels, absent), np.append(weighing.specimens, [-1] * len(absent))
    is_own = name_of(estimator.scoring) == record.run.scoring
    for scoring in estimator.scoring if is_own else record.run.scoring, None:
        try:
            target = record.target_type(y, groups.astype(np.intp), scoring, record.positive_label)
            if math.isfinite(old := target.score_at(record.threshold, before, rows, y[:, None])):
                break
        except Exception:  # A scorer of the user's may look inside the model, and fail in any way.
            continue
    verdict = Verdict(target.scoring, old)
    if is_changed and record.threshold is not None:
        verdict = _with_threshold(verdict, estimator, cast(Classes, target), after, rows)
    output = replace(record.output, threshold=verdict.threshold or record.threshold)
    score, interval = _estimate(target, output.threshold, after, rows)
    positions = weighing.evidence.new.positions[weighing.rows]
    held_out = pd.DataFrame({"row": positions, "label": labels, "prediction": output.labels(after)})
    if is_changed and score < old:
        verdict = verdict._replace(cautions=(NO_GAIN, *verdict.cautions))
    return verdict._replace(after=score, interval=interval, held_out=held_out)


def _with_threshold(
    verdict: Verdict, estimator: Any, target: Classes, held_out: Floats, rows: Indices
) -> Verdict:
    if (point := point_of(estimator.get_params(deep=False), target)) is None:
        return verdict
    sizes, needed = target.class_sizes(), math.ceil(point.level / (1 - point.level) - 1e-9)
    counted = sizes[(sizes.index == target.positive) == (point.rate == "sensitivity")]
    if counted.iloc[0] < needed or len(rows) < len(target.y):
        caution = (
            f"The threshold is the old one, so its {point.rate} may differ. To set it anew takes "
            f"{needed} new samples of the class {counted.index.tolist()[0]!r}, and some others."
        )
        return verdict._replace(cautions=(caution,))
    output, rates = target.operating_at(point, held_out, rows)
    return verdict._replace(threshold=output.threshold, rates=Rates(**rates))


def _estimate(
    target: Target, threshold: Any, predictions: Floats, rows: Indices
) -> tuple[float, tuple[float, float]]:
    """The score, and its interval by the jackknife over blocks of specimens."""

    def score(some: Indices) -> float:
        try:
            return target.score_at(threshold, predictions[some], some, target.y[:, None])
        except ValueError:  # The block held all rows of a class.
            return math.nan

    blocks = pd.factorize(cast(Indices, target.groups)[rows])[0] % MOST_BLOCKS
    others = np.array([score(rows[blocks != block]) for block in np.unique(blocks)])
    error = np.sqrt((len(others) - 1) * np.nanvar(others))
    middle, margin = score(rows), stdtrit(len(others) - 1, (1 + CONFIDENCE) / 2) * error
    low, high = target.widened(middle, (middle - margin, middle + margin), rows, CONFIDENCE, None)
    return middle, (float(low), float(high))
