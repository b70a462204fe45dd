from eca_example.reader import MeltingCurve

from eca_core import read_table
from eca_core.testing import check_plugin


def test_a_folder_of_curves_is_a_table(tmp_path):
    for name, height in ("a", 2), ("b", 3):
        (tmp_path / f"{name}.melt").write_text(f"MELT\n60 {height}\n60.5 1\n61 0\n")
    check_plugin(MeltingCurve, files=[tmp_path / "a.melt"])

    table = read_table(tmp_path)
    assert table.columns.tolist() == ["60", "60.5", "61"]
    assert table.loc["b.melt"].tolist() == [3, 1, 0]
