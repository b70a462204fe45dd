"""What the classifier and the regressor have in common, which is all but their kind of target."""

import copy
import os
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eca_core.estimator.answers import Answers, specimens_of, table_of
from eca_core.estimator.arguments import options_from, workers_for
from eca_core.estimator.records import timed_record_of
from eca_core.estimator.searching import search_for
from eca_core.estimator.summary import as_html, as_text
from eca_core.evolution import StrategySettings
from eca_core.export import write_onnx
from eca_core.global_state import keeping_warning_filters, limiting_threads
from eca_core.model.features import typed_features
from eca_core.model.fitted import FittedModel
from eca_core.numerics import Floats
from eca_core.review.weights import given_weights
from eca_core.search import Switches
from eca_core.search.budget.clock import Clock
from eca_core.storage import write_model
from eca_core.tables import as_table, check_groups
from eca_core.targets import Target


def view(field: str) -> Any:
    """A fitted attribute that shows a field of the estimator's record."""
    read = attrgetter(f"record_.{field}")

    def get(estimator: "SearchEstimator") -> Any:
        check_is_fitted(estimator)
        return read(estimator)

    return property(get)


@dataclass(eq=False, repr=False)
class SearchEstimator(BaseEstimator):
    """Checks the arguments, runs a search and keeps the result; see `ECAClassifier`.

    The estimator for a kind of target names its `target_type`, and has an argument for the
    portfolio of its learners.
    """

    target_type: ClassVar[type[Target]]
    # With scikit-learn's metadata routing, the inner folds get these without being asked.
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    preset: str = "auto"
    _: KW_ONLY
    preprocessors: Any = None
    transforms: Any = None
    structure: str = "auto"
    first_step: Any = None
    scoring: Any = None
    cv: Any = None
    time_budget: float | None = None
    candidate_timeout: float | None = None
    max_evaluations: int | None = None
    max_features: int | None = None
    always_use: Any = None
    keep_rows: bool = False
    ensemble_size: int | None = None
    strategy: StrategySettings | None = None
    switches: Switches | None = None
    memory_limit: float | Literal["auto"] | None = "auto"
    run_dir: str | os.PathLike[str] | None = None
    client: Any = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    verbose: int = 0

    best_pipeline_ = view("best_pipeline")
    best_config_ = view("best_config")
    best_score_ = view("best_score")
    corrected_score_ = view("corrected_score")
    corrected_interval_ = view("corrected_interval")
    ensemble_ = view("members")
    estimators_ = view("pipelines")
    recipe_ = view("recipe")
    columns_ = view("columns")
    structure_ = view("structure")
    selected_features_ = view("selected_features")
    history_ = view("history")
    baselines_ = view("baselines")
    plugins_ = view("plugins")
    folds_ = view("folds")
    findings_ = view("findings")
    out_of_fold_ = view("out_of_fold")
    embedding_ = view("embedding")
    novelty_ = view("novelty")
    profile_ = view("profile")
    covariation_ = view("covariation")
    sketch_ = view("sketch")
    adaptation_ = view("adaptation")

    @keeping_warning_filters()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, **params: Any) -> Self:
        """Search, and fit the winner and the ensemble on all rows.

        Ctrl-C ends the search early, with a warning, and keeps the best model so far.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            Numbers, text categories and missing values.
        y : array-like
            For each row, a label of any type or, in a regression, a number. A regressor also takes
            a table with a column for each of several targets, and NaN where a row lacks one.
        groups : array-like, optional
            Rows of one group, such as one subject, are never on both sides of a split. By
            default, replicates are found from the rows.
        **params
            Only `sample_weight`: how much each row counts in the learners and the scores. A row of
            weight 0 is left out.
        """
        arguments = self.get_params(deep=False)
        options = options_from(arguments)
        clock = Clock(options.time_budget)
        (result,) = search_for(self, X, y, groups, options, clock, weights=given_weights(params))
        return self.adopt(timed_record_of(result, arguments, y, clock), X)

    def adopt(self, record: FittedModel, X: Any = None) -> Self:
        """Become the model that `record` describes. The training table `X` gives the rows' IDs."""
        self.record_ = record
        self._ids = X.index if isinstance(X, pd.DataFrame) else None
        return self

    def target_for(self, y: Any, groups: Any, rows: int | None = None) -> Target:
        """What `fit` would learn from these labels, which are checked to be `rows` many."""
        kind, rows = self.target_type, rows or len(y)
        positive = getattr(self, "positive_label", None)
        return kind(kind.checked(y, rows), check_groups(groups, rows), self.scoring, positive)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's amount or label: the most probable one, unless there is a `threshold_`."""
        predictions = self._predictions(X)
        return self.record_.output.labels(predictions)

    def predict_table(
        self,
        X: Any,
        confidence: float | None = None,
        *,
        probabilities: bool = False,
        novelty: bool = False,
        per_specimen: bool = False,
        groups: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Each row's prediction, its interval or probability, and a verdict, as by `eca predict`.

        The verdict is "unlike the training samples" if the row's `novelty` is below 0.01, or else
        "outside the calibrated range" if its amount lies beyond those of the training rows, or
        else "in range".

        Parameters
        ----------
        X : array or DataFrame
        confidence : float, optional
            That of a regressor's intervals. By default 0.9, if the training rows are enough.
        probabilities : bool, default=False
            Whether to give every class's probability, and not just that of the predicted one.
        novelty : bool, default=False
            Whether to add the p-values.
        per_specimen : bool, default=False
            Whether to give one row for each specimen, from the mean of its scans. The specimens
            are those that `read_table` found, or else the rows' IDs.
        groups : array-like, optional
            The specimen of each row, which implies `per_specimen`.
        """
        table = as_table(X)
        specimens = specimens_of(table, groups) if per_specimen or groups is not None else None
        answers = {name: part._answers(table, novelty) for name, part in self.targets_.items()}
        return table_of(answers, table, specimens, confidence, probabilities, novelty)

    def _answers(self, X: Any, needs_novelty: bool) -> Answers:
        is_judged = needs_novelty or self.novelty_ is not None
        p_values = self.novelty(X) if is_judged else np.full(len(X), np.nan)
        return Answers(self.record_, self._predictions(X), p_values, np.ones(len(X), np.intp))

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self)
        with keeping_warning_filters(), limiting_threads(workers_for(self.n_jobs)):
            return self.record_.ensemble.predict(X)

    def novelty(self, X: Any) -> Floats:
        """For each row of `X`, a p-value for being like the training rows.

        A small value says that the row's prediction should not be trusted: it may be of another
        class, or a faulty measurement. About 5% of ordinary rows fall below 0.05. Only the features
        that the model reads count.
        """
        check_is_fitted(self)
        if self.novelty_ is None:
            raise ValueError("This model was saved by a version without novelty. Fit it again.")
        with keeping_warning_filters(), limiting_threads(workers_for(self.n_jobs)):
            return self.novelty_(typed_features(self.best_pipeline_, X))

    def summary(self) -> str:
        """The winning pipeline and its score, in words."""
        check_is_fitted(self)
        return as_text(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, atomically; `load` opens it."""
        write_model(path, self._records(), self.get_params(deep=False) | {"client": None})

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as one ONNX file, which runs without Python.

        Its input "X" is a matrix of doubles, with the columns as at `fit` and NaN for a missing
        value. Its outputs are "label" and "probabilities" or, in a regression, "amount", with a
        column for each of several targets. This needs the extra ``onnx``. It warns if the file
        holds training rows, as its metadata also says.
        """
        write_onnx(self._records(), path)

    def _records(self) -> list[FittedModel]:
        return [part.record_ for part in self.targets_.values()]

    @property
    def targets_(self) -> dict[Any, Self]:
        """The model of each target, by its name. With one target, that is this model itself."""
        check_is_fitted(self)
        return {self.record_.run.target: self}

    @property
    def n_features_in_(self) -> int:
        return self._records()[0].columns.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self._records()[0].columns.feature_names_in_

    @property
    def run_info_(self) -> dict[str, Any]:
        check_is_fitted(self)
        return self.record_.run.as_dict()

    @property
    def row_ids_(self) -> pd.Index:
        """The ID of each training row. No file keeps IDs, so a loaded model has positions."""
        check_is_fitted(self)
        rows = self.record_.run.rows + len(self.record_.set_aside)
        return pd.RangeIndex(rows) if self._ids is None else self._ids

    @property
    def set_aside_(self) -> pd.DataFrame:
        """The position and reason of each training row that was left out, indexed by its ID."""
        ids, rows = self.row_ids_, self.record_.set_aside
        return rows.set_axis(ids[rows["row"]])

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
        if not hasattr(self, "record_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": as_text(self), "text/html": as_html(self)}
