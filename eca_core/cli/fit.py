"""`eca fit`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from eca_core.cli.options import OUTPUT_FILE
from eca_core.cli.samples import Source, source_options
from eca_core.cli.searching import SearchFlags, search_options
from eca_core.cli.writing import check_output


@click.command()
@source_options
@click.option("--out", type=OUTPUT_FILE, metavar="MODEL", help="Save the model in this file.")
@search_options
def fit(source: Source, search: SearchFlags, out: Path | None) -> None:
    """Search for the best pipeline for TABLE, and describe it.

    TABLE is a CSV, TSV, gzip, Excel or Parquet file, or one of sklearn:breast_cancer,
    sklearn:digits, sklearn:iris and sklearn:wine. Ctrl-C or SIGTERM ends the search early, and the
    best model so far is still described and saved.
    """
    check_output(out, [*source.files, search.portfolio])
    samples = source.read()
    model = search.classifier()
    with _on_stop_signals(signal.default_int_handler):
        model.fit(samples.X, samples.y, groups=samples.groups)
    model.run_info_["id_column"] = source.id_column
    if out is not None:
        # A second signal must not cost the model that the first one was meant to keep.
        with _on_stop_signals(signal.SIG_IGN):
            model.save(out)
    click.echo(model.summary())
    if not search.quiet:
        click.echo(f"Saved the model in {out}." if out else "Pass --out to save a model.", err=True)


@contextmanager
def _on_stop_signals(handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
