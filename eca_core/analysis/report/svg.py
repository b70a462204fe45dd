"""Plots as inline SVG, in which text is still text: the browser sets it, and can find it."""

import io
import re
import warnings
from typing import Any, NamedTuple

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from matplotlib import style

from eca_core.analysis import plots
from eca_core.analysis.plots.style import POINTS_PER_INCH

RASTER_DPI = 200


class Drawing(NamedTuple):
    """An ``svg`` element, and the width in points for which it was laid out."""

    svg: Markup
    width: int


@pass_context
def draw(context: Context, name: str, result: Any, *options: str | int) -> Drawing:
    """The plot called ``plot_<name>``, the same whatever the user's matplotlib settings are."""
    # The salt makes the ids of markers and clips repeatable, and different in each plot.
    settings = {
        "svg.fonttype": "none",
        "svg.hashsalt": " ".join([context["prefix"] + name, *map(str, options)]),
    }
    with style.context(["default", settings]), warnings.catch_warnings():
        # matplotlib only measures the text here; the reader's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure, file = getattr(plots, f"plot_{name}")(result, *options), io.StringIO()
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(file, format="svg", dpi=RASTER_DPI, metadata=metadata, transparent=True)
    document = file.getvalue()
    # Groups are numbered alike in every figure, and a page may not repeat an id.
    element = re.sub(r'<g id="\w[^"]*"', "<g", document[document.index("<svg") :])
    return Drawing(Markup(element), round(figure.get_figwidth() * POINTS_PER_INCH))
