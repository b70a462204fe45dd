"""The flags of `eca fit` that add a nested estimate."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from eca_core import analysis
from eca_core.cli.options.common import OUTPUT_FILE, bundle
from eca_core.cli.options.search import SearchFlags
from eca_core.cli.options.source import Samples, Source, complete
from eca_core.cli.output import check_name, check_output, heading, paths_by_target
from eca_core.cli.survival import rescuing
from eca_core.estimator import SearchEstimator, split_targets
from eca_core.reading.layout import find_column

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class NestedFlags:
    """What `nested_options` gives a command, as its argument `nested`."""

    wanted: bool
    folds: int | None
    permutations: int | None
    out: Path | None
    batch: str | None
    leaves_batch_out: bool

    def check(self, inputs: Iterable[Path | None], model_file: Path | None) -> None:
        """Refuse now what would otherwise fail only after the search."""
        if not self.wanted and (self.folds, self.permutations, self.out) != (None, None, None):
            raise click.UsageError("--outer-folds, --permutations and --nested-out need --nested.")
        if not self.wanted and self.batch is not None:
            raise click.UsageError("--batch gives metrics of the estimate, so it needs --nested.")
        if self.leaves_batch_out and (self.batch is None or self.folds):
            raise click.UsageError("--leave-batch-out needs --batch, and takes no --outer-folds.")
        if self.out and model_file and self.out.resolve() == model_file.resolve():
            raise click.UsageError("--nested-out and --out name the same file.")
        check_output(self.out, inputs)
        check_name(self.out, "a file of ECA's own, such as estimate.eca")

    def prepare(self, search: SearchFlags, source: Source) -> tuple[Any, Samples, pd.Series | None]:
        """What `search.prepare` gives, and any batches, which are a feature only on request."""
        if self.batch is None:
            return *search.prepare(source), None
        if self.batch in (*np.atleast_1d(np.array(source.target, object)), source.id_column):
            raise click.UsageError("--batch cannot be the target or the ID.")
        if self.batch == source.group:
            model, samples = search.prepare(source)
            return model, samples, samples.groups
        ignore = tuple(name for name in source.ignore if name != self.batch)
        model, samples = search.prepare(
            replace(source, ignore=ignore, covariates=(*source.covariates, self.batch))
        )
        X = samples.X
        batches = X.iloc[:, find_column(self.batch, X.columns, "--batch", source.table)]
        if self.batch not in (*source.covariates, *search.always_use):
            samples = samples._replace(X=X.drop(columns=batches.name))
        return model, samples, complete(batches, "batch")

    def run(self, model: SearchEstimator, samples: Samples, batches: pd.Series | None) -> None:
        """Estimate, print and save, if that is wanted and the search was not cut short."""
        parts = model.targets_
        if not self.wanted or any(
            p.record_.run.stop_reason == "interrupted" for p in parts.values()
        ):
            return
        paths = paths_by_target(self.out, parts)
        for name, given in split_targets(model, *samples, batches).items():
            click.echo(f"\n{heading(name, parts)}", nl=False)
            self._estimate(parts[name], paths[name], *given)

    def _estimate(
        self, model: SearchEstimator, out: Path | None, X: Any, y: Any, groups: Any, batches: Any
    ) -> None:
        # Unlike a clone, a copy knows how long its search took. It drops the client.
        search = copy.copy(model).set_params(
            client=model.client, run_dir=model.run_dir and Path(model.run_dir, "nested"), verbose=0
        )
        estimate = analysis.nested_estimate(
            search,
            X,
            y,
            groups,
            batches=batches,
            cv="batches" if self.leaves_batch_out else self.folds or DEFAULT_FOLDS,
            permutations=self.permutations or 0,
            verbose=bool(model.verbose),
        )
        try:
            if out is not None:
                with rescuing(estimate.save, "estimate"):
                    estimate.save(out)
        finally:
            click.echo(estimate.summary())


nested_options = bundle(
    "nested",
    NestedFlags,
    click.option(
        "--nested",
        "nested_wanted",
        is_flag=True,
        help="Then repeat the search in outer folds, for a score that is not optimistic.",
    ),
    click.option(
        "--outer-folds",
        "nested_folds",
        type=click.IntRange(2),
        metavar="N",
        help=f"For --nested; {DEFAULT_FOLDS} by default.",
    ),
    click.option(
        "--permutations",
        "nested_permutations",
        type=click.IntRange(0),
        metavar="N",
        help="For --nested: repeat it N times on shuffled labels, for a p-value.",
    ),
    click.option(
        "--batch",
        "nested_batch",
        metavar="COLUMN",
        help="For --nested: give the metrics within each batch or site too. It is no feature.",
    ),
    click.option(
        "--leave-batch-out",
        "nested_leaves_batch_out",
        is_flag=True,
        help="For --batch: test each batch or site by a search on the others.",
    ),
    click.option("--nested-out", type=OUTPUT_FILE, help="Save the estimate, for `eca report`."),
    prefix="nested_",
)
