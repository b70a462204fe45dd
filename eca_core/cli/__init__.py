"""The `eca` command. `eca NAME` is the click command NAME in the module `commands.NAME`."""

import functools
import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from eca_core.arguments import suggest
from eca_core.cli.repeats import refuse_repeats
from eca_core.cli.survival import surviving_any_output

__all__ = ["main"]

# Listed here, so that neither the help nor one command pays for the imports of the others.
COMMANDS = {
    "fit": "Search for the best pipeline for a table.",
    "predict": "Predict the rows of a table with a saved model.",
    "export": "Write a saved model as ONNX, or as a table of coefficients.",
    "evaluate": "Measure a saved model on a labelled table that it never saw.",
    "adapt": "Adapt a saved model to a new instrument, season or cohort.",
    "explain": "Say which features a saved model relies on, and in which direction.",
    "panels": "Search for the best model at each number of features.",
    "plugins": "List the installed plugins, or describe one.",
    "check": "Test a plugin against the contract.",
    "compare": "Find out which of some plugins is best, on one table or on many.",
    "study": "Measure what each part of the search is worth on a table.",
    "report": "Write a result as one HTML page.",
}

# What the library raises when its input, its settings or the machine are at fault.
MISTAKES = (ImportError, MemoryError, OSError, RuntimeError, TypeError, ValueError)

EXIT_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports a command when it is called, and gives each warning or mistake one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}. {suggest(cmd_name, COMMANDS)}")
        return getattr(import_module(f"{__name__}.commands.{cmd_name}"), cmd_name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            refuse_repeats(command, arguments, ctx)
        return name, command, arguments

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # A command may run many searches on one table, which would all give the same warnings.
        warn_once = functools.cache(functools.partial(_say, "Warning"))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            try:
                return super().invoke(ctx)
            except (click.Abort, click.exceptions.Exit):
                raise
            except MISTAKES as error:
                if ctx.params["traceback"]:
                    raise
                raise click.ClickException(str(error) or type(error).__name__) from error

    @surviving_any_output()
    def main(self, *args: Any, **settings: Any) -> NoReturn:
        settings["standalone_mode"] = False
        try:
            status = super().main(*args, **settings)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            status = error.exit_code
        except click.ClickException as error:
            _say("Error", error.format_message())
            status = error.exit_code
        except click.Abort:
            _say("Error", "Interrupted.")
            status = EXIT_INTERRUPTED
        sys.exit(status)


def _say(level: str, message: object) -> None:
    lines = (line.strip() for line in str(message).splitlines())
    click.echo(f"{level}: {' '.join(filter(None, lines))}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--traceback", is_flag=True, help="Show where an error arose, for a bug report.")
@click.version_option(package_name="eca-automl")
def main(traceback: bool) -> None:
    """Find the features, preprocessing, manifold learner and predictor for a table, together."""
