"""The bundled feature transforms."""

from eca_plugins._declaring import declare

DECLARATIONS = declare(
    "transform",
    {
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
    },
    paper="""
        identity pca ica factor_analysis lpp npe lltsa lda nca lmnn mcml kernel_pca_rbf
        kernel_pca_poly kernel_lda_rbf kernel_lda_poly isomap landmark_isomap laplacian_eigenmaps
        diffusion_maps lle hessian_lle ltsa sammon spe sne symmetric_sne tsne gplvm llc
        manifold_charting cfa autoencoder parametric_tsne
    """,
    requires={
        "umap": {"umap": "umap-learn"},
        "autoencoder": {"torch": "torch"},
        "parametric_tsne": {"torch": "torch"},
    },
    # umap compiles for seconds in every new worker.
    not_default="umap",
)
