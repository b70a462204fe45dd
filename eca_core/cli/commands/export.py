"""`eca export`."""

from pathlib import Path

import click

from eca_core.cli.options.common import INPUT_FILE, OUTPUT_FILE, trust_option
from eca_core.cli.options.saved import load_model
from eca_core.cli.output import check_output


@click.command()
@click.argument("source", metavar="MODEL", type=INPUT_FILE)
@click.option(
    "--out", type=OUTPUT_FILE, default="model.onnx", show_default=True, help="The file to write."
)
@trust_option
def export(source: Path, out: Path, trust: tuple[str, ...]) -> None:
    """Write MODEL as one ONNX file, which runs without Python."""
    check_output(out, [source])
    load_model(source, trust).to_onnx(out)
    click.echo(f"Wrote the model to {out}.", err=True)
