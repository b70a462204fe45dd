"""A fitted model in words."""

import html
import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from eca_core.estimator.guess import Guess
from eca_core.model.fitted import FittedModel, RunInfo
from eca_core.model.span import Span
from eca_core.pipeline import params_in_words
from eca_core.review.samples import NO_TARGET
from eca_core.storage import holds_training_rows
from eca_core.tables import name_some
from eca_core.targets.naming import score_text
from eca_core.targets.scorers import shown

WIDTH = 96
NAMES_SHOWN = 8
STOPS = {
    "interrupted": "The search was interrupted, so this is the best so far.",
    "settled": "The search stopped early: the folds could not tell further candidates apart.",
}


def as_text(estimator: BaseEstimator) -> str:
    model = estimator.record_
    steps = [
        textwrap.fill(words, WIDTH, initial_indent=f"  {step:<14}", subsequent_indent=" " * 16)
        for step, words in _steps(model).items()
    ]
    remarks = [textwrap.fill(remark, WIDTH) for remark in _remarks(estimator)]
    lead = [textwrap.fill(sentence, WIDTH) + "\n" for sentence in _expectation(estimator)]
    return "\n".join([*lead, _heading(model), *steps, "", *remarks])


def several_as_text(parts: Mapping[str, BaseEstimator]) -> str:
    """The error to expect of each target, and then the summary of each."""
    width = max(map(len, parts)) + 2
    lines = [f"A model of {len(parts)} targets:"]
    lines += [f"  {name:<{width}}{_in_one_line(part)}" for name, part in parts.items()]
    sections = (f"{name}\n{'-' * len(name)}\n{part.summary()}" for name, part in parts.items())
    return "\n\n".join(["\n".join(lines), *sections])


def _in_one_line(estimator: BaseEstimator) -> str:
    model: FittedModel = estimator.record_
    guess = Guess.of(estimator)
    doubt = "; not clearly better than guessing" if guess and not guess.is_beaten else ""
    return f"{_corrected_score(model) or 'See below'}{doubt}"


def as_html(estimator: BaseEstimator) -> str:
    model = estimator.record_
    cell = 'style="text-align: left"'
    steps = "".join(
        f"<tr><th {cell}>{step}</th><td {cell}>{html.escape(words)}</td></tr>"
        for step, words in _steps(model).items()
    )
    remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in _remarks(estimator))
    lead = "".join(f"<p><b>{html.escape(sentence)}</b></p>" for sentence in _expectation(estimator))
    # The classes keep a notebook from reading dollar signs in a name as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{lead}<p><b>{_heading(model)}</b></p>'
        f"<table>{steps}</table>{remarks}</div>"
    )


def _heading(model: FittedModel) -> str:
    seconds = model.run.seconds
    return f"The best pipeline of {len(model.history):,}, found in {seconds:.1f} s:"


def _steps(model: FittedModel) -> dict[str, str]:
    config = model.best_config
    steps = {"columns": model.run.structure} if model.run.structure else {}
    if chain := config["pretreatments"]:
        steps["pretreatments"] = " > ".join(_plugin(**step) for step in chain)
    if branches := config.get("branches"):
        steps["joined with"] = " and ".join(_plugin(**step) for step in branches)
    if span := Span.of(model.best_pipeline):
        steps["range"] = f"only {span}"
    steps["features"] = _features(config, model.run.features, span)
    for kind in (key.removesuffix("_params") for key in config if key.endswith("_params")):
        steps[kind] = _plugin(config[kind], config[f"{kind}_params"])
    if dimensions := config["n_components"]:
        steps["transform"] += f", to {dimensions} dimension{'s' * (dimensions > 1)}"
    function = config["target"]
    target = model.run.target, function and f"fitted as its {function}"
    if any(target):
        steps["target"] = ", ".join(filter(None, target))
    return steps


def _plugin(name: str, params: dict[str, Any]) -> str:
    return f"{name} ({params_in_words(params)})" if params else name


def _features(config: dict[str, Any], total: int, span: Span | None) -> str:
    names = config["features"]
    if config["pretreatments"]:
        best = f"the best {config['n_features']:,} by {config['ranking']}"
        every = "those of that range" if span else "all"
        return f"{best if config['ranking'] else every}, after pretreatment"
    if len(names) == total:
        return "those of that range" if span else f"all {total:,}"
    how = f", the best by {config['ranking']}" if config["ranking"] else ""
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return f"{len(names):,} of {total:,}{how}: {', '.join(names[:NAMES_SHOWN])}{more}"


def _remarks(estimator: BaseEstimator) -> list[str]:
    model: FittedModel = estimator.record_
    remarks = [_scores(model)]
    if leaks := model.columns.leaks_:
        remarks.insert(
            0,
            f"These columns give the target away: {name_some(leaks)}. Unless they are known "
            "before it is, the scores mean nothing: drop them, and fit again.",
        )
    if len(baselines := model.baselines):
        listed = ", ".join(
            f"{_baseline(model, row)} {_score(model, row.score)}" for _, row in baselines.iterrows()
        )
        remarks.append(f"Baselines on the same folds: {listed}.")
    remarks += _rows(model.run, estimator.set_aside_["reason"])
    if unused := model.columns.unused_:
        remarks.append(
            f"Left out, since new samples may lack them: {name_some(unused, NAMES_SHOWN)}. To use "
            "one that is no target, name it in always_use."
        )
    if ids := model.columns.true_ids():
        remarks.append(f"Left out as IDs, unless always_use names them: {name_some(ids)}.")
    if len(model.members) > 1:
        remarks.append(f"Predictions come from an ensemble of {len(model.members)} pipelines.")
    if measuring := model.run.measuring:
        features = name_some(model.selected_features, NAMES_SHOWN)
        remarks.append(f"{measuring} Its features are {features}.")
    if holds_training_rows(estimator):
        remarks.append("The model holds training rows. Share it only with those who may see them.")
    else:
        remarks.append("The model holds the labels, but no training rows.")
    if failed := model.history["status"].isin(["error", "crash"]).sum():
        remarks.append(f"Candidates that failed: {failed:,}. The history gives each cause.")
    if point := model.run.operating_point:
        remarks.append(
            f"It predicts {model.positive_label!r} from a probability of {model.threshold:.3g}. "
            f"Out of fold, that has a sensitivity of {point.sensitivity:.3f} and a specificity "
            f"of {point.specificity:.3f}."
        )
    if stop := STOPS.get(model.run.stop_reason):
        remarks.append(stop)
    return remarks


def _rows(info: RunInfo, aside: pd.Series) -> list[str]:
    """What the review of the training rows changed."""
    remarks = []
    if lacking := (aside == NO_TARGET).sum():
        remarks.append(
            f"Rows that lack this target, and so had no part in its search: {lacking:,}."
        )
    if len(aside := aside[aside != NO_TARGET]):
        told = "; ".join(f"row {row!r} ({why})" for row, why in aside.head(NAMES_SHOWN).items())
        more = f"; and {len(aside) - NAMES_SHOWN:,} more" * (len(aside) > NAMES_SHOWN)
        remarks.append(
            f"Set aside: {told}{more}. The model and its scores, the corrected one too, cover the "
            f"other {info.rows:,} rows. To learn from every row, pass keep_rows=True."
        )
    if info.groups_found:
        remarks.append(
            f"Replicates were found: the {info.rows:,} rows are of {info.groups:,} "
            "specimens, and no fold splits a specimen."
        )
    return remarks


def _expectation(estimator: BaseEstimator) -> list[str]:
    """The corrected score, which a model from before there was one lacks, beside a guess's."""
    model: FittedModel = estimator.record_
    if model.adaptation is not None:
        return [*model.adaptation.in_words(), "The search below was for the old instrument."]
    sentences = _corrected(model)
    if guess := Guess.of(estimator):
        verdict = "" if guess.is_beaten else "The model is not clearly better than guessing. "
        sentences.append(
            f"{verdict}On the search's folds{', and weighted alike' * model.run.weighted}, a "
            f"constant guess scores {_score(model, guess.score)}."
        )
    return sentences


def _corrected_score(model: FittedModel) -> str | None:
    if model.corrected_score is None or model.corrected_interval is None:
        return None
    name, sign = _score_name(model), shown(model.run.scoring, 1.0)[1]
    low, high = (_score(model, bound) for bound in model.corrected_interval[:: int(sign)])
    return (
        f"Corrected {name}: {_score(model, model.corrected_score)} (95% interval {low} to {high})"
    )


def _corrected(model: FittedModel) -> list[str]:
    if (score := _corrected_score(model)) is None:
        return []
    info = model.run
    rows = "new rows that are weighted alike" if info.weighted else "new rows"
    meaning = f"This is the score to expect on {rows}."
    if "threshold" in model.out_of_fold:
        meaning = f"This is the score to expect on {rows}, at the threshold."
    elif info.operating_point:  # An early file's score is as it was stored.
        meaning = "This is for the most probable label; predict uses the threshold instead."
    return [f"{score}. {info.caveat or meaning}"]


def _scores(model: FittedModel) -> str:
    name = _score_name(model) + " without the threshold" * (model.threshold is not None)
    advice = "use nested_estimate or eca fit --nested"
    if model.was_weighted:
        advice = "score rows that the model never saw, with their weights"
    return (
        f"The best pipeline's cross-validated {name}, {_score(model, model.best_score)}, is "
        f"optimistic, because the same folds chose it. For a score to publish, {advice}."
    )


def _score_name(model: FittedModel) -> str:
    return "weighted " * model.run.weighted + shown(model.run.scoring, 1.0)[0]


def _baseline(model: FittedModel, row: pd.Series) -> str:
    """Its learner, after any pretreatments, and any transform that the portfolio forced on it."""
    before = [row["pretreatments"], row["transform"] * (row["transform"] != "identity")]
    learner = row[model.target_type.learner]
    return f"{learner} after {' > '.join(filter(None, before))}" if any(before) else learner


def _score(model: FittedModel, score: float) -> str:
    return score_text(model.run.scoring, score)
