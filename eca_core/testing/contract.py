"""Runs every check on every case, and describes the failures."""

import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import config_context

from eca_core.arguments import in_one_line
from eca_core.global_state import ignoring_warnings
from eca_core.registry import Kind, resolve_portfolio
from eca_core.registry.declared import BASES, tasks_of
from eca_core.testing.cases import cases_for
from eca_core.testing.checks import CHECKS, check_declarations, declarations
from eca_core.testing.expecting import Check, CheckFailedError
from eca_core.testing.readers import reader_errors
from eca_core.testing.runs import CaseRun


@dataclass(frozen=True)
class Failure:
    """A check that a plugin failed, at the first case that showed it.

    Attributes
    ----------
    check : str
        The check's name, such as "seeding".
    problem : str
        What was seen.
    case : str
        The hyperparameters and the table.
    mend : str
        What to change.
    """

    check: str
    problem: str
    case: str
    mend: str

    def __str__(self) -> str:
        return f"{self.check}: {self.problem}\n  With: {self.case}\n  Fix: {self.mend}"


def check_plugin(
    plugin: Any,
    *,
    samples: int = 3,
    random_state: int = 0,
    files: Iterable[str | PathLike[str]] = (),
) -> None:
    """Assert that a plugin keeps the contract. The arguments are those of `find_failures`.

    Raises
    ------
    AssertionError
        Lists every failure, and how to fix it.

    Examples
    --------
    >>> from eca_core import get_plugin
    >>> check_plugin(get_plugin("transform", "pca"))
    """
    __tracebackhide__ = True
    if failures := find_failures(plugin, samples=samples, random_state=random_state, files=files):
        name = _class_of(plugin).__name__
        raise AssertionError("\n\n".join([f"{name} breaks the contract.", *map(str, failures)]))


def find_failures(
    plugin: Any,
    *,
    samples: int = 3,
    random_state: int = 0,
    files: Iterable[str | PathLike[str]] = (),
) -> list[Failure]:
    """Try a plugin on small tables: its defaults, the corners of its space, and points inside.

    Parameters
    ----------
    plugin : class or instance of Preprocessor, FeatureTransform, Classifier, Regressor or Reader
        What is set on an instance stays fixed, as in a portfolio.
    samples : int, default=3
        How many points to draw from inside the space.
    random_state : int, default=0
        Seeds those points and the tables.
    files : list of paths, optional
        For a reader, files of its format to try it on.

    Returns
    -------
    list of Failure
        At most one for each check; empty if the plugin keeps the contract.
    """
    kind, cls = _kind_of(plugin), _class_of(plugin)
    if kind == "reader":
        with ignoring_warnings():
            errors = list(reader_errors(plugin, map(Path, files)))
        return list({e[0].name: _failure(*e, cls) for e in errors}.values())
    try:
        check_declarations(cls() if plugin is cls else plugin)
        # A plugin that never sees the target needs only one kind of it.
        tasks = tasks_of(plugin) if getattr(plugin, "supervised", False) else tasks_of(plugin)[:1]
        members = {task: resolve_portfolio(kind, [plugin], task=task)[0] for task in tasks}
    except (Exception, SystemExit) as error:
        return [_failure(declarations, error, "the defaults", cls)]

    failures: dict[str, Failure] = {}
    with config_context(transform_output="default"), ignoring_warnings(), np.errstate(all="ignore"):
        for task, member in members.items():
            cases = cases_for(member, task, samples, np.random.default_rng(random_state))
            for position, case in enumerate(cases):
                for check, problem in _errors(CaseRun(member, case), is_first=position == 0):
                    failures.setdefault(check.name, _failure(check, problem, str(case), cls))
    return list(failures.values())


def _errors(run: CaseRun, is_first: bool) -> Iterator[tuple[Check, BaseException]]:
    for check in CHECKS:
        try:
            if is_first or not check.once:
                check.verify(run)
        except (Exception, SystemExit) as error:
            yield check, error
            if check.blocking:
                return


def _class_of(plugin: Any) -> type:
    return plugin if isinstance(plugin, type) else type(plugin)


def _kind_of(plugin: Any) -> Kind:
    for kind, base in BASES.items():
        if issubclass(_class_of(plugin), base):
            return kind
    raise TypeError(
        f"{plugin!r} is no plugin. Give a subclass of Preprocessor, FeatureTransform, Classifier "
        "or Regressor, or an instance of one; get_plugin(kind, name) finds an installed one."
    )


def _failure(check: Check, error: BaseException, case: str, cls: type) -> Failure:
    problem = str(error) if isinstance(error, CheckFailedError) else in_one_line(error)
    package = cls.__module__.partition(".")[0]
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return Failure(check.name, problem + "".join(places[-1:]), case, check.advice)
