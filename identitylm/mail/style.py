"""Whether styled text can be seen as it reads.

Mail programs differ in which style rules they obey, so a property may have several values, and text
counts as seen only if it is seen under all of them.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from identitylm.mail import colors, limits
from identitylm.mail.colors import BLACK, DARK, WHITE, Color

SMALLEST = 6
NARROWEST, _NARROW, PAGE = 100, 500, 700
MOST_COLORS = 8
_LEFTMOST = -2


@dataclass(frozen=True)
class Style:
    colors: frozenset[Color] = frozenset([BLACK])
    backgrounds: frozenset[Color] = frozenset([WHITE])
    sizes: tuple[float, float] = (16, 16)
    """The least and the most that the font's size may be, in pixels."""
    leading: float = math.inf
    spacing: float = math.inf
    """These two: the height of a line, in pixels or else as a multiple of the font's size."""
    squeeze: float = 0
    """How far each letter or word may be pulled back."""
    indent: float = 0
    room: float = PAGE
    """These two: the least that there may be to the left of the text, and for the text itself."""
    behind: frozenset[Color] = frozenset()
    loose: bool = False
    """These two: the backgrounds of outer boxes, and whether text may stray on to them."""
    scrolls: bool = False
    beside: bool = False
    """Other text may stand to the left or right of its box."""
    hangs: bool = False
    """The first line of each block starts left of the others."""
    markers: frozenset[str] = frozenset()
    removed: bool = False
    unpainted: bool = False
    struck: bool = False
    keeps_lines: bool = False
    right_to_left: bool = False
    turned: bool = False
    """Its direction changes inside a line."""
    dark: bool = False
    inked: bool = False
    painted: bool = False
    """These three: a dark scheme may apply, a colour was set, a background was set."""
    themed: bool = False
    """A system colour was named, which a dark scheme turns round."""
    doubts: frozenset[str] = frozenset()
    # The rest is about one element, and is not inherited.
    block: bool = False
    edge: float = 0
    """How far an inline box's padding and border stand above or below its text."""
    overlay: str = ""

    def doubting(self, name: str) -> "Style":
        limits.check(len(self.doubts), limits.MAX_DOUBTS, "unusual styles on one element")
        return replace(self, doubts=self.doubts | {name})


@lru_cache(maxsize=4096)
def appearance(style: Style) -> tuple[bool, frozenset[str]]:
    """Return whether text in this style is hidden, and otherwise any reasons for doubt."""
    strays = style.loose or style.room < _NARROW
    pairs = list(product(style.colors, style.backgrounds | (style.behind if strays else set())))
    if style.dark and style.inked != style.painted:
        # In a dark scheme, whichever of the two was left to the browser is the other way round.
        pairs += [(ink, DARK) if style.inked else (WHITE, paper) for ink, paper in pairs]
    legible = [colors.is_legible(*pair) for pair in pairs]
    if style.removed or style.unpainted or style.sizes[1] < SMALLEST or not any(legible):
        return True, frozenset()
    faults = {
        "color": not all(legible) or (style.dark and style.themed),
        "margin": style.indent < _LEFTMOST,
        "width": style.room < NARROWEST,
        "overflow": style.scrolls and strays,
        "font-size": style.sizes[0] < SMALLEST,
        "line-height": style.leading < 0.7 * style.sizes[0],
    }
    return False, style.doubts | {name for name, found in faults.items() if found}


def any_of(outcomes: list[Style], name: str) -> Style:
    first = outcomes[0]
    inks = frozenset().union(*(style.colors for style in outcomes))
    papers = frozenset().union(*(style.backgrounds for style in outcomes))
    split = any((s.removed, s.block) != (first.removed, first.block) for s in outcomes)
    behind = frozenset().union(*(style.behind for style in outcomes))
    crowded = max(len(inks), len(papers)) > MOST_COLORS
    doubts = frozenset().union(*(style.doubts for style in outcomes))
    return Style(
        colors=first.colors if crowded else inks,
        backgrounds=first.backgrounds if crowded else papers,
        sizes=(min(s.sizes[0] for s in outcomes), max(s.sizes[1] for s in outcomes)),
        leading=min(style.leading for style in outcomes),
        spacing=min(style.spacing for style in outcomes),
        squeeze=max(style.squeeze for style in outcomes),
        beside=first.beside,
        hangs=any(style.hangs for style in outcomes),
        edge=max(style.edge for style in outcomes),
        room=min(style.room for style in outcomes),
        behind=first.behind if crowded else behind,
        loose=any(style.loose for style in outcomes),
        scrolls=any(style.scrolls for style in outcomes),
        markers=frozenset().union(*(style.markers for style in outcomes)),
        unpainted=all(style.unpainted for style in outcomes),
        indent=min(style.indent for style in outcomes),
        removed=all(style.removed for style in outcomes),
        struck=any(style.struck for style in outcomes),
        keeps_lines=any(style.keeps_lines for style in outcomes),
        right_to_left=any(style.right_to_left for style in outcomes),
        turned=any(style.turned for style in outcomes),
        dark=any(style.dark for style in outcomes),
        themed=any(style.themed for style in outcomes),
        inked=any(style.inked for style in outcomes),
        painted=all(style.painted for style in outcomes),
        doubts=doubts | {name} if split or crowded else doubts,
        block=first.block,
        overlay=max(style.overlay for style in outcomes),
    )
