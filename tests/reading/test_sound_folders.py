"""Folders and sheets as labs lay them out: no file is lost, and none gets another's label."""

import numpy as np
import pandas as pd
import pytest

from eca_core import read_table
from eca_core.reading.folders.names import find_keys, find_specimens
from eca_core.tables import DataWarning
from eca_core.tables.origin import groups_of
from tests.reading import scans
from tests.reading.scans import band

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize(
    "keys",
    [
        {"S1.csv": "S1", "S1_2.csv": "S1", "S2.csv": "S2", "S2 (2).csv": "S2", "S2_old.csv": None},
        {"S1ReadsPerGene.out.tab": "S1", "WTReadsPerGene.out.tab": "WT", "S12Reads.tab": None},
        {"S1a.csv": "S1", "S1b.csv": "S1", "S2.csv": "S2", "S2b.csv": None, "S10a.csv": None},
        {"20240103_S1.csv": "S1", "20240104_S1.csv": "S1", "20240104_S2.csv": "S2"},
        {"2024-01-03_S1.csv": "S1", "2024-01-03_S2_2.csv": "S2", "2024-01-blank_S2.csv": None},
        {"day1/S1.csv": "S1", "day2/S1.csv": "S1", "day2/S2.csv": "S2"},
        {f"{sample}/{scan}.csv": sample for sample in "123" for scan in "12"},
    ],
)
def test_repeats_prefixes_and_occasions_find_their_sample(keys):
    assert find_keys(list(keys), "root", {*keys.values()} - {None}) == list(keys.values())


@pytest.mark.parametrize("names", ["cat/1 dog/1", "plate1/A1 plate2/A1", "1/1 1/2 2/1 2/2"])
def test_an_id_that_may_mean_either_of_two_files_is_refused(names):
    with pytest.raises(ValueError, match="may mean"):
        find_keys([f"{name}.png" for name in names.split()], "root", ["1", "2", "A1"])


def test_the_numbers_of_scans_are_no_ids_after_a_prefix():
    names = [f"{sample}_{scan}.csv" for sample in "abcdef" for scan in "12"]
    assert find_keys(names, "root", [*"123456"]) == [None] * 12


@pytest.mark.parametrize("files", [("s3", "s1", "s2"), ("s_3", "s_1", "s_2"), ("1", "2", "3")])
def test_a_sheet_may_start_with_a_running_number(files):
    names = ["Ann", "Bob", "Eve"] if files[0] == "1" else files
    for row, file in enumerate(files):
        scans.text(f"scans/{file}.csv", values=band(height=row))
    sheet = pd.DataFrame({"no": [1, 2, 3], "sample": names, "C": [0.0, 1, 2]})
    sheet.to_csv("sheet.csv", index=False)
    table = read_table("scans", labels="sheet.csv", target="C", task="regression")
    np.testing.assert_allclose(table["C"], table["1700"] - 0.1, atol=1e-9)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_sample_without_a_reference_value_is_left_out(task):
    for sample, scan in np.ndindex(4, 2):
        scans.text(f"scans/s{sample}_{scan}.csv")
    scans.write("sheet.csv", "sample,C\ns0,1\ns1,\ns2,NA\ns3,2\n")
    with pytest.warns(DataWarning, match="no 'C' in sheet.csv, and are left out: 's1_0.csv'"):
        table = read_table("scans", labels="sheet.csv", target="C", task=task)
    assert groups_of(table).tolist() == ["s0", "s0", "s3", "s3"]
    assert table["C"].tolist() == [1, 1, 2, 2]


def test_a_few_batches_within_the_classes_are_no_specimens():
    names = [f"{kind}/batch{at % 2}/{at}.png" for kind in ("ill", "well") for at in range(6)]
    assert len(set(find_specimens(names, has_sheet=False))) == 12


def test_the_floats_of_an_image_may_run_to_1_or_to_255():
    pytest.importorskip("skimage")
    from PIL import Image

    def row(grey, name):
        Image.fromarray(grey).save(name)
        return read_table(name).iloc[0]

    grey = np.pad(np.full((32, 64), 200, np.uint8), ((10, 54), (20, 44)))
    for white in 1, 255:
        floats = grey.astype(np.float32) * white / 255
        np.testing.assert_allclose(row(floats, "a.tif"), row(grey, "a.png"), atol=1e-3)
    with pytest.raises(ValueError, match="not from 0 to 1"):
        row(grey.astype(np.float32) / 100, "a.tif")
