"""`eca explain`."""

from pathlib import Path

import click
import pandas as pd

from eca_core import analysis
from eca_core.analysis.explanation import Explanation
from eca_core.cli.options.common import OUTPUT_FILE
from eca_core.cli.options.saved import ModelAndTable, NewRows, chosen_targets, model_options
from eca_core.cli.output import RESULT_WRITERS, check_outputs, write_result, write_table
from eca_core.tables import as_category, name_some
from eca_core.tables.labels import find_label


def _importances(result: Explanation) -> pd.DataFrame:
    read = result.membership >= 0
    groups = pd.Series(result.groups.index[result.membership.to_numpy()], read.index)
    directions = result.directions.add_prefix("direction_")
    table = pd.concat([groups.rename("group"), result.importances, directions], axis=1)[read]
    return table.sort_values("importance", ascending=False, kind="stable").reset_index()


@click.command()
@model_options
@click.option(
    "--row",
    "wanted",
    multiple=True,
    metavar="ID",
    help="Explain only this row: its ID or, without IDs, its number from 1. Repeatable.",
)
@click.option(
    "--target", metavar="NAME", help="Of the model's several targets, the one to explain."
)
@click.option("--label", help="The class to explain. By default, the positive or the predicted.")
@click.option("--probability", is_flag=True, help="Explain probabilities instead of log-odds.")
@click.option(
    "--effort",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiplies the number of predictions, for more detail and precision.",
)
@click.option(
    "--out",
    type=OUTPUT_FILE,
    multiple=True,
    help="Write the importances (.csv, .xlsx and so on), the report (.html) or the explanation "
    "(.eca). Repeatable.",
)
@click.option(
    "--contributions", type=OUTPUT_FILE, help="Write each row's contributions, as a table."
)
def explain(
    given: ModelAndTable,
    wanted: tuple[str, ...],
    target: str | None,
    label: str | None,
    probability: bool,
    effort: float,
    out: tuple[Path, ...],
    contributions: Path | None,
) -> None:
    """Say which features MODEL relies on for the rows of TABLE, and in which direction."""
    check_outputs(out, RESULT_WRITERS, contributions, given.files)
    if len(models := chosen_targets(given.load(), target)) > 1:
        raise click.UsageError(
            f"Choose one of the model's targets, {name_some(models, 20)}, with --target."
        )
    (model,) = models.values()
    X, ids = _chosen(given.read(model), wanted)
    found = label and find_label(label, getattr(model, "classes_", ()))
    result = analysis.explain(
        model,
        X,
        label=label if found is None else found,
        scale="probability" if probability else "log_odds",
        effort=effort,
    )
    write_result(result, out, RESULT_WRITERS, _importances)
    if contributions:
        parts = [result.labels, result.predictions, result.base_values, result.group_contributions]
        table = pd.concat([p.reset_index(drop=True) for p in parts if p is not None], axis=1)
        write_table(table, contributions, ids)
    click.echo(result.summary())


def _chosen(rows: NewRows, wanted: tuple[str, ...]) -> tuple[pd.DataFrame, pd.Series]:
    """The `wanted` rows, or all, under the names by which --row knows them."""
    ids = pd.Series(range(1, len(rows.X) + 1), name="row") if rows.ids is None else rows.ids
    texts = pd.Index([as_category(own) for own in ids])
    if absent := [name for name in wanted if name not in texts]:
        raise ValueError(f"No row is called {name_some(absent)}. The rows are {name_some(texts)}.")
    kept = texts.isin(wanted if wanted else texts)
    return rows.X.set_axis(pd.Index(ids))[kept], ids[kept]
