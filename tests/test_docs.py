"""The Python examples of the README, the manual and the docstrings run, and the links lead on.

The examples of one page share their names. A block marked ``python notest`` needs a cluster.
"""

import doctest
import re
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page: blocks
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}
PUBLIC = [
    (module, name)
    for module in ("eca_core", "eca_core.analysis.plots", "eca_core.testing")
    for name in import_module(module).__all__
]


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    script = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    monkeypatch.chdir(tmp_path)
    for number, block in enumerate(EXAMPLES[page], 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), vars(script))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module, name", PUBLIC)
def test_a_public_name_is_in_the_reference_and_its_examples_hold(module, name):
    assert re.search(rf"`{name}\b", (ROOT / "docs" / "api.md").read_text("utf-8"))
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(import_module(module), name), name):
        assert runner.run(example).failed == 0
