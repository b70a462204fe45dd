"""Tells ECA which plugins this package has. Their modules are imported when they are needed."""

from eca_core.registry import Declaration, hookimpl

PLUGIN_API = 1


@hookimpl
def declare_plugins() -> list[Declaration]:
    return [
        Declaration("transform", "max_margin", "eca_example.transform:MaxMargin"),
        Declaration("classifier", "shrunken_centroids", "eca_example.classifier:ShrunkenCentroids"),
        Declaration("regressor", "pcr", "eca_example.regressor:PCR"),
        Declaration("reader", "melt", "eca_example.reader:MeltingCurve"),
    ]
