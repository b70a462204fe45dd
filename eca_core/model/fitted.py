"""The one record of what a fit learned."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from eca_core.model.adaptation import Adaptation
from eca_core.model.covariation import Covariation
from eca_core.model.ensemble import Ensemble
from eca_core.model.intervals import Intervals
from eca_core.model.novelty import Novelty
from eca_core.model.profile import Profile
from eca_core.model.sketch import Sketch
from eca_core.tables import TypeColumns
from eca_core.targets import TARGETS, Fold, Output, Target


@dataclass(frozen=True)
class SearchLimits:
    """The limits that a search kept to."""

    time_budget: float | None
    max_evaluations: int | None
    max_features: int | None


@dataclass(frozen=True)
class Rates:
    """What a threshold reaches out of fold."""

    sensitivity: float
    specificity: float


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """The facts of one search. A field with a default is one that older files did not record.

    Attributes
    ----------
    target : str or None
        The name of the labels, if they had one.
    structure : str or None
        The structure of the columns, in words.
    measuring : str or None
        How to measure the features, if they are shares of some counts only.
    winner : int
        The number of the best candidate.
    caveat : str or None
        Why the corrected score may still be optimistic.
    rows : int
        The number of rows that were not set aside.
    groups_found : bool
        Whether the groups are replicates that were found, and not given.
    repeats : int
        How many sets of folds the ensemble was chosen on.
    weighted : bool
        Whether the rows count by unequal weights in the scores; `out_of_fold` then has those.
    """

    task: str = "classification"
    target: str | None = None
    structure: str | None = None
    measuring: str | None = None
    preset: str
    scoring: str
    seed: int
    limits: SearchLimits | None = None
    stop_reason: str
    winner: int
    caveat: str | None = None
    rows: int
    features: int
    groups: int | None = None
    groups_found: bool = False
    folds: int
    repeats: int = 1
    versions: dict[str, str]
    seconds: float
    operating_point: Rates | None = None
    weighted: bool = False

    def as_dict(self) -> dict[str, Any]:
        """As plain data, which has "operating_point" and "weighted" only where they apply."""
        optional = "operating_point", "weighted"
        return {key: value for key, value in asdict(self).items() if value or key not in optional}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel:
    """All that a fit learned. The estimator, the analyses, the model file and the export read it.

    A field is described under the attribute of `ECAClassifier` or `ECARegressor` with its name,
    except for those below. It holds no row's ID. To record a new fact, add a field here, with the
    value that older files get as its default, and fill it in `estimator/records.py`.

    Attributes
    ----------
    run : RunInfo
    pipelines : list of Pipeline
        The members of the ensemble.
    members : DataFrame
        A row for each of those.
    joint_share : float or None
        The share of their weights that was fitted together; None if the file is from before that.
    has_favourite : bool
        Whether one of them is a favourite, which gets more weight.
    """

    run: RunInfo
    columns: TypeColumns
    structure: str
    selected_features: list[str]
    pipelines: list[Pipeline]
    members: pd.DataFrame
    recipe: dict[str, Any]
    joint_share: float | None = None
    has_favourite: bool = False

    best_pipeline: Pipeline
    best_config: dict[str, Any]
    best_score: float
    corrected_score: float | None
    corrected_interval: tuple[float, float] | None

    history: pd.DataFrame
    baselines: pd.DataFrame
    plugins: pd.DataFrame
    folds: list[Fold]
    findings: pd.DataFrame
    out_of_fold: pd.DataFrame
    embedding: pd.DataFrame | None

    novelty: Novelty | None
    profile: Profile | None
    covariation: Covariation | None
    sketch: Sketch | None
    adaptation: Adaptation | None = None

    # Each kind of target has only some of these.
    classes: np.ndarray | None = None
    positive_label: Any = None
    threshold: float | None = None
    residuals: pd.DataFrame | None = None
    intervals: Intervals | None = None
    target_range: tuple[float, float] | None = None

    @property
    def target_type(self) -> type[Target]:
        return TARGETS[self.run.task]

    @property
    def output(self) -> Output:
        """What the predictions mean."""
        return self.target_type.output_type(self.classes, self.positive_label, self.threshold)

    @property
    def ensemble(self) -> Ensemble:
        """What predicts."""
        ensemble = Ensemble.of(self.target_type, self.pipelines, self.recipe)
        if (own := self.adaptation) is None:
            return ensemble
        blend = ensemble.blend._replace(slope=own.slope, offsets=own.offsets)
        return ensemble._replace(blend=blend)

    @property
    def fingerprint(self) -> str:
        """Eight characters that tell this model from others, and that saving keeps."""
        facts = self.run.seed, self.selected_features, self.best_score, self.ensemble.blend
        own = self.adaptation and (self.adaptation.source, self.adaptation.methods)
        text = json.dumps([facts, own], default=float)
        return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()

    @property
    def calibrated_range(self) -> tuple[float, float] | None:
        """The lowest and the highest training amount. Older files have the validated ones only."""
        if self.target_range or self.intervals is None:
            return self.target_range
        return self.out_of_fold["label"].min(), self.out_of_fold["label"].max()

    @property
    def was_weighted(self) -> bool:
        """Whether a fit needs the `sample_weight` to give this model, if only to leave rows out."""
        return self.recipe.get("weighted", False)

    @property
    def set_aside(self) -> pd.DataFrame:
        """The position ("row") and the "reason" of each training row that was left out."""
        return self.findings.loc[self.findings["set_aside"], ["row", "reason"]]
