"""One small table, and ways to save it."""

from pathlib import Path

from tests.cli.commands import study

TABLE = study()
CLEAN = TABLE.to_csv(index=False)
LINES = CLEAN.splitlines()


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def saved(**settings):
    return TABLE.to_csv(index=False, **settings)


def with_cell(column, value, row=5):
    table = TABLE.astype(object)
    table.loc[row, column] = value
    return table.to_csv(index=False)
