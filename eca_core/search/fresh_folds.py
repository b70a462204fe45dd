"""With few rows and time to spare, the finalists are judged again on folds that are new to them."""

from collections import deque

from eca_core.search.budget.clock import finite
from eca_core.search.ensemble.selection import Weighing
from eca_core.search.evaluation.tasks import evaluate_afresh
from eca_core.search.loop import Search
from eca_core.search.trials import CrossValidation, Status, Trial


def judge_afresh(selection: Weighing, search: Search) -> Weighing:
    """The selection by fresh folds or, if time runs out too soon, the same one."""
    pool, schedule, problem = search.pool, search.schedule, selection.problem.refolded
    if problem is None:
        return selection
    waiting, running = deque(dict.fromkeys([*selection.members, *selection.finalists])), 0
    judged: dict[Trial, CrossValidation] = {}
    try:
        while (waiting or running) and schedule.search_left > 0:
            while waiting and running < max(pool.slots, 1):
                trial, (give_up, kill) = waiting.popleft(), schedule.limits()
                pool.submit(
                    trial, evaluate_afresh, trial.configuration, give_up, timeout=finite(kill)
                )
                running += 1
            for outcome in pool.collect(finite(schedule.search_left + schedule.grace)):
                running -= 1
                if outcome.value and outcome.value.status is Status.OK:
                    judged[outcome.key] = outcome.value
    finally:
        if running:
            pool.cancel()
    if not judged.keys() >= selection.members.keys():
        return selection
    return selection.on(problem, judged)
