"""Results to plot and to report, each made once. A test that changes one copies it first."""

import copy
import warnings
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine, make_blobs
from sklearn.naive_bayes import GaussianNB

from eca_core import (
    ECAClassifier,
    compare,
    evaluate,
    explain,
    find_panels,
    nested_estimate,
    write_report,
)
from eca_core.analysis import Study
from eca_core.analysis.report.page import _TEMPLATES
from eca_core.analysis.report.svg import Drawing
from eca_core.analysis.study.variants import VARIANTS
from tests.analysis.searches import numbered, tiny_regressor

LABELS = ["_hidden", r"$\nonsense{$ or $5", "<i>猫</i> & قطة"]
COLUMNS = [
    "<script>alert(1)</script>",
    '"><img src="photo.png">',
    r"$\frac{a$",
    "_under",
    "{{ 7 * 7 }}",
    "温度 तापमान 🌡",
    "start" + "W" * 300 + "end",
    "two\nlines\x07",
]
PAPER_VARIANTS = tuple(name for name, own in VARIANTS.items() if "table" in own.structures)
FAILURE = "<b>no</b> $luck$"


class Page(HTMLParser):
    """A report's elements, and its text by the id or else the tag of each part."""

    def __init__(self, result, **options):
        super().__init__()
        with TemporaryDirectory() as folder:
            self.source = write_report(result, Path(folder, "page.html"), **options).read_text(
                "utf-8"
            )
        self.elements, self.pieces, self._parts, self._part = [], [], {}, "head"
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("header", "section"):
            self._part = dict(attributes).get("id", tag)

    def handle_data(self, text):
        self.pieces.append(text)
        self._parts.setdefault(self._part, []).append(text)

    def __getitem__(self, part):
        return " ".join("".join(self._parts[part]).split())

    def values(self, attribute):
        return [own[attribute] for _, own in self.elements if attribute in own]


@cache
def page_of(make):
    return Page(make())


def wording(result, **options):
    """The page without its plots, which take most of the time."""
    with patch.dict(_TEMPLATES.globals, draw=lambda *_: Drawing("", 0)):
        return Page(result, **options)


class Failing(GaussianNB):
    def fit(self, X, y):
        raise ValueError(FAILURE)


def awkward_table():
    X, y = load_wine(return_X_y=True)
    return pd.DataFrame(X[:, : len(COLUMNS)], columns=COLUMNS), np.array(LABELS)[y]


def search(max_evaluations, **settings):
    defaults = {
        "preprocessors": ["standardize"],
        "transforms": ["identity"],
        "classifiers": ["naive_bayes"],
        "cv": 3,
    }
    return ECAClassifier(max_evaluations=max_evaluations, random_state=0, **defaults | settings)


def changed(model, **fields):
    """A copy of a fitted model, with these fields of its record replaced."""
    twin = copy.copy(model)
    twin.record_ = replace(model.record_, **fields)
    return twin


@cache
def model():
    """Awkward names, several plugins of each kind, an ensemble and failures."""
    searcher = search(
        40,
        preprocessors=["standardize", "minmax"],
        transforms=["identity", "pca", "lda"],
        classifiers=["naive_bayes", "knn", "shrinkage_lda", Failing()],
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The classifier 'Failing'")
        return searcher.fit(*awkward_table())


@cache
def lone_model(classes=2, features=4, transform="identity", word="class"):
    """A search of one candidate."""
    X, y = make_blobs(9 * classes, features, centers=classes, cluster_std=2.0, random_state=0)
    return search(1, transforms=[transform]).fit(X, [f"{word} {label}" for label in y])


@cache
def long_model():
    """`model` with a history of 20,000 candidates."""
    history = model().history_.sample(20_000, replace=True, random_state=0, ignore_index=True)
    history["elapsed"] = np.linspace(1, 40_000, len(history))
    return changed(model(), history=history)


@cache
def estimate():
    searcher = search(3, classifiers=["naive_bayes", "knn"])
    return nested_estimate(searcher, *awkward_table(), cv=3, permutations=2, verbose=False)


@cache
def sites():
    """`estimate`, as if each fold had been a site."""
    rows = estimate().out_of_fold
    return replace(estimate(), out_of_fold=rows.assign(batch=np.array(COLUMNS)[rows["fold"]]))


@cache
def evaluation():
    """Two classes, with awkward names for them, the rows and the batches."""
    X, y = numbered(120, shift=1.5)
    labels, rows = np.array(LABELS)[y + 1], np.arange(60)
    table = pd.DataFrame(X[:, :3], [f"<b>{row}</b>" for row in range(120)], COLUMNS[:3])
    model = search(1).set_params(positive_label=LABELS[2]).fit(table[60:], labels[60:])
    groups, batches = 2 * (rows // 6) + y[:60], np.array(COLUMNS)[rows % 3]
    return evaluate(model, table[:60], labels[:60], groups, batches=batches)


@cache
def explanation():
    """Of a linear model of a signal, with awkward names for its points, classes and rows."""
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    signals = rng.normal(size=(40, 48)).cumsum(axis=1) + 4 * np.outer(y, np.arange(48) // 6 == 3)
    names = [f"{name}{point}" for name in COLUMNS for point in range(6)]
    table = pd.DataFrame(signals, [f"<b>{row}</b>" for row in range(40)], names)
    searcher = search(1, classifiers=["shrinkage_lda"], structure="ordered")
    model = searcher.fit(table, np.array(LABELS)[y + 1])
    return explain(model, table[:8].mul([1] * 7 + [50], axis=0), effort=0.01)


@cache
def panels():
    return find_panels(search(4), *awkward_table(), sizes=[1, 3])


@cache
def comparison():
    """Awkward names for the tables, the classes and the contenders."""
    tables = dict.fromkeys((COLUMNS[2], COLUMNS[6]), awkward_table())
    transforms = dict(zip(LABELS, ("pca", "lda", "identity"), strict=True))
    return compare(search(1), tables, transforms=transforms, repeats=1, verbose=False)


def amounts():
    X, _ = numbered(60)
    return X[:, :3], 100 + 20 * X[:, 0] + 5 * np.sin(1e5 * X[:, 3])


@cache
def regressor():
    return tiny_regressor().fit(*amounts())


@cache
def regression_estimate():
    return nested_estimate(
        tiny_regressor(), *amounts(), batches=np.arange(60) % 2, cv=3, verbose=False
    )


@cache
def study(variants=PAPER_VARIANTS, repeats=4):
    """Made up, so that the truth is known: only simple_classifier differs, by -0.2 and -30 s."""
    rows = []
    for number, variant in enumerate(variants):
        is_simple = variant == "simple_classifier"
        for repeat in range(repeats):
            noise = 0.001 * (number + 1) * (-1) ** repeat
            rows.append(
                {
                    "variant": variant,
                    "repeat": repeat,
                    "cv_score": 0.95 - 0.1 * is_simple + noise,
                    "test_score": 0.9 - 0.2 * is_simple + noise,
                    "seconds": 50 - 30 * is_simple + 100 * noise,
                    "candidates": 100,
                    "first_failed": 0.25,
                    "n_features": 7,
                    "preprocessor": "standardize",
                    "transform": "isomap" if repeat else "Uninstalled",
                    "classifier": "random_forest" if "baseline" in variant else "knn",
                    "train_rows": 89,
                    "test_rows": 89,
                }
            )
    return Study(estimate().run_info, pd.DataFrame(rows))
