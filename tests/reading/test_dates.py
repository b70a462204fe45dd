"""The century of a year in two digits, and the sign of a zone."""

from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from eca_core import ECAClassifier, load, read_table
from eca_core.tables.cells import dates


@pytest.fixture(autouse=True)
def travel(monkeypatch, tmp_path):
    """Sets the present year, which starts as 2025."""

    def to(year):
        today = type("Date", (), {"today": lambda: date(year, 6, 1)})
        monkeypatch.setattr(dates, "date", today)

    monkeypatch.chdir(tmp_path)
    to(2025)
    return to


def read(model=None, **columns):
    pd.DataFrame(columns).assign(x=1.5).to_csv("table.csv", index=False)
    return read_table("table.csv", model=model)


def fitted(**columns):
    table = read(**{name: cells * 4 for name, cells in columns.items()})
    model = ECAClassifier(classifiers="naive_bayes", max_evaluations=1, cv=2)
    model.fit(table, [0, 1] * (len(table) // 2)).save("model.eca")
    return load(Path("model.eca"))


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%y", "%m/%d/%y %H:%M", "%d.%m.%y", "%d-%b-%y", "%d%b%y", "%B %d, %y"]
)
def test_two_digits_are_the_latest_such_year_that_is_not_to_come(spelling):
    days = pd.to_datetime(["1926-03-14", "1945-12-25", "1968-01-31", "2000-02-29", "2025-05-20"])
    assert read(born=days.strftime(spelling))["born"].tolist() == days.tolist()


def test_four_digits_are_left_alone():
    assert read(due=["2045-12-25", "25/12/2046"])["due"].dt.year.tolist() == [2045, 2046]


def test_years_on_both_sides_of_today_are_refused():
    with pytest.raises(ValueError, match=r"'expires' may be 1926 or.*2026.*four"):
        read(expires=["14/03/24", "14/03/25", "14/03/26"])


def test_a_models_cells_keep_their_years_while_new_years_pass(travel):
    model = fitted(born=["14/03/27", "14/03/60"], seen=["14/03/23", "14/03/24"])
    with pytest.raises(ValueError, match="may be 1927"):
        read(model, born=["14/03/27"], seen=["14/03/27"])
    travel(2028)
    table = read(model, born=["14/03/27"], seen=["14/03/27"])
    assert (table["born"][0].year, table["seen"][0].year) == (1927, 2027)


def test_a_model_without_a_record_of_years_gets_its_dates_as_pandas_reads_them():
    model = fitted(born=["14/03/45", "14/03/60"])
    del model.columns_.origin_["first_years"]
    assert read(model, born=["14/03/45"])["born"][0].year == 2045


@pytest.mark.parametrize(
    ("zone", "utc"),
    [
        (" UTC+02:00", "08:00"),
        (" GMT-5", "15:00"),
        (" utc +2", "08:00"),
        ("GMT+11", "-1:00"),
        (" (UTC+5:30)", "04:30"),
        (" UTC+530", "04:30"),
        (" UTC−03:30", "13:30"),
        (":00 GMT+0200 (CEST)", "08:00"),
        (" PM GMT+1", "21:00"),
        ("+02:00", "08:00"),
        (" -0500", "15:00"),
        (" UTC", "10:00"),
    ],
)
def test_a_zone_with_a_plus_is_ahead_of_utc(zone, utc):
    expected = pd.Timestamp("2024-03-01") + pd.Timedelta(f"{utc}:00")
    assert read(seen=[f"2024-03-01 10:00{zone}"])["seen"][0] == expected
