"""An image as one row of descriptors."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core import Measurements, Reader

# Descriptors see every picture with a longer side of this many pixels.
SIDE = 128


class ImageReader(Reader):
    """PNG, JPEG, TIFF, BMP, GIF, WebP and Netpbm images, described through scikit-image.

    Parameters
    ----------
    descriptors : str or sequence of str, default="default"
        Any of "area", "grey", "hu", "lbp", "pixels", "colour" and "hog", or "default" for all of
        them. A name with a slash is a pretrained network on the Hugging Face Hub or in a folder,
        such as "facebook/dinov2-small", and may end in "@" and a revision.
    max_pixels : int, default=50_000_000
        A larger image is refused before it is decoded.
    """

    suffixes = ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm"
    signatures = b"\x89PNG", b"\xff\xd8\xff"
    family = "images"

    def __init__(
        self, descriptors: str | Sequence[str] = "default", max_pixels: int = 50_000_000
    ) -> None:
        self.descriptors = descriptors
        self.max_pixels = max_pixels

    def read(self, path: Path) -> Measurements:
        from eca_plugins.readers.descriptors import DESCRIPTORS
        from eca_plugins.readers.networks import is_network, load_network
        from eca_plugins.readers.pictures import open_picture

        given = [self.descriptors] if isinstance(self.descriptors, str) else self.descriptors
        names = [kind for name in given for kind in (DESCRIPTORS if name == "default" else [name])]
        features: dict[str, float] = {}
        used, picture = [], None
        for name in dict.fromkeys(names):
            if name in DESCRIPTORS:
                picture = picture or open_picture(path, SIDE, self.max_pixels)
                features |= DESCRIPTORS[name](picture)
                used.append(name)
            elif is_network(name):
                network = load_network(name)
                features |= network.embed(open_picture(path, network.side, self.max_pixels))
                used.append(network.name)
            else:
                raise ValueError(
                    f"there is no descriptor {name!r}. Choose from default, "
                    f"{', '.join(DESCRIPTORS)}, or name a network such as facebook/dinov2-small."
                )
        row = np.array([list(features.values())], dtype=float)
        return Measurements(
            pd.DataFrame(row, columns=_shared_index(tuple(features))),
            structure="table",
            notes=[f"described by {', '.join(used)}"],
            settings={"descriptors": tuple(used)},
        )


@lru_cache(maxsize=1)
def _shared_index(names: tuple[str, ...]) -> pd.Index:
    """One copy of the names for a whole folder, since they are larger than a row."""
    return pd.Index(names)
