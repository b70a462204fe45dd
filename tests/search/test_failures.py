"""An exception or a non-finite output costs one candidate."""

import numpy as np
import pytest

from eca_core import FeatureTransform, Real
from tests.search.problems import blobs, quick


class Moody(FeatureTransform):
    out_of_sample = "projection"
    space = {"mood": Real(0, 1)}

    def __init__(self, n_components=2, mood=0.9):
        self.n_components = n_components
        self.mood = mood

    def _fit(self, X, y):
        if self.mood < 0.2:
            raise np.linalg.LinAlgError("not in the mood")

    def _transform(self, X):
        return X[:, : self.n_components_] * (np.nan if self.mood < 0.3 else 1)


def test_a_failure_is_recorded_with_its_cause_and_the_search_goes_on():
    model = quick(preset="paper", transforms=[Moody], max_evaluations=40).fit(*blobs())
    history = model.history_
    mood = history["params"].map(lambda params: params["transform__mood"])
    assert len(history) == 40
    assert ((history["status"] == "error") == (mood < 0.3)).all()
    assert history["score"].isna().equals(mood < 0.3)
    assert set(history["cause"][mood < 0.2]) == {"LinAlgError: not in the mood"}
    (cause,) = set(history["cause"][mood.between(0.2, 0.3)])
    assert "not finite" in cause


def test_if_every_candidate_fails_fit_raises_the_commonest_cause():
    model = quick(preset="paper", transforms=[(Moody, {"mood": Real(0, 0.22)})])
    with pytest.raises(RuntimeError, match=r"commonest cause.*not in the mood"):
        model.fit(*blobs())
