"""Which transforms help, on what kind of data, and at what cost. Each is set against none.

    python tests/benchmarks/manifold_learners.py CORPUS RUN_DIR --out transforms.html
    python tests/benchmarks/manifold_learners.py CORPUS RUN_DIR --tables 10 \\
        --transforms pca,umap,autoencoder,parametric_tsne

The folder's ``index.csv`` gives each table's ``task`` and ``kind``. The first tables already cover
every kind, in proportion. The same command resumes.
"""

import argparse
from pathlib import Path

import pandas as pd
from corpus import load

from eca_core import ECAClassifier, ECARegressor, compare, write_report
from eca_core.search import Switches

MOST_ROWS = 240


def searches(run_dir):
    """Small, and without pretreatments or feature selection, which would do a transform's job."""
    shared = {"max_evaluations": 8, "cv": 3, "preprocessors": "standardize", "random_state": 0}
    shared |= {"switches": Switches(feature_selection=False), "run_dir": run_dir}
    return [
        ECAClassifier(classifiers=["knn", "shrinkage_lda", "kernel_ridge"], **shared),
        ECARegressor(regressors=["knn", "ridge", "kernel_ridge"], **shared),
    ]


def show(title, comparison):
    seconds = comparison.runs.groupby("contender")["cpu_seconds"].mean()
    table = comparison.table.join(comparison.against("no transform")).join(seconds)
    print(f"\n{title}. {comparison.verdict}\n{table.round(3).to_string(na_rep='')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("--transforms", default="all,-umap,-autoencoder,-parametric_tsne")
    parser.add_argument("--tables", type=int, help="how many; all by default")
    parser.add_argument("--out", type=Path, help="for the report")
    options = parser.parse_args()
    index = pd.read_csv(options.corpus / "index.csv", index_col="name")
    kinds = index.groupby(["task", "kind"])["kind"]
    order = (kinds.cumcount() / kinds.transform("size")).sort_values(kind="stable")
    index = index.loc[order.index[: options.tables]]
    tables = {name: load(options.corpus / f"{name}.csv.gz", MOST_ROWS) for name in index.index}
    result = compare(searches(options.run_dir), tables, transforms=options.transforms, repeats=1)
    for task, own in index.groupby("task"):
        for kind, part in [("all", own), *own.groupby("kind")]:
            show(f"{task}, {kind}", result.only(part.index))
    if options.out:
        write_report(result, options.out)
