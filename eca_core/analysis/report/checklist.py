"""Which items of the reporting guidelines TRIPOD+AI and DOME a page answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

CHECKLISTS = (
    "Collins et al. (2024). TRIPOD+AI statement: updated guidance for reporting clinical "
    "prediction models that use regression or machine learning methods. BMJ 385.",
    "Walsh et al. (2021). DOME: recommendations for supervised machine learning validation in "
    "biology. Nature Methods 18.",
)


class Item(NamedTuple):
    """A topic with its numbers in each guideline, the page's `answer`, and what is `left`.

    The answer is on the page only if that `needs` is met; see `_MENDS`.
    """

    topic: str
    tripod: str
    dome: str
    answer: str = ""
    left: str = ""
    needs: str = ""


# What to do if the page lacks what an answer needs.
_MENDS = {
    "model": "Include the model in this report.",
    "validation": "Include a nested estimate or an evaluation in this report.",
    "evaluation": "If there are test data, include their evaluation.",
    "batches": "Give the sites or subgroups as batches to the estimate or the evaluation.",
    "comparison": "Include a study, which tests the search against tuned baselines.",
    "explanation": "Include an explanation of the model.",
}

ITEMS = (
    Item(
        "Purpose",
        "1, 2, 3a–c, 4",
        "",
        left="The question, the intended users, and what is already known.",
    ),
    Item(
        "Origin of the data",
        "5a–b, 6a–c, 20a–b",
        "1.1",
        left="Where, when and how the samples were chosen, and which were left out.",
    ),
    Item(
        "Target and features",
        "8a–c, 9a–c",
        "",
        left="How each was measured, by whom, and whether blind. Any features dropped beforehand.",
    ),
    Item(
        "Sample size",
        "10, 21",
        "1.2",
        "The methods count the rows, features and classes.",
        "Why that is enough.",
    ),
    Item(
        "Preparation and missing values",
        "7, 11, 12b",
        "2.3",
        "The methods name every step, and any imputation.",
        "Whatever was done before the table was given, and why cells are missing.",
        "model",
    ),
    Item(
        "Splits",
        "12a",
        "1.2, 1.3, 4.1",
        "The methods say which rows were held out, and whether groups were given.",
        "Whether the rows, or the groups, are truly independent.",
    ),
    Item(
        "Building the model",
        "12c",
        "2.1, 2.2, 2.4–2.7, 3.3",
        "The search, its limits and time, the chosen features, hyperparameters and ensemble.",
        "Why this method was chosen, and the time of a prediction.",
        "model",
    ),
    Item(
        "Output, class weights and calibration",
        "13, 15",
        "3.2",
        "The methods give the output, and any weights, calibration and threshold.",
        "Why any threshold suits the use.",
        "model",
    ),
    Item(
        "Performance",
        "12e, 23a",
        "4.2, 4.4",
        "Metrics with intervals, and plots, on held-out rows.",
        "Why these metrics matter, and any measure of practical benefit.",
        "validation",
    ),
    Item(
        "Sites and subgroups",
        "12d, 14, 23b",
        "",
        "Metrics within each batch.",
        "What was done about fairness.",
        "batches",
    ),
    Item(
        "Test data",
        "12f–g, 16, 20c, 24",
        "",
        "The model was applied unchanged.",
        "How the test data differ from the training data.",
        "evaluation",
    ),
    Item(
        "Comparison",
        "12e",
        "4.3",
        "The scores of baselines on the same splits.",
        "How published methods compare.",
        "comparison",
    ),
    Item(
        "Interpretability",
        "",
        "3.1",
        "Which features matter, and in which direction.",
        "Whether that is plausible.",
        "explanation",
    ),
    Item(
        "Availability",
        "18e–f, 22",
        "1.4, 2.8, 3.4, 4.5",
        "The seed and the versions.",
        "Where to get the data, the code and the model's file.",
    ),
    Item(
        "Ethics and funding",
        "17, 18a–d, 19",
        "",
        left="Approval, consent, funding, conflicts, protocol, registration, public involvement.",
    ),
    Item(
        "Discussion",
        "25, 26, 27a–c",
        "",
        left="What the results mean, their limits, and how the model would be used.",
    ),
)


def checklist(kinds: Sequence[str], results: Sequence[Any]) -> list[Item]:
    """The items for a page of these results; none if no model is described or measured on it."""
    met = {"", *kinds}
    if not met & {"model", "estimate", "evaluation"}:
        return []
    for kind, result in zip(kinds, results, strict=True):
        if kind in ("estimate", "evaluation"):
            met |= {"validation", *["batches"] * ("batch" in result.predictions)}
        if kind == "model" and len(result.record_.baselines):
            met.add("comparison")
        if kind == "study" and result.runs["variant"].str.startswith("baseline").any():
            met.add("comparison")
    return [
        item
        if item.needs in met
        else item._replace(answer="", left=f"{_MENDS[item.needs]} {item.left}")
        for item in ITEMS
    ]
