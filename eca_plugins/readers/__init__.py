"""The bundled readers. Of those that know a file, the first reads it."""

from eca_plugins._declaring import declare

# Spectra and images.
DECLARATIONS = declare("reader", {})

# Omics. These come last, since they look at a file's cells to know it.
DECLARATIONS += declare(
    "reader",
    {
        "anndata": "annotated:AnnData",
        "geo": "expression:GEO",
        "gct": "expression:GCT",
        "maxquant": "proteins:MaxQuant",
        "featurecounts": "reads:FeatureCounts",
        "otu": "taxa:OTU",
        "lefse": "taxa:LEfSe",
        "star": "reads:STAR",
        "htseq": "reads:HTSeq",
    },
    requires={"anndata": {"anndata": '"eca-automl[anndata]"'}},
)
