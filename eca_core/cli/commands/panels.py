"""`eca panels`."""

from pathlib import Path

import click

from eca_core import analysis
from eca_core.analysis.panels import Panels
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Source, source_options
from eca_core.cli.output import check_output, write_csv
from eca_core.cli.survival import interrupted_by_stop_signals, rescuing, surviving_closed_output

FILES = "panels.csv", "stand_ins.csv", "panels.eca", "panels.html"


def _sizes(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(size) for size in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give whole numbers with commas between, such as 5,20.") from None


@click.command()
@source_options
@click.option(
    "--sizes", metavar="N,N", callback=_sizes, help="The numbers of features; by default 1 to 32."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Save each model here, with the tables and the report.",
)
@search_options
@surviving_closed_output()
def panels(source: Source, search: SearchFlags, sizes: list[int] | None, out: Path | None) -> None:
    """Search TABLE for the best model at each number of features.

    In FOLDER, the model with at most N features is panel-N.eca.
    """
    estimator, samples = search.prepare(source)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            check_output(out / name, [*source.files, search.portfolio])
    with interrupted_by_stop_signals():
        found = analysis.find_panels(estimator, samples.X, samples.y, samples.groups, sizes=sizes)
        click.echo(found.summary())
        if out is not None:
            with rescuing(found.model().save, "smallest good panel"):
                _write(found, out)
    if not search.quiet:
        note = f"Saved the models in {out}." if out else "To keep the models, pass --out FOLDER."
        click.echo(note, err=True)


def _write(found: Panels, folder: Path) -> None:
    for size in found.table.index:
        found.model(size).save(folder / f"panel-{size}.eca")
    table, stand_ins, saved, page = (folder / name for name in FILES)
    write_csv(found.table.explode("features").reset_index(), table)
    write_csv(found.substitutes, stand_ins)
    found.save(saved)
    analysis.write_report(found, page)
