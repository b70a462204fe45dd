import weakref
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca_core.numerics import shared, sharing
from eca_core.numerics.sharing import ENTRY_BYTES, Cache, frozen

MEGABYTE = 2**20


@shared
def times(X, factor=2):
    return X * np.asarray(factor)


@dataclass(eq=False)
class Holder:
    content: object


@pytest.fixture
def cache():
    cache = Cache(MEGABYTE)
    with cache.active():
        yield cache


def test_a_repeated_call_gives_the_same_read_only_array(cache):
    X = frozen(np.ones(3))
    assert times(X) is times(X)
    with pytest.raises(ValueError, match="read-only"):
        times(X)[0] = 0


def test_a_shared_result_is_shared_onwards(cache):
    X = frozen(np.ones(3))
    assert times(times(X)) is times(times(X))


def test_nothing_is_shared_once_the_cache_is_left():
    X = frozen(np.ones(3))
    with Cache(MEGABYTE).active():
        inside = times(X)
    assert times(X) is not inside and times(X).flags.writeable


def test_a_writable_array_is_read_afresh(cache):
    X = np.ones(3)
    times(X)
    X += 1
    assert times(X).tolist() == [4, 4, 4]
    assert cache.used == 0


def test_an_unhashable_argument_is_passed_through(cache):
    X, factors = frozen(np.ones(2)), [1, 2]
    times(X, factors)
    factors.reverse()
    assert times(X, factors).tolist() == [2, 1]


def test_an_array_at_the_address_of_a_dead_one_gets_its_own_result(cache):
    addresses = set()
    for value in range(100):
        X = frozen(np.full(1, value))
        addresses.add(id(X))
        assert times(X)[0] == 2 * value
        del X
    assert len(addresses) < 100


def test_calls_that_only_look_alike_are_kept_apart(cache):
    echo = shared(lambda *args, **kwargs: repr((args, kwargs)))
    answers = [echo(1), echo(1.0), echo(True), echo(a=1), echo(b=1), echo("a", 1), shared(str)(1)]
    assert len(set(answers)) == len(answers)


def test_a_failure_is_not_remembered(cache):
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 5) == 5


class TestAFullCache:
    @pytest.fixture
    def get(self, monkeypatch):
        """Asks a cache with room for five results. Returns whether this one was computed."""
        cache, spent = Cache(5 * ENTRY_BYTES), []
        monkeypatch.setattr(sharing, "time", SimpleNamespace(perf_counter=lambda: sum(spent)))

        def get(key, seconds=1):
            before = len(spent)
            cache.get(key, lambda: spent.append(seconds))
            return len(spent) > before

        return get

    def test_keeps_what_is_dear_and_what_is_often_used(self, get):
        get("dear", 20)
        for key in [*20 * ["popular"], *range(10)]:
            get(key)
        assert [get(key) for key in ("dear", "popular", 0)] == [False, False, True]

    def test_drops_a_dear_result_in_the_end(self, get):
        get("dear", 20)
        for key in range(200):
            get(key)
        assert get("dear")


def test_an_array_that_several_results_hold_counts_once(cache):
    array = np.zeros(1000)
    for key in range(3):
        cache.get(key, lambda: array)
    assert cache.used == 3 * ENTRY_BYTES + 8000


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 40_000)), min_size=20))
def test_the_arrays_kept_alive_fit_the_capacity(requests):
    cache, made = Cache(MEGABYTE), []
    for key, size in requests:
        made.append(weakref.ref(cache.get(key, lambda size=size: np.empty(size))))
        alive = {id(ref()): ref().nbytes for ref in made if ref() is not None}
        assert sum(alive.values()) <= cache.used <= MEGABYTE


@pytest.mark.parametrize(
    "wrap",
    [lambda a: a[:1], lambda a: (a, a), lambda a: [{"a": a}], Holder, np.ndarray.tobytes],
    ids=["view", "twice", "nested", "attribute", "bytes"],
)
def test_an_array_counts_once_and_whole_wherever_it_is_held(cache, wrap):
    cache.get(0, lambda: wrap(np.zeros(1000)))
    assert cache.used == ENTRY_BYTES + 8000


def test_an_array_held_by_an_argument_counts(cache):
    shared(id)(Holder(np.zeros(1000)))
    assert cache.used == ENTRY_BYTES + 8000


def test_a_huge_result_evicts_nothing(cache):
    small = cache.get("small", lambda: np.zeros(1))
    cache.get("huge", lambda: np.zeros(MEGABYTE))
    assert cache.get("small", list) is small
