"""Judges the candidates by leaving out the new samples in turn, and blends the good ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from eca_core.adaptation.candidates import Candidate, Unchanged, mapped_candidates
from eca_core.adaptation.evidence import Evidence
from eca_core.adaptation.refits import Refitted, refit_candidates
from eca_core.adaptation.source import SourceModel
from eca_core.model.features import evenly
from eca_core.numerics import Floats, Indices
from eca_core.targets.amounts.output import bounded

FOLDS, FOLDS_WITH_REFITS = 10, 5
# Each fold predicts all rows that judge, so they are at most so many.
MOST_JUDGES = 400
# The log-likelihoods count by this share, and for at most so many samples. Candidates err in
# different ways, so a blend is better than the likeliest alone.
TEMPERING, MOST_SAMPLES = 0.35, 60
# A lesser weight, as a share of the largest, is not worth its members.
LEAST_WEIGHT = 0.15
# Of a larger ensemble the blend has one copy, or adapting again and again would multiply it.
MOST_COPIED = 25
# The gain in log-likelihood that a change must show if the rows look ordinary. If they do not, it
# is enough that the blend is not clearly worse, as a few noisy labels can show little.
CONVINCING, PLAUSIBLE = 3.0, -1.5


class Option(NamedTuple):
    """A candidate with or without a correction, and its `scores` for rows that were left out."""

    candidate: Candidate
    is_corrected: bool
    scores: Floats


@dataclass(frozen=True)
class MethodWeighing:
    """The rows with a label judge. Without any, the old model's answers for the pairs do.

    Attributes
    ----------
    is_shifted : bool
        Whether the new rows look unlike the old.
    """

    source: SourceModel
    evidence: Evidence
    is_shifted: bool

    @cached_property
    def alone(self) -> Unchanged:
        return Unchanged(self.source, "leaving the model alone")

    @property
    def has_labels(self) -> bool:
        return bool(self.evidence.new.is_labelled.any())

    @cached_property
    def rows(self) -> Indices:
        """The new rows that judge."""
        new = self.evidence.new
        return evenly(
            np.flatnonzero(new.is_labelled if self.has_labels else new.is_paired), MOST_JUDGES
        )

    @cached_property
    def truth(self) -> Floats:
        new = self.evidence.new[self.rows]
        return new.truth if self.has_labels else self._old_predictions(new.paired)

    @cached_property
    def absent(self) -> list:
        """Classes without a label. Learning from the others would tell the model they are gone."""
        return self.source.corrector.absent(self.truth) if self.has_labels else []

    @cached_property
    def specimens(self) -> Indices:
        return self.evidence.new.specimens[self.rows]

    @cached_property
    def shares(self) -> Floats:
        """The rows' weights, in which each specimen counts once."""
        return self.source.corrector.weights(
            self.truth, 1 / np.bincount(self.specimens)[self.specimens]
        )

    @cached_property
    def folds(self) -> Indices:
        """The fold of each row. The specimens are dealt out in the order of their labels."""
        _, first, codes = np.unique(self.specimens, return_index=True, return_inverse=True)
        order = np.lexsort(self.truth[first].T)
        count = FOLDS if self.evidence.training is None else FOLDS_WITH_REFITS
        return (np.argsort(order) % count)[codes]

    @cached_property
    def options(self) -> list[Option]:
        """Leaving alone comes first."""
        count, evidence = int(self.folds.max()) + 1, self.evidence
        folds = [evidence.without(self.specimens[self.folds == fold]) for fold in range(count)]
        candidates: list[Candidate] = [self.alone, *mapped_candidates(self.source, evidence.new)]
        candidates += [] if self.absent else refit_candidates(self.source, evidence, count)
        return [option for candidate in candidates for option in self._tried(candidate, folds)]

    @cached_property
    def before(self) -> Floats:
        """The old model's scores, had it not seen these rows."""
        scores = self.alone.as_it_is(self.evidence.new.matrix[self.rows])
        return self._unflattered(self.alone, scores)

    @cached_property
    def blended(self) -> Floats:
        """Each row's scores, by weights that its own fold had no say in."""
        scores, every = np.empty_like(self.truth), np.array([own.scores for own in self.options])
        for fold in np.unique(self.folds):
            held = self.folds == fold
            scores[held] = np.tensordot(self._weights(~held), every[:, held], 1)
        return scores

    @cached_property
    def weights(self) -> Floats:
        """Those of the `options`: all on leaving alone, unless there is reason for a change."""
        gain = self._loss(self.before) - self._loss(self.blended)
        needed = PLAUSIBLE if self.is_shifted else CONVINCING
        if gain * self.shares.sum() <= needed or self._is_as_before:
            return np.eye(len(self.options))[0]
        return self._weights(np.full(len(self.rows), True))

    @property
    def held_out(self) -> Floats:
        """The chosen model's scores for these rows, had it not seen them."""
        if self.weights[0] == 1:
            return self.before
        sign = self.source.record.recipe.get("sign", 0)
        return self.blended if (self.truth * sign < 0).any() else bounded(self.blended, sign)

    def correction(self, scores: Floats, rows: np.ndarray) -> tuple[float, Floats]:
        """The slope and the offsets for a candidate's scores, from some of the rows."""
        return self.source.corrector.fit(scores[rows], self.truth[rows], self.shares[rows])

    @property
    def _is_as_before(self) -> bool:
        """Ordinary rows with the usual error. Only a narrower model could gain on those."""
        corrector = self.source.corrector
        errors = corrector.errors(corrector.predictions(self.before), self.truth)
        is_usual = np.average(errors, weights=self.shares) <= corrector.training_error
        return bool(self.has_labels and is_usual and not self.is_shifted)

    def _tried(self, candidate: Candidate, folds: Sequence[Evidence]) -> Iterator[Option]:
        try:
            by_fold = candidate.scores(folds, self.evidence.new.matrix[self.rows])
        except Exception:
            # As in a search, a plugin that fails on these rows costs only its candidate.
            if candidate is self.alone:
                raise
            return
        plain = np.array(by_fold)[self.folds, np.arange(len(self.rows))]
        if not np.isfinite(by_fold).all():
            return
        yield Option(candidate, False, self._unflattered(candidate, plain))
        if isinstance(candidate, Refitted) or self.absent:
            return
        corrected = np.empty_like(plain)
        for fold, scores in enumerate(by_fold):
            slope, offsets = self.correction(scores, self.folds != fold)
            corrected[self.folds == fold] = slope * scores[self.folds == fold] + offsets
        yield Option(candidate, True, self._unflattered(candidate, corrected))

    def _unflattered(self, candidate: Candidate, scores: Floats) -> Floats:
        """The old model cannot forget a training sample, so what it gains is taken off."""
        seen = np.flatnonzero(self.evidence.seen[self.rows])
        if not (self.has_labels and candidate.remembers and len(seen)):
            return scores
        return self.source.corrector.worsened(scores, self.truth, seen, self._optimism)

    @cached_property
    def _optimism(self) -> float:
        """How much less the old model errs on its training rows. It may not err on them at all."""
        corrector, old, new = self.source.corrector, self.evidence.training, self.evidence.new
        if old is not None:
            known = old[evenly(np.arange(len(old)), MOST_JUDGES)]
            matrix = known.matrix
        else:
            known = new[self.evidence.seen & new.is_paired & new.is_labelled]
            matrix = known.paired
        fitted = corrector.errors(self._old_predictions(matrix), known.truth) if len(known) else 0
        return max(corrector.training_error - float(np.mean(fitted)), 0)

    def _old_predictions(self, matrix: Floats) -> Floats:
        return self.source.corrector.predictions(self.alone.as_it_is(matrix))

    def _loss(self, scores: Floats, rows: np.ndarray | slice = slice(None)) -> float:
        return self.source.corrector.loss(scores[rows], self.truth[rows], self.shares[rows])

    def _weights(self, rows: np.ndarray) -> Floats:
        """By the likelihood of these rows."""
        losses = np.array([self._loss(own.scores, rows) for own in self.options])
        samples = min(self.shares[rows].sum(), MOST_SAMPLES)
        weights = softmax(-TEMPERING * samples * losses)
        weights[weights < LEAST_WEIGHT * weights.max()] = 0
        if len(self.source.record.pipelines) > MOST_COPIED:
            copies = [own.candidate for own in self.options if isinstance(own.candidate, Unchanged)]
            best = copies[weights[: len(copies)].argmax()]
            weights[: len(copies)] *= [own is best for own in copies]
        return weights / weights.sum()
