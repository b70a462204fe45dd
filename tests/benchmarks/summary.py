"""The tables of the manual, from the lines that ``accuracy.py`` wrote.

    python tests/benchmarks/summary.py INDEX.csv RESULTS.jsonl...

The index gives each table's ``name``, ``task`` and ``kind``. A table that it lacks has classes, and
the kind "other". Two runs are compared on the tables and seeds that both have. Differences are
averaged over the seeds first, and their standard error is over the tables.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

TIMED = ("eca", "autogluon")
SPLIT = ["data", "seed"]
BANDS = {"up to 60": 60, "61 to 150": 150, "above 150": np.inf}
FEW_ROWS = 100


def read(index, paths):
    runs = pd.concat([pd.read_json(path, lines=True) for path in paths], ignore_index=True)
    about = pd.read_csv(index, index_col="name")
    limits = runs["budget"].map(", {:g} s".format).where(runs["system"].str.startswith(TIMED), "")
    rows = runs.groupby("data")["rows"].transform("median")
    return runs.assign(
        run=runs["system"] + limits,
        kind=runs["data"].map(about["kind"]).fillna("other"),
        task=runs["data"].map(about["task"]).fillna("classification"),
        band=pd.cut(rows, [0, *BANDS.values()], labels=list(BANDS)),
    )


def mean_and_error(by_split):
    by_table = by_split.dropna().groupby("data").mean()
    return f"{by_table.mean():+.2f} ± {by_table.sem():.2f}" if len(by_table) else ""


def figures(runs, column):
    return runs.pivot_table(column, SPLIT, "run")


def errors(runs, seeds):
    """Mean error in percent, for each run that has all tables of a kind with these seeds."""
    runs = runs[runs["seed"].isin(seeds)]
    parts = {**dict(list(runs.groupby("kind"))), "corpus": runs[runs["kind"] != "other"]}
    means = {}
    for kind, own in (parts | {"all": runs}).items():
        table = 100 * figures(own, "error")
        means[f"{kind} ({own['data'].nunique()})"] = table.mean(skipna=False)
    return pd.DataFrame(means).dropna(how="all").map("{:.1f}".format, na_action="ignore")


def differences(runs, column, pairs, by):
    """The first run of each pair less the second, times 100."""
    parts = {**dict(list(runs.groupby(by, observed=True))), "all": runs}
    names = sorted({name for pair in pairs for name in pair})
    tables = {key: 100 * figures(own, column).reindex(columns=names) for key, own in parts.items()}
    return pd.DataFrame(
        {
            key: {f"{a} less {b}": mean_and_error(table[a] - table[b]) for a, b in pairs}
            for key, table in tables.items()
        }
    )


def honesty(runs):
    """How far ECA's own figures lie above the test accuracy, in points."""
    rows = {}
    for run, own in runs.dropna(subset="corrected").groupby("run"):
        own = own.set_index(SPLIT)
        for size, part in {"all": own, "few rows": own[own["rows"] < FEW_ROWS]}.items():
            truth = 1 - part["error"]
            rows[f"{run}, {size}"] = {
                name: mean_and_error(100 * (part[name] - truth))
                for name in ("best", "corrected", "confidence")
            } | {"interval holds": f"{truth.between(part['low'], part['high']).mean():.0%}"}
    return pd.DataFrame(rows).T


def regression(runs):
    """ECA's RMSE over each peer's, as a geometric mean over the seeds and then the tables."""
    logs = np.log(figures(runs, "error"))
    ours = next(run for run in logs if run.startswith("eca,"))
    peers = logs.drop(columns=[run for run in logs if run.startswith("eca")])
    ratios = peers.rsub(logs[ours], axis=0).groupby("data").mean()
    table = ratios.assign(**{"best peer": ratios.max(axis=1)})
    table.loc["all"] = table.mean()
    covered = figures(runs, "covered")[ours].groupby("data").mean()
    covered["all"] = covered.mean()
    table = np.exp(table).assign(covered=covered)
    return table.map("{:.3f}".format, na_action="ignore")


def tables_for_classes(runs):
    names = list(runs.sort_values("budget")["run"].unique())
    ours = [name for name in names if name.startswith("eca,")]
    steps = list(zip(ours[1:], ours, strict=False))
    rivals = [(own, name) for own in ours for name in names if not name.startswith("eca")]
    ablated = [(name, f"eca,{name.split(',')[1]}") for name in names if "without" in name]
    yield "Error, seed 0", errors(runs, [0])
    yield "Error, seeds 0-2", errors(runs, [0, 1, 2])
    yield "Differences in error", differences(runs, "error", rivals, "kind")
    for column in ("error", "brier", "fitness"):
        yield f"{column} by training rows", differences(runs, column, steps + ablated, "band")
    yield "Honesty", honesty(runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    options = parser.parse_args()
    by_task = dict(list(read(options.index, options.results).groupby("task")))
    tables = dict(tables_for_classes(by_task["classification"]))
    if "regression" in by_task and "covered" in by_task["regression"]:
        tables["Regression"] = regression(by_task["regression"])
    for title, table in tables.items():
        print(f"\n{title}\n\n{table.astype(object).fillna('').to_markdown(disable_numparse=True)}")
