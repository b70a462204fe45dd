"""What `find_panels` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from tabulate import tabulate

from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.results.stored import FilePath, SavedResult
from eca_core.tables import name_some


@dataclass(frozen=True, eq=False, repr=False)
class Panels(SavedResult):
    """The best model at each number of features.

    Attributes
    ----------
    table : DataFrame
        For each `size`, which is a limit on the features: the corrected `score`, the `low` and
        `high` ends of its 95% interval, whether it is `as_good` as the best, and the `features`
        that the model reads.
    substitutes : DataFrame
        The `stand_ins` of every `size`.
    run_info : dict
        As a model's ``run_info_``, with the number of `candidates`.
    """

    kind = "panels"

    table: pd.DataFrame
    substitutes: pd.DataFrame
    _models: Mapping[int, Callable[[], Any]] = field(default_factory=dict)

    @property
    def best(self) -> int:
        """The size with the highest corrected score."""
        return int(self.table.index[int(self.table["score"].argmax())])

    @property
    def smallest(self) -> int:
        """The smallest size that the folds cannot tell from the best."""
        return int(self.table.index[int(self.table["as_good"].argmax())])

    def model(self, size: int | None = None) -> Any:
        """The fitted estimator of this size, by default of the `smallest`."""
        if not self._models:
            raise ValueError(
                "A file of panels holds no model. Save each one with panels.model(size).save(path)."
            )
        return self._models[self._checked(size)]()

    def stand_ins(self, size: int | None = None) -> pd.DataFrame:
        """The features outside a panel that could replace one inside it.

        Each row has the `feature`, its `stand_in`, their `correlation`, and the `p_value` of the
        test that the feature adds nothing to the stand-in. By default the panel is the `smallest`.
        """
        own = self.substitutes[self.substitutes["size"] == self._checked(size)]
        return own.drop(columns="size").reset_index(drop=True)

    def save(self, path: FilePath) -> None:
        """Write the tables, without the models, to a file that ``eca report`` opens."""
        SavedResult.save(replace(self, _models={}), path)

    def summary(self) -> str:
        """The table in words."""
        scores, rows = ScoreFormat.of(self.run_info), []
        for size, row in self.table.iterrows():
            interval = scores.bounds((row["low"], row["high"]))
            rows.append((size, scores.text(row["score"]), interval, name_some(row["features"])))
        heads = "size", f"corrected {scores.name}", "95% interval", "features"
        return (
            f"{tabulate(rows, heads, disable_numparse=True)}\n\n"
            f"The best score is at size {self.best}, and size {self.smallest} is the smallest that "
            "is as good. Choosing a size by these scores makes its score a little optimistic."
            + (f" Of at least one size: {caveat}" if (caveat := self.run_info["caveat"]) else "")
            + (f"\n\n{measuring}" if (measuring := self.run_info.get("measuring")) else "")
        )

    def _checked(self, size: int | None) -> int:
        if size is not None and size not in self.table.index:
            sizes = ", ".join(map(str, self.table.index))
            raise ValueError(f"There is no panel of size {size!r}. The sizes are {sizes}.")
        return self.smallest if size is None else size
