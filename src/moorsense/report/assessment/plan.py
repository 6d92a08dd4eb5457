"""Draw the mooring from above, with north or the bow up, as the parts of an SVG."""

import cmath
import math
from typing import Any

import numpy as np
import scipy

from moorsense.floater.description import Floater

_SHADES = {0.25: "#7fb9dc", 0.5: "#0072b2", 0.8: "#e69f00", 1.0: "#d55e00", math.inf: "#8b0a1e"}
"""The colour up to each utilisation. The steps are this project's own, and come from no standard."""
_RADIUS = 330.0
"""The distance of the furthest anchor from the centre, in SVG units. It leaves room for labels within the 450 shown."""
_LABEL_SPACING = 66.0
"""The least distance between two lines' labels, in SVG units: about the width of "100 %"."""


def shade(utilisation: float | None) -> str:
    """Return the colour of a line with this utilisation, or grey if it is not assessed."""
    return "#9aa5b1" if utilisation is None else next(colour for most, colour in _SHADES.items() if utilisation <= most)


def colour_key() -> dict[str, str]:
    """Return the colour of each class of utilisation, by its name."""
    classes = zip([0, *_SHADES], _SHADES, strict=False)
    key = {f"{100 * low:g} to {100 * high:g} %" if low < 1 else "over 100 %": shade(high) for low, high in classes}
    return key | {"not assessed": shade(None)}


def upright(floater: Floater, x: Any, y: Any) -> Any:
    """Turn body axes [m] into complex positions whose real part is to the right, and imaginary part up."""
    return (x + 1j * y) * 1j * cmath.exp(-1j * (floater.heading or 0))


def _spread(angles: np.ndarray, least: float) -> np.ndarray:
    """Push angles [rad] apart until neighbours are at least `least` from each other."""
    order = np.argsort(angles)
    sorted_angles, least = angles[order], min(least, math.tau / len(angles))
    for _ in range(200):
        lack = (least - np.diff(sorted_angles, append=sorted_angles[0] + math.tau)).clip(min=0) / 2
        sorted_angles = sorted_angles - lack + np.roll(lack, 1)
    return sorted_angles[np.argsort(order)]


def plan_view(floater: Floater) -> dict[str, Any]:
    """Lay out the lines, their labels, the hull and a scale bar. Points are (x, y) in SVG units, with y down."""
    lines = floater.mooring.lines
    fairleads, anchors = (
        np.array([upright(floater, *getattr(line, end)[:2]) for line in lines]) for end in ("fairlead", "anchor")
    )
    scale = _RADIUS / max(np.abs(anchors).max(), np.abs(fairleads).max(), 1e-9)
    labels = (_RADIUS + 70) * np.exp(1j * _spread(np.angle(anchors), _LABEL_SPACING / (_RADIUS + 70)))
    rim = (scale * fairleads[:, np.newaxis] + 7 * np.exp(1j * np.linspace(0, math.tau, 9)[1:])).ravel()

    def point(z: complex) -> tuple[float, float]:
        return round(z.real, 1), round(-z.imag, 1)

    bar = 10 ** math.floor(math.log10(0.6 * _RADIUS / scale))
    return {
        "lines": [
            {"fairlead": point(scale * f), "anchor": point(scale * a), "label": point(at)}
            for f, a, at in zip(fairleads.tolist(), anchors.tolist(), labels.tolist(), strict=True)
        ],
        "hull": [
            point(z) for z in rim[scipy.spatial.ConvexHull(np.column_stack([rim.real, rim.imag])).vertices].tolist()
        ],
        "up": "bow" if floater.heading is None else "north",
        "scale": float(scale),
        "bar": {"metres": f"{bar:g}", "length": round(bar * scale, 1)},
    }
