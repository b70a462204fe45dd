"""The variables of a comparison's page."""

from typing import Any

from eca_core.analysis.comparison import Comparison, compare
from eca_core.analysis.comparison.embedding import QUALITIES, qualities
from eca_core.analysis.comparison.wording import scores_in_words
from eca_core.analysis.report.citations import documented, installed_plugin
from eca_core.analysis.report.context import CORRECTED
from eca_core.analysis.results.tabular import p_value_text
from eca_core.analysis.statistics import friedman_test, holm, wilcoxon_test

# Each table's embeddings add some 20 kB for each contender.
MOST_EMBEDDED_TABLES = 4


def comparison_context(comparison: Comparison) -> dict[str, Any]:
    info, pairs, names = (
        comparison.run_info,
        comparison.pairs,
        comparison.runs["contender"].unique(),
    )
    largest = max(info["tables"].values(), key=lambda facts: facts["rows"] * facts["features"])
    sources = [CORRECTED]
    if comparison.friedman:
        sources = [
            documented("the protocol", compare),
            documented("Wilcoxon's test", wilcoxon_test),
        ]
        sources += [documented("Friedman's test", friedman_test)] * (len(names) > 2)
    sources += [documented("Holm's method", holm)] * (len(names) > 2)
    sources += [documented("trustworthiness", qualities)] * (QUALITIES[0] in comparison.table)
    plugins = (installed_plugin(info["slot"], name) for name in info["plugins"])
    return {
        "info": info | {size: largest[size] for size in ("rows", "features")},
        "score_format": comparison.score_format,
        "scores_in_words": scores_in_words(info["tables"]),
        "pairs": pairs.assign(
            p=pairs["holm_p"].map(p_value_text), better=pairs["better"].fillna("")
        ),
        "failed": comparison.runs[comparison.runs["status"] != "ok"],
        "embedded": comparison.embeddings["table"].unique()[:MOST_EMBEDDED_TABLES],
        "sources": sources + [plugin for plugin in plugins if plugin.references],
    }
