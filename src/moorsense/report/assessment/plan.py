"""The mooring from above, with north or the bow up, as the parts of an SVG drawing."""

import cmath
import math
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from moorsense.floater.description import Floater

SHADES = ((0.25, "#7fb9dc"), (0.5, "#0072b2"), (0.8, "#e69f00"), (1.0, "#d55e00"), (math.inf, "#8b0a1e"))
"""The colour up to each utilisation."""
UNKNOWN = "#9aa5b1"
_REACH, _LABEL_APART = 330.0, 66.0  # of the drawing's 500 to each side


def shade(utilisation: float | None) -> str:
    return UNKNOWN if utilisation is None else next(colour for most, colour in SHADES if utilisation <= most)


def upright(floater: Floater, x: Any, y: Any) -> Any:
    """Complex, to the right and up, from body axes."""
    return (x + 1j * y) * 1j * cmath.exp(-1j * (floater.heading or 0))


def _spread(angles: np.ndarray, least: float) -> np.ndarray:
    """Pushed apart until neighbours are at least so far from each other."""
    order = np.argsort(angles)
    sorted_angles, least = angles[order], min(least, math.tau / len(angles))
    for _ in range(200):
        lack = (least - np.diff(sorted_angles, append=sorted_angles[0] + math.tau)).clip(min=0) / 2
        sorted_angles = sorted_angles - lack + np.roll(lack, 1)
    return sorted_angles[np.argsort(order)]


def plan_view(floater: Floater) -> dict[str, Any]:
    """Points are (x, y) in an SVG's own axes, with y down."""
    lines = floater.mooring.lines
    fairleads, anchors = (
        np.array([upright(floater, *getattr(line, end)[:2]) for line in lines]) for end in ("fairlead", "anchor")
    )
    scale = _REACH / max(np.abs(anchors).max(), np.abs(fairleads).max(), 1e-9)
    labels = (_REACH + 70) * np.exp(1j * _spread(np.angle(anchors), _LABEL_APART / (_REACH + 70)))
    rim = (scale * fairleads[:, np.newaxis] + 7 * np.exp(1j * np.linspace(0, math.tau, 9)[1:])).ravel()

    def point(z: complex) -> tuple[float, float]:
        return round(z.real, 1), round(-z.imag, 1)

    bar = 10 ** math.floor(math.log10(0.6 * _REACH / scale))
    return {
        "lines": [
            {"fairlead": point(scale * f), "anchor": point(scale * a), "label": point(at)}
            for f, a, at in zip(fairleads.tolist(), anchors.tolist(), labels.tolist(), strict=True)
        ],
        "hull": [point(z) for z in rim[ConvexHull(np.column_stack([rim.real, rim.imag])).vertices].tolist()],
        "up": "bow" if floater.heading is None else "north",
        "scale": float(scale),
        "bar": {"metres": f"{bar:g}", "length": round(bar * scale, 1)},
    }
