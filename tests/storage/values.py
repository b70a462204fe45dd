"""Files with any values, for tests of the layout that need no fitted model."""

from eca_core.storage import read_state, write_state


def write_values(path, values, about=None):
    write_state(path, "values", values, about or {})


def read_values(path, trusted=()):
    return read_state(path, "values", trusted)
