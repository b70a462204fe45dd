"""Spellings that are one category, label or group, and those that are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from eca_core import ECAClassifier, evaluate, read_table
from eca_core.tables import DataWarning, TypeColumns, check_groups, check_labels
from eca_core.tables.labels import as_declared

COLUMNS = [
    (["Porto", "PORTO", " Porto ", "porto", "Lyon"], ["Lyon", "Porto"]),
    (["stage 1", "stage 1", "Stage1", "stage 2"], ["stage 1", "stage 2"]),
    (["M", "M", "m", "F", "F", "f"], ["F", "M"]),
    (["no", "no", "No", "NO", "mRNA", "mRNA", "MRNA"], ["mRNA", "no"]),
    (["AA", "Aa", "aa", "none", "none", "None"], ["AA", "Aa", "aa", "none"]),
    (["AABB", "aabb"], ["AABB", "aabb"]),
    (["R", "r"], ["R", "r"]),
    (["mM", "mm", "kg"], ["kg", "mM", "mm"]),
    (["1 12", "11 2"], ["1 12", "11 2"]),
]


@pytest.mark.parametrize(("cells", "expected"), COLUMNS)
def test_columns_labels_groups_and_files_agree(cells, expected, tmp_path):
    cells = cells * 3
    types = TypeColumns()
    assert not np.isnan(types.fit_transform(pd.DataFrame({"a": cells}))).any()
    assert list(types.categories_[0]) == expected
    assert sorted(set(check_labels(cells, len(cells)))) == expected
    assert check_groups(cells, len(cells)).max() + 1 == len(expected)
    pd.DataFrame({"a": 0.5, "y": cells}).to_csv(tmp_path / "table.csv", index=False)
    assert sorted(set(read_table(tmp_path / "table.csv", target="y")["y"])) == expected


def test_declared_categories_keep_their_case_but_not_their_spaces(tmp_path):
    cells = pd.Series(["Lyon", "LYON", "Lyon ", "Oslo"] * 3, dtype="category")
    assert TypeColumns().fit(cells.to_frame()).categories_ == (("LYON", "Lyon", "Oslo"),)
    labels = check_labels(cells, 12)
    assert set(labels) == {"LYON", "Lyon", "Oslo"}
    assert_array_equal(check_labels(as_declared(labels), 12), labels)
    pd.DataFrame({"a": 0.5, "y": cells}).to_csv(tmp_path / "table.csv", index=False)
    table = read_table(tmp_path / "table.csv", target="y", categorical=["y"])
    assert_array_equal(check_labels(table["y"], 12), labels)


def test_a_new_genotype_is_not_taken_for_a_known_one():
    types = TypeColumns().fit(np.array([["AA"], ["Aa"]]))
    assert_array_equal(types.transform(np.array([["aa"], ["A a"]])), [[np.nan], [1]])


@pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")
def test_a_model_knows_its_categories_and_labels_in_any_spelling():
    table = pd.DataFrame({"town": ["Porto", "Lyon"] * 12})
    y = pd.Series(["sick", "well", "Sick ", "well", "sick", "WELL"] * 4)
    model = ECAClassifier(classifiers="naive_bayes", max_evaluations=1, cv=3).fit(table, y)
    new = pd.DataFrame({"town": ["PORTO", "lyon "] * 12})
    assert model.predict(new).tolist() == ["sick", "well"] * 12
    assert model.score(new, y.str.upper()) == 1
    evaluation = evaluate(model, new, y.str.upper(), groups=["p", "q", "p ", "q"] * 6)
    assert evaluation.metrics.loc["accuracy", "value"] == 1
    assert evaluation.run_info["groups"] == 2


def test_a_few_words_among_numbers_are_missing():
    table = pd.DataFrame({"level": ["n.d.", *np.linspace(1, 2, 23).astype(str)]})
    with pytest.warns(DataWarning, match=r"count as missing: 'level'. The words are 'n\.d\.'"):
        model = ECAClassifier(max_evaluations=1, cv=3).fit(table, np.arange(24) % 2)
    assert_array_equal(model.columns_.transform(table.iloc[:2]), [[np.nan], [1]])
