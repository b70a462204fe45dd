"""Each omics format by its own rules."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from eca_core import load, read_table
from eca_core.tables import DataWarning
from tests.cli.commands import fit, predict, refusal
from tests.reading.files import write

pytestmark = pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")

SAMPLES = [f"K{number}" for number in range(1, 9)]
STATE = ["fed", "fasted"] * 4
COUNTS = pd.DataFrame(
    np.random.default_rng(1).poisson(300, (6, 8)),
    ["Alb", "Apoe", "Ttr", "Pck1", "Fga", "Gc"],
    SAMPLES,
)
COUNTS.iloc[3, 1::2] += 900
SHEET = {"labels": "sheet.csv", "target": "state"}


@pytest.fixture(autouse=True)
def sheet(scratch):
    pd.DataFrame({"mouse": SAMPLES, "state": STATE})[::-1].to_csv("sheet.csv", index=False)


def line(*cells):
    return "\t".join(map(str, cells)) + "\n"


def tabbed(table, corner, **settings):
    return table.to_csv(sep="\t", index_label=corner, **settings)


def with_rows(names, first=False):
    extra = pd.DataFrame(np.arange(len(names) * 8).reshape(-1, 8) ** 2 + 5000, names, SAMPLES)
    return pd.concat([extra, COUNTS] if first else [COUNTS, extra])


def gct(table=COUNTS):
    annotated = pd.concat([pd.DataFrame({"entrez": range(11, 17)}, table.index), table], axis=1)
    header, *rows = tabbed(annotated, "id").splitlines(keepends=True)
    described = line("state", "na", *STATE) + line("dose", "na", *range(7), -666)
    return "#1.3\n6\t8\t1\t2\n" + header + described + "".join(rows)


def maxquant(table=COUNTS):
    rows = with_rows(["REV__Q1", "CON__P2", "Q3"])
    rows.loc[table.index] = table
    parts = [
        pd.DataFrame({"Score": 50.5, "Intensity": 7, "iBAQ peptides": 3}, rows.index),
        *(rows.mul(k).add_prefix(f"{name} ") for name, k in QUANTITIES.items()),
        pd.DataFrame({"Only identified by site": [""] * 8 + ["+"]}, rows.index),
    ]
    return tabbed(pd.concat(parts, axis=1), "Protein IDs")


QUANTITIES = {"Intensity": 2, "iBAQ": 3, "LFQ intensity": 1, "MS/MS count": 4}
HTSEQ = ["__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned"]
STAR = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]
POSITIONS = {"Chr": "1;1", "Start": 100, "End": 900, "Strand": "+", "Length": 801}
FILES = {
    "geo": line("!Series_title", '"The "fasted" liver"')
    + line("!Sample_title", *SAMPLES)
    + line("!Sample_description", *['"a "b", state, c"'] * 8)
    + line("!Sample_characteristics_ch1", *(f"state: {state}" for state in STATE))
    + line("!Sample_characteristics_ch1", "sex: m", *["age: 8"] * 7)
    + "!series_matrix_table_begin\n"
    + tabbed(COUNTS.add_prefix("GSM"), "ID_REF")
    + "!series_matrix_table_end\n",
    "gct": gct(),
    "maxquant": maxquant(),
    "featurecounts": '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "a.gtf"\n'
    + tabbed(
        pd.DataFrame(POSITIONS, COUNTS.index).join(
            COUNTS.rename(columns="out/{}.sorted.bam".format)
        ),
        "Geneid",
    ),
    "htseq": tabbed(with_rows(HTSEQ), "gene"),
    "star": tabbed(with_rows(STAR, first=True), ""),
    "otu": "# Constructed from biom file\n"
    + tabbed(COUNTS.assign(taxonomy="k__A; p__B"), "#OTU ID"),
}


def assert_is_the_experiment(table, ids=SAMPLES):
    assert table.index.tolist() == ids
    assert table.pop("state").tolist() == STATE
    assert table.columns.tolist() == COUNTS.index.tolist()
    assert_array_equal(table, COUNTS.T)


@pytest.mark.parametrize("saved", ["txt", "txt.gz", "csv", "xlsx"])
@pytest.mark.parametrize("reader", FILES)
def test_only_measurements_are_features_however_the_file_is_saved(reader, saved, capsys):
    name, text = f"file.{saved}", FILES[reader]
    cells = pd.DataFrame(row.split("\t") for row in text.replace('"', "").splitlines())
    if saved == "xlsx":
        cells.to_excel(name, header=False, index=False)
    elif saved == "csv":
        cells.to_csv(name, sep=";", header=False, index=False)
    else:
        write(name, gzip.compress(text.encode()) if saved == "txt.gz" else text)
    assert_is_the_experiment(read_table(name, **SHEET, verbose=True))
    assert f" as {reader}; " in capsys.readouterr().err


@pytest.mark.parametrize("reader", ["featurecounts", "htseq", "maxquant"])
def test_without_a_sheet_the_samples_are_known_too(reader):
    fit(f"{write('file.txt', FILES[reader])} --labels sheet.csv --target state")
    assert predict("file.txt")["prediction"].tolist() == STATE


def test_what_is_left_out_is_counted_in_one_line():
    expected = r"decoys \(1\), contaminants \(1\), proteins .* site \(1\), annotations \(28\)"
    with pytest.warns(DataWarning, match=expected) as caught:
        read_table(write("proteinGroups.txt", maxquant()), **SHEET)
    assert len(caught) == 1


@pytest.mark.parametrize(("quantity", "zero"), [("iBAQ", np.nan), ("MS/MS count", 0)])
def test_the_sheet_chooses_maxquants_quantity_and_the_model_remembers_it(quantity, zero):
    write("file.txt", maxquant(COUNTS.mask(COUNTS.iloc[0, 0] == COUNTS, 0)))
    pd.Series(STATE, [f"{quantity} {name}" for name in SAMPLES], name="state").to_csv("sheet.csv")
    fit("file.txt --labels sheet.csv --target state")
    table = read_table("file.txt", model=load("model.eca"))
    assert_array_equal(table.iloc[0, :2], [zero, QUANTITIES[quantity] * COUNTS.iloc[1, 0]])
    chosen = read_table("file.txt", reader=f"maxquant(quantity={quantity})")
    assert chosen.equals(table)


def test_a_model_of_the_general_reader_keeps_it():
    fit(f"{write('file.txt', FILES['star'])} --labels sheet.csv --target state --reader table")
    assert set(STAR) <= set(read_table("file.txt", model=load("model.eca")))


def test_a_model_that_knows_of_no_reader_reads_as_it_did():
    fit(f"{write('file.txt', FILES['star'])} --labels sheet.csv --target state --reader table")
    model = load("model.eca")
    del model.columns_.origin_["reader"], model.columns_.origin_["reader_was_named"]
    assert read_table("file.txt", model=model)["N_unmapped"].min() == 5000
    geo = FILES["geo"].replace("Alb", "".join(line(name, *range(8)) for name in STAR) + "Alb")
    assert read_table(write("geo.txt", geo), model=model).shape == (8, 10)


def test_metadata_is_used_only_if_it_is_named():
    write("file.gct", gct())
    assert_is_the_experiment(read_table("file.gct", target="state"))
    assert_array_equal(read_table("file.gct", covariates="dose")["dose"], [*range(7), np.nan])
    with pytest.raises(ValueError, match="Did you mean 'state'"):
        read_table("file.gct", target="stat")
    table = read_table(write("geo.txt", FILES["geo"]), target="state", covariates="age")
    assert_array_equal(table.pop("age"), [np.nan] + [8] * 7)
    assert_is_the_experiment(table, [f"GSM{name}" for name in SAMPLES])


def test_a_gct_file_that_is_cut_short_is_refused():
    write("file.gct", "".join(gct().splitlines(keepends=True)[:-1]))
    assert "declares 6 features and 8 samples, but holds 5" in refusal(
        "fit file.gct --target state"
    )


def test_a_folder_with_a_file_of_counts_for_each_sample():
    for folder in "htseq", "star":
        Path(folder).mkdir()
    for name in SAMPLES:
        write(f"htseq/{name}.counts", tabbed(with_rows(HTSEQ)[name], None, header=False))
        counts = with_rows(STAR, first=True)[name]
        strands = pd.concat([counts, counts // 9, counts - 1], axis=1)
        write(f"star/{name}_ReadsPerGene.out.tab", tabbed(strands, None, header=False))
    for folder in "htseq", "star":
        table = read_table(folder, **SHEET)
        assert_is_the_experiment(table, sorted(path.name for path in Path(folder).iterdir()))
    assert_array_equal(read_table("star", reader="star(strand=reverse)"), COUNTS.T - 1)


def test_counters_are_left_out_of_a_table_with_samples_in_rows():
    with_rows(HTSEQ).T.assign(state=STATE).to_csv("turned.csv", index_label="mouse")
    assert_is_the_experiment(read_table("turned.csv", target="state", id="mouse"))


def test_a_table_of_proteins_to_classify_is_no_matrix_of_samples():
    text = "Protein IDs,Reverse,Intensity A,Intensity B,kind\nP1,+,0,5,a\nP2,,3,4,b\nP3,,7,1,a\n"
    table = read_table(write("proteins.csv", text), target="kind")
    assert table["Intensity A"].tolist() == [0, 3, 7]


def test_mothurs_shared_file():
    shared = COUNTS.T.reset_index(names="Group")
    shared.insert(0, "label", 0.03)
    shared.insert(2, "numOtus", 6)
    assert_is_the_experiment(
        read_table(write("a.shared", shared.to_csv(sep="\t", index=False)), **SHEET)
    )


@pytest.mark.parametrize("subjects", [None, SAMPLES, [101, 102] * 2 + [103, 104] * 2])
def test_lefse(subjects):
    rows = line("state", *STATE)
    if subjects:
        rows += line("site", *["gut"] * 4, *["skin"] * 4) + line("subject", *subjects)
    write("lefse.txt", rows + tabbed(COUNTS.rename("Bacteria|{}".format), None, header=False))
    table = read_table("lefse.txt", target="state")
    assert table.pop("state").tolist() == STATE
    assert_array_equal(table, COUNTS.T)
    if subjects == SAMPLES:
        assert table.index.tolist() == SAMPLES
    elif subjects:
        fit("lefse.txt --target state")
        for train, test in load("model.eca").folds_:
            assert not set(np.take(subjects, train)) & set(np.take(subjects, test))


def lefse_cells():
    taxa = COUNTS.rename("Bacteria|{}".format)
    described = pd.DataFrame([STATE, SAMPLES], ["state", "subject"], SAMPLES)
    return pd.concat([described, taxa]).reset_index()


@pytest.mark.parametrize("position", [3, 8])
def test_the_names_of_a_lefse_file_may_stand_in_any_column(position):
    cells = lefse_cells()
    cells.insert(position, "names", cells.pop("index"))
    cells.to_csv("lefse.txt", sep="\t", header=False, index=False)
    table = read_table("lefse.txt", target="state")
    assert table.pop("state").tolist() == STATE
    pd.testing.assert_frame_equal(
        table, COUNTS.rename("Bacteria|{}".format).T.astype(float), check_names=False
    )


@pytest.mark.parametrize("first_emptied", [0, 1, 2])
def test_a_lefse_file_without_names_is_refused(first_emptied):
    cells = lefse_cells()
    cells.iloc[first_emptied:, 0] = ""
    cells.to_csv("lefse.txt", sep="\t", header=False, index=False)
    with pytest.raises(ValueError, match="no column names its taxa"):
        read_table("lefse.txt", target="state")


@pytest.mark.parametrize("copies", [1, 40])
def test_an_otu_table_with_reversed_columns_keeps_its_names(copies):
    counts = pd.concat([COUNTS.add_suffix(f"-{at}") + at for at in range(copies)], axis="columns")
    cells = counts.assign(taxonomy="k__Bacteria; g__" + counts.index).reset_index(names="#OTU ID")
    cells.iloc[:, ::-1].to_csv("otu.tsv", sep="\t", index=False)
    expected = counts.T[::-1].astype(float)
    pd.testing.assert_frame_equal(read_table("otu.tsv"), expected, check_names=False)


def test_anndata_gives_the_target_and_the_groups_from_obs():
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    raw = csr_matrix(COUNTS.T.to_numpy())
    with pd.option_context("future.infer_string", False):  # Older anndata cannot write those.
        obs = pd.DataFrame({"state": pd.Categorical(STATE), "cage": [1, 1, 2, 2] * 2}, SAMPLES)
        genes = pd.DataFrame(index=COUNTS.index.tolist())
        data = anndata.AnnData(raw / 7, obs.assign(depth=1.5), genes, layers={"raw": raw})
        data.write_h5ad("liver.h5ad")
    table = read_table("liver.h5ad", target="state", group="cage", reader="anndata(layer=raw)")
    assert table.pop("cage").tolist() == obs["cage"].tolist()
    assert_is_the_experiment(table)
    fit("liver.h5ad --target state --group cage")
    assert predict("liver.h5ad")["prediction"].tolist() == STATE
    assert "bad.h5ad" in refusal(f"predict model.eca {write('bad.h5ad', 'text')}")


def test_the_structure_that_a_reader_knows_reaches_the_search():
    write("file.txt", FILES["htseq"])
    fit("file.txt --labels sheet.csv --target state --reader table")
    assert load("model.eca").structure_ == "table"
    fit("file.txt --labels sheet.csv --target state")
    model = load("model.eca")
    assert model.structure_ == "counts"
    logs = np.log(read_table("file.txt")) - 5.7
    assert model.fit(logs, STATE).structure_ == "table"


def test_counts_that_a_new_table_lacks_are_zero_up_to_half():
    fit(f"{write('file.txt', FILES['otu'])} --labels sheet.csv --target state")
    with pytest.warns(DataWarning, match="taken for 0: 'Fga', 'Gc'"):
        table = read_table(write("new.txt", tabbed(COUNTS[:4], "taxon")), model=load("model.eca"))
    assert_array_equal(table[COUNTS.index], COUNTS.mul([1, 1, 1, 1, 0, 0], axis=0).T)
    write("new.txt", tabbed(COUNTS[:2], "taxon"))
    assert "up to 50% of the training table's features, but 67%" in refusal(
        "predict model.eca new.txt"
    )
