"""`eca report`."""

from pathlib import Path

import click

from eca_core.analysis.report import write_report
from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, trust_option
from eca_core.cli.output import check_output


@click.command()
@click.argument("source", metavar="MODEL", type=INPUT_FILE)
@click.option(
    "--out", type=OUTPUT_FILE, default="report.html", show_default=True, help="The page to write."
)
@click.option(
    "--include",
    type=INPUT_FILE,
    multiple=True,
    metavar="RESULT",
    help="Add a saved result, such as an evaluation, to the page. Repeatable.",
)
@trust_option
def report(source: Path, out: Path, include: tuple[Path, ...], trust: tuple[str, ...]) -> None:
    """Write MODEL as one HTML page, which needs no other file and no network.

    MODEL is a saved model, or a saved result such as a nested estimate, an evaluation or a study.
    """
    check_output(out, [source, *include])
    if out.suffix.lower() not in (".html", ".htm", ""):
        raise ValueError(f"Cannot write {out}: a report is a page, whose name must end in .html.")
    write_report(source, out, include=include, trusted=trust)
    click.echo(f"Wrote the report to {out}.", err=True)
