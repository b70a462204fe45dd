"""The presets, as data. In the search, only these, the baselines and the start name a plugin."""

from eca_core.evolution import StrategySettings
from eca_core.search.settings import Preset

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
    patience=50,
    focused=True,
    sparse_mutation=True,
    synchronous=False,
    learned_start=True,
    pretreatments={"ordered": 3, "image": 2, "counts": 1, "table": 1},
    path_length=12,
    cost_share=0.03,
    cost_aversion=0.7,
    subsets={"all": 2, "mask": 1, "anova": 1, "stepwise": 1, "stagewise": 1, "relief": 1},
    screened=4096,
    masked_features=100,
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
