"""The one figure that a model's page opens with: the most trustworthy that there is."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.evaluation import Evaluation
from eca_core.analysis.report.context import score_name
from eca_core.analysis.results.kinds import adaptation_mark
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.results.validation import Validation
from eca_core.estimator import SearchEstimator
from eca_core.estimator.guess import Guess
from eca_core.model.fitted import FittedModel

# A test on fewer samples says less than cross-validation does.
FEWEST_TESTED = 10


class Claim(NamedTuple):
    """A score as text, with any `interval` and `guess`, and whether that guess `is_beaten`."""

    name: str
    value: str
    interval: str = ""
    confidence: float = 0.95
    guess: str = ""
    is_beaten: bool = True

    @classmethod
    def of_model(cls, estimator: SearchEstimator) -> Self:
        """Its corrected score or, failing that, its best pipeline's."""
        model, guess = estimator.record_, Guess.of(estimator)
        shown = ScoreFormat.of(model.run.as_dict())
        score = model.best_score if model.corrected_score is None else model.corrected_score
        interval = shown.bounds(model.corrected_interval) if model.corrected_interval else ""
        claim = cls(score_name(model.run.as_dict()), shown.text(score), interval)
        if guess is None:
            return claim
        return claim._replace(guess=shown.text(guess.score), is_beaten=guess.is_beaten)

    @classmethod
    def of_test(cls, result: Validation) -> Self:
        """An estimate's own score, or else the metric by which a guess is judged."""
        info, output, rows = result.run_info, result.output, result.predictions
        is_by_metric = output.judges_better(rows, info["scoring"])
        if isinstance(result, NestedEstimate) and not (is_by_metric or result.site_column):
            shown, constant = ScoreFormat.of(info), info.get("constant_score")
            figures = shown.text(result.score), shown.bounds(result.interval)
            claim = cls(score_name(info), *figures, result.confidence)
            if constant is None:
                return claim
            is_beaten = result.interval[0] > constant
            return claim._replace(guess=shown.text(constant), is_beaten=is_beaten)
        metric, guess, is_beaten = output.guess(rows, info["scoring"], result.overall["low"])
        values = (*result.overall.loc[metric].to_numpy(), guess)
        value, low, high, constant = (output.metric_value(metric, own) for own in values)
        interval = f"{low} to {high}" * (low != high)
        name = output.metric_name(metric)
        return cls(name, value, interval, result.confidence, constant, bool(is_beaten))


def is_about(model: FittedModel, result: object) -> bool:
    """Whether an included result is of this model or, if it is an estimate, of its search."""
    info, run = getattr(result, "run_info", {}), model.run
    facts: dict[str, Any] = {"task": run.task}
    if isinstance(result, NestedEstimate):
        if model.was_weighted:  # Its searches had no weights.
            return False
        # A search that is repeated is not adapted, so its score is that of the old instrument.
        facts |= {"features": model.columns.n_features_in_, "adapted": adaptation_mark(model)}
    elif isinstance(result, Evaluation):
        facts |= {"seed": run.seed, "training_rows": run.rows, "adapted": adaptation_mark(model)}
    else:
        facts |= {"seed": run.seed, "rows": run.rows}
    is_named_alike = not (run.target and info.get("target")) or run.target == info["target"]
    own = {"task": "classification"} | info
    return is_named_alike and all(own.get(key) == value for key, value in facts.items())


def best_test(results: Iterable[object]) -> Validation | None:
    """The largest sound test on new samples or, failing that, a sound nested estimate."""
    sound = [own for own in results if isinstance(own, Validation) and _is_sound(own)]
    return max(sound, key=lambda own: (isinstance(own, Evaluation), _tested(own)), default=None)


def _is_sound(result: Validation) -> bool:
    """Neither training rows nor strange ones were tested, and a guess could have been wrong."""
    info = result.run_info
    if info.get("cautions") or info.get("copied_rows") or result.predictions["label"].nunique() < 2:
        return False
    return isinstance(result, NestedEstimate) or _tested(result) >= FEWEST_TESTED


def _tested(result: Validation) -> int:
    return result.predictions["row"].nunique()
