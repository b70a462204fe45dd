"""The variables of an explanation's page."""

from typing import Any

from eca_core.analysis.explanation import Explanation, explain
from eca_core.analysis.explanation.result import NOVELTY_LEVEL
from eca_core.analysis.explanation.signal import Signal
from eca_core.analysis.plots.axis import SignalAxis
from eca_core.analysis.report.citations import documented
from eca_core.model.novelty import Novelty
from eca_core.model.profile import CORRELATION

MOST_ROWS, MOST_TERMS, MOST_NAMED = 200, 500, 20


def explanation_context(result: Explanation) -> dict[str, Any]:
    members = result.membership.groupby(result.membership.to_numpy()).groups
    groups = result.groups.assign(effect=result.effects).reset_index().to_dict("records")
    signals, unit = result.mean_signals, result.run_info.get("unit")
    axis = None if signals is None or signals.empty else SignalAxis.of(signals, unit)
    for position, group in enumerate(groups):
        if axis and axis.unit and group["start"] >= 0:
            group["group"] = axis.between(group["start"], group["stop"] - 1)
        is_named = not (group["pooled"] or group["baseline"] or group["start"] >= 0)
        is_cluster = is_named and group["features"] > 1
        group["members"] = list(members[position][:MOST_NAMED]) if is_cluster else []
    # The rows whose predictions lie furthest from the mean row's, on either side.
    changes = (result.predictions - result.base_values).to_numpy()
    examples = dict.fromkeys([int(changes.argmax()), int(changes.argmin())])
    novel = None if result.novelty is None else result.novelty[result.novelty <= NOVELTY_LEVEL]
    terms = None if result.coefficients is None else result.coefficients.head(MOST_TERMS)
    return {
        "groups": groups,
        "axis": axis,
        "rows": len(changes),
        "examples": {row: result.predictions.index[row] for row in examples},
        "novel_count": 0 if novel is None else len(novel),
        "novel": [] if novel is None else list(novel.nsmallest(MOST_ROWS).items()),
        "novelty_level": NOVELTY_LEVEL,
        "terms": [] if terms is None else list(zip(terms.index, terms.to_numpy(), strict=True)),
        "correlation": CORRELATION,
        "shapley": documented("Shapley values", explain),
        "whitening": documented("symmetric whitening", Signal),
        "novelty_method": documented("novelty", Novelty),
    }
