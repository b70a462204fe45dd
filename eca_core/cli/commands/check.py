"""``eca check``: whether a plugin keeps the contract."""

from pathlib import Path

import click

from eca_core.cli.options.common import INPUT_FILE
from eca_core.export import can_run_onnx
from eca_core.registry import PluginInfo, list_plugins
from eca_core.testing import find_failures


@click.command(context_settings={"show_default": True})
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--samples",
    type=click.IntRange(min=0),
    default=3,
    help="Points to draw from inside the space, beside its defaults and corners.",
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="Seeds those points and the tables."
)
@click.option(
    "--file", "files", type=INPUT_FILE, multiple=True, help="A file to try a reader on. Repeatable."
)
def check(names: tuple[str, ...], samples: int, seed: int, files: tuple[Path, ...]) -> None:
    """Check that installed plugins keep the contract, and say what to correct.

    The exit status is 1 if one fails or is unavailable.
    """
    found = [info for name in names for info in list_plugins(name)]
    passed = [_report(info, samples, seed, files) for info in found]
    if not all(passed):
        raise SystemExit(1)


def _report(info: PluginInfo, samples: int, seed: int, files: tuple[Path, ...]) -> bool:
    title = f"{info.kind} {info.label} ({info.distribution} {info.version})"
    if not info.available:
        click.echo(f"{title} is unavailable: {info.reason}")
        return False
    failures = find_failures(info.cls, samples=samples, random_state=seed, files=files)
    click.echo(f"{title} {'breaks' if failures else 'keeps'} the contract.")
    if info.exportable and not can_run_onnx():
        click.echo("Its export was recorded but not run, which needs the extra onnx.")
    for failure in failures:
        click.echo(f"\n{failure}\n")
    return not failures
