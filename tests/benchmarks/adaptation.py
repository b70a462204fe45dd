"""What `adapt` gains with a few samples, what it costs where nothing shifted, and its time.

FOLDER holds corn.csv.gz (Cargill; Eigenvector Research), tablets.csv.gz (IDRC shoot-out 2002) and
crc_cohorts.csv.gz (Thomas et al., 2019). Times are in CPU seconds, as ratios to the first fit.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

from eca_core import ECAClassifier, ECARegressor, adapt

ANALYTES = "moisture", "oil", "protein", "starch"
GIVEN = "labels", "pairs", "labels, training", "labels, pairs", "labels, pairs, training"


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def features(table):
    return table.iloc[:, 5:]


def rmse(model, test, target):
    return np.sqrt(np.mean((model.predict(features(test)) - test[target]) ** 2))


def adapted(model, given, new, old, training, target):
    y = new[target] if "labels" in given else None
    paired = features(old.loc[new.index]) if "pairs" in given else None
    table = (features(training), training[target]) if "training" in given else None
    return timed(adapt, model, features(new), y, paired, table)


def figures(model, test, target, reference, seconds):
    low, high = model.predict_interval(features(test), 0.9).T
    error = rmse(model, test, target)
    return {
        "error ratio": error / reference,
        "stated over true": -(model.adaptation_.after or np.nan) / error,
        "time ratio": seconds,
        "coverage": test[target].between(low, high).mean(),
        "novel at 5%": np.mean(model.novelty(features(test)) < 0.05),
    }


def show(title, rows):
    table = pd.DataFrame(rows).set_index("given")
    ratios = np.exp(np.log(table.iloc[:, :3]).groupby(level=0, sort=False).mean())
    print(
        f"\n{title}\n{ratios.join(table.iloc[:, 3:].groupby(level=0).mean()).round(3).to_string()}"
    )


def corn(folder, search, first):
    """Every fourth sample tests; every sixth of the others is measured on the new instrument."""
    units = dict(list(pd.read_csv(folder / "corn.csv.gz", index_col=0).groupby("instrument")))
    tests, old, moved, same = np.arange(80) % 4 == first, units["m5"], [], []
    for target in ANALYTES:
        model, seconds = timed(
            ECARegressor(**search).fit, features(old[~tests]), old[target][~tests]
        )
        for unit in units["mp5"], units["mp6"]:
            full = ECARegressor(**search).fit(features(unit[~tests]), unit[target][~tests])
            reference = rmse(full, unit[tests], target)
            for given in GIVEN:
                new, own = adapted(model, given, unit[~tests][::6], old, old[~tests], target)
                row = figures(new, unit[tests], target, reference, own / seconds)
                moved.append({"given": given} | row)
            new, own = adapted(model, "", unit[~tests], old, None, target)
            row = figures(new, unit[tests], target, reference, own / seconds)
            moved.append({"given": "60 unlabelled rows"} | row)
        for given in GIVEN[0], GIVEN[-1]:
            few, test = old[tests][::2], old[tests][1::2]
            new, own = adapted(model, given, few, old, old[~tests], target)
            row = figures(new, test, target, rmse(model, test, target), own / seconds)
            same.append({"given": given} | row)
    show("Corn, against a full recalibration", moved)
    show("Corn on the same instrument, against the old model", same)


def tablets(folder, search, draws):
    table = pd.read_csv(folder / "tablets.csv.gz", index_col=0)
    sets, old = (
        dict(list(table.groupby(["instrument", "set"]))),
        table[table["instrument"] == "unit1"],
    )
    training = sets["unit1", "calibrate"]
    model, seconds = timed(ECARegressor(**search).fit, features(training), training["assay"])
    for unit, pool in ("unit2", "calibrate"), ("unit1", "validate"):
        test, rows = sets[unit, "test"], []
        for given in GIVEN[0], GIVEN[1], GIVEN[-1]:
            for draw in range(draws):
                few = sets[unit, pool].sample(10, random_state=draw)
                new, own = adapted(model, given, few, old, training, "assay")
                row = figures(new, test, "assay", rmse(model, test, "assay"), own / seconds)
                rows.append({"given": given} | row)
        show(f"Tablets on {unit}, against the old model's {rmse(model, test, 'assay'):.2f}", rows)


def cohorts(folder, search):
    """Each cohort is new in turn. Twenty of its people are labelled, and the others test."""
    table, rows = pd.read_csv(folder / "crc_cohorts.csv.gz", index_col=0), []
    for name, cohort in table.sample(frac=1, random_state=0).groupby("cohort"):
        training, few, test = table[table["cohort"] != name], cohort[:20], cohort[20:]
        models = {"nothing": ECAClassifier(**search).fit(features(training), training["class"])}
        models["unlabelled rows"] = adapt(models["nothing"], features(cohort))
        for given in GIVEN[0], GIVEN[2]:
            models[given] = adapted(models["nothing"], given, few, None, training, "class")[0]
        for given, model in models.items():
            X, y = features(test), test["class"]
            chances = model.predict_proba(X)
            rows.append(
                (given, roc_auc_score(y, chances[:, 1]), model.score(X, y), log_loss(y, chances))
            )
    scores = pd.DataFrame(rows, columns=["given", "AUC", "accuracy", "log loss"])
    print(f"\nGut cohorts\n{scores.groupby('given', sort=False).mean().round(3)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=["corn", "tablets", "cohorts"])
    parser.add_argument("--evaluations", type=int, default=60)
    parser.add_argument("--first", type=int, default=0, help="the first corn sample that tests")
    parser.add_argument("--draws", type=int, default=5, help="the sets of ten tablets")
    options = parser.parse_args()
    settings = {"max_evaluations": options.evaluations, "random_state": 0}
    warnings.simplefilter("ignore")
    for part, more in (corn, [options.first]), (tablets, [options.draws]), (cohorts, []):
        if part.__name__ in options.only:
            part(options.folder, settings, *more)
