"""Which columns of a signal are left when a pipeline has cut it to a range."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.interfaces import Preprocessor
from eca_core.model.features import split_at_features
from eca_core.model.pretreatment import Pretreat
from eca_core.model.steps import feature_names, features_read


class Span(NamedTuple):
    """The names of the signal's columns that are `kept`, in its order, and of those `dropped`."""

    kept: list[str]
    dropped: list[str]

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self | None:
        """None unless a step of the fitted pipeline leaves out some of a signal."""
        if "arrange" in pipeline.named_steps:
            block = list(pipeline["arrange"].structure.columns)
            names = feature_names(split_at_features(pipeline)[0])[block]
        else:
            names = features_read(pipeline)
        # For each column that is left, the column of the latest output that stands for it.
        left, places, width = np.arange(len(names)), np.arange(len(names)), len(names)
        for _, step in pipeline.steps:
            if isinstance(step, Pretreat) and step.structure.kind == "ordered":
                plugins, after = step.plugins_, len(step.structure_.columns)
            elif _is_cut(step) and step.n_features_in_ == width:
                plugins, after = [step], width
            else:
                continue
            if hasattr(plugins[0], "get_support"):
                support = np.concatenate([plugin.get_support() for plugin in plugins])
                stays = support[places]
                left, places = left[stays], support.cumsum()[places[stays]] - 1
            else:
                places = places * after // width
            width = after
        if len(left) in (0, len(names)):
            return None
        return cls(names[left].tolist(), np.delete(names, left).tolist())

    def __str__(self) -> str:
        total = len(self.kept) + len(self.dropped)
        return f"{self.kept[0]} to {self.kept[-1]} ({len(self.kept):,} of the {total:,} columns)"


def _is_cut(step: object) -> bool:
    """Whether a step that selects from a signal took the place of the preprocessor."""
    is_for_signals = isinstance(step, Preprocessor) and step.structures == ("ordered",)
    return is_for_signals and hasattr(step, "get_support")
