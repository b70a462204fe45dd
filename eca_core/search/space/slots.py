"""The places in a pipeline that a search fills."""

from eca_core.registry import Kind
from eca_core.search.configuration import Slot


def slots_for(learner: Kind) -> tuple[Slot, ...]:
    """The slots in pipeline order, for a target that this kind of plugin learns."""
    return (
        Slot("features"),
        Slot("preprocessor", "preprocessor"),
        Slot("transform", "transform"),
        Slot("rescale"),
        Slot(learner, learner),
    )
