"""Our evaluation against ``cross_val_score`` on the equivalent Pipelines.

    python tests/benchmarks/throughput.py TABLES --only coins sonar yale colon

The list is what ``preset="auto"`` proposes, in its order. A candidate whose learner has a path is
one configuration for each value on it. Both sides run all five folds, with one thread, and are
timed on the processor. ``cross_val_score`` runs one configuration of each path, and its time is
multiplied by the path's length. The Pipeline is made of the same plugins.
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from corpus import halves, tables_in
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier
from eca_core.pipeline.chain import refit
from eca_core.search import loop
from eca_core.search.evaluation.tasks import evaluate


def proposals(X, y, count):
    """The problem of a search, and the configurations of each of its tasks."""
    with mock.patch.object(loop, "evaluate", wraps=evaluate) as spy:
        ECAClassifier(max_evaluations=count, ensemble_size=1, random_state=0).fit(X, y)
    return spy.call_args.args[0], [call.args[1] for call in spy.call_args_list]


def timed(function, *arguments, **keywords):
    start = time.process_time()
    result = function(*arguments, **keywords)
    return time.process_time() - start, result


def compare(X, y, count):
    problem, paths = proposals(X, y, count)
    fresh, rng, rows = replace(problem), np.random.default_rng(0), []
    for path in paths:
        (ours, evaluations), one = timed(evaluate, fresh, path), rng.integers(len(path))
        if evaluations[one].status == "ok":
            pipeline = refit(problem, path[one])
            theirs, scores = timed(cross_val_score, pipeline, X, y, cv=problem.folds)
            rows.append((len(path), ours, theirs, np.allclose(evaluations[one].scores, scores)))
    lengths, ours, theirs, same = np.transpose(rows)
    rates = lengths.sum() / ours.sum(), lengths.sum() / (lengths @ theirs)
    figures = (*rates, rates[0] / rates[1], theirs.sum() / ours.sum())
    return " | ".join(f"{figure:.1f}" for figure in figures) + f" | {same.sum():.0f} of {len(same)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--candidates", type=int, default=150)
    options = parser.parse_args()
    tables = tables_in(options.tables)
    print("| Table | ECA | cross_val_score | Ratio | Ratio if a path counts once | Same scores |")
    print("|---" * 6 + "|")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in options.only or tables:
            X, y, _ = halves(tables[name])[0]
            print(f"| {name} | {compare(X.to_numpy(float), y, options.candidates)} |", flush=True)
