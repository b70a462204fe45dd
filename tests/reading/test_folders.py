"""A folder is a table: which files count, what their names tell, and how their axes meet."""

import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from eca_core import ECAClassifier, Measurements, Reader, load, read_table
from eca_core.reading.folders import files as folders
from eca_core.reading.folders.names import find_keys, find_specimens
from eca_core.tables import DataWarning
from eca_core.tables.origin import groups_of
from tests.cli.commands import QUICK, fit, predict, refusal, succeed
from tests.reading import scans
from tests.reading.scans import AXIS, band

pytestmark = pytest.mark.usefixtures("scratch")


def spectrum(high, axis=AXIS, seed=0):
    return band(axis, 1 + high) + np.random.default_rng(seed).normal(0, 0.01, len(axis))


@pytest.fixture
def model():
    """Fitted on three scans each of eight samples, whose classes are subfolders."""
    for sample, scan in np.ndindex(8, 3):
        name = f"scans/{'high' if sample % 2 else 'low'}/s{sample}.{scan}"
        scans.jcamp(name, values=spectrum(sample % 2, seed=3 * sample + scan))
    fit("scans")
    return load("model.eca")


def small_model(X, y, **arguments):
    slots = {"preprocessors": "standardize", "transforms": "identity", "classifiers": "naive_bayes"}
    return ECAClassifier(**slots, **arguments, max_evaluations=1, cv=2, random_state=0).fit(X, y)


def test_subfolders_are_classes_and_replicates_stay_together(model):
    assert model.classes_.tolist() == ["high", "low"]
    samples = np.arange(24) // 3
    for train, test in model.folds_:
        assert set(samples[train]).isdisjoint(samples[test])
    answers = predict("scans")
    assert answers["prediction"].tolist() == [name.split("/")[0] for name in answers["id"]]


def test_a_sheet_in_the_folder_gives_just_its_target():
    for sample, scan in np.ndindex(3, 2):
        scans.jcamp(f"scans/soil_{sample}.{scan}", values=band(height=sample))
    scans.write("scans/sheet.csv", "sample,N,C\nsoil_2,1,20\nsoil_0,2,0\nsoil_1,3,10\n")
    for clutter in ".DS_Store", "Thumbs.db", "._soil_0.0", "__MACOSX/a", "desktop.ini":
        scans.write(f"scans/{clutter}", b"\0\1")
    table = read_table("scans", labels="scans/sheet.csv", target="C", task="regression")
    assert table.shape == (6, len(AXIS) + 1)
    np.testing.assert_allclose(table["C"], 10 * (table["1700"] - 0.1), atol=1e-9)
    assert groups_of(table).tolist() == [f"soil_{row // 2}" for row in range(6)]


@pytest.mark.parametrize(
    "keys",
    [
        {"a.0": "a", "a.1": "a", "a.0.dpt": "a", "ab.0": None},
        {"x/a.png": "x/a.png", "y/a.png": "y\\a.png", "z/a.png": None},
        {"x/a.png": "C:\\data\\x\\a.png", "x/b.png": "root/x/b.png", "x/c.png": "c.png"},
        {"s1_1.csv": "s1", "s1_2.csv": "s1", "s10_1.csv": "s10", "s11_1.csv": None},
        {"s1.counts.txt": "s1", "s2.counts.txt": "s2", "s3.counts.txt": "s3", "s3_blank.txt": None},
        {"s1_a.csv": "s1", "s1_blank.csv": None, "s2_a.csv": "s2", "s2_blank.csv": None},
        {"1/1.csv": "1", "1/3.csv": "3", "1/odd.csv": None, "2/4.csv": "4", "2/2_a.csv": "2"},
        {"1/3.csv": "3", "1/odd.csv": None, "5/1_a.csv": "1"},
        {"S01.csv": "S1", "S10.csv": "S10"},
        {"plot_1.csv": "plot_1", "plot_1_2.csv": "plot_1_2", "plot_1_3.csv": None},
        {"007.spc": "7", "A.SPC": "a", "7.5.csv": None, "8.5.csv": "8.5"},
        {"p1/top.png": "p1", "p1/side.png": "p1", "p2/top.png": "p2", "p2_old/top.png": None},
    ],
)
def test_files_find_their_rows_in_a_sheet(keys):
    assert find_keys(list(keys), "root", {*keys.values()} - {None}) == list(keys.values())


def test_an_id_that_may_mean_either_of_two_files_is_refused():
    with pytest.raises(ValueError, match=r"may mean cat/1\.png or dog/1\.png"):
        find_keys(["cat/1.png", "dog/1.png"], "root", ["1"])


@pytest.mark.parametrize(
    "names, count",
    [
        ("a.0 a.1 a.2.dpt b.0", 2),
        ("x/a.0 x/a.1 x/b.0 y/a.0 y/b.0", 4),
        ("cat/cat.0.jpg cat/cat.1.jpg dog/dog.0.jpg dog/dog.1.jpg", 4),
        ("rye/rye.0 rye/rye.1 oat/oat.0 oat/oat.1", 4),
        ("ill/p1/a.png ill/p1/b.png ill/p2/a.png well/p3/a.png well/p4/a.png", 4),
    ],
)
def test_the_specimens_among_files(names, count):
    assert len(set(find_specimens(names.split(), has_sheet=False))) == count


@pytest.mark.parametrize(
    "names, reason",
    [("x/a y/b c", "no label: 'c.csv'"), ("train/x/a test/x/b", "parts of a split")],
)
def test_subfolders_that_give_no_classes_are_refused(names, reason):
    for name in names.split():
        scans.text(f"scans/{name}.csv")
    assert reason in refusal(f"fit scans {QUICK}")


def test_a_bad_file_stops_a_fit_and_costs_a_prediction_one_row(model):
    scans.write("scans/low/cut.0", Path("scans/low/s0.0").read_bytes()[:300])
    assert "'low/cut.0': it is damaged" in refusal(f"fit scans {QUICK}")
    scans.write("scans/notes.docx", b"PK\3\4")
    assert "'notes.docx': no reader" in refusal(f"fit scans {QUICK}")
    scans.write("scans/empty.jdx", b"")
    result = succeed("predict model.eca scans")
    assert len(result.stdout.splitlines()) == 1 + 24
    assert all(name in result.stderr for name in ("low/cut.0", "notes.docx", "empty.jdx"))


def test_a_list_of_files_keeps_its_order_and_a_folder_counts_naturally():
    paths = [scans.text(f"scans/s{number}.csv") for number in (10, 9, 11)]
    assert read_table(paths).index.tolist() == ["s10.csv", "s9.csv", "s11.csv"]
    assert read_table("scans").index.tolist() == ["s9.csv", "s10.csv", "s11.csv"]


def test_spectra_meet_on_the_common_axis_within_the_range_of_all():
    for name, axis in ("a", AXIS + 1.5), ("b", AXIS), ("c", AXIS), ("d", AXIS[::-1]):
        scans.text(f"scans/{name}.csv", axis, axis / 1000)
    with pytest.warns(DataWarning) as caught:
        table = read_table("scans")
    assert any("interpolated from another axis: 'a.csv'." in str(w.message) for w in caught)
    assert table.index.tolist() == ["a.csv", "b.csv", "c.csv", "d.csv"]
    np.testing.assert_array_equal(table.columns.astype(float), AXIS[:-1])
    np.testing.assert_allclose(table, np.tile(AXIS[:-1] / 1000, (4, 1)))


CONVERTIBLE = [
    {"values": 10 ** -band(), "y": "TRANSMITTANCE"},
    {"values": 100 * 10 ** -band(), "y": "TRANSMITTANCE"},
    {"axis": 1e7 / AXIS, "values": band(), "x": "NANOMETERS"},
    {"axis": 1e4 / AXIS, "values": band(), "x": "MICROMETERS"},
]
UNUSABLE = [
    ({"y": "KUBELKA-MUNK"}, "it holds Kubelka-Munk, and absorbance is needed"),
    ({"x": "SECONDS"}, "its axis is in seconds, and 1/cm is needed"),
    ({"axis": AXIS[:30]}, "never extrapolated"),
    ({"axis": np.delete(AXIS, range(20, 30))}, "no point between 1680 and 1724"),
]


@pytest.mark.parametrize("odd", CONVERTIBLE)
def test_another_unit_or_quantity_is_converted(odd):
    for name, written in ("a", odd), ("b", {}), ("c", {}):
        scans.jcamp(f"scans/{name}.jdx", **written)
    with pytest.warns(DataWarning, match="converted from .*'a.jdx'"):
        np.testing.assert_allclose(read_table("scans").loc["a.jdx"], band())


@pytest.mark.parametrize("odd, reason", UNUSABLE)
def test_a_spectrum_that_cannot_join_the_others_is_named(odd, reason):
    for name, written in ("a", odd), ("b", {}), ("c", {}):
        scans.jcamp(f"scans/{name}.jdx", **written)
    with pytest.raises(ValueError, match=f"1 of the files .*'a.jdx': .*{reason}"):
        read_table("scans")


def test_transmittance_in_bare_text_is_found_by_its_shape():
    for number in range(4):
        scans.text(f"scans/{number}.csv", values=band(height=1 + number / 10))
    scans.text("scans/odd.csv", values=100 * 10 ** -band())
    with pytest.raises(ValueError, match=r"'odd\.csv': it mirrors the others"):
        read_table("scans")


@pytest.mark.parametrize("max_features", [None, 2])
def test_bare_transmittance_is_told_by_the_mean_of_the_training_spectra(max_features):
    for number in range(12):
        scans.text(f"scans/{number}.csv", values=spectrum(number % 2, seed=number))
    model = small_model(read_table("scans"), ["low", "high"] * 6, max_features=max_features)
    scans.text("new/right.csv", values=spectrum(1))
    for name, unit in ("share", 1), ("percent", 100):
        scans.text(f"new/{name}.csv", AXIS[::-1], unit * 10 ** -spectrum(0, AXIS[::-1]))
        with pytest.raises(ValueError, match="mirrors the training spectra"):
            read_table(f"new/{name}.csv", model=model)
    with pytest.warns(DataWarning, match="mirrors the training spectra"):
        assert read_table("new", model=model).index.tolist() == ["right.csv"]


def test_two_opposed_halves_are_refused():
    for number in range(8):
        values = band(height=1 + number / 20)
        scans.text(f"scans/{number}.csv", values=100 * 10**-values if number % 2 else values)
    with pytest.raises(ValueError, match=r"4 of the files.*mirrors the others"):
        read_table("scans")


def test_a_lone_scan_finds_its_row_in_the_sheet():
    scans.write("sheet.csv", "sample,C\nsoil_1,a\nsoil_2,b\n")
    with pytest.warns(DataWarning, match="'soil_1'"):
        table = read_table(scans.jcamp("soil_2.0"), labels="sheet.csv", target="C")
    assert table["C"].to_dict() == {"soil_2.0": "b"}


def test_a_first_line_that_counts_the_points_is_no_point():
    path = scans.text("a.dpt", header=f"{len(AXIS)},2\n")
    np.testing.assert_allclose(read_table(path).iloc[0], band())


@pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")
def test_a_gap_is_filled_from_the_points_that_the_model_does_not_read():
    table = wide(AXIS, 0)
    model = small_model(table, ["low", "high"] * 6, max_features=2)
    gapped = table.assign(**dict.fromkeys(model.selected_features_, np.nan))
    gapped.to_csv("new.csv", index=False)
    answers = model.predict_proba(read_table("new.csv", model=model))
    np.testing.assert_allclose(answers, model.predict_proba(gapped))
    assert answers.argmax(axis=1).tolist() == [1, 0] * 6


def test_new_spectra_are_brought_to_the_model_one_by_one(model):
    finer = np.arange(1590, 1810, 0.7)
    scans.jcamp("new/finer.jdx", finer, 10 ** -band(finer), y="TRANSMITTANCE")
    scans.text("new/shifted.csv", AXIS + 0.2)
    for number, odd in enumerate(CONVERTIBLE):
        scans.jcamp(f"new/good{number}.jdx", **odd)
    for number, (odd, _) in enumerate([*UNUSABLE, ({"axis": AXIS[1:]}, "")]):
        scans.jcamp(f"new/bad{number}.jdx", **odd)
    with pytest.warns(DataWarning) as caught:
        table = read_table("new", model=model)
    assert sum(str(warning.message).startswith("bad") for warning in caught) == 5
    np.testing.assert_allclose(table, np.tile(band(), (6, 1)), atol=2e-3)
    with pytest.warns(DataWarning, match="converted .* and interpolated"):
        alone = read_table("new/finer.jdx", model=model)
    np.testing.assert_array_equal(alone, table.loc[["finer.jdx"]])


def test_a_model_of_text_files_takes_one_alone_or_a_table():
    table = wide(AXIS, 0)
    for number, values in table.iterrows():
        scans.text(f"scans/{number}.csv", values=values)
    model = small_model(read_table("scans"), ["low", "high"] * 6)
    table.to_csv("new.csv", index=False)
    np.testing.assert_allclose(read_table("new.csv", model=model), table)
    np.testing.assert_allclose(read_table("scans/3.csv", model=model), table.iloc[[3]])


def test_a_folder_that_was_read_without_the_model_must_hold_its_quantity(model):
    scans.jcamp("new/a.jdx", values=10 ** -band(), y="TRANSMITTANCE")
    with pytest.raises(ValueError, match=r"transmittance.*model=model"):
        model.predict(read_table("new"))


def wide(axis, digits):
    rows = [spectrum(row % 2, axis, row) for row in range(12)]
    return pd.DataFrame(rows, columns=[f"{x:.{digits}f}" for x in axis])


@pytest.mark.parametrize("old, new", [(6, 2), (2, 6), (12, 0)])
def test_an_axis_with_other_digits_is_the_same_axis(old, new):
    axis, y = 1800 - 3.8569336219 * np.arange(50), ["low", "high"] * 6
    model, table = small_model(wide(axis, old), y), wide(axis, new)
    table.to_csv("new.csv", index=False)
    np.testing.assert_allclose(read_table("new.csv", model=model), table)
    with pytest.warns(DataWarning, match="other digits"):
        assert model.predict(table.iloc[:, ::-1]).tolist() == y


def test_a_table_on_a_moved_axis_is_interpolated_with_a_warning():
    model = small_model(wide(AXIS, 1), ["low", "high"] * 6)
    wide(np.arange(1592.4, 1810, 4), 1).to_csv("new.csv", index=False)
    with pytest.warns(DataWarning, match="interpolated"):
        np.testing.assert_allclose(read_table("new.csv", model=model), wide(AXIS, 1), atol=0.07)


@pytest.mark.parametrize("codes", [AXIS, np.random.default_rng(0).choice(999, 50, replace=False)])
def test_a_numbered_column_that_is_lacking_is_not_made_up(codes):
    table = wide(np.sort(codes), 0)
    model = small_model(table, ["low", "high"] * 6)
    table.drop(columns=table.columns[20]).to_csv("new.csv", index=False)
    with pytest.raises(ValueError, match="lacks columns"):
        read_table("new.csv", model=model)


def test_files_of_counts_are_stacked_by_name():
    class Counts(Reader):
        def read(self, path):
            table = pd.DataFrame([dict.fromkeys(path.read_text(), 5)])
            return Measurements(table, structure="counts")

    scans.write("counts/a.x", "pq")
    scans.write("counts/b.x", "rq")
    assert read_table("counts", reader=Counts()).to_dict("list") == {
        "p": [5, 0],
        "q": [5, 5],
        "r": [0, 5],
    }


def test_a_long_read_uses_workers_and_shows_progress(monkeypatch, capsys):
    class Worker(Reader):
        def read(self, path):
            return Measurements(
                pd.DataFrame({"file": [int(path.stem)], "worker": threading.get_ident()})
            )

    monkeypatch.setattr(folders, "LONG_SECONDS", 0)
    for number in range(6):
        scans.write(f"files/{number}.x", "x")
    with parallel_config("threading"):
        table = read_table("files", reader=Worker(), n_jobs=2, verbose=True)
    assert table["file"].tolist() == list(range(6))
    assert table["worker"].nunique() > 1
    assert "Reading" in capsys.readouterr().err
