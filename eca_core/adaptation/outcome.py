"""Makes the record of the adapted model: its members, and what was done."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eca_core.adaptation.candidates import (
    MATCHING,
    MATCHING_COUNTS,
    Candidate,
    Fitted,
    FittedMember,
    Mapped,
    Unchanged,
    mapped_candidates,
)
from eca_core.adaptation.describing import for_new_rows
from eca_core.adaptation.evidence import Evidence
from eca_core.adaptation.judging import Verdict, verdict_of
from eca_core.adaptation.source import SourceModel, reading
from eca_core.adaptation.weighing import MOST_JUDGES, MethodWeighing
from eca_core.model.adaptation import Adaptation
from eca_core.model.features import evenly
from eca_core.model.fitted import FittedModel
from eca_core.model.steps import features_read
from eca_core.numerics import Floats
from eca_core.tables import name_some

# Matching that moves the predictions by less than this share of the labels' spread is not done:
# two batches of samples may well differ by as much.
LEAST_CHANGE = 0.4
CAVEAT = "This is from the new samples that the model was adapted with, each left out in turn."


class Part(NamedTuple):
    """A fitted candidate, and the weight, the slope and the offsets that it has in the blend."""

    method: str
    fitted: Fitted
    weight: float = 1.0
    slope: float = 1.0
    offsets: Floats | float = 0.0


def adapted(
    estimator: Any, source: SourceModel, narrow: SourceModel, evidence: Evidence
) -> FittedModel:
    """The `source` may read more of a signal than the estimator, which is the `narrow` one."""
    new, old = evidence.new, evidence.training
    is_shifted = narrow.finds_shifted(new.matrix, new.specimens)
    if source is not narrow or source.record.profile is None:
        rows = new.paired[new.is_paired] if old is None else old.matrix
        source = source.summed_up(rows) if len(rows) else source
    weighing, verdict = MethodWeighing(source, evidence, is_shifted), Verdict()
    parts = _blend(weighing) if len(weighing.rows) else _match(weighing)
    members, slope, offsets = _merged(parts, source.outputs)
    needed = {name for member in members for name in features_read(member.pipeline)}
    final = narrow if needed <= {*narrow.record.selected_features} else source
    record = _with_members(final.record, members)
    methods = defaultdict[str, float](float)
    for part in parts:
        methods[part.method] += part.weight
    is_changed = methods.keys() != {weighing.alone.method}
    if is_changed and (reach := record.recipe.get("reach")):
        # Each member has a bias of its own on the new instrument, which only their mean has lost.
        rows = new.matrix[evenly(np.arange(len(new)), MOST_JUDGES)]
        reach += Unchanged(replace(final, record=record), "").apart(rows)
        record = replace(record, recipe=record.recipe | {"reach": reach})
    if weighing.has_labels:
        verdict = verdict_of(estimator, weighing, is_changed)
    facts = Adaptation(
        methods=dict(sorted(methods.items(), key=lambda own: -own[1])) if is_changed else {},
        samples=new.count(),
        labelled=new.count(new.is_labelled),
        pairs=new.count(new.is_paired),
        training_rows=0 if old is None else len(old),
        scoring=verdict.scoring or record.run.scoring,
        before=verdict.before,
        after=verdict.after,
        interval=verdict.interval,
        held_out=verdict.held_out,
        cautions=(*evidence.cautions, *_cautions(weighing, methods), *verdict.cautions),
        source=narrow.record.fingerprint,
        earlier=record.adaptation,
        slope=slope,
        offsets=offsets,
        seconds=0.0,
    )
    is_comparable = facts.scoring == record.run.scoring
    record = replace(
        record,
        adaptation=facts,
        corrected_score=verdict.after if is_comparable else None,
        corrected_interval=verdict.interval if is_comparable else None,
        run=replace(record.run, caveat=CAVEAT),
    )
    return for_new_rows(replace(final, record=verdict.applied_to(record)), weighing, is_changed)


def _blend(weighing: MethodWeighing) -> list[Part]:
    evidence, parts, fits = weighing.evidence, [], dict[Candidate, Fitted]()
    matrix, correction = evidence.new.matrix[weighing.rows], weighing.source.corrector.method
    for (candidate, is_corrected, _), weight in zip(
        weighing.options, weighing.weights, strict=True
    ):
        if not weight:
            continue
        if candidate not in fits:
            fits[candidate] = candidate.fit(evidence)
        part = Part(candidate.method, fits[candidate], float(weight))
        if is_corrected:
            (scores,) = candidate.scores([evidence], matrix)
            slope, offsets = weighing.correction(scores, np.arange(len(matrix)))
            method = (
                correction if candidate is weighing.alone else f"{part.method}, with {correction}"
            )
            part = part._replace(method=method, slope=slope, offsets=offsets)
        parts.append(part)
    return parts


def _match(weighing: MethodWeighing) -> list[Part]:
    """Nothing can judge, so the rows are matched if they are shifted and that matters."""
    source, evidence = weighing.source, weighing.evidence
    if source.record.profile is None:
        raise ValueError(
            "This model was saved by a version that kept no mean of its training rows. Give its "
            "training table too, or the targets of some new samples."
        )
    rows, novelty = evidence.new.matrix, source.record.novelty

    def likeness(own: Mapped) -> float:
        return 0 if novelty is None else float(np.median(novelty(own.applied(evidence, rows))))

    matched = mapped_candidates(source, evidence.new) if weighing.is_shifted else ()
    candidate: Candidate = max(matched, key=likeness, default=None) or weighing.alone
    before, after = (own.scores([evidence], rows)[0] for own in (weighing.alone, candidate))
    before, after = map(source.corrector.predictions, (before, after))
    variance = source.corrector.truth(source.record.out_of_fold["label"]).var(axis=0).mean()
    if np.mean((after - before) ** 2) <= LEAST_CHANGE**2 * variance:
        candidate = weighing.alone
    return [Part(candidate.method, candidate.fit(evidence))]


def _merged(parts: list[Part], outputs: int) -> tuple[list[FittedMember], float, tuple[float, ...]]:
    """One ensemble with one correction, since a mean of corrected means is a corrected mean."""
    if len(parts) == 1 and parts[0].slope == 1 and not np.any(parts[0].offsets):
        return parts[0].fitted.members, parts[0].fitted.slope, tuple(parts[0].fitted.offsets)
    members, weights, offsets = {}, Counter[int](), np.zeros(outputs)
    for _, fitted, weight, slope, own in parts:
        offsets += weight * (slope * np.array(fitted.offsets or 0.0) + own)
        for member in fitted.members:
            members[id(member)] = member
            weights[id(member)] += weight * slope * fitted.slope * member.recipe["weight"]
    total = float(sum(weights.values()))
    shares = ((members[key], {"weight": float(own / total)}) for key, own in weights.most_common())
    merged = [FittedMember(m.pipeline, m.recipe | own, m.listing | own) for m, own in shares]
    return merged, total, tuple(offsets.tolist())


def _with_members(record: FittedModel, members: list[FittedMember]) -> FittedModel:
    pipelines, recipes, listings = map(list, zip(*members, strict=True))
    table = pd.DataFrame(listings).assign(weight=[own["weight"] for own in recipes])
    recipe = record.recipe | {"members": recipes}
    table = table.reindex(columns=record.members.columns)
    record = replace(record, pipelines=pipelines, recipe=recipe, members=table)
    return reading(record, record.selected_features)


def _cautions(weighing: MethodWeighing, methods: Iterable[str]) -> list[str]:
    cautions, new = [], weighing.evidence.new
    is_matched = any(own.startswith((MATCHING, MATCHING_COUNTS)) for own in methods)
    if not new.is_paired.any() and (is_matched or not weighing.has_labels):
        cautions.append(
            f"Matching the features assumes a like {weighing.source.corrector.assumption} in the "
            "new samples and the training rows, so that any difference is the instrument's."
        )
    if len(weighing.rows) and weighing.absent:
        cautions.append(
            f"No new sample has the class {name_some(weighing.absent)}, so the labels only chose "
            "among the methods that need none. With samples of every class, they can do more."
        )
    return cautions
