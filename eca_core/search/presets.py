"""The presets, as data. This is the only place in the search where a plugin is named."""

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

_BASELINES = (
    Starter("standardize", "identity", "shrinkage_lda", baseline=True),
    Starter("standardize", "identity", "kernel_ridge", baseline=True),
    Starter("standardize", "identity", "logistic_regression", baseline=True),
    Starter("standardize", "identity", "svm_rbf", {"classifier": {"C": 10}}, baseline=True),
    Starter("standardize", "identity", "knn", baseline=True),
    Starter("standardize", "identity", "naive_bayes", baseline=True),
    Starter("identity", "identity", "extra_trees", baseline=True),
)

_HUNCHES = (
    Starter("standardize", "identity", "knn", ranking="relief", size=16),
    Starter("standardize", "fisher_weighting", "kernel_ridge"),
    Starter("standardize", "identity", "shrinkage_lda", ranking="stepwise", size=8),
    Starter("gradients", "identity", "shrinkage_lda"),
    Starter("gradients", "identity", "kernel_ridge", {"classifier": {"alpha": 0.01}}),
    Starter("standardize", "rfm", "kernel_ridge"),
    Starter("standardize", "identity", "logistic_regression", ranking="anova", size=16),
    Starter("standardize", "identity", "kernel_ridge", ranking="relief", size=16),
    Starter("standardize", "identity", "kernel_ridge", ranking="anova", size=128),
    Starter("whiten", "identity", "kernel_ridge"),
    Starter("standardize", "identity", "qda"),
    Starter("log", "identity", "kernel_ridge"),
    Starter("log", "identity", "logistic_regression"),
    Starter("snv", "identity", "shrinkage_lda"),
    Starter("identity", "identity", "kernel_ridge"),
    Starter("standardize", "lda", "knn"),
    Starter("standardize", "lda", "kernel_ridge"),
    Starter("standardize", "kernel_lda_rbf", "knn"),
    Starter("whiten", "kernel_lda_rbf", "logistic_regression"),
    Starter("standardize", "pca", "qda", dimensions=16),
    Starter("standardize", "identity", "pls_da"),
    Starter("standardize", "ard", "kernel_ridge"),
    Starter("identity", "identity", "gradient_boosting"),
    Starter("identity", "identity", "random_forest"),
)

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
    starters=_BASELINES + _HUNCHES,
    favorites={
        "preprocessor": {"standardize": 2, "whiten": 2},
        "transform": {
            "identity": 25,
            "lda": 4,
            "pca": 4,
            "kernel_lda_rbf": 4,
            "pls": 2,
            "fisher_weighting": 4,
            "rfm": 4,
            "ard": 4,
        },
        "classifier": {"kernel_ridge": 2, "svm_rbf": 2, "logistic_regression": 2},
    },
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
    validated_rows=900,
    sampled_rows=400,
    ensemble_size=25,
)

PRESETS = {"auto": AUTO, "paper": PAPER}
