"""A small study, and ways to run the commands on it."""

import io
import re
import shlex

import numpy as np
import pandas as pd
from click.testing import CliRunner

from eca_core.cli import main

QUICK = (
    "--preprocessors standardize --transforms identity --classifiers naive_bayes "
    "--max-evaluations 1 --cv 2 --seed 0"
)


def study(rows=24):
    rng, sick = np.random.default_rng(0), np.arange(rows) % 2
    table = pd.DataFrame(
        {
            "sample": [f"{row:03d}" for row in range(rows)],
            "größe": (rng.normal(size=rows) + 2 * sick).round(3),
            "weight": rng.normal(2500, 900, rows).round(2),
            "site": rng.choice(["Köln", "New York", "Oslo, Norway"], rows),
            "smoker": rng.random(rows) < 0.5,
            "class": np.where(sick, "sick", "well"),
        }
    )
    table.loc[3, "größe"] = np.nan
    return table


def run(line):
    """A number in `QUICK` makes way for the same flag elsewhere in the line."""
    given = shlex.split(line.replace(QUICK, ""))
    quick = re.sub(r"(--\S+) \d+", lambda flag: "" if flag[1] in given else flag[0], QUICK)
    return CliRunner().invoke(main, shlex.split(line.replace(QUICK, quick)), catch_exceptions=False)


def succeed(line):
    result = run(line)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(line):
    """The one line with which a command fails."""
    result = run(line)
    assert result.exit_code != 0
    assert result.stdout == ""
    (message,) = result.stderr.splitlines()
    assert message.startswith("Error: ")
    return message


def fit(arguments):
    return succeed(f"fit {QUICK} --quiet --out model.eca {arguments}")


def predict(arguments):
    """The output as text, with the column "prediction" whatever the target is called."""
    output = succeed(f"predict model.eca {arguments}").stdout
    table = pd.read_csv(io.StringIO(output), dtype=str, keep_default_na=False)
    return table.rename(columns=lambda name: re.sub("^predicted_.*", "prediction", name))
