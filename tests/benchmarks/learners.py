"""The time of every transform, against a 255-tree forest, scikit-learn and its own declared cost.

    python tests/benchmarks/learners.py [NAME ...] [--rows 128] [--components 10]

Each is fitted, with its defaults and one thread, to scikit-learn's digits on their 60 most varying
pixels, and then transforms those rows. scikit-learn's version is only fitted if it has no
``transform``. The second table repeats this at ten times the rows. Times are CPU times, without
imports and compiling. The peak is that of numpy's arrays, so it misses torch's tensors.
"""

import argparse
import statistics
import time
import tracemalloc
import warnings

import numpy as np
from sklearn import decomposition, manifold
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import threadpool_limits

from eca_core import Shape, get_plugin
from eca_core.registry import list_plugins

FEATURES = 60
GROWTH = 10
# A fit is repeated until it has taken this long in all, and the quickest counts.
PATIENCE_SECONDS = 0.5
MAY_BE_SLOW = ("autoencoder", "parametric_tsne", "gplvm")


class OneHotPLS(PLSRegression):
    def fit(self, X, y):
        return super().fit(X, np.eye(y.max() + 1)[y])


def counterparts(fitted, X):
    """scikit-learn's version of each method, with the settings that `fitted` came to use."""
    dimension, neighbors = fitted.n_components_, getattr(fitted, "n_neighbors_", None)
    graph = {"n_components": dimension, "n_neighbors": neighbors}
    gamma = 1 / X.var(axis=0).sum()
    return {
        "pca": decomposition.PCA(dimension),
        "ica": decomposition.FastICA(dimension, random_state=0),
        "factor_analysis": decomposition.FactorAnalysis(dimension),
        "lda": LinearDiscriminantAnalysis(n_components=dimension),
        "pls": OneHotPLS(dimension, scale=False),
        "kernel_pca_rbf": decomposition.KernelPCA(dimension, kernel="rbf", gamma=gamma / 2),
        "kernel_pca_poly": decomposition.KernelPCA(dimension, kernel="poly", gamma=gamma),
        "isomap": manifold.Isomap(**graph),
        "laplacian_eigenmaps": manifold.SpectralEmbedding(**graph, random_state=0),
        "lle": manifold.LocallyLinearEmbedding(**graph),
        "hessian_lle": manifold.LocallyLinearEmbedding(**graph, method="hessian"),
        "ltsa": manifold.LocallyLinearEmbedding(**graph, method="ltsa"),
        "nca": NeighborhoodComponentsAnalysis(dimension, random_state=0),
        "tsne": manifold.TSNE(dimension, method="exact", random_state=0),
    }


def digits(rows):
    X, y = load_digits(return_X_y=True)
    if rows > len(X):
        raise SystemExit(f"The digits have {len(X)} rows, so --rows is at most {len(X) // GROWTH}.")
    pixels = np.sort(X.var(axis=0).argsort()[-FEATURES:])
    return np.ascontiguousarray(X[:rows, pixels]), y[:rows]


def build(name, components):
    learner = get_plugin("transform", name)()
    settings = {"n_components": components, "random_state": 0}
    return learner.set_params(**{key: settings[key] for key in settings.keys() & vars(learner)})


def use(estimator, X, y):
    estimator.fit(X, y)
    if hasattr(estimator, "transform"):
        estimator.transform(X)


def seconds(estimator, X, y):
    # umap-learn compiles other kernels for more rows, so every size is warmed up.
    use(estimator, X, y)
    times = []
    while sum(times) < PATIENCE_SECONDS:
        start = time.process_time()
        use(estimator, X, y)
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(estimator, X, y):
    tracemalloc.start()
    use(estimator, X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def declared(learner, X, y):
    return learner.cost(Shape(*X.shape, len(set(y))))


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*titles):
    print_row(*titles)
    print_row("---", *["--:"] * (len(titles) - 1))


def compare(learners, X, y):
    """Print the first table, and return each learner's seconds."""
    forest = seconds(RandomForestClassifier(255, random_state=0), X, y)
    print(f"At {len(X)} × {FEATURES}, where the forest takes {1e3 * forest:.0f} ms:\n")
    print_heading("Transform", "ms", "÷ forest", "÷ scikit-learn", "÷ declared")
    times = {}
    for name, learner in learners.items():
        taken = times[name] = seconds(learner, X, y)
        other = counterparts(learner, X).get(name)
        print_row(
            f"`{name}`",
            f"{1e3 * taken:.2f}",
            f"{taken / forest:.3f}",
            "" if other is None else f"{taken / seconds(other, X, y):.3f}",
            f"{taken / declared(learner, X, y).seconds:.1f}",
        )
    ratios = [taken / forest for name, taken in times.items() if name not in MAY_BE_SLOW]
    if ratios:
        print(
            f"\nApart from {', '.join(MAY_BE_SLOW)}, the median is {statistics.median(ratios):.3f}"
            f" of the forest's time, and the most is {max(ratios):.3f}."
        )
    return times


def grow(learners, times, small, large):
    """Print the second table."""
    print(f"\nAt {len(large[0])} × {FEATURES}:\n")
    print_heading("Transform", "ms", "Growth", "Declared growth", "÷ declared", "Peak ÷ declared")
    for name, learner in learners.items():
        taken, cost = seconds(learner, *large), declared(learner, *large)
        print_row(
            f"`{name}`",
            f"{1e3 * taken:.1f}",
            f"{taken / times[name]:.0f}",
            f"{cost.seconds / declared(learner, *small).seconds:.0f}",
            f"{taken / cost.seconds:.1f}",
            f"{peak_bytes(learner, *large) / cost.memory:.1f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="transforms; by default all but the identity")
    parser.add_argument("--rows", type=int, default=128)
    parser.add_argument("--components", type=int, default=10)
    options = parser.parse_args()
    names = options.names or [
        info.name
        for info in list_plugins()
        if info.kind == "transform" and info.available and info.name != "identity"
    ]
    learners = {name: build(name, options.components) for name in names}
    small, large = digits(options.rows), digits(GROWTH * options.rows)
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        grow(learners, compare(learners, *small), small, large)


if __name__ == "__main__":
    main()
