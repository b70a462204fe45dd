"""Files that need a flag or are broken get one line with the cause; and sample sheets."""

import gzip
import shlex

import click
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from eca_core.cli.options.source import source_options
from tests.cli.commands import QUICK, refusal
from tests.reading.files import CLEAN, LINES, TABLE, saved, with_cell, write

pytestmark = pytest.mark.usefixtures("scratch")

ROLES = "--target class --id sample"


def read(arguments):
    command = click.command()(source_options(lambda source: source.read()))
    return command.main(shlex.split(arguments), standalone_mode=False)


def assert_is_the_study(samples):
    found = samples.X.assign(**{"class": samples.y}).reset_index(drop=True)
    assert_frame_equal(found.astype({"smoker": bool}), TABLE.drop(columns="sample"))


def test_a_word_for_missing_values_is_asked_for():
    write("table.csv", saved(na_rep="n.d."))
    assert "--missing 'n.d.'" in refusal(f"fit table.csv {ROLES} {QUICK} -q")
    assert_is_the_study(read(f"table.csv {ROLES} --missing n.d."))


def test_flags_override_what_would_be_found():
    write("table.csv", "sample:class\n" + saved(sep=":", decimal=","))
    assert_is_the_study(read(f"table.csv {ROLES} --separator : --header-row 2 --decimal ,"))
    assert "needs --decimal ','" in refusal(
        f"fit table.csv {ROLES} --separator : --header-row 2 --decimal . {QUICK}"
    )


@pytest.mark.parametrize(("name", "encoding"), [("table.csv", "cp1252"), ("table.txt", "utf-16")])
def test_another_encoding_is_not_guessed(name, encoding):
    write(name, saved(sep="\t" if name.endswith("txt") else ",").encode(encoding))
    message = refusal(f"fit {name} {ROLES} {QUICK}")
    assert "--encoding" in message
    assert encoding in message
    assert_is_the_study(read(f"{name} {ROLES} --encoding {encoding}"))


def test_of_several_sheets_with_the_table_one_must_be_chosen():
    with pd.ExcelWriter("book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="train", index=False)
        TABLE[:10].to_excel(book, sheet_name="test", index=False)
    message = refusal(f"fit book.xlsx {ROLES} {QUICK}")
    assert "'train', 'test' may hold the table. Choose one with --sheet" in message
    assert_is_the_study(read(f"book.xlsx {ROLES} --sheet train"))
    assert len(read(f"book.xlsx {ROLES} --sheet Test").X) == 10
    assert "only 'train', 'test'" in refusal(f"fit book.xlsx {ROLES} --sheet other {QUICK}")


def test_a_header_that_is_one_cell_short_is_read_as_r_writes_it():
    write("r.csv", CLEAN.removeprefix("sample,"))
    with pytest.warns(UserWarning, match="one cell short"):
        assert_is_the_study(read("r.csv --target class"))


def test_a_number_that_marks_a_gap_is_missing_in_any_spelling():
    gaps = TABLE.fillna(-999)
    for name in write("a.csv", gaps.to_csv(index=False)), write("a.parquet", gaps.to_parquet()):
        assert_is_the_study(read(f"{name} {ROLES} --missing -999"))


def test_a_number_with_two_readings_is_given_both():
    write("table.csv", TABLE.assign(größe=1, weight="1,234").to_csv(index=False))
    message = refusal(f"fit table.csv {ROLES} {QUICK} -q")
    assert "For 1.234, pass --decimal ','. For 1234, pass --thousands ','." in message


BROKEN = {
    "empty.csv": ("", "no rows"),
    "header.csv": (LINES[0], "no rows"),
    "cut-short.csv": (CLEAN + "024,1.5", "row 26 has 2 cell(s), but the header has 6"),
    "short-row.csv": (CLEAN.replace("\n005,", "\nNote\n005,"), "row 7 has 1 cell(s)"),
    "typo.csv": (with_cell("größe", "1,234"), "'1,234' in column 'größe', row 7"),
    "two-marks.csv": (with_cell("größe", "1,5"), "'1,5' in column 'größe', row 7"),
    "no-date.csv": (
        TABLE.assign(weight=["13/01/2024", "01/14/2024"] * 12).to_csv(),
        "'01/14/2024' in column 'weight', row '1' is not a date like the others",
    ),
    "text.zip": (CLEAN, "damaged"),
    "text.bz2": (CLEAN, "damaged"),
    "long-row.csv": (CLEAN + "1,2,3,4,5,6,7\n", "row 26 has 7 cell(s)"),
    "open-quote.csv": ('a,sample,class\n1,a,x\n2,b,"y\n3,c,x\n4,d,y\n', "a quote in row 3"),
    "unnamed.csv": (CLEAN.replace("weight", ""), "column 3 no name"),
    "repeated-header.csv": (CLEAN + CLEAN, "'größe' in column 'größe', row 26"),
    "percent.csv": (with_cell("weight", "5%"), "'5%' in column 'weight', row 7"),
    "date.csv": (TABLE.assign(weight="01/02/2024").to_csv(), "--date-order dmy or"),
    "few-rows.csv": ("a,sample,class\n1.5,a,x\n2.5,b,y\n-,c,x\n", "--missing '-'"),
    "infinity.csv": (with_cell("weight", "inf"), "'weight' holds an infinity in row '005'"),
    "no-label.csv": (with_cell("class", ""), "label is missing in row 7"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:100], "damaged"),
    "text.xlsx": (CLEAN, "no workbook"),
    "text.parquet": (CLEAN, "Cannot read text.parquet"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_gets_one_line_with_the_cause(name):
    content, cause = BROKEN[name]
    assert cause in refusal(f"fit {write(name, content)} {ROLES} {QUICK} -q")


def test_a_file_past_a_limit_is_refused_before_its_end_is_read(monkeypatch):
    monkeypatch.setattr("eca_core.tables.limits.MAX_CELLS", 1000)
    write("long.csv", "a,class\n" + "1,x\n" * 60_000 + '"')
    assert "cells; the limit is 1,000" in refusal(f"fit long.csv --target class {QUICK}")


def test_a_header_past_the_limit_is_refused_before_any_row_is_read(monkeypatch):
    monkeypatch.setattr("eca_core.tables.limits.MAX_COLUMNS", 5)
    write("wide.csv", LINES[0] + '\n1,2,3,4,5,"6"7\n')
    assert "6 columns; the limit is 5" in refusal(f"fit wide.csv --target class {QUICK}")


def test_few_whole_numbers_beside_a_word_are_categories():
    children = np.resize(["0", "1", "2", "3", "4 or more"], len(TABLE)).tolist()
    write("table.csv", TABLE.assign(children=children).to_csv(index=False))
    assert read(f"table.csv {ROLES}").X["children"].tolist() == children


def test_categorical_takes_cells_as_they_are_written():
    table = TABLE.assign(site=["01", "1", "NA"] * 8, **{"class": ["NA", "EU"] * 12})
    write("table.csv", table.to_csv(index=False))
    assert "fit with --categorical 'class'" in refusal(f"fit table.csv {ROLES} {QUICK} -q")
    samples = read(f"table.csv {ROLES} --categorical class --categorical site")
    assert samples.X["site"].tolist() == table["site"].tolist()
    assert samples.y.tolist() == table["class"].tolist()


def test_labels_that_look_the_same_are_one_and_near_ones_get_a_warning():
    labels = ["bénin", "be\u0301nin", "malin", "malin."] * 6
    write("table.csv", TABLE.assign(**{"class": labels}).to_csv(index=False))
    with pytest.warns(UserWarning, match="nearly agree: 'malin', 'malin.'"):
        samples = read(f"table.csv {ROLES}")
    assert samples.y.tolist() == ["bénin", "bénin", "malin", "malin."] * 6


@pytest.mark.parametrize("name", ["genes.tsv", "genes.xlsx", "genes.parquet"])
def test_samples_in_columns_are_joined_to_their_sheet_by_id(name):
    genes = TABLE.set_index("sample")[["größe", "weight"]].T.rename_axis("gene")
    genes.insert(0, "note", "kinase")
    savers = {"tsv": lambda path: genes.to_csv(path, sep="\t"), "xlsx": genes.to_excel}
    savers.get(name.split(".")[1], genes.to_parquet)(name)
    TABLE[["sample", "class", "site"]][::-1].to_csv("sheet.csv", index=False)
    samples = read(
        f"{name} --samples-in-columns --ignore note --labels sheet.csv --target class --group site"
    )
    expected = TABLE.set_index("sample").rename_axis("id")
    assert_frame_equal(samples.X, expected[["größe", "weight"]])
    assert samples.y.equals(expected["class"])
    assert samples.groups.equals(expected["site"])


def test_a_sheet_may_have_its_own_layout_and_unnamed_ids():
    TABLE.drop(columns="class").to_csv("table.csv", index=False)
    TABLE.set_index("sample")["class"][::-1].to_csv("sheet.csv", sep=";", index_label="")
    assert_is_the_study(read(f"table.csv {ROLES} --labels sheet.csv"))
    arguments = f"table.csv {ROLES} --labels sheet.csv --labels-separator , {QUICK}"
    assert "sheet.csv has no column 'sample'" in refusal(f"fit {arguments}")


def test_ids_that_do_not_match_are_named_on_both_sides():
    TABLE.drop(columns="class").to_csv("table.csv", index=False)
    TABLE.replace({"sample": {"007": "7"}}).to_csv("sheet.csv", index=False)
    with pytest.warns(UserWarning) as caught:
        samples = read(f"table.csv {ROLES} --labels sheet.csv")
    assert [str(warning.message) for warning in caught] == [
        "These IDs of table.csv are not in sheet.csv, and are left out: '007'.",
        "These IDs of sheet.csv are not in table.csv, and are left out: '7'.",
    ]
    assert samples.y.tolist() == TABLE["class"].drop(7).tolist()


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        ("S" + TABLE["sample"], "No ID matches: table.csv has '000'"),
        (TABLE["sample"].replace("007", "008"), "more than once: '008'"),
        (TABLE["sample"].replace("007", ""), "no ID in row 9"),
    ],
)
def test_a_sheet_that_cannot_be_joined_is_refused(ids, cause):
    write("table.csv", CLEAN)
    TABLE.assign(sample=ids).to_csv("sheet.csv", index=False)
    assert cause in refusal(f"fit table.csv {ROLES} --labels sheet.csv {QUICK}")
