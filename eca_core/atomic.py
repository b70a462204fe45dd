"""Atomic writes: a file is either replaced completely or left untouched."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write to, which replaces `path` if the block ends without an exception.

    A file that is replaced keeps its permissions and, as far as the system allows, its owner.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: make the folder {target.parent} first.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    draft = target.with_name(f".eca-{uuid.uuid4().hex}.tmp")
    try:
        # The new content is private until it has the permissions of the old.
        mode = 0o600 if target.exists() else 0o666
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if target.exists():
                _copy_permissions(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(source: Path, target: Path) -> None:
    old = source.stat()
    if hasattr(os, "chown"):
        # Only root may give a file away, but any member may give it to a group.
        for owner in (-1, old.st_uid):
            with suppress(OSError):
                os.chown(target, owner, old.st_gid)
    # Some network and removable drives have no permissions, and refuse to set any.
    with suppress(OSError):
        shutil.copystat(source, target)  # Unlike `copymode`, this copies access control lists too.
        os.utime(target)
