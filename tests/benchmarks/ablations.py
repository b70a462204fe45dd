"""Parts of ``preset="auto"``, each as the settings that leave it out.

``accuracy.py --without IDEA`` runs each. Without evolution, random candidates
follow the learned start.
"""

from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

ABLATIONS = {
    "evolution": {"strategy": {"first_population": 10**9}},
    "learned_start": {"learned_start": False},
    "ensemble": {"ensemble_size": 1},
    "pretreatments": {"pretreatments": {}},
    "paths": {"path_length": 1},
    "masks": {"masked_features": 0},
    "sparse_mutation": {"sparse_mutation": False},
    "focus": {"focused": False},
    "stopping": {"patience": None},
}


def leaving_out(idea):
    """A context in which the preset lacks this idea, if there is one."""
    if idea is None:
        return nullcontext()
    from eca_core.search.presets import AUTO, PRESETS

    changes = dict(ABLATIONS[idea])
    strategy = replace(AUTO.strategy, **changes.pop("strategy", {}))
    return mock.patch.dict(PRESETS, auto=replace(AUTO, strategy=strategy, **changes))
