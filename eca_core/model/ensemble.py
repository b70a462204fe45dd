"""The fitted pipelines that predict together."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.numerics import Floats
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
        return cls(
            target, pipelines, Blend(weights, exponents, recipe["floor"], recipe["exponent"])
        )

    def predict(self, X: Any) -> Floats:
        """The blended predictions for the rows of a table."""
        with config_context(transform_output="default"):
            rows = self.pipelines[0][0].transform(X)
            # Each member gets a copy, since a first step may work in place.
            return self.target.blend(self.blend, ((p[1:], rows.copy()) for p in self.pipelines))
