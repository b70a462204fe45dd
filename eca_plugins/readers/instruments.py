"""The binary formats of spectrometers, each of which a library reads."""

import logging
from functools import lru_cache
from pathlib import Path

import numpy as np

from eca_core import Measurements, Reader
from eca_plugins.readers.spectrum import as_spectra, quantity_in, unit_in

# It would report padding at the end of each file on standard error.
logging.getLogger("spc_io").addHandler(logging.NullHandler())
# The files of a folder mostly share one.
_even_axis = lru_cache(maxsize=1)(np.linspace)


class OpusReader(Reader):
    """Bruker OPUS files, such as ``soil.0``, through brukeropus.

    It takes the result that was stored last, which is the one after any correction. Only a file
    without a result gives its single channel.
    """

    signatures = (b"\n\n\xfe\xfe",)
    family = "spectra"

    _RESULTS = {
        "a": "absorbance",
        "t": "transmittance",
        "r": "reflectance",
        "logr": "log(1/R)",
        "km": "Kubelka-Munk",
        "atr": "ATR units",
        "pas": "photoacoustic signal",
        "ra": "intensity",
        "e": "intensity",
    }
    _UNITS = {"WN": "1/cm", "MI": "µm", "NM": "nm"}

    def read(self, path: Path) -> Measurements:
        from brukeropus import read_opus

        if not (file := read_opus(str(path))):
            raise ValueError("it is no OPUS file.")
        # The library skips a block that is cut off, and an earlier result would take its place.
        if (
            max(block["start"] + block["size"] for block in file.directory.toc)
            > path.stat().st_size
        ):
            raise ValueError("it is damaged: its end is cut off.")
        for quantities in self._RESULTS, {"sm": "single channel"}:
            for block in file.iter_all_data():
                if quantity := quantities.get(block.key):
                    unit = self._UNITS.get(block.params.dxu, block.params.dxu)
                    return as_spectra(block.x, block.y, unit, quantity, in_percent=False)
        raise ValueError("it holds no spectrum of a sample.")


class SpcReader(Reader):
    """Galactic (GRAMS) SPC files, through spc-io. Several spectra in one must share their axis."""

    suffixes = (".spc",)
    family = "spectra"

    _UNITS = {"XARB": None, "XWAVEN": "1/cm", "XRAMANS": "1/cm", "XUMETR": "µm", "XNMETR": "nm"}
    _QUANTITIES = {
        "YARB": None,
        "YABSRB": "absorbance",
        "YTRANS": "transmittance",
        "YREFLEC": "reflectance",
        "YLOGDR": "log(1/R)",
        "YKMONK": "Kubelka-Munk",
        "YCOUNT": "intensity",
        "YINTENS": "intensity",
    }

    def read(self, path: Path) -> Measurements:
        from spc_io import SpcRaw

        with path.open("rb") as stream:
            file = SpcRaw.from_bytes_io(stream)
        header, first = file.main_header, file.subs[0]
        if header.ftflgs.TXYXYS:
            axis = first.xarray
            if not all(np.array_equal(part.xarray, axis) for part in file.subs):
                raise ValueError(
                    f"each of its {len(file.subs):,} spectra has its own axis, as lists of peaks "
                    "do. Export them on one axis."
                )
        elif header.ftflgs.TXVALS:
            axis = file.xarray
        else:
            axis = _even_axis(header.ffirst, header.flast, header.fnpts)
        if not header.ftflgs.TMULTI:
            # The format scales a lone spectrum by the main header, which the library overlooks.
            first.header.subexp = header.fexp
        x, y = str(header.fxtype), str(header.fytype)
        values = [part.yarray for part in file.subs]
        return as_spectra(axis, values, self._UNITS.get(x, x), self._QUANTITIES.get(y, y))


class OmnicReader(Reader):
    """Thermo OMNIC spectra (``.spa``) and groups (``.spg``), through spectrochempy-omnic."""

    suffixes = ".spa", ".spg"
    family = "spectra"

    def read(self, path: Path) -> Measurements:
        from spectrochempy_omnic import OMNICReader

        class Finite(OMNICReader):
            # No text is needed, and the library would search for ever for the end of a cut one.
            @staticmethod
            def _readbtext(*_: object) -> str:
                return ""

        file = Finite(path.read_bytes(), suffix=path.suffix.lower())
        unit, quantity = unit_in(file.x_units or ""), quantity_in(file.title) or file.title
        return as_spectra(file.x, file.data, unit, quantity, in_percent=file.units == "percent")


class RenishawReader(Reader):
    """Renishaw WiRE files, through renishawWiRE. A map gives a row for each of its points."""

    suffixes = (".wdf",)
    signatures = (b"WDF1",)
    family = "spectra"

    def read(self, path: Path) -> Measurements:
        from renishawWiRE import WDFReader

        class Finite(WDFReader):
            # The library would search for ever in a file whose end is overwritten with zeros.
            def _WDFReader__locate_single_block(self, position: int) -> tuple[str, int, int]:
                name, number, size = super()._WDFReader__locate_single_block(position)
                if size <= 0:
                    raise ValueError("it is damaged: one of its blocks is empty.")
                return name, number, size

        file = Finite(path)
        file.close()
        values = file.spectra.reshape(-1, file.point_per_spectrum)[: file.count]
        unit = str(file.xlist_unit)
        return as_spectra(file.xdata, values, unit_in(unit) or unit or None, "intensity")
