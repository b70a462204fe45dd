"""The model that is adapted, and what it remembers of the old instrument."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from eca_core.model.covariation import Covariation
from eca_core.model.features import positions_of, split_at_features, typed_features
from eca_core.model.fitted import FittedModel
from eca_core.model.novelty import Novelty
from eca_core.model.pretreatment import Arrange
from eca_core.model.profile import Profile
from eca_core.model.steps import feature_names
from eca_core.model.structure import Structure
from eca_core.numerics import Floats, Indices
from eca_core.tables import Table
from eca_core.targets.correction import Corrector

# In standard errors: how much lower than an ordinary row's the new rows' mean novelty must be.
SHIFTED = 3.0


@dataclass(frozen=True)
class SourceModel:
    """A fitted model's `record`, and the `ids` of its training rows if it still has them."""

    record: FittedModel
    ids: pd.Index | None = None

    @cached_property
    def corrector(self) -> Corrector:
        return self.record.target_type.corrector_type(self.record.classes, self.record.out_of_fold)

    @cached_property
    def names(self) -> np.ndarray:
        return feature_names(split_at_features(self.record.best_pipeline)[0])

    @property
    def categorical(self) -> tuple[int, ...]:
        return split_at_features(self.record.best_pipeline)[0][-1].categorical_

    @cached_property
    def read(self) -> Indices:
        """The positions of the features that the model reads."""
        return positions_of(self.record.selected_features, self.names)

    @cached_property
    def block(self) -> Indices:
        """The positions of all that the instrument measures, in the order of any signal.

        Categories and covariates are not among them: a cohort may truly be older.
        """
        record = self.record
        if record.profile is not None and len(record.profile.block):
            return record.profile.block
        steps = (step for pipeline in record.pipelines for _, step in pipeline.steps)
        arranged = next((step for step in steps if isinstance(step, Arrange)), None)
        given = *record.recipe.get("always_use", ()), *record.columns.origin_.get("covariates", ())
        others = *self.categorical, *positions_of(given, self.names)
        others += () if arranged is None else arranged.structure.others
        return np.setdiff1d(np.arange(len(self.names)), others)

    @cached_property
    def measured(self) -> Indices:
        """Those of the `block` that the model reads."""
        return self.block[np.isin(self.block, self.read)]

    @property
    def is_signal(self) -> bool:
        return self.record.structure == "ordered"

    @property
    def outputs(self) -> int:
        return self.corrector.truth(self.record.out_of_fold["label"][:1]).shape[1]

    @property
    def keeps_rows(self) -> bool:
        return self.record.recipe.get("keep_rows", False)

    def doubt(self, samples: int) -> float:
        """The variance of so many new samples' mean less the training mean, over that of one."""
        return 1 / samples + 1 / (self.record.run.groups or self.record.run.rows)

    def labels(self, truth: Floats) -> np.ndarray:
        return replace(self.record.output, threshold=None).labels(truth)

    def typed(self, table: Table, name: str) -> Floats:
        """The features of the table that the user gave under this `name`."""
        try:
            return typed_features(self.record.best_pipeline, table)
        except ValueError as error:
            raise ValueError(f"{name} does not suit the model. {error}") from error

    def finds_shifted(self, matrix: Floats, specimens: Indices) -> bool:
        """Whether the rows are more novel than ordinary ones, by Mann and Whitney's test.

        Another mix of classes, or a narrower range of amounts, is no shift.
        """
        if self.record.novelty is None:
            return True
        p_values = pd.Series(self.record.novelty(matrix)).groupby(specimens).mean()
        variance = (1 / len(p_values) + 1 / len(self.record.novelty.scores)) / 12
        # A handful of samples cannot reach the limit, however novel they are.
        return bool(p_values.mean() < max(0.5 - SHIFTED * variance**0.5, 0.1))

    def summed_up(self, matrix: Floats) -> "SourceModel":
        """With the profile of these typed rows of the old instrument, for the features now read."""
        structure = Structure.of(self.record.structure, self.block, len(self.names))
        given = matrix, self.read, structure, self.categorical
        profile = Profile.learn(*given, np.zeros(len(matrix), dtype=np.intp))
        if (old := self.record.profile) is not None:
            association = np.zeros(len(self.names), np.float32)
            association[old.columns] = old.association
            profile = replace(profile, curves=old.curves, curve_strata=old.curve_strata)
            profile = replace(profile, association=association[self.read])
        novelty = self.record.novelty and Novelty.learn(*given)
        covariation = Covariation.learn(matrix, profile)
        record = replace(self.record, profile=profile, covariation=covariation, novelty=novelty)
        return replace(self, record=record)


def reading(record: FittedModel, features: Iterable[str]) -> FittedModel:
    """A copy of the model that asks a table for these features."""
    columns, wanted = copy(record.columns), list(features)
    columns.require(wanted)

    def renewed(pipeline: Any) -> Pipeline:
        return Pipeline([("columns", columns), *pipeline.steps[1:]])

    return replace(
        record,
        columns=columns,
        selected_features=wanted,
        pipelines=[*map(renewed, record.pipelines)],
        best_pipeline=renewed(record.best_pipeline),
    )
