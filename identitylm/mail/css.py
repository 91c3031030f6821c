"""Whether styled text can be seen as it reads.

Mail programs differ in which style rules they obey, so a property may have several values, and text
counts as seen only if it is seen under all of them. A property that is not known to be harmless
makes text doubtful: a list of harmful ones could never be complete.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from identitylm.mail import colors
from identitylm.mail.colors import BLACK, DARK, WHITE, Color

Declarations = tuple[tuple[str, tuple[str | None, ...]], ...]
"""Each property with the values that it may have. None stands for "not set"."""

_HARMLESS = re.compile(
    r"mso-(?!hide)|font-(?:weight|style|variant-(?:lig|caps|num|east|alt|emoji)|kerning|optical|feature|variation|stretch)"
    r"|text-(?:align|wrap|autospace|justify|size-adjust|rendering|underline$)|(?:word|line)-break"
    r"|text-decoration-(?:style|color|skip)|(?:word|overflow)-wrap|max-width"
    r"|orphans|widows|caret-color|cursor|clear|page|break-|tab-stops|box-sizing|table-layout"
    r"|border-(?:collapse|spacing|.*color|.*style|.*radius)|list-style-position|hyphens|user-select"
    r"|background-(?:position|size|repeat|attachment|origin)|scrollbar|layout-grid"
    r"|-(?:webkit|moz|ms|khtml|apple)-(?:text-size-adjust|nbsp-mode|line-break|font-smoothing|tap)"
    r"|--(?!darkcolor)"
)
_NEUTRAL = {
    "none",
    "normal",
    "initial",
    "auto",
    "inherit",
    "unset",
    "0",
    "0px",
    "static",
    "visible",
}
_NEUTRAL |= {"baseline", "currentcolor"}
# A doubtful value of one of these can put one box over another.
_OUT_OF_FLOW = re.compile(
    r"position|top|left|right|bottom|inset.*|margin.*|(?:-\w+-)?transform|translate|scale|rotate"
    r"|.*shadow|outline.*|offset.*|all|content|animation.*|.*filter|border-image.*|list-style.*|<dialog>|<noscript>"
)
_PIXELS = {"px": 1, "": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_FONT_SHARES = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_LENGTH = re.compile(r"([-+]?\d*\.?\d+)([a-z]*|%)")
_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "0.83em", "larger": "1.2em"}
_PICTURE_FONT = re.compile(
    r"dings|dingbat|(?<![a-z])(?<!ui )symbol\b|marlett|blank|barcode|redacted"
)
_FLOW = {"block", "inline", "list-item", "table", "table-cell", "table-row"}
SMALLEST, _LARGEST = 6, 100
_LEFTMOST, _RIGHTMOST = -8, 600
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
    indent: float = 0
    removed: bool = False
    struck: bool = False
    keeps_lines: bool = False
    right_to_left: bool = False
    turned: bool = False
    """Its direction changes inside a line."""
    dark: bool = False
    inked: bool = False
    painted: bool = False
    """These three: a dark scheme may apply, a colour was set, a background was set."""
    doubt: str = ""
    # These two are about one element, and are not inherited.
    block: bool = False
    overlay: str = ""


@lru_cache(maxsize=4096)
def appearance(style: Style) -> tuple[bool, str]:
    """Return whether text in this style is hidden, and otherwise any reason for doubt."""
    pairs = list(product(style.colors, style.backgrounds))
    if style.dark and style.inked != style.painted:
        # In a dark scheme, whichever of the two was left to the browser is the other way round.
        pairs += [(ink, DARK) if style.inked else (WHITE, paper) for ink, paper in pairs]
    legible = [colors.is_legible(*pair) for pair in pairs]
    if style.removed or style.sizes[1] < SMALLEST or not any(legible):
        return True, ""
    if not all(legible):
        return False, "color"
    if not _LEFTMOST <= style.indent <= _RIGHTMOST:
        return False, "margin"
    return False, "font-size" if style.sizes[0] < SMALLEST else style.doubt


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
    crowded = max(len(inks), len(papers)) > _MOST_COLORS
    return Style(
        colors=first.colors if crowded else inks,
        backgrounds=first.backgrounds if crowded else papers,
        sizes=(min(s.sizes[0] for s in outcomes), max(s.sizes[1] for s in outcomes)),
        indent=min(style.indent for style in outcomes),
        removed=all(style.removed for style in outcomes),
        struck=any(style.struck for style in outcomes),
        keeps_lines=first.keeps_lines,
        right_to_left=any(style.right_to_left for style in outcomes),
        turned=any(style.turned for style in outcomes),
        dark=any(style.dark for style in outcomes),
        inked=any(style.inked for style in outcomes),
        painted=all(style.painted for style in outcomes),
        doubt=name if split or crowded else max(style.doubt for style in outcomes),
        block=first.block,
        overlay=max(style.overlay for style in outcomes),
    )


def is_harmless(name: str) -> bool:
    return bool(_HARMLESS.match(name))


def _apply(style: Style, inherited: Style, name: str, value: str) -> Style:
    try:
        return _changed(style, inherited, name, value)
    except ValueError:
        if _OUT_OF_FLOW.fullmatch(name):
            return replace(style, overlay=name)
        return replace(style, doubt=name)


def _changed(style: Style, inherited: Style, name: str, value: str) -> Style:
    """Raises ValueError for whatever may change how text reads, or is not understood."""
    words = value.split()
    match name, value:
        case ("display", "none") | ("opacity", "0") | ("visibility", "hidden" | "collapse"):
            return replace(style, removed=True)
        case "visibility", "visible" if style.removed:
            # It shows again inside a hidden parent, which the view has left out.
            return replace(style, removed=False, doubt=name)
        case "display", _ if value in _FLOW:
            return replace(style, block=not value.startswith("inline"))
        case "color", "inherit" | "unset" | "currentcolor":
            return replace(style, colors=inherited.colors)
        case "color", _:
            return replace(style, colors=frozenset([colors.parse(value)]), inked=True)
        case "background-color", _ if value not in _NEUTRAL - {"currentcolor"}:
            papers = (colors.over(colors.parse(value), paper) for paper in style.backgrounds)
            return replace(
                style,
                backgrounds=frozenset(papers),
                painted=style.painted or value != "transparent",
            )
        case "font-size", _ if value not in _NEUTRAL - {"0", "0px"}:
            least, most = (_pixels(_SIZES.get(value, value), size) for size in inherited.sizes)
            _require(most <= _LARGEST)
            return replace(style, sizes=(least, most))
        case "text-decoration" | "text-decoration-line", _:
            _require(not any(map(_LENGTH.fullmatch, words)) and "var(" not in value)
            return replace(style, struck=style.struck or "line-through" in value)
        case "white-space" | "white-space-collapse", _:
            return replace(style, keeps_lines=value.startswith(("pre", "break")))
        case "direction", _:
            turned = not style.block and (value != "ltr") != style.right_to_left
            return replace(style, right_to_left=value != "ltr", turned=style.turned or turned)
        case "color-scheme", _:
            return replace(style, dark=style.dark or "dark" in value)
        case _ if name.startswith(("margin", "padding", "border", "text-indent")):
            return _spaced(style, name, words)
    _require(_is_plain(name, value, style))
    return style


def _is_plain(name: str, value: str, style: Style) -> bool:
    size = style.sizes[0]
    match name:
        case "opacity":
            return float(value) >= 1
        case "font-family":
            return not _PICTURE_FONT.search(value) and "var(" not in value
        case "line-height" if value not in _NEUTRAL - {"0", "0px"}:
            return _pixels(value + "em" * value[-1].isdigit(), size) >= 0.7 * size
        case "letter-spacing" | "word-spacing" if value not in _NEUTRAL:
            return abs(_pixels(value, size)) <= 0.08 * size
        case "height" | "max-height" | "font-size-adjust":
            return value in ("auto", "none", "100%", "initial", "inherit")
        case "width" | "min-width" | "min-height" if (
            value not in _NEUTRAL and "content" not in value
        ):
            return _pixels(value, size, _WIDEST) <= _WIDEST
        case "width" | "min-width" | "min-height":
            return True
        case "box-shadow" if value not in _NEUTRAL:
            reach = [_pixels(word, size) for word in value.split() if _LENGTH.fullmatch(word)]
            return "var(" not in value and "calc(" not in value and sum(map(abs, reach)) <= 8
        case "font-variant":
            return value in ("normal", "small-caps", "inherit", "initial")
        case "vertical-align":
            return value == "baseline" or (style.block and value in ("top", "middle", "bottom"))
        case "list-style" | "list-style-type":
            return value in ("disc", "circle", "square", "decimal", "initial", "none", "inherit")
        case "unicode-bidi":
            return value in ("normal", "embed", "isolate")
        case "position":
            return value in ("static", "relative")
    return value in _NEUTRAL


def _spaced(style: Style, name: str, words: list[str]) -> Style:
    """Margins, padding and borders are layout, unless they push words apart, away or over."""
    _require(not re.search(r"(?<!rgb)(?<!rgba)\(", "".join(words)))
    known = [word for word in words if not name.startswith("border") or _LENGTH.fullmatch(word)]
    lengths = [0 if word in _NEUTRAL else _pixels(word, style.sizes[1], 800) for word in known]
    if not lengths or (name == "text-indent" and not style.block):
        return style
    side = name.partition("-")[2].removesuffix("-width")
    if side in ("", "width"):
        top, right, bottom, left = (lengths[n] for n in _SIDES[min(len(lengths), 4)])
    else:
        _require(side in _SIDE_NAMES)
        top, right, bottom, left = (lengths[0] * (n == _SIDE_NAMES[side]) for n in range(4))
    if min(top, bottom) < 0 or (not style.block and (max(top, bottom) > 4 or min(left, right) < 0)):
        return replace(style, overlay=name)
    if abs(right) > (_RIGHTMOST if style.block else 3) or (not style.block and left > 3):
        return replace(style, doubt=name)
    return replace(style, indent=style.indent + left * style.block)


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
