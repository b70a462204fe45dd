"""`eca evaluate`."""

from pathlib import Path

import click
import pandas as pd

from eca_core import analysis
from eca_core.analysis.evaluation import Evaluation
from eca_core.cli.options.common import OUTPUT_FILE, SHARE, target_option
from eca_core.cli.options.datasets import DATASET_TARGET
from eca_core.cli.options.saved import ModelAndTable, chosen_targets, model_options
from eca_core.cli.output import (
    RESULT_WRITERS,
    check_output,
    check_outputs,
    heading,
    paths_by_target,
    write_result,
    write_table,
)
from eca_core.estimator import split_targets


def _metrics(result: Evaluation) -> pd.DataFrame:
    """One table, in which "scope" and "name" say which rows a metric is of."""
    parts = {
        "all": result.metrics,
        "specimens": result.specimen_metrics,
        "batch": result.batch_metrics,
        "class": result.class_metrics,
    }
    tables = [
        table.reset_index().rename(columns={scope: "name"}).astype(object).assign(scope=scope)
        for scope, table in parts.items()
        if table is not None
    ]
    return pd.concat(tables).reindex(columns=["scope", "name", "metric", *result.metrics])


@click.command()
@model_options
@target_option("The true labels or amounts. For a model of several, repeatable; by default all.")
@click.option("--group", "--groups", metavar="COLUMN", help="The specimen or subject of each row.")
@click.option("--batch", metavar="COLUMN", help="Give the metrics within each batch or site too.")
@click.option(
    "--confidence", type=SHARE, default=0.95, show_default=True, help="The level of the intervals."
)
@click.option(
    "--out",
    type=OUTPUT_FILE,
    multiple=True,
    help="Write the metrics (.csv, .xlsx), report (.html) or the evaluation (.eca). Repeatable.",
)
@click.option(
    "--predictions", type=OUTPUT_FILE, help="Write each row's label and prediction, as a table."
)
def evaluate(
    given: ModelAndTable,
    target: str | tuple[str, ...] | None,
    group: str | None,
    batch: str | None,
    confidence: float,
    out: tuple[Path, ...],
    predictions: Path | None,
) -> None:
    """Measure MODEL on TABLE, whose rows are labelled and had no part in its search.

    Each metric comes with an interval. The model's positive label and threshold apply. The first
    line says if rows of TABLE are training rows, or if most are unlike those.

    Of several targets, each is measured on the rows that have it, and gets files of its own, such
    as report-oil.html.
    """
    check_outputs(out, RESULT_WRITERS, predictions, given.files)
    model = given.load()
    parts = model.targets_
    if len(parts) > 1:
        names = tuple(chosen_targets(model, target))
        target = names if len(names) > 1 else names[0]
    elif target is None and isinstance(given.table, Path):
        raise click.UsageError("Missing option '--target': name the column of true labels.")
    rows = given.read(model, target or DATASET_TARGET, group, [batch] if batch else [])
    batches = rows.extra.iloc[:, 0] if batch else None
    split = split_targets(model, rows.X, rows.y, rows.groups, batches, rows.ids)
    for number, (name, (X, y, groups, batches, ids)) in enumerate(split.items()):
        *paths, listing = (paths_by_target(path, split)[name] for path in (*out, predictions))
        for path in (*paths, listing):
            check_output(path, given.files)
        result = analysis.evaluate(
            parts[name], X, y, groups, batches=batches, confidence=confidence
        )
        write_result(result, filter(None, paths), RESULT_WRITERS, _metrics)
        if listing:
            _write_predictions(result, listing, ids)
        click.echo("\n" * bool(number) + heading(name, split) + result.summary())


def _write_predictions(result: Evaluation, path: Path, ids: pd.Series | None) -> None:
    table = result.predictions.drop(columns=["row", "id", "threshold"], errors="ignore")
    ids = None if ids is None else ids.iloc[result.predictions["row"]]
    write_table(table.join(result.probabilities.add_prefix("probability_")), path, ids)
