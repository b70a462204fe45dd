"""Classical descriptors of a picture. Each gives named features, the same for every picture.

The first five are the kinds that Bürger and Pauli (2015) take from their images of coins.
"""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
from skimage import color, feature, measure

from eca_plugins.readers.pictures import Picture, resize

Features = dict[str, float]

_PERCENTILES = 5, 25, 50, 75, 95
_NEIGHBOURHOODS = (8, 1), (16, 2), (24, 3)
_THUMBNAILS = 5, 10, 20
_COLOUR_BINS = {"hue": 12, "saturation": 6, "brightness": 6}
_HOG_SIDE, _HOG_CELL, _HOG_DIRECTIONS = 64, 16, 9
# The degree of each of Hu's invariants as a polynomial in the moments.
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def area(picture: Picture) -> Features:
    """The object's size, and the proportions of its outline."""
    region = measure.regionprops(picture.mask.astype(np.uint8))[0]
    share, side = picture.mask.mean(), max(picture.mask.shape)
    return {
        "area_pixels": share * picture.pixels,
        "area_share": share,
        "area_length": region.axis_major_length / side,
        "area_width": region.axis_minor_length / side,
        "area_eccentricity": region.eccentricity,
        "area_perimeter_ratio": region.perimeter / np.sqrt(region.area),
        "area_share_of_hull": region.solidity,
        "area_share_of_box": region.extent,
    }


def grey(picture: Picture) -> Features:
    """Statistics of the object's grey values."""
    values = picture.grey[picture.mask].astype(float)
    mean, deviation = values.mean(), values.std()
    standard = (values - mean) / max(deviation, 1e-4)
    return {
        "grey_mean": mean,
        "grey_deviation": deviation,
        "grey_skewness": np.mean(standard * standard**2),
        "grey_kurtosis": np.mean((standard**2) ** 2),
    } | _named("grey_percentile", np.percentile(values, _PERCENTILES), _PERCENTILES)


def hu(picture: Picture) -> Features:
    """The moment invariants of Hu (1962), of the object's grey values and of its silhouette.

    They span many orders of magnitude, so each is given as the root of its degree, without a sign.
    """
    features: Features = {}
    for name, image in ("grey", picture.grey * picture.mask), ("silhouette", picture.mask):
        invariants = np.zeros(len(_HU_DEGREES))
        if image.any():
            central = measure.moments_central(image.astype(float))
            invariants = measure.moments_hu(measure.moments_normalized(central))
        features |= _named(f"hu_{name}", np.abs(invariants) ** (1 / _HU_DEGREES), range(1, 8))
    return features


def lbp(picture: Picture) -> Features:
    """The shares of the uniform local binary patterns of Ojala et al. (2002), at three radii."""
    levels = np.round(picture.grey * (255 / (picture.grey.max() or 1))).astype(np.uint8)
    features: Features = {}
    for points, radius in _NEIGHBOURHOODS:
        codes = feature.local_binary_pattern(levels, points, radius, "uniform")[picture.mask]
        shares = np.bincount(codes.astype(int), minlength=points + 2) / len(codes)
        features |= _named(f"lbp_radius{radius}", shares, [*range(points + 1), "other"])
    return features


def pixels(picture: Picture) -> Features:
    """The grey values of the whole picture, scaled down to three small squares."""
    features: Features = {}
    for side in _THUMBNAILS:
        places = (f"row{row}_column{column}" for row, column in product(range(side), repeat=2))
        features |= _named(f"pixels{side}", resize(picture.grey, side, side), places)
    return features


def colour(picture: Picture) -> Features:
    """The mean of each channel in the object, and histograms of hue, saturation and brightness.

    A pixel's hue counts as much as its saturation, since that of grey is noise.
    """
    rgb = picture.rgb[picture.mask]
    hsv = color.rgb2hsv(rgb)
    features = _named("colour_mean", rgb.mean(axis=0), ("red", "green", "blue"))
    for values, (name, bins) in zip(hsv.T, _COLOUR_BINS.items(), strict=True):
        weights = hsv[:, 1] if name == "hue" else None
        shares = np.histogram(values, bins, (0, 1), weights=weights)[0] / len(values)
        features |= _named(f"colour_{name}", shares, (f"{at + 1}of{bins}" for at in range(bins)))
    return features


def hog(picture: Picture) -> Features:
    """The oriented gradients of Dalal and Triggs (2005), in a square around the object."""
    rows, columns = (np.flatnonzero(picture.mask.any(axis=axis)) for axis in (1, 0))
    side = (max(np.ptp(rows), np.ptp(columns)) + 1) * 9 // 8
    around = [
        np.arange(side) + (inside[0] + inside[-1] + 1 - side) // 2 for inside in (rows, columns)
    ]
    square = picture.grey.take(around[0], 0, mode="clip").take(around[1], 1, mode="clip")
    square = resize(square, _HOG_SIDE, _HOG_SIDE)
    cell = _HOG_CELL, _HOG_CELL
    blocks = feature.hog(square, _HOG_DIRECTIONS, cell, (2, 2), feature_vector=False)
    places = (
        f"block{top}{left}_cell{row}{column}_{direction * 180 // _HOG_DIRECTIONS}deg"
        for top, left, row, column, direction in product(*map(range, blocks.shape))
    )
    return _named("hog", blocks, places)


def _named(prefix: str, values: np.ndarray, endings: Iterable[object]) -> Features:
    names = (f"{prefix}_{ending}" for ending in endings)
    return dict(zip(names, values.ravel().tolist(), strict=True))


DESCRIPTORS: dict[str, Callable[[Picture], Features]] = {
    describe.__name__: describe for describe in (area, grey, hu, lbp, pixels, colour, hog)
}
