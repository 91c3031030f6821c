"""CSS colours, and whether one can be read on another."""

from tinycss2 import color3

Color = tuple[float, float, float, float]
BLACK: Color = (0, 0, 0, 1)
WHITE: Color = (1, 1, 1, 1)
DARK: Color = (0.07, 0.07, 0.07, 1)

SYSTEM = {"windowtext": BLACK, "canvastext": BLACK, "initial": BLACK, "window": WHITE}
# As a contrast ratio of WCAG 2. Light grey small print has about 1.6.
_LEAST_CONTRAST = 1.4


def parse(value: str) -> Color:
    """Raises ValueError for a colour that is not plain sRGB."""
    parsed = SYSTEM.get(value) or color3.parse_color(value)
    if not isinstance(parsed, tuple):
        raise ValueError(value)
    red, green, blue, alpha = (min(max(part, 0), 1) for part in parsed)
    return red, green, blue, alpha


def over(top: Color, below: Color) -> Color:
    red, green, blue = (top[n] * top[3] + below[n] * (1 - top[3]) for n in range(3))
    return red, green, blue, 1


def is_legible(ink: Color, paper: Color) -> bool:
    dark, light = sorted([_luminance(over(ink, paper)), _luminance(paper)])
    return (light + 0.05) / (dark + 0.05) >= _LEAST_CONTRAST


def _luminance(color: Color) -> float:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color[:3]]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])
