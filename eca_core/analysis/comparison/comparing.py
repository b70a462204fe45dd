"""`compare`: every contender on every table, on the same splits."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from eca_core.analysis.comparison.contenders import (
    InSlot,
    Measure,
    Whole,
    run_contender,
    search_code,
)
from eca_core.analysis.comparison.fingerprints import code_digest
from eca_core.analysis.comparison.lineup import estimators_in, plugins_in
from eca_core.analysis.comparison.result import Comparison
from eca_core.analysis.comparison.standings import with_scores
from eca_core.analysis.comparison.tables import contests_for, table_digest, warnings_of
from eca_core.analysis.results.kinds import check_estimator, check_unweighted
from eca_core.analysis.runs.contest import Contest
from eca_core.analysis.runs.engine import Commentary, Run, Runs, duration
from eca_core.analysis.runs.workers import InWorkers
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator, options_from
from eca_core.registry import Kind, identify
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record
from eca_core.storage.packages import library_versions, versions_for
from eca_core.targets import target_type

DEFAULT_CANDIDATES = 30
TABLE_FACTS = ("task", "scoring", "rows", "features", "classes", "groups", "structure")
SEARCH_FACTS = ("preset", "time_budget", "max_evaluations", "max_features", "search")

Contenders = Mapping[str, InSlot | Whole]


class _Entry(NamedTuple):
    table: str
    contender: str
    repeat: int


def compare(
    search: SearchEstimator | Sequence[SearchEstimator],
    tables: Mapping[str, Sequence[Any]] | tuple[Any, ...] | None = None,
    *,
    transforms: Any = None,
    preprocessors: Any = None,
    classifiers: Any = None,
    regressors: Any = None,
    estimators: Any = None,
    repeats: int = 5,
    baseline: bool = True,
    timeout: float | None = None,
    measure: Measure | None = None,
    verbose: bool = True,
) -> Comparison:
    """Find out whether a method beats others, on one table or on many.

    In each repeat, half of a table's rows train every contender and the other half test it. A
    plugin is tuned by a search whose candidates all hold it, and are the same in the other slots.

    Parameters
    ----------
    search : ECAClassifier or ECARegressor, or a list of both
        It gives the other slots, the scorer, the seed and the limits of one run, by default 30
        candidates and no ensemble. Its `n_jobs` or `client` does several runs at once, and with its
        `run_dir` only new runs are done. Given both, the regressor gets the tables whose `y` has
        floats.
    tables : dict of str to (X, y) or (X, y, groups), or one such tuple, optional
        By default, a few small tables that come with scikit-learn.
    transforms, preprocessors, classifiers, regressors : list or dict, optional
        The contenders, in exactly one of these or in `estimators`; a dict names them. Each is a
        plugin's name, a class or a scikit-learn estimator, alone or paired with a dict of settings
        and ranges. In a list, a group such as "all" stands for each of its plugins.
    estimators : list or dict, optional
        Whole estimators, which get the tables as they are. For tables of both kinds, a contender is
        a pair of a classifier and a regressor. A lone one is compared with `search`.
    repeats : int, default=5
        The number of splits of each table. Repeat i uses the seed ``random_state + i``.
    baseline : bool, default=True
        Whether "no transform", or "no preprocessor", is a contender too.
    timeout : float, optional
        The seconds after which a run is stopped, and has failed.
    measure : callable, optional
        ``measure(model, X_test, y_test)`` gives a dict of further columns for `Comparison.runs`.
    verbose : bool, default=True
        Says on standard error what each run gave, and how much time is left.

    Returns
    -------
    Comparison

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
    Machine Learning Research 7.
    """
    slots = {"transform": transforms, "preprocessor": preprocessors, "classifier": classifiers}
    kind, given = _only_slot(slots | {"regressor": regressors, "estimator": estimators})
    searches = _checked(search, kind)
    check_count("repeats", repeats, 1)
    if timeout is not None and not (isinstance(timeout, Real) and 0 < timeout < np.inf):
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}.")
    options = options_from(searches[0].get_params(deep=False))
    series = Runs(options.run_dir, options.seed)
    searches = tuple(_for_one_run(own, kind, series.seed(0)) for own in searches)
    tasks = [own.target_type.task for own in searches]
    contenders: Contenders = (
        plugins_in(kind, given, tasks, baseline) if kind else estimators_in(given, searches)
    )
    settings = {own.target_type.name: _shared_settings(own, kind) for own in searches}
    contests = contests_for(searches, tables, repeats)
    series.begin({"purpose": "comparison"})

    # Repeat by repeat, so that the first runs show how long the others will take.
    entries = [_Entry(t, c, i) for t in contests for i in contests[t].splits for c in contenders]
    entries.sort(key=lambda entry: entry.repeat)
    names = [str(number) for number in range(len(entries))]
    if options.run_dir is not None:
        names = _lasting_names(entries, contests, contenders, settings, measure)
    runs: dict[str, Run] = {}
    for name, (table, contender, repeat) in zip(names, entries, strict=True):
        run = contests[table].run(partial(run_contender, contenders[contender], measure), repeat)
        runs[name] = partial(_without_journal, run) if options.client else run
    titles = {n: f"{c} on {t}, repeat {i}" for n, (t, c, i) in zip(names, entries, strict=True)}
    workers = InWorkers(options, timeout and float(timeout))
    commentary = Commentary(_in_words, titles=titles) if verbose else None
    records = series.do(runs, workers.is_done, commentary, workers)

    info = _run_info(kind, contests, contenders) | {"timeout": workers.timeout}
    return _comparison(info, contests, dict(zip(entries, records.values(), strict=True)))


def _only_slot(slots: Mapping[str, Any]) -> tuple[Kind | None, Any]:
    """The kind of plugin that is compared, or None for whole estimators, and the contenders."""
    given = [kind for kind, contenders in slots.items() if contenders is not None]
    if len(given) != 1:
        raise ValueError(
            f"Give the contenders in exactly one of {', '.join(f'{kind}s=' for kind in slots)}. "
            "The other slots are set on the search, as in ECAClassifier(classifiers='knn')."
        )
    return None if given == ["estimator"] else cast(Kind, given[0]), slots[given[0]]


def _checked(search: Any, kind: Kind | None) -> tuple[SearchEstimator, ...]:
    searches = tuple(search) if isinstance(search, list | tuple) and search else (search,)
    for own in searches:
        wanted = "the search, such as ECAClassifier(max_evaluations=30)"
        check_estimator(own, wanted, "Whole estimators to compare belong in estimators=.")
        check_unweighted(own)
        if kind and f"{kind}s" not in own.get_params(deep=False):
            raise ValueError(f"An {type(own).__name__} has no {kind}s to compare.")
    if len({own.target_type for own in searches}) < len(searches):
        raise ValueError("Give one search for each kind of target, and rivals as estimators=.")
    return searches


def _for_one_run(search: SearchEstimator, kind: Kind | None, seed: int) -> SearchEstimator:
    own = clone(search).set_params(n_jobs=None, client=None, run_dir=None, verbose=0)
    if kind:
        unlimited = own.max_evaluations is None and own.time_budget is None
        own.max_evaluations = DEFAULT_CANDIDATES if unlimited else own.max_evaluations
        own.ensemble_size = own.ensemble_size or 1
    return own.set_params(random_state=seed)


def _shared_settings(search: SearchEstimator, kind: Kind | None) -> Any:
    """What all contenders take from the search. A mistake in its slots would fail every run."""
    if kind:
        return search_code(search, without=kind)
    return search.scoring, getattr(search, "positive_label", None)


def _lasting_names(
    entries: Sequence[_Entry],
    contests: Mapping[str, Contest],
    contenders: Contenders,
    settings: Mapping[str, Any],
    measure: Measure | None,
) -> list[str]:
    """Digests of all that each run depends on, so that a folder never gives a stale one."""
    versions = library_versions()
    shared = {task: code_digest([own, measure, versions]) for task, own in settings.items()}
    codes = {
        (task, name): digest + code_digest(contender.code(target_type(task)))
        for task, digest in shared.items()
        for name, contender in contenders.items()
    }
    tables = {name: table_digest(contest) for name, contest in contests.items()}
    names = []
    for entry in entries:
        contest = contests[entry.table]
        code = codes[contest.experiment.target.name, entry.contender]
        names.append(digest_of([entry, code, tables[entry.table], contest.splits[entry.repeat]]))
    return names


def _without_journal(run: Run, journal: Any) -> Record:
    """A cluster's machines need not see the folder."""
    return run(None)


def _in_words(record: Record) -> str:
    if record["status"] != "ok":
        return f"failed ({record['cause']})"
    return f"test score {record['test_score']:.4g} in {duration(record['seconds'])}"


def _run_info(
    kind: Kind | None, contests: Mapping[str, Contest], contenders: Contenders
) -> dict[str, Any]:
    facts = {name: contest.experiment.run_info() for name, contest in contests.items()}
    first = next(iter(facts.values()))
    classes = list(dict.fromkeys(cls for own in contenders.values() for cls in own.classes))
    return {key: first[key] for key in (*SEARCH_FACTS, "task", "scoring", "seed")} | {
        "slot": kind or "estimator",
        "tables": {name: {key: own[key] for key in TABLE_FACTS} for name, own in facts.items()},
        "lacks": {n: list(own.lacks) for n, own in contenders.items() if isinstance(own, InSlot)},
        "warnings": warnings_of(contests),
        "plugins": [plugin.label for plugin in map(identify, classes) if plugin and kind],
        "versions": versions_for(classes),
    }


def _comparison(
    info: dict[str, Any], contests: Mapping[str, Contest], records: Mapping[_Entry, Record]
) -> Comparison:
    guess = cache(lambda table, repeat: contests[table].guess(repeat))
    rows, points = [], []
    for entry, record in records.items():
        contest = contests[entry.table]
        train, test = contest.splits[entry.repeat]
        own = entry._asdict() | {"status": None, "test_score": np.nan, "cause": None} | record
        own |= entry._asdict() | {"train_rows": len(train), "test_rows": len(test)}
        own.pop("limits", None)
        own.pop("plane", None)
        if plane := record.get("plane"):
            labels = contest.experiment.rows.y[plane["rows"]].tolist()
            points += [(*entry[:2], *xy, y) for xy, y in zip(plane["points"], labels, strict=True)]
        rows.append(own | {"guess": guess(entry.table, entry.repeat)})
    embeddings = pd.DataFrame(points, None, ["table", "contender", "x", "y", "label"], object)
    runs = with_scores(pd.DataFrame(rows), info["tables"])
    return Comparison(info, runs, embeddings.astype({"x": float, "y": float}))
