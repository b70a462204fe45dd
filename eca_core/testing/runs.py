"""A plugin on one case: the fits that the checks share."""

import pickle
import random
from functools import cached_property
from typing import Any

import numpy as np

from eca_core.numerics import Floats
from eca_core.numerics.sharing import Cache
from eca_core.registry import Member
from eca_core.testing.cases import Case

SEED = 7
CACHE_BYTES = 2**24
PREDICTING = {"classifier": "predict_proba", "regressor": "predict"}


class CaseRun:
    """Fits the plugin when a check first needs it, so that an exception fails that check.

    Attributes
    ----------
    X, y, new : ndarray
        Writable copies of the table, which `fitted` and `output` are given.
    used_global_random : bool
        Whether `fitted` moved a global random generator.
    """

    def __init__(self, member: Member, case: Case) -> None:
        self.member, self.params, self.table = member, case.params, case.table
        self.X, self.y, self.new = self.table.X.copy(), self.table.y.copy(), self.table.new.copy()
        self.task, self.used_global_random = case.task, False

    def build(self, **changes: Any) -> Any:
        """A new plugin, made as a search makes it."""
        return self.member.build(random_state=SEED, **self.params | changes)

    def apply(self, plugin: Any, rows: Floats) -> Any:
        """What a search asks of a fitted plugin."""
        return getattr(plugin, PREDICTING.get(self.member.kind, "transform"))(rows)

    @cached_property
    def fitted(self) -> Any:
        before = _global_states()
        try:
            return self.build().fit(self.X, self.y)
        finally:
            self.used_global_random = pickle.dumps(_global_states()) != pickle.dumps(before)
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002

    @cached_property
    def output(self) -> Any:
        """For the new rows; copied, in case the plugin writes into it later."""
        output = self.apply(self.fitted, self.new)
        return output.copy() if isinstance(output, np.ndarray) else output

    @cached_property
    def training_output(self) -> Any:
        return self.apply(self.fitted, self.X)

    @cached_property
    def as_searched(self) -> tuple[Floats, Floats]:
        """The outputs for training and new rows of a second fit, on read-only, shared arrays."""
        plugin, (_, X, y, new) = self.build(), self.table
        with Cache(CACHE_BYTES).active():
            if self.member.kind in PREDICTING:
                training = self.apply(plugin.fit(X, y), X)
            else:
                training = plugin.fit_transform(X, y)
            return np.array(training), self.apply(plugin, new)


def _global_states() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()  # noqa: NPY002
