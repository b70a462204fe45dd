"""Blocks that overlap in several threads leave the process as it was."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

from eca_core.execution.threads import one_thread
from eca_core.global_state import ignoring_warnings, keeping_warning_filters, limiting_threads


class Caller:
    """A thread that enters and leaves blocks when told to, so that a test sets the order."""

    def __init__(self):
        self.thread, self.blocks = ThreadPoolExecutor(1), ExitStack()

    def call(self, function, *arguments):
        return self.thread.submit(function, *arguments).result()

    def enter(self, block):
        self.call(self.blocks.enter_context, block)

    def leave(self):
        self.call(self.blocks.close)


@pytest.fixture
def callers():
    pair = Caller(), Caller()
    yield pair
    for caller in pair:
        caller.leave()
        caller.thread.shutdown()


@pytest.fixture
def three_blas_threads():
    """The tests' own limit would keep other threads from changing OpenBLAS, so it is set aside."""
    with threadpool_limits(3):
        getattr(OpenBLASController, "clear_controlling_thread", lambda: None)()
        yield


def threads_of(api):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == api}


def warn(text="careful", category=UserWarning):
    warnings.warn(text, category, stacklevel=1)


@pytest.mark.filterwarnings("error")
def test_warnings_are_ignored_only_in_the_threads_that_ask(callers):
    first, second = callers
    before = list(warnings.filters)
    first.enter(ignoring_warnings())
    second.enter(ignoring_warnings())
    first.call(warn)
    with pytest.raises(UserWarning):
        warn()
    first.leave()
    second.call(warn)
    with pytest.raises(UserWarning):
        first.call(warn)
    second.leave()
    assert warnings.filters == before


@pytest.mark.filterwarnings("error")
def test_only_the_category_and_the_message_that_were_named_are_ignored():
    with ignoring_warnings(UserWarning, "care"):
        warn()
        # scikit-learn copies the filters for each task.
        Parallel(1)(delayed(warn)() for _ in range(2))
        with pytest.raises(UserWarning):
            warn("other")
        with pytest.raises(RuntimeWarning):
            warn(category=RuntimeWarning)


def test_filters_that_libraries_leave_behind_are_removed(callers):
    before = list(warnings.filters)
    for caller in callers:
        caller.enter(keeping_warning_filters())
        caller.enter(warnings.catch_warnings(action="ignore"))
    for caller in callers:
        caller.leave()
    assert warnings.filters == before


def test_the_lowest_limit_holds_until_the_last_thread_leaves(callers, three_blas_threads):
    first, second = callers
    openmp = [caller.call(threads_of, "openmp") for caller in callers]
    first.enter(limiting_threads(1))
    second.enter(limiting_threads(2))
    assert threads_of("blas") == {1}
    assert [caller.call(threads_of, "openmp") for caller in callers] == [{1}, {2}]
    first.leave()
    assert threads_of("blas") == {2}
    second.leave()
    assert threads_of("blas") == {3}
    assert [caller.call(threads_of, "openmp") for caller in callers] == openmp


def test_tasks_in_many_threads_leave_everything_as_it_was(three_blas_threads):
    def tasks():
        for number in range(50):
            with one_thread(), ignoring_warnings():
                seen.update(threads_of("blas") if number == 25 else ())

    seen, interval = set(), sys.getswitchinterval()
    before = list(sys.meta_path), list(warnings.filters), {3}
    threads = [threading.Thread(target=tasks) for _ in range(4)]
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == {1}
    assert (sys.meta_path, warnings.filters, threads_of("blas")) == before
