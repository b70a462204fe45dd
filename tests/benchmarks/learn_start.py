"""Learns the starting pipelines and the priors from stored predictions, and writes their file.

    python tests/benchmarks/learn_start.py STORE [--write KIND...]

For each kind and size of table, it adds the pipeline that lowers the ensemble's test loss most for
each second that it takes, as auto-sklearn 2 does (Feurer et al., 2022). It prints how the result
does on tables that were left out of the learning. ``store_predictions.py`` makes the STORE.
"""

import argparse
import json
from collections import Counter, defaultdict
from dataclasses import asdict, fields
from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
from pipelines import pipelines_for
from stored import read_store

from eca_core.pipeline.scope import Starter
from eca_core.pipeline.stages import PRETREAT
from eca_core.registry import list_plugins
from eca_core.registry.grammar import parse_choice, parse_item
from eca_core.search.space.start import BEFORE_BASELINES, KINDS, SIZES, opening_order

# After the first few, several starters are added at a time, which is quicker.
MOST_STARTERS, ONE_BY_ONE, AT_A_TIME = 80, 12, 4
# Added to each pipeline's seconds, so that a trifling gain is not chosen for being free.
OVERHEAD = 0.5
# How much a table counts if its size differs, and if its kind does.
OTHER_SIZE, OTHER_KIND = 0.6, 0.12
LEAST_SHARE = 0.005
BUDGETS, PARTS = (1, 3, 8), 3


def relevance(table, group):
    (task, kind, size), (own_task, own_kind, own_size) = group.split(), table.group.split()
    factor = (1 if kind == own_kind else OTHER_KIND) * (1 if size == own_size else OTHER_SIZE)
    return factor * (task == own_task)


def candidates_of(group):
    task, kind, _ = group.split()
    return pipelines_for(task, "table" if kind == "wide" else kind, kind != "table")


def learn_starters(tables, group):
    candidates, chosen = candidates_of(group), []
    tables = [(table, weight) for table in tables if (weight := relevance(table, group))]
    places = [np.array([table.index.get(s, -1) for s in candidates]) for table, _ in tables]
    baselines = opening_order(*_task_and_structure(group), [])
    while len(chosen) < min(MOST_STARTERS, len(candidates) - len(baselines)):
        # The baselines run in any case, but only the first of them runs before the first starters.
        running = opening_order(*_task_and_structure(group), chosen)
        running = running if len(chosen) >= BEFORE_BASELINES else [baselines[0], *chosen]
        gains, seconds, weights = np.zeros((3, len(candidates)))
        for (table, weight), place in zip(tables, places, strict=True):
            gain, cost = table.additions([table.index[s] for s in running if s in table.index])
            known = weight * (place >= 0)
            gains, seconds, weights = (
                gains + known * gain[place],
                seconds + known * cost[place],
                weights + known,
            )
        # One table's worth of weight shrinks the gains that rest on little evidence.
        merit = gains / (weights + 1) / (seconds / np.maximum(weights, 1e-9) + OVERHEAD)
        merit[[s in running or s in baselines for s in candidates]] = -np.inf
        best = np.argsort(-merit)[: 1 if len(chosen) < ONE_BY_ONE else AT_A_TIME]
        chosen += [candidates[index] for index in best if np.isfinite(merit[index])]
    return chosen


def learn_priors(tables, group):
    """Each plugin's share of the ensembles' weight, and the settings of it that had most."""
    task, candidates = group.split()[0], set(candidates_of(group))
    learner = "classifier" if task == "classification" else "regressor"
    shares, settings = defaultdict(Counter), defaultdict(Counter)
    for table in tables:
        if weight := relevance(table, group):
            for starter, own in zip(table.starters, table.weights(), strict=True):
                if starter in candidates:
                    for slot, item in _items(starter, learner).items():
                        name = item and parse_item(item)[0]
                        shares[slot][name] += weight * own
                        settings[name][item] += weight * own
    shares["pretreatment"] = sum((shares.pop(slot) for slot in PRETREAT.slots), Counter())
    priors = {
        slot: {
            name: round(float(own / counts.total()), 3)
            for name, own in counts.most_common()
            if own > LEAST_SHARE * counts.total()
        }
        for slot, counts in shares.items()
    }
    defaults = {
        name: parse_item(items.most_common(1)[0][0])[1] for name, items in settings.items() if name
    }
    for params in defaults.values():
        params.pop("n_components", None)
    return priors, {name: params for name, params in sorted(defaults.items()) if params}


def _items(starter, learner):
    chain = [*parse_choice(starter.pretreatments), "", "", ""]
    steps = {"preprocessor": starter.preprocessor, "transform": starter.transform}
    return dict(zip(PRETREAT.slots, chain, strict=False)) | steps | {learner: starter.learner}


def _task_and_structure(group):
    task, kind, _ = group.split()
    return task, "table" if kind == "wide" else kind


def left_out_scores(tables):
    """Each table's scores with starters that were learned without it, and with two yardsticks."""
    names, rows = sorted({table.name for table in tables}), []
    for part in range(PARTS):
        held = [table for table in tables if table.name in names[part::PARTS]]
        rest = [table for table in tables if table.name not in names[part::PARTS]]
        learned = {group: learn_starters(rest, group) for group in {table.group for table in held}}
        for table in held:
            key = _task_and_structure(table.group)
            ways = {"baselines": (opening_order(*key, []), np.inf), "all": (table.starters, np.inf)}
            order = opening_order(*key, learned[table.group])
            ways |= {f"learned, {budget} s": (order, budget) for budget in BUDGETS}
            for way, (starters, budget) in ways.items():
                scores = table.ensemble_scores(table.within(starters, budget))
                rows.append((key[0], table.name, way, *scores))
    return pd.DataFrame(rows, columns=["task", "table", "way", "error", "brier"])


def as_json(tables, kinds, present):
    """The data file, with a line for each pipeline and group. Other kinds stay as at `present`."""
    usual, numbers, groups = {field.name: field.default for field in fields(Starter)}, {}, []
    for group in map(" ".join, product(("classification", "regression"), KINDS, SIZES)):
        data = dict(present["groups"][group])
        starters = [Starter(**present["pipelines"][number]) for number in data["starters"]]
        if group.split()[1] in kinds:
            starters = learn_starters(tables, group)
            data["priors"], data["defaults"] = learn_priors(tables, group)
        data["starters"] = [numbers.setdefault(s, len(numbers)) for s in starters]
        groups.append(f"{json.dumps(group)}: {json.dumps(data)}")
    pipelines = [json.dumps({k: v for k, v in asdict(s).items() if v != usual[k]}) for s in numbers]
    plugins = sorted({p.name for p in list_plugins() if p.distribution == "eca-automl"})
    return '{{"plugins": {},\n"pipelines": [\n{}\n],\n"groups": {{\n{}\n}}}}\n'.format(
        json.dumps(plugins), ",\n".join(pipelines), ",\n".join(groups)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--write", nargs="+", choices=KINDS, help="Write these kinds' start.")
    options = parser.parse_args()
    tables = read_store(options.store)
    if options.write:
        file = files("eca_core.search.space").joinpath("start.json")
        file.write_text(as_json(tables, options.write, json.loads(file.read_text())))
    else:
        scores = left_out_scores(tables).groupby(["task", "way", "table"]).mean()
        change = (
            scores - scores.xs("all", level="way").reindex(scores.index.droplevel("way")).to_numpy()
        )
        print(scores.groupby(["task", "way"]).mean().round(2))
        print(
            "Change from all pipelines:",
            change.groupby(["task", "way"]).agg(["mean", "sem"]).round(2),
            sep="\n",
        )
