"""A file as people and programs save it gives the clean file's table, with no flag."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from eca_core import read_table
from eca_core.tables import DataWarning
from tests.reading.files import CLEAN, LINES, TABLE, saved, with_cell, write

pytestmark = [pytest.mark.usefixtures("scratch"), pytest.mark.filterwarnings("error")]


def assert_is_the_study(name, **keywords):
    found = read_table(name, **{"target": "class", "id": "sample"} | keywords)
    assert found.index.tolist() == TABLE["sample"].tolist()
    found = found.reset_index(drop=True).astype({"smoker": bool})
    assert_frame_equal(found, TABLE.drop(columns="sample"))


def grouped(separator, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    weights = TABLE["weight"].map(lambda weight: f"{weight:,}".translate(marks))
    return TABLE.assign(weight=weights).to_csv(index=False, sep=separator, decimal=decimal)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


DETAILS = "Instrument,NIR 5000\nOperator,Ada Byron\nScans,32\nTarget,class\n\n"
FORMS = {
    "clean.csv": CLEAN,
    "byte-order-mark.csv": CLEAN.encode("utf-8-sig"),
    "windows.CSV": CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "blank-rows.csv": "\n" + "\n\n,,,,,\n  \n".join(LINES),
    "blank-columns.csv": "\n".join(f",{line},," for line in LINES),
    "trailing-separator.csv": "\n".join([LINES[0], *(f"{line}," for line in LINES[1:])]),
    "trailing-separator-in-header.csv": "\n".join([f"{LINES[0]},", *LINES[1:]]),
    "spaces.tsv": saved(sep="\t").replace("\t", " \t "),
    "space-after-separator.csv": saved(sep=";").replace(";", "; "),
    "quoted.csv": saved(quoting=csv.QUOTE_ALL),
    "r-missing.csv": saved(na_rep="NA"),
    "excel-error.csv": saved(na_rep="#DIV/0!"),
    "excel-booleans.csv": CLEAN.replace("True", "TRUE").replace("False", "FALSE"),
    "minus-signs.csv": CLEAN.replace("-", "−"),
    "pandas-index.csv": TABLE.to_csv(),
    "semicolons.csv": saved(sep=";"),
    "tabs.csv": saved(sep="\t"),
    "bars.dat": saved(sep="|"),
    "commas.txt": CLEAN,
    "stated-separator.csv": "sep=;\r\n" + saved(sep=";"),
    "decimal-commas.csv": saved(sep=";", decimal=","),
    "quoted-decimal-commas.csv": saved(decimal=","),
    "thousands.csv": grouped(",", ",", "."),
    "french.tsv": grouped("\t", "\u202f", ","),
    "german.csv": grouped(";", ".", ","),
    "swiss.csv": grouped(";", "'", "."),
    "title.csv": "Study 7\n\n" + CLEAN,
    "quotes-in-titles.csv": '"Vital" study\n# Plates of 5", "new\n' + CLEAN,
    "padded-title.csv": "Study 7,May,,,,\n" + CLEAN,
    "title-and-semicolons.csv": "Study 7, as of May\n" + saved(sep=";", decimal=","),
    "export-details.tsv": DETAILS * 20 + saved(sep="\t"),
    "headings-of-groups.csv": "Who,Body,Body,Life,Life,Life\n" + CLEAN,
    "comments.csv": "# a, b, c, d, e, f\n#\n" + CLEAN.replace("\n007", "\n# redone\n007") + "# end",
    "r-write-table.txt": TABLE.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False),
    "r-write-csv2.csv": TABLE.to_csv(sep=";", decimal=",", na_rep="NA", quoting=csv.QUOTE_ALL),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.tsv.bz2": bz2.compress(saved(sep="\t").encode()),
    "packed.xz": lzma.compress(CLEAN.encode()),
    "packed.zip": zipped({"data/table.csv": CLEAN, "__MACOSX/data/._table.csv": "x"}),
    "table.parquet": TABLE.to_parquet(),
    "indexed.parquet": TABLE.set_index("sample").to_parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_table(name):
    assert_is_the_study(write(name, FORMS[name]))


@pytest.mark.parametrize("name", FORMS)
def test_the_header_is_found_without_any_name(name):
    found = read_table(write(name, FORMS[name]))
    assert found.columns.tolist() == TABLE.columns.tolist()
    assert_array_equal(found["weight"], TABLE["weight"])


def test_a_named_column_may_be_in_another_case():
    write("table.csv", CLEAN.replace("class", "CLASS ").replace("sample", "Sample"))
    assert_is_the_study("table.csv")


def test_a_label_is_not_taken_for_the_name_of_a_column():
    with pytest.raises(ValueError, match="no column 'sick' for --target"):
        read_table(write("table.csv", CLEAN), target="sick")


def summary(name, statistic):
    return "{},{:.4f},{:.3f},,,\n".format(name, *TABLE[["größe", "weight"]].agg(statistic))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CLEAN.replace("class\n", "class\n,cm,g,,,\n"), "Row 2 .* units.*: 'cm', 'g'"),
        (CLEAN.replace("class\n", "class\ntext,[m],1/s,-,y/n,-\n"), "Row 2 .* units"),
        (CLEAN + "Source: clinic\n", "Row 26 .* footer.*'Source: clinic'"),
        (CLEAN + ",,,,,\nRows,24,,,,\nEnd of report,,,,,\n", "Rows 27-28 .* footer"),
        (CLEAN + summary("Total", "sum"), "totals.*row 26: Total"),
        (CLEAN + summary("Avg", "mean") + summary("Std. Dev.", "std"), "row 26: Avg.*row 27"),
    ],
    ids=["units", "types", "footer", "padded footer", "totals", "statistics"],
)
def test_a_row_that_is_no_sample_is_named_and_left_out(content, warning):
    with pytest.warns(DataWarning, match=warning):
        assert_is_the_study(write("table.csv", content))


def test_a_first_or_last_sample_without_numbers_stays():
    write("table.csv", "id,a,b,c\nS1,NA,,\nS2,1,2,3\nS3,4,5,6\nS4,,,\n")
    assert read_table("table.csv", id="id").index.tolist() == ["S1", "S2", "S3", "S4"]
    write("table.csv", "id,a\nS1,low\nS2,1.5\nS3,2.5\n")
    with pytest.raises(ValueError, match="'low' in column 'a', row 2"):
        read_table("table.csv")


def test_one_column_is_not_split_at_its_commas_or_spaces():
    write("table.csv", "dry mass\n1,5\n2,25\n")
    assert read_table("table.csv", target="dry mass")["dry mass"].tolist() == [1.5, 2.25]


def test_a_title_as_wide_as_the_table_is_no_header():
    write("table.csv", "Yields, 2024\n\nfield,tons\nnorth,1.5\nsouth,2.5\n")
    assert read_table("table.csv").columns.tolist() == ["field", "tons"]


def test_lists_and_sentences_in_wide_rows_do_not_pass_for_the_columns():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 400))).add_prefix("x")
    table.insert(0, "proteins", "P1;P2;P3;P4, as a rule of thumb")
    table.assign(y=1.5).to_csv("table.txt", sep="\t", index=False)
    assert read_table("table.txt", target="y").shape == (8, 402)


def test_one_line_says_how_the_file_was_read(capsys):
    read_table(write("a.csv", FORMS["title-and-semicolons.csv"]), verbose=True)
    line = "Read a.csv as text with semicolons; header in row 2; decimal commas.\n"
    assert capsys.readouterr().err == line


@pytest.mark.parametrize("columns", [1, 3, 400])
@pytest.mark.parametrize("separator", ",;\t")
def test_wavelengths_in_the_header_and_decimal_commas(columns, separator):
    cells = np.random.default_rng(columns).normal(size=(6, columns))
    table = pd.DataFrame(cells, columns=[f"{400.5 + step}" for step in range(columns)])
    text = table.assign(y=[0, 1] * 3).to_csv(sep=separator, index=False)
    write("spectra.csv", text if separator == "," else text.replace(".", ","))
    assert_frame_equal(read_table("spectra.csv").drop(columns="y"), table, check_exact=True)


@given(numbers=st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_numbers_are_read_to_the_last_bit(numbers, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write(path, "a,b\n" + "".join(f"{number!r},{number:+.17E}\n" for number in numbers))
    assert_array_equal(read_table(path), np.transpose([numbers, numbers]))


DAYS = pd.to_datetime(["2024-03-04", "2023-12-25", None, "2024-01-02"])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%d%b%Y", "%a, %d %b %Y"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ"),
    ],
)
def test_usual_spellings_of_dates(spelling):
    pd.DataFrame({"day": DAYS.strftime(spelling), "x": 1}).to_csv("table.csv", index=False)
    assert read_table("table.csv")["day"].tolist() == DAYS.tolist()


def test_dates_that_could_be_either_need_another_column_or_a_keyword():
    write("table.csv", "from,to\n03/04/2024,13/04/2024\n")
    assert read_table("table.csv")["from"][0] == pd.Timestamp("2024-04-03")
    with pytest.raises(ValueError, match=r"'03/04/2024'.*--date-order"):
        read_table("table.csv", ignore="to")
    assert read_table("table.csv", ignore="to", date_order="mdy")["from"][0].month == 3


def test_the_table_is_found_on_a_later_sheet_and_under_a_title():
    with pd.ExcelWriter("book.xlsx") as book:
        legend = pd.DataFrame({"column": TABLE.columns, "meaning": "see the protocol"})
        legend.to_excel(book, sheet_name="legend", index=False)
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Study 7"
        book.sheets["data"]["C7"] = "#DIV/0!"
    assert_is_the_study("book.xlsx")
    assert len(read_table("book.xlsx")) == len(TABLE)


def test_a_workbooks_numbers_are_not_changed_by_decimal_commas_in_its_text():
    pd.DataFrame({"a": [1.234, 2.345], "b": ["0,5", "1.234,5"]}).to_excel("a.xlsx", index=False)
    assert read_table("a.xlsx").to_dict("list") == {"a": [1.234, 2.345], "b": [0.5, 1234.5]}


def test_a_formula_without_a_stored_value_is_refused_unless_its_column_is_left_out():
    book = openpyxl.Workbook()
    for row in ["a", "double", "b"], [1, "=2*A2", None], [2, "=2*A3", 5]:
        book.active.append(row)
    book.save("book.xlsx")
    with pytest.raises(ValueError, match="formula in column 'double', row 2 has no stored value"):
        read_table("book.xlsx")
    assert read_table("book.xlsx", ignore="double")["b"].isna().tolist() == [True, False]


def test_a_long_cell_is_read_and_the_csv_modules_limit_is_left_alone():
    limit = csv.field_size_limit()
    write("table.csv", with_cell("site", "x" * (limit + 1)))
    assert len(read_table("table.csv")["site"][5]) == limit + 1
    assert csv.field_size_limit() == limit
