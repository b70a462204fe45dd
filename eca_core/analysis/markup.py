"""Tables as CSV, Markdown and LaTeX, in which no cell is taken for a formula or for markup."""

import re
from typing import Any

import pandas as pd
from tabulate import tabulate

# An underscore between letters or digits is plain text in Markdown.
MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")

# A signed number and a sign alone, as in the labels -1 and +, are not formulas.
FORMULA = re.compile(r"(?![+-](\d*\.?\d+([eE][+-]?\d+)?)?\Z)\s*[=+@\t\r-]")

# LaTeX sets a straight quote as a closing one, also at the start of a word.
OPENING_QUOTES = re.compile(r"""(?:(?<![^\s(=])|(?<=\{\[\}))['"](?=\S)""")

LATEX_SPECIALS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
    }
)


def inert(cell: Any) -> Any:
    """The cell, after an apostrophe if it is text that a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def markdown_table(table: pd.DataFrame) -> str:
    header, *body = [[markdown_text(cell) for cell in row] for row in _rows(table)]
    return tabulate(body, header, tablefmt="github", disable_numparse=True) + "\n"


def latex_table(table: pd.DataFrame) -> str:
    """A ``tabular`` that needs no package."""
    header, *body = [" & ".join(map(latex_text, row)) + r" \\" for row in _rows(table)]
    begin = r"\begin{tabular}{l" + "r" * (table.shape[1] - 1) + "}"
    return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def markdown_text(text: Any) -> str:
    return MARKDOWN_SPECIALS.sub(r"\\\g<0>", _on_one_line(text))


def latex_text(text: Any) -> str:
    escaped = _on_one_line(text).translate(LATEX_SPECIALS)
    opened = OPENING_QUOTES.sub(lambda found: "``" if found[0] == '"' else "`", escaped)
    return opened.replace('"', "''")


def _rows(table: pd.DataFrame) -> list[Any]:
    return [table.columns, *table.itertuples(index=False)]


def _on_one_line(text: Any) -> str:
    return " ".join(str(text).split())
