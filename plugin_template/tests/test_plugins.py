"""What any package of plugins should pass. These tests follow `declare_plugins` as it changes."""

import pytest
from eca_example import declare_plugins
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from eca_core import ECAClassifier, get_plugin, load
from eca_core.testing import check_plugin

DECLARED = declare_plugins()


@pytest.mark.parametrize("declared", DECLARED, ids=lambda declared: declared.name)
def test_is_installed_and_keeps_the_contract(declared):
    check_plugin(get_plugin(declared.kind, declared.name))


def test_a_search_in_workers_uses_them_by_name_and_is_saved(tmp_path):
    X, X_new, y, y_new = train_test_split(*load_wine(return_X_y=True), random_state=0)
    names = {
        kind: [declared.name for declared in DECLARED if declared.kind == kind] or [bundled]
        for kind, bundled in [
            ("preprocessor", "standardize"),
            ("transform", "identity"),
            ("classifier", "knn"),
        ]
    }
    portfolios = {f"{kind}s": chosen for kind, chosen in names.items()}
    model = ECAClassifier(**portfolios, max_evaluations=30, n_jobs=2, random_state=0).fit(X, y)

    assert set(model.history_["status"]) <= {"ok", "discarded"}
    assert all(model.best_config_[kind] in chosen for kind, chosen in names.items())
    assert model.score(X_new, y_new) > 0.8
    model.save(tmp_path / "model.eca")
    assert (load(tmp_path / "model.eca").predict(X_new) == model.predict(X_new)).all()
