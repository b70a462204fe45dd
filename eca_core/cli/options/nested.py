"""The flags of `eca fit` that add a nested estimate."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eca_core import analysis
from eca_core.cli.options.common import OUTPUT_FILE, bundle
from eca_core.cli.options.source import Samples
from eca_core.cli.output import check_output
from eca_core.cli.survival import rescuing

if TYPE_CHECKING:
    from eca_core.estimator import ECAClassifier, ECARegressor

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class NestedFlags:
    """What `nested_options` gives a command, as its argument `nested`."""

    wanted: bool
    folds: int | None
    permutations: int | None
    out: Path | None

    def check(self, inputs: Iterable[Path | None], model_file: Path | None) -> None:
        """Refuse now what would otherwise fail only after the search."""
        if not self.wanted and (self.folds, self.permutations, self.out) != (None, None, None):
            raise click.UsageError("--outer-folds, --permutations and --nested-out need --nested.")
        if self.out and model_file and self.out.resolve() == model_file.resolve():
            raise click.UsageError("--nested-out and --out name the same file.")
        check_output(self.out, inputs)

    def run(self, model: "ECAClassifier | ECARegressor", samples: Samples) -> None:
        """Estimate, print and save, if that is wanted and the search was not cut short."""
        if not self.wanted or model.run_info_["stop_reason"] == "interrupted":
            return
        # Unlike a clone, a copy knows how long its search took. It drops the client.
        search = copy.copy(model).set_params(
            client=model.client, run_dir=model.run_dir and Path(model.run_dir, "nested"), verbose=0
        )
        estimate = analysis.nested_estimate(
            search,
            *samples,
            cv=self.folds or DEFAULT_FOLDS,
            permutations=self.permutations or 0,
            verbose=bool(model.verbose),
        )
        try:
            if self.out is not None:
                with rescuing(estimate.save, "estimate"):
                    estimate.save(self.out)
        finally:
            click.echo(f"\n{estimate.summary()}")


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
    click.option("--nested-out", type=OUTPUT_FILE, help="Save the estimate, for `eca report`."),
    prefix="nested_",
)
