"""From a file or a folder to a DataFrame with a row for each sample.

The flow has five steps, and `table` and the command line run them all:

1. `sources` takes a lone file, or gives a folder to `folders`.
2. `choice` finds the plugin that knows a file. Any other file is for the `general` reader.
3. The reader gives a table. For text, `grids` finds it in the file, `selection` cuts out the
   samples and their columns, and `tables.cells` parses them. `measured` takes a plugin's table.
4. `sheets` joins the sample sheet.
5. `samples` gives the columns their roles, and `new_rows` does so for a fitted model.
"""

from eca_core.reading.layout import Layout
from eca_core.reading.new_rows import read_for_model
from eca_core.reading.result import Reading, row_names
from eca_core.reading.samples import Roles, read_samples
from eca_core.reading.table import read_table
from eca_core.reading.text_reader import TextReader

__all__ = [
    "Layout",
    "Reading",
    "Roles",
    "TextReader",
    "read_for_model",
    "read_samples",
    "read_table",
    "row_names",
]
