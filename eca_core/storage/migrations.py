"""Every change to a class that files store, oldest first.

A file records how many of these migrations existed when it was written, and opening it applies
the rest. So the list is only ever appended to. See "Changing a stored class" in
docs/model-files.md.
"""

from eca_core.storage.versioning import Migration

MIGRATIONS: list[Migration] = [
    # Append new migrations below, one for each change.
]
