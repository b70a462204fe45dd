"""Subsets of the features, and the genes that choose them."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from eca_core.evolution import Boolean, Categorical, Integer, Variable
from eca_core.numerics import Floats, Indices

LEAST_CHANCE = 0.25
# Sizes of ranked subsets lie this many to a doubling, so that candidates share them.
SIZES_PER_OCTAVE = 3
# A table is screened if it has this many times the columns that screening keeps.
WIDE = 5


class Subset(NamedTuple):
    """`size` features: those of a packed `mask`, the best by a `ranking`, or else all."""

    size: int
    mask: bytes | None = None
    ranking: str | None = None

    def columns(self) -> Indices | None:
        """The positions of the features, if a mask fixes them."""
        if self.mask is None:
            return None
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.mask, np.uint8)))


@dataclass(frozen=True)
class Features:
    """The `count` of features, that of their `encoded` columns, and their importance if asked for.

    `stable` is whether every fold has the same features, which a first step may not give.
    """

    count: int
    encoded: int
    importance: Floats | None
    stable: bool = True

    def exceeds(self, limit: int | None) -> bool:
        """Whether a fold, or the whole table, may have more features than `limit`."""
        return limit is not None and (limit < self.count or not self.stable)


@dataclass(frozen=True, kw_only=True)
class SubsetRules:
    """How a preset chooses features. The defaults are the paper's.

    Attributes
    ----------
    subsets : mapping of str to float
        "all", "mask" or the name of a ranking, each with its weight.
    screened : int or None
        A table with more than five times this many columns is screened down to it in each fold.
    masked_features : float
        Masks are used on tables with at most this many features.
    any_density : bool
        Masks start at every density and keep it, instead of flipping all bits alike.
    """

    subsets: Mapping[str, float] = field(default_factory=lambda: {"mask": 1})
    screened: int | None = None
    masked_features: float = math.inf
    any_density: bool = False


class SubsetGenes:
    """Maps genes to a subset that is never empty and never above `max_features`.

    A ranked subset has at `least` so many features. Without `rules`, all are kept.

    Attributes
    ----------
    screen : int or None
        To how many columns a very wide table is narrowed first.
    features, most : int
        How many there are to choose from, and how many may be chosen.
    """

    def __init__(
        self,
        features: Features,
        rules: SubsetRules | None,
        max_features: int | None,
        panel_sizes: tuple[int, ...],
        least: int,
    ) -> None:
        rules = rules or SubsetRules(subsets={"all": 1})
        screened, ways = rules.screened, dict(rules.subsets)
        self.screen = screened if screened and features.count > WIDE * screened else None
        self.features = self.screen or features.count
        self.most = min(self.features, max_features or self.features)
        self._panel_sizes = panel_sizes
        self._any_density = rules.any_density
        self._chances = _chances(features)
        self._binding = features.exceeds(max_features)
        if self._binding:
            ways.pop("all", None)
        if features.count > rules.masked_features:
            ways.pop("mask", None)
        if not features.stable and ways.pop("mask", 0) and not ways:
            warnings.warn(
                "first_step gives other features in each fold, so no mask can name them. "
                "They are ranked by ANOVA instead.",
                stacklevel=2,
            )
            ways = {"anova": 1}
        if not ways:
            raise ValueError(
                f"max_features={max_features} needs feature selection, as there can be "
                "more features than that. Turn that switch on, or drop max_features."
            )
        self._ways = Categorical(ways, ways.values())
        self.space: dict[str, Variable] = {
            "subset": self._ways,
            "size": Integer(least, self.most, log=True),
        }
        if "mask" in ways:
            thinning = min(1, self.most / self._chances.sum()) if self._binding else 1
            self.space["mask"] = Boolean(
                self.features,
                self._chances * thinning,
                keep_density=self._any_density or self._binding,
            )

    def fresh(self, rng: np.random.Generator) -> dict[str, Any]:
        """The genes of a new individual that the strategy cannot draw itself."""
        if not self._any_density or "mask" not in self.space:
            return {}
        size = max(
            1, round(self.most ** rng.random() if rng.random() < 0.5 else self.most * rng.random())
        )
        # Gumbel noise makes the top ranks a weighted sample.
        keys = 4 * np.log(self._chances) + rng.gumbel(size=self.features)
        return {"mask": keys >= np.partition(keys, -size)[-size]}

    def expressed(self, values: Mapping[str, Any]) -> list[str]:
        return ["subset", *{"all": [], "mask": ["mask"]}.get(values["subset"], ["size"])]

    def decode(self, values: Mapping[str, Any], pretreated: bool, whole: bool) -> Subset:
        """A mask cannot name `pretreated` columns, and `whole` asks for all, if that is allowed."""
        unfit = whole or (pretreated and values["subset"] == "mask")
        if values["subset"] == "all" or (unfit and not self._binding):
            return Subset(self.features)
        if values["subset"] == "mask":
            mask = self._repaired(values["mask"])
            subset = Subset(int(mask.sum()), np.packbits(mask).tobytes())
        else:
            subset = Subset(self._rounded(values["size"]), ranking=values["subset"])
        everything = subset.size == self.features and not self._binding
        return Subset(self.features) if everything else subset

    def encode(self, subset: Subset) -> dict[str, Any]:
        """Genes for the subset, or for the nearest thing to it that is allowed."""
        way = subset.ranking or ("all" if subset.mask is None else "mask")
        if way not in self._ways:
            way = max(self._ways.choices, key=lambda other: other != "mask")
        values: dict[str, Any] = {"subset": way}
        if way != "all":
            values["size"] = min(subset.size, self.most)
        if (columns := subset.columns()) is not None:
            values["mask"] = np.isin(np.arange(self.features), columns)
        return values

    def _rounded(self, size: int) -> int:
        if self._panel_sizes or size == self.most:
            return next((own for own in self._panel_sizes if own >= size), size)
        octaves = round(np.log2(size) * SIZES_PER_OCTAVE) / SIZES_PER_OCTAVE
        return min(self.most, round(2**octaves))

    def _repaired(self, mask: np.ndarray) -> np.ndarray:
        if 0 < np.count_nonzero(mask) <= self.most:
            return mask
        kept = np.lexsort((-self._chances, ~mask))[: self.most if mask.any() else 1]
        return np.isin(np.arange(self.features), kept)


def _chances(features: Features) -> Floats:
    """Each feature's chance to start in a mask."""
    if features.importance is None or not np.ptp(features.importance):
        return np.full(features.count, 0.5)
    merit = (features.importance - features.importance.min()) / np.ptp(features.importance)
    return np.minimum(1, LEAST_CHANCE + (1 - LEAST_CHANCE) * merit)
