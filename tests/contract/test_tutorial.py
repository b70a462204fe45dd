"""The tutorial shows the template's own files, and every check."""

import re
from pathlib import Path

from eca_core.testing.checks import CHECKS

ROOT = Path(__file__).parents[2]
TEMPLATE = ROOT / "plugin_template"
TUTORIAL = (ROOT / "docs" / "writing-plugins.md").read_text(encoding="utf-8")


def test_the_code_is_that_of_the_template():
    shown = re.findall(r"\(\.\./plugin_template/(\S+)\):\n\n```\w+\n(.*?)```", TUTORIAL, re.S)
    files = [TEMPLATE / "pyproject.toml", *TEMPLATE.glob("src/**/*.py")]
    assert dict(shown) == {
        file.relative_to(TEMPLATE).as_posix(): file.read_text(encoding="utf-8") for file in files
    }


def test_every_check_is_explained():
    assert [check.name for check in CHECKS if f"\n| {check.name} |" not in TUTORIAL] == []
