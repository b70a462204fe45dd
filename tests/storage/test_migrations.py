"""A stored class changes only together with a migration, and migrations do what they say."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from eca_core import get_plugin, load
from eca_core.interfaces import GaussianKernel, Projection
from eca_core.storage import archive
from eca_core.storage.migrations import MIGRATIONS
from eca_core.storage.names import base_names
from eca_core.storage.versioning import Migration, current_name, migrations_of
from tests.storage.stored_fields import (
    current_fields,
    facts_with_defaults,
    read_snapshot,
    stored_class,
    stored_classes,
)
from tests.storage.test_files import edit
from tests.storage.test_samples import SAMPLES
from tests.storage.values import read_values, write_values

APPEND = "Append to MIGRATIONS in eca_core/storage/migrations.py:"
UNRELEASED = (
    "If no release has stored this class, you may instead delete its line from "
    "tests/storage/stored_fields.txt and run `python -m tests.storage.stored_fields`."
)


def problems(snapshot, migrations):
    """Replays the migrations on the fields as first stored, which must give today's fields."""
    today, reached = current_fields(), set()
    for first_name, fields in snapshot.items():
        reached.add(name := current_name(first_name, migrations))
        if name is None:
            continue
        if name not in today:
            yield (
                f"No class, or more than one, has the stored name {name!r}. {APPEND} "
                f"Migration({name!r}, becomes=NEW_NAME), or replace=FUNCTION if it is gone."
            )
            continue
        bases = base_names(stored_classes()[name]) if name in stored_classes() else ()
        for migration in migrations_of(first_name, bases, migrations):
            kept = fields - set(migration.remove)
            fields = {migration.rename.get(field, field) for field in kept} | set(migration.add)
        fields |= facts_with_defaults(name)
        if fields != today[name]:
            added, removed = sorted(today[name] - fields), tuple(sorted(fields - today[name]))
            changes = [f"add={dict.fromkeys(added, ...)}"] * bool(added)
            changes += [f"remove={removed}"] * bool(removed)
            changes += ["or rename={OLD: NEW}"] * bool(added and removed)
            yield f"{name} changed its fields. {APPEND} Migration({name!r}, {', '.join(changes)})."
    if new := sorted(today.keys() - reached):
        yield f"These are new: {new}. Run `python -m tests.storage.stored_fields`."


def test_no_stored_class_has_changed_without_a_migration():
    if found := list(problems(read_snapshot(), MIGRATIONS)):
        pytest.fail("\n".join([*found, UNRELEASED]), pytrace=False)


def test_the_guard_notices_each_kind_of_change():
    today = current_fields()
    earlier = today | {"eca_core.Projection": {"centre", "axes"}}
    (problem,) = problems(earlier, [])
    assert "add={'mean': Ellipsis}, remove=('centre',)" in problem
    assert not list(
        problems(earlier, [Migration("eca_core.Projection", rename={"centre": "mean"})])
    )

    earlier = dict(today)
    earlier["eca_core.LinearMap"] = earlier.pop("eca_core.Projection")
    gone, new = problems(earlier, [])
    assert "'eca_core.LinearMap'" in gone and "['eca_core.Projection']" in new
    renamed = Migration("eca_core.LinearMap", becomes="eca_core.Projection")
    assert not list(problems(earlier, [renamed]))


@pytest.fixture
def reopen(tmp_path, monkeypatch):
    """Writes values, lets a test change their names, and opens them after further migrations."""

    def run(state, *migrations, names=None):
        write_values(path := tmp_path / "model.eca", state)

        def rename(body):
            for name in body["names"]:
                name["name"] = (names or {}).get(name["name"], name["name"])

        edit(path, "state.json", rename)
        with monkeypatch.context() as patch:
            patch.setattr(archive, "MIGRATIONS", [*MIGRATIONS, *migrations])
            return read_values(path)

    return run


def test_fields_and_classes_are_renamed_added_and_removed_in_order(reopen):
    old = object.__new__(Projection)
    vars(old).update(centre=np.ones(2), rows=np.ones((1, 2)))
    state = reopen(
        {"map_": old, "count": 1},
        Migration("eca_core.Map", rename={"centre": "mean"}, becomes="eca_core.Projection"),
        Migration("eca_core.Projection", add={"axes": lambda old: old["rows"].T}, remove=("rows",)),
        Migration("values", add={"extra_": 2}, remove=("count",)),
        names={"Projection": "Map"},
    )
    assert state.keys() == {"map_", "extra_"}
    assert vars(state["map_"]).keys() == {"mean", "axes"}
    assert state["map_"](np.array([[2.0, 3.0]])).tolist() == [[3.0]]


def test_a_class_that_is_gone_is_replaced(reopen):
    def doubled(old):
        return stored_class("eca_core.GaussianKernel")(2 * old["width"])

    kernel, names = GaussianKernel(3.0), {"GaussianKernel": "Bell"}
    first, second = reopen(
        {"kernels_": [kernel, kernel]}, Migration("eca_core.Bell", replace=doubled), names=names
    )["kernels_"]
    assert first is second and first == GaussianKernel(6.0)


def test_a_plugin_is_renamed_and_gets_the_migrations_of_its_base(reopen):
    X, y = load_iris(return_X_y=True)
    pca = get_plugin("transform", "pca")
    fitted, unfitted = reopen(
        {"steps_": [pca().fit(X, y), pca()]},
        Migration("transform axes", becomes="transform pca"),
        Migration("eca_core.FeatureTransform", add={"level": 1, "seen_": True}),
        names={"pca": "axes"},
    )["steps_"]
    assert type(fitted) is pca and (fitted.level, fitted.seen_, unfitted.level) == (1, True, 1)
    assert not hasattr(unfitted, "seen_")


def test_a_file_is_not_migrated_twice(tmp_path, monkeypatch):
    doubling = Migration("values", add={"score_": lambda old: 2 * old["score_"]})
    monkeypatch.setattr(archive, "MIGRATIONS", [*MIGRATIONS, doubling])
    write_values(tmp_path / "model.eca", {"score_": 1})
    assert read_values(tmp_path / "model.eca") == {"score_": 1}


def test_a_new_fact_with_a_default_needs_no_migration(tmp_path):
    earlier = current_fields() | {
        "eca_core.RunInfo": current_fields()["eca_core.RunInfo"] - {"groups"}
    }
    assert not list(problems(earlier, []))
    model = load(SAMPLES / "model-3.eca")
    del vars(model.record_.run)["groups"]
    model.save(tmp_path / "earlier.eca")
    assert load(tmp_path / "earlier.eca").run_info_["groups"] is None


@pytest.mark.parametrize("sample", ["model-1.eca", "model-2.eca", "model-3.eca"])
def test_a_later_migration_of_the_record_reaches_files_that_had_none(sample, monkeypatch):
    later = [*MIGRATIONS, Migration("eca_core.RunInfo", add={"seed": lambda old: old["seed"] + 7})]
    seed = load(SAMPLES / sample).run_info_["seed"]
    for module in ("archive", "migrations"):
        monkeypatch.setattr(f"eca_core.storage.{module}.MIGRATIONS", later)
    assert load(SAMPLES / sample).run_info_["seed"] == seed + 7
