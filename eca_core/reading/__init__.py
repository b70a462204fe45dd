"""From a file or a folder to a DataFrame with a row for each sample.

`sources` gives each file to the plugin that knows its format, and any other to the general reader
in `files`.

Libraries do what any program needs: CleverCSV finds the separator, the `csv` module and pandas give
the cells, Arrow turns them into numbers and pandas into dates. Our part is to find the table among
a file's rows, from the names that it must hold.
"""

from eca_core.reading.files import Reading
from eca_core.reading.layout import Layout
from eca_core.reading.new_rows import read_for_model
from eca_core.reading.samples import Roles, read_samples
from eca_core.reading.table import read_table
from eca_core.reading.text_files import TextReader

__all__ = [
    "Layout",
    "Reading",
    "Roles",
    "TextReader",
    "read_for_model",
    "read_samples",
    "read_table",
]
