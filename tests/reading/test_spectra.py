"""Each format of spectra gives the points that were written, and a damaged file is refused."""

import numpy as np
import pytest

from eca_core import read_table
from tests.reading import scans
from tests.reading.scans import AXIS, band

BINARY = [
    ("brukeropus", scans.opus, "a.0"),
    ("spc_io", scans.spc, "a.spc"),
    ("spectrochempy_omnic", scans.omnic, "a.SPA"),
    ("renishawWiRE", scans.renishaw, "a.wdf"),
]
JCAMP = """##TITLE= a $$ a comment
##XUNITS= NANOMETERS
##FIRSTX= 1
##LASTX= 10
##Y_FACTOR= 0.5 $$ another
##NPOINTS= 10
##XYDATA= (X++(Y..Y))
{}
##END=
"""
ORDINATES = [10, 10, 10, 12, 14, 16, -5, 50, 50, 51]


@pytest.mark.parametrize("library, write, name", BINARY)
def test_a_binary_format_is_read_whole_or_not_at_all(library, write, name, tmp_path):
    pytest.importorskip(library)
    path = write(tmp_path / name, band())
    table = read_table(path)
    np.testing.assert_array_equal(table.columns.astype(float), AXIS)
    np.testing.assert_allclose(table.loc[name], band(), rtol=1e-6)
    content = path.read_bytes()
    for length in range(len(content) - 4, 30, -97):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
            read_table(path)


def test_opus_gives_the_last_result_and_never_an_earlier_one(tmp_path):
    pytest.importorskip("brukeropus")
    path = scans.opus(tmp_path / "a.12", band(), band(height=2))
    np.testing.assert_allclose(read_table(path).iloc[0], band(height=2), rtol=1e-6)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="cut off"):
        read_table(path)


def test_the_points_of_a_map_are_replicates(tmp_path):
    pytest.importorskip("renishawWiRE")
    for name in "ab":
        path = scans.renishaw(tmp_path / f"{name}.wdf", [band(), band(height=2)])
    assert read_table(tmp_path).index.tolist() == ["a.wdf:1", "a.wdf:2", "b.wdf:1", "b.wdf:2"]
    path.write_bytes(path.read_bytes() + bytes(64))
    with pytest.raises(ValueError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize(
    "lines",
    [
        "1 10 10 1.0E+01 12 1.4e1\n6 16, -5, 50, 50, 51",
        "1+10+10+10+12+14\n6+16-5+50+50+51",
        "1A0A0A0A2A4\n6A6eE0E0E1",
        "1A0UA2A4\n6A6eE0TE1",
        "1A0%%KK\n5A4Kk1N5%J\n10E1",
        "1A0%TKUe\n8E0TJ\n10@",
    ],
    ids=["plain", "packed", "squeezed", "repeats", "differences", "mixed"],
)
def test_every_compression_of_jcamp_gives_the_same_points(lines, tmp_path):
    table = read_table(scans.write(tmp_path / "a.jdx", JCAMP.format(lines)))
    assert table.columns.tolist() == [str(x) for x in range(1, 11)]
    assert (2 * table.iloc[0]).tolist() == ORDINATES


@pytest.mark.parametrize(
    "content, reason",
    [
        (JCAMP.format("1A0%%KL\n5A4Kk1N5%J\n10E1"), "fails its check"),
        (JCAMP.format("1A0A0A0A2A4"), "declares 10 points, and has 5"),
        (JCAMP.format("1A0A0A0A2A4\n6A6eE0E0E")[:-8], "stops before"),
        (JCAMP.replace("XYDATA", "PEAK TABLE"), "no spectrum"),
    ],
)
def test_damaged_jcamp_is_refused(content, reason, tmp_path):
    with pytest.raises(ValueError, match=reason):
        read_table(scans.write(tmp_path / "a.jdx", content))


def test_linked_blocks_of_jcamp_are_rows(tmp_path):
    block = JCAMP.format("1A0%TKUe\n8E0TJ")
    content = f"##TITLE=both\n##BLOCKS=2\n{block}{block.replace('0.5', '1')}##END=\n"
    table = read_table(scans.write(tmp_path / "a.dx", content))
    assert table.iloc[:, 0].tolist() == [5, 10]


@pytest.mark.parametrize(
    "content",
    [
        "400.5,0.25\n401,-1e-2\n402,3\n",
        "400.5\t0.25\r\n401\t-0.01\r\n402\t3\r\n\r\n",
        '"nm";"Abs"\n400,5;0,25\n401;-0,01\n402;3\n',
        "Sample 7\nPoints 3\n  400,5   0,25\n  401   -0,01\n  402   3\nEnd of data\n",
        "400.5, 0.25,\n401, -0.01,\n402, 3,\n",
        "400.5\t0.25\n401\t-0.01\n402\t3\n".encode("utf-16"),
    ],
)
def test_two_columns_in_any_dialect(content, tmp_path):
    scans.write(tmp_path / "a.txt", content)
    assert read_table(tmp_path).loc["a.txt"].to_dict() == {"400.5": 0.25, "401": -0.01, "402": 3}


@pytest.mark.parametrize(
    "content, reason",
    [
        ("1,2\n2,x\n3,4\n", "line 2"),
        ("1,2\n2,3\n3", "line 3"),
        ("1,2,3\n2,3,4\n", "no spectrum"),
        ("1 2 3\n2 3 4\n", "no spectrum"),
        ("1,2\n3,3\n2,4\n", "neither rises nor falls"),
    ],
)
def test_other_text_is_refused(content, reason, tmp_path):
    with pytest.raises(ValueError, match=reason):
        read_table(scans.write(tmp_path / "a.dpt", content))
