"""`eca report`."""

from pathlib import Path

import click

from eca_core.analysis.report import write_report
from eca_core.cli.options import INPUT_FILE, OUTPUT_FILE
from eca_core.cli.writing import check_output


@click.command()
@click.argument("source", metavar="MODEL", type=INPUT_FILE)
@click.option(
    "--out", type=OUTPUT_FILE, default="report.html", show_default=True, help="The page to write."
)
@click.option(
    "--trust",
    multiple=True,
    metavar="MODULE.NAME",
    help="Let the model use this code, which is no installed plugin. Repeatable.",
)
def report(source: Path, out: Path, trust: tuple[str, ...]) -> None:
    """Write MODEL as one HTML page, which needs no other file and no network.

    MODEL is a saved model, nested estimate or study.
    """
    check_output(out, [source])
    write_report(source, out, trusted=trust)
    click.echo(f"Wrote the report to {out}.", err=True)
