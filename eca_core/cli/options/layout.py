"""The flags that say how a file of rows is written, where that cannot be found from the file."""

from typing import Any

import click

from eca_core.cli.options.common import bundle
from eca_core.reading.layout import Layout, ReaderRequest, as_character, as_encoding
from eca_core.tables.cells.text import DATE_ORDERS, DECIMAL_MARKS

# The help and the settings of the flags that the table and the sample sheet both have.
_FILE_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "separator": (
        "What stands between cells. By default it is found from the file.",
        {"type": as_character, "metavar": "CHAR"},
    ),
    "encoding": (
        "The encoding of a text file, if it is not UTF-8.",
        {"type": as_encoding, "default": "utf-8", "metavar": "NAME"},
    ),
    "header-row": (
        "The row with the column names. By default it is found from the file.",
        {"type": click.IntRange(1), "metavar": "N"},
    ),
    "sheet": ("The worksheet. By default, that which holds the table.", {"metavar": "NAME"}),
}

_reader_options = bundle(
    "reader",
    ReaderRequest,
    click.option(
        "--reader",
        "reader_name",
        metavar="NAME",
        help="The format's reader, as `eca plugins` lists it, or 'table' for the general one. By "
        "default it is found from the file.",
    ),
    click.option(
        "--descriptors",
        "reader_descriptors",
        multiple=True,
        metavar="NAMES",
        help="The kinds of feature to compute from images, with commas between them.",
    ),
    prefix="reader_",
)

layout_options = bundle(
    "layout",
    Layout,
    _reader_options,
    click.option(
        "--samples-in-columns",
        is_flag=True,
        help="Each column is a sample, each row a feature. With --labels, this is found.",
    ),
    click.option(
        "--feature-names",
        metavar="COLUMN",
        help="With samples in columns, the column that names the features; by default the first.",
    ),
    *(
        click.option(f"--{name}", **settings, help=text)
        for name, (text, settings) in _FILE_FLAGS.items()
    ),
    click.option(
        "--decimal",
        type=click.Choice(DECIMAL_MARKS),
        help="The decimal mark. By default it is found from the file.",
    ),
    click.option("--thousands", type=as_character, metavar="CHAR", help="What groups digits."),
    click.option(
        "--date-order",
        type=click.Choice(DATE_ORDERS),
        help="Whether the day or the month comes first in dates such as 03/04/2024.",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="Marks a missing value, as do NA, NaN, NULL, ? and Excel's errors. Repeatable.",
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
