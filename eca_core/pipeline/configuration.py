"""One point of the search."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.stages import JOIN, PRETREAT, SELECT, TRANSFORM, Settings, Stage
from eca_core.pipeline.subsets import Subset


class Configuration(NamedTuple):
    """A whole pipeline: each stage that it uses, in order, with a hashable setting."""

    stages: tuple[tuple[Stage, Any], ...]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """From settings in the pipeline's order. A stage whose setting is None is left out."""
        return cls(tuple(item for item in settings.items() if item[1] is not None))

    @property
    def settings(self) -> dict[Stage, Any]:
        return dict(self.stages)

    def choices(self) -> Iterator[tuple[str, Choice]]:
        """Each plugin, with the name of its step."""
        return (pair for stage, setting in self.stages for pair in stage.choices(setting))

    @property
    def subset(self) -> Subset:
        return self.settings[SELECT]

    @property
    def learner(self) -> Choice:
        return self.stages[-1][1]

    def with_learner(self, choice: Choice) -> Self:
        return type(self)((*self.stages[:-1], (self.stages[-1][0], choice)))

    @property
    def niche(self) -> tuple[str, ...]:
        """What configurations have in common if they make much the same mistakes."""
        settings = self.settings
        features = *settings.get(PRETREAT, ())[-1:], *settings.get(JOIN, ())
        return tuple(choice.name for choice in (*features, settings[TRANSFORM], self.learner))
