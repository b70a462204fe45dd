"""The base of every result that can be saved, and written as a report."""

import os
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from eca_core.storage import read_state, write_state

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class SavedResult:
    """A result as plain data. `kind` names it in its file, and names its page's template."""

    kind: ClassVar[str]

    run_info: dict[str, Any]

    def save(self, path: FilePath) -> None:
        """Write a file that `load` and ``eca report`` open."""
        state = {f"{field.name}_": getattr(self, field.name) for field in fields(self)}
        write_state(path, self.kind, state, {"run_info": self.run_info})

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open what `save` wrote. It needs no plugin, and no code from the file is run."""
        state = read_state(path, cls.kind)
        return cls(**{name.removesuffix("_"): value for name, value in state.items()})

    @property
    def warnings(self) -> list[str]:
        """What was found that limits the meaning of the result, such as identical rows."""
        return list(self.run_info.get("warnings", ()))

    def summary(self) -> str:
        """The result in words."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()
