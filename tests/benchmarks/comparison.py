"""What `compare` costs above its searches, and what two workers gain. It needs two idle cores.

    python tests/benchmarks/comparison.py

The searches alone are the same fits on the same halves, in a plain loop. `compare` is timed with a
run folder, so with its journals and its digests of code.
"""

import argparse
import tempfile
import time
import warnings

from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier, compare
from eca_core.registry import Contender

TABLES = {
    name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in ("wine", "breast_cancer")
}
TRANSFORMS = ["pca", "isomap", "kernel_pca_rbf", "identity"]


def searches_alone(search, repeats):
    scores = []
    for seed in range(repeats):
        for X, y in TABLES.values():
            halves = train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
            for name in TRANSFORMS:
                model = clone(search).set_params(transforms=Contender(name), random_state=seed)
                scores.append(model.fit(*halves[::2]).score(*halves[1::2]))
    return scores


def compared(search, repeats, workers):
    with tempfile.TemporaryDirectory() as folder:
        search = clone(search).set_params(n_jobs=workers, run_dir=folder)
        comparison = compare(search, TABLES, transforms=TRANSFORMS, repeats=repeats, verbose=False)
    return comparison.runs["test_score"].tolist()


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--candidates", type=int, default=30)
    options = parser.parse_args()
    search = ECAClassifier(max_evaluations=options.candidates, ensemble_size=1, random_state=0)
    # No side should pay for the imports.
    searches_alone(clone(search).set_params(max_evaluations=2), 1)
    plain, alone = timed(searches_alone, search, options.repeats)
    (first, one), (second, two) = (timed(compared, search, options.repeats, n) for n in (1, 2))
    print(f"The {len(plain)} searches alone: {alone:.1f} s")
    print(f"One worker: {one:.1f} s, an overhead of {one / alone - 1:.1%}")
    print(f"Two workers: {two:.1f} s, {one / two:.2f} times the speed")
    print(f"The same scores: {plain == first == second}")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
