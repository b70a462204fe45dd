"""Trust, and files that cannot be written or opened."""

import json
import os
import pickle
import sys
import zipfile

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris
from sklearn.isotonic import IsotonicRegression
from sklearn.preprocessing import FunctionTransformer

from eca_core.atomic import replacing
from eca_core.registry import get_plugin
from eca_core.storage import read_about, read_model, write_state
from tests.storage.values import read_values, write_values


class Mine(BaseEstimator):
    def __init__(self, level=1):
        self.level = level


def my_scorer(model, X, y):
    return 0.5


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.eca"


def edit(path, member, change):
    """Rewrite one JSON member of a model file."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    content = json.loads(members[member])
    change(content)
    members[member] = json.dumps(content)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def fitted_pca():
    return get_plugin("transform", "pca")(n_components=2).fit(load_iris().data)


def test_a_class_of_the_users_needs_trust_and_the_error_says_which(path):
    write_values(path, {"step_": [Mine(3), fitted_pca()]})
    dotted = f"{Mine.__module__}.Mine"
    with pytest.raises(ValueError) as refusal:
        read_values(path)
    assert f"trusted=['{dotted}']" in str(refusal.value)
    for trusted in ([dotted], [Mine], dotted):
        assert read_values(path, trusted)["step_"][0].level == 3


def test_a_local_class_loads_only_when_it_is_handed_over(path):
    class Local(BaseEstimator):
        pass

    write_values(path, {"step_": Local()})
    assert type(read_values(path, [Local])["step_"]) is Local
    with pytest.raises(ValueError, match="cannot be imported"):
        read_values(path, [f"{Local.__module__}.{Local.__qualname__}"])


def test_an_untrusted_module_is_not_even_imported(path, tmp_path, monkeypatch):
    (tmp_path / "a_stranger.py").write_text("class Mine: pass")
    monkeypatch.syspath_prepend(tmp_path)
    write_values(path, {"step_": Mine()})
    edit(path, "state.json", lambda body: body["names"][0].update(module="a_stranger"))
    with pytest.raises(ValueError, match=r"a_stranger\.Mine"):
        read_values(path)
    assert "a_stranger" not in sys.modules
    assert type(read_values(path, ["a_stranger.Mine"])["step_"]).__module__ == "a_stranger"
    del sys.modules["a_stranger"]


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("builtins", "print"),
        ("numpy", "load"),
        ("sklearn.datasets._base", "load_iris"),
        ("sklearn.model_selection._validation", "cross_val_score"),
        ("sklearn.pipeline", "Parallel"),
        ("eca_core.storage.archive", "read_model"),
        ("eca_core.numerics.sharing", "Cache"),
        ("eca_plugins.transforms.linear", "np"),
    ],
)
def test_the_rest_of_an_allowed_package_is_not_allowed(path, module, name):
    write_values(path, {"step_": [Mine, fitted_pca()]})
    edit(path, "state.json", lambda body: body["names"][0].update(module=module, name=name))
    with pytest.raises(ValueError, match=f"trusted=.*{name}"):
        read_values(path)


def test_opening_calls_no_constructor_of_a_model(path):
    write_values(path, {"step_": IsotonicRegression()})
    edit(path, "state.json", lambda body: body["objects"][0].__setitem__(0, "call"))
    with pytest.raises(ValueError, match="asks for a call of IsotonicRegression"):
        read_values(path)


def test_a_file_cannot_replace_a_method(path):
    model = IsotonicRegression().fit([0, 1], [0, 1])
    model._build_f = np.add
    write_values(path, {"step_": model})
    with pytest.raises(ValueError, match="replaces _build_f"):
        read_values(path)


@pytest.mark.parametrize("value", [lambda model, X, y: 0, (fold for fold in ()), Mine().get_params])
def test_a_parameter_that_cannot_be_stored_leaves_its_description(path, value):
    with pytest.warns(UserWarning, match="scoring is saved as a description"):
        write_values(path, {"scoring": [Mine, value], "score_": 0.9})
    write_values(path, read_values(path))
    state = read_values(path)
    assert state["score_"] == 0.9
    assert state["scoring"].description == repr([Mine, value])


def test_an_untrusted_parameter_does_not_cost_the_model(path):
    write_values(path, {"scoring": my_scorer, "score_": 0.9})
    with pytest.warns(UserWarning, match=r"description of scoring.*trusted=.*my_scorer"):
        assert read_values(path)["score_"] == 0.9
    assert read_values(path, [my_scorer])["scoring"] is my_scorer


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    write_values(path, {"score_": 0.9})
    circle = Mine()
    circle.level = circle
    for step in (FunctionTransformer(lambda X: X), circle):
        with pytest.raises(TypeError, match="because of step_"):
            write_values(path, {"step_": step})

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_values(path, {"rows_": np.ones(3)})
    assert read_values(path) == {"score_": 0.9}
    assert list(path.parent.iterdir()) == [path]


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="make the folder"):
        write_values(tmp_path / "absent" / "model.eca", {})
    with pytest.raises(ValueError, match="is a folder"):
        write_values(tmp_path, {})


def test_a_missing_plugin_is_named_and_the_recipe_stays_readable(path):
    def move_to_an_absent_package(body):
        next(name for name in body["names"] if "kind" in name)["distribution"] = "eca-gone"

    config = {"transform": "pca", "n_components": np.int64(2)}
    write_values(path, {"step_": fitted_pca()}, {"best_config": config, "recipe": {"steps": [1]}})
    edit(path, "state.json", move_to_an_absent_package)
    with pytest.raises(ValueError, match=r"transform plugin 'pca' .* is missing.*'eca-gone'"):
        read_values(path)
    about = read_about(path)
    assert (about["best_config"], about["recipe"]) == (config, {"steps": [1]})
    assert about["versions"]["numpy"] == np.__version__
    assert [plugin["name"] for plugin in about["plugins"]] == ["pca"]


def test_modules_may_move(path):
    def move(body):
        for name in body["names"]:
            if "module" in name:
                name["module"] = name["module"].split(".")[0] + ".elsewhere"

    X, y = load_iris(return_X_y=True)
    steps = [fitted_pca(), get_plugin("transform", "kernel_pca_rbf")().fit(X, y)]
    write_values(path, {"steps_": steps})
    edit(path, "state.json", move)
    for loaded, step in zip(read_values(path)["steps_"], steps, strict=True):
        np.testing.assert_allclose(loaded.transform(X), step.transform(X), atol=1e-12)


def test_a_newer_format_is_named(path):
    write_values(path, {})
    edit(path, "about.json", lambda about: about.update(format=4))
    with pytest.raises(ValueError, match="newer format 4"):
        read_values(path)
    edit(path, "about.json", lambda about: about.update(format=3, migrations=10**6))
    with pytest.raises(ValueError, match="newer version of ECA"):
        read_values(path)


def test_damage_is_named(path):
    write_values(path, {"rows_": np.random.default_rng(0).normal(size=2000)})
    whole = path.read_bytes()
    middle = len(whole) // 2
    for broken in (whole[:middle], whole[:middle] + bytes(8) + whole[middle + 8 :]):
        path.write_bytes(broken)
        with pytest.raises(ValueError, match="is damaged"):
            read_values(path)


def test_a_file_that_is_no_model_is_named(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", "a,b")
    for content in (path.read_bytes(), b"", b"a,b\n1,2\n", pickle.dumps({})):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not an ECA model file"):
            read_values(path)
    write_state(path, "estimate", {}, {})
    with pytest.raises(ValueError, match="holds no model: its kind is 'estimate'"):
        read_model(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o440], ids=oct)
def test_overwriting_keeps_the_permissions(path, mode):
    write_values(path, {"score_": 0.8})
    (plain := path.with_name("plain")).touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(mode)
    with replacing(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
        file.write(b"new")
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (mode, b"new")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_saving_to_a_link_replaces_the_file_that_it_leads_to(path):
    write_values(path, {"score_": 0.8})
    (link := path.with_name("latest.eca")).symlink_to(path)
    write_values(link, {"score_": 0.9})
    assert link.is_symlink() and read_values(path) == {"score_": 0.9}
