import sys
from textwrap import dedent

import pytest

PLUGINS = """
import numpy as np
from eca_core import FeatureTransform, Integer, Real

class First(FeatureTransform):
    '''The first columns, stretched.'''

    family = "linear"
    out_of_sample = "projection"
    space = {"stretch": Real(1, 8, log=True)}

    def __init__(self, n_components=2, stretch=1.0):
        self.n_components = n_components
        self.stretch = stretch

    def _fit(self, X, y):
        pass

    def _transform(self, X):
        return self.stretch * X[:, : self.n_components_]
"""

HOOK = """
from eca_core.registry import Declaration, hookimpl

@hookimpl
def declare_plugins():
    return [Declaration("transform", {name!r}, __name__ + ".plugins:First", **{options!r})]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a distribution, on a temporary path, with one transform called `name`.

    `hook` is added to the module of its entry point, and `plugins` to that of its class.
    """
    site, packages = tmp_path / "site", []

    def install(distribution, name="first", *, hook="", plugins="", **options):
        package = distribution.replace("-", "_")
        folder, info = site / package, f"{package}-1.2.dist-info"
        files = {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.2\n",
            f"{info}/entry_points.txt": f"[eca]\nplugins = {package}\n",
            f"{package}/__init__.py": HOOK.format(name=name, options=options) + dedent(hook),
            f"{package}/plugins.py": PLUGINS + dedent(plugins),
        }
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        monkeypatch.syspath_prepend(folder)
        packages.append(package)
        return folder

    yield install
    for module in [module for module in sys.modules if module.partition(".")[0] in packages]:
        del sys.modules[module]
