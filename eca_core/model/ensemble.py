"""The fitted pipelines that predict together."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from numbers import Number
from typing import Any, NamedTuple, Self

from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.model.join import Join
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.transfer import Transfer
from eca_core.numerics import Floats, in_blocks
from eca_core.targets import Blend, Target


class Ensemble(NamedTuple):
    """Pipelines that start with the same step, and how their kind of target blends them."""

    target: type[Target]
    pipelines: Sequence[Pipeline]
    blend: Blend

    @classmethod
    def of(cls, target: type[Target], pipelines: Sequence[Pipeline], recipe: Mapping) -> Self:
        """The ensemble of a recipe's members, once they are fitted."""
        weights, exponents = ([m[key] for m in recipe["members"]] for key in ("weight", "exponent"))
        limits = recipe.get("sign", 0), recipe.get("reach")
        blend = Blend(weights, exponents, recipe["floor"], recipe["exponent"], *limits)
        return cls(target, pipelines, blend)

    def predict(self, X: Any) -> Floats:
        """The blended predictions for the rows of a table."""
        with config_context(transform_output="default"):
            return self.predict_typed(self.pipelines[0].steps[0][1].transform(X))

    def predict_typed(self, rows: Any) -> Floats:
        """The same, for what the pipelines' common first step gives."""
        steps = (step for pipeline in self.pipelines for _, step in pipeline.steps)
        widths = [len(step.center_) for step in steps if isinstance(step, Join)]
        # A join may be hundreds of times as wide as the table.
        return in_blocks(self._blended, rows, max(widths)) if widths else self._blended(rows)

    def _blended(self, rows: Any) -> Floats:
        return self.target.blend(self.blend, self._learners_and_inputs(rows))

    def _learners_and_inputs(self, rows: Any) -> Iterator[tuple[Any, Any]]:
        """The steps are applied one by one, as a Pipeline's checks outweigh them on a few rows."""
        chains = [_pretreatments_of(pipeline) for pipeline in self.pipelines]
        pretreated: dict[tuple | None, Floats] = {}
        for position, pipeline in enumerate(self.pipelines):
            # Each member gets a copy, since a first step may work in place.
            X, steps = rows.copy(), [step for _, step in pipeline.steps[1:]]
            for step, key in zip_longest(steps[:-1], chains[position]):
                X = pretreated[key] if key in pretreated else step.transform(X)
                if key is not None and any(key in later for later in chains[position + 1 :]):
                    pretreated[key] = X
            yield steps[-1], X


def _pretreatments_of(pipeline: Pipeline) -> list[tuple]:
    """A key for each step up to the last pretreatment.

    All members were fitted on the same rows with the same seed, so steps with equal keys are equal.
    An adapted model's members share the maps that come before those.
    """
    keys: list[tuple] = []
    for slot, step in pipeline.steps[1:]:
        if isinstance(step, Transfer):
            keys.append((tuple(keys[-1:]), id(step.mapping)))
            continue
        settings = tuple(vars(step.plugin).items()) if isinstance(step, Pretreat) else ()
        is_plain = all(isinstance(value, Number | str | None) for _, value in settings)
        if not (is_plain and isinstance(step, Arrange | Pretreat)):
            break
        keys.append((tuple(keys[-1:]), slot, type(getattr(step, "plugin", None)), settings))
    return keys
