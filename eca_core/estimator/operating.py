"""A search's model at the sensitivity or the specificity that the user asked for."""

from typing import NamedTuple, Self, cast

from eca_core.estimator.arguments import Arguments
from eca_core.numerics import Floats, Indices
from eca_core.search.ensemble.correction import Correction
from eca_core.search.finish import SearchResult
from eca_core.targets import Classes, OperatingPoint, Output, Target
from eca_core.targets.classes.calibration import sharpen


class Operating(NamedTuple):
    """The `output` with its threshold, the `rates` that it reaches, and the score that it has.

    The predictions of the `correction` are calibrated, as the threshold takes them.
    """

    output: Output
    rates: dict[str, float]
    correction: Correction

    @classmethod
    def of(cls, result: SearchResult, arguments: Arguments) -> Self | None:
        """None unless the estimator's `arguments` ask for a rate."""
        target, selection = cast(Classes, result.problem.target), result.selection
        if (point := point_of(arguments, target)) is None:
            return None
        _, rows, predictions = selection.correction
        held_out = sharpen(predictions, selection.blend.exponent)
        output, rates = target.operating_at(point, held_out, rows)

        def score(predictions: Floats, rows: Indices, table: object) -> float:
            calibrated = sharpen(predictions, selection.blend.exponent)
            return target.score_at(output.threshold, calibrated, rows, table)

        return cls(output, rates, selection.corrected(score)._replace(predictions=held_out))


def point_of(arguments: Arguments, target: Target) -> OperatingPoint | None:
    """The rate that an estimator's arguments ask for, if any."""
    sensitivity, specificity = arguments.get("sensitivity"), arguments.get("specificity")
    return OperatingPoint.of(sensitivity, specificity, target.outputs)
