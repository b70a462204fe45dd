"""The tutorial shows the template's own files, and every check."""

import re
from pathlib import Path

from eca_core.testing.checks import CHECKS

ROOT = Path(__file__).parents[2]
TEMPLATE = ROOT / "plugin_template"
TUTORIAL = (ROOT / "docs" / "writing-plugins.md").read_text(encoding="utf-8")


def test_the_code_is_that_of_the_template():
    shown = re.findall(r"\(\.\./plugin_template/(\S+)\):\n\n```\w+\n(.*?)```", TUTORIAL, re.S)
    assert len(shown) == 2
    assert shown == [(name, (TEMPLATE / name).read_text(encoding="utf-8")) for name, _ in shown]


def test_every_file_of_the_template_is_linked():
    files = [TEMPLATE / "pyproject.toml", *TEMPLATE.glob("src/**/*.py")]
    assert [file for file in files if file.relative_to(ROOT).as_posix() not in TUTORIAL] == []


def test_every_check_is_explained():
    cells = re.findall(r"^\| ([a-z_, ]+) \|", TUTORIAL.partition("### The checks")[2], re.M)
    assert sorted(", ".join(cells).split(", ")) == sorted(check.name for check in CHECKS)
