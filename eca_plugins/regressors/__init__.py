"""The bundled regressors."""

from eca_plugins._declaring import declare

DECLARATIONS = declare(
    "regressor",
    {
        "ridge": "linear:Ridge",
        "pls": "linear:PLS",
        "elastic_net": "linear:ElasticNet",
        "kernel_ridge": "kernel:KernelRidge",
        "svr": "kernel:SVR",
        "knn": "local:KNN",
        "local_pls": "local:LocalPLS",
        "random_forest": "trees:RandomForest",
        "extra_trees": "trees:ExtraTrees",
        "gradient_boosting": "boosting:GradientBoosting",
    },
)
