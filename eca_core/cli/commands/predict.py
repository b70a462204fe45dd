"""`eca predict`."""

from pathlib import Path

import click
import pandas as pd

from eca_core.cli.formats import TABLE_NAMES
from eca_core.cli.options.common import OUTPUT_FILE, SHARE
from eca_core.cli.options.saved import ModelAndTable, model_options
from eca_core.cli.output import check_outputs, write_table
from eca_core.estimator.answers import OUTSIDE, UNLIKE, VERDICTS
from eca_core.tables import name_some, warn_of_data

_DOUBTS = {
    VERDICTS[UNLIKE]: "Such a prediction may mean nothing, though a few ordinary samples are "
    "named by chance.",
    VERDICTS[OUTSIDE]: "Such a prediction is an extrapolation.",
}


@click.command()
@model_options
@click.option("--probabilities", is_flag=True, help="Give a column for each class.")
@click.option(
    "--interval",
    type=SHARE,
    metavar="CONFIDENCE",
    help="For a regression, the confidence of the prediction intervals; 0.9 by default.",
)
@click.option(
    "--novelty", is_flag=True, help="Add each row's p-value for being like the training rows."
)
@click.option(
    "--per-specimen",
    is_flag=True,
    help="Give one row for the scans of a specimen, which share an ID or their files' name.",
)
@click.option("--group", "--groups", metavar="COLUMN", help="The same, by this column.")
@click.option(
    "--out", type=OUTPUT_FILE, help=f"Write to this file instead of standard output: {TABLE_NAMES}."
)
def predict(
    given: ModelAndTable,
    probabilities: bool,
    interval: float | None,
    novelty: bool,
    per_specimen: bool,
    group: str | None,
    out: Path | None,
) -> None:
    """Predict the rows of TABLE with MODEL, as CSV with a column "predicted_TARGET".

    Each row also gets its interval or probability, and a verdict: in range, outside the calibrated
    range, or unlike the training samples. TABLE needs only the columns that the model reads, in
    any order. The rows keep their order.
    """
    check_outputs((), (), out, given.files)
    model = given.load()
    if probabilities and not hasattr(model, "predict_proba"):
        raise click.UsageError("This model predicts amounts, not classes. Try --interval 0.9.")
    if interval and not hasattr(model, "predict_interval"):
        raise click.UsageError("This model predicts classes, not amounts. Try --probabilities.")
    rows = given.read(model, group=group)
    is_joined = per_specimen or group is not None
    table = model.predict_table(
        rows.X,
        interval,
        probabilities=probabilities,
        novelty=novelty,
        per_specimen=is_joined,
        groups=rows.groups if is_joined else None,
    )
    _warn_of_doubts(table["verdict"], "specimens" if is_joined else "rows")
    write_table(table, out, table.index.to_series() if is_joined else rows.ids)


def _warn_of_doubts(verdicts: pd.Series, noun: str) -> None:
    for verdict, advice in _DOUBTS.items():
        if names := verdicts.index[verdicts == verdict].tolist():
            warn_of_data(
                f"{len(names):,} of the {len(verdicts):,} {noun} "
                f"{'is' if len(names) == 1 else 'are'} {verdict}: {name_some(names)}. {advice}"
            )
