"""The paper's study with ``preset="paper"``, under the protocol of the other benchmarks.

    python tests/benchmarks/paper_study.py DATA/coins.csv.gz FOLDER --repeats 3 --full-repeats 5

It takes hours. Each finished run is one line of JSON in FOLDER, and the same command resumes.
Processes that are given different ``--variants`` may share the folder. Repeat i uses the split and
the seed i. At the end, or at once with ``--show``, it prints every run that the folder holds.
"""

import argparse
import json
from pathlib import Path

from protocol import load

from eca_core import ECAClassifier, run_study
from eca_core.analysis import Study
from eca_core.analysis.markup import markdown_table
from eca_core.analysis.runs.experiment import runs_table
from eca_core.analysis.study.variants import REFERENCE, VARIANTS

PAPER_VARIANTS = [name for name, variant in VARIANTS.items() if "table" in variant.structures]


def run(args):
    counts = dict.fromkeys(args.variants, args.repeats)
    if args.full_repeats and REFERENCE in counts:
        counts[REFERENCE] = args.full_repeats
    search = ECAClassifier(
        "paper",
        max_evaluations=args.max_evaluations,
        candidate_timeout=args.candidate_timeout,
        run_dir=args.folder,
        n_jobs=args.jobs,
        random_state=0,
        verbose=args.verbose,
    )
    run_study(search, *load(args.table), variants=counts)


def show(folder):
    records = [json.loads(path.read_text()) for path in folder.glob("*-*.json")]
    records.sort(key=lambda record: (list(VARIANTS).index(record["variant"]), record["repeat"]))
    runs = runs_table(records)
    print(Study({"scoring": "accuracy"}, runs).to_markdown())
    costs = ["candidates", "first_failed", "n_features", "cpu_seconds"]
    print(markdown_table(runs.groupby("variant", sort=False)[costs].mean().round(3).reset_index()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=PAPER_VARIANTS)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--full-repeats", type=int, help="for the full variant, if it has more")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--candidate-timeout", type=float)
    parser.add_argument("--max-evaluations", type=int, help="for a quick trial")
    parser.add_argument("--verbose", action="store_true", help="show each search's progress")
    parser.add_argument("--show", action="store_true", help="run nothing")
    args = parser.parse_args()
    if not args.show:
        run(args)
    show(args.folder)
