"""Files with samples in columns, as the programs of genomics and proteomics write them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from eca_core import read_table
from eca_core.tables import DataWarning
from tests.cli.commands import fit, predict, refusal, succeed
from tests.reading.files import write

SAMPLES = [f"GSM{number}" for number in range(11, 23)]
CONDITION = ["mock", "treated"] * 6
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(40, (5, 12)), [f"G{row}" for row in range(5)], SAMPLES
)
COUNTS.iloc[:2, 1::2] += 60
WIDE = "--samples-in-columns --labels sheet.csv --target condition"


@pytest.fixture(autouse=True)
def sheet(scratch):
    pd.DataFrame({"run": SAMPLES, "condition": CONDITION})[::-1].to_csv("sheet.csv", index=False)


def tabbed(label, before=None, after=None, **settings):
    columns = [pd.DataFrame(before, COUNTS.index), COUNTS, pd.DataFrame(after, COUNTS.index)]
    return pd.concat(columns, axis="columns").to_csv(sep="\t", index_label=label, **settings)


def read(name, **keywords):
    return read_table(
        name, samples_in_columns=True, labels="sheet.csv", target="condition", **keywords
    )


def assert_is_the_experiment(table):
    assert table.index.tolist() == SAMPLES
    assert table.pop("condition").tolist() == CONDITION
    assert table.columns.tolist() == COUNTS.index.tolist()
    assert_array_equal(table, COUNTS.T)


GEO = (
    '!Series_title\t"Cells, treated; or not"\n\n'
    + "\t".join(["!Sample_geo_accession", *SAMPLES])
    + "\n!series_matrix_table_begin\n"
    + tabbed("ID_REF", quoting=2)
    + "!series_matrix_table_end\n"
)
ANNOTATED = {
    "genes.gct": ("#1.2\n5\t12\n" + tabbed("Name", {"Description": "kinase, 2"}), "'Description'"),
    "otu.tsv": (
        "# Constructed from biom file\n"
        + tabbed("#OTU ID", after={"taxonomy": "k__A; p__B; c__C; o__D; f__E; g__F; s__"}),
        "'taxonomy'",
    ),
    "proteins.txt": (
        tabbed(
            "Accession",
            {"Gene names": ["A;B", "7", "", "1-Mar", "C"], "Peptide counts": "3;2;2"},
            {"Checked": ["", "", "", "", "+"]},
        ),
        "'Gene names', 'Peptide counts', 'Checked'",
    ),
}


@pytest.mark.filterwarnings("error")
def test_a_geo_series_matrix():
    assert_is_the_experiment(read(write("series_matrix.txt.gz", gzip.compress(GEO.encode()))))


@pytest.mark.parametrize("name", ANNOTATED)
def test_columns_that_the_sheet_lacks_are_left_out_with_one_warning(name):
    content, annotations = ANNOTATED[name]
    with pytest.warns(DataWarning, match=f"left out: {annotations}.$") as caught:
        assert_is_the_experiment(read(write(name, content)))
    assert len(caught) == 1


@pytest.mark.parametrize("name", ANNOTATED)
def test_annotations_are_left_out_at_predict_where_there_is_no_sheet(name):
    content, annotations = ANNOTATED[name]
    fit(f"{write(name, content)} {WIDE}")
    for flag in "--samples-in-columns", "":
        result = succeed(f"predict model.eca {name} {flag}")
        rows = [line.split(",")[:2] for line in result.stdout.splitlines()[1:]]
        assert rows == [*map(list, zip(SAMPLES, CONDITION, strict=True))]
        assert result.stderr.count("Warning") == 1
        assert annotations in result.stderr


@pytest.mark.filterwarnings("ignore:These columns")
@pytest.mark.parametrize(
    "content",
    [GEO, tabbed(""), *(text for text, _ in ANNOTATED.values())],
    ids=["geo", "unnamed", *ANNOTATED],
)
def test_the_sheets_samples_in_the_header_show_that_they_are_columns(content):
    table = read_table(write("table.txt", content), labels="sheet.csv", target="condition")
    assert_is_the_experiment(table)


def test_numbered_samples_in_rows_are_not_taken_for_numbered_columns():
    numbered = pd.DataFrame(COUNTS.T.to_numpy() / 7)
    numbered.to_csv("table.csv")
    pd.DataFrame({"condition": CONDITION}).to_csv("sheet.csv")
    assert read_table("table.csv", labels="sheet.csv", target="condition").shape == (12, 6)


def test_the_target_may_be_a_row_of_the_file():
    lines = tabbed("gene").splitlines(keepends=True)
    write("genes.tsv", "".join([lines[0], "\t".join(["condition", *CONDITION]) + "\n", *lines[1:]]))
    assert_is_the_experiment(read_table("genes.tsv", samples_in_columns=True, target="condition"))


def test_features_that_share_a_name_must_keep_their_order():
    twins = COUNTS.rename({"G0": "MYC", "G3": "MYC"})
    twins.to_csv("genes.csv")
    assert "share each of these names: 'MYC'" in fit(f"genes.csv {WIDE}").stderr
    twins[::-1].to_csv("sorted.csv")
    assert "'MYC'. Only their places" in refusal("predict model.eca sorted.csv")
    assert "MYC" not in succeed("predict model.eca genes.csv").stderr


def test_row_numbers_are_no_names_and_a_flag_says_which_column_has_them():
    numbered = COUNTS.reset_index(names="symbol")
    numbered.drop(columns="symbol").to_csv("genes.csv")
    assert "by row numbers alone" in fit(f"genes.csv {WIDE}").stderr
    numbered.to_csv("genes.csv")
    assert fit(f"genes.csv {WIDE} --feature-names Symbol").stderr == ""
    numbered[::-1].reset_index(drop=True).to_csv("sorted.csv")
    assert predict("sorted.csv")["prediction"].tolist() == CONDITION
