"""An argument of a plugin, stated once: its default, what a search tries, and its limits."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import field
from inspect import Parameter, Signature, get_annotations, signature
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, TypeVar, cast, dataclass_transform

from sklearn.base import BaseEstimator

from eca_core.evolution import Categorical, Variable

T = TypeVar("T")

_COMPARISONS = {
    "of at least": operator.ge,
    "above": operator.gt,
    "at most": operator.le,
    "below": operator.lt,
}
# As text too, for modules that postpone their annotations.
_WHOLE = (int, int | None, "int", "int | None")


def argument(
    default: T,
    search: Variable | None = None,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> T:
    """State an argument of a plugin, as the value of an annotated field of its class.

    The constructor, `space` and the check before each fit follow from these fields.

    Parameters
    ----------
    default : object
    search : Real, Integer, Categorical or Boolean, optional
        What a search tries. A user may go beyond it, except that text must be one of its choices.
    least, above, most, below : float, optional
        The limits. With any, the value must be a finite number, and whole if the field is an
        ``int``. None is allowed if it is the default.

    Examples
    --------
    >>> from eca_core import Integer, Regressor
    >>> class Trimmed(Regressor):
    ...     n_dropped: int = argument(1, Integer(0, 5), least=0)
    >>> Trimmed.space
    {'n_dropped': Integer(low=0, high=5, log=False)}
    """
    bounds = zip(_COMPARISONS, (least, above, most, below), strict=True)
    limits = {words: bound for words, bound in bounds if bound is not None}
    return cast(T, Argument(default, search, limits))


class Argument(NamedTuple):
    """What `argument` states, and whether its field is annotated as a whole number."""

    default: Any
    search: Variable | None
    limits: Mapping[str, float]
    whole: bool = False

    def unmet(self, value: Any, search: Variable | None) -> str | None:
        """What `value` should be instead, in words, or None if it is allowed."""
        choices = search.choices if isinstance(search, Categorical) else ()
        if not self.limits:
            is_free = not (choices and isinstance(self.default, str))
            return None if is_free or value in choices else f"one of {search}"
        words = [choice for choice in choices if isinstance(choice, str)]
        if value is self.default or (value in words if isinstance(value, str) else self._in(value)):
            return None
        limits = " and ".join(f"{how} {bound:g}" for how, bound in self.limits.items())
        number = f"a {'whole' if self.whole else 'finite'} number {limits}"
        return " or ".join([*map(repr, words), number])

    def _in(self, value: Any) -> bool:
        if not isinstance(value, Integral if self.whole else Real) or isinstance(value, bool):
            return False
        holds = (_COMPARISONS[how](value, bound) for how, bound in self.limits.items())
        return math.isfinite(value) and all(holds)


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
class Configurable(BaseEstimator):
    """Writes the `__init__` and the `space` that a class with `argument` fields would need.

    Inherited arguments come first and keep their places, and `random_state` comes last. What a
    class writes itself is left as it is.
    """

    space: ClassVar[Mapping[str, Variable]] = {}
    _stated: ClassVar[Mapping[str, Argument]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not (own := {k: v for k, v in vars(cls).items() if isinstance(v, Argument)}):
            return
        stated, space, parameters = _inherited(cls)
        for name, given in own.items():
            delattr(cls, name)
            annotation = get_annotations(cls).get(name, type(given.default))
            stated[name] = given._replace(whole=annotation in _WHOLE)
            space[name] = given.search
            parameters[name] = Parameter(
                name, Parameter.POSITIONAL_OR_KEYWORD, default=given.default, annotation=annotation
            )
        cls._stated = stated
        if "space" not in vars(cls):
            cls.space = {name: search for name, search in space.items() if search is not None}
        if "__init__" not in vars(cls):
            ordered = sorted(parameters.values(), key=lambda p: p.name == "random_state")
            cls.__init__ = _constructor(cls, ordered)  # type: ignore[method-assign]

    def check_arguments(self, **values: Any) -> None:
        """Raise a ValueError if an argument is beyond its limits, or would be with these values."""
        values = vars(self) | values
        for name, stated in self._stated.items():
            search = self.space.get(name, stated.search)
            if name in values and (wanted := stated.unmet(values[name], search)):
                raise ValueError(
                    f"{type(self).__name__}'s {name} must be {wanted}, not {values[name]!r}."
                )


def _inherited(cls: type[Any]) -> tuple[dict[str, Argument], dict[str, Any], dict[str, Parameter]]:
    """The stated arguments, the space and the constructor's parameters of a class's bases."""
    stated: dict[str, Argument] = {}
    space: dict[str, Any] = {}
    parameters = {}
    bases: tuple[Any, ...] = cls.__bases__
    for base in reversed(bases):
        stated |= getattr(base, "_stated", {})
        space |= getattr(base, "space", {})
        if base.__init__ is object.__init__:  # It takes nothing, and is slow to inspect.
            continue
        for parameter in list(signature(base.__init__).parameters.values())[1:]:
            if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
                parameters[parameter.name] = parameter.replace(kind=Parameter.POSITIONAL_OR_KEYWORD)
    return stated, space, parameters


def _constructor(cls: type, parameters: list[Parameter]) -> Callable[..., None]:
    takes = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *parameters])
    defaults = {parameter.name: parameter.default for parameter in parameters}

    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        _, *given = takes.bind(self, *args, **kwargs).arguments.items()
        for name, value in (defaults | dict(given)).items():
            setattr(self, name, value)

    __init__.__signature__ = takes  # type: ignore[attr-defined]
    __init__.__qualname__ = f"{cls.__qualname__}.__init__"
    return __init__
