"""The tables and the plot of accuracy against time, from the lines that ``accuracy.py`` wrote.

    python tests/benchmarks/summary.py RESULTS.jsonl [--plot accuracy.png]

Systems are compared on the tables and seeds that all of them ran. The first mean and the plot leave
out a table on which any of them failed.
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from eca_core.analysis.markup import markdown_table

ABLATED = "eca_without_"
UNLIMITED = ("svm", "forest")
SPLIT = ["table", "seed"]


def read(path):
    runs = pd.read_json(path, lines=True)
    limit = (", " + runs["budget"].astype(str) + " s").mask(runs["system"].isin(UNLIMITED), "")
    return runs.assign(name=runs["system"] + limit).sort_values(["system", "budget"], kind="stable")


def on_common_splits(runs):
    return runs[runs.groupby(SPLIT)["name"].transform("nunique") == runs["name"].nunique()]


def by_table(runs):
    scores = runs.groupby(["table", "name"])["accuracy"].mean(skipna=False).unstack()
    table, whole = scores.copy(), scores.dropna()
    table.loc[f"mean of {len(whole)}"] = whole.mean()
    table.loc[f"mean of {len(scores)}"] = scores.mean(skipna=False)
    first = runs[runs["seed"] == 0].groupby("name")["accuracy"].mean(skipna=False)
    table.loc[f"mean of {len(scores)}, seed 0"] = first
    table = table.map("{:.3f}".format, na_action="ignore").fillna("-")
    table.loc["longest fit, s"] = runs.groupby("name")["seconds"].max().map("{:.1f}".format)
    return table.reset_index()


def ablations(runs):
    """Each idea's mean when left out, and the change in points with its standard error."""
    budget = runs.loc[runs["system"].str.startswith(ABLATED), "budget"].min()
    ours = runs[runs["system"].str.startswith("eca") & (runs["budget"] == budget)]
    scores = on_common_splits(ours).pivot_table("accuracy", SPLIT, "system")
    changes = 100 * scores.sub(scores["eca"], axis=0)
    table = pd.DataFrame(
        {
            "mean": scores.mean().map("{:.3f}".format),
            "change": changes.mean().map("{:+.1f}".format),
            "standard error": changes.sem().map("{:.1f}".format),
        }
    )
    return table.loc[changes.mean().sort_values().index].reset_index()


def plot(runs):
    runs = runs[~runs["table"].isin(runs.loc[runs["accuracy"].isna(), "table"])]
    means = runs.groupby(["system", "budget"])[["seconds", "accuracy"]].mean()
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for system, points in means.groupby("system"):
        color = "tab:blue" if system == "eca" else "dimgrey"
        axes.plot(points["seconds"], points["accuracy"], "o-", color=color)
        axes.annotate(
            system, points.iloc[-1], (0, 7), textcoords="offset points", ha="center", color=color
        )
    axes.set(xlabel="Mean seconds to fit, on one core", ylabel="Mean test accuracy")
    axes.margins(0.16, 0.2)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    runs = read(options.results)
    ablated = runs["system"].str.startswith(ABLATED)
    compared = on_common_splits(runs[~ablated])
    print(markdown_table(by_table(compared)))
    if ablated.any():
        print(markdown_table(ablations(runs)))
    if options.plot:
        plot(compared).savefig(options.plot, dpi=150)
