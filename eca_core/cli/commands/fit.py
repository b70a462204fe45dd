"""`eca fit`."""

from pathlib import Path

import click

from eca_core.cli.options.common import OUTPUT_FILE
from eca_core.cli.options.nested import NestedFlags, nested_options
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Source, source_options
from eca_core.cli.output import check_name, check_output
from eca_core.cli.survival import interrupted_by_stop_signals, rescuing


@click.command()
@source_options
@click.option("--out", type=OUTPUT_FILE, metavar="MODEL", help="Save the model in this file.")
@search_options
@nested_options
def fit(source: Source, search: SearchFlags, nested: NestedFlags, out: Path | None) -> None:
    """Search for the best pipeline for TABLE, and describe it.

    TABLE is a text file, which may be compressed, a workbook or a Parquet file, or one of
    sklearn:breast_cancer, sklearn:diabetes, sklearn:digits, sklearn:iris and sklearn:wine. Ctrl-C,
    SIGTERM or SIGHUP ends the search early, and the best model so far is still described and saved.
    """
    check_output(out, [*source.files, search.portfolio])
    check_name(out, "a file of ECA's own, such as model.eca")
    nested.check([*source.files, search.portfolio], out)
    model, samples, batches = nested.prepare(search, source)
    with interrupted_by_stop_signals():
        model.fit(samples.X, samples.y, groups=samples.groups)
        try:
            if out is not None:
                with rescuing(model.save, "model"):
                    model.save(out)
        finally:
            click.echo(model.summary())
    if not search.quiet:
        note = f"Saved the model in {out}." if out else "To keep the model, pass --out MODEL."
        click.echo(note, err=True)
    nested.run(model, samples, batches)
