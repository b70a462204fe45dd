"""ECA and its peers on two public folders: carbon from OPUS scans of soils, and objects in images.

    taskset -c 0 python tests/benchmarks/field.py FOLDER

FOLDER holds soil_opus/ with soil_reference.csv (the YAMSYS project), and objects/ with objects.csv
(ETH-80; Leibe and Schiele, 2003). Among several cases, the soils' score is 1 - RMSE / a guess's.
"""

import argparse
from pathlib import Path

from corpus import both
from peers import PEERS

from eca_core import compare, read_table

SOILS = "soil_opus", "soil_reference.csv", "C", "sample_ID"
OBJECTS = "objects", "objects.csv", "class", "object"
# The files and columns, and the keywords of `read_table`.
CASES = {
    "soils": (SOILS, {"task": "regression"}),
    "objects": (OBJECTS, {}),
    "network": (OBJECTS, {"descriptors": "facebook/dinov2-small"}),
}


def read(folder, case, **keywords):
    files, sheet, target, group = case
    X = read_table(folder / files, labels=folder / sheet, target=target, group=group, **keywords)
    y, groups = X.pop(target).to_numpy(), X.pop(group).to_numpy()
    return X, y, groups


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["pls", "svm"])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tables = {n: read(options.folder, CASES[n][0], **CASES[n][1]) for n in options.cases}
    searches = both(time_budget=options.seconds, random_state=0)
    estimators = {"eca": searches} | {name: PEERS[name] for name in options.peers}
    comparison = compare(searches, tables, estimators=estimators, repeats=options.repeats)
    print(comparison.scores.round(3), comparison.caption(), sep="\n")
