"""`eca plugins` and `eca check`."""

import json
import subprocess
import sys

from click.testing import CliRunner

from eca_core.cli import main


def eca(*arguments):
    return CliRunner().invoke(main, arguments)


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_list_shows_kind_name_package_and_availability(install):
    install("eca-good")
    install("eca-bad", hook="raise SystemExit(3)")
    result = eca("plugins")
    assert result.exit_code == 0
    assert "transform first linear eca-good 1.2 available" in rows(result.stdout)
    assert "package plugins eca-bad 1.2 unavailable: SystemExit: 3" in rows(result.stdout)


def test_a_name_shows_the_space_and_the_docstring(install):
    install("eca-good")
    page = rows(eca("plugins", "first").stdout)
    assert "stretch 1..8 log default 1.0" in page
    assert page[-1] == "The first columns, stretched."


def test_a_name_shows_each_plugin_that_has_it():
    assert {"preprocessor identity", "transform identity"} <= set(
        rows(eca("plugins", "identity").stdout)
    )


def test_a_name_shows_why_it_is_unavailable(install):
    install("eca-bad", plugins="raise OSError('no GPU')")
    assert "status unavailable: OSError: no GPU" in rows(eca("plugins", "first").stdout)


def test_json_is_not_spoilt_by_a_package_that_prints_or_fails(install):
    install("eca-good", hook="print('Welcome')", plugins="print('Loading')")
    install("eca-bad", hook="PLUGIN_API = 0")
    records = {r["distribution"]: r for r in json.loads(eca("plugins", "--json").stdout)}
    assert records["eca-bad"]["available"] is False
    assert records["eca-good"] == {
        "kind": "transform",
        "name": "first",
        "label": "first",
        "family": "linear",
        "exportable": False,
        "distribution": "eca-good",
        "version": "1.2",
        "available": True,
        "reason": None,
        "summary": "The first columns, stretched.",
        "space": {"stretch": {"type": "Real", "low": 1, "high": 8, "log": True}},
    }


def test_predictions_are_not_spoilt_by_a_package_that_prints(install, tmp_path):
    model = str(tmp_path / "model.eca")
    eca("fit", "sklearn:iris", "--max-evaluations", "1", "--out", model)
    install("eca-good", hook="print('Welcome')")
    assert eca("predict", model, "sklearn:iris").stdout.splitlines()[1].startswith("setosa,")


def test_both_commands_offer_the_nearest_name():
    for command in "plugins", "check":
        result = eca(command, "isomp")
        assert result.exit_code == 1
        assert "Did you mean 'isomap'?" in result.stderr


def test_check_passes_a_sound_plugin(install):
    install("eca-good")
    result = eca("check", "first")
    assert result.exit_code == 0
    assert result.stdout == "transform first (eca-good 1.2) keeps the contract.\n"


def test_check_says_what_to_mend_and_goes_on_to_the_next(install):
    install("eca-bad", plugins="First._transform = lambda self, X: np.ones((len(X), 99))")
    result = eca("check", "first", "pca")
    assert result.exit_code == 1
    assert "first (eca-bad 1.2) breaks the contract" in result.stdout
    assert "shapes: the output has shape (9, 99), not (9, 2)" in result.stdout
    assert "Fix: " in result.stdout
    assert rows(result.stdout)[-1].endswith("keeps the contract.")


def test_check_fails_an_unavailable_plugin(install):
    install("eca-bad", plugins="First.space = {'size': Real(0, 1)}")
    result = eca("check", "first")
    assert result.exit_code == 1
    assert "unavailable: ValueError: First.space has 'size'" in result.stdout


def test_importing_and_listing_import_nothing_heavy():
    script = """
import sys
import eca_core
assert "sklearn" not in sys.modules
from eca_core.cli import main
try:
    main(["plugins"])
finally:
    print(sorted({"torch", "umap", "numba", "matplotlib", "distributed"} & set(sys.modules)))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "parametric_tsne" in result.stdout
    assert result.stdout.splitlines()[-1] == "[]"
