"""`eca adapt`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from eca_core import adaptation
from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, target_option
from eca_core.cli.options.saved import ModelAndTable, NewRows, model_options
from eca_core.cli.output import check_name, check_output, heading
from eca_core.cli.survival import rescuing

_TABLE = click.Path(exists=True, path_type=Path)


@click.command()
@model_options
@target_option("The known labels or amounts in TABLE; some cells may be empty. Repeatable.")
@click.option("--group", "--groups", metavar="COLUMN", help="The specimen of each row of TABLE.")
@click.option("--paired", type=_TABLE, help="The samples of TABLE, measured on the old instrument.")
@click.option("--training", type=_TABLE, help="The model's training table, which allows a refit.")
@click.option("--training-labels", type=INPUT_FILE, help="The sample sheet of that table.")
@click.option("--out", type=OUTPUT_FILE, metavar="MODEL", help="Save the new model in this file.")
def adapt(
    given: ModelAndTable,
    target: str | tuple[str, ...] | None,
    group: str | None,
    paired: Path | None,
    training: Path | None,
    training_labels: Path | None,
    out: Path | None,
) -> None:
    """Make a model for a new instrument, season or cohort, from MODEL and the new rows of TABLE.

    It says what it did, and the error to expect before and after. Without --target or --paired it
    can only match the features, which assumes that the new samples are like the training samples.
    """
    check_output(out, [*given.files, paired, training, training_labels])
    check_name(out, "a file of ECA's own, such as model.eca")
    model = given.load()
    names = tuple(model.targets_)
    if training_labels and not training:
        raise click.UsageError("--training-labels is the sample sheet of --training; give both.")
    if training and None in names and target is None:
        raise click.UsageError("The model does not know its target's name. Give --target.")

    def read(reader: Any) -> tuple[NewRows, Any, Any]:
        new, old, pairs = given.read(reader, target, group, may_lack_labels=True), None, None
        if paired:
            sheet = given.labels if model.columns_.origin_.get("covariates") else None
            pairs = replace(given, table=paired, labels=sheet, ignore=()).read(reader).X
        if training:
            source = replace(given, table=training, labels=training_labels, ignore=())
            own = names if len(names) > 1 else names[0] or target
            old = source.read(reader, own, may_lack_labels=True)[:3]
        return new, pairs, old

    tables = None
    if training:
        # A refit gains from all of a signal, if the files have more of it than the model needs.
        with suppress(ValueError):
            tables = read(adaptation.reading_whole_signal(model))
    new, pairs, old = tables or read(model)
    adapted = adaptation.adapt(model, new.X, new.y, pairs, old, groups=new.groups)
    if out is not None:
        with rescuing(adapted.save, "model"):
            adapted.save(out)
    parts = adapted.targets_
    sections = (
        heading(name, parts) + "\n".join(own.adaptation_.in_words())
        for name, own in parts.items()
        if own.record_ is not model.targets_[name].record_
    )
    click.echo("\n\n".join(sections))
    note = f"Saved the model in {out}." if out else "To keep the model, pass --out MODEL."
    click.echo(note, err=True)
