"""The engine resumes any series of runs, whatever they do."""

import pytest

from eca_core.analysis.runs.engine import Commentary, Runs


def squares(count, done, failing=None):
    def run_of(number):
        def run(folder):
            if number == failing:
                raise KeyboardInterrupt
            done.append(number)
            return {"square": number**2}

        return run

    return {f"run-{number}": run_of(number) for number in range(count)}


def test_only_what_is_unfinished_is_done_again(tmp_path, capsys):
    first, done = Runs(tmp_path, None), []
    first.begin({"table": "a"})
    with pytest.raises(KeyboardInterrupt):
        first.do(squares(3, done, failing=2), bool)

    second = Runs(tmp_path, None)
    second.begin({"table": "a"})
    records = second.do(squares(4, done), bool, Commentary(lambda r: f"is {r['square']}", 60))
    assert second.seed(3) == first.seed(3)
    assert done == [0, 1, 2, 3]
    assert [record["square"] for record in records.values()] == [0, 1, 4, 9]
    forecast, _, last = capsys.readouterr().err.splitlines()
    assert forecast == "Runs to do: 2 (2 more are already done). That will take about 2 min."
    assert last == "[4/4] run-3: is 9"


def test_a_folder_of_other_runs_is_refused(tmp_path):
    Runs(tmp_path, 0).begin({"table": "a"})
    with pytest.raises(ValueError, match="differ in their table"):
        Runs(tmp_path, 0).begin({"table": "b"})
