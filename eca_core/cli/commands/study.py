"""`eca study`."""

from pathlib import Path

import click

from eca_core import analysis
from eca_core.analysis.study import Study
from eca_core.analysis.study.variants import ALL_VARIANTS, REFERENCE, check_variants
from eca_core.cli.options.common import OUTPUT_FILE
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Source, source_options
from eca_core.cli.output import (
    RESULT_WRITERS,
    ResultWriters,
    check_outputs,
    write_result,
)
from eca_core.cli.survival import rescuing


def _draw(result: Study, path: Path) -> None:
    from eca_core.analysis.plots import plot_study

    plot_study(result).savefig(path)


WRITERS: ResultWriters = {
    ".md": Study.to_markdown,
    ".tex": Study.to_latex,
    **RESULT_WRITERS,
    **dict.fromkeys((".pdf", ".png", ".svg"), _draw),
}


@click.command()
@source_options
@click.option(
    "--variants",
    multiple=True,
    metavar="NAMES",
    help=f"What to compare with '{REFERENCE}', with commas between. By default, all that "
    f"suit the table, of {', '.join(name for name in ALL_VARIANTS if name != REFERENCE)}.",
)
@click.option(
    "--repeats", type=click.IntRange(1), default=10, metavar="N", help="Splits; 10 by default."
)
@click.option(
    "--out",
    type=OUTPUT_FILE,
    multiple=True,
    help="Write the table (.csv, .xlsx, .md, .tex), the plot (.pdf, .png, .svg), the report "
    "(.html) or the study itself (.eca). Repeatable.",
)
@search_options
def study(
    source: Source,
    search: SearchFlags,
    variants: tuple[str, ...],
    repeats: int,
    out: tuple[Path, ...],
) -> None:
    """Measure what each part of the search is worth on TABLE.

    Each variant lacks one part, or is a tuned baseline. In each repeat, half of the rows train all
    of them and the other half test them. The limits are those of one search. With --run-dir, the
    same command resumes.
    """
    named = [name.strip() for flag in variants for name in flag.split(",") if name.strip()]
    chosen = check_variants([REFERENCE, *named]) if named else None
    check_outputs(out, WRITERS, None, [*source.files, search.portfolio])
    for path in out:
        if WRITERS.get(path.suffix.lower()) is _draw and chosen == [REFERENCE]:
            raise ValueError(f"Cannot draw {path}: name a variant to compare with {REFERENCE!r}.")
    model, samples = search.prepare(source)
    result = analysis.run_study(
        model.set_params(verbose=0),
        *samples,
        variants=chosen,
        repeats=repeats,
        verbose=not search.quiet,
    )
    try:
        with rescuing(result.save, "study"):
            write_result(result, out, WRITERS, lambda study: study.table.reset_index())
    finally:
        click.echo(result.summary())
