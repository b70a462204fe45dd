"""Adds the pages that only the site has, so that those in docs/ stay plain Markdown for a git host.

These are the home page, the API reference, and the files outside docs/ that a page links to.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File

from eca_core.registry import list_plugins

ROOT = Path(__file__).parents[2]
# A name that several of these export is described under the first.
MODULES = (
    "eca_core",
    "eca_core.analysis",
    "eca_core.analysis.plots",
    "eca_core.storage",
    "eca_core.interfaces",
    "eca_core.registry",
    "eca_core.testing",
    "eca_core.evolution",
    "eca_core.numerics",
)
WHOLLY_PUBLIC = "eca_core.numerics"
KINDS = ("preprocessor", "transform", "classifier", "regressor", "reader")
OUTSIDE_LINK = re.compile(r"\]\(\.\./([^)#]+)\)")
NAME_IN_CODE = re.compile(r"(?<![\[`])`(\w+)(?:\([^`]*\))?`")


def on_files(files, config):
    pages = {"index.md": _read("README.md").replace("](docs/", "](")}
    pages |= {f"reference/{module}.md": _module_page(module) for module in MODULES}
    pages |= {f"reference/{kind}s.md": _plugins_page(kind) for kind in KINDS}
    for page in files.documentation_pages():
        for path in OUTSIDE_LINK.findall(page.content_string):
            if (ROOT / path).exists():
                pages[f"{path}.md"] = _source_page(path)
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))
    return files


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "api.md":
        markdown = NAME_IN_CODE.sub(_linked, markdown)
    markdown = markdown.replace("```python notest", "```python")
    # In a table, a git host needs a bar in code to be escaped. Python-Markdown shows the backslash.
    markdown = re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)
    return OUTSIDE_LINK.sub(r"](\1.md)", markdown)


@cache
def _public_names():
    """The module of each name that docs/api.md lists, in the order of that page."""
    listed = [*NAME_IN_CODE.findall(_read("docs/api.md")), *import_module(WHOLLY_PUBLIC).__all__]
    homes = {name: module for module in MODULES[::-1] for name in import_module(module).__all__}
    return {name: homes[name] for name in listed if name in homes}


def _linked(code):
    module = _public_names().get(code[1])
    return f"[{code[0]}][{module}.{code[1]}]" if module else code[0]


def _module_page(module):
    names = (name for name, home in _public_names().items() if home == module)
    entries = (f"::: {module}.{name}" for name in names)
    return "\n\n".join([f"# {module}", import_module(module).__doc__.partition("\n")[0], *entries])


def _plugins_page(kind):
    entries = (
        f"::: {info.cls.__module__}.{info.cls.__name__}\n"
        f"    options: {{heading: {info.name}, toc_label: {info.name}, members: false}}"
        for info in list_plugins()
        if info.kind == kind and info.distribution == "eca-automl"
    )
    return "\n\n".join(
        [f"# {kind.title()}s", f'`get_plugin("{kind}", name)` gives each class.', *entries]
    )


def _source_page(path):
    """A folder's README, or the text of a file."""
    if (ROOT / path).is_dir():
        return _read(f"{path}/README.md")
    return f"# `{path}`\n\n````{Path(path).suffix[1:]}\n{_read(path)}````"


def _read(path):
    return (ROOT / path).read_text("utf-8")
