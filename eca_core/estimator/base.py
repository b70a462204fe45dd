"""What the classifier and the regressor have in common, which is all but their kind of target."""

import copy
import os
import warnings
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eca_core.estimator.arguments import check_first_step, options_from, portfolio_from, workers_for
from eca_core.estimator.records import attributes_of
from eca_core.estimator.summary import as_html, as_text
from eca_core.estimator.training import summaries_of
from eca_core.evolution import StrategySettings
from eca_core.export import write_onnx
from eca_core.global_state import keeping_warning_filters, limiting_threads
from eca_core.model.ensemble import Ensemble
from eca_core.model.features import typed_features
from eca_core.numerics import Floats
from eca_core.registry import Kind
from eca_core.review import warn_of_set_aside
from eca_core.search import Switches
from eca_core.search.budget.clock import Clock
from eca_core.search.finish import Result
from eca_core.search.run import run_search
from eca_core.search.settings import Options, Request
from eca_core.storage import write_model
from eca_core.tables import TypedTable, aligned, as_table, warn_of_suspect_data
from eca_core.tables.origin import groups_of
from eca_core.targets import Target
from eca_core.targets.naming import target_name


@dataclass(eq=False, repr=False)
class SearchEstimator(BaseEstimator, ABC):
    """Checks the arguments, runs a search and keeps the result; see `ECAClassifier`."""

    _target_type: ClassVar[type[Target]]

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

    if TYPE_CHECKING:
        # `attributes_of` gives the fitted attributes.
        def __getattr__(self, name: str) -> Any: ...

    @keeping_warning_filters()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, and fit the winner and the ensemble on all rows.

        Ctrl-C ends the search early, with a warning, and keeps the best model so far.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            Numbers, text categories and missing values.
        y : array-like
            For each row, a label of any type or, in a regression, a number.
        groups : array-like, optional
            Rows of one group, such as one subject, are never on both sides of a split. By
            default, replicates are found from the rows.
        """
        options = options_from(self.get_params(deep=False))
        clock = Clock(options.time_budget)
        (result,) = self._search(X, y, groups, options, clock)
        self._adopt(result, X)
        self.run_info_ |= {"seconds": clock.elapsed, "target": target_name(y)}
        return self

    def _search(self, X: Any, y: Any, groups: Any, options: Options, clock: Clock) -> list[Result]:
        table = as_table(X)
        y, groups = aligned(table, y=y, groups=groups_of(X) if groups is None else groups)
        target = self._target(y, groups, len(table))
        kinds: tuple[Kind, ...] = ("preprocessor", "transform", target.learner)
        choices = {kind: getattr(self, f"{kind}s") for kind in kinds}
        portfolio = portfolio_from(choices, target, options.preset)
        first_step = check_first_step(self.first_step)
        typed = TypedTable(table, options.always_use, target.groups)
        request = Request(typed, target, portfolio, choices, first_step, self.scoring, self.cv)
        leaks = warn_of_suspect_data(
            typed,
            target.y,
            groups,
            amounts=target.task == "regression",
            always_use=options.always_use,
            first_step=first_step,
        )
        results = run_search(request, options, clock)
        warn_of_set_aside(results[-1].problem.review, table)
        for result in results:
            result.problem.columns.leaks_ = leaks
        if results[-1].stop_reason == "interrupted":
            warnings.warn(
                "The search was interrupted; this is its best model so far.", stacklevel=4
            )
        return results

    def _adopt(self, result: Result, X: Any) -> None:
        """Become the model that a search of this table found."""
        self._ids = X.index if isinstance(X, pd.DataFrame) else None
        self.__dict__.update(attributes_of(result))
        self.__dict__.update(self._own_attributes(result))
        self.__dict__.update(
            summaries_of(result.problem, self.best_pipeline_, self.selected_features_)
        )
        self.columns_.require(self.selected_features_)

    @abstractmethod
    def _target(self, y: Any, groups: Any, rows: int | None = None) -> Target:
        """The target for these labels, which are checked to be `rows` many."""

    @abstractmethod
    def _own_attributes(self, result: Result) -> dict[str, Any]:
        """The fitted attributes that only this kind of target has."""

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self)
        with keeping_warning_filters(), limiting_threads(workers_for(self.n_jobs)):
            return self._ensemble().predict(X)

    def _ensemble(self) -> Ensemble:
        return Ensemble.of(self._target_type, self.estimators_, self.recipe_)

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
        check_is_fitted(self)
        state = vars(self) | {"client": None, "_ids": None}
        write_model(path, state, task=self._target_type.task)

    def to_onnx(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as one ONNX file, which runs without Python.

        Its input "X" is a matrix of doubles, with the columns as at `fit` and NaN for a missing
        value. Its outputs are "label" and "probabilities" or, in a regression, "amount". This needs
        the extra ``onnx``. It warns if the file holds training rows, as its metadata also says.
        """
        check_is_fitted(self)
        write_onnx(self, self._ensemble(), path)

    @property
    def row_ids_(self) -> pd.Index:
        """The ID of each training row. No file keeps IDs, so a loaded model has positions."""
        rows = self.run_info_["rows"] + int(self.findings_["set_aside"].sum())
        return pd.RangeIndex(rows) if self._ids is None else self._ids

    @property
    def set_aside_(self) -> pd.DataFrame:
        """The position and reason of each training row that was left out, indexed by its ID."""
        rows = self.findings_.loc[self.findings_["set_aside"], ["row", "reason"]]
        return rows.set_axis(self.row_ids_[rows["row"]])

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
