"""The bundled preprocessors, one module for each family."""

from eca_plugins._declaring import declare

DECLARATIONS = declare(
    "preprocessor",
    {
        "identity": "values:IdentityPreprocessor",
        "minmax": "values:MinMax",
        "standardize": "values:Standardize",
        "l2": "values:L2",
        "whiten": "values:Whiten",
        "quantile": "values:Quantile",
        "snv": "values:SNV",
        "log": "values:Log",
        "gradients": "ordered:Gradients",
        "savitzky_golay": "spectra:SavitzkyGolay",
        "msc": "baselines:MSC",
        "emsc": "baselines:EMSC",
        "detrend": "baselines:Detrend",
        "arpls": "baselines:ArPLS",
        "binning": "spectra:Binning",
        "interval": "spectra:Interval",
        "minirocket": "minirocket:MiniRocket",
        "multirocket": "multirocket:MultiRocket",
        "hydra": "hydra:Hydra",
        "shapelets": "shapelets:Shapelets",
        "quant": "signals:Quant",
        "spectrum": "signals:Spectrum",
        "log_cpm": "counts:LogCPM",
        "clr": "counts:CLR",
        "hellinger": "counts:Hellinger",
        "row_ranks": "counts:RowRanks",
        "presence": "counts:Presence",
    },
    paper="identity minmax standardize l2 whiten",
)
