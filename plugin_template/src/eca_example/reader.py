from pathlib import Path

import numpy as np
import pandas as pd

from eca_core import Measurements, Reader


class MeltingCurve(Reader):
    """A line "MELT", and then a temperature and a fluorescence in each line."""

    suffixes = (".melt",)
    signatures = (b"MELT\n",)

    def read(self, path: Path) -> Measurements:
        title, *lines = path.read_text(encoding="ascii").splitlines()
        if title != "MELT" or len(lines) < 2:
            raise ValueError("it does not start with MELT and two points.")
        temperature, fluorescence = np.loadtxt(lines, unpack=True)
        return Measurements(
            pd.DataFrame([fluorescence]),
            axis=temperature,
            unit="°C",
            quantity="fluorescence",
            structure="ordered",
        )
