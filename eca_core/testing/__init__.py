"""The contract that every plugin must keep, as checks that its author can run."""

from eca_core.testing.contract import Failure, check_plugin, find_failures

__all__ = ["Failure", "check_plugin", "find_failures"]
