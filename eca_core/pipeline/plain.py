"""A configuration as the plain data of a history or a recipe, and the way back."""

from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.evolution import Categorical
from eca_core.model.steps import features_read
from eca_core.pipeline.chain import feature_names_of, refit
from eca_core.pipeline.configuration import Configuration
from eca_core.pipeline.portfolio import Choice, Portfolio, as_plain
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.stages import OptionStage, Refit, Stage, Values, stages_for
from eca_core.pipeline.stages.plugins import plain_arguments
from eca_core.registry import Kind, resolve_portfolio


def history_fields(configuration: Configuration, portfolio: Portfolio) -> dict[str, Any]:
    """The columns of the history that say what a candidate was."""
    settings = configuration.settings
    listings = (stage.listing(settings, portfolio) for stage in _options_last(portfolio))
    names, sizes, params = (
        {key: value for part in parts for key, value in part.items()}
        for parts in zip(*listings, strict=True)
    )
    return names | sizes | {"params": params}


def member_data(
    configuration: Configuration, pipeline: Pipeline, portfolio: Portfolio, full: bool = False
) -> dict[str, Any]:
    """See `best_config_`. If `full`, it has all hyperparameters, as `refit_member` needs them."""
    data: dict[str, Any] = {"features": features_read(pipeline).tolist()}
    for stage in _options_last(portfolio):
        data |= stage.to_recipe(configuration.settings, pipeline, portfolio, full)
    return data


def refit_member(problem: Problem, member: Values, steps: Values | None = None) -> Pipeline:
    """Fit a recipe's member on all rows. `steps` has what is no installed plugin, by name."""
    into = Refit(problem, feature_names_of(problem), partial(_admit, problem, steps or {}))
    settings: dict[Stage, Any] = {}
    for stage in stages_for(problem.portfolio.learner):
        settings[stage] = stage.from_recipe(member, settings, into)
    return refit(problem, Configuration.of(settings))


def _options_last(portfolio: Portfolio) -> list[Stage]:
    return sorted(stages_for(portfolio.learner), key=lambda stage: isinstance(stage, OptionStage))


def _admit(problem: Problem, steps: Values, kind: Kind, name: str, params: Values) -> Choice:
    try:
        (member,) = resolve_portfolio(kind, [steps.get(name, name)], task=problem.target.task)
    except ValueError as error:
        raise ValueError(f"{error} If it is your own, pass steps={{{name!r}: ...}}.") from None
    # Objects were only described: they are the member's own values, or among its choices.
    given = plain_arguments(member.prototype)
    changes = {key: value for key, value in params.items() if (key, value) not in given.items()}
    for key, variable in member.space.items():
        if isinstance(variable, Categorical) and key in changes:
            matches = (c for c in variable.choices if as_plain(c) == changes[key])
            changes[key] = next(matches, changes[key])
    choice = Choice(kind, repr((name, params)))
    problem.portfolio.members[kind][choice.name] = replace(
        member, prototype=member.build(**changes)
    )
    return choice
