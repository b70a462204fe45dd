"""The bundled regressors."""

from eca_plugins._declaring import declare

DECLARATIONS = declare(
    "regressor",
    {
        "ridge": "linear:Ridge",
        "pls": "linear:PLSRegressor",
        "elastic_net": "linear:ElasticNetRegressor",
        "kernel_ridge": "kernel:KernelRidgeRegressor",
        "svr": "kernel:SVR",
        "gaussian_process": "gaussian_process:GaussianProcessRegressor",
        "knn": "local:KNNRegressor",
        "local_pls": "local:LocalPLS",
        "bagged_networks": "bagged:BaggedNetworksRegressor",
        "random_forest": "trees:RandomForestRegressor",
        "extra_trees": "trees:ExtraTreesRegressor",
        "gradient_boosting": "boosting:GradientBoostingRegressor",
        "bagged_boosting": "bagged:BaggedBoostingRegressor",
    },
)
