"""What must be the same for a run folder to be resumed, in a form that outlasts a release.

Only what the user passed counts. What ECA derives from it (the members of a group, the types of
columns, a plugin's defaults and ranges) may change with any release, so it is left out. A change to
any digest here makes existing folders unusable: give the new digest a new name instead.
"""

import hashlib
import inspect
import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import asdict, fields, is_dataclass
from functools import partial
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd

from eca_core.search.settings import Options, SearchRequest
from eca_core.tables import Table


def fingerprints(request: SearchRequest, options: Options, seed: int) -> dict[str, str]:
    """By the name that a user would know it by. A cause comes before its effects."""
    # Without a positive label, no score depends on one.
    positive = getattr(request.target, "positive", None)
    y, weights = request.target.y, request.target.weights
    return {
        "data (X)": digest_of(_cells(request.table)),
        "sample_weight": digest_of(weights),
        # An earlier journal has no entry for the weights, so they also count as part of the labels.
        "data (the labels, y)": digest_of(y if weights is None else (y, weights)),
        "groups": digest_of(request.target.groups),
        "seed (random_state)": str(seed),
        "preset": options.preset_name,
        "keep_rows": str(options.keep_rows),
        "scorer (scoring)": digest_of(request.scoring or "accuracy"),
        "first_step": digest_of(request.first_step),
        "max_features": str(options.max_features),
        "always_use": digest_of(options.always_use),
        **({} if positive is None else {"positive_label": digest_of(positive)}),
        "structure": options.structure,
        "switches": ",".join(name for name, on in asdict(options.switches).items() if not on),
        **{f"portfolio ({kind}s)": digest_of(choice) for kind, choice in request.choices.items()},
    }


def check_unchanged(earlier: Mapping[str, Any], now: Mapping[str, Any], differs: str) -> None:
    """Refuse to resume if a fingerprint that both calls have is different, as `differs` puts it."""
    for name, fingerprint in earlier.items():
        if now.get(name, fingerprint) != fingerprint:
            raise ValueError(
                f"{differs} {name}. Repeat that call to resume, or choose another run_dir."
            )


def stable_text(thing: Any) -> str:
    """A description that depends on no address, hash seed, print option or default."""
    if isinstance(thing, np.generic):
        return repr(thing.item())
    if isinstance(thing, Number | str | bytes | None):
        return repr(thing)
    if isinstance(thing, np.ndarray):
        return _array(thing)
    if isinstance(thing, list | tuple):
        return f"[{','.join(map(stable_text, thing))}]"
    if isinstance(thing, Set | Mapping):
        parts = thing.items() if isinstance(thing, Mapping) else thing
        return f"{{{','.join(sorted(map(stable_text, parts)))}}}"
    if isinstance(thing, partial):
        return stable_text((thing.func, thing.args, thing.keywords))
    if isinstance(thing, MethodType):
        return stable_text((thing.__func__, thing.__self__))
    if isinstance(thing, CodeType):
        return stable_text((thing.co_code, thing.co_names, thing.co_consts))
    if isinstance(thing, type | FunctionType):
        return _definition(thing)
    if hasattr(thing, "get_params") or is_dataclass(thing):
        return stable_text((type(thing), _arguments(thing)))
    if type(thing).__repr__ is object.__repr__:
        return stable_text((type(thing), _constants(getattr(thing, "__dict__", {}).values())))
    text = re.sub(r" at 0x\w+", "", repr(thing))
    # A scorer of scikit-learn's shows only the name of its function, which may be "<lambda>".
    return text + stable_text(thing._score_func) if hasattr(thing, "_score_func") else text


def _definition(thing: Any) -> str:
    """A library's class or function by its name, and that of a script by what it does too."""
    if thing.__module__ != "__main__" and "<" not in thing.__qualname__:
        return thing.__name__
    if isinstance(thing, type):
        methods = [m for m in vars(thing).values() if isinstance(m, FunctionType)]
        return stable_text(
            (thing.__name__, [inspect.unwrap(method).__code__ for method in methods])
        )
    bound = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
    for cell in thing.__closure__ or ():
        # The variable may not have been assigned yet.
        with suppress(ValueError):
            bound.append(cell.cell_contents)
    return stable_text((thing.__code__, _constants(bound)))


def _arguments(instance: Any) -> dict[str, str]:
    """Those that differ from their defaults, so that a class may gain others."""
    if hasattr(instance, "get_params"):
        given = instance.get_params(deep=False)
    else:
        given = {field.name: getattr(instance, field.name) for field in fields(instance)}
    parameters = inspect.signature(type(instance)).parameters
    defaults = {name: stable_text(parameter.default) for name, parameter in parameters.items()}
    described = {name: stable_text(value) for name, value in given.items()}
    return {name: text for name, text in described.items() if text != defaults.get(name)}


def _constants(values: Iterable[Any]) -> list[Any]:
    """Other state, such as a log or a cache, is likely to differ between two calls."""
    return [value for value in values if isinstance(value, Number | str | np.ndarray)]


def _cells(table: Table) -> list[Any]:
    if not isinstance(table, pd.DataFrame):
        return [table]
    numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
    others = table.iloc[:, ~numeric].to_numpy(object)
    return [
        table.columns.tolist(),
        table.iloc[:, numeric].to_numpy(float, na_value=np.nan),
        np.where(pd.isna(others), np.array(None), others),
    ]


def _array(array: np.ndarray) -> str:
    """Numbers count by value, whatever their width, byte order or layout."""
    if array.dtype.kind in "biuf":
        content: Any = np.ascontiguousarray(array, "<f8").data
    else:
        content = "\0".join(map(str, array.flat)).encode(errors="backslashreplace")
    return f"{array.shape}{hashlib.sha256(content if array.size else b'').hexdigest()}"


def digest_of(thing: Any) -> str:
    """A short hash of `stable_text`."""
    return hashlib.sha256(stable_text(thing).encode()).hexdigest()[:16]
