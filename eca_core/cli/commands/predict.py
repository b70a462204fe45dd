"""`eca predict`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from eca_core.cli.formats import TABLE_NAMES
from eca_core.cli.options.common import OUTPUT_FILE, SHARE
from eca_core.cli.options.saved import ModelAndTable, model_options
from eca_core.cli.output import check_outputs, write_table
from eca_core.tables import name_some, warn_of_data

# The p-value below which a row is named. Few training rows cannot support the lower one.
_NOVEL, _NOVEL_IF_FEW, _FEW_ROWS = 0.01, 0.05, 20


@click.command()
@model_options
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@click.option(
    "--interval",
    type=SHARE,
    metavar="CONFIDENCE",
    help="For a regression, add the bounds of a prediction interval, such as 0.9.",
)
@click.option(
    "--novelty", is_flag=True, help="Add each row's p-value for being like the training rows."
)
@click.option(
    "--out", type=OUTPUT_FILE, help=f"Write to this file instead of standard output: {TABLE_NAMES}."
)
def predict(
    given: ModelAndTable,
    probabilities: bool,
    interval: float | None,
    novelty: bool,
    out: Path | None,
) -> None:
    """Predict the rows of TABLE with MODEL, as CSV with a column "predicted_TARGET".

    TABLE needs only the columns that the model reads, in any order. The rows keep their order.
    """
    check_outputs((), (), out, given.files)
    model = given.load()
    if probabilities and not hasattr(model, "predict_proba"):
        raise click.UsageError("This model predicts amounts, not classes. Try --interval 0.9.")
    if interval and not hasattr(model, "predict_interval"):
        raise click.UsageError("This model predicts classes, not amounts. Try --probabilities.")
    rows = given.read(model)
    # A model from an older file has no novelty, which is an error only if the column is wanted.
    p_values = model.novelty(rows.X) if novelty or model.record_.novelty is not None else None
    answers = _answers(model, rows.X, probabilities, interval)
    if p_values is not None:
        _warn_of_novel_rows(pd.Series(p_values, rows.X.index), model.record_.run.rows)
    write_table(answers.assign(novelty=p_values) if novelty else answers, out, rows.ids)


def _warn_of_novel_rows(p_values: pd.Series, training_rows: int) -> None:
    level = _NOVEL_IF_FEW if training_rows < _FEW_ROWS else _NOVEL
    if len(novel := p_values[p_values < level].sort_values(kind="stable")):
        warn_of_data(
            f"{len(novel):,} of the {len(p_values):,} rows {'is' if len(novel) == 1 else 'are'} "
            f"unlike the training rows (p < {level}): {name_some(novel.index.tolist())}. Such a "
            f"row's prediction may mean nothing, though about {level:.0%} of ordinary rows are "
            "named by chance. --novelty adds each row's p-value."
        )


def _answers(
    model: Any, X: pd.DataFrame, probabilities: bool, interval: float | None
) -> pd.DataFrame:
    target = model.record_.run.target
    answers = pd.DataFrame({f"predicted_{target}" if target else "prediction": model.predict(X)})
    if probabilities:
        columns = model.record_.output.probabilities(model.predict_proba(X))
        return answers.join(columns.add_prefix("probability_"))
    if interval:
        answers[["lower", "upper"]] = model.predict_interval(X, interval)
    return answers
