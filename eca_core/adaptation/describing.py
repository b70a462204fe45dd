"""Makes a model's intervals, novelty and profile describe the new instrument."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc
from scipy.stats import truncnorm

from eca_core.adaptation.candidates import Unchanged
from eca_core.adaptation.source import SourceModel
from eca_core.adaptation.weighing import MethodWeighing
from eca_core.model.fitted import FittedModel
from eca_core.model.intervals import Intervals
from eca_core.model.sketch import Sketch

# From so many labelled samples on, their own residuals give the intervals.
ENOUGH_RESIDUALS = 40
# The degrees of freedom that a change takes from the samples, as a bias and a slope do.
FITTED = 2
# So large a share of the errors is more than twice the usual one; and the level of that test.
LARGE_ERRORS, CHANCE = 0.05, 0.01


def for_new_rows(source: SourceModel, weighing: MethodWeighing, is_changed: bool) -> FittedModel:
    """The `source` has the adapted members already. What has not shifted stays as it is."""
    record, new = source.record, weighing.evidence.new
    labelled = new[new.is_labelled]
    if record.intervals is not None:
        record = replace(
            record, intervals=_intervals(record.intervals, source, weighing, is_changed)
        )
    if is_changed and len(labelled):
        labels = source.labels(labelled.truth)
        record = _covering(record, labels)
        record = replace(record, sketch=Sketch.learn(labelled.matrix, source.read, labels))
    if not weighing.is_shifted:
        return record
    has_classes = len(labelled) == len(new) and record.classes is not None
    classes, novelty = new.truth.argmax(axis=1) if has_classes else None, record.novelty
    return replace(
        record,
        novelty=novelty and novelty.moved_to(new.matrix, classes, new.specimens),
        profile=record.profile and record.profile.moved_to(new.matrix, source.categorical),
    )


def _covering(record: FittedModel, labels: np.ndarray) -> FittedModel:
    """With the new amounts in its calibrated range, and no limit at zero that they cross."""
    if (limits := record.calibrated_range) is None or (intervals := record.intervals) is None:
        return record
    low, high = float(min(limits[0], labels.min())), float(max(limits[1], labels.max()))
    if low < 0 < high:
        intervals = replace(intervals, least=-np.inf, most=np.inf)
        record = replace(record, intervals=intervals, recipe=record.recipe | {"sign": 0})
    return replace(record, target_range=(low, high))


def _intervals(
    old: Intervals, source: SourceModel, weighing: MethodWeighing, is_changed: bool
) -> Intervals:
    """Of a few samples, the error that they show beyond the old model's is added to that."""
    if not len(weighing.rows):
        return _after_matching(old, source, weighing) if weighing.is_shifted else old
    measured, predicted, shares = weighing.truth[:, 0], weighing.held_out[:, 0], weighing.shares
    samples, errors, usual = (
        round(shares.sum()),
        predicted - measured,
        old.typical_errors(predicted),
    )
    if not (is_changed or weighing.is_shifted):
        large = round(shares[np.abs(errors) > 2 * usual].sum())
        if bdtrc(large - 1, samples, LARGE_ERRORS) > CHANCE:
            return old
    if weighing.has_labels and samples >= ENOUGH_RESIDUALS:
        own = Intervals.learn(measured, predicted, weighing.specimens)
        return replace(own, least=min(own.least, old.least), most=max(own.most, old.most))
    # Without labels, the errors are those against the old model, which has its own on top.
    excess = np.average(errors**2 - weighing.has_labels * usual**2, weights=shares)
    return old.widened(max(float(excess), 0), samples - FITTED * is_changed)


def _after_matching(old: Intervals, source: SourceModel, weighing: MethodWeighing) -> Intervals:
    """The two means differ by chance, and whatever else sets the predictions apart is error.

    An error that varies between samples shows only as more variance in the predictions, where
    chance can hide it. So it is the mean of all that the rows leave possible, under a flat prior.
    """
    new, earlier = weighing.evidence.new, source.record.out_of_fold
    predicted = Unchanged(source, "").as_it_is(new.matrix)
    labels, usual, doubt = earlier["label"], earlier["prediction"].var(), source.doubt(new.count())
    bias = (predicted.mean() - labels.mean()) ** 2 + labels.var() * doubt
    lost = max(usual**0.5 - predicted.std(), 0) ** 2
    gained, chance = predicted.var() - usual, usual * np.sqrt(2 * doubt)
    hidden = truncnorm.mean(-gained / chance, np.inf, gained, chance) if chance else gained
    return old.widened(float(bias + lost + hidden), new.count())
