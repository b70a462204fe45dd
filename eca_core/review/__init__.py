"""A look at the training rows before a search: which are gross errors, and which are replicates."""

from eca_core.review.findings import Finding, Review, for_specimens, in_words, warn_of_set_aside
from eca_core.review.rows import Reviewer
from eca_core.review.specimens import subjects_in

__all__ = [
    "Finding",
    "Review",
    "Reviewer",
    "for_specimens",
    "in_words",
    "subjects_in",
    "warn_of_set_aside",
]
