"""``eca plugins``: what is installed."""

import inspect
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Any

import click
from tabulate import tabulate

from eca_core.registry import PluginInfo, describe, list_plugins
from eca_core.registry.grammar import spell


@click.command()
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Write a list of objects, for programs.")
def plugins(name: str | None, as_json: bool) -> None:
    """List the installed plugins, or describe the one called NAME."""
    # A package that prints as it is imported must not spoil the output.
    with redirect_stdout(sys.stderr):
        found = list_plugins(name)
    if as_json:
        click.echo(json.dumps([_record(info) for info in found], indent=2, default=repr))
    elif name is None:
        click.echo(_table(found))
    else:
        click.echo("\n\n".join(map(_page, found)))


def _record(info: PluginInfo) -> dict[str, Any]:
    fields = ("kind", "name", "label", "family", "distribution", "version", "available", "reason")
    return {field: getattr(info, field) for field in fields} | {
        "exportable": info.exportable,
        "summary": describe(info.cls)[0] if info.cls else None,
        "space": {
            name: {"type": type(variable).__name__, **asdict(variable)}
            for name, variable in getattr(info.cls, "space", {}).items()
        },
    }


def _table(found: list[PluginInfo]) -> str:
    rows = [("KIND", "NAME", "FAMILY", "PACKAGE", "STATUS")]
    rows += [(p.kind, p.label, p.family or "", _package(p), _status(p)) for p in found]
    return "\n".join(_aligned(rows))


def _page(info: PluginInfo) -> str:
    facts = [("package", _package(info)), ("status", _status(info))]
    lines = [f"{info.kind} {info.label}"]
    if info.cls is None:
        return "\n".join(lines + _aligned(facts, indent=2))
    facts.append(("family", info.cls.family))
    if info.kind == "reader":
        return "\n".join([*lines, *_aligned(facts, indent=2), "", *_settings(info), "", _doc(info)])
    facts.append(("exportable", "yes" if info.exportable else "no"))
    if info.kind == "transform":
        facts.append(("supervised", "yes" if info.cls.supervised else "no"))
        facts.append(("new rows", str(getattr(info.cls, "out_of_sample", "not declared"))))
    defaults = info.cls().get_params()
    space = [(name, spell(v), f"default {defaults[name]!r}") for name, v in info.cls.space.items()]
    lines += _aligned(facts, indent=2)
    lines += ["", "Space", *(_aligned(space, indent=2) or ["  nothing to tune"])]
    return "\n".join([*lines, "", _doc(info)])


def _settings(info: PluginInfo) -> list[str]:
    defaults = [(name, f"default {value!r}") for name, value in info.cls().get_params().items()]
    return ["Settings", *(_aligned(defaults, indent=2) or ["  none"])]


def _doc(info: PluginInfo) -> str:
    return inspect.cleandoc(info.cls.__doc__ or "It has no docstring.")


def _package(info: PluginInfo) -> str:
    return f"{info.distribution} {info.version}"


def _status(info: PluginInfo) -> str:
    return "available" if info.available else f"unavailable: {info.reason}"


def _aligned(rows: list[Any], indent: int = 0) -> list[str]:
    table = tabulate(rows, tablefmt="plain", disable_numparse=True)
    return [" " * indent + line for line in table.splitlines()]
