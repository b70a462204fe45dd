"""The words that stand for several plugins: groups and families."""

import warnings

from eca_core.registry.catalog import Offer, PluginInfo
from eca_core.registry.discovery import BUNDLED

# The portfolios of Bürger and Pauli (2016).
PAPER = {
    "preprocessor": "identity minmax standardize l2 whiten",
    "transform": """
        identity pca ica factor_analysis lpp npe lltsa lda nca lmnn mcml kernel_pca_rbf
        kernel_pca_poly kernel_lda_rbf kernel_lda_poly isomap landmark_isomap laplacian_eigenmaps
        diffusion_maps lle hessian_lle ltsa sammon spe sne symmetric_sne tsne gplvm llc
        manifold_charting cfa autoencoder parametric_tsne
    """,
    "classifier": "naive_bayes knn svm_linear svm_rbf svm_poly mlp random_forest elm",
}


def members_of(word: str, offers: list[Offer]) -> list[PluginInfo]:
    """The plugins in a group or a family, available or not."""
    match word:
        case "all":
            return [offer.load() for offer in offers]
        case "default":
            return [offer.load() for offer in offers if offer.declaration.default]
        case "paper":
            return [offer.load() for offer in offers if _in_paper(offer)]
    return [info for info in members_of("all", offers) if info.family == word]


def claimants_of(word: str, offers: list[Offer]) -> list[Offer]:
    """The plugins that a word names. No plugin takes the word of a bundled family away."""
    claimants = [offer for offer in offers if offer.answers_to(word)]
    bundled = [offer for offer in offers if offer.package.distribution == BUNDLED]
    if claimants and claimants[0] not in bundled and members_of(word, bundled):
        options = " or ".join(f"'{offer.package.distribution}:{word}'" for offer in claimants)
        warnings.warn(f"Using the family {word!r}. For the plugin, say {options}.", stacklevel=3)
        return []
    return claimants


def _in_paper(offer: Offer) -> bool:
    declared = offer.declaration
    return offer.package.distribution == BUNDLED and declared.name in PAPER[declared.kind].split()
