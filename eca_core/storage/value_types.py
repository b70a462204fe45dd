"""The types that are stored by content: how each is split into parts and rebuilt from them.

A type's tag and the order of its parts belong to the file format.
"""

from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


class ValueType(NamedTuple):
    applies: Callable[[Any], bool]
    parts: Callable[[Any], Iterable[Any]]
    build: Callable[..., Any]


def _exactly(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _any(base: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, base)


def _pairs(mapping: Any) -> list[Any]:
    return [part for pair in mapping.items() for part in pair]


def _mapping(*parts: Any) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _objects(*items: Any) -> np.ndarray:
    # np.array would unpack items that are sequences themselves.
    return np.fromiter(items, dtype=object, count=len(items))


def _values(column: pd.Series | pd.Index) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _frame(index: pd.Index, names: pd.Index, *columns: Any) -> pd.DataFrame:
    series = {i: pd.Series(values, dtype=values.dtype) for i, values in enumerate(columns)}
    return pd.DataFrame(series, index=range(len(index))).set_axis(index).set_axis(names, axis=1)


def _timestamp(moment: np.datetime64, zone: str | None) -> pd.Timestamp:
    stamp = pd.Timestamp(moment)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(zone)


def _random(kind: Any, state: dict[str, Any]) -> Any:
    bits = BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return kind(bits)


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = _random(np.random.RandomState, state)
    generator.set_state(state)  # the bit generator alone would lose a cached normal deviate
    return generator


# The first type that applies is used.
VALUE_TYPES: dict[str, ValueType] = {
    "list": ValueType(_exactly(list), iter, lambda *items: list(items)),
    "tuple": ValueType(_exactly(tuple), iter, lambda *items: items),
    "dict": ValueType(_exactly(dict, MappingProxyType), _pairs, _mapping),
    "float": ValueType(_exactly(float), lambda number: [repr(number)], float),
    "bytes": ValueType(_exactly(bytes), lambda data: [data.hex()], bytes.fromhex),
    "path": ValueType(_any(PurePath), lambda path: [path.as_posix()], Path),
    "dtype": ValueType(
        _any(np.dtype),
        lambda dtype: [np.lib.format.dtype_to_descr(dtype)],
        np.lib.format.descr_to_dtype,
    ),
    "scalar": ValueType(
        lambda value: isinstance(value, np.generic) and not isinstance(value.item(), np.generic),
        lambda scalar: [scalar.dtype.str, scalar.item()],
        lambda dtype, item: np.array(item, dtype)[()],
    ),
    "masked_array": ValueType(
        _exactly(np.ma.MaskedArray),
        lambda array: [array.data, np.ma.getmaskarray(array)],
        np.ma.MaskedArray,
    ),
    "object_array": ValueType(
        lambda value: isinstance(value, np.ndarray) and value.dtype.char in "OT",
        lambda array: [array.dtype.char, array.shape, *array.flat],
        lambda dtype, shape, *items: _objects(*items).astype(dtype).reshape(shape),
    ),
    "random_state": ValueType(
        _exactly(np.random.RandomState), lambda rng: [rng.get_state(legacy=False)], _random_state
    ),
    "generator": ValueType(
        _exactly(np.random.Generator),
        lambda rng: [rng.bit_generator.state],
        lambda state: _random(np.random.Generator, state),
    ),
    "na": ValueType(lambda value: value is pd.NA, lambda _: [], lambda: pd.NA),
    "nat": ValueType(lambda value: value is pd.NaT, lambda _: [], lambda: pd.NaT),
    "timestamp": ValueType(
        _exactly(pd.Timestamp), lambda time: [time.asm8, time.tz and str(time.tz)], _timestamp
    ),
    "timedelta": ValueType(_exactly(pd.Timedelta), lambda span: [span.asm8], pd.Timedelta),
    "period": ValueType(
        _exactly(pd.Period), lambda period: [str(period), period.freqstr], pd.Period
    ),
    "interval": ValueType(
        _exactly(pd.Interval), lambda span: [span.left, span.right, span.closed], pd.Interval
    ),
    "categorical": ValueType(
        _exactly(pd.Categorical),
        lambda column: [column.codes, column.categories, column.ordered],
        pd.Categorical.from_codes,
    ),
    "extension_array": ValueType(
        _any(pd.api.extensions.ExtensionArray),
        lambda column: [str(column.dtype), *column],
        lambda dtype, *items: pd.array(list(items), dtype=dtype),
    ),
    "multi_index": ValueType(
        _exactly(pd.MultiIndex),
        lambda index: map(index.get_level_values, range(index.nlevels)),
        lambda *levels: pd.MultiIndex.from_arrays(levels),
    ),
    "index": ValueType(
        _any(pd.Index),
        lambda index: [_values(index), index.name],
        lambda values, name: pd.Index(values, values.dtype, name=name, tupleize_cols=False),
    ),
    "series": ValueType(
        _exactly(pd.Series),
        lambda series: [_values(series), series.index, series.name],
        lambda values, index, name: pd.Series(values, index, values.dtype, name),
    ),
    "frame": ValueType(
        _exactly(pd.DataFrame),
        lambda frame: [frame.index, frame.columns, *(_values(c) for _, c in frame.items())],
        _frame,
    ),
    # By its steps alone, so that a model of plugins holds nothing that depends on scikit-learn's
    # version, and no `memory`, which would point scikit-learn at a folder of pickles.
    "pipeline": ValueType(_exactly(Pipeline), lambda pipeline: [pipeline.steps], Pipeline),
}
