"""`eca predict`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
import pandas as pd

from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, trust_option
from eca_core.cli.options.datasets import TABLE, load_dataset
from eca_core.cli.options.layout import layout_options
from eca_core.cli.output import as_csv, check_output
from eca_core.estimator import ECAClassifier, load
from eca_core.reading import Layout, read_for_model
from eca_core.reading.files import row_names
from eca_core.reading.layout import find_column
from eca_core.storage import replacing
from eca_core.tables import warn_of_data
from eca_core.tables.origin import origin_of


@click.command()
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@click.argument("source", metavar="TABLE", type=TABLE)
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@click.option(
    "--id", "id_column", metavar="COLUMN", help="Copy it to the output. By default, as at fit."
)
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave it out. Repeatable.")
@click.option("--out", type=OUTPUT_FILE, help="Write to this file instead of standard output.")
@trust_option
@layout_options
def predict(
    model_file: Path,
    source: Path | str,
    probabilities: bool,
    id_column: str | None,
    ignore: tuple[str, ...],
    out: Path | None,
    trust: tuple[str, ...],
    layout: Layout,
) -> None:
    """Label the rows of TABLE with MODEL, as CSV with a column named "prediction".

    TABLE needs only the columns that the model reads, in any order. The rows keep their order.
    """
    check_output(out, [model_file, source if isinstance(source, Path) else None])
    # A package of plugins that prints as it is imported must not spoil the CSV.
    with redirect_stdout(sys.stderr):
        model = load(model_file, trusted=trust)
    carried = id_column or model.columns_.origin_.get("id_column")
    reading = None
    if isinstance(source, Path):
        reading = read_for_model(source, layout, model.columns_, carried, ignore)
    table = reading.table if reading else load_dataset(str(source), ignore)
    ids = _find_ids(table, carried, id_column is not None, source)
    if carried not in model.columns_.needed_names():
        table = table.drop(columns=[carried], errors="ignore")
    if reading and not model.columns_.named_:
        warn_of_data(
            "The model was fitted without column names, so columns are matched by position. "
            f"The first row of {source} is still taken for a header."
        )
        table = table.set_axis(range(table.shape[1]), axis="columns")
    if ids is not None:
        table = table.set_axis(pd.Index(ids))  # Messages then name the samples.

    answers = _classify(model, table, probabilities)
    parts = [answers] if ids is None else [ids.reset_index(drop=True), answers]
    text = as_csv(pd.concat(parts, axis="columns"))
    if reading and not reading.is_plain:
        click.echo(reading.describe(), err=True)
    if out is None:
        click.echo(text, nl=False)
    else:
        with replacing(out) as file:
            file.write(text)


def _find_ids(
    table: pd.DataFrame, name: str | None, is_required: bool, source: object
) -> pd.Series | None:
    """The column `name` if it is there, or else any names that the file gave the rows."""
    if name is not None and origin_of(table).get("samples_in_columns") and name not in table:
        return table.index.to_series(name=name)
    if name is not None and (is_required or name in table):
        return table.iloc[:, find_column(name, table.columns, "--id", source)]
    return row_names(table)


def _classify(model: ECAClassifier, table: pd.DataFrame, probabilities: bool) -> pd.DataFrame:
    shares = model.predict_proba(table)
    labels = pd.DataFrame({"prediction": model.classes_[shares.argmax(axis=1)]})
    names = [f"probability_{label}" for label in model.classes_]
    return labels.join(pd.DataFrame(shares, columns=names)) if probabilities else labels
