"""The presets, as data. Only these and the learned start name any plugin."""

from typing import Any

from eca_core.evolution import StrategySettings
from eca_core.search.settings import Preset, Starter

PAPER = Preset(
    group="paper",
    untuned={
        "whiten": ("shrinkage",),
        "lda": ("shrinkage",),
        "kernel_lda_rbf": ("regularization",),
        "kernel_lda_poly": ("regularization",),
        "naive_bayes": ("smoothing",),
        "knn": ("weights",),
        "random_forest": ("max_features", "min_samples_leaf"),
    },
)


def _baselines(*learners: str, **steps: Any) -> tuple[Starter, ...]:
    return tuple(Starter(learner=learner, baseline=True, **steps) for learner in learners)


def _tuned_pls(learner: str) -> tuple[Starter, ...]:
    """A chemometrician's routine: with or without SNV, and with derivatives of order 0 to 2."""
    derivatives = ("", *(f"savitzky_golay(window=15, derivative={order})" for order in (1, 2)))
    chains = (f"{scatter}, {derivative}" for scatter in ("", "snv") for derivative in derivatives)
    return tuple(
        Starter(learner=learner, pretreatments=chain, preprocessor="identity", baseline=True)
        for chain in chains
    )


_SPARSE = "elastic_net", "nearest_shrunken_centroids"

_BASELINES = {
    ("classification", "any"): _baselines(
        "shrinkage_lda",
        "kernel_ridge",
        "logistic_regression",
        "svm_rbf(C=10)",
        "knn",
        "naive_bayes",
        "extra_trees",
    ),
    ("classification", "ordered"): _tuned_pls("pls_da"),
    ("classification", "counts"): _baselines(*_SPARSE, pretreatments="log_cpm"),
    ("classification", "table"): _baselines(*_SPARSE),
    ("regression", "any"): _baselines("ridge", "pls", "kernel_ridge", "svr", "knn", "extra_trees"),
    ("regression", "ordered"): _tuned_pls("pls"),
    ("regression", "counts"): _baselines("elastic_net", pretreatments="log_cpm"),
    ("regression", "table"): _baselines("elastic_net"),
}

AUTO = Preset(
    group="default",
    strategy=StrategySettings(
        survivors=32,
        lifespan=None,
        offspring=16,
        parents=1,
        first_population=60,
        per_niche=1,
        patience=None,
    ),
    default_budget=60,
    growth=10,
    sparse_mutation=True,
    synchronous=False,
    learned_start=True,
    baselines=_BASELINES,
    pretreatments={"ordered": 3, "image": 2, "counts": 1, "table": 1},
    path_length=12,
    screened=4096,
    masked_features=100,
    cost_share=0.03,
    thrift=0.7,
    subsets={"all": 2, "mask": 1, "anova": 1, "stepwise": 1, "relief": 1},
    any_density=True,
    dimension_ratio=False,
    rescales=("whole", "columns"),
    grid=20,
    fine_fitness=True,
    discarding="clearly_behind",
    class_weights=True,
    sampled_rows=400,
    ensemble_size=25,
)

PRESETS = {"auto": AUTO, "paper": PAPER}
