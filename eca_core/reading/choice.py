"""Which reader reads a file, and with which settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import clone

from eca_core.arguments import in_one_line, suggest
from eca_core.interfaces import Measurements, Reader
from eca_core.reading.layout import ReaderRequest
from eca_core.reading.text_reader import TextFile, TextReader
from eca_core.registry import PluginInfo, get_plugin, identify
from eca_core.registry.catalog import offers, require
from eca_core.registry.discovery import BUNDLED
from eca_core.registry.grammar import parse_item
from eca_core.tables import warn_of_data
from eca_core.tables.origin import GENERAL


class ChosenReader(NamedTuple):
    """A reader with its settings, and the name by which a model finds it again."""

    name: str
    reader: Reader

    def knows(self, path: Path) -> bool:
        return self.reader.knows(path, first_bytes(path))

    def read(self, path: Path) -> Measurements:
        """What the file holds. Libraries raise errors of any type, and all become ValueError."""
        try:
            self.reader.check_arguments()
            found = self.reader.read(path)
        except (ImportError, MemoryError, ValueError):
            raise
        except Exception as error:
            raise ValueError(f"the reader {self.name} failed ({in_one_line(error)}).") from error
        if not isinstance(found, Measurements):
            raise TypeError(f"The reader {self.name} must return Measurements.")
        return found


def first_bytes(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(4096)


def choose_reader(file: TextFile, *, in_folder: bool = False) -> ChosenReader | None:
    """The reader that the user names, or else the first that knows the file, the model's foremost.

    None stands for the general reader.
    """
    path, request, usual = file.path, file.layout.reader, file.expected.usual
    if request.name is None and usual.get("reader_was_named") and usual["reader"] != GENERAL:
        request = replace(request, name=usual["reader"])

    def set_up(name: str, reader: Reader, settings: Mapping[str, Any]) -> ChosenReader:
        remembered = usual.get("settings", {}) if name == usual.get("reader") else {}
        for key in settings.keys() - (known := reader.get_params()).keys():
            raise ValueError(f"The reader {name} has no setting {key!r}. {suggest(key, known)}")
        reader.set_params(**{**remembered, **settings})
        if isinstance(reader, TextReader):
            reader.file = file
        return ChosenReader(name, reader)

    if request.name not in (None, GENERAL):
        return set_up(*_named(request))
    head = first_bytes(path)
    # A file for a model of signals is as likely to be one scan as a folder's file is.
    may_be_scan = in_folder or usual.get("structure") == "ordered"
    for info in _candidates(usual.get("reader"), may_be_scan) if request.name is None else ():
        if _knows(set_up(info.label, info.cls(), {}), path, head):
            return set_up(info.label, require(info)(), request.settings)
    if request.settings and not in_folder:
        raise ValueError(f"{path} is a table, which takes no --{next(iter(request.settings))}.")
    return None


def _named(request: ReaderRequest) -> tuple[str, Reader, Mapping[str, Any]]:
    if isinstance(request.name, Reader):
        info = identify(type(request.name))
        name = info.label if info else type(request.name).__name__
        return name, clone(request.name), {**request.name.get_params(), **request.settings}
    name, settings = parse_item(str(request.name))
    cls = get_plugin("reader", name)
    info = identify(cls)
    return info.label if info else name, cls(), {**settings, **request.settings}


def _candidates(remembered: str | None, also_tentative: bool) -> list[PluginInfo]:
    """The readers to ask. A stranger's precedes the bundled, as the user installed it."""
    declared = offers("reader")
    if remembered not in (None, GENERAL, *(offer.label for offer in declared)):
        warn_of_data(f"The model was fitted with the reader {remembered}, which is not installed.")
    found = (o.load() for o in declared if o.declaration.default or o.label == remembered)
    usable = (
        info
        for info in found
        if info.cls and (also_tentative or info.label == remembered or not info.cls.tentative)
    )
    return sorted(
        usable, key=lambda i: (i.label != remembered, i.cls.tentative, i.distribution == BUNDLED)
    )


def _knows(chosen: ChosenReader, path: Path, head: bytes) -> bool:
    try:
        return chosen.reader.knows(path, head)
    except Exception:  # A reader that stumbles over a foreign file must not keep others from it.
        return False
