"""The stages of a pipeline. A new one is a subclass of `Stage`, listed in `BEFORE_LEARNER`."""

from eca_core.pipeline.stages.base import (
    Apart,
    Link,
    Obsolete,
    OptionStage,
    Parts,
    Refit,
    Settings,
    Stage,
    Values,
)
from eca_core.pipeline.stages.joining import JOIN
from eca_core.pipeline.stages.learning import TARGET_FUNCTION, LearnStage
from eca_core.pipeline.stages.plugins import PluginStage
from eca_core.pipeline.stages.preprocessing import PREPROCESS, PRETREAT, needs_whole_block
from eca_core.pipeline.stages.selecting import SCREEN, SELECT
from eca_core.pipeline.stages.transforming import RESCALE, SIZE, TRANSFORM
from eca_core.registry import Kind

__all__ = [
    "JOIN",
    "PRETREAT",
    "RESCALE",
    "SELECT",
    "SIZE",
    "TARGET_FUNCTION",
    "TRANSFORM",
    "Apart",
    "Link",
    "Obsolete",
    "OptionStage",
    "Parts",
    "PluginStage",
    "Refit",
    "Settings",
    "Stage",
    "Values",
    "needs_whole_block",
    "stages_for",
]

BEFORE_LEARNER = PRETREAT, JOIN, SCREEN, SELECT, PREPROCESS, TRANSFORM, RESCALE, TARGET_FUNCTION


def stages_for(learner: Kind) -> tuple[Stage, ...]:
    """The stages in the order in which they run, for a target that this kind of plugin learns."""
    return *BEFORE_LEARNER, LearnStage(learner, learner)
