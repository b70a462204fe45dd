"""`eca fit`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from eca_core.cli.options.common import OUTPUT_FILE
from eca_core.cli.options.nested import NestedFlags, nested_options
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Source, source_options
from eca_core.cli.output import check_output


@click.command()
@source_options
@click.option("--out", type=OUTPUT_FILE, metavar="MODEL", help="Save the model in this file.")
@search_options
@nested_options
def fit(source: Source, search: SearchFlags, nested: NestedFlags, out: Path | None) -> None:
    """Search for the best pipeline for TABLE, and describe it.

    TABLE is a CSV, TSV, gzip, Excel or Parquet file, or one of sklearn:breast_cancer,
    sklearn:digits, sklearn:iris and sklearn:wine. Ctrl-C or SIGTERM ends the search early, and the
    best model so far is still described and saved.
    """
    check_output(out, [*source.files, search.portfolio])
    nested.check([*source.files, search.portfolio], out)
    samples = source.read()
    if not search.quiet:
        click.echo(samples.describe(), err=True)
    model = search.classifier()
    with _on_stop_signals(_interrupt):
        model.fit(samples.X, samples.y, groups=samples.groups)
        if out is not None:
            model.run_info_ |= {"id_column": source.id_column, "missing": source.layout.missing}
            with _on_stop_signals(signal.SIG_IGN):
                model.save(out)
    click.echo(model.summary())
    if not search.quiet:
        note = f"Saved the model in {out}." if out else "To keep the model, pass --out MODEL."
        click.echo(note, err=True)
    nested.run(model, samples)


def _interrupt(*_: object) -> None:
    # `timeout` and job schedulers send SIGTERM twice; the second must not cost the model.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def _on_stop_signals(handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
