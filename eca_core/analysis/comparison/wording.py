"""A comparison in words: what can be claimed, what failed, and how it was done."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from eca_core.analysis.comparison.embedding import MOST_ROWS, NEIGHBORS
from eca_core.analysis.comparison.standings import Standings, relative_tables
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.statistics import ALPHA, FEWEST_REPEATS
from eca_core.tables import name_some

# The verdict says whom at most so many contenders beat.
MOST_WINNERS = 5


def verdict(standings: Standings, runs: pd.DataFrame) -> str:
    ranks, count, pairs = standings.ranks, len(standings.scores), standings.pairs
    leaders, friedman = ranks.index[ranks == ranks.min()], standings.friedman
    where = _counted(count, "table") if friedman else f"{_counted(count, 'split')} of one table"
    text = f"On {where}, the best mean rank is {ranks.min():.2f}, of {name_some(leaders)}."
    if pairs["better"].notna().any():
        scope = "" if friedman else " This holds for this table only."
        return f"{text} {' '.join(_claims(pairs, runs))}{scope}"
    if friedman and count < standings.tables_needed:
        return (
            f"{text} These are too few tables to claim any difference: among {len(ranks)} "
            f"contenders, that takes at least {standings.tables_needed}."
        )
    if not friedman and count < FEWEST_REPEATS:
        return f"{text} These are too few repeats to claim any difference. Run {FEWEST_REPEATS}."
    if friedman and friedman.p_value < ALPHA and len(ranks) > 2:
        return (
            f"{text} By Friedman's test they are not all equal (p = {friedman.p_value:.2g}), but "
            "no difference between two of them can be claimed. That takes more tables."
        )
    return f"{text} No difference can be claimed. That does not show that they are equally good."


def failures(runs: pd.DataFrame) -> list[str]:
    """A sentence for each contender that has failed, and one on how that counts."""
    failed, texts = runs[runs["status"] != "ok"], []
    for name, own in failed.groupby("contender", sort=False):
        tables, total = own["table"].unique(), (runs["contender"] == name).sum()
        texts.append(
            f"{name!r} failed in {len(own)} of {_counted(total, 'run')}, on "
            f"{name_some(tables, len(tables))} ({own['cause'].iloc[0]})."
        )
    if texts:
        texts.append(
            "A failed run scores as a constant guess, or as the worst run on its split if that is "
            "lower. Times and other figures are of the runs that finished."
        )
    if "failed_candidates" in runs and len(spoilt := runs[runs["failed_candidates"] > 0]):
        texts.append(
            f"Within the searches of {name_some(spoilt['contender'].unique())}, "
            f"{_counted(int(spoilt['failed_candidates'].sum()), 'candidate')} failed "
            f"({spoilt['cause'].iloc[0]})."
        )
    return texts


def untuned(info: Mapping[str, Any], runs: pd.DataFrame) -> list[str]:
    """Which contenders were tuned less than the others."""
    names, lacks = runs["contender"].unique(), info.get("lacks", {})
    texts = {
        "ranges": "No ranges were given for the hyperparameters of {}, so those were not tuned.",
        "dimension": "The dimension of {} was not searched.",
    }
    lacking = {key: [name for name in names if key in lacks.get(name, ())] for key in texts}
    return [texts[key].format(name_some(own, len(own))) for key, own in lacking.items() if own]


def scores_in_words(tables: Mapping[str, Any]) -> str:
    """What the column `score` holds."""
    relative, names = relative_tables(tables), []
    for name, facts in tables.items():
        shown = ScoreFormat.of(facts)
        own = f"{shown.name}{' (lower is better)' * shown.is_error}"
        names.append(f"1 − {shown.name} / that of a constant guess" if name in relative else own)
    return ", or ".join(dict.fromkeys(names))


def methods(info: Mapping[str, Any], runs: pd.DataFrame) -> str:
    tables, names, seed = info["tables"], runs["contender"].unique(), info["seed"]
    grouped = [name for name, facts in tables.items() if facts["groups"]]
    sizes = (f"{name}: {own['rows']:,} × {own['features']:,}" for name, own in tables.items())
    repeats = sorted(set(runs.groupby("table")["repeat"].nunique()))
    seeds = _listed((seed + repeat) % 2**32 for repeat in sorted(set(runs["repeat"])))
    versions = (f"{package} {number}" for package, number in info["versions"].items())
    sentences = [
        f"We compared {_counted(len(names), info['slot'])} ({', '.join(names)}) on "
        f"{_counted(len(tables), 'table')} (rows × features; {', '.join(sizes)}).",
        f"Each table was split {'up to ' * (len(repeats) > 1)}{_counted(repeats[-1], 'time')} into "
        f"a training and a test half, with the seed{'s' * (repeats[-1] > 1)} {seeds}, and every "
        "contender got the same splits and seeds.",
        f"In {_listed(grouped)}, no group was in both halves." if grouped else "",
        *_searches(info),
        *untuned(info, runs),
        f"A run was stopped after {info['timeout']:g} seconds." if info["timeout"] else "",
        f"The score on the test half was {scores_in_words(tables)}.",
        _tests(len(tables), len(names)),
        *failures(runs),
        f"The software was {_listed(versions)}.",
    ]
    return " ".join(filter(None, sentences))


def _claims(pairs: pd.DataFrame, runs: pd.DataFrame) -> Iterator[str]:
    clear = pairs[pairs["better"].notna()]
    worse = clear["second"].where(clear["better"] == clear["first"], clear["first"])
    by_winner = list(worse.groupby(clear["better"], sort=False))
    for winner, beaten in by_winner[:MOST_WINNERS]:
        yield f"{winner!r} is clearly better than {name_some(beaten)}."
    if more := sum(len(beaten) for _, beaten in by_winner[MOST_WINNERS:]):
        yield f"There is a clear difference in {_counted(more, 'more pair')}."
    for name in worse.unique():
        if (failed := runs.loc[runs["contender"] == name, "status"] != "ok").any():
            yield (
                f"The claims against {name!r} may rest on its failures, in {failed.sum()} of "
                f"{_counted(len(failed), 'run')}."
            )
    if len(clear) < len(pairs):
        yield "No other difference can be claimed."


def _searches(info: Mapping[str, Any]) -> Iterator[str]:
    if (slot := info["slot"]) == "estimator":
        return
    count, budget = info["max_evaluations"], info["time_budget"]
    size = info["search"]["ensemble_size"]
    limits = [count and _counted(count, "candidate pipeline"), budget and f"{budget:g} seconds"]
    kept = f"an ensemble of up to {size}"
    yield (
        f"On each training half, ECA (Bürger and Pauli, 2016; preset “{info['preset']}”) "
        f"cross-validated up to {' or '.join(filter(None, limits))} for each {slot}, and refitted "
        f"{'the best one' if size == 1 else kept}. Every candidate held the "
        f"{slot}, whose {'dimension and ' * (slot == 'transform')}hyperparameters were searched "
        "within any ranges that it had, and the choices for the other steps were the same for all."
    )
    if budget:
        yield "So the contenders had the same time, but not the same number of candidates."
    if slot == "transform":
        yield (
            "Trustworthiness, continuity (Venna and Kaski, 2006) "
            f"and the share of neighbours kept compare the {NEIGHBORS} nearest neighbours among up "
            f"to {MOST_ROWS} test rows, before and after the best pipeline's transform."
        )


def _tests(tables: int, contenders: int) -> str:
    adjusted = ", with Holm's (1979) correction for the number of pairs" * (contenders > 2)
    if tables == 1:
        test = "Pairs were compared by the corrected paired t-test of Nadeau and Bengio (2003)"
    else:
        overall = "Friedman's test, and then in pairs by " * (contenders > 2)
        test = (
            f"Following Demšar (2006), the tables' mean scores were compared by {overall}"
            "Wilcoxon's signed-rank test"
        )
    return f"{test}{adjusted}, at the level {ALPHA}."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(items: Iterable[Any]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
