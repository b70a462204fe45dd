"""The CPU time of `read_table` on folders, over that of each format's library, and its growth.

The library's side reads the same files and stacks their values. For images it also computes the
descriptors, which are nearly all of the time. Give an OPUS file to include copies of it.
"""

import argparse
import shutil
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import brukeropus
import numpy as np
import pandas as pd
import spc_io
from PIL import Image

from eca_core import read_table
from eca_plugins.readers.descriptors import DESCRIPTORS
from eca_plugins.readers.images import SIDE
from eca_plugins.readers.pictures import open_picture

AXIS = np.linspace(4000, 500, 1716)
RNG = np.random.default_rng(0)


def write_text(path):
    np.savetxt(path, np.c_[AXIS, RNG.random(len(AXIS))], "%.5f", ",")


def write_spc(path):
    file = spc_io.SPC(xarray=spc_io.high_level.EvenAxis(AXIS[0], AXIS[-1], len(AXIS)))
    file.add_subfile(yarray=RNG.random(len(AXIS)))
    path.write_bytes(file.to_spc_raw().to_bytes())


def write_image(path):
    Image.fromarray(RNG.integers(256, size=(96, 96, 3), dtype=np.uint8)).save(path)


def read_spc(path):
    with path.open("rb") as stream:
        return spc_io.SPC.from_bytes_io(stream)[0].yarray


def read_image(path):
    picture = open_picture(path, SIDE, 10**6)
    return [value for describe in DESCRIPTORS.values() for value in describe(picture).values()]


def seconds(repeats, *readings):
    """The least time of each. They take turns, so that a busy spell hits all."""
    times = np.empty((repeats, len(readings)))
    for repeat, at in np.ndindex(times.shape):
        start = time.process_time()
        readings[at]()
        times[repeat, at] = time.process_time() - start
    return times.min(axis=0)


def megabytes(reading):
    tracemalloc.start()
    reading()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(suffix, write, read, files, repeats):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(files):
            write(folder / f"sample{number}{suffix}")
        ours = partial(read_table, folder)
        times = seconds(repeats, ours, lambda: np.array([read(p) for p in folder.iterdir()]))
        return *times, megabytes(ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opus", type=Path, metavar="FILE")
    parser.add_argument("--formats", nargs="+", help="by default, all")
    parser.add_argument("--files", nargs="+", type=int, default=[300, 3000])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    formats = {
        "spc": (".spc", write_spc, read_spc),
        "text": (".dpt", write_text, lambda path: np.loadtxt(path, delimiter=",")[:, 1]),
        "text_by_pandas": (".dpt", write_text, lambda path: pd.read_csv(path, header=None)[1]),
        "images": (".png", write_image, read_image),
    }
    if args.opus:
        copy = partial(shutil.copyfile, args.opus)
        formats["opus"] = ".0", copy, lambda path: next(brukeropus.read_opus(path).iter_data()).y
    print("| Format | Files | Seconds | Over the library | Peak MB |\n|---|--:|--:|--:|--:|")
    for name in args.formats or formats:
        for files in args.files:
            ours, theirs, peak = measure(*formats[name], files, args.repeats)
            print(
                f"| {name} | {files:,} | {ours:.2f} | {ours / theirs:.2f} | {peak:.0f} |",
                flush=True,
            )
