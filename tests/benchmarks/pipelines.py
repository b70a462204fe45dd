"""The pipelines that ``store_predictions.py`` evaluates, and that a start is learned from."""

from eca_core.pipeline.scope import Starter
from eca_core.search.space.start import opening_order

LINEAR = "kernel_ridge(kernel=linear)"
BROAD = "kernel_ridge(gamma=0.2)"
NARROW = "kernel_ridge(gamma=3)"
LAPLACE = "kernel_ridge(kernel=laplacian)"
SMOOTH = "kernel_ridge(gamma=0.02)"
SOFT_NET = "elastic_net(l1_ratio=0.1)"
FOREST = "extra_trees(max_features=0.25)"
QUICK_FORESTS = (
    "extra_trees(n_estimators=50, max_features=sqrt)",
    "extra_trees(n_estimators=25, max_features=0.33, min_samples_leaf=2)",
)
BOOSTING = "bagged_boosting", "bagged_boosting(depth=2, learning_rate=0.15)"
NETWORKS = "bagged_networks", "bagged_networks(n_layers=1, dropout=0.2)"
FIRST, SECOND = (f"savitzky_golay(derivative={order}, window={{}})".format for order in (1, 2))

SPECTRA = (
    "",
    "snv",
    "emsc",
    "arpls, snv",
    FIRST(7),
    FIRST(15),
    SECOND(31),
    f"snv, {FIRST(15)}",
    f"snv, {SECOND(15)}",
    f"{FIRST(31)}, snv",
    f"{SECOND(15)}, snv",
)
COUNTS = "log_cpm", "log_cpm(prior=100.0)", "clr", "hellinger", "row_ranks", "presence"


def _each(learners, **steps):
    return [Starter(learner=learner, **steps) for learner in learners]


def _for_tables(wide):
    """The learners that find the columns' scales themselves."""
    if wide:
        chosen = _each(["gaussian_process", BOOSTING[0], NETWORKS[1]], ranking="anova", size=64)
        return chosen + _each(BOOSTING, preprocessor="identity")
    return _each(["gaussian_process", *BOOSTING, *NETWORKS], preprocessor="identity")


def _classification(structure, wide):
    lda, logistic = "shrinkage_lda", "logistic_regression"
    found = _each(
        [LINEAR, BROAD, NARROW, LAPLACE, "pls_da", "qda", "knn(metric=manhattan, weights=distance)"]
    )
    found += _each([f"{logistic}(C=0.03)", f"{logistic}(C=30)", "svm_rbf(C=2)", "elm(n_units=500)"])
    found += _each(
        ["svm_rbf(C=100, gamma=0.1)", "elastic_net(l1_ratio=0.9)", "elastic_net(l1_ratio=0.1)"]
    )
    found += _each(
        [lda, "kernel_ridge", LAPLACE, "svm_rbf(C=10)", "knn", "qda"], preprocessor="identity"
    )
    found += _each(
        ["extra_trees(n_estimators=50, max_features=0.25)", "random_forest"],
        preprocessor="identity",
    )
    found += _each(
        ["gradient_boosting(n_estimators=80, learning_rate=0.15, max_depth=4)"],
        preprocessor="identity",
    )
    found += _each([lda, "kernel_ridge", logistic], preprocessor="log")
    if wide and structure in ("table", "counts"):
        for preprocessor in ("log", "quantile"):
            found += _each([SOFT_NET, "nearest_shrunken_centroids"], preprocessor=preprocessor)
        found += _each([SOFT_NET], preprocessor="identity")
        found += _each(["naive_bayes", "svm_linear", FOREST], ranking="anova", size=256)
    found += _each([lda, LAPLACE], preprocessor="quantile(distribution=uniform)")
    found += _each(["kernel_ridge", logistic], preprocessor="whiten(shrinkage=0.1)")
    found += _each([LAPLACE, logistic], preprocessor="minmax")
    for size in (16, 64, 256, 1024) if wide else (8, 32, 128):
        found += _each([lda, LAPLACE, logistic], ranking="anova", size=size)
    found += _each(["extra_trees(n_estimators=50)"], ranking="anova", size=64)
    found += _each(["knn", "kernel_ridge"], ranking="relief", size=16)
    found += _each([lda, "kernel_ridge"], ranking="stepwise", size=8)
    found += _each([lda, "qda"], ranking="stepwise", size=32)
    for transform in ("fisher_weighting", "rfm", "rfm(n_rounds=3)", *["ard"] * (not wide)):
        found += _each(["kernel_ridge", LAPLACE], transform=transform)
    found += _each(["knn", "kernel_ridge"], transform="lda")
    found += _each(["kernel_ridge"], transform="lda(shrinkage=0.001)")
    found += _each(["qda", "kernel_ridge"], transform="pca(n_components=16)")
    found += _each(["qda", "kernel_ridge"], transform="pls(n_components=10)")
    if structure == "table" and not wide:
        found += _each(
            [
                "mlp(n_layers=1, n_units=24)",
                "svm_poly(degree=2)",
                "qda(pooling=0.01, shrinkage=0.01)",
            ]
        )
        found += _each(
            ["gradient_boosting", "random_forest(min_samples_leaf=4)"], preprocessor="identity"
        )
        found += _each(["knn", logistic], preprocessor="whiten", transform="kernel_lda_rbf")
    if structure == "table":
        found += _for_tables(wide)
    if structure == "table" and wide:
        found += _each([lda, "elastic_net", LAPLACE], pretreatments="row_ranks")
        found += _each([lda, LAPLACE], pretreatments="row_ranks", ranking="anova", size=128)
    if structure == "counts":
        found += _each([SOFT_NET, "extra_trees", logistic], pretreatments="log_cpm")
        for chain in COUNTS:
            found += _each(
                [lda, LAPLACE, "elastic_net"], pretreatments=chain, preprocessor="identity"
            )
            found += _each([lda, LAPLACE, "nearest_shrunken_centroids"], pretreatments=chain)
            found += _each([lda], pretreatments=chain, ranking="anova", size=32)
        found += _each(
            ["extra_trees", "random_forest"], pretreatments="hellinger", preprocessor="identity"
        )
    if structure in ("ordered", "image"):
        for chain in ("gradients", "gradients(pooling=3)", "snv, gradients(pooling=1)"):
            found += _each([lda, "kernel_ridge"], pretreatments=chain, preprocessor="identity")
    if structure == "ordered":
        for chain in SPECTRA:
            found += _each([lda, BROAD], pretreatments=chain, preprocessor="identity")
            found += _each([lda, LAPLACE], pretreatments=chain)
        for chain in ("snv", FIRST(15), f"{SECOND(15)}, snv"):
            found += _each([f"{logistic}(C=30)"], pretreatments=chain)
            found += _each(["kernel_ridge"], pretreatments=chain, transform="rfm(n_rounds=2)")
            found += _each([lda], pretreatments=chain, ranking="stepwise", size=16)
        found += _each([LAPLACE], pretreatments="spectrum", preprocessor="log")
        small, medium = (f"minirocket(n_features={count})" for count in (1000, 3000))
        for chain in (small, medium, "minirocket", f"snv, {medium}", f"{FIRST(7)}, {medium}"):
            found += _each([lda, "kernel_ridge"], pretreatments=chain)
        for chain in ("quant(depth=4)", "quant", "snv, quant"):
            found += _each([lda, LAPLACE], pretreatments=chain)
        found += _each(["extra_trees"], pretreatments="quant", preprocessor="identity")
        for chain in ("multirocket(n_kernels=336)", "hydra(n_groups=8)"):
            found += _each([LINEAR], pretreatments=chain)
        found += _each([LINEAR], pretreatments="shapelets(n_shapelets=300)")
    return found


def _regression(structure, wide):
    found = _each(
        [SMOOTH, BROAD, NARROW, LAPLACE, "kernel_ridge(kernel=laplacian, gamma=0.1)", "local_pls"]
    )
    if structure == "table":
        found += _for_tables(wide)
    if structure == "table" and not wide:
        found += _each(["gaussian_process(penalty=0.5, n_steps=40)"], preprocessor="identity")
        found += _each(["gaussian_process", BOOSTING[1]], preprocessor="identity", target="log")
    found += _each(
        ["svr(C=30, gamma=0.2)", "elastic_net(l1_ratio=0.9)", "elastic_net(l1_ratio=0.1)"]
    )
    found += _each(
        ["ridge", "pls", BROAD, LAPLACE, "random_forest", "gradient_boosting"],
        preprocessor="identity",
    )
    # Among hundreds of columns, trees with their usual settings are too slow for a short search.
    found += _each(QUICK_FORESTS, preprocessor="identity")
    found += _each(["extra_trees(n_estimators=50)"], ranking="anova", size=32)
    for size in (32, 256) if wide else (8, 32):
        found += _each(["ridge", LAPLACE], ranking="anova", size=size)
    for size in (8, 32):
        found += _each(["ridge", BROAD], ranking="stepwise", size=size)
    for transform in ("fisher_weighting", "rfm", "rfm(n_rounds=3)", "ard", "pls(n_components=10)"):
        found += _each([BROAD, LAPLACE], transform=transform)
    for target in ("sqrt", "log"):
        found += _each(["ridge", "elastic_net", BROAD, LAPLACE], target=target)
    if structure != "ordered":
        found += _each(["ridge", BROAD, LAPLACE], preprocessor="log")
        found += _each([BROAD, LAPLACE], preprocessor="log", transform="rfm(n_rounds=2)")
        found += _each([BROAD, LAPLACE], preprocessor="quantile(distribution=uniform)")
        found += _each([BROAD, LAPLACE], preprocessor="minmax")
        found += _each(
            ["gradient_boosting(max_depth=3, learning_rate=0.12)"], preprocessor="identity"
        )
    if structure == "counts":
        for chain in COUNTS:
            found += _each(
                ["ridge", LAPLACE, "elastic_net"], pretreatments=chain, preprocessor="identity"
            )
        found += _each(["extra_trees"], pretreatments="hellinger", preprocessor="identity")
    if structure == "ordered":
        for chain in (*SPECTRA, "detrend", SECOND(15), "msc"):
            found += _each(
                ["ridge", SMOOTH, BROAD, "local_pls"], pretreatments=chain, preprocessor="identity"
            )
            found += _each(["ridge", SMOOTH, "elastic_net(l1_ratio=0.9)"], pretreatments=chain)
            found += _each(["ridge"], pretreatments=chain, ranking="stepwise", size=16)
            found += _each([SMOOTH], pretreatments=chain, transform="rfm(n_rounds=3)")
        for start in (0.0, 0.25, 0.5, 0.75):
            for chain in ("snv", FIRST(15)):
                chain = f"interval(start={start}, width=0.25), {chain}"
                found += _each(["ridge"], pretreatments=chain, preprocessor="identity")
        found += _each(["ridge"], pretreatments="minirocket(n_features=3000)")
    return found


def pipelines_for(task, structure, wide):
    """The baselines and the candidates, ordered so that those with the same first steps adjoin."""
    baselines = opening_order(task, structure, [])
    others = (_regression if task == "regression" else _classification)(structure, wide)
    return sorted(dict.fromkeys([*baselines, *others]), key=representation_of)


def representation_of(starter):
    return (
        starter.pretreatments,
        starter.ranking or "",
        starter.size or 0,
        starter.preprocessor,
        starter.transform,
    )
