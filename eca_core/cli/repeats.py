"""Refuses a flag that takes one value and is given two. click would keep only the last."""

import copy

import click


def refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """Parse the `arguments` as if every flag gathered its values, and compare those."""
    gathering = copy.copy(command)
    gathering.params = [copy.copy(parameter) for parameter in command.params]
    single = [p for p in gathering.params if isinstance(p, click.Option) and not p.multiple]
    for option in single:
        option.multiple = True
    context = click.Context(gathering, parent, command.name)
    given, *_ = gathering.make_parser(context).parse_args(list(arguments))
    for option in single:
        if not isinstance(texts := given.get(option.name or ""), list):
            continue
        first, *others = texts
        for other in others:
            if option.type(other, option, context) != option.type(first, option, context):
                raise click.UsageError(
                    f"{option.opts[0]} takes one value, but was given {first!r} and {other!r}. "
                    "Remove one, or run the command once for each."
                )
