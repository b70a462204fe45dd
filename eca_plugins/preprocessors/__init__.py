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
    },
    paper="identity minmax standardize l2 whiten",
)
