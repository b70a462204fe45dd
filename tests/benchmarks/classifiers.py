"""Our classifiers and preprocessors beside scikit-learn's, and beside their declared costs.

    python tests/benchmarks/classifiers.py FOLDER [--only NAME ...] [--tables NAME ...]

FOLDER holds sonar, yale, isolet and spambase. Each figure is the processor time of one fold: fit,
then apply to the other rows. "First" is a candidate that finds nothing computed. "Next" is one
whose fold an earlier candidate has seen, so that it shares distances and decompositions.
"""

import argparse
import time
import warnings

import numpy as np
from corpus import load, tables_in
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from eca_core.interfaces import Shape
from eca_core.numerics.sharing import Cache, frozen
from eca_core.registry import list_plugins

TRAINING_ROWS = {"sonar": 128, "yale": 80, "isolet": 620, "spambase": 1800}
REGRESSORS = (PLSRegression, KernelRidge)


def equivalents(rows, features):
    """scikit-learn's nearest match to each plugin's defaults, on standardised features."""
    gamma = 0.5 / features
    return {
        "minmax": preprocessing.MinMaxScaler(),
        "standardize": preprocessing.StandardScaler(),
        "l2": preprocessing.Normalizer(),
        "whiten": make_pipeline(preprocessing.StandardScaler(), PCA(whiten=True)),
        "quantile": preprocessing.QuantileTransformer(
            n_quantiles=min(rows, 128), output_distribution="normal"
        ),
        "naive_bayes": GaussianNB(var_smoothing=1e-2),
        "shrinkage_lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1),
        "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
        "knn": KNeighborsClassifier(3),
        "svm_linear": SVC(kernel="linear", C=1 / features),
        "svm_rbf": SVC(gamma=gamma),
        "svm_poly": SVC(kernel="poly", gamma=gamma, coef0=0.5),
        "logistic_regression": LogisticRegression(),
        "pls_da": PLSRegression(10, scale=False),
        "kernel_ridge": KernelRidge(alpha=0.1, kernel="rbf", gamma=gamma),
        "mlp": MLPClassifier((5, 5), "tanh", solver="lbfgs", alpha=0.3, max_iter=150),
        "random_forest": RandomForestClassifier(50),
        "extra_trees": ExtraTreesClassifier(100),
        "gradient_boosting": HistGradientBoostingClassifier(),
    }


def run(estimator, X, y, new):
    """Fit a seeded copy. Returns its labels for the `new` rows, or None for a preprocessor."""
    if not hasattr(estimator, "predict"):
        estimator.fit_transform(X)
        estimator.transform(new)
        return None
    if isinstance(estimator, REGRESSORS):
        return estimator.fit(X, np.eye(y.max() + 1)[y]).predict(new).argmax(axis=1)
    estimator.fit(X, y)
    return getattr(estimator, "predict_proba", estimator.predict)(new)


def measure(estimator, fold, cache=None, patience=0.1):
    """The least time of a few runs, and the accuracy."""
    X, y, new, truth = fold
    estimator, times = clone(estimator), []
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    while len(times) < 20 and sum(times) < patience:
        with (cache or Cache(2**28)).active():
            start = time.process_time()
            output = run(estimator, X, y, new)
            times.append(time.process_time() - start)
    if output is None:
        return min(times), ""
    labels = output if output.ndim == 1 else output.argmax(axis=1)
    return min(times), f"{np.mean(labels == truth):.3f}"


def fold_of(path, rows):
    X, labels, _ = load(path)
    y = np.unique_inverse(labels).inverse_indices
    X, new, y, truth = train_test_split(
        X, y, train_size=rows, test_size=rows // 4, stratify=y, random_state=0
    )
    scaler = preprocessing.StandardScaler().fit(X)
    X, new = (np.ascontiguousarray(scaler.transform(part)) for part in (X, new))
    return frozen((X, y, new, truth))


def compare(plugin, library, fold, shape):
    cache = Cache(2**28)
    measure(plugin, fold, cache, patience=1e-9)
    (first, accuracy), (later, _) = measure(plugin, fold), measure(plugin, fold, cache)
    cells = [f"{1e3 * first:.2f}", f"{plugin.cost(shape).seconds / first:.1f}", accuracy]
    if library is None:
        return [*cells, "", "", "", ""]
    theirs, accuracy = measure(library, fold)
    return [*cells, f"{1e3 * theirs:.2f}", accuracy, *(f"{theirs / t:.1f}" for t in (first, later))]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--tables", nargs="+", choices=TRAINING_ROWS, default=list(TRAINING_ROWS))
    arguments = parser.parse_args()
    plugins = [
        info
        for info in list_plugins()
        if info.kind in ("preprocessor", "classifier")
        and info.name != "identity"
        and info.name in (arguments.only or [info.name])
    ]
    print(
        "| Shape | Plugin | ms | Declared / measured | Accuracy | scikit-learn, ms | Its accuracy "
        "| Speed-up, first | Speed-up, next |\n|" + "---|" * 9
    )
    for table in arguments.tables:
        fold = fold_of(tables_in(arguments.folder)[table], TRAINING_ROWS[table])
        shape = Shape(*fold[0].shape, fold[1].max() + 1)
        library = equivalents(*fold[0].shape)
        for info in plugins:
            cells = compare(info.cls(), library.get(info.name), fold, shape)
            size = "{} × {}, {} classes".format(*shape)
            print("|", " | ".join([size, info.name, *cells]), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
