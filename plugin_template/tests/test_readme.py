"""The README's comparison runs, here in a short form."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from eca_core.analysis import Comparison
from eca_core.cli import main

README = Path(__file__).parents[1] / "README.md"


def test_the_readme_leads_to_a_diagram(tmp_path, monkeypatch):
    command = re.search(r"^eca (compare .*?)^```", README.read_text("utf-8"), re.S | re.M)[1]
    short = re.sub(r"(--repeats|--max-evaluations) \d+", r"\1 1", command.replace("\\\n", ""))
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, [*shlex.split(short), "--out", "comparison.eca"])

    assert result.exit_code == 0, result.stderr
    assert Path("diagram.png").read_bytes().startswith(b"\x89PNG")
    table = Comparison.load("comparison.eca").table
    assert len(table) == 7
    assert not table["failures"].any()
