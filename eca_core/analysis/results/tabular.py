"""The base of the results that are a table for a paper."""

import math

import pandas as pd

from eca_core.analysis.markup import inert, latex_table, latex_text, markdown_table, markdown_text
from eca_core.analysis.results.stored import FilePath, SavedResult
from eca_core.atomic import replacing


class TabularResult(SavedResult):
    """A result with a `table` of figures, which `formatted` and `caption` put into words."""

    @property
    def table(self) -> pd.DataFrame:
        raise NotImplementedError

    def formatted(self) -> pd.DataFrame:
        """`table` as text to read."""
        raise NotImplementedError

    def caption(self) -> str:
        """How to read `formatted`."""
        raise NotImplementedError

    def summary(self) -> str:
        """The table and its caption, as plain text."""
        return f"{self.formatted().to_string(index=False)}\n\n{self.caption()}"

    def to_csv(self, path: FilePath | None = None) -> str:
        """`table` with every digit. It is also written to `path`, if there is one."""
        return _written(self.table.rename(index=inert).to_csv(lineterminator="\n"), path)

    def to_markdown(self, path: FilePath | None = None) -> str:
        """`formatted` and its caption. It is also written to `path`, if there is one."""
        text = f"{markdown_table(self.formatted())}\n{markdown_text(self.caption())}\n"
        return _written(text, path)

    def to_latex(self, path: FilePath | None = None) -> str:
        """`formatted` as a ``table``. It is also written to `path`, if there is one."""
        caption = f"\\caption{{{latex_text(self.caption())}}}\n"
        body = latex_table(self.formatted())
        return _written(f"\\begin{{table}}\n\\centering\n{caption}{body}\\end{{table}}\n", path)


def p_value_text(p: float) -> str:
    if math.isnan(p):
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _written(text: str, path: FilePath | None) -> str:
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode(errors="replace"))
    return text
