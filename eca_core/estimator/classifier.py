"""The estimator for classes."""

from dataclasses import dataclass, replace
from typing import Any, cast

import pandas as pd

from eca_core.estimator.arguments import Arguments
from eca_core.estimator.base import SearchEstimator, view
from eca_core.estimator.operating import Operating
from eca_core.estimator.records import with_own_facts
from eca_core.model.fitted import FittedModel, Rates
from eca_core.numerics import Floats
from eca_core.search.finish import SearchResult
from eca_core.tables.scoring import ScoresLabels
from eca_core.targets import Classes, OperatingPoint

BEFORE_THRESHOLD = "The scorer looks inside the pipelines, so it cannot apply the threshold."


@dataclass(eq=False, repr=False, kw_only=True)
class ECAClassifier(ScoresLabels, SearchEstimator):
    """Finds the features, preprocessor, transform, classifier and hyperparameters together.

    An evolution strategy searches over pipelines, each of which is cross-validated as a whole.

    Parameters
    ----------
    preset : {"auto", "paper"}, default="auto"
        "auto" fits its work to the budget, starts from learned pipelines and predicts
        with an ensemble.
        "paper" is the published search, which stops by its own rule and keeps one pipeline.
    preprocessors, transforms, classifiers : str, class, estimator or list of those, optional
        The portfolios: names, groups, families, exclusions such as "-tsne", and pairs of any of
        these with a dict of ranges or fixed values. By default, the preset's.
    structure : {"auto", "table", "ordered", "counts", "image"}, default="auto"
        What the columns are, which decides the pretreatments that are searched. "auto" finds it
        from the training rows and the headers.
    first_step : transformer, optional
        Fitted in each fold, before features are selected. Its outputs are then the features.
    scoring : str or callable, default="accuracy"
        The scikit-learn scorer to maximise.
    positive_label : label, optional
        Of two classes, the one to detect. A `sensitivity`, a `specificity` and scores such as
        recall and F1 need it, unless the labels are 0 and 1, -1 and 1, or False and True.
    sensitivity, specificity : float, optional
        Give one of these, such as 0.95, to have `predict` use the threshold that reaches it out of
        fold. There must be two classes.
    cv : int, splitter or iterable of splits, optional
        By default five shuffled, stratified folds.
    time_budget : float, optional
        Seconds for all of `fit`. With neither this nor `max_evaluations`, "auto" takes 60.
    candidate_timeout : float, optional
        Seconds for all folds of one candidate. By default, about a quarter of any budget.
    max_evaluations : int, optional
        The maximum number of candidates. With this limit alone and a seed, every run gives the
        same model.
    max_features : int, optional
        The maximum number of features that the model reads, over all members of the ensemble.
    always_use : list of str, optional
        The names of columns that every pipeline keeps, such as age or batch. They are not
        pretreated, and they count towards `max_features`.
    keep_rows : bool, default=False
        Whether to learn from every row. By default, gross errors and totals are set aside.
    ensemble_size : int, optional
        The maximum number of pipelines that predict together: by default 25 for "auto", and 1 for
        "paper". With 1, `best_pipeline_` is the only member.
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
    corrected_score_ : float or None
        The model's expected score on new rows, with the optimism of choosing among many candidates
        removed by the bootstrap. ``run_info_["caveat"]`` says if some is likely to be left. It is
        None if the folds cannot be resampled, as with a single split and a custom scorer.
    corrected_interval_ : (float, float) or None
        Its 95% interval.
    best_pipeline_ : Pipeline
        The winner, from raw table to label, fitted on all rows. It is the fittest candidate that
        finished every fold; under "auto", fitness also weighs how good the probabilities are.
    best_score_ : float
        Its score on `folds_`. This is optimistic.
    best_config_ : dict
        The "features" that it reads, by name; its "pretreatments"; the "n_features" that it keeps,
        and the "screen" and "ranking" that chose them if any; "preprocessor", "transform" and
        "classifier" with their "..._params"; "n_components" and "rescale"; and any "branches".
    positive_label_ : label or None
        The positive class, if it was given or follows from the labels.
    threshold_ : float or None
        The least probability of that class for which `predict` gives it, if a rate was asked for.
    set_aside_ : DataFrame
        The position ("row") and the "reason" of each training row that was left out, by its ID.
    findings_ : DataFrame
        The same for doubtful rows too, with whether each was "set_aside".
    structure_ : str
        The structure of the columns, as found or given.
    selected_features_ : list of str
        The features that the winner or any member of the ensemble uses.
    ensemble_ : DataFrame
        Each member's weight, candidate number, pipeline in words, and score.
    estimators_ : list of Pipeline
        Those members, fitted.
    history_ : DataFrame
        One row for each candidate. "status" is ok, discarded, error, timeout or crash, "cause"
        says why it failed, and "score" is that on the "folds" that it finished.
    baselines_ : DataFrame
        The best row of `history_` for each baseline method, best first.
    folds_ : list of (ndarray, ndarray)
        The training and validation rows of each fold.
    out_of_fold_ : DataFrame
        The winner's prediction for each validation row of each fold, with the row and its label.
        With a `threshold_`, it is the whole model's answer at that "threshold". After a fit
        with unequal weights, it has each row's "weight", scaled to a mean of 1.
    embedding_ : DataFrame or None
        What the winner's classifier sees in the first fold, on two principal axes "x" and "y",
        with "label" and "held_out". None if no time was left for it.
    plugins_ : DataFrame
        The kind, name, distribution and version of each plugin that was searched.
    recipe_ : dict
        The ensemble as plain data, to refit it from.
    run_info_ : dict
        The task, target, structure, preset, scoring, seed, seconds, stop_reason, the winner's
        number, the numbers of rows, features and folds, and the versions of the libraries.
    novelty_, profile_, covariation_, sketch_ : records
        What `novelty`, `explain` and `evaluate` need to know of the training rows.
    adaptation_ : Adaptation or None
        If `adapt` made the model, what it did, and the score before and after.
    columns_ : transformer
        The first step of every pipeline, which knows the columns' names and types.
    record_ : FittedModel
        All that the fit learned, frozen. The other attributes are read-only views of it.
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

    target_type = Classes

    classifiers: Any = None
    scoring: Any = "accuracy"
    positive_label: Any = None
    sensitivity: float | None = None
    specificity: float | None = None

    classes_ = view("classes")
    positive_label_ = view("positive_label")
    threshold_ = view("threshold")

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row of `X`."""
        return self._predictions(X)

    def target_for(self, y: Any, groups: Any, rows: int | None = None) -> Classes:
        target = cast(Classes, super().target_for(y, groups, rows))
        if point := OperatingPoint.of(self.sensitivity, self.specificity, target.outputs):
            target.require_positive(f"A {point.rate}")
        return target


@with_own_facts.register
def _with_threshold(
    target: Classes, record: FittedModel, result: SearchResult, arguments: Arguments
) -> FittedModel:
    if (operating := Operating.of(result, arguments)) is None:
        return record
    output, rates, correction = operating
    # The threshold is for the ensemble's probabilities, so the winner's cannot stand in for them.
    answers = pd.Series(
        output.labels(correction.predictions), result.problem.review.kept[correction.rows]
    )
    answers = answers[~answers.index.duplicated()]
    rows = record.out_of_fold[record.out_of_fold["row"].isin(answers.index)]
    caveat = BEFORE_THRESHOLD if target.needs_model else record.run.caveat
    return replace(
        record,
        threshold=output.threshold,
        corrected_score=correction.score,
        corrected_interval=correction.interval(result.problem),
        out_of_fold=rows.assign(prediction=rows["row"].map(answers), threshold=output.threshold),
        recipe=record.recipe | {"positive_label": output.positive, "threshold": output.threshold},
        run=replace(record.run, operating_point=Rates(**rates), caveat=caveat),
    )
