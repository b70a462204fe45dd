"""The ideas of ``preset="auto"``, each as the settings that leave it out.

``accuracy.py`` runs each as the system ``eca_without_IDEA``. Without evolution, the search is a
random search on the same space.
"""

from dataclasses import replace

ENDLESS_FIRST_POPULATION = {"first_population": 10**9}

ABLATIONS = {
    "evolution": {"strategy": ENDLESS_FIRST_POPULATION},
    "starters": {"starters": ()},
    "starters_or_evolution": {"starters": (), "strategy": ENDLESS_FIRST_POPULATION},
    "ensemble": {"ensemble_size": 1},
    "thrift": {"favorites": None, "thrift": 0, "cost_share": 0.25, "sampled_rows": None},
    "fine_fitness": {"fine_fitness": False},
    "repeated_folds": {"validated_rows": 0},
    "densities": {"subsets": {"mask": 1}, "any_density": False},
    "diversity": {"strategy": {"per_niche": None}},
    "new_plugins": {"group": "paper"},
    "sharing": {"grid": None, "cache_bytes": 0},
}


def leave_out(idea):
    """Change the preset for the rest of this process."""
    from eca_core.search.presets import AUTO, PRESETS

    changes = dict(ABLATIONS[idea])
    strategy = replace(AUTO.strategy, **changes.pop("strategy", {}))
    PRESETS["auto"] = replace(AUTO, strategy=strategy, **changes)
