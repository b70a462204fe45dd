"""The flags that set up a search."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

from eca_core.arguments import suggest
from eca_core.cli.options.common import INPUT_FILE, SHARE, bundle
from eca_core.cli.options.source import Samples, Source
from eca_core.estimator import ESTIMATORS
from eca_core.interfaces.plugin import STRUCTURES
from eca_core.reading.layout import find_column
from eca_core.reading.samples import default_task
from eca_core.registry import read_portfolio
from eca_core.tables.labels import find_label
from eca_core.targets import TARGETS

_LEARNERS = ("classifiers", "regressors")
_KINDS = ("preprocessors", "transforms", *_LEARNERS)
# The flags that only some estimators have, with their arguments.
_OWN_FLAGS = {
    **{learners: learners for learners in _LEARNERS},
    "positive": "positive_label",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
}
_SECONDS = click.FloatRange(0, min_open=True)
_COUNT = click.IntRange(1)


@dataclass(frozen=True)
class SearchFlags:
    """What `search_options` gives a command, as its argument `search`."""

    task: str
    structure: str
    preset: str
    time_budget: float | None
    max_evaluations: int | None
    candidate_timeout: float | None
    memory_limit: float | None
    scoring: str | None
    positive: str | None
    sensitivity: float | None
    specificity: float | None
    cv: int | None
    max_features: int | None
    always_use: tuple[str, ...]
    keep_rows: bool
    ensemble_size: int | None
    preprocessors: tuple[str, ...]
    transforms: tuple[str, ...]
    classifiers: tuple[str, ...]
    regressors: tuple[str, ...]
    portfolio: Path | None
    seed: int | None
    jobs: int | None
    scheduler: str | None
    run_dir: Path | None
    quiet: bool

    def __post_init__(self) -> None:
        for flag, argument in _OWN_FLAGS.items():
            if getattr(self, flag) not in (None, ()) and self.task not in _tasks_with(argument):
                raise click.UsageError(
                    f"--{flag} needs --task {' or '.join(_tasks_with(argument))}."
                )

    def prepare(self, source: Source) -> tuple[Any, Samples]:
        """The estimator that the flags describe, and the arguments for its `fit`.

        A Dask client stays open till the command ends.
        """
        portfolio = self._portfolio()
        source = replace(source, covariates=(*source.covariates, *self.always_use))
        samples = source.read(TARGETS[self.task], self.quiet, self.jobs)
        given = {
            "scoring": self.scoring,
            "positive_label": self._positive_label(samples),
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
            "always_use": self._always_used(samples) or None,
        }
        gigabytes = self.memory_limit
        estimator = ESTIMATORS[self.task](
            self.preset,
            **portfolio,
            **{name: value for name, value in given.items() if value is not None},
            structure=self.structure,
            cv=self.cv,
            time_budget=self.time_budget,
            candidate_timeout=self.candidate_timeout,
            max_evaluations=self.max_evaluations,
            max_features=self.max_features,
            keep_rows=self.keep_rows,
            ensemble_size=self.ensemble_size,
            memory_limit="auto" if gigabytes is None else round(gigabytes * 1e9) or None,
            run_dir=str(self.run_dir) if self.run_dir else None,
            client=_connect(self.scheduler) if self.scheduler else None,
            n_jobs=self.jobs,
            random_state=self.seed,
            verbose=int(not self.quiet),
        )
        return estimator, samples

    def _portfolio(self) -> dict[str, Any]:
        portfolio: dict[str, Any] = read_portfolio(self.portfolio) if self.portfolio else {}
        portfolio |= {kind: list(getattr(self, kind)) for kind in _KINDS if getattr(self, kind)}
        # One file may list the learners for several tasks.
        own = f"{TARGETS[self.task].learner}s"
        foreign = [kind for kind in _LEARNERS if kind != own and portfolio.pop(kind, None)]
        if foreign and own not in portfolio:
            warnings.warn(
                f"The {foreign[0]} in {self.portfolio} have no part in {self.task}. Check --task.",
                stacklevel=2,
            )
        return portfolio

    def _positive_label(self, samples: Samples) -> Any:
        if self.positive is None:
            return None
        classes = pd.Series(samples.y).drop_duplicates().sort_values().tolist()
        if (label := find_label(self.positive, classes)) is None:
            hint = suggest(self.positive, map(str, classes))
            raise ValueError(f"The target has no label {self.positive!r} for --positive. {hint}")
        return label

    def _always_used(self, samples: Samples) -> list[str]:
        names, owner = samples.X.columns, "The table of features"
        return [names[find_column(name, names, "--always-use", owner)] for name in self.always_use]


def _tasks_with(argument: str) -> list[str]:
    return [task for task, estimator in ESTIMATORS.items() if argument in estimator().get_params()]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'eca-automl[dask]'") from error
    return click.get_current_context().with_resource(Client(address, set_as_default=False))


search_options = bundle(
    "search",
    SearchFlags,
    click.option(
        "--task",
        type=click.Choice(list(TARGETS)),
        # click asks for defaults after it has read the flags that were given.
        default=lambda: default_task(click.get_current_context().params.get("target")),
        help="Whether the target holds labels or amounts. By default labels, unless it is several.",
    ),
    click.option(
        "--structure",
        type=click.Choice(["auto", *STRUCTURES]),
        default="auto",
        help="What the columns are; 'ordered' for spectra and signals. By default it is found.",
    ),
    click.option(
        "--preset",
        type=click.Choice(["auto", "paper"]),
        default="auto",
        help="'auto' (the default) suits its search to the budget; 'paper' is the published one.",
    ),
    click.option(
        "--time-budget",
        type=_SECONDS,
        metavar="S",
        help="Seconds for a search. With no limit given, 'auto' takes 60.",
    ),
    click.option("--max-evaluations", type=_COUNT, metavar="N", help="Candidates to try at most."),
    click.option(
        "--candidate-timeout", type=_SECONDS, metavar="S", help="Seconds for one candidate."
    ),
    click.option(
        "--memory-limit",
        type=click.FloatRange(0),
        metavar="GB",
        help="Memory for one worker; 0 for no limit. By default a share of the machine's.",
    ),
    click.option(
        "--scoring",
        metavar="NAME",
        help="A scikit-learn scorer. By default accuracy, or neg_root_mean_squared_error.",
    ),
    click.option("--positive", metavar="LABEL", help="Of two classes, the one to detect."),
    click.option(
        "--sensitivity",
        type=SHARE,
        metavar="SHARE",
        help="Set the threshold so that this share of the positive rows is found.",
    ),
    click.option(
        "--specificity",
        type=SHARE,
        metavar="SHARE",
        help="Set the threshold so that this share of the other rows is cleared.",
    ),
    click.option("--cv", type=click.IntRange(2), metavar="N", help="Folds of cross-validation."),
    click.option("--max-features", type=_COUNT, metavar="N", help="Columns to use at most."),
    click.option(
        "--always-use",
        multiple=True,
        metavar="COLUMN",
        help="A column of the table or the sample sheet that every pipeline keeps. Repeatable.",
    ),
    click.option("--keep-rows", is_flag=True, help="Set no row aside, not even a gross error."),
    click.option("--ensemble-size", type=_COUNT, metavar="N", help="Pipelines to combine at most."),
    *(
        click.option(
            f"--{kind}",
            multiple=True,
            metavar="NAMES",
            help=f"The {kind} to search: names, families and -exclusions, with commas between.",
        )
        for kind in _KINDS
    ),
    click.option(
        "--portfolio",
        type=INPUT_FILE,
        help="A TOML file of those lists; a flag replaces the list of its kind.",
    ),
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Makes a run repeatable."
    ),
    click.option("--jobs", "--n-jobs", type=int, metavar="N", help="Workers; -1 for every core."),
    click.option("--scheduler", metavar="ADDRESS", help="Work on the cluster of a Dask scheduler."),
    click.option(
        "--run-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Keep a journal here, from which the same command resumes.",
    ),
    click.option("--quiet", "-q", is_flag=True, help="Show no progress."),
)
