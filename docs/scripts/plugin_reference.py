"""Rewrite the tables of docs/plugins.md from the bundled plugins' own declarations.

    python docs/scripts/plugin_reference.py

Only the text between ``<!-- table: NAME -->`` and ``<!-- end -->`` is replaced.
"""

import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name

from eca_core.interfaces import Plugin, Shape
from eca_core.registry import describe
from eca_plugins import declare_plugins

PAGE = Path(__file__).parents[1] / "plugins.md"
DEPARTURES = Path(__file__).with_name("departures.toml")
SHAPES = Shape(100, 60, 5), Shape(1000, 60, 5), Shape(100, 20_000, 5)
DIMENSIONS = 10
DECLARED = {(p.kind, p.name): p for p in declare_plugins()}


def build(declaration):
    plugin = resolve_name(declaration.target)()
    if "n_components" in plugin.get_params():
        plugin.set_params(n_components=DIMENSIONS)
    return plugin


def reference(kind):
    """One row for each plugin of a kind."""
    for declaration in DECLARED.values():
        if declaration.kind != kind:
            continue
        plugin = build(declaration)
        summary, sources = describe(type(plugin))
        row = {
            "Name": f"`{declaration.name}`" + marks(declaration, plugin),
            "Family": plugin.family,
            "Method": " ".join([summary, "; ".join(map(citation, sources))]).strip(),
            "Hyperparameters": "<br>".join(
                f"`{name}` {setting(plugin, name)}"
                for name in plugin.space
                if name != "class_weight"
            ),
        }
        if kind == "transform":
            row["Unseen rows"] = plugin.out_of_sample
        elif kind == "preprocessor":
            suits_all = plugin.structures == Plugin.structures
            row["Structures"] = "all" if suits_all else ", ".join(plugin.structures)
        else:
            row["Path"] = f"`{plugin.path}`" if plugin.path else ""
        shapes = [shape._replace(classes=1) if kind == "regressor" else shape for shape in SHAPES]
        times = [rough(1e3 * plugin.cost(shape).seconds) for shape in shapes]
        yield row | {"Time, ms": "/".join(times)}


def readers():
    for (kind, name), declaration in DECLARED.items():
        if kind == "reader":
            reader = build(declaration)
            extras = re.findall(r"\[(\w+)\]", " ".join(declaration.requires.values()))
            yield {
                "Name": f"`{name}`",
                "Format": describe(type(reader))[0].replace("``", "`"),
                "Arguments": ", ".join(f"`{argument}`" for argument in reader.get_params()),
                "Extra": ", ".join(f"`{extra}`" for extra in dict.fromkeys(extras)),
            }


def marks(declaration, plugin):
    applies = {
        " S": getattr(plugin, "supervised", False),
        " R": "regression" in getattr(plugin, "targets", ()),
        " P": getattr(plugin, "pretreatment", False),
        " +": "paper" not in declaration.groups and declaration.kind != "regressor",
        " F": plugin.keeps_rows is False,
        " E": declaration.requires,
    }
    return "".join(mark for mark, holds in applies.items() if holds)


def setting(plugin, name):
    """A hyperparameter's range and default."""
    default = getattr(plugin, name)
    return f"{plugin.space[name]} [{f'{default:g}' if isinstance(default, float) else default}]"


def citation(source):
    """The authors and the year, with which a reference begins."""
    return re.match(r".*?\(\d{4}\)", source)[0]


def rough(value):
    """To one significant digit."""
    return f"{float(f'{value:.1g}'):,f}".rstrip("0").rstrip(".")


def departures():
    """The authors' ranges and the reasons come from a file, and ours from the plugins."""
    kinds = "preprocessor", "transform", "classifier"
    plugins = {name: build(found) for (kind, name), found in DECLARED.items() if kind in kinds}
    for entry in tomllib.loads(DEPARTURES.read_text(encoding="utf-8"))["departure"]:
        names, parameters = entry["plugins"].split(), entry["hyperparameters"].split()
        ours = {setting(plugins[name], parameter): 0 for name in names for parameter in parameters}
        yield {
            "Plugins": ", ".join(f"`{name}`" for name in names),
            "Hyperparameter": ", ".join(f"`{name}`" for name in parameters),
            "Authors'": entry["authors"],
            "Ours": "<br>".join(ours),
            "Why": entry["why"],
        }


def markdown(rows):
    rows = list(rows)
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def refreshed(page):
    """The text of the page, with every table as it should be."""

    def table(match):
        name = match[2]
        others = {"departures": departures, "reader": readers}
        rows = others[name]() if name in others else reference(name)
        return f"{match[1]}\n\n{markdown(rows)}\n{match[3]}"

    return re.sub(r"(<!-- table: (\w+) -->).*?(<!-- end -->)", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
