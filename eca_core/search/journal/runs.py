"""The folder from which a series of searches resumes: one small JSON file for each finished run."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from eca_core.atomic import replacing
from eca_core.search.journal.fingerprints import check_unchanged

VERSION = 1
SETTINGS = "settings"
UNFINISHED = "unfinished"

Record = dict[str, Any]


class RunFolder:
    """Keeps records by name. Without a folder it keeps nothing.

    Files are written whole, so processes that do different runs may share a folder.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def earlier_seed(self, default: int) -> int:
        """The seed that the folder's runs were made with, if it has any."""
        return (self.read(SETTINGS) or {}).get("seed", default)

    def would_check(self, fingerprint: str) -> bool:
        """Whether the folder is new, or was begun by a release that knew this fingerprint."""
        settings = self.read(SETTINGS)
        return settings is None or fingerprint in settings.get("fingerprints", ())

    def begin(self, fingerprints: Mapping[str, Any], seed: int) -> None:
        """Note what the runs depend on, or check that it is unchanged."""
        if self._folder is None:
            return
        (self._folder / UNFINISHED).mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / UNFINISHED / "settings.lock"):
            if (settings := self.read(SETTINGS)) is None:
                settings = {"version": VERSION, "seed": seed, "fingerprints": fingerprints}
                self.write(SETTINGS, settings)
        if settings.get("version") != VERSION or "fingerprints" not in settings:
            raise ValueError(
                f"{self._folder} has a {SETTINGS}.json of another program or a later release. "
                "Choose another run_dir, or upgrade eca-automl."
            )
        earlier = settings["fingerprints"] | {"seed": settings["seed"]}
        check_unchanged(
            earlier,
            {**fingerprints, "seed": seed},
            f"{self._folder} holds runs that differ in their",
        )

    def journal(self, name: str) -> Path | None:
        """The `run_dir` of a run's search, which lasts until its record is written."""
        return self._folder and self._folder / UNFINISHED / name

    def read(self, name: str) -> Record | None:
        if self._folder is None or not (path := self._folder / f"{name}.json").exists():
            return None
        try:
            return dict(json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            raise ValueError(f"{path} is damaged. Remove it, and it will be made again.") from None

    def write(self, name: str, record: Record) -> None:
        if self._folder is not None:
            with replacing(self._folder / f"{name}.json") as file:
                file.write(f"{json.dumps(record)}\n".encode())
            shutil.rmtree(self._folder / UNFINISHED / name, ignore_errors=True)
