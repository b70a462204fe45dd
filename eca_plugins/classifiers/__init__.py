"""The bundled classifiers."""

from eca_plugins._declaring import declare

DECLARATIONS = declare(
    "classifier",
    {
        "naive_bayes": "gaussian:NaiveBayes",
        "shrinkage_lda": "gaussian:ShrinkageLDA",
        "qda": "gaussian:QDA",
        "knn": "neighbors:KNN",
        "svm_linear": "svm:LinearSVM",
        "svm_rbf": "svm:RBFSVM",
        "svm_poly": "svm:PolySVM",
        "logistic_regression": "linear:LogisticRegression",
        "pls_da": "linear:PLSDA",
        "elastic_net": "sparse:ElasticNet",
        "nearest_shrunken_centroids": "sparse:NearestShrunkenCentroids",
        "kernel_ridge": "kernel_ridge:KernelRidge",
        "gaussian_process": "gaussian_process:GaussianProcess",
        "mlp": "neural:MLP",
        "elm": "neural:ELM",
        "bagged_networks": "bagged:BaggedNetworks",
        "random_forest": "trees:RandomForest",
        "extra_trees": "trees:ExtraTrees",
        "gradient_boosting": "boosting:GradientBoosting",
        "bagged_boosting": "bagged:BaggedBoosting",
    },
    paper="naive_bayes knn svm_linear svm_rbf svm_poly mlp random_forest elm",
)
