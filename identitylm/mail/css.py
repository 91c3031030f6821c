"""What each CSS property does to the style of text.

A property that is not known to be harmless makes text doubtful: a list of harmful ones could never
be complete.
"""

import math
import re
from dataclasses import replace
from functools import lru_cache

from identitylm.mail import boxes, colors
from identitylm.mail.css_values import NEUTRAL, Declarations, lengths_in, pixels, require
from identitylm.mail.style import MOST_COLORS, SMALLEST, Style, any_of

_HARMLESS = re.compile(
    r"mso-(?!hide)|font-(?:weight|style|variant-(?:lig|caps|num|east|alt|emoji)|kerning|optical|stretch)"
    r"|text-(?:align|wrap|autospace|justify|size-adjust|rendering|underline$)|(?:word|line)-break"
    r"|text-decoration-(?:style|color|skip)|(?:word|overflow)-wrap"
    r"|orphans|widows|caret-color|cursor|clear|page|break-|tab-stops|box-sizing"
    r"|border-(?:collapse|.*color)|list-style-position|hyphens|user-select"
    r"|background-(?:position|size|repeat|attachment|origin)|scrollbar|layout-grid"
    r"|-(?:webkit|moz|ms|khtml|apple)-(?:text-size-adjust|nbsp-mode|line-break|font-smoothing|tap)"
    r"|--(?!darkcolor)"
)
_NOTHING_AT_ZERO = re.compile(
    r"(?=.*stroke).*+|outline.*|top|left|right|bottom|z-index|border-image.*"
)
# A doubtful value of one of these stays in its own box. Any other may put one box over another.
_CONFINED = re.compile(
    r"color|background.*|font(?!-size-adjust).*|opacity|overflow.*|clip.*|display|float|visibility|numbering"
    r"|(?:m..-)?(?:width|height)|vertical-align|unicode-bidi|white-space.*|table-layout|mso-hide"
    r"|text-(?:transform|overflow|underline-position)|-webkit-text-fill-color|z-index"
    r"|object-.*|flex.*|align-.*|justify-.*|gap|transition.*|behavior|-ms-.*|<(?!dialog|noscript).*"
)
RAISED, TYPEFACE = "<sup>", "font-family"
_SIZES = {"xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18"}
_SIZES |= {"x-large": "24", "xx-large": "32", "smaller": "0.83em", "larger": "1.2em"}
_PICTURE_FONT = re.compile(
    r"dings|dingbat|(?<![a-z])(?<!ui )symbol\b|marlett|blank|barcode|redacted"
)
_COLLAPSING = {("white-space", "normal"), ("white-space", "nowrap")}
_COLLAPSING |= {("white-space-collapse", "collapse")}
_LARGEST, _WIDEST, _ROUNDEST = 100, 1000, 12
# Lengths depend on the first three, and the last hangs in the space that margins leave.
_ORDER = {"font-size": -1, "display": -1, "direction": -1, "text-indent": 1}


@lru_cache(maxsize=4096)
def styled(parent: Style, block: bool, declarations: Declarations) -> Style:
    inherited = replace(parent, block=block, overlay="", edge=0)
    style = inherited = boxes.entered(inherited, declarations)
    for name, values in sorted(declarations, key=lambda declared: _ORDER.get(declared[0], 0)):
        outcomes = [style if v is None else _apply(style, inherited, name, v) for v in values]
        style = outcomes[0] if len(set(outcomes)) == 1 else any_of(outcomes, name)
    return boxes.settled(style, inherited, declarations)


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
            require(value in boxes.FLOW)
            return replace(style, block=value != "inline")
        case "overflow" | "overflow-x" | "overflow-y" | "overflow-inline", "auto":
            return replace(style, scrolls=True)
        case "vertical-align", "super":
            return style.doubting(RAISED)
        case "color", "inherit" | "unset" | "currentcolor":
            return replace(style, colors=inherited.colors)
        case "color", _:
            return replace(style, colors=frozenset([colors.parse(value)]), inked=True)
        case "background-color", _ if value not in NEUTRAL - {"currentcolor"}:
            papers = (colors.over(colors.parse(value), paper) for paper in style.backgrounds)
            require(len(style.behind) <= 2 * MOST_COLORS)
            return replace(
                style,
                backgrounds=frozenset(papers),
                behind=style.behind | style.backgrounds,
                painted=style.painted or value != "transparent",
            )
        case "font-size", _ if value not in NEUTRAL:
            least, most = (pixels(_SIZES.get(value, value), size) for size in inherited.sizes)
            require(most <= _LARGEST)
            # A browser may reject the value, and keep a size that cannot be read.
            least = min(least, inherited.sizes[0]) if inherited.sizes[0] < SMALLEST else least
            return replace(style, sizes=(least, most))
        case "line-height", _ if value not in NEUTRAL:
            leading = pixels(value + "em" * value[-1].isdigit(), style.sizes[0])
            if value[-1].isdigit() and float(value) >= 1:
                return replace(style, leading=math.inf, spacing=float(value))
            return replace(style, leading=leading)
        case "line-height", "normal":
            return replace(style, leading=math.inf, spacing=math.inf)
        case "width" | "max-width", _ if value not in NEUTRAL and "content" not in value:
            width = pixels(value, style.sizes[0], max(inherited.room, 1))
            require(name == "max-width" or width <= _WIDEST)
            boxed = style.block or style.doubts
            return replace(style, room=min(style.room, width)) if boxed else style
        case "letter-spacing" | "word-spacing", _ if value not in NEUTRAL:
            share = pixels(value, style.sizes[0]) / max(style.sizes[0], 1)
            require(share <= 1)
            style = replace(style, squeeze=max(style.squeeze, -pixels(value, style.sizes[1])))
            return style if abs(share) <= 0.08 else style.doubting(name)
        case "list-style" | "list-style-type", _:
            require(value in ("disc", "circle", "square", "decimal", "initial", "none", "inherit"))
            return replace(style, markers=style.markers | {value})
        case "text-decoration" | "text-decoration-line", _:
            require(not lengths_in(value))
            return replace(style, struck=style.struck or "line-through" in value)
        case "white-space" | "white-space-collapse", _:
            keeps = value.startswith(("pre", "break"))
            resets = (name, value) in _COLLAPSING
            return replace(style, keeps_lines=keeps or (style.keeps_lines and not resets))
        case "direction", _:
            turned = not style.block and (value != "ltr") != style.right_to_left
            style = style if value == "ltr" else replace(style, indent=min(style.indent, 0))
            return replace(style, right_to_left=value != "ltr", turned=style.turned or turned)
        case "color-scheme", _:
            return replace(style, dark=style.dark or "dark" in value)
        case _ if name.endswith("radius"):
            slight = all(re.fullmatch(r"[\d.]+(?:px)?", word) for word in words)
            slight = slight and all(pixels(word, 0) <= _ROUNDEST for word in words)
            return style if slight or value in NEUTRAL else replace(style, loose=True)
        case _ if name.startswith(("margin", "padding", "border", "text-indent")):
            return boxes.spaced(style, inherited, name, value)
    require(_is_plain(name, value, style))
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
            keyword = value in NEUTRAL or "content" in value
            return keyword or pixels(value, size, _WIDEST) <= _WIDEST
        case "all":
            return False
        case "font-variant":
            return value in ("normal", "small-caps", "inherit", "initial")
        case "vertical-align":
            return value == "baseline" or (style.block and value in ("top", "middle", "bottom"))
        case "unicode-bidi":
            return value in ("normal", "embed", "isolate")
        case "position":
            return value in ("static", "relative")
    return value in NEUTRAL or (value in ("0", "0px") and bool(_NOTHING_AT_ZERO.fullmatch(name)))
