"""The standard methods that a result is compared with, by task and structure."""

from collections.abc import Iterator, Sequence
from typing import Any

from eca_core.pipeline.scope import Starter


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

# Those under the structure "any" always apply.
BASELINES = {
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

# What `adapt` refits beside a model's own members, which may be tuned to one instrument's low
# noise: a chain of pretreatments and a learner, each with its arguments.
_FIRST = (("savitzky_golay", {"window": 15, "derivative": 1, "order": 2}),)
_SECOND = (("savitzky_golay", {"window": 21, "derivative": 2, "order": 2}),)
STEADY_REFITS = {
    ("regression", "ordered"): [
        (chain, ("ridge", {"alpha": alpha}))
        for chain, alpha in ((_FIRST, 3e-3), ((), 1.5e-5), (_FIRST, 1e-2), (_SECOND, 1.5e-2))
    ]
}

# The pretreatment that shows whether the order of some columns tells anything of the labels.
SHAPE_FEATURES = "minirocket", {"n_features": 840}

# By task, the ranking, the preprocessor and the learner with which a small model starts.
PANEL_STARTERS = {
    "classification": (
        ("stagewise", "quantile", "shrinkage_lda"),
        ("stagewise", "standardize", "shrinkage_lda"),
        ("stagewise", "quantile", "kernel_ridge(gamma=0.2)"),
        ("stagewise", "standardize", "kernel_ridge(kernel=laplacian)"),
        ("stepwise", "standardize", "shrinkage_lda"),
        ("stagewise", "quantile", "naive_bayes"),
    ),
    "regression": (
        ("stagewise", "standardize", "ridge"),
        ("stepwise", "standardize", "ridge"),
        ("stagewise", "quantile", "kernel_ridge(kernel=laplacian)"),
        ("stepwise", "standardize", "kernel_ridge(gamma=0.2)"),
    ),
}


def panel_starters(task: str, sizes: Sequence[int]) -> Iterator[Starter]:
    """The usual ways to select so many features, each at every size before the next."""
    for ranking, preprocessor, learner in PANEL_STARTERS[task]:
        for size in sizes:
            yield Starter(learner=learner, ranking=ranking, size=size, preprocessor=preprocessor)
