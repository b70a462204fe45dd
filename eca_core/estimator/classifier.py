"""The estimator that users call."""

import copy
import os
import warnings
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from eca_core.estimator.arguments import check_first_step, options_from, portfolio_from, workers_for
from eca_core.estimator.records import attributes_of
from eca_core.estimator.summary import as_html, as_text
from eca_core.evolution import StrategySettings
from eca_core.model.ensemble import Ensemble
from eca_core.numerics import Floats
from eca_core.registry import Kind
from eca_core.search import Switches
from eca_core.search.budget.clock import Clock
from eca_core.search.run import run_search
from eca_core.search.settings import Request
from eca_core.storage import read_model, write_model
from eca_core.tables import as_table, check_groups, check_labels, warn_of_suspect_data
from eca_core.targets import Classes


class ECAClassifier(ClassifierMixin, BaseEstimator):
    """Finds the features, preprocessor, transform, classifier and hyperparameters together.

    An evolution strategy searches over pipelines, each of which is cross-validated as a whole.

    Parameters
    ----------
    preset : {"auto", "paper"}, default="auto"
        "auto" minds the budget, starts from strong baselines and predicts with an ensemble.
        "paper" is the published search, which stops by its own rule and keeps one pipeline.
    preprocessors, transforms, classifiers : str, class, estimator or list of those, optional
        The portfolios: names, groups, families, exclusions such as "-tsne", and pairs of any of
        these with a dict of ranges or fixed values. By default, the preset's.
    first_step : transformer, optional
        Fitted in each fold, before features are selected. Its outputs are then the features.
    scoring : str or callable, default="accuracy"
        The scikit-learn scorer to maximise.
    cv : int, splitter or iterable of splits, optional
        By default five shuffled, stratified folds, which "auto" repeats on small data.
    time_budget : float, optional
        Seconds for all of `fit`. With neither this nor `max_evaluations`, "auto" takes 60.
    candidate_timeout : float, optional
        Seconds for all folds of one candidate. By default, about a quarter of any budget.
    max_evaluations : int, optional
        The most candidates. With this limit alone and a seed, every run gives the same model.
    max_features : int, optional
        The most features that the model uses, ensemble and all.
    ensemble_size : int, optional
        The most pipelines that predict together: by default 25 for "auto", and 1 for "paper".
        With 1, `best_pipeline_` predicts alone.
    strategy : StrategySettings, optional
        Population sizes and a stopping rule, in place of the preset's.
    switches : Switches, optional
        Turns parts of the search off.
    memory_limit : int, "auto" or None, default="auto"
        The resident bytes at which a worker is ended. "auto" is a share of the machine's memory.
    run_dir : path, optional
        A folder for the journal, from which the same call resumes.
    client : distributed.Client, optional
        Evaluates the candidates on a Dask cluster.
    n_jobs : int, optional
        The number of workers, each with one thread: one by default, and -1 for all cores.
    random_state : int or numpy generator, optional
        The seed. If there is none, one is drawn and kept in `run_info_`.
    verbose : int, default=0
        Above 0, shows progress on standard error.

    Attributes
    ----------
    best_pipeline_ : Pipeline
        The winner, from raw table to label, fitted on all rows. It is the fittest candidate that
        finished every fold; under "auto", fitness also weighs how good the probabilities are.
    best_score_ : float
        Its mean score on `folds_`. This is optimistic; see `nested_estimate`.
    best_config_ : dict
        Its "features" by name, the "ranking" that chose them if any, "preprocessor", "transform"
        and "classifier" with their "..._params", "n_components" and "rescale".
    selected_features_ : list of str
        The features that the winner or any member of the ensemble uses.
    ensemble_ : DataFrame
        Each member's weight, candidate number, pipeline in words, and score.
    estimators_ : list of Pipeline
        Those members, fitted.
    history_ : DataFrame
        One row for each candidate. "status" is ok, discarded, error, timeout or crash, "cause"
        says why it failed, and "score" is the mean over the "folds" that it finished.
    baselines_ : DataFrame
        The rows of `history_` that are baselines, best first.
    folds_ : list of (ndarray, ndarray)
        The training and validation rows of each fold.
    out_of_fold_ : DataFrame
        The winner's prediction for each validation row of each fold, with the row and its label.
    embedding_ : DataFrame or None
        What the winner's classifier sees in the first fold, on two principal axes "x" and "y",
        with "label" and "held_out". None if no time was left for it.
    plugins_ : DataFrame
        The kind, name, distribution and version of each plugin that was searched.
    recipe_ : dict
        The ensemble as plain data, to refit it from.
    run_info_ : dict
        The preset, scoring, seed, seconds, stop_reason, the winner's candidate number, the numbers
        of rows, features and folds, and the versions of the libraries.
    columns_ : transformer
        The first step of every pipeline, which knows the columns' names and types.
    classes_ : ndarray
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        As in scikit-learn.

    References
    ----------
    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from eca_core import ECAClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ECAClassifier(max_evaluations=5, random_state=0).fit(X, y)
    >>> model.predict(X[:2]).tolist()
    [0, 0]
    """

    classes_: np.ndarray
    columns_: Any
    estimators_: list[Any]
    recipe_: dict[str, Any]
    run_info_: dict[str, Any]
    selected_features_: list[str]

    def __init__(
        self,
        preset: str = "auto",
        *,
        preprocessors: Any = None,
        transforms: Any = None,
        classifiers: Any = None,
        first_step: Any = None,
        scoring: Any = "accuracy",
        cv: Any = None,
        time_budget: float | None = None,
        candidate_timeout: float | None = None,
        max_evaluations: int | None = None,
        max_features: int | None = None,
        ensemble_size: int | None = None,
        strategy: StrategySettings | None = None,
        switches: Switches | None = None,
        memory_limit: float | Literal["auto"] | None = "auto",
        run_dir: str | os.PathLike[str] | None = None,
        client: Any = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        verbose: int = 0,
    ) -> None:
        self.preset = preset
        self.preprocessors = preprocessors
        self.transforms = transforms
        self.classifiers = classifiers
        self.first_step = first_step
        self.scoring = scoring
        self.cv = cv
        self.time_budget = time_budget
        self.candidate_timeout = candidate_timeout
        self.max_evaluations = max_evaluations
        self.max_features = max_features
        self.ensemble_size = ensemble_size
        self.strategy = strategy
        self.switches = switches
        self.memory_limit = memory_limit
        self.run_dir = run_dir
        self.client = client
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, and fit the winner and the ensemble on all rows.

        Ctrl-C ends the search early, with a warning, and keeps the best model so far.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            Numbers, text categories and missing values.
        y : array-like
            A label of any type for each row.
        groups : array-like, optional
            Rows of one group, such as one subject, are never on both sides of a split.
        """
        arguments = self.get_params(deep=False)
        options = options_from(arguments)
        clock, table = Clock(options.time_budget), as_table(X)
        target = Classes(
            check_labels(y, len(table)), check_groups(groups, len(table)), self.scoring
        )
        kinds: tuple[Kind, ...] = ("preprocessor", "transform", target.learner)
        choices = {kind: arguments[f"{kind}s"] for kind in kinds}
        portfolio = portfolio_from(choices, target.learner, options.preset)
        first_step = check_first_step(self.first_step)
        request = Request(table, target, portfolio, choices, first_step, self.scoring, self.cv)
        warn_of_suspect_data(table, target.y, target.groups)
        self.__dict__.update(attributes_of(run_search(request, options, clock), options))
        self.columns_.require(self.selected_features_)
        self.classes_ = target.classes
        self.run_info_["seconds"] = clock.elapsed
        if self.run_info_["stop_reason"] == "interrupted":
            warnings.warn(
                "The search was interrupted; this is its best model so far.", stacklevel=2
            )
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        check_is_fitted(self)
        with threadpool_limits(workers_for(self.n_jobs)):
            return Ensemble.of(Classes, self.estimators_, self.recipe_).predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row of `X`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def summary(self) -> str:
        """The winning pipeline and its score, in words."""
        check_is_fitted(self)
        return as_text(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, atomically; `load` opens it."""
        check_is_fitted(self)
        write_model(path, vars(self) | {"client": None})

    @property
    def n_features_in_(self) -> int:
        return self.columns_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.columns_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.non_deterministic = self.time_budget is not None or (
            self.max_evaluations is None and self.preset == "auto"
        )
        return tags

    def __sklearn_clone__(self) -> Self:
        # A client is a live connection, so it is shared instead of copied.
        twin = BaseEstimator.__sklearn_clone__(copy.copy(self))
        twin.client = self.client
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None}

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "run_info_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": as_text(self), "text/html": as_html(self)}


def load(path: str | os.PathLike[str], trusted: Iterable[Any] = ()) -> ECAClassifier:
    """Open a model that `ECAClassifier.save` wrote. No code from the file runs.

    Parameters
    ----------
    path : path
    trusted : iterable of classes, functions or dotted names, optional
        What the model may use besides ECA, installed plugins and scikit-learn's estimators.
    """
    model = ECAClassifier()
    model.__dict__.update(read_model(path, trusted))
    return model
