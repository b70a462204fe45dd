"""The candidates that are fitted anew, on the training rows and the new ones together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.adaptation import maps
from eca_core.adaptation.candidates import Candidate, Fitted, FittedMember, Unchanged, free_name
from eca_core.adaptation.evidence import Evidence, Rows
from eca_core.adaptation.source import SourceModel, reading
from eca_core.model.features import split_at_features
from eca_core.model.steps import Screen, SelectFeatures
from eca_core.model.structure import find_structure
from eca_core.model.transfer import Transfer
from eca_core.numerics import Floats
from eca_core.pipeline import Portfolio, Problem, refit_member
from eca_core.search.space.baselines import STEADY_REFITS
from eca_core.tables import Table
from eca_core.tables.messages import collecting_data_warnings

POOLED = "a refit that includes the new samples"
MOVED = "a refit with the old rows moved as the instruments differ"
PROJECTED = "a refit without the directions in which the instruments differ"
HEAVIEST_MEMBERS, MOST_REMOVED = 3, 8
# The refits may be so many, for each fold that a candidate of the first search finished.
SHARE_OF_FITS = 0.6


@dataclass(frozen=True, eq=False)
class Refitted(Candidate):
    """One `member`, with its own hyperparameters. The steps that use no labels stay as they are.

    So does its choice among the user's columns, since a new table need have no others.
    """

    member: FittedMember

    @cached_property
    def _parts(self) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
        """After the features, the steps that stay and those that are fitted anew."""
        steps = split_at_features(self.member.pipeline)[1].steps
        choosing = [at for at, (_, s) in enumerate(steps) if isinstance(s, Screen | SelectFeatures)]
        cut = choosing[0] if "arrange" in dict(steps) else choosing[-1] + 1
        return steps[:cut], steps[cut:]

    @property
    def remembers(self) -> bool:
        chose = self.member.recipe["features"] != "all"
        return chose and "arrange" not in dict(self._parts[0])

    def fit(self, evidence: Evidence) -> Fitted:
        assert evidence.training is not None
        steps = self._fitted_back(self._in_front(evidence.new), self._in_front(evidence.training))
        head, listing = split_at_features(self.member.pipeline)[0], self.member.listing
        listing = listing | {"pipeline": f"{self.method}: {listing['pipeline']}", "score": np.nan}
        pipeline = Pipeline([*head.steps, *self._parts[0], *steps])
        return Fitted([FittedMember(pipeline, self.member.recipe | {"weight": 1.0}, listing)])

    def scores(self, folds: Sequence[Evidence], matrix: Floats) -> list[Floats]:
        return [self._scores_of(self.fit(fold), matrix) for fold in folds]

    def _in_front(self, rows: Rows) -> Rows:
        """The rows after the steps that stay."""
        matrix, is_paired = rows.matrix, rows.is_paired
        matrix = np.vstack([matrix, rows.paired[is_paired]]) if is_paired.any() else matrix
        for _, step in self._parts[0]:
            matrix = step.transform(matrix)
        paired = np.full((len(rows), matrix.shape[1]), np.nan)
        paired[is_paired] = matrix[len(rows) :]
        return replace(rows, matrix=matrix[: len(rows)], paired=paired)

    def _fitted_back(self, new: Rows, old: Rows) -> list[tuple[str, Any]]:
        pairs, labelled, steps = new[new.is_paired], new[new.is_labelled], []
        differences = pairs.matrix - pairs.paired
        shift = maps.centered(differences)[0] * (self.source.record.structure != "counts")
        X = np.vstack([old.matrix + shift, labelled.matrix])
        y = self.source.labels(np.vstack([old.truth, labelled.truth]))
        weights = np.append(old.weights, labelled.weights)
        if self.method == MOVED:
            # Moved both ways, so that no difference is related to the labels by chance.
            moves = np.resize(maps.centered(differences)[1], X.shape)
            moves[len(old) :] = 0
            X, y, weights = np.vstack([X + moves, X - moves]), np.tile(y, 2), np.tile(weights, 2)
        if self.method == PROJECTED:
            rank = min((pairs.count() + 1) // 2, X.shape[1] // 4, MOST_REMOVED)
            removal = Transfer(maps.orthogonal_removal(differences, rank), np.arange(X.shape[1]))
            steps.append((free_name(self.member.pipeline), removal.fit()))
            X = removal.transform(X)
        back = Pipeline([(name, clone(step)) for name, step in self._parts[1]])
        weighted = {f"{back.steps[-1][0]}__sample_weight": weights} if np.ptp(old.weights) else {}
        return [*steps, *back.fit(X, y, **weighted).steps]


def refit_candidates(source: SourceModel, evidence: Evidence, folds: int) -> Iterator[Refitted]:
    """The steady pipelines and the heaviest members, as many as take less time than the search."""
    new, old, record = evidence.new, evidence.training, source.record
    possible = {POOLED: new.is_labelled.any(), PROJECTED: source.is_signal and new.is_paired.any()}
    if old is None or not (methods := [*filter(possible.get, possible)]):
        return
    members = sorted(Unchanged(source, "").old.members, key=lambda own: -own.recipe["weight"])
    steady = list(_steady_members(source, old))
    first = MOVED if PROJECTED in methods else POOLED
    refits = [Refitted(source, first, own) for own in steady]
    refits += [Refitted(source, methods[0], own) for own in members[:HEAVIEST_MEMBERS]]
    if PROJECTED in methods:
        # Without labels, the members are projected already.
        others = steady or members[: POOLED in methods]
        refits += [Refitted(source, PROJECTED, own) for own in others]
    yield from refits[: max(2, int(SHARE_OF_FITS * record.history["folds"].sum()) // (folds + 1))]


def with_whole_signal(source: SourceModel, tables: Sequence[Table] = ()) -> SourceModel:
    """Reading all of a signal, as the steady pipelines do, if they apply and the tables have it."""
    record = source.record
    if len(source.read) < len(source.names) and _steady_recipes(source):
        wide = replace(source, record=reading(record, source.names.tolist()))
        with suppress(ValueError), collecting_data_warnings():
            if not any(np.isnan(wide.typed(own, "")).all(axis=0).any() for own in tables):
                return wide
    return source


def _steady_recipes(source: SourceModel) -> list[dict[str, Any]]:
    """Those that keep to the plugins and the features that the user allowed."""
    record, learner = source.record, source.record.target_type.learner
    is_limited = record.run.limits is None or record.run.limits.max_features is not None
    is_covered = len(np.union1d(source.read, source.block)) == len(source.names)
    if is_limited or not is_covered or record.recipe["first_step"] is not None:
        return []
    allowed = set(zip(record.plugins["kind"], record.plugins["name"], strict=True))
    plain = dict.fromkeys(("screen", "ranking", "n_components", "rescale", "target"))
    plain |= {"exponent": 1.0, "features": "all", "n_features": len(source.names)}
    recipes = []
    for chain, (name, params) in STEADY_REFITS.get((record.run.task, record.structure), ()):
        steps = {"preprocessor": "identity", "transform": "identity", learner: name}
        if allowed >= {*steps.items(), *(("preprocessor", own) for own, _ in chain)}:
            settings = {f"{kind}_params": params if kind == learner else {} for kind in steps}
            pretreatments = [{"name": own, "params": arguments} for own, arguments in chain]
            recipes.append(plain | steps | settings | {"pretreatments": pretreatments})
    return recipes


def _steady_members(source: SourceModel, training: Rows) -> Iterator[FittedMember]:
    record, kind = source.record, source.record.target_type
    if len(source.read) < len(source.names) or not (recipes := _steady_recipes(source)):
        return
    others = np.setdiff1d(source.read, source.block).tolist()
    structure = find_structure(training.matrix, source.names.tolist(), others, record.structure)
    given = training.matrix, None, None, kind(source.labels(training.truth)), record.run.seed
    problem = Problem(record.columns, *given, structure, Portfolio(kind.learner))
    for recipe in recipes:
        words = " > ".join(
            [*(own["name"] for own in recipe["pretreatments"]), recipe[kind.learner]]
        )
        yield FittedMember(
            refit_member(problem, recipe), recipe, {"candidate": -1, "pipeline": words}
        )
