"""The ways to adapt a model, given what the user has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.adaptation import maps
from eca_core.adaptation.evidence import Evidence, Rows
from eca_core.adaptation.source import SourceModel
from eca_core.model.covariation import Covariation
from eca_core.model.ensemble import Ensemble
from eca_core.model.features import split_at_features, steps_reading
from eca_core.model.profile import Profile
from eca_core.model.transfer import AffineMap, Transfer
from eca_core.numerics import Floats

PIECEWISE = "piecewise direct standardisation"
REMOVAL = "removing the directions in which the instruments differ"
MATCHING = "matching each feature's location and scale"
MATCHING_COUNTS = "matching each feature's mean count"


class FittedMember(NamedTuple):
    """A fitted pipeline, with its entry in the recipe and its row in the table of members."""

    pipeline: Pipeline
    recipe: dict[str, Any]
    listing: dict[Any, Any]


class Fitted(NamedTuple):
    """Members whose weighted mean is corrected by this slope and these offsets."""

    members: list[FittedMember]
    slope: float = 1.0
    offsets: Sequence[float] = ()


@dataclass(frozen=True, eq=False)
class Candidate(ABC):
    """One way to make a model from the `source` and some evidence; `method` is its name."""

    source: SourceModel
    method: str

    @property
    def remembers(self) -> bool:
        """Whether it keeps anything that was learned from the old labels."""
        return True

    @abstractmethod
    def fit(self, evidence: Evidence) -> Fitted:
        """The model from this evidence."""

    @abstractmethod
    def scores(self, folds: Sequence[Evidence], matrix: Floats) -> list[Floats]:
        """For each fold, the scores of the model from it for these typed rows."""

    def _scores_of(self, fitted: Fitted, features: Floats, is_limited: bool = False) -> Floats:
        """For rows that have passed the members' steps up to the features.

        Only plain means blend into one ensemble, so the limits on members and on the sign are off.
        """
        record, members = self.source.record, fitted.members
        pipelines = [
            Pipeline(split_at_features(own.pipeline)[0].steps[-1:] + _tail(own)) for own in members
        ]
        recipe = record.recipe | {"members": [own.recipe for own in members]}
        recipe |= {} if is_limited else {"sign": 0, "reach": None}
        ensemble = Ensemble.of(record.target_type, pipelines, recipe)
        blend = ensemble.blend._replace(slope=fitted.slope, offsets=fitted.offsets)
        return self.source.corrector.scores(ensemble._replace(blend=blend).predict_typed(features))


@dataclass(frozen=True, eq=False)
class Unchanged(Candidate):
    """The old ensemble."""

    @cached_property
    def old(self) -> Fitted:
        record, blend = self.source.record, self.source.record.ensemble.blend
        parts = record.pipelines, record.recipe["members"], record.members.to_dict("records")
        return Fitted([*map(FittedMember, *parts)], blend.slope, blend.offsets)

    def fit(self, evidence: Evidence) -> Fitted:
        return self.old

    def scores(self, folds: Sequence[Evidence], matrix: Floats) -> list[Floats]:
        return [self._scores_of(self.old, matrix)] * len(folds)

    def as_it_is(self, matrix: Floats) -> Floats:
        """The scores of the very predictions that the model gives."""
        return self._scores_of(self.old, matrix, is_limited=True)

    def apart(self, matrix: Floats) -> float:
        """How far the members' scores usually lie from each other."""
        alone = [self._scores_of(Fitted([member]), matrix) for member in self.old.members]
        return float(np.ptp(np.median(np.array(alone) - alone[0], axis=1)))


@dataclass(frozen=True, eq=False)
class Mapped(Unchanged):
    """The old ensemble, behind a map that is learned for the measured columns."""

    learn: Callable[[SourceModel, Rows], AffineMap]

    def fit(self, evidence: Evidence) -> Fitted:
        read, members = self.source.read, []
        step = Transfer(self._mapping(evidence, read), read).fit()
        for pipeline, recipe, listing in self.old.members:
            head, tail = split_at_features(pipeline)[0], steps_reading(pipeline, read)
            steps = [*head.steps, (free_name(pipeline), step), *tail.steps]
            words = f"{self.method} > {listing['pipeline']}"
            members.append(FittedMember(Pipeline(steps), recipe, listing | {"pipeline": words}))
        return self.old._replace(members=members)

    def scores(self, folds: Sequence[Evidence], matrix: Floats) -> list[Floats]:
        mapped = np.vstack([self.applied(fold, matrix) for fold in folds])
        return np.split(self._scores_of(self.old, mapped), len(folds))

    def applied(self, evidence: Evidence, matrix: Floats) -> Floats:
        """Typed rows, after the map from this evidence."""
        return self._mapping(evidence, np.arange(matrix.shape[1]))(matrix)

    def _mapping(self, evidence: Evidence, columns: np.ndarray) -> AffineMap:
        places = np.searchsorted(columns, self.source.measured)
        return maps.among(self.learn(self.source, evidence.new), places, len(columns))


def mapped_candidates(source: SourceModel, new: Rows) -> Iterator[Mapped]:
    """With pairs, the maps that they teach; otherwise, the one that any rows teach."""
    are_counts, mapped = source.record.structure == "counts", partial(Mapped, source)
    if not len(source.measured) or source.record.profile is None:
        return
    if are_counts:
        yield mapped(MATCHING_COUNTS, partial(_matching, maps.matching_counts))
    if new.is_paired.any():
        yield mapped(PIECEWISE if source.is_signal else "a regression for each feature", _piecewise)
        yield mapped(REMOVAL, _removal)
    else:
        yield mapped(MATCHING, partial(_matching, maps.matching))


def free_name(pipeline: Pipeline) -> str:
    """For one more `Transfer` in a pipeline, which may have been adapted before."""
    return f"transfer_{1 + sum(isinstance(step, Transfer) for _, step in pipeline.steps)}"


def _tail(member: FittedMember) -> list[tuple[str, Any]]:
    return split_at_features(member.pipeline)[1].steps


def _both(source: SourceModel, new: Rows) -> tuple[Floats, Floats]:
    pairs = new[new.is_paired]
    return pairs.paired[:, source.measured], pairs.matrix[:, source.measured]


def _moments(source: SourceModel) -> tuple[Floats, Floats]:
    """The mean and the spread of the measured columns on the old instrument."""
    profile = source.record.profile
    assert isinstance(profile, Profile)
    places = np.searchsorted(profile.columns, source.measured)
    return profile.reference[places], profile.spread[places]


def _piecewise(source: SourceModel, new: Rows) -> AffineMap:
    return maps.piecewise(*_both(source, new), maps.HALF_WINDOW * source.is_signal)


def _removal(source: SourceModel, new: Rows) -> AffineMap:
    record, (mean, spread) = source.record, _moments(source)
    known = record.covariation
    if known is None and record.novelty is not None and record.profile is not None:
        known = Covariation.recall(record.novelty, record.profile)
    if known is None:
        independent = np.empty((0, len(mean))), np.where(spread > 0, spread, 1)
        return maps.oblique_removal(*_both(source, new), mean, *independent)
    return maps.oblique_removal(*_both(source, new), mean, known.patterns, known.noise)


def _matching(match: Callable[..., AffineMap], source: SourceModel, new: Rows) -> AffineMap:
    mean, spread = _moments(source)
    if new.is_paired.any():
        old, rows = _both(source, new)
        return match(rows, maps.centered(old)[0], spread, 0.0)
    return match(new.matrix[:, source.measured], mean, spread, source.doubt(new.count()))
