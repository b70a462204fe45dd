"""Flags that several commands share, and a way to hand some to a command as one record."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

trust_option = click.option(
    "--trust",
    multiple=True,
    metavar="MODULE.NAME",
    help="Let the model use this code, which is no installed plugin. Repeatable.",
)


def target_option(text: str) -> Decorator:
    """--target, whose value is None, a name, or a tuple of several."""

    def one_or_several(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
        names = tuple(dict.fromkeys(given))
        return names if len(names) > 1 else next(iter(names), None)

    return click.option(
        "--target", multiple=True, metavar="COLUMN", callback=one_or_several, help=text
    )


def bundle(
    name: str, record: type, *options: Decorator, prefix: str = "", **fixed: Any
) -> Decorator:
    """Add `options` to a command, which gets their values as the dataclass `record`, in `name`.

    The option for a field is called `prefix` + its name. Fields without an option may be `fixed`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_record(**flags: Any) -> Any:
            known = (field.name for field in fields(record) if prefix + field.name in flags)
            given = {field: flags.pop(prefix + field) for field in known}
            return command(**flags, **{name: record(**given, **fixed)})

        decorated: Command = with_record
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
