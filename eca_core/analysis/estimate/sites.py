"""Sites that the outer folds left out whole, and the mean of a measure over them."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from eca_core.analysis.results.intervals import Design, within
from eca_core.targets import Fold
from eca_core.targets.measures import UNDEFINED, Measure

# Smaller groups, or more of them than folds and than this, are subjects and not sites.
FEWEST_ROWS, MOST_SITES = 10, 10

Measuring = Callable[[pd.DataFrame], Mapping[str, Measure]]


def leaving_out(rows: pd.DataFrame) -> list[Fold]:
    """A fold for each batch of the described rows."""
    if "batch" not in rows or rows["batch"].nunique() < 2:
        raise ValueError('cv="batches" leaves out each batch in turn, so give two or more batches.')
    if "group" in rows and (rows.groupby("group")["batch"].nunique() > 1).any():
        raise ValueError(
            "A group has rows in several batches, so leaving out a batch would leave its subject "
            "among the training rows. Keep each group's rows of one batch only."
        )
    tested = rows.groupby("batch").indices.values()
    return [(np.delete(np.arange(len(rows)), test), np.asarray(test)) for test in tested]


def site_column(rows: pd.DataFrame) -> str | None:
    """Which of "batch" and "group" names sites: large, of mixed labels, and each in one fold."""
    for name in rows.columns.intersection(["batch", "group"]).sort_values():
        counts = rows.groupby(name)[["fold", "label"]].nunique()
        is_few = 1 < len(counts) <= max(MOST_SITES, rows["fold"].nunique())
        is_large = name == "batch" or len(rows) >= FEWEST_ROWS * len(counts)
        if is_few and is_large and counts["fold"].max() == 1 and counts["label"].median() > 1:
            return name
    return None


def over_sites(
    rows: pd.DataFrame, column: str, measuring: Measuring, confidence: float
) -> pd.DataFrame:
    """Each measure's mean over the sites that define it, with Student's interval over those.

    Each site counts once. The interval is never narrower than the rows within the sites allow.

    References
    ----------
    Steyerberg and Harrell (2016). Prediction models need appropriate internal, internal-external,
    and external validation. Journal of Clinical Epidemiology 69.
    """
    sites = [_as_fold(within(own), n) for n, (_, own) in enumerate(rows.groupby(column))]
    measured, tables = [measuring(site) for site in sites], []
    for name in measured[0]:
        kept = [n for n, own in enumerate(measured) if np.isfinite(own[name].value)]
        mean = _mean([measured[n][name] for n in kept])
        design = Design.of(pd.concat(sites[n] for n in kept or [0]))
        tables.append(design.table({name: mean}, confidence))
    return pd.concat(tables)


def _as_fold(site: pd.DataFrame, number: int) -> pd.DataFrame:
    """With units that no other site has: its groups or, failing those, its rows."""
    return site.assign(fold=number, group=f"{number} " + site.get("group", site["row"]).astype(str))


def _mean(parts: list[Measure]) -> Measure:
    """The influences of a site's rows add up to its own deviation from the mean."""
    if not parts:
        return UNDEFINED
    value, count = float(np.mean([own.value for own in parts])), len(parts)
    influences = [own.influence + (own.value - value) / len(own.influence) for own in parts]
    weights = [own.weights for own in parts if own.weights is not None]
    shares = np.concatenate(weights) / count if weights else None
    return Measure(value, np.concatenate(influences) / count, shares, parts[0].shown)
