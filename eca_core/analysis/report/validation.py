"""The variables of the pages of a nested estimate and of an evaluation."""

from typing import Any

from eca_core.analysis.estimate import NestedEstimate, nested_estimate
from eca_core.analysis.estimate.sites import over_sites
from eca_core.analysis.report.citations import Method, documented
from eca_core.analysis.report.claim import Claim
from eca_core.analysis.report.context import CORRECTED, errors_in, winners
from eca_core.analysis.results.intervals import Design
from eca_core.analysis.results.validation import Validation
from eca_core.analysis.statistics import wilson_interval

WILSON = documented("Wilson's interval", wilson_interval)


def validation_context(result: Validation) -> dict[str, Any]:
    predictions = result.predictions
    # A confident mistake is the likeliest to be a wrong label, so those are listed first.
    first = predictions.drop_duplicates("row")
    confidence = result.probabilities.loc[first.index].max(axis="columns").astype(float)
    surest = confidence.sort_values(ascending=False, kind="stable").index
    return {
        "claim": Claim.of_test(result) if predictions["label"].nunique() > 1 else None,
        "level": f"{100 * result.confidence:g}%",
        "predictions": errors_in(first.loc[surest], result.output),
        "batch_sizes": predictions.groupby("batch")["row"].nunique()
        if "batch" in predictions
        else None,
        "rates": result.metrics.filter(regex="^(sensitivity|specificity)", axis=0).index.tolist(),
        "wilson": WILSON,
        "effective": documented("the effective number of rows", Design.trials),
        "influence": documented("the infinitesimal jackknife", Design),
    }


def estimate_context(estimate: NestedEstimate) -> dict[str, Any]:
    def applies(paper: str) -> bool:
        return estimate.p_value is not None or "permutation" not in paper.lower()

    def is_named(paper: str) -> bool:
        return paper.split()[0] in estimate.interval_method

    info, nesting = estimate.run_info, documented("nested cross-validation", nested_estimate)
    intervals, sites = CORRECTED.references + WILSON.references, estimate.site_column
    return validation_context(estimate) | {
        "estimate": estimate,
        "site_sizes": estimate.predictions.groupby(sites)["row"].nunique() if sites else None,
        "site_mean": documented("the mean over the sites", over_sites),
        "nesting": nesting._replace(references=tuple(filter(applies, nesting.references))),
        "interval": Method("interval", references=tuple(filter(is_named, intervals))),
        "used": winners(estimate.folds, info),
    }
