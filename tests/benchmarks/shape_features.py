"""MultiRocket, Hydra and dilated shapelets beside aeon's, which must be installed.

    python -m tests.benchmarks.shape_features SIGNALS.csv [SIGNALS.csv ...]

The two draw different random numbers, so it compares what a learner sees: the correlation of their
linear kernels on standardised features, and the test error of ridge. For scale, it gives the same
correlation between two seeds of aeon's. Times are taken after compiling.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from aeon.transformations.collection import convolution_based, shapelet_based
from sklearn.linear_model import RidgeClassifierCV
from sklearn.preprocessing import StandardScaler

from eca_plugins.preprocessors.hydra import Hydra
from eca_plugins.preprocessors.multirocket import MultiRocket
from eca_plugins.preprocessors.shapelets import Shapelets
from tests.benchmarks.pretreatments import seconds
from tests.benchmarks.protocol import split

PAIRS = [
    (partial(MultiRocket, 840), partial(convolution_based.MultiRocket, n_kernels=840)),
    (partial(Hydra, 16), partial(convolution_based.HydraTransformer, n_groups=16)),
    (partial(Shapelets, 1000), partial(shapelet_based.RandomDilatedShapeletTransform, 1000)),
]


def judged(plugin, train, test, y_train, y_test):
    """The kernel between test and training rows, the error in percent, and the seconds."""
    features, taken = seconds(plugin.fit_transform, train, np.unique_inverse(y_train)[1])
    features, new = np.asarray(features, float), np.asarray(plugin.transform(test), float)
    if isinstance(plugin, convolution_based.HydraTransformer):
        # aeon leaves the square root to its classifier.
        features, new = np.sqrt(features.clip(0)), np.sqrt(new.clip(0))
    features, new = map(StandardScaler().fit(features).transform, (features, new))
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10)).fit(features, y_train)
    return (new @ features.T).ravel(), 100 * (1 - ridge.score(new, y_test)), taken


def compared(path):
    train, test, *labels = map(np.ascontiguousarray, split(path, 0))
    for ours, theirs in PAIRS:
        own = judged(ours(random_state=0), train, test, *labels)
        first, second = (
            judged(theirs(random_state=seed), train[:, None], test[:, None], *labels)
            for seed in (0, 1)
        )
        yield {
            "table": path.rpartition("/")[2].partition(".")[0],
            "plugin": ours.func.__name__,
            "correlation": np.corrcoef(own[0], second[0])[0, 1],
            "of aeon's seeds": np.corrcoef(first[0], second[0])[0, 1],
            "our error": own[1],
            "aeon's": (first[1] + second[1]) / 2,
            "time ratio": own[2] / second[2],
        }


if __name__ == "__main__":
    rows = [row for path in sys.argv[1:] for row in compared(path)]
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.3f"))
