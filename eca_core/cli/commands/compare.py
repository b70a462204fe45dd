"""`eca compare`."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click

from eca_core import analysis
from eca_core.analysis.comparison import Comparison
from eca_core.analysis.comparison.tables import BUNDLED
from eca_core.cli.options.common import OUTPUT_FILE
from eca_core.cli.options.search import SearchFlags, search_options
from eca_core.cli.options.source import Samples, Source, source_options
from eca_core.cli.output import (
    RESULT_WRITERS,
    ResultWriters,
    check_outputs,
    write_result,
    write_table,
)
from eca_core.cli.survival import rescuing
from eca_core.registry.grammar import parse_choice
from eca_core.targets import TARGETS

SLOTS = ("preprocessors", "transforms", "classifiers", "regressors")
TABLE_NAME = re.compile(r"([^.~].*)\.(csv|tsv|xlsx|parquet)(\.(gz|bz2|xz|zip))?", re.IGNORECASE)


def _draw(result: Comparison, path: Path) -> None:
    from eca_core.analysis.plots import plot_critical_difference

    plot_critical_difference(result).savefig(path, dpi=200)


WRITERS: ResultWriters = {
    ".md": Comparison.to_markdown,
    ".tex": Comparison.to_latex,
    **RESULT_WRITERS,
    **dict.fromkeys((".pdf", ".png", ".svg"), _draw),
}


@click.command()
@source_options
@click.option(
    "--slot",
    type=click.Choice(SLOTS),
    help="The flag that lists the contenders. By default, the only one that lists several.",
)
@click.option(
    "--repeats", type=click.IntRange(1), default=5, metavar="N", help="Splits; 5 by default."
)
@click.option("--no-baseline", is_flag=True, help="Leave out 'no transform' or 'no preprocessor'.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="S", help="Seconds for one run."
)
@click.option(
    "--out",
    type=OUTPUT_FILE,
    multiple=True,
    help="Write the table (.csv, .xlsx, .md, .tex), the critical-difference diagram (.pdf, .png, "
    ".svg), the report (.html) or the comparison itself (.eca). Repeatable.",
)
@click.option("--runs", type=OUTPUT_FILE, help="Write a table of every run.")
@click.option("--pairs", type=OUTPUT_FILE, help="Write a table of wins, losses and p-values.")
@search_options
def compare(
    source: Source,
    search: SearchFlags,
    slot: str | None,
    repeats: int,
    no_baseline: bool,
    timeout: float | None,
    out: tuple[Path, ...],
    runs: Path | None,
    pairs: Path | None,
) -> None:
    """Find out which of some plugins is best on each TABLE, and on all.

    List them with --transforms, --preprocessors, --classifiers or --regressors. Each TABLE is a
    file, a folder of tables, or a folder of samples as for `eca fit`. By default they are a few
    that come with scikit-learn. --group holds for the tables that have this column.

    The limits are those of one run, by default 30 candidates. --jobs does several runs at once, and
    with --run-dir only new runs are done.
    """
    sources = _by_name(list(_one_by_one(source)))
    inputs = [*(file for own in sources.values() for file in own.files), search.portfolio]
    check_outputs(out, WRITERS, runs, inputs)
    check_outputs([*out, *filter(None, [runs])], WRITERS, pairs, inputs)
    model, tables = _prepare(search, source, sources)
    slot = slot or _contested(model)
    if not (contenders := getattr(model, slot, None)):
        raise click.UsageError(f"List the contenders with --{slot}.")
    result = analysis.compare(
        model,
        tables or None,
        **{slot: contenders},
        repeats=repeats,
        baseline=not no_baseline,
        timeout=timeout,
        verbose=not search.quiet,
    )
    try:
        with rescuing(result.save, "comparison"):
            write_result(result, out, WRITERS, lambda own: own.table.reset_index())
            if runs is not None:
                write_table(result.runs.map(lambda v: str(v) if isinstance(v, dict) else v), runs)
            if pairs is not None:
                write_table(result.pairs, pairs)
    finally:
        click.echo(f"{result.summary()}\n\n{result.methods}")


# Other commands need one table, and take several files for its rows.
for argument in compare.params:
    if argument.name == "table":
        argument.required, argument.callback = False, None


def _one_by_one(source: Source) -> Iterator[Source]:
    for table in cast(Sequence[Path | str], source.table):
        if isinstance(table, str):
            yield replace(source, table=table, target=None, group=None)
            continue
        may_hold_tables = table.is_dir() and source.target and source.labels is None
        files = sorted(table.iterdir()) if may_hold_tables else []
        for path in [file for file in files if TABLE_NAME.fullmatch(file.name)] or [table]:
            yield replace(source, table=path)


def _by_name(sources: list[Source]) -> dict[str, Source]:
    """By their files' names without the endings or, where two have the same, by their paths."""
    paths = [str(own.table).removeprefix("sklearn:") for own in sources]
    names = [TABLE_NAME.sub(r"\1", Path(path).absolute().name) for path in paths]
    unique = (n if names.count(n) == 1 else path for n, path in zip(names, paths, strict=True))
    return dict(zip(unique, sources, strict=True))


def _prepare(
    search: SearchFlags, given: Source, sources: dict[str, Source]
) -> tuple[Any, dict[str, Samples]]:
    """The estimator that the flags describe, and the tables."""
    tables, first = {}, None
    for name, source in sources.items():
        if not search.quiet:
            click.echo(f"{name}:", err=True)
        model, tables[name] = _read(replace(search, scheduler=None) if first else search, source)
        first = first or model
    if given.group is not None and all(own.groups is None for own in tables.values()):
        raise ValueError(f"No table has a column {given.group!r} for --group.")
    if first is None:
        bundled = f"sklearn:{BUNDLED[TARGETS[search.task].task][0]}"
        first, _ = replace(search, quiet=True).prepare(replace(given, table=bundled))
    return first, tables


def _read(search: SearchFlags, source: Source) -> tuple[Any, Samples]:
    """As `SearchFlags.prepare`, but a file may lack the column of groups."""
    try:
        return search.prepare(source)
    except ValueError:
        is_file = isinstance(source.table, Path) and source.table.is_file()
        if source.group is None or source.labels is not None or not is_file:
            raise
        model, samples = search.prepare(replace(source, group=None))
        if source.group in (*samples.X.columns, *source.ignore, source.id_column, source.target):
            raise
    warnings.warn(f"{source.table} has no column {source.group!r} for --group.", stacklevel=2)
    return model, samples


def _contested(model: Any) -> str:
    listed = {slot: items for slot in SLOTS if (items := getattr(model, slot, None))}
    several = [slot for slot, items in listed.items() if len(parse_choice(",".join(items))) > 1]
    if not listed:
        raise click.UsageError(f"List the contenders with one of --{', --'.join(SLOTS)}.")
    if len(found := list(listed) if len(listed) == 1 else several) != 1:
        raise click.UsageError(
            f"Say which are the contenders: --slot {' or --slot '.join(listed)}."
        )
    return found[0]
