"""`eca predict`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
from sklearn.base import is_classifier

from eca_core.cli.options.common import OUTPUT_FILE, SHARE
from eca_core.cli.options.saved import ModelAndTable, model_options
from eca_core.cli.output import check_output, write_csv


@click.command()
@model_options
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@click.option(
    "--interval",
    type=SHARE,
    metavar="CONFIDENCE",
    help="For a regression, add the bounds of a prediction interval, such as 0.9.",
)
@click.option("--out", type=OUTPUT_FILE, help="Write to this file instead of standard output.")
def predict(
    given: ModelAndTable, probabilities: bool, interval: float | None, out: Path | None
) -> None:
    """Predict the rows of TABLE with MODEL, as CSV with a column named "prediction".

    TABLE needs only the columns that the model reads, in any order. The rows keep their order.
    """
    check_output(out, given.files)
    model = given.load()
    if probabilities and not is_classifier(model):
        raise click.UsageError("This model predicts amounts, not classes. Try --interval 0.9.")
    if interval and is_classifier(model):
        raise click.UsageError("This model predicts classes, not amounts. Try --probabilities.")
    rows = given.read(model)
    write_csv(_answers(model, rows.X, probabilities, interval), out, rows.ids)


def _answers(
    model: Any, X: pd.DataFrame, probabilities: bool, interval: float | None
) -> pd.DataFrame:
    answers = pd.DataFrame({"prediction": model.predict(X)})
    if probabilities:
        names = [f"probability_{label}" for label in model.classes_]
        return answers.join(pd.DataFrame(model.predict_proba(X), columns=names))
    if interval:
        answers[["lower", "upper"]] = model.predict_interval(X, interval)
    return answers
