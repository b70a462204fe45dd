"""What every command keeps to: repeated flags, the formats of tables, and any standard output."""

import io
import os
import shlex
import zipfile
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from eca_core.cli import COMMANDS, main
from eca_core.cli.output import write_table
from tests.cli.commands import QUICK, fit, refusal, study, succeed

pytestmark = pytest.mark.usefixtures("scratch")

TABLE = study().rename(columns={"größe": "TNF-α"}).replace({"sick": "≥65", "well": "<65"})
ROLES = "table.csv --target class --id sample"


@pytest.fixture
def model(scratch):
    TABLE.to_csv("table.csv", index=False)
    fit(ROLES)


def status_with(stream, line):
    with redirect_stdout(stream), pytest.raises(SystemExit) as stopped:
        main(shlex.split(line))
    stream.flush()
    return stopped.value.code or 0


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_of_one_value_takes_two(name):
    pairs = {"--encoding": ("utf-8", "cp1252"), "--labels-encoding": ("utf-8", "cp1252")}
    for file in "23":
        Path(file).touch()
    for option in getattr(import_module(f"eca_core.cli.commands.{name}"), name).params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            own = pairs.get(option.opts[0]), getattr(option.type, "choices", None)
            for values in filter(None, (*own, "23", ("0.2", "0.3"), ";|", "ab")):
                with suppress(click.BadParameter):
                    a, b = (str(value) for value in values[:2] if option.type(value) is not None)
                    break
            message = refusal(f"{name} {option.opts[0]} '{a}' {option.opts[-1]}='{b}'")
            assert f"{option.opts[0]} takes one value, but was given {a!r} and {b!r}" in message


def test_values_that_agree_may_be_repeated_and_lists_gather():
    twice = "-qq --max-evaluations 4 --max-evaluations 04 --sizes 1 --sizes 2 --out p --out ./p"
    succeed(f"panels sklearn:iris {QUICK} {twice}")
    assert sorted(path.stem for path in Path("p").glob("panel-*")) == ["panel-1", "panel-2"]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("p.XLSX", lambda name: pd.read_excel(name, dtype={"sample": str})),
        ("p.parquet", pd.read_parquet),
        ("p.tsv", lambda name: pd.read_csv(name, sep="\t", dtype={"sample": str})),
        ("p.tsv.xz", lambda name: pd.read_csv(name, sep="\t", dtype={"sample": str})),
        *(
            (f"p.csv.{end}", lambda name: pd.read_csv(name, dtype={"sample": str}))
            for end in ("gz", "bz2", "zip")
        ),
    ],
)
def test_a_table_is_written_as_its_name_says(name, read):
    table = TABLE.drop(columns="sample")
    write_table(table, Path(name), TABLE["sample"])
    pd.testing.assert_frame_equal(read(name), TABLE, check_dtype=False)
    assert not name.endswith("zip") or zipfile.ZipFile(name).namelist() == ["p.csv"]


def test_text_stays_text_in_a_workbook_and_numbers_stay_exact():
    texts = ["=1+1", "007", "#N/A", "1e5", "-x", "TRUE"]
    numbers = [2**60 + 1, 3, 0.25, np.inf, None, True]
    write_table(pd.DataFrame({"=A1": texts, "n": pd.Series(numbers, dtype=object)}), Path("p.xlsx"))
    first, second = load_workbook("p.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in first] == [(t, "s") for t in ["=A1", *texts]]
    assert [cell.value for cell in second[1:]] == [str(2**60 + 1), 3, 0.25, "inf", None, True]


def test_a_table_too_wide_for_a_worksheet_is_refused():
    with pytest.raises(ValueError, match="16,385 columns"):
        write_table(pd.DataFrame(np.zeros((1, 2**14 + 1))), Path("p.xlsx"))
    assert not list(Path().iterdir())


@pytest.mark.usefixtures("model")
def test_every_command_that_writes_a_table_writes_a_workbook_and_parquet():
    succeed("predict model.eca table.csv --out a.xlsx")
    assert pd.read_excel("a.xlsx").columns.tolist()[:2] == ["sample", "predicted_class"]
    succeed("explain model.eca table.csv --effort 0.1 --out b.xlsx --contributions c.parquet")
    assert "TNF-α" in pd.read_excel("b.xlsx")["feature"].tolist()
    succeed("evaluate model.eca table.csv --target class --out d.parquet --predictions e.xlsx")
    assert pd.read_parquet("d.parquet")["value"].dtype == float
    assert len(pd.read_parquet("c.parquet")) == len(pd.read_excel("e.xlsx")) == len(TABLE)
    succeed(f"study {ROLES} {QUICK} --variants full --repeats 2 --out f.xlsx")
    assert len(pd.read_excel("f.xlsx")) == 1


@pytest.mark.parametrize(
    "line",
    [
        "predict empty empty --out p.xls",
        "predict empty empty --out p.xlsx.gz",
        "explain empty empty --contributions p.json",
        "evaluate empty empty --target y --predictions p.ods",
        "export empty --out p",
        "report empty --out p.pdf",
        "fit empty --target y --out p.xlsx",
        "fit empty --target y --nested --nested-out p.csv",
        "panels empty --target y --out p.xlsx",
    ],
)
def test_a_name_that_promises_another_format_is_refused_before_any_file_is_read(line):
    Path("empty").touch()
    assert f"Cannot write {line.split()[-1]}:" in refusal(line)


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("encoding", ["cp1252", "latin-1"])
def test_a_narrow_encoding_loses_no_character(encoding):
    def printed(line):
        stream = io.TextIOWrapper(io.BytesIO(), encoding)
        assert status_with(stream, line) == 0
        return stream.buffer.getvalue()

    assert "≥65" in printed("predict model.eca table.csv").decode()
    summary = "evaluate model.eca table.csv --target class"
    escaped = succeed(summary).stdout.encode(encoding, "backslashreplace")
    assert printed(summary).splitlines() == escaped.splitlines()
    assert b"\\u" in printed("explain model.eca table.csv --effort 0.1")


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("line", ["predict model.eca table.csv", "plugins knn", "fit --help"])
def test_a_closed_pipe_is_no_failure(line):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end, "w") as pipe:
        assert status_with(pipe, line) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_result_that_a_full_disk_loses_is_a_failure_but_the_search_is_saved():
    full = io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True)
    with full:
        assert status_with(full, f"panels sklearn:iris {QUICK} --sizes 1 --out p") == 1
    assert Path("p/panel-1.eca").exists()
