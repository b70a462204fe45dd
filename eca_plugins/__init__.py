"""The bundled plugins, declared through the same hook as anybody else's."""

from eca_core.registry import Declaration, Kind, hookimpl

PLUGIN_API = 1

_PREPROCESSORS = {
    "identity": "values:IdentityPreprocessor",
    "minmax": "values:MinMax",
    "standardize": "values:Standardize",
    "l2": "values:L2",
    "whiten": "values:Whiten",
    "quantile": "values:Quantile",
    "snv": "values:SNV",
    "log": "values:Log",
    "gradients": "ordered:Gradients",
}

_TRANSFORMS = {
    "identity": "linear:IdentityTransform",
    "pca": "linear:PCA",
    "ica": "linear:ICA",
    "factor_analysis": "linear:FactorAnalysis",
    "lda": "discriminant:LDA",
    "pls": "discriminant:PLS",
    "kernel_lda_rbf": "discriminant:KernelLDARBF",
    "kernel_lda_poly": "discriminant:KernelLDAPoly",
    "kernel_pca_rbf": "kernel_pca:KernelPCARBF",
    "kernel_pca_poly": "kernel_pca:KernelPCAPoly",
    "isomap": "geodesic:Isomap",
    "landmark_isomap": "geodesic:LandmarkIsomap",
    "laplacian_eigenmaps": "laplacian:LaplacianEigenmaps",
    "diffusion_maps": "laplacian:DiffusionMaps",
    "lpp": "laplacian:LPP",
    "lle": "local:LLE",
    "hessian_lle": "local:HessianLLE",
    "ltsa": "local:LTSA",
    "npe": "local:NPE",
    "lltsa": "local:LLTSA",
    "sammon": "stress:Sammon",
    "spe": "stress:SPE",
    "sne": "neighbor_embedding:SNE",
    "symmetric_sne": "neighbor_embedding:SymmetricSNE",
    "tsne": "neighbor_embedding:TSNE",
    "gplvm": "gplvm:GPLVM",
    "umap": "umap:UMAP",
    "nca": "metric:NCA",
    "lmnn": "metric:LMNN",
    "mcml": "metric:MCML",
    "fisher_weighting": "weighting:FisherWeighting",
    "rfm": "weighting:RFM",
    "ard": "weighting:ARD",
    "llc": "mixture:LLC",
    "manifold_charting": "mixture:ManifoldCharting",
    "cfa": "mixture:CFA",
    "autoencoder": "neural:Autoencoder",
    "parametric_tsne": "neural:ParametricTSNE",
}

_CLASSIFIERS = {
    "naive_bayes": "gaussian:NaiveBayes",
    "shrinkage_lda": "gaussian:ShrinkageLDA",
    "qda": "gaussian:QDA",
    "knn": "neighbors:KNN",
    "svm_linear": "svm:LinearSVM",
    "svm_rbf": "svm:RBFSVM",
    "svm_poly": "svm:PolySVM",
    "logistic_regression": "linear:LogisticRegression",
    "pls_da": "linear:PLSDA",
    "kernel_ridge": "kernel_ridge:KernelRidge",
    "mlp": "neural:MLP",
    "elm": "neural:ELM",
    "random_forest": "trees:RandomForest",
    "extra_trees": "trees:ExtraTrees",
    "gradient_boosting": "boosting:GradientBoosting",
}

_REQUIRES = {
    "umap": {"umap": "umap-learn"},
    "autoencoder": {"torch": "torch"},
    "parametric_tsne": {"torch": "torch"},
}

# umap compiles for seconds in every new worker.
_NOT_BY_DEFAULT = {"umap"}


@hookimpl
def declare_plugins() -> list[Declaration]:
    """Name each plugin and where its class is, without importing any."""
    tables: list[tuple[Kind, str, dict[str, str]]] = [
        ("preprocessor", "eca_plugins.preprocessors.", _PREPROCESSORS),
        ("transform", "eca_plugins.transforms.", _TRANSFORMS),
        ("classifier", "eca_plugins.classifiers.", _CLASSIFIERS),
    ]
    return [
        Declaration(
            kind,
            name,
            prefix + target,
            requires=_REQUIRES.get(name, {}),
            default=name not in _NOT_BY_DEFAULT,
        )
        for kind, prefix, targets in tables
        for name, target in targets.items()
    ]
