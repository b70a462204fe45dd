"""Start-up time, against importing only the parts of scikit-learn and pandas that are needed.

    python tests/benchmarks/imports.py [--repeats 9]

Every run is a fresh process, and a task's runs alternate with its baseline's. A first, untimed run
compiles the bytecode, as pip does on installing, and shows which parts the task imports.
``import eca_core`` defers them all, so it has no ratio; importing the estimator pays for them.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time

TASKS = {
    "import eca_core": "import eca_core",
    "from eca_core import ECAClassifier": "from eca_core import ECAClassifier",
    "eca plugins": "from eca_core.cli import main; main(['plugins'])",
}

REPORT_MODULES = (
    "import atexit, json, sys; atexit.register(lambda: print(json.dumps([*sys.modules])))"
)
PUBLIC_PART = re.compile(r"pandas|sklearn(\.[a-z]\w*)?")


def run(code, environment):
    """The seconds that a new interpreter takes over the code, and what it prints."""
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    return time.perf_counter() - start, output


def parts_needed(code, environment):
    _, output = run(f"{REPORT_MODULES}\n{code}", environment)
    return sorted(filter(PUBLIC_PART.fullmatch, json.loads(output.splitlines()[-1])))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=9)
    repeats = parser.parse_args().repeats

    print("| Task | Median seconds | Baseline | Ratio | The baseline imports |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        for name, code in TASKS.items():
            parts = parts_needed(code, environment)
            baseline = "\n".join(f"import {part}" for part in parts)
            pairs = [[run(c, environment)[0] for c in (code, baseline)] for _ in range(repeats)]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            ratio, imported = f"{ours / theirs:.2f}" if parts else "", ", ".join(parts) or "nothing"
            print(f"| `{name}` | {ours:.3f} | {theirs:.3f} | {ratio} | {imported} |")


if __name__ == "__main__":
    main()
