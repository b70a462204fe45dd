"""The structure that is found in each table of some folders, and the time that it takes.

    python tests/benchmarks/structures.py FOLDER [FOLDER ...]

An ``index.csv`` in the folder may give each table's ``kind``. Each table is examined on three
random halves of its rows. A signal is examined again with headers that say nothing, and with its
columns shuffled.
"""

import sys
import time
from collections import Counter

import numpy as np
import pandas as pd
from corpus import kinds_in, load, tables_in

from eca_core.model.structure import find_structure
from eca_core.tables import TypeColumns

EXPECTED = {
    "spectra": {"ordered"},
    "signal": {"ordered"},
    "image": {"image"},
    "omics": {"counts", "table"},
    "table": {"table"},
}


def timed(*arguments):
    start = time.process_time()
    return find_structure(*arguments), 1e3 * (time.process_time() - start)


def examine(path, rng):
    table = load(path)[0]
    types = TypeColumns()
    matrix, names = types.fit_transform(table), types.names_
    halves = [matrix[rng.permutation(len(matrix))[: len(matrix) // 2]] for _ in range(3)]
    found, times = zip(*(timed(half, names, types.categorical_) for half in halves), strict=True)
    row = {"found": "/".join(sorted({each.kind for each in found})), "ms": np.median(times)}
    if found[0].kind in ("ordered", "image"):
        silent = [f"x{index}" for index in range(len(names))]
        row["unnamed"] = find_structure(halves[0], silent).kind
        row["shuffled"] = find_structure(halves[0][:, rng.permutation(len(names))], names).kind
    return row | {"description": found[0].describe()}


def wide_tables(rng, rows=200, columns=200_000):
    noise = rng.standard_normal((rows, columns))
    yield "noise", noise
    yield "random walks", noise.cumsum(axis=1)
    yield "counts", np.floor(np.exp(2 * noise))


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), []
    for folder in sys.argv[1:]:
        kinds = kinds_in(folder)
        rows += [
            {"name": name, "kind": kinds.get(name, "")} | examine(path, rng)
            for name, path in tables_in(folder).items()
        ]
    results = pd.DataFrame(rows).fillna("").sort_values(["kind", "name"])
    print(results.to_string(index=False, float_format="%.1f"))
    known = [row for row in rows if row["kind"]]
    wrong = [r["name"] for r in known if not EXPECTED[r["kind"]] >= {*r["found"].split("/")}]
    print(f"Exceptions among the {len(known)} tables of known kind:", wrong)
    print("Shuffled:", dict(Counter(row["shuffled"] for row in rows if "shuffled" in row)))
    print(f"Milliseconds: median {results['ms'].median():.1f}, most {results['ms'].max():.1f}")
    for name, matrix in wide_tables(rng):
        found, milliseconds = timed(matrix, [f"x{index}" for index in range(matrix.shape[1])])
        print(f"200 x 200,000 {name}: {found.kind} in {milliseconds:.0f} ms")
