"""`eca export`."""

import warnings
from pathlib import Path

import click
import pandas as pd

from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, trust_option
from eca_core.cli.options.saved import load_model
from eca_core.cli.output import check_outputs, write_table
from eca_core.model.fitted import FittedModel
from eca_core.model.linear import NotLinearError, linear_model
from eca_core.storage import holds_training_rows


@click.command()
@click.argument("source", metavar="MODEL", type=INPUT_FILE)
@click.option(
    "--out",
    type=OUTPUT_FILE,
    default="model.onnx",
    show_default=True,
    help="The file to write: .onnx for the model, or .csv or .xlsx for its coefficients.",
)
@trust_option
def export(source: Path, out: Path, trust: tuple[str, ...]) -> None:
    """Write MODEL as one ONNX file, which runs without Python.

    A model that is linear throughout can also be written as a table of coefficients, in the units
    of your columns.
    """
    check_outputs([out], [".onnx"], None, [source])
    model = load_model(source, trust)
    records = {name: part.record_ for name, part in model.targets_.items()}
    if out.suffix.lower() == ".onnx":
        model.to_onnx(out)
        pipelines = [record.pipelines for record in records.values()]
        rows = "training rows" if holds_training_rows(pipelines) else "no training rows"
        click.echo(f"Wrote the model to {out}. It holds {rows}.", err=True)
    else:
        tables = [_coefficients(record) for record in records.values()]
        if len(tables) > 1:
            tables = [t.set_axis([n], axis=1) for n, t in zip(records, tables, strict=True)]
        write_table(pd.concat(tables, axis=1).fillna(0.0).reset_index(), out)
        click.echo(f"Wrote the coefficients to {out}. They hold no training rows.", err=True)


def _coefficients(model: FittedModel) -> pd.DataFrame:
    try:
        linear = linear_model(model)
    except NotLinearError as error:
        raise ValueError(f"{error} To export it as ONNX, end the name in .onnx.") from error
    if linear.is_approximate:
        raise ValueError(
            f"No table of coefficients gives the labels of this ensemble of {len(model.pipelines)} "
            "classifiers. Fit with --ensemble-size 1 or, to export it as ONNX, end the name in "
            ".onnx."
        )
    if linear.caveat:
        warnings.warn(linear.caveat, stacklevel=1)
    intercept = pd.DataFrame([linear.intercept], pd.MultiIndex.from_tuples([("(intercept)", "")]))
    table = pd.concat([intercept, linear.coefficients]).rename_axis(["feature", "level"])
    if model.classes is not None:
        table = table.add_prefix("log_odds_")
    return table
