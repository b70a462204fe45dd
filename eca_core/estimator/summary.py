"""A fitted model in words."""

import html
import textwrap
from typing import Any

from eca_core.search.configuration import params_in_words

WIDTH = 96
NAMES_SHOWN = 8


def as_text(model: Any) -> str:
    steps = [
        textwrap.fill(words, WIDTH, initial_indent=f"  {step:<14}", subsequent_indent=" " * 16)
        for step, words in _steps(model).items()
    ]
    remarks = [textwrap.fill(remark, WIDTH) for remark in _remarks(model)]
    return "\n".join([_heading(model), *steps, "", *remarks])


def as_html(model: Any) -> str:
    cell = 'style="text-align: left"'
    steps = "".join(
        f"<tr><th {cell}>{step}</th><td {cell}>{html.escape(words)}</td></tr>"
        for step, words in _steps(model).items()
    )
    remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in _remarks(model))
    # The classes keep a notebook from reading dollar signs in a name as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_heading(model)}</b></p>'
        f"<table>{steps}</table>{remarks}</div>"
    )


def _heading(model: Any) -> str:
    seconds = model.run_info_["seconds"]
    return f"The best pipeline of {len(model.history_):,}, found in {seconds:.1f} s:"


def _steps(model: Any) -> dict[str, str]:
    config = model.best_config_
    steps = {"features": _features(config, model.run_info_["features"])}
    for kind in (key.removesuffix("_params") for key in config if key.endswith("_params")):
        params = params_in_words(config[f"{kind}_params"])
        steps[kind] = f"{config[kind]} ({params})" if params else config[kind]
    if dimensions := config["n_components"]:
        steps["transform"] += f", to {dimensions} dimension{'s' * (dimensions > 1)}"
    return steps


def _features(config: dict[str, Any], total: int) -> str:
    names = config["features"]
    if len(names) == total:
        return f"all {total:,}"
    how = f", the best by {config['ranking']}" if config["ranking"] else ""
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return f"{len(names):,} of {total:,}{how}: {', '.join(names[:NAMES_SHOWN])}{more}"


def _remarks(model: Any) -> list[str]:
    remarks = [
        f"Cross-validated {model.run_info_['scoring']}: {model.best_score_:.3f}. This score is "
        "optimistic, because the same folds chose the pipeline. For one to publish, use "
        "nested_estimate or eca fit --nested."
    ]
    if len(baselines := model.baselines_):
        listed = ", ".join(f"{_baseline(row)} {row.score:.3f}" for row in baselines.itertuples())
        remarks.append(f"Baselines on the same folds: {listed}.")
    if len(model.ensemble_) > 1:
        remarks.append(f"Predictions come from an ensemble of {len(model.ensemble_)} pipelines.")
    if failed := model.history_["status"].isin(["error", "crash"]).sum():
        remarks.append(f"Candidates that failed: {failed:,}. The history gives each cause.")
    if model.run_info_["stop_reason"] == "interrupted":
        remarks.append("The search was interrupted, so this is the best so far.")
    return remarks


def _baseline(row: Any) -> str:
    """Its classifier, and the transform if the portfolio forced one on it."""
    return row.classifier + f" after {row.transform}" * (row.transform != "identity")
