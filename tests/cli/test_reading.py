"""A file as people save it gives the clean file's table, or one line that says what to pass."""

import gzip
import shlex
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from eca_core.cli.options.source import source_options
from tests.cli.commands import QUICK, refusal, study

pytestmark = pytest.mark.usefixtures("scratch")

TABLE = study()
CLEAN = TABLE.to_csv(index=False)
LINES = CLEAN.splitlines()
ROLES = "--target class --id sample"


def read(arguments):
    command = click.command()(source_options(lambda source: source.read()))
    return command.main(shlex.split(arguments), standalone_mode=False)


def assert_is_the_study(samples):
    found = samples.X.assign(**{"class": samples.y}).reset_index(drop=True)
    assert_frame_equal(found.astype({"smoker": bool}), TABLE.drop(columns="sample"))


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def saved(**settings):
    return TABLE.to_csv(index=False, **settings)


def with_cell(column, value, row=5):
    table = TABLE.astype(object)
    table.loc[row, column] = value
    return table.to_csv(index=False)


def grouped(separator, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    weights = TABLE["weight"].map(lambda weight: f"{weight:,}".translate(marks))
    return TABLE.assign(weight=weights).to_csv(index=False, sep=separator, decimal=decimal)


HARMLESS = {
    "clean.csv": CLEAN,
    "byte-order-mark.csv": CLEAN.encode("utf-8-sig"),
    "windows.CSV": CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "blank-rows.csv": "\n" + "\n\n,,,,,\n  \n".join(LINES),
    "blank-columns.csv": "\n".join(f",{line},," for line in LINES),
    "trailing-separator.csv": "\n".join([LINES[0], *(f"{line}," for line in LINES[1:])]),
    "spaces.tsv": saved(sep="\t").replace("\t", " \t "),
    "quoted.csv": saved(quoting=1),
    "r-missing.csv": saved(na_rep="NA"),
    "excel-booleans.csv": CLEAN.replace("True", "TRUE").replace("False", "FALSE"),
    "pandas-index.csv": TABLE.to_csv(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.tsv.gz": gzip.compress(saved(sep="\t").encode()),
    "table.parquet": TABLE.to_parquet(),
    "indexed.parquet": TABLE.set_index("sample").to_parquet(),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_difference_gives_the_clean_table(name):
    assert_is_the_study(read(f"{write(name, HARMLESS[name])} {ROLES}"))


# Each flag is named by the message that comes without it.
UNCLEAR = {
    "semicolons.csv": (saved(sep=";"), ["--separator ';'"]),
    "tabs.csv": (saved(sep="\t"), ["--separator tab"]),
    "commas.txt": (CLEAN, ["--separator ','"]),
    "decimal-commas.csv": (saved(sep=";", decimal=","), ["--separator ';'", "--decimal ','"]),
    "thousands.csv": (grouped(",", ",", "."), ["--thousands ','"]),
    "french.tsv": (grouped("\t", "\u202f", ","), ["--decimal ','", "--thousands ' '"]),
    "german.tsv": (grouped("\t", ".", ","), ["--decimal ','", "--thousands '.'"]),
    "title.csv": ("Study 7\n\n" + CLEAN, ["--header-row 3"]),
    "padded-title.csv": ("Study 7,May,,,,\n" + CLEAN, ["--header-row 2"]),
    "title-and-semicolons.csv": (
        "Study 7\n" + saved(sep=";", decimal=","),
        ["--separator ';'", "--header-row 2", "--decimal ','"],
    ),
    "own-gaps.csv": (saved(na_rep="n.d."), ["--missing 'n.d.'"]),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_the_message_names_the_flag_that_gives_the_clean_table(name):
    content, flags = UNCLEAR[name]
    arguments = f"{write(name, content)} {ROLES}"
    for flag in flags:
        assert flag in refusal(f"fit {arguments} {QUICK}")
        arguments += f" {flag}"
    assert_is_the_study(read(arguments))


@pytest.mark.parametrize(("name", "encoding"), [("table.csv", "cp1252"), ("table.txt", "utf-16")])
def test_another_encoding_is_not_guessed(name, encoding):
    write(name, saved(sep="\t" if name.endswith("txt") else ",").encode(encoding))
    message = refusal(f"fit {name} {ROLES} {QUICK}")
    assert "--encoding" in message
    assert encoding in message
    assert_is_the_study(read(f"{name} {ROLES} --encoding {encoding}"))


def test_a_workbook_is_read_by_sheet_and_under_a_title():
    with pd.ExcelWriter("book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="plain", index=False, startrow=2, startcol=1)
        TABLE.to_excel(book, sheet_name="titled", index=False, startrow=2)
        book.sheets["titled"]["A1"] = "Study 7"
    with pytest.warns(UserWarning, match="the first is read: 'plain', 'titled'.*--sheet"):
        assert_is_the_study(read(f"book.xlsx {ROLES}"))
    assert "--header-row 3" in refusal(f"fit book.xlsx {ROLES} --sheet titled {QUICK}")
    assert "only 'plain', 'titled'" in refusal(f"fit book.xlsx {ROLES} --sheet other {QUICK}")
    assert_is_the_study(read(f"book.xlsx {ROLES} --sheet titled --header-row 3"))


def test_a_header_that_is_one_cell_short_is_read_as_r_writes_it():
    write("r.csv", CLEAN.removeprefix("sample,"))
    with pytest.warns(UserWarning, match="one cell short"):
        assert_is_the_study(read("r.csv --target class"))


def test_a_number_that_marks_a_gap_is_missing_in_any_spelling():
    gaps = TABLE.fillna(-999)
    for name in write("a.csv", gaps.to_csv(index=False)), write("a.parquet", gaps.to_parquet()):
        assert_is_the_study(read(f"{name} {ROLES} --missing -999"))


def test_a_number_with_two_readings_is_given_both():
    write("table.csv", TABLE.assign(weight="1,234").to_csv(index=False))
    message = refusal(f"fit table.csv {ROLES} {QUICK}")
    assert "For 1.234, pass --decimal ','. For 1234, pass --thousands ','." in message


BROKEN = {
    "empty.csv": ("", "no rows"),
    "header.csv": (LINES[0], "no rows"),
    "short-row.csv": (CLEAN + "Source: clinic\n", "row 26 has 1 cell(s), but the header has 6"),
    "long-row.csv": (CLEAN + "1,2,3,4,5,6,7\n", "row 26 has 7 cell(s)"),
    "open-quote.csv": ('a,sample,class\n1,a,x\n2,b,"y\n3,c,x\n4,d,y\n', "a quote in row 3"),
    "unnamed.csv": (CLEAN.replace("weight", ""), "column 3 no name"),
    "repeated-header.csv": (CLEAN + CLEAN, "'größe' in column 'größe', row 26"),
    "percent.csv": (with_cell("weight", "5%"), "'5%' in column 'weight', row 7"),
    "date.csv": (TABLE.assign(weight="01/02/2024").to_csv(), "Write dates as 2024-12-31"),
    "few-rows.csv": ("a,sample,class\n1.5,a,x\n2.5,b,y\n-,c,x\n", "--missing '-'"),
    "infinity.csv": (with_cell("weight", "inf"), "'weight' holds an infinity in row 7"),
    "no-label.csv": (with_cell("class", ""), "label is missing in row 7"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:100], "damaged"),
    "text.xlsx": (CLEAN, "no workbook"),
    "text.parquet": (CLEAN, "Cannot read text.parquet"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_gets_one_line_with_the_cause(name):
    content, cause = BROKEN[name]
    assert cause in refusal(f"fit {write(name, content)} {ROLES} {QUICK}")


def test_a_file_past_a_limit_is_refused_before_its_end_is_read(monkeypatch):
    monkeypatch.setattr("eca_core.tables.limits.MAX_CELLS", 1000)
    write("long.csv", "a,class\n" + "1,x\n" * 60_000 + '"')
    assert "cells; the limit is 1,000" in refusal(f"fit long.csv --target class {QUICK}")


def test_few_whole_numbers_beside_a_word_are_categories():
    children = np.resize(["0", "1", "2", "3", "4 or more"], len(TABLE)).tolist()
    write("table.csv", TABLE.assign(children=children).to_csv(index=False))
    assert read(f"table.csv {ROLES}").X["children"].tolist() == children


def test_categorical_takes_cells_as_they_are_written():
    table = TABLE.assign(site=["01", "1", "NA"] * 8, **{"class": ["NA", "EU"] * 12})
    write("table.csv", table.to_csv(index=False))
    assert "pass --categorical 'class'" in refusal(f"fit table.csv {ROLES} {QUICK}")
    samples = read(f"table.csv {ROLES} --categorical class --categorical site")
    assert samples.X["site"].tolist() == table["site"].tolist()
    assert samples.y.tolist() == table["class"].tolist()


def test_labels_that_look_the_same_are_one_and_near_ones_get_a_warning():
    labels = ["bénin", "be\u0301nin", "malin", "Malin"] * 6
    write("table.csv", TABLE.assign(**{"class": labels}).to_csv(index=False))
    with pytest.warns(UserWarning, match="nearly agree: 'malin', 'Malin'"):
        samples = read(f"table.csv {ROLES}")
    assert samples.y.tolist() == ["bénin", "bénin", "malin", "Malin"] * 6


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
    expected = TABLE.set_index("sample").rename_axis(None)
    assert_frame_equal(samples.X, expected[["größe", "weight"]])
    assert samples.y.equals(expected["class"])
    assert samples.groups.equals(expected["site"])


def test_a_sheet_may_have_its_own_layout_and_unnamed_ids():
    TABLE.drop(columns="class").to_csv("table.csv", index=False)
    TABLE.set_index("sample")["class"][::-1].to_csv("sheet.csv", sep=";", index_label="")
    arguments = f"table.csv {ROLES} --labels sheet.csv"
    assert "--labels-separator ';'" in refusal(f"fit {arguments} {QUICK}")
    assert_is_the_study(read(f"{arguments} --labels-separator ';'"))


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
