"""A configuration as plain data, and the way back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.evolution import Categorical
from eca_core.model.pretreatment import Pretreat
from eca_core.model.skew import TransformedAmounts
from eca_core.model.steps import features_read
from eca_core.pipeline.chain import feature_names_of, refit
from eca_core.pipeline.configuration import (
    Choice,
    Configuration,
    Portfolio,
    Subset,
    is_pretreatment,
)
from eca_core.pipeline.slots import PRETREATMENTS
from eca_core.registry import Kind, Member, identify, resolve_portfolio
from eca_core.registry.member import paths_of
from eca_core.tables import name_some


def refit_member(problem, member, steps=None):
    return refit(problem, _configuration(problem, member, steps))


def history_fields(configuration, portfolio):
    params = {
        f"{slot}__{name}": as_plain(value)
        for slot, choice in configuration.choices()
        for name, value in portfolio.params(choice).items()
    }
    core = {
        "rescale__mode": configuration.get("rescale"),
        "target__function": configuration.get("target"),
    }
    params |= {name: setting for name, setting in core.items() if setting}
    return {
        "pretreatments": " > ".join(choice.name for choice in configuration.pretreatments),
        **{slot: c.name for slot, c in configuration.choices() if not is_pretreatment(slot)},
        "n_features": configuration.subset.size,
        "ranking": configuration.subset.ranking,
        "n_components": params.pop("transform__n_components", None),
        "params": params,
    }


def member_data(
    configuration: Configuration, pipeline: Pipeline, portfolio: Portfolio, full: bool = False
) -> dict[str, Any]:
    """See `best_config_`. If `full`, it also has the hyperparameters that were not searched."""
    config: dict[str, Any] = {
        "features": features_read(pipeline).tolist(),
        "pretreatments": [],
        "screen": configuration.get("screen"),
        "ranking": configuration.subset.ranking,
        "n_features": len(pipeline["features"].columns_),
    }
    for slot, choice in configuration.choices():
        name, params = choice.name, {k: as_plain(v) for k, v in portfolio.params(choice).items()}
        if slot == "transform":
            asked = params.pop("n_components", None)
            config["n_components"] = as_plain(
                asked and getattr(pipeline[slot], "n_components_", asked)
            )
        if full:
            name, params = in_full(name, params, _plugin_in(pipeline[slot]))
        if is_pretreatment(slot):
            config["pretreatments"].append({"name": name, "params": params})
        else:
            config |= {slot: name, f"{slot}_params": params}
    return config | {slot: configuration.get(slot) for slot in ("rescale", "target")}


def _plugin_in(step: Any) -> Any:
    if isinstance(step, Pretreat):
        return step.plugin
    return step.regressor if isinstance(step, TransformedAmounts) else step


def _configuration(problem, member, steps) -> Configuration:
    """One member as a search has it. The problem's portfolio gains exactly its plugins."""
    portfolio, chain = problem.portfolio, member.get("pretreatments", [])
    settings = {"rescale": member["rescale"], "target": member.get("target")}
    if chain:
        # Pretreated columns have no names, so they are ranked again.
        subset = Subset(member["n_features"] - len(problem.forced), ranking=member["ranking"])
        settings |= {"screen": member["screen"], "features": subset}
    else:
        settings["features"] = _subset(member["features"], feature_names_of(problem))
    plugins = {
        slot: (step["name"], step["params"])
        for slot, step in zip(PRETREATMENTS, chain, strict=False)
    }
    plugins |= {
        slot: (member[slot], member[f"{slot}_params"])
        for slot, kind in portfolio.slots
        if kind and slot in member
    }
    for slot, kind in portfolio.slots:
        if kind and slot in plugins:
            settings[slot] = choice = Choice(kind, repr(plugins[slot]))
            portfolio.members[kind][choice.name] = _member(
                steps, kind, *plugins[slot], problem.target.task
            )
    return portfolio.arrange(settings)


def _member(steps, kind: Kind, name: str, params: Mapping[str, Any], task: str) -> Member:
    try:
        (member,) = resolve_portfolio(kind, [(steps or {}).get(name, name)], task=task)
    except ValueError as error:
        raise ValueError(f"{error} If it is your own, pass steps={{{name!r}: ...}}.") from None
    # Objects were only described: they are the member's own values, or among its choices.
    given = _hyperparameters(member.prototype)
    changes = {key: value for key, value in params.items() if (key, value) not in given.items()}
    for key, variable in member.space.items():
        if isinstance(variable, Categorical) and key in changes:
            matches = (c for c in variable.choices if as_plain(c) == changes[key])
            changes[key] = next(matches, changes[key])
    return replace(member, prototype=member.build(**changes))


def in_full(name: str, params: Mapping[str, Any], plugin: Any) -> tuple[str, dict[str, Any]]:
    """A plugin's name and searched hyperparameters, completed with its seeds and the others."""
    info = identify(type(plugin))  # A portfolio numbers a plugin that it holds twice.
    return info.label if info else name, {**params, **_hyperparameters(plugin)}


def as_plain(value: Any) -> Any:
    """A value as JSON can hold it; any other object is described."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [as_plain(part) for part in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def _hyperparameters(plugin: Any) -> dict[str, Any]:
    """By the names that `Member.build` takes. A nested estimator is there by its own."""
    values = plugin.get_params()
    own = {name: values[path] for name, path in paths_of(plugin).items()}
    return {name: as_plain(value) for name, value in own.items() if not _has_estimator(value)}


def _has_estimator(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_estimator, value))
    return hasattr(value, "get_params")


def _subset(features: str | list[str], names: np.ndarray) -> Subset:
    if isinstance(features, str):
        return Subset(len(names))
    known, wanted = set(names), set(features)
    if missing := [name for name in features if name not in known]:
        raise ValueError(f"The recipe needs features that X does not give: {name_some(missing)}.")
    return Subset(len(wanted), np.packbits([name in wanted for name in names]).tobytes())
