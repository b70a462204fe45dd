"""The stages of a pipeline, and the one builder that fits them for a search and for a recipe."""

from eca_core.pipeline.configuration import Configuration
from eca_core.pipeline.plain import history_fields, member_data, refit_member
from eca_core.pipeline.portfolio import Portfolio, as_plain, params_in_words
from eca_core.pipeline.problem import Problem

__all__ = [
    "Configuration",
    "Portfolio",
    "Problem",
    "as_plain",
    "history_fields",
    "member_data",
    "params_in_words",
    "refit_member",
]
