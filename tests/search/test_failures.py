"""An exception or a non-finite output costs one candidate."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from eca_core import Categorical, FeatureTransform, Real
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


class FailsOnAllRows(KNeighborsClassifier):
    """Fits every fold; but all rows only with its defaults, which are poor."""

    def fit(self, X, y):
        if len(X) == 90 and self.n_neighbors < 60:
            raise MemoryError("too big")
        return super().fit(X, y)


@pytest.mark.usefixtures("no_workers")
def test_an_early_leader_that_was_refitted_stands_in_for_those_that_cannot_be():
    neighbors = Categorical([60, 3, 4, 5, 6, 7])
    search = quick(preprocessors="identity", transforms="identity", time_budget=100)
    search.set_params(classifiers=[(FailsOnAllRows(60), {"n_neighbors": neighbors})])
    with pytest.warns(UserWarning, match="takes its place"):
        search.fit(*blobs())
    assert len(search.out_of_fold_) == 90


def test_a_run_in_which_nothing_finished_starts_over(tmp_path):
    search = quick(max_evaluations=2, run_dir=tmp_path, candidate_timeout=1e-6)
    with pytest.raises(RuntimeError):
        search.fit(*blobs())
    assert search.set_params(candidate_timeout=None).fit(*blobs()).best_score_ > 0.7
