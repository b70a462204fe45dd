"""The record of how a model was adapted to another instrument or cohort."""

from dataclasses import dataclass

import pandas as pd

from eca_core.targets.naming import score_text
from eca_core.targets.scorers import shown


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Adaptation:
    """What `adapt` did, with which samples, and what it gained.

    Attributes
    ----------
    methods : dict of str to float
        The weight of each method in the blend. It is empty if the model was left alone.
    samples, labelled, pairs : int
        The numbers of new samples: all, with a known target, and measured on both instruments.
    training_rows : int
        The number of old training rows that were given.
    scoring : str
    before, after : float or None
        The score of the old and of the adapted model on the labelled samples, each left out in
        turn. Without labels, they are None.
    interval : (float, float) or None
        The 95% interval of `after`.
    held_out : DataFrame or None
        The position ("row"), "label" and "prediction" of each of those rows.
    cautions : tuple of str
        What was assumed, or could not be done.
    source : str
        The `fingerprint` of the model that was adapted.
    earlier : Adaptation or None
        That model's own adaptation.
    slope, offsets : float, tuple of float
        The correction of the ensemble's output; see `Blend`.
    seconds : float
    """

    methods: dict[str, float]
    samples: int
    labelled: int
    pairs: int
    training_rows: int
    scoring: str
    before: float | None
    after: float | None
    interval: tuple[float, float] | None
    held_out: pd.DataFrame | None
    cautions: tuple[str, ...]
    source: str
    earlier: "Adaptation | None"
    slope: float
    offsets: tuple[float, ...]
    seconds: float

    def in_words(self) -> list[str]:
        """Sentences on what was done, the error to expect, and what to beware of."""
        return [self._done(), self._expected(), *self.cautions]

    def __repr__(self) -> str:
        return " ".join(self.in_words())

    def _done(self) -> str:
        given = {"with a known target": self.labelled, "measured on both instruments": self.pairs}
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in given.items() if count)
        start = (
            f"Adapted{' again' * bool(self.earlier)} from model {self.source}, with "
            f"{self.samples:,} new samples ({kinds or 'unlabelled'})"
            + f" and the {self.training_rows:,} training rows"
            * bool(self.training_rows)
        )
        if not self.methods:
            return f"{start}. They gave no reason for a change, so the predictions are as before."
        if len(self.methods) == 1:
            return f"{start}, by {next(iter(self.methods))}."
        parts = "; ".join(f"{weight:.0%} {method}" for method, weight in self.methods.items())
        return f"{start}, by a blend: {parts}."

    def _expected(self) -> str:
        if self.before is None or self.after is None or self.interval is None:
            return (
                "The error on new samples is unknown, since none had a known target. To learn it, "
                "evaluate the model on some that have."
            )
        name, sign = shown(self.scoring, 1.0)
        before, after, low, high = (
            score_text(self.scoring, score)
            for score in (self.before, self.after, *self.interval[:: int(sign)])
        )
        return (
            f"Expected {name} on new samples: {before} before, and {after} after (95% interval "
            f"{low} to {high}), from leaving them out in turn."
        )
