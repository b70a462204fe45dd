"""The plots of the report. Each returns a new matplotlib figure, made without pyplot."""

from eca_core.analysis.plots.amounts import plot_predictions, plot_residuals
from eca_core.analysis.plots.choices import plot_choices, plot_features
from eca_core.analysis.plots.comparison import (
    plot_critical_difference,
    plot_embeddings,
    plot_head_to_head,
    plot_score_dimension,
    plot_score_time,
)
from eca_core.analysis.plots.curves import (
    plot_batches,
    plot_calibration,
    plot_precision_recall,
    plot_roc,
    plot_sites,
)
from eca_core.analysis.plots.estimate import plot_folds, plot_permutations
from eca_core.analysis.plots.explanation import (
    plot_bands,
    plot_contributions,
    plot_importances,
    plot_novelty,
)
from eca_core.analysis.plots.panels import plot_panels
from eca_core.analysis.plots.plugins import plot_pairs, plot_plugins, plot_time
from eca_core.analysis.plots.progress import plot_progress
from eca_core.analysis.plots.rows import plot_confusion, plot_embedding
from eca_core.analysis.plots.study import plot_study
from eca_core.analysis.plots.training import plot_associations

__all__ = [
    "plot_associations",
    "plot_bands",
    "plot_batches",
    "plot_calibration",
    "plot_choices",
    "plot_confusion",
    "plot_contributions",
    "plot_critical_difference",
    "plot_embedding",
    "plot_embeddings",
    "plot_features",
    "plot_folds",
    "plot_head_to_head",
    "plot_importances",
    "plot_novelty",
    "plot_pairs",
    "plot_panels",
    "plot_permutations",
    "plot_plugins",
    "plot_precision_recall",
    "plot_predictions",
    "plot_progress",
    "plot_residuals",
    "plot_roc",
    "plot_score_dimension",
    "plot_score_time",
    "plot_sites",
    "plot_study",
    "plot_time",
]
