"""The cost of a path of 20 values, as a multiple of one fit with its prediction.

    python tests/benchmarks/paths.py [--only KIND-NAME ...] [--shapes ROWSxFEATURES ...]

Each figure is the least processor time of several runs on a synthetic table, of which a fifth is
predicted. One fit is at the plugin's defaults, but PLS has 20 factors, as the longest fit on its
path does. The last columns time five folds of `cross_validate_path` against five such fits, and
against a hundred separate ones.
"""

import argparse
import time

import numpy as np
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from eca_core import Shape, get_plugin
from eca_core.numerics.sharing import Cache, frozen

PLUGINS = ["regressor-ridge", "regressor-kernel_ridge", "classifier-kernel_ridge", "regressor-pls"]
PLUGINS += ["classifier-pls_da"]
SHAPES = ["40x700", "50x7000", "100x60", "250x700", "500x20", "1000x200"]


def seconds(function, patience=0.08):
    times = []
    while len(times) < 2 or (len(times) < 30 and sum(times) < patience):
        # As in a search, but for a first candidate, which finds nothing computed.
        with Cache(2**28).active():
            start = time.process_time()
            function()
            times.append(time.process_time() - start)
    return min(times)


def compare(kind, name, rows, features):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(rows * 5 // 4, 30)) / np.arange(1, 31)
    X = factors @ rng.normal(size=(30, features)) + 0.05 * rng.normal(size=(len(factors), features))
    y = factors[:, :5].sum(axis=1) + 0.2 * rng.normal(size=len(X))
    if kind == "classifier":
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    model = get_plugin(kind, name)()
    values = [model.space[model.path].at(place) for place in np.linspace(0, 1, 20)]
    if model.path == "n_factors":
        model.n_factors, values = 20, list(range(1, 21))
    train, labels, new, X = frozen((X[:rows].copy(), y[:rows].copy(), X[rows:].copy(), X))
    predict = getattr(model, "predict_proba", model.predict)
    folds = list(KFold(5).split(X))
    one = seconds(lambda: (model.fit(train, labels), predict(new)))
    path = seconds(lambda: model.predict_path(train, labels, new, values))
    folded = seconds(lambda: model.cross_validate_path(X, y, folds, values))
    declared = model.cost(Shape(rows, features, 3 if kind == "classifier" else 1)).seconds
    return 1e3 * one, declared / one, path / one, folded / (5 * one), 100 * one / folded


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", default=PLUGINS)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    arguments = parser.parse_args()
    print(
        "| Plugin | Shape | One fit, ms | Declared / measured | Path / fit "
        "| Five folds / five fits | Speed-up over separate fits |\n|" + "---|" * 7
    )
    for plugin in arguments.only:
        for shape in arguments.shapes:
            figures = compare(*plugin.split("-"), *map(int, shape.split("x")))
            cells = " | ".join(f"{figure:.1f}" for figure in figures)
            print(f"| {plugin} | {shape.replace('x', ' × ')} | {cells} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
