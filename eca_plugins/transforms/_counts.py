"""Checking hyperparameters that count something."""

from numbers import Integral


def require_counts(plugin: object, *names: str) -> None:
    """Refuse any of the named hyperparameters that is not a whole number of at least 1."""
    for name in names:
        value = getattr(plugin, name)
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
