"""The synthetic table and the calls that the samples were written with. They never change."""

import numpy as np
import pandas as pd

from eca_core import ECAClassifier, ECARegressor, nested_estimate, run_study

CODES = np.arange(36) % 3
LABELS = np.array(["ash", "beech", "oak"])[CODES]
# Integer arithmetic, because a random generator's stream may change between versions of numpy.
NOISE = (np.arange(1, 36 * 6 + 1).reshape(36, 6) ** 3 % 1009 - 504) / 256
MATRIX = NOISE + 2 * np.eye(3, 6)[CODES]
TABLE = pd.DataFrame(MATRIX, columns=list("abcdef")).assign(
    bed=["north", "south", np.nan, "east"] * 9
)


SPECTRA = pd.DataFrame(
    np.cumsum(np.arange(1, 36 * 24 + 1).reshape(36, 24) ** 3 % 1009 - 504, axis=1) / 256,
    columns=[f"nm{1100 + 2 * point}" for point in range(24)],
)
AMOUNTS = (SPECTRA["nm1120"] - SPECTRA["nm1110"]).to_numpy()


def calibration(run_dir):
    pretreated = {"structure": "ordered", "preprocessors": "standardize, snv, savitzky_golay"}
    small = {"transforms": "identity", "regressors": "pls, kernel_ridge", "cv": 2}
    return ECARegressor(**pretreated, **small, max_evaluations=8, random_state=0, run_dir=run_dir)


def search(run_dir):
    small = {"transforms": "identity, pca", "classifiers": "knn, naive_bayes", "cv": 2}
    return ECAClassifier(**small, max_evaluations=3, random_state=0, run_dir=run_dir)


def estimate(run_dir):
    return nested_estimate(search(run_dir), TABLE, LABELS, cv=3, permutations=1, verbose=False)


def study(run_dir):
    variants = {"full": 2, "no_transform": 2, "baseline_svm": 1}
    return run_study(search(run_dir), TABLE, LABELS, variants=variants, verbose=False)


def _assays():
    """Two scans of each of 170 specimens from 34 farms, with gaps, IDs and one gross error."""
    specimen = np.arange(340) // 2
    steps = (np.arange(1, 170 * 24 + 1).reshape(170, 24) ** 3 % 5003 - 2501) / 1024
    noise = (np.arange(1, 340 * 24 + 1).reshape(340, 24) ** 3 % 997 - 498) / 2**15
    scans = np.cumsum(steps, axis=1)[specimen] + noise
    amounts = 20 + steps[specimen, 6:11].sum(axis=1) + specimen % 34 % 3 * 2
    scans[np.arange(0, 90, 9), np.arange(2, 22, 2)] = np.nan
    scans[17] *= 1000
    table = pd.DataFrame(scans, columns=SPECTRA.columns).assign(
        farm=[f"farm {number % 34}" for number in specimen],
        scan_id=[f"scan-{7000 + 13 * row}" for row in range(340)],
    )
    return table.set_axis([f"tube-{row}" for row in range(340)]), amounts


ASSAYS, CONTENTS = _assays()


def assay(run_dir=None):
    small = {"preprocessors": "standardize, detrend", "transforms": "identity", "cv": 2}
    return ECARegressor(
        **small, regressors="ridge, pls", max_evaluations=6, random_state=0, run_dir=run_dir
    )
