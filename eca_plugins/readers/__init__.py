"""The bundled readers. Of those that know a file, the first reads it."""

from eca_plugins._declaring import declare

# Spectra and images.
_SPECTRA = '"eca-automl[spectra]"'
DECLARATIONS = declare(
    "reader",
    {
        "opus": "instruments:OpusReader",
        "jcamp": "jcamp:JcampReader",
        "spc": "instruments:SpcReader",
        "omnic": "instruments:OmnicReader",
        "renishaw": "instruments:RenishawReader",
        "dpt": "two_columns:DataPointReader",
        "two_columns": "two_columns:TwoColumnReader",
        "images": "images:ImageReader",
    },
    requires={
        "opus": {"brukeropus": _SPECTRA},
        "spc": {"spc_io": _SPECTRA},
        "omnic": {"spectrochempy_omnic": _SPECTRA, "requests": _SPECTRA},
        "renishaw": {"renishawWiRE": _SPECTRA},
        "images": {"skimage": '"eca-automl[images]"'},
    },
)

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
