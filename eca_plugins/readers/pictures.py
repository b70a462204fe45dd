"""An image file of any size, depth and orientation as a small array, with its object's mask."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps
from scipy.ndimage import binary_fill_holes

FORMATS = "PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM"
_LUMINANCE = np.array([0.2125, 0.7154, 0.0721], dtype=np.float32)
# A border is a plain background if nine tenths of it are this near to one colour.
_PLAIN = 0.1
_FAINTEST = 0.02
_WHITE_IS_ZERO = 0
# Floats run to 1 or to 255. An image whose brightest is between 1 and this may be either.
_DARKEST_OF_255 = 4


@dataclass(frozen=True, eq=False)
class Picture:
    """Red, green and blue from 0 to 1, their opacity, and the file's own number of pixels."""

    rgb: np.ndarray
    alpha: np.ndarray | None
    pixels: int

    @cached_property
    def grey(self) -> np.ndarray:
        return self.rgb @ _LUMINANCE

    @cached_property
    def mask(self) -> np.ndarray:
        """The object: what is opaque, or else what stands out from a plain background, or all."""
        if self.alpha is not None:
            return self.alpha >= self.alpha.max() / 2
        rgb, brightest = self.rgb, self.rgb.max()
        border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
        background = np.median(border, axis=0)
        noise = np.quantile(np.abs(border - background).max(axis=1), 0.9)
        mask = np.abs(rgb - background).max(axis=2) > max(2 * noise, _FAINTEST * brightest)
        if noise > _PLAIN * brightest or mask.mean() < 0.002:
            return np.ones_like(mask)
        return binary_fill_holes(mask)


def open_picture(path: Path, side: int, max_pixels: int) -> Picture:
    """The upright image, scaled to a longer side of `side`. What is transparent becomes black."""
    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        path.open("rb") as stream,
        _open(stream) as file,
    ):
        if (pixels := file.width * file.height) > max_pixels:
            raise ValueError(
                f"it has {file.width:,} × {file.height:,} pixels, and the limit is {max_pixels:,}. "
                f"Scale it down, or pass --reader 'images(max_pixels={pixels})'."
            )
        # A camera's JPEG may carry previews as further frames.
        if file.format != "MPO" and getattr(file, "n_frames", 1) > 1:
            raise ValueError("it is a stack of images. Save each in a file.")
        file.draft(None, (4 * side, 4 * side))
        ImageOps.exif_transpose(file, in_place=True)
        bands, white = _bands(file)
        size = [max(1, round(side * length / max(file.size))) for length in file.size]
        scaled = [resize(band, *size) / white for band in bands]
    alpha = scaled.pop() if len(scaled) == 4 else None
    if alpha is not None and not alpha.any():
        raise ValueError("it is transparent throughout.")
    rgb = np.dstack(scaled * (3 // len(scaled))).clip(0, 1)
    return Picture(rgb, None if alpha is None or alpha.min() > 0.99 else alpha, pixels)


def resize(band: Image.Image | np.ndarray, width: int, height: int) -> np.ndarray:
    """One channel in another size, averaged where it shrinks."""
    image = Image.fromarray(band) if isinstance(band, np.ndarray) else band
    return np.asarray(image.convert("F").resize((width, height), Image.Resampling.BILINEAR))


def _open(stream: BinaryIO) -> Image.Image:
    """Given a path, Pillow would map a rotated TIFF into memory with its sides swapped."""
    try:
        return Image.open(stream, formats=FORMATS)
    except Image.UnidentifiedImageError:
        raise ValueError("it is damaged, or no image.") from None


def _bands(image: Image.Image) -> tuple[tuple[Image.Image, ...], int]:
    """Grey, or the three colours and any alpha, and the value that stands for white."""
    if image.mode.startswith(("I", "F")):
        values, white = np.asarray(image, dtype=np.float32), 65535
        if image.mode == "F":
            white = 255 if values.max() > _DARKEST_OF_255 else 1
        if not 0 <= values.min() <= values.max() <= white:
            raise ValueError(f"its values are not from 0 to {white}. Save it with 8 or 16 bits.")
        # Pillow turns such a TIFF over only if it has 8 bits or fewer.
        is_negative = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
        return (Image.fromarray(white - values if is_negative else values),), white
    if image.has_transparency_data:
        return image.convert("RGBA").convert("RGBa").split(), 255
    return image.convert("RGB").split(), 255
