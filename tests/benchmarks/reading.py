"""The time of `read_table` on wide CSV files, as a ratio to `pandas.read_csv` in the same run."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core import read_table

DISTINCT_ROWS = 10
# The keywords that pandas needs for each kind of file. `read_table` gets none.
KINDS = {
    "numbers": {},
    "numbers and text": {},
    "counts and text": {},
    "decimal commas": {"sep": ";", "decimal": ","},
}


def write_table(path, kind, rows, columns):
    rng, shape = np.random.default_rng(0), (DISTINCT_ROWS, columns)
    cells = rng.poisson(50, shape) if "counts" in kind else rng.normal(size=shape).round(4)
    lines = [",".join(map(str, row)) for row in cells.tolist()]
    lines = [",".join(f"g{column}" for column in range(columns)), *np.resize(lines, rows).tolist()]
    if "text" in kind:
        lines = [f"{line},{'site' if not row else 'AB'[row % 2]}" for row, line in enumerate(lines)]
    text = "\n".join(lines)
    path.write_text(text.translate(str.maketrans(",.", ";,")) if KINDS[kind] else text)


def seconds(repeats, read, *arguments, **keywords):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read(*arguments, **keywords)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--columns", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--growth", type=int, default=10, help="Also read a file this much wider.")
    arguments = parser.parse_args()
    rows, columns, repeats = arguments.rows, arguments.columns, arguments.repeats

    with tempfile.TemporaryDirectory() as folder:
        path, ours = Path(folder, "table.csv"), {}
        for kind, keywords in KINDS.items():
            write_table(path, kind, rows, columns)
            ours[kind] = seconds(repeats, read_table, path)
            theirs = seconds(repeats, pd.read_csv, path, **keywords)
            print(f"{kind}: {ours[kind]:.2f} s, {ours[kind] / theirs:.2f} times pandas")
        if arguments.growth > 1:
            write_table(path, "numbers and text", rows, arguments.growth * columns)
            ratio = seconds(1, read_table, path) / ours["numbers and text"]
            print(f"{arguments.growth} times the width takes {ratio:.1f} times as long")


if __name__ == "__main__":
    main()
