"""Other people's packages: sound, faulty and clashing."""

import shutil
import sys
import warnings

import pytest
from sklearn.datasets import load_iris

from eca_core import ECAClassifier, get_plugin
from eca_core.registry import describe, list_plugins, resolve_portfolio
from tests.registry.test_portfolios import names, only

HOOK = "@hookimpl\ndef declare_plugins():\n    "

PACKAGE_FAULTS = {
    "import no_such_module": "ModuleNotFoundError: No module named 'no_such_module'",
    "raise SystemExit(3)": "SystemExit: 3",
    "def (": "SyntaxError",
    "PLUGIN_API = 2": "needs version 2 of the plugin API",
    "del declare_plugins": "needs a function declare_plugins",
    HOOK + "raise RuntimeError('no\\nlicence')": "RuntimeError: no licence",
    HOOK + "yield Declaration('transform', 'a', 'b:C'); raise SystemExit": "SystemExit",
    HOOK + "return ['first']": "of Declarations",
    HOOK + "return 2 * [Declaration('transform', 'a', 'b:C')]": "'a' 2 times",
    HOOK + "return [Declaration('transformer', 'a', 'b:C')]": "Did you mean 'transform'",
    HOOK + "return [Declaration('transform', 'all', 'b:C')]": "cannot name a plugin",
    HOOK + "return [Declaration('transform', 'a', dict)]": "package.module:Class",
    HOOK + "return [Declaration('transform', 'a', 'b:C', requires={'d.e': 'd'})]": "top-level",
}

PLUGIN_FAULTS = {
    "import no_such_module": "No module named 'no_such_module'",
    "raise SystemExit('no GPU')": "SystemExit: no GPU",
    "del First": "AttributeError",
    "First = dict": "must derive from FeatureTransform",
    "class First(FeatureTransform): pass": "abstract",
    "First.__init__ = lambda self, size: None": "'size'",
    "First.__init__ = lambda self, stretch=(): vars(self).update(stretch=[*stretch])": "clone",
    "First.family = ['linear']": "one word",
    "First.space = ['stretch']": "must be a dict",
    "First.space = {'strech': Real(1, 2)}": "Did you mean 'stretch'",
    "First.space = {'stretch': (1, 2)}": "must be a Real",
    "First.space = {'stretch': Real(2, 1)}": "low above high",
    "First.space = {'n_components': Integer(1, 2)}": "the search sets it",
}


def listed(distribution):
    (info,) = [info for info in list_plugins() if info.distribution == distribution]
    return info


@pytest.mark.parametrize(
    ("group", "joins"), [("all", True), ("default", True), ("linear", True), ("paper", False)]
)
def test_a_plugin_joins_groups_but_never_paper(install, group, joins):
    install("eca-good")
    assert ("first" in names("transform", group)) == joins


def test_a_plugin_may_stay_out_of_default(install):
    install("eca-good", default=False)
    assert "first" in set(names("transform", "all")) - set(names("transform", "default"))


def test_the_result_records_where_each_plugin_came_from(install):
    install("eca-good")
    model = ECAClassifier(transforms="first", classifiers="knn", max_evaluations=3)
    plugins = model.fit(*load_iris(return_X_y=True)).plugins_.set_index("name")
    assert model.best_config_["transform"] == "first"
    assert plugins.loc["first"].tolist() == ["transform", "eca-good", "1.2"]
    assert plugins.loc["knn", "distribution"] == "eca-automl"


def test_a_docstring_gives_the_summary_and_the_references():
    class Cited:
        """One line.

        References
        ----------
        First (2001). A title that
        goes on.

        Second (2002).

        Examples
        --------
        Not a reference.
        """

    references = "First (2001). A title that goes on.", "Second (2002)."
    assert describe(Cited) == ("One line.", references)


def test_a_class_is_imported_only_when_it_is_needed(install):
    install("eca-good")
    assert names("transform", "paper, pca")
    assert "eca_good.plugins" not in sys.modules
    assert get_plugin("transform", "first") is sys.modules["eca_good.plugins"].First


def test_a_removed_package_is_gone_without_a_restart(install):
    folder = install("eca-good")
    assert get_plugin("transform", "first").__name__ == "First"
    shutil.rmtree(folder)
    with pytest.raises(ValueError, match="no transform called 'first'"):
        get_plugin("transform", "first")


@pytest.mark.parametrize(("source", "reason"), PACKAGE_FAULTS.items())
def test_a_faulty_package_is_listed_with_the_reason_and_the_rest_goes_on(install, source, reason):
    install("eca-bad", "bad", hook=source)
    install("eca-good")
    info = listed("eca-bad")
    assert (info.kind, info.available) == ("package", False)
    assert reason in info.reason
    with pytest.warns(UserWarning, match="eca-bad is unavailable"):
        assert {"pca", "first"} <= set(names("transform", "default"))
    with pytest.raises(ValueError, match="eca-bad is unavailable"):
        get_plugin("transform", "bad")


@pytest.mark.parametrize(("source", "reason"), PLUGIN_FAULTS.items())
def test_a_faulty_plugin_is_listed_with_the_reason_and_the_rest_goes_on(install, source, reason):
    install("eca-bad", "bad", plugins=source)
    install("eca-good")
    info = listed("eca-bad")
    assert (info.kind, info.name, info.available) == ("transform", "bad", False)
    assert reason in info.reason
    with pytest.warns(UserWarning, match="without these transforms: bad"):
        chosen = names("transform", "default")
    assert "first" in chosen
    assert "bad" not in chosen
    with pytest.raises(ValueError, match="'bad' is unavailable"):
        resolve_portfolio("transform", "pca, bad")


def test_a_fault_is_no_concern_of_a_choice_that_leaves_it_out(install):
    install("eca-bad", "bad", plugins="raise SystemExit")
    with warnings.catch_warnings(action="error"):
        assert names("transform", "-bad") == names("transform", "default, -bad")
        assert names("transform", "pca") == ["pca"]


@pytest.mark.parametrize("module", ["hook", "plugins"])
def test_ctrl_c_is_not_taken_for_a_fault(install, module):
    install("eca-slow", **{module: "raise KeyboardInterrupt"})
    with pytest.raises(KeyboardInterrupt):
        list_plugins()


def test_two_strangers_with_one_name_must_be_told_apart(install):
    install("eca-one")
    install("eca-two")
    with pytest.raises(ValueError, match="say 'eca-one:first' or 'eca-two:first'"):
        resolve_portfolio("transform", "first")
    assert get_plugin("transform", "eca-one:first").__module__ == "eca_one.plugins"
    assert only("transform", "ECA_two:first(stretch=2)").distribution == "eca-two"
    assert {"eca-one:first", "eca-two:first"} <= set(names("transform", "default"))
    assert [n for n in names("transform", "-eca-one:first") if "first" in n] == ["eca-two:first"]
    assert not [name for name in names("transform", "-first") if "first" in name]


def test_a_bundled_plugin_keeps_its_name_with_a_warning(install):
    install("aaa", "pca")
    with pytest.warns(UserWarning, match="'eca-automl:pca' or 'aaa:pca'"):
        assert only("transform", "pca").distribution == "eca-automl"
    with warnings.catch_warnings(action="error"):
        assert only("transform", "aaa:pca").distribution == "aaa"
        assert only("transform", "eca-automl:pca").name == "pca"
        assert "aaa:pca" not in names("transform", "paper")


def test_a_bundled_family_keeps_its_word_with_a_warning(install):
    before = names("transform", "spectral")
    install("eca-good", "spectral")
    with pytest.warns(UserWarning, match="say 'eca-good:spectral'"):
        assert names("transform", "spectral") == before
    assert only("transform", "eca-good:spectral").distribution == "eca-good"


def test_a_missing_requirement_is_named_even_if_the_import_fails_on_it(install):
    install("eca-good", plugins="import no_such_module", requires={"no_such_module": "no-such"})
    assert listed("eca-good").reason == "needs `pip install no-such`"


def test_without_an_extra_a_group_warns_once_and_a_name_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    missing = {info.name: info.reason for info in list_plugins() if not info.available}
    assert missing == dict.fromkeys(["autoencoder", "parametric_tsne"], "needs `pip install torch`")
    with pytest.warns(UserWarning, match="autoencoder, parametric_tsne.*install torch") as caught:
        assert len(names("transform", None, "paper")) == 31
    assert len(caught) == 1
    for choice in "pca, autoencoder", "neural":
        with pytest.raises(ValueError, match="pip install torch"):
            resolve_portfolio("transform", choice)


def test_the_group_exportable_holds_the_plugins_that_declare_it(install):
    install("eca-silent", "silent")
    install("eca-sure", "sure", plugins="First.exportable = True")
    names = [member.name for member in resolve_portfolio("transform", "exportable")]
    assert [name in names for name in ("pca", "sure", "silent")] == [True, True, False]


def test_the_group_row_free_holds_the_plugins_that_declare_it(install):
    install("eca-silent", "silent")
    install("eca-sure", "sure", plugins="First.keeps_rows = False")
    names = [member.name for member in resolve_portfolio("transform", "row_free")]
    assert [name in names for name in ("pca", "sure", "silent")] == [True, True, False]
