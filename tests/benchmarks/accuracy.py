"""ECA at several budgets against its peers, on folders of tables. Pin it to one core.

    taskset -c 0 python tests/benchmarks/accuracy.py RUN_DIR TABLES... --budgets 2 10 60

The same command resumes. After a change to `eca_core`, give it a new RUN_DIR. An ``index.csv``
beside the tables gives their ``kind``, and each kind gets a table of its own.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from ablations import ABLATIONS, leaving_out
from corpus import both, kinds_in, load, tables_in
from peers import PEERS

from eca_core import ECAClassifier, ECARegressor, compare

FEW_ROWS = 100


def without(idea, search):
    class Ablated(type(search)):
        def fit(self, *arguments, **keywords):
            with leaving_out(idea):
                return super().fit(*arguments, **keywords)

    return Ablated(**search.get_params(deep=False))


def contenders(options):
    portfolios = dict.fromkeys(("preprocessors", "transforms"), options.portfolio)
    searches = {}
    for budget in options.budgets:
        searches[name := f"eca, {budget:g} s"] = [
            ECAClassifier(time_budget=budget, classifiers=options.portfolio, **portfolios),
            ECARegressor(time_budget=budget, regressors=options.portfolio, **portfolios),
        ]
        for idea in options.without:
            searches[f"{name} without {idea}"] = [without(idea, own) for own in searches[name]]
    return searches | {name: PEERS[name] for name in options.peers}


def honesty(model, X, y):
    """How far ECA's own figures lie above the test accuracy, and whether its intervals hold."""
    if isinstance(model, ECARegressor):
        lower, upper = model.predict_interval(X, confidence=0.9).T
        return {"own 90% interval holds": np.mean((lower <= y) & (y <= upper))}
    if not isinstance(model, ECAClassifier):
        return {}
    truth, (low, high) = model.score(X, y), model.corrected_interval_
    return {
        "own best": model.best_score_ - truth,
        "own corrected": model.corrected_score_ - truth,
        "own confidence": model.predict_proba(X).max(axis=1).mean() - truth,
        "own interval holds": float(low <= truth <= high),
    }


def show(comparison, kinds, reference):
    facts = pd.DataFrame(comparison.run_info["tables"]).T.assign(kind=pd.Series(kinds, dtype=str))
    for task, own in facts.groupby("task"):
        for kind, tables in [*own.groupby("kind"), ("all", own)]:
            part = comparison.only(tables.index)
            figures = part.table.join(part.against(reference)).round(4).to_string(na_rep="")
            print(f"\n{task}, {kind} ({len(tables)}), against {reference}\n{figures}")
    runs = comparison.runs
    if len(amounts := runs[runs["table"].map(facts["task"]) == "regression"]):
        logs = np.log(-amounts.pivot_table("test_score", ["table", "repeat"], "contender"))
        ratios = np.exp(logs.rsub(logs[reference], axis=0).mean())
        print(f"\nThe RMSE of {reference} over each other's\n{ratios.round(3).to_string()}")
    claims = runs.set_index(["contender", "table"]).filter(regex="^own ").astype(float)
    for title, own in ("all", claims), ("few rows", claims[runs["train_rows"].values < FEW_ROWS]):
        by_table = own.dropna(how="all").groupby(["contender", "table"]).mean()
        figures = by_table.groupby("contender").agg(["mean", "sem"]).T
        print(f"\nECA's own figures, {title}\n{figures.round(3).to_string()}")
    print(f"\nThe longest fits\n{runs.groupby('contender')['seconds'].max().round(1).to_string()}")
    print(comparison.caption())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("tables", type=Path, nargs="+", help="folders of compressed CSV files")
    parser.add_argument("--budgets", nargs="+", type=float, default=[10])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["pls", "svm", "forest"])
    parser.add_argument("--without", nargs="+", choices=ABLATIONS, default=[])
    parser.add_argument("--portfolio", help="a group of plugins, such as all")
    parser.add_argument("--only", nargs="+", help="names or kinds of tables")
    parser.add_argument("--seed", type=int, default=0, help="that of the first repeat")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    kinds, estimators = kinds_in(*options.tables), contenders(options)
    comparison = compare(
        both(random_state=options.seed, run_dir=options.run_dir),
        {name: load(path) for name, path in tables_in(*options.tables, only=options.only).items()},
        estimators=estimators,
        repeats=options.repeats,
        measure=honesty,
    )
    show(comparison, kinds, next(iter(estimators)))
