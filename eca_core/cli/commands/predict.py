"""`eca predict`."""

import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd

from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, trust_option
from eca_core.cli.options.datasets import TABLE, load_dataset
from eca_core.cli.options.layout import Layout, layout_options
from eca_core.cli.output import as_csv, check_output
from eca_core.estimator import ECAClassifier, load
from eca_core.reading.files import read_table, require_column, row_names
from eca_core.storage import replacing
from eca_core.tables import MatchColumns, TypeColumns, as_category, name_some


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

    Columns are matched by name, others are passed over, and the rows keep their order.
    """
    check_output(out, [model_file, source if isinstance(source, Path) else None])
    # A package of plugins that prints as it is imported must not spoil the CSV.
    with redirect_stdout(sys.stderr):
        model = load(model_file, trusted=trust)
    layout = replace(layout, missing=(*layout.missing, *model.run_info_.get("missing", ())))
    carried = id_column or model.run_info_.get("id_column")
    if isinstance(source, Path):
        table = _read_as_at_fit(source, layout, model, carried, ignore)
    else:
        table = load_dataset(source, ignore)
    if id_column is not None and not layout.samples_in_columns:
        require_column(id_column, table.columns, "--id", source)
    ids = table[carried] if carried in table else row_names(table)
    if ids is not None and carried is not None and layout.samples_in_columns:
        ids = ids.rename(carried)
    if carried not in model.columns_.names_:
        table = table.drop(columns=[carried], errors="ignore")

    if isinstance(model.columns_, TypeColumns):
        _warn_of_unseen_categories(table, model, layout)

    columns: list[pd.Series | pd.DataFrame] = [] if ids is None else [ids.reset_index(drop=True)]
    shares = model.predict_proba(table)
    columns.append(pd.Series(model.classes_[shares.argmax(axis=1)], name="prediction"))
    if probabilities:
        names = [f"probability_{label}" for label in model.classes_]
        columns.append(pd.DataFrame(shares, columns=names))
    text = as_csv(pd.concat(columns, axis="columns"))
    if out is None:
        click.echo(text, nl=False)
    else:
        with replacing(out) as file:
            file.write(text)


def _warn_of_unseen_categories(table: pd.DataFrame, model: ECAClassifier, layout: Layout) -> None:
    fitted, used = model.columns_, set(model.selected_features_)
    for position, known in zip(fitted.categorical_, fitted.categories_, strict=True):
        if (name := fitted.names_[position]) in used and name in table:
            found = {as_category(value) for value in table[name].dropna().unique()}
            if unseen := sorted(found - {*known, *layout.missing_marks}):
                warnings.warn(
                    f"Column {name!r} has categories that were not seen at fit, and that count as "
                    f"missing: {name_some(unseen)}.",
                    stacklevel=2,
                )


def _read_as_at_fit(
    path: Path, layout: Layout, model: ECAClassifier, id_column: str | None, ignore: tuple[str, ...]
) -> pd.DataFrame:
    """The table, with text where the model had text, and the model's spelling of the names."""
    fitted = model.columns_
    if not fitted.named_:
        warnings.warn(
            "The model was fitted without column names, so columns are matched by position. "
            f"The first row of {path} is still taken for a header.",
            stacklevel=2,
        )
        return read_table(path, layout, lambda name: name == id_column, ignore)
    spellings = {name.strip(): name for name in fitted.names_}
    not_text = spellings.keys() - {name.strip() for name in fitted.text_}
    table = read_table(path, layout, lambda name: name not in not_text, ignore)
    table = table.rename(columns=spellings)
    if isinstance(fitted, MatchColumns):
        # Our encoder takes an unseen "NA" for missing; the user's first step would not.
        text = table.filter(fitted.text_)
        table[text.columns] = text.mask(text.isin(layout.missing_marks))
    return table
