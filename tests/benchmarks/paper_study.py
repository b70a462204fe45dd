"""The paper's study with ``preset="paper"``, on a table or on the objects of ``field.py``.

    python tests/benchmarks/paper_study.py coins.csv.gz RUN_DIR
    python tests/benchmarks/paper_study.py FOLDER RUN_DIR

The images get the paper's descriptors. All of it takes hours, and the same command resumes.
"""

import argparse
from pathlib import Path

from corpus import load
from field import OBJECTS, read

from eca_core import ECAClassifier, run_study
from eca_core.analysis.study.variants import VARIANTS

DESCRIPTORS = "area,grey,hu,lbp,pixels"
PAPER_VARIANTS = [name for name, variant in VARIANTS.items() if "table" in variant.structures]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=PAPER_VARIANTS)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--candidates", type=int, help="a limit beside the paper's stopping rule")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    data = options.data
    table = read(data, OBJECTS, descriptors=DESCRIPTORS) if data.is_dir() else load(data)
    search = ECAClassifier("paper", max_evaluations=options.candidates, random_state=0)
    search.set_params(run_dir=options.run_dir, n_jobs=options.jobs)
    study = run_study(search, *table, variants=options.variants, repeats=options.repeats)
    costs = study.runs.groupby("variant", sort=False)[["candidates", "n_features", "cpu_seconds"]]
    print(study.summary(), costs.mean().round(1), sep="\n")
