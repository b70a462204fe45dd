"""`eca panels`."""

from pathlib import Path

import click

from eca_core import analysis
from eca_core.analysis.panels import Panels
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Source, source_options
from eca_core.cli.output import check_name, check_output, write_table
from eca_core.cli.survival import interrupted_by_stop_signals, rescuing

FILES = "panels.csv", "stand_ins.csv", "panels.eca", "panels.html"


def _sizes(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[int] | None:
    try:
        return [int(size) for size in " ".join(texts).replace(",", " ").split()] if texts else None
    except ValueError:
        raise click.BadParameter("give whole numbers with commas between, such as 5,20.") from None


@click.command()
@source_options
@click.option(
    "--sizes",
    multiple=True,
    metavar="N,N",
    callback=_sizes,
    help="The numbers of features; by default 1 to 32. Repeatable.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Save each model here, with the tables and the report.",
)
@search_options
def panels(source: Source, search: SearchFlags, sizes: list[int] | None, out: Path | None) -> None:
    """Search TABLE for the best model at each number of features.

    In FOLDER, the model with at most N features is panel-N.eca.
    """
    check_name(out, "a folder")
    estimator, samples = search.prepare(source)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            check_output(out / name, [*source.files, search.portfolio])
    with interrupted_by_stop_signals():
        found = analysis.find_panels(estimator, samples.X, samples.y, samples.groups, sizes=sizes)
        try:
            if out is not None:
                with rescuing(found.model().save, "smallest good panel"):
                    _write(found, out)
        finally:
            click.echo(found.summary())
    if not search.quiet:
        note = f"Saved the models in {out}." if out else "To keep the models, pass --out FOLDER."
        click.echo(note, err=True)


def _write(found: Panels, folder: Path) -> None:
    for size in found.table.index:
        found.model(size).save(folder / f"panel-{size}.eca")
    table, stand_ins, saved, page = (folder / name for name in FILES)
    write_table(found.table.explode("features").reset_index(), table)
    write_table(found.substitutes, stand_ins)
    found.save(saved)
    analysis.write_report(found, page)
