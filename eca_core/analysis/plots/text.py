"""Text in plots: shortened, never parsed as mathematics, and set in a font that has it."""

import functools
import math
import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from matplotlib import font_manager, rcParams

NAME_WIDTH = 24

# matplotlib's font of placeholders, which has a glyph for every character.
LAST_RESORT = "Last Resort"


def shorten(name: Any, width: int = NAME_WIDTH) -> str:
    """A name on one line, at most `width` letters wide. Names differ at their ends, which stay."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    if width_of(text) <= width:
        return text
    head, tail = _start(text, width // 2), _start(text[::-1], (width - 1) // 2)
    return f"{head}…{tail[::-1]}"


def width_of(text: str) -> int:
    """In letters, of which an East Asian character takes two."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def percent(share: float) -> str:
    """In whole per cent, which say none or all only if that is so."""
    text = f"{share:.0%}"
    is_exact = math.isclose(share, round(share))
    return text if is_exact else {"0%": "<1%", "100%": ">99%"}.get(text, text)


def literal_text(texts: Iterable[str]) -> dict[str, Any]:
    """The properties of a `Text` with which it shows any of `texts` as written."""
    fallbacks = {family for c in set("".join(texts)) if (family := _fallback_for(c))}
    families = [*rcParams["font.family"], *sorted(fallbacks, key=_preference)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _start(text: str, width: int) -> str:
    return text[: sum(end <= width for end in accumulate(map(width_of, text)))]


@functools.cache
def _fallback_for(character: str) -> str | None:
    """An installed family that has the character, if the user's font may lack it."""
    if character.isascii():
        return None
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: _preference(font.name)):
        is_regular = font.style == "normal" and font.weight == 400
        if is_regular and font_manager.get_font(font.fname).get_char_index(ord(character)):
            return font.name
    return None


def _preference(family: str) -> tuple[bool, bool, str]:
    return family != "DejaVu Sans", family.startswith(LAST_RESORT), family
