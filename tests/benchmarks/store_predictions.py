"""Stores the out-of-fold and test predictions of many pipelines on each table, with their times.

    python tests/benchmarks/store_predictions.py STORE TABLES... --seeds 10

With these, a rule for starting or for ensembling is judged on all tables in seconds; see
``learn_start.py``. The idea is that of TabRepo (Salinas and Erickson, 2024). The same command
adds only the pipelines that are new. Times are processor times.
"""

import argparse
import itertools
import pickle
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from corpus import tables_in
from pipelines import pipelines_for
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, train_test_split
from sklearn.preprocessing import LabelEncoder
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier, ECARegressor
from eca_core.estimator.arguments import options_from, portfolio_from
from eca_core.pipeline.chain import refit
from eca_core.pipeline.declarations import Declarations
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.subsets import Features
from eca_core.search.budget.costs import Costs
from eca_core.search.evaluation.tasks import evaluate
from eca_core.search.space.genotype import Genotype
from eca_core.search.space.readings import with_settled_reading
from eca_core.search.space.start import Start
from eca_core.search.trials import Status
from eca_core.targets import Amounts, Classes, FoldPlan

# A pipeline that declares more seconds than this for all folds is left out.
MOST_SECONDS = 5
MOST_TEST_ROWS = 600


class Half(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None

    @property
    def regression(self):
        return self.y.dtype.kind == "f"


def halves(path, seed):
    """The training half and the test half: stratified, or split by group."""
    X = pd.read_csv(path)
    groups = X.pop("group").to_numpy() if "group" in X else None
    regression = "class" not in X
    y = (
        X.pop("target").to_numpy(float)
        if regression
        else LabelEncoder().fit_transform(X.pop("class"))
    )
    if groups is None:
        strata = None if regression else y
        parts = train_test_split(
            np.arange(len(y)), test_size=0.5, stratify=strata, random_state=seed
        )
    else:
        splitter = GroupKFold if regression else StratifiedGroupKFold
        parts = next(splitter(2, shuffle=True, random_state=seed).split(X, y, groups))
    return [Half(X.iloc[rows], y[rows], None if groups is None else groups[rows]) for rows in parts]


def set_up(train, seed):
    """The problem, the genotype and the costs that the default search would have."""
    estimator = (ECARegressor if train.regression else ECAClassifier)()
    options = options_from(estimator.get_params())
    target = (Amounts if train.regression else Classes)(train.y, train.groups)
    choices = dict.fromkeys(("preprocessor", "transform", target.learner))
    problem = Problem.of(
        *(train.X, None, target, seed, "auto"),
        portfolio=portfolio_from(choices, target, options.preset),
        folds=target.draw_folds(None, train.X, FoldPlan(1200), seed),
        refined=True,
    )
    problem = with_settled_reading(problem, options)
    width = problem.rows.shape[1]
    declared = Declarations(problem, Features(width, width, None))
    genotype = Genotype(declared, options, Start())
    return problem, genotype, Costs(declared, genotype.path)


class TestRows:
    """Passes the test rows through pipelines, and remembers the stages of the last one."""

    def __init__(self, problem, table):
        self._target, self._stages = problem.target, [(None, problem.columns.transform(table))]

    def predict(self, pipeline):
        for depth, (_, step) in enumerate(pipeline.steps[1:-1], 1):
            if depth == len(self._stages) or self._stages[depth][0] is not step:
                self._stages[depth:] = [(step, step.transform(self._stages[depth - 1][1]))]
        return self._target.predict(pipeline[-1], self._stages[len(pipeline) - 2][1])


def record(path, seed, earlier):
    """The results of all pipelines, of which the `earlier` ones are not evaluated again."""
    train, test = halves(path, seed)
    kept = np.random.default_rng(0).permutation(len(test.y))[:MOST_TEST_ROWS]
    problem, genotype, costs = set_up(train, seed)
    target, rows = problem.target, TestRows(problem, test.X.iloc[kept])
    results, known = {}, {}
    for starter in pipelines_for(target.task, problem.structure.kind, np.less(*train.X.shape)):
        if (genes := genotype.start_from(starter)) is None:
            continue
        path = genotype.path(genotype.decode(genes, exact=True))
        if starter in earlier:
            known[path] = earlier[starter]
        if path not in known and costs.evaluation(path[-1]).seconds < MOST_SECONDS:
            start, evaluations = time.process_time(), evaluate(problem, path)
            seconds, best = time.process_time() - start, np.argmax([e.fitness for e in evaluations])
            if (evaluation := evaluations[best]).status is not Status.OK:
                print("  failed:", starter, evaluation.cause)
                continue
            predictions = rows.predict(refit(problem, path[best]))
            known[path] = {
                "fitness": evaluation.fitness,
                "trace": evaluation.trace,
                "validation": evaluation.predictions,
                "test": target.calibrated(predictions, evaluation.exponent),
                "params": problem.portfolio.params(path[best].learner),
                "seconds": seconds,
            }
        if path in known:
            results[starter] = known[path]
    return {
        "train": (train.y, train.groups),
        "shape": train.X.shape,
        "structure": problem.structure.kind,
        "folds": problem.folds,
        "test": test.y[kept],
        "results": results,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[10])
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    tables = tables_in(*options.tables)
    options.store.mkdir(exist_ok=True)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for seed, name in itertools.product(options.seeds, options.only or tables):
            file, start = options.store / f"{name}-{seed}.pickle", time.process_time()
            earlier = pickle.loads(file.read_bytes())["results"] if file.exists() else {}
            stored = record(tables[name], seed, earlier)
            file.write_bytes(pickle.dumps(stored))
            count, seconds = len(stored["results"]), time.process_time() - start
            print(f"{name}, seed {seed}: {count} pipelines in {seconds:.0f} s", flush=True)
