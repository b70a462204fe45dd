"""The flags that set up a search."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eca_core.cli.options.common import INPUT_FILE, bundle
from eca_core.registry import read_portfolio

if TYPE_CHECKING:
    from eca_core.estimator import ECAClassifier

_KINDS = ("preprocessors", "transforms", "classifiers")
_SECONDS = click.FloatRange(0, min_open=True)
_COUNT = click.IntRange(1)


@dataclass(frozen=True)
class SearchFlags:
    """What `search_options` gives a command, as its argument `search`."""

    preset: str
    time_budget: float | None
    max_evaluations: int | None
    candidate_timeout: float | None
    memory_limit: float | None
    scoring: str
    cv: int | None
    max_features: int | None
    ensemble_size: int | None
    preprocessors: tuple[str, ...]
    transforms: tuple[str, ...]
    classifiers: tuple[str, ...]
    portfolio: Path | None
    seed: int | None
    jobs: int | None
    scheduler: str | None
    run_dir: Path | None
    quiet: bool

    def estimator(self) -> "ECAClassifier":
        """The estimator that the flags describe. A Dask client stays open till the command ends."""
        from eca_core.estimator import ECAClassifier

        portfolio: dict[str, Any] = read_portfolio(self.portfolio) if self.portfolio else {}
        portfolio |= {kind: list(getattr(self, kind)) for kind in _KINDS if getattr(self, kind)}
        gigabytes = self.memory_limit
        return ECAClassifier(
            self.preset,
            **portfolio,
            scoring=self.scoring,
            cv=self.cv,
            time_budget=self.time_budget,
            candidate_timeout=self.candidate_timeout,
            max_evaluations=self.max_evaluations,
            max_features=self.max_features,
            ensemble_size=self.ensemble_size,
            memory_limit="auto" if gigabytes is None else round(gigabytes * 1e9) or None,
            run_dir=str(self.run_dir) if self.run_dir else None,
            client=_connect(self.scheduler) if self.scheduler else None,
            n_jobs=self.jobs,
            random_state=self.seed,
            verbose=int(not self.quiet),
        )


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
        default="accuracy",
        metavar="NAME",
        help="A scikit-learn scorer, such as accuracy (the default) or balanced_accuracy.",
    ),
    click.option("--cv", type=click.IntRange(2), metavar="N", help="Folds of cross-validation."),
    click.option("--max-features", type=_COUNT, metavar="N", help="Columns to use at most."),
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
        help="A TOML file of those three lists; a flag replaces the list of its kind.",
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
