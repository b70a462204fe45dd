"""The places in a pipeline that a search fills, and the plugins that may fill each."""

from eca_core.pipeline.configuration import Portfolio, Slot, is_pretreatment
from eca_core.registry import Kind, Member

PRETREATMENTS = ("pretreatment_1", "pretreatment_2", "pretreatment_3")


def slots_for(learner: Kind) -> tuple[Slot, ...]:
    """The slots in pipeline order, for a target that this kind of plugin learns."""
    return (
        *(Slot(name, "preprocessor") for name in PRETREATMENTS),
        Slot("screen"),
        Slot("features"),
        Slot("preprocessor", "preprocessor"),
        Slot("transform", "transform"),
        Slot("rescale"),
        Slot("target"),
        Slot(learner, learner),
    )


def candidates_by_slot(
    portfolio: Portfolio, structure: str, depth: int
) -> dict[str, dict[str, Member]]:
    """The members that each slot may hold, with up to `depth` pretreatments.

    A plugin that does not suit the structure is left out, unless the user named it or chose nothing
    else of its kind.
    """
    found = {}
    for slot, kind in portfolio.slots:
        members = list(portfolio.members[kind].values()) if kind else []
        suited = [m for m in members if m.named or structure in m.prototype.structures] or members
        if is_pretreatment(slot):
            suited = [
                m for m in suited if m.prototype.pretreatment and slot in PRETREATMENTS[:depth]
            ]
        elif kind == "preprocessor":
            # After a selection, the columns are a plain table.
            plain = [m for m in suited if not needs_whole_block(m) or (m.named and not depth)]
            suited = plain or suited
        if suited:
            found[slot] = {member.name: member for member in suited}
    return found


def needs_whole_block(member: Member) -> bool:
    """Whether a plugin is a pretreatment that makes no sense on a few selected columns."""
    plugin = member.prototype
    return getattr(plugin, "pretreatment", False) and "table" not in plugin.structures
