"""Candidates a second: our evaluation against ``cross_val_score`` on the equivalent Pipeline.

    python tests/benchmarks/throughput.py TABLES --only coins sonar yale colon

The list is what ``preset="auto"`` proposes, in its order. Both sides run all five folds of every
candidate, with one thread, and are timed on the processor. Each starts with an empty cache. The
Pipeline is made of the same plugins, so the ratio is that of the search's own hot path.
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from protocol import split, tables_in
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier
from eca_core.estimator import classifier
from eca_core.search.evaluation.tasks import evaluate, refit


def proposals(X, y, count):
    """The problem of a search, and the configurations that ran in it without failing."""
    with mock.patch.object(classifier, "attributes_of", wraps=classifier.attributes_of) as spy:
        ECAClassifier(max_evaluations=count, cv=5, ensemble_size=1, random_state=0).fit(X, y)
    result = spy.call_args.args[0]
    sound = [t for t in result.trials if t.evaluation.status in ("ok", "discarded")]
    return result.problem, [trial.configuration for trial in sound]


def timed(score, items):
    """Each item's seconds and scores."""
    clock, scores = [time.process_time()], []
    for item in items:
        scores.append(score(item))
        clock.append(time.process_time())
    return np.diff(clock), np.array(scores)


def compare(X, y, count):
    problem, configurations = proposals(X, y, count)
    pipelines = [refit(problem, configuration) for configuration in configurations]
    fresh = replace(problem)
    ours, our_scores = timed(lambda c: evaluate(fresh, [c])[0].scores, configurations)
    theirs, scores = timed(lambda p: cross_val_score(p, X, y, cv=problem.folds), pipelines)
    same = np.isclose(our_scores, scores).all(axis=1).sum()
    figures = (
        1 / ours.mean(),
        1 / theirs.mean(),
        theirs.sum() / ours.sum(),
        np.median(theirs / ours),
    )
    return " | ".join(f"{figure:.1f}" for figure in figures) + f" | {same} of {len(scores)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--candidates", type=int, default=300)
    options = parser.parse_args()
    tables = tables_in(options.tables)
    print("| Table | ECA | cross_val_score | Ratio | Median candidate's ratio | Same scores |")
    print("|---" * 6 + "|")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in options.only or tables:
            X, _, y, _ = split(tables[name], 0)
            print(f"| {name} | {compare(X, y, options.candidates)} |", flush=True)
