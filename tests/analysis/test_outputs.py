"""Every kind of target answers what the analyses and the report ask of it."""

import re
from importlib.resources import files

import numpy as np
import pytest

from eca_core.analysis import plots
from eca_core.targets import TARGETS, Classes

TEMPLATES = files("eca_core.analysis.report") / "templates"


@pytest.mark.parametrize("kind", TARGETS.values())
def test_a_view_defines_all_that_the_pages_use(kind):
    pages = [page.read_text("utf-8") for page in TEMPLATES.iterdir() if page.is_file()]
    # Only a model with a threshold is asked for its operating point.
    used = set(re.findall(r"\bview\.(\w+)", "".join(pages))) - {"operating_point"}
    view = (TEMPLATES / "targets" / f"{kind.output_type.view}.html").read_text("utf-8")
    defined = re.findall(r"{% (?:set|macro) ([\w, ]+)", view)
    assert used
    assert used <= set(" ".join(defined).replace(",", " ").split())
    assert kind.output_type.error_plot in plots.__all__


@pytest.mark.parametrize(
    ("positive", "threshold", "answers"),
    [
        ("a", None, "bba"),
        ("a", 0.25, "baa"),
        ("b", 0.8, "baa"),
        ("b", np.array([0.95, 0.75, 0.1]), "abb"),
    ],
)
def test_the_positive_class_is_answered_from_its_threshold_on(positive, threshold, answers):
    output = Classes.output_type(np.array(["a", "b"]), positive, threshold)
    assert "".join(output.labels(np.array([[0.1, 0.9], [0.25, 0.75], [0.8, 0.2]]))) == answers
