"""Colour names, and the forms in which lamps take and report colours."""

import colorsys

Rgb = tuple[int, int, int]

COLORS: dict[str, Rgb] = {
    "white": (255, 255, 255),
    "red": (255, 0, 0),
    "orange": (255, 128, 0),
    "amber": (255, 175, 0),
    "gold": (255, 210, 0),
    "yellow": (255, 255, 0),
    "lime": (150, 255, 0),
    "green": (0, 255, 0),
    "teal": (0, 255, 160),
    "turquoise": (64, 255, 225),
    "cyan": (0, 255, 255),
    "blue": (0, 0, 255),
    "indigo": (75, 0, 255),
    "purple": (160, 0, 255),
    "violet": (195, 90, 255),
    "lavender": (205, 170, 255),
    "magenta": (255, 0, 255),
    "pink": (255, 105, 180),
    "peach": (255, 185, 140),
}
HUE_TOLERANCE = 30  # degrees; a lamp reports the nearest colour that it can make


def nearest_name(rgb: Rgb) -> str:
    """Brightness plays no part."""
    scaled = [255 * part / max(*rgb, 1) for part in rgb]
    return min(COLORS, key=lambda name: sum((a - b) ** 2 for a, b in zip(COLORS[name], scaled, strict=True)))


def alike(one: str, other: str) -> bool:
    if one == other or one not in COLORS or other not in COLORS or "white" in (one, other):
        return one == other
    apart = abs(to_hs(COLORS[one])[0] - to_hs(COLORS[other])[0])
    return min(apart, 360 - apart) <= HUE_TOLERANCE


def to_hs(rgb: Rgb) -> tuple[float, float]:
    """Hue in degrees and saturation in percent."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*(part / 255 for part in rgb))
    return round(hue * 360, 1), round(saturation * 100, 1)


def from_hs(hue: float, saturation: float) -> Rgb:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue / 360 % 1, saturation / 100, 1))
    return red, green, blue
