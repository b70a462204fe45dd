"""Settles how to read the columns, where their values and headers leave that open."""

from dataclasses import replace

import numpy as np

from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model import evidence
from eca_core.model.counts import are_whole, shared_depths
from eca_core.model.features import evenly, stratified_sample
from eca_core.model.headers import names_an_axis, series_of_most
from eca_core.model.ranking import label_basis
from eca_core.model.steps import coded_labels
from eca_core.numerics import Floats, Indices, squared_distances
from eca_core.pipeline import Problem
from eca_core.registry import get_plugin
from eca_core.search.settings import Options
from eca_core.search.space.baselines import SHAPE_FEATURES
from eca_core.tables import Encoding
from eca_core.targets import Fold

# These bound the time of the comparison.
MOST_COLUMNS, CELLS, SAMPLED_ROWS = 5000, 2**17, (60, 200)
PENALTIES = 0.01, 0.1, 1.0, 10.0
# The shapes must be better by this many standard errors.
CLEARLY = 1.5
FEWEST_COMPARED = 10
# If the target explains this share of the rows' overall levels, those are no depths.
TELLING_LEVEL = 0.25


def with_settled_reading(problem: Problem, options: Options) -> Problem:
    """The problem with a doubtful order decided, and with counts freed of their depth."""
    if problem.first_step is not None or not options.preset.pretreatments:
        return problem
    if options.structure == "auto" and problem.structure.kind in ("table", "counts"):
        with limiting_threads(1), ignoring_warnings(), np.errstate(all="ignore"):
            problem = _with_order_decided(problem)
    if problem.structure.kind != "counts":
        return problem
    columns = np.asarray(problem.structure.columns)
    if options.structure == "counts" or are_whole(evidence.Sample.of(problem.rows).values[columns]):
        return problem.relative()
    # Estimated counts are fractions, as concentrations are, which may be high in earnest.
    rows = stratified_sample(problem.target.strata, SAMPLED_ROWS[1])
    if (depths := shared_depths(problem.rows[np.ix_(rows, evenly(columns, MOST_COLUMNS))])) is None:
        return problem
    design = np.column_stack([problem.target.design[rows], np.ones(len(rows))])
    fit, _, rank, _ = np.linalg.lstsq(design, depths)
    if np.var(design @ fit) / np.var(depths) - (rank - 1) / len(rows) < TELLING_LEVEL:
        return problem.relative()
    verdict = 'their total follows the target, so it counts; structure="counts" would ignore it'
    return replace(problem, verdict=verdict)


def _with_order_decided(problem: Problem) -> Problem:
    """Numbered columns may be a noisy series, if their headers or their neighbours hint at it."""
    numeric = np.asarray(problem.structure.columns)
    if not evidence.SHORTEST_SIGNAL <= len(numeric) <= MOST_COLUMNS:
        return problem
    if (series := series_of_most(problem.columns.names_, numeric)) is None:
        return problem
    columns = series.columns[np.argsort(series.numbers, kind="stable")]
    hints = (
        names_an_axis(problem.columns.names_[columns[0]]),
        evidence.has_dependent_neighbours(evidence.Sample.of(problem.rows).take(columns)),
    )
    if len(columns) < evidence.SHORTEST_SIGNAL or not any(hints):
        return problem
    if all(hints):
        return problem.read_as("ordered")
    if _shapes_predict_better(problem, columns):
        verdict = "cross-validation found that their order matters"
        return replace(problem.read_as("ordered"), verdict=verdict)
    return replace(problem, verdict="cross-validation found no gain in reading them as a series")


def _shapes_predict_better(problem: Problem, columns: Indices) -> bool:
    """Whether ridge regression does clearly better on the shapes in a row than without its order.

    The rivals are the columns themselves, and the same features of the shuffled columns.
    """
    target, validated = problem.target, np.unique(problem.validated)
    size = np.clip(CELLS // len(columns), *SAMPLED_ROWS)
    rows = validated[stratified_sample(target.strata[validated], size)]
    sampled = ([np.flatnonzero(np.isin(rows, part)) for part in fold] for fold in problem.folds)
    folds: list[Fold] = [(train, held) for train, held in sampled if len(train) and len(held)]
    if len(rows) < FEWEST_COMPARED or not folds:
        return False
    X = problem.rows[np.ix_(rows, columns)]
    X, Y = Encoding.learn(X)(X), label_basis(coded_labels(target.y[rows], target.task)).T
    name, params = SHAPE_FEATURES
    shapes = get_plugin("preprocessor", name)(**params, random_state=0)

    def losses(features: Floats) -> Floats:
        return _least_losses(np.asarray(features), Y, folds)

    ordered = losses(shapes.fit_transform(X))
    shuffled = X[:, np.random.default_rng(0).permutation(X.shape[1])]
    return _is_clear_gain(losses(X) - ordered) and _is_clear_gain(
        losses(shapes.fit_transform(shuffled)) - ordered
    )


def _least_losses(X: Floats, Y: Floats, folds: list[Fold]) -> Floats:
    """Each row's squared error out of fold, with the best kernel and penalty."""
    X = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1) / X.shape[1] ** 0.5
    kernels = X @ X.T, np.exp(-squared_distances(X, X) / 2)
    losses = np.zeros((len(kernels), len(PENALTIES), len(X)))
    for kernel, own in zip(kernels, losses, strict=True):
        for train, held in folds:
            mean, gram = Y[train].mean(axis=0), kernel[np.ix_(train, train)]
            systems = gram + np.multiply.outer(PENALTIES, np.eye(len(train)))
            predicted = kernel[np.ix_(held, train)] @ np.linalg.solve(systems, Y[train] - mean)
            own[:, held] += ((mean + predicted - Y[held]) ** 2).sum(axis=2)
    return min(losses.reshape(-1, len(X)), key=np.sum)


def _is_clear_gain(gains: Floats) -> bool:
    return bool(gains.mean() > CLEARLY * gains.std(ddof=1) / np.sqrt(len(gains)))
