"""A stranger's reader, in a package of its own."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eca_core import ECAClassifier, Measurements, Reader, load, read_table
from eca_core.testing import find_failures
from tests.cli.commands import fit, predict, refusal, run, succeed

READER = '''
import json
import pandas as pd
from eca_core import Measurements, Reader

class Nose(Reader):
    """An electronic nose's responses."""

    suffixes = (".nose",)

    def __init__(self, sniff=0):
        self.sniff = sniff

    def read(self, path):
        record = json.loads(path.read_text())
        table = pd.DataFrame([sniffs[self.sniff] for sniffs in record.values()], list(record))
        return Measurements(table.add_prefix("sensor "))
'''
HOOK = """
@hookimpl
def declare_plugins():
    return [Declaration("reader", "nose", __name__ + ".plugins:Nose", requires={})]
"""
FRUIT = ["ripe", "green"] * 6


@pytest.fixture(autouse=True)
def cups(tmp_path, monkeypatch):
    """Only the second sniff of each cup tells the fruit."""
    monkeypatch.chdir(tmp_path)
    sniffs = np.random.default_rng(0).normal(size=(12, 2, 3))
    sniffs[::2, 1] += 9
    cups = {f"cup{number}": cup.tolist() for number, cup in enumerate(sniffs)}
    Path("day.nose").write_text(json.dumps(cups))
    pd.Series(FRUIT, list(cups), name="fruit").to_csv("sheet.csv")
    return cups


def test_it_fits_and_predicts_with_the_settings_that_the_model_remembers(install, cups):
    install("eca-nose", hook=HOOK, plugins=READER)
    fit("day.nose --labels sheet.csv --target fruit --reader 'nose(sniff=1)'")
    assert predict("day.nose").iloc[:, :2].to_numpy().tolist() == [
        *map(list, zip(cups, FRUIT, strict=True))
    ]
    assert load("model.eca").columns_.origin_["settings"] == {"sniff": 1}
    with zipfile.ZipFile("model.eca") as model:
        assert not any(b"cup1" in model.read(name) for name in model.namelist())
    assert "no setting 'snif'. Did you mean" in refusal(
        "predict model.eca day.nose --reader 'nose(snif=1)'"
    )
    Path("day.nose").write_text("[]")
    assert "Cannot read day.nose: the reader nose failed" in refusal("predict model.eca day.nose")


def test_it_is_found_by_the_files_name_listed_and_checked(install):
    install("eca-nose", hook=HOOK, plugins=READER)
    assert read_table("day.nose").shape == (12, 3)
    assert ["reader", "nose", "other", "eca-nose", "1.2", "available"] in map(
        str.split, succeed("plugins").stdout.splitlines()
    )
    assert "sniff  default 0" in succeed("plugins nose").stdout
    assert "keeps the contract" in succeed("check nose --file day.nose").stdout
    assert "It does not know the file" in run("check nose --file sheet.csv").stdout


def test_a_missing_extra_names_its_install(install):
    install("eca-nose", hook=HOOK.replace("{}", "{'absent': 'smell'}"), plugins=READER)
    assert "needs `pip install smell`" in refusal("fit day.nose --target fruit")


class Careless(Reader):
    suffixes = (".csv",)

    def read(self, path):
        return Measurements(pd.DataFrame([[path.stat().st_size]]))


def test_the_contract_fails_a_reader_that_takes_anything():
    assert [failure.check for failure in find_failures(Careless)] == [
        "foreign files",
        "damaged files",
    ]


class Twice(Reader):
    def read(self, path):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 3)))
        return Measurements(table, groups=np.arange(24) // 2)


def test_a_readers_groups_stay_together_in_python_too():
    X = read_table("day.nose", reader=Twice())
    model = ECAClassifier(transforms="identity", classifiers="naive_bayes", max_evaluations=1)
    for train, test in model.fit(X, np.repeat(FRUIT, 2)).folds_:
        assert not set(train // 2) & set(test // 2)
