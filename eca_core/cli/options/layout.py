"""The flags that say how a file of rows is written. Nothing about a file is guessed."""

import codecs
from typing import Any

import click

from eca_core.cli.options.common import bundle
from eca_core.reading.layout import MISSING, Layout


def _character(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1:
        raise ValueError(f"give one character or 'tab', not {text!r}.")
    return character


def _encoding(text: str) -> str:
    try:
        name = codecs.lookup(text).name
        "".encode(name)  # Some codecs, such as base64, are not for text.
    except LookupError:
        raise ValueError(f"{text!r} is no encoding; cp1252 and utf-16 are common ones.") from None
    return "utf-8-sig" if name == "utf-8" else name


# The help and the settings of the flags that the table and the sample sheet both have.
_FILE_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "separator": (
        "Between cells. By default a tab in .tsv, .tab and .txt, and otherwise a comma.",
        {"type": _character, "metavar": "CHAR"},
    ),
    "encoding": (
        "Of a text file, if not UTF-8.",
        {"type": _encoding, "default": "utf-8", "metavar": "NAME"},
    ),
    "header-row": (
        "Where the column names are, if a title is above them.",
        {"type": click.IntRange(1), "default": 1, "metavar": "N"},
    ),
    "sheet": ("Of a workbook, if not the first.", {"metavar": "NAME"}),
}

layout_options = bundle(
    "layout",
    Layout,
    click.option(
        "--samples-in-columns", is_flag=True, help="Each column is a sample, each row a feature."
    ),
    *(
        click.option(f"--{name}", **settings, help=text)
        for name, (text, settings) in _FILE_FLAGS.items()
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), default=".", help="The decimal mark, if not '.'"
    ),
    click.option("--thousands", type=_character, metavar="CHAR", help="What groups digits."),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help=f"Marks a missing value, as do {', '.join(MISSING)}. Repeatable.",
    ),
)

labels_layout_options = bundle(
    "labels_layout",
    Layout,
    *(
        click.option(f"--labels-{name}", **settings, help=f"As --{name}, for --labels.")
        for name, (_, settings) in _FILE_FLAGS.items()
    ),
    prefix="labels_",
    flags="--labels-",
)
