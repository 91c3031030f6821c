"""Whether styled text can be seen as it reads.

Mail programs differ in which style rules they obey, so a property may have several values, and text
counts as seen only if it is seen under all of them. A property that is not known to be harmless
makes text doubtful: a list of harmful ones could never be complete.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from identitylm.mail import colors
from identitylm.mail.colors import BLACK, DARK, WHITE, Color

Declarations = tuple[tuple[str, tuple[str | None, ...]], ...]
"""Each property with the values that it may have. None stands for "not set"."""

_HARMLESS = re.compile(
    r"mso-(?!hide)|font-(?:weight|style|variant-(?:lig|caps|num|east|alt|emoji)|kerning|optical|stretch)"
    r"|text-(?:align|wrap|autospace|justify|size-adjust|rendering|underline$)|(?:word|line)-break"
    r"|text-decoration-(?:style|color|skip)|(?:word|overflow)-wrap"
    r"|orphans|widows|caret-color|cursor|clear|page|break-|tab-stops|box-sizing"
    r"|border-(?:collapse|.*color|.*style)|list-style-position|hyphens|user-select"
    r"|background-(?:position|size|repeat|attachment|origin)|scrollbar|layout-grid"
    r"|-(?:webkit|moz|ms|khtml|apple)-(?:text-size-adjust|nbsp-mode|line-break|font-smoothing|tap)"
    r"|--(?!darkcolor)"
)
_NEUTRAL = {"none", "normal", "initial", "auto", "inherit", "unset", "static", "visible"}
_NEUTRAL |= {"baseline", "currentcolor"}
_NOTHING_AT_ZERO = re.compile(r".*stroke.*|outline.*|top|left|right|bottom|z-index|border-image.*")
# A doubtful value of one of these stays in its own box. Any other may put one box over another.
_CONFINED = re.compile(
    r"color|background.*|font(?!-size-adjust).*|opacity|overflow.*|clip.*|display|float|visibility|numbering"
    r"|(?:m..-)?(?:width|height)|vertical-align|unicode-bidi|white-space.*|table-layout|mso-hide"
    r"|text-(?:transform|overflow|underline-position)|-webkit-text-fill-color|z-index"
    r"|object-.*|flex.*|align-.*|justify-.*|gap|transition.*|behavior|-ms-.*|<(?!dialog|noscript).*"
)
RAISED, TYPEFACE = "<sup>", "font-family"
_PIXELS = {"px": 1, "": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_FONT_SHARES = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_LENGTH = re.compile(r"([-+]?\d*\.?\d+)([a-z]*|%)")
_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "0.83em", "larger": "1.2em"}
_PICTURE_FONT = re.compile(
    r"dings|dingbat|(?<![a-z])(?<!ui )symbol\b|marlett|blank|barcode|redacted"
)
_COLLAPSING = {("white-space", "normal"), ("white-space", "nowrap")}
_COLLAPSING |= {("white-space-collapse", "collapse")}
_FLOW = {"block", "inline", "table"}
SMALLEST, _LARGEST = 6, 100
_LEFTMOST = -2
_NARROWEST, _NARROW, _PAGE = 100, 500, 700
_MOST_OVERHANG = 12
_ROUNDEST = 12
_WIDEST = 1000
_MOST_COLORS = 8
# Which of one to four values is the top, right, bottom and left one.
_SIDES = {1: (0, 0, 0, 0), 2: (0, 1, 0, 1), 3: (0, 1, 2, 1), 4: (0, 1, 2, 3)}
_SIDE_NAMES = {"top": 0, "block-start": 0, "right": 1, "inline-end": 1, "bottom": 2, "block-end": 2}
_SIDE_NAMES |= {"left": 3, "inline-start": 3, "indent": 3}


@dataclass(frozen=True)
class Style:
    colors: frozenset[Color] = frozenset([BLACK])
    backgrounds: frozenset[Color] = frozenset([WHITE])
    sizes: tuple[float, float] = (16, 16)
    """The least and the most that the font's size may be, in pixels."""
    leading: float = math.inf
    """The height of a line, if it does not grow with the font."""
    indent: float = 0
    room: float = _PAGE
    """These two: the least that there may be to the left of the text, and for the text itself."""
    behind: frozenset[Color] = frozenset()
    loose: bool = False
    """These two: the backgrounds of outer boxes, and whether text may stray on to them."""
    scrolls: bool = False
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
    # These two are about one element, and are not inherited.
    block: bool = False
    overlay: str = ""

    def doubting(self, name: str) -> "Style":
        return replace(self, doubts=self.doubts | {name})

    @property
    def overhangs(self) -> bool:
        """Whether letters are so much taller than their line that they reach into the next."""
        return self.sizes[1] - self.leading > _MOST_OVERHANG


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
        "width": style.room < _NARROWEST,
        "overflow": style.scrolls and style.room < _NARROW,
        "font-size": style.sizes[0] < SMALLEST,
        "line-height": style.leading < 0.7 * style.sizes[0],
    }
    return False, style.doubts | {name for name, found in faults.items() if found}


@lru_cache(maxsize=4096)
def styled(parent: Style, block: bool, declarations: Declarations) -> Style:
    inherited = style = replace(parent, block=block, overlay="")
    # The font's size and the kind of box come first, because lengths depend on them.
    for name, values in sorted(declarations, key=lambda d: d[0] not in ("font-size", "display")):
        outcomes = [style if v is None else _apply(style, inherited, name, v) for v in values]
        style = outcomes[0] if len(set(outcomes)) == 1 else _any_of(outcomes, name)
    return style


def _any_of(outcomes: list[Style], name: str) -> Style:
    first = outcomes[0]
    inks = frozenset().union(*(style.colors for style in outcomes))
    papers = frozenset().union(*(style.backgrounds for style in outcomes))
    split = any((s.removed, s.block) != (first.removed, first.block) for s in outcomes)
    behind = frozenset().union(*(style.behind for style in outcomes))
    crowded = max(len(inks), len(papers)) > _MOST_COLORS
    doubts = frozenset().union(*(style.doubts for style in outcomes))
    return Style(
        colors=first.colors if crowded else inks,
        backgrounds=first.backgrounds if crowded else papers,
        sizes=(min(s.sizes[0] for s in outcomes), max(s.sizes[1] for s in outcomes)),
        leading=min(style.leading for style in outcomes),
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


def cramped(style: Style, parent: Style) -> str:
    """Name what may make a box too small for its content, which then runs over what follows."""
    if style.room < _NARROWEST <= parent.room:
        return "width"
    return min({"height", "max-height", "table-layout"} & style.doubts - parent.doubts, default="")


def is_harmless(name: str) -> bool:
    return bool(_HARMLESS.match(name))


def _apply(style: Style, inherited: Style, name: str, value: str) -> Style:
    try:
        return _changed(style, inherited, name, value)
    except ValueError:
        if name in ("font", "font-size"):
            style = replace(style, sizes=(style.sizes[0], _WIDEST))
        return style.doubting(name) if _CONFINED.fullmatch(name) else replace(style, overlay=name)


def _changed(style: Style, inherited: Style, name: str, value: str) -> Style:
    """Raises ValueError for whatever may change how text reads, or is not understood."""
    words = value.split()
    if name in ("color", "background-color") and value in colors.SYSTEM:
        style = replace(style, themed=True)
    match name, value:
        case "display", "none":
            return replace(style, removed=True)
        case ("opacity", "0") | ("visibility", "hidden" | "collapse"):
            return replace(style, unpainted=True).doubting(name)
        case "display", _:
            _require(value in _FLOW)
            return replace(style, block=value != "inline")
        case "overflow" | "overflow-x" | "overflow-y" | "overflow-inline", "auto":
            return replace(style, scrolls=True)
        case "vertical-align", "super":
            return style.doubting(RAISED)
        case "color", "inherit" | "unset" | "currentcolor":
            return replace(style, colors=inherited.colors)
        case "color", _:
            return replace(style, colors=frozenset([colors.parse(value)]), inked=True)
        case "background-color", _ if value not in _NEUTRAL - {"currentcolor"}:
            papers = (colors.over(colors.parse(value), paper) for paper in style.backgrounds)
            _require(len(style.behind) <= 2 * _MOST_COLORS)
            return replace(
                style,
                backgrounds=frozenset(papers),
                behind=style.behind | style.backgrounds,
                painted=style.painted or value != "transparent",
            )
        case "font-size", _ if value not in _NEUTRAL:
            least, most = (_pixels(_SIZES.get(value, value), size) for size in inherited.sizes)
            _require(most <= _LARGEST)
            # A browser may reject the value, and keep a size that cannot be read.
            least = min(least, inherited.sizes[0]) if inherited.sizes[0] < SMALLEST else least
            return replace(style, sizes=(least, most))
        case "line-height", _ if value not in _NEUTRAL:
            leading = _pixels(value + "em" * value[-1].isdigit(), style.sizes[0])
            grows = value[-1].isdigit() and leading >= style.sizes[0]
            return replace(style, leading=math.inf if grows else leading)
        case "line-height", "normal":
            return replace(style, leading=math.inf)
        case "width" | "max-width", _ if value not in _NEUTRAL and "content" not in value:
            width = _pixels(value, style.sizes[0], max(inherited.room, 1))
            _require(name == "max-width" or width <= _WIDEST)
            boxed = style.block or style.doubts
            return replace(style, room=min(style.room, width)) if boxed else style
        case "letter-spacing" | "word-spacing", _ if value not in _NEUTRAL:
            # Letters that are pulled back far enough land on the words before them.
            share = _pixels(value, style.sizes[0]) / max(style.sizes[0], 1)
            _require(-0.2 <= share <= 1)
            return style if abs(share) <= 0.08 else style.doubting(name)
        case "list-style" | "list-style-type", _:
            _require(value in ("disc", "circle", "square", "decimal", "initial", "none", "inherit"))
            return replace(style, markers=style.markers | {value})
        case "text-decoration" | "text-decoration-line", _:
            _require(not any(map(_LENGTH.fullmatch, words)) and "var(" not in value)
            return replace(style, struck=style.struck or "line-through" in value)
        case "white-space" | "white-space-collapse", _:
            keeps = value.startswith(("pre", "break"))
            resets = (name, value) in _COLLAPSING
            return replace(style, keeps_lines=keeps or (style.keeps_lines and not resets))
        case "direction", _:
            turned = not style.block and (value != "ltr") != style.right_to_left
            return replace(style, right_to_left=value != "ltr", turned=style.turned or turned)
        case "color-scheme", _:
            return replace(style, dark=style.dark or "dark" in value)
        case _ if name.endswith("radius"):
            slight = all(re.fullmatch(r"[\d.]+(?:px)?", word) for word in words)
            slight = slight and all(_pixels(word, 0) <= _ROUNDEST for word in words)
            return style if slight or value in _NEUTRAL else replace(style, loose=True)
        case _ if name.startswith(("margin", "padding", "border", "text-indent")):
            return _spaced(style, inherited, name, words)
    _require(_is_plain(name, value, style))
    return style


def _is_plain(name: str, value: str, style: Style) -> bool:
    size = style.sizes[0]
    match name:
        case "opacity":
            return float(value) >= 1
        case "font-family":
            return not _PICTURE_FONT.search(value) and "var(" not in value
        case "height" | "max-height" | "font-size-adjust":
            return value in ("auto", "none", "100%", "initial", "inherit")
        case "width" | "max-width" | "min-width" | "min-height":
            keyword = value in _NEUTRAL or "content" in value
            return keyword or _pixels(value, size, _WIDEST) <= _WIDEST
        case "all":
            return False
        case "box-shadow" if value not in _NEUTRAL:
            reach = [_pixels(word, size) for word in value.split() if _LENGTH.fullmatch(word)]
            return "var(" not in value and "calc(" not in value and sum(map(abs, reach)) <= 8
        case "font-variant":
            return value in ("normal", "small-caps", "inherit", "initial")
        case "vertical-align":
            return value == "baseline" or (style.block and value in ("top", "middle", "bottom"))
        case "unicode-bidi":
            return value in ("normal", "embed", "isolate")
        case "position":
            return value in ("static", "relative")
    return value in _NEUTRAL or (value in ("0", "0px") and bool(_NOTHING_AT_ZERO.fullmatch(name)))


def _spaced(style: Style, inherited: Style, name: str, words: list[str]) -> Style:
    """Margins, padding and borders are layout, unless they push words apart, away or over."""
    _require(not re.search(r"(?<!rgb)(?<!rgba)\(", "".join(words)))
    known = [word for word in words if not name.startswith("border") or _LENGTH.fullmatch(word)]
    lengths = [0 if word in _NEUTRAL else _pixels(word, style.sizes[1], 800) for word in known]
    if not lengths:
        return style
    side = name.partition("-")[2].removesuffix("-width")
    if side in ("", "width", "spacing"):
        top, right, bottom, left = (lengths[n] for n in _SIDES[min(len(lengths), 4)])
    else:
        _require(side in _SIDE_NAMES)
        top, right, bottom, left = (lengths[0] * (n == _SIDE_NAMES[side]) for n in range(4))
    # Both of these are inherited, and so reach the blocks inside an inline box.
    block = style.block or name in ("text-indent", "border-spacing")
    shifts = min(left, right) < 0 or max(left, right) > _NARROWEST
    if min(top, bottom) < 0 or (not block and (max(top, bottom) > 4 or shifts)):
        return replace(style, overlay=name)
    if max(top, bottom) > _PAGE or right < -_MOST_OVERHANG or (not block and max(left, right) > 3):
        return style.doubting(name)
    if not block:
        return style
    # Only a margin is sure to make space for what hangs to the left, and a later one undoes it.
    indent = style.indent + (left if name == "margin-left" else min(left, 0))
    if name in ("margin", "margin-inline-start"):
        indent = min(indent, inherited.indent + left)
    room = style.room - max(left, 0) - max(right, 0)
    return replace(style, indent=indent, room=room, loose=style.loose or min(left, right) < 0)


def _pixels(value: str, font_size: float, width: float | None = None) -> float:
    length = _LENGTH.fullmatch(value)
    if not length or length[2] not in _PIXELS | _FONT_SHARES:
        raise ValueError(value)
    number, unit = float(length[1]), length[2]
    if unit in _PIXELS:
        return number * _PIXELS[unit]
    return number * _FONT_SHARES[unit] * (width if unit == "%" and width else font_size)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
