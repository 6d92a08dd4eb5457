"""Render the page of `floater show`: the hull, the mooring, the natural periods and the RAOs."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.floater.raos import given_raos
from moorsense.hydro.coefficients import Transfer
from moorsense.hydro.meshing import hull_panels
from moorsense.hydro.panels import area_vectors
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.mesh import graded_mesh
from moorsense.mooring.flow import Flow
from moorsense.mooring.statics.lines import pretensions, static_mooring
from moorsense.mooring.topology import joined_lines
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS, quantity
from moorsense.records.frames import rotate
from moorsense.report.figures import COLOURS, INK, Figure, curve, plot
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, figure, tabulate
from moorsense.simulation.response import LinearResponse, linear_response

_DIRECTIONS = {180: "head seas", 135: "bow quartering", 90: "beam seas", 0: "following seas"}
"""The relative wave directions [deg] for which RAOs are plotted."""


def _point(coordinates: tuple[float, ...]) -> str:
    return ", ".join(f"{value:g}" for value in coordinates)


def _mooring_table(floater: Floater) -> TextTable:
    mooring, elements = floater.mooring, dict[int, int]()
    for statics in static_mooring(mooring).networks:
        network, counts = statics.network, np.array(graded_mesh(statics).counts)
        elements |= {index: counts[path,].sum() for index, path in zip(network.indices, network.paths, strict=True)}
    rows = [
        {
            "line": str(number),
            "fairlead [m]": _point(line.fairlead),
            "anchor [m]": _point(line.anchor),
            "segments [m]": " + ".join(f"{segment.length:g}" for segment in line.segments_from_anchor),
            "elements": str(elements[number - 1]),
            "pretension [kN]": f"{tension[-1, 1] / 1e3:.5g}",
            "at anchor [kN]": f"{tension[0, 0] / 1e3:.5g}",
        }
        for number, (line, tension) in enumerate(zip(mooring.lines, pretensions(mooring), strict=True), 1)
    ]
    turret = f", turret at {_point(mooring.turret)} m" if mooring.turret else ""
    notes = ["Segments run from the anchor. The pretension is at the fairlead, with the hull undisplaced."]
    for lines in (lines for lines in joined_lines(mooring) if len(lines) > 1):
        notes.append(f"Lines {', '.join(str(index + 1) for index in lines)} are joined, and are solved together.")
    for branch in mooring.branches:
        lengths = " + ".join(f"{segment.length:g}" for segment in branch.segments_from_joint)
        end = f"an anchor at {_point(branch.anchor)} m" if branch.anchor else branch.segments_from_joint[-1].joint
        notes.append(f"A branch of {lengths} m runs from {branch.joint} to {end or 'a free end'}.")
    if speed := abs(Flow(mooring).steady):
        notes.append(f"The lines stand in a current of {speed:.2g} m/s. The pretension is that in still water.")
    return tabulate(f"{floater.name}: {mooring.water.depth:g} m of water{turret}", rows, notes, text_columns=4)


def _body_table(response: LinearResponse) -> TextTable:
    model, periods, heights = response.model, response.natural_periods, response.metacentric_heights
    rows = [
        {
            "motion": f"{name} [{quantity(name).file_unit}]",
            "at rest": figure(rest / quantity(name).si_per_file_unit, ".2f"),
            "natural period [s]": f"{periods[name]:.1f}" if math.isfinite(periods[name]) else "free",
        }
        for name, rest in zip(MOTIONS, response.rest, strict=True)
    ]
    notes = [f"Metacentric height: {heights['roll']:.2f} m in roll and {heights['pitch']:.2f} m in pitch."]
    return tabulate(f"Mass {model.mass[0, 0] / 1e3:,.6g} t, displaced volume {model.volume:,.6g} m3", rows, notes)


def _hull_drawing(corners: Floats) -> dict[str, Any]:
    """Project panels (panels, corners, 3) [m] to SVG polygons, back to front, as seen from above the starboard bow."""

    def seen(points: Floats) -> Floats:
        turned = rotate(points, np.zeros(1), np.zeros(1), np.radians([-35]))
        return rotate(turned, np.radians([25]), np.zeros(1), np.zeros(1))

    view, normals = seen(corners), seen(area_vectors(corners))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    flat = (view[..., ::2] - view[..., ::2].min(axis=(0, 1))) * 1000 / np.ptp(view[..., ::2], axis=(0, 1)).max()
    flat[..., 1] = flat[..., 1].max() - flat[..., 1]
    light = 62 + 22 * np.abs(normals @ [0.35, -0.45, 0.82])
    polygons = []
    for i in np.argsort(-view[..., 1].mean(axis=1)):
        fill = f"hsl({'202 55%' if normals[i, 1] < 0 else '210 8%'} {light[i]:.0f}%)"
        polygons.append({"points": " ".join(f"{x:.1f},{y:.1f}" for x, y in flat[i]), "fill": fill})
    size = " by ".join(f"{extent:.4g}" for extent in np.ptp(corners, axis=(0, 1)))
    box = f"-2 -2 {flat[..., 0].max() + 4:.0f} {flat[..., 1].max() + 4:.0f}"
    return {"box": box, "polygons": polygons, "size": size}


def _mooring_figures(mooring: Mooring) -> tuple[Figure, Figure]:
    """Plot the lines at rest, from above and from the side."""
    plans, profiles = [], []
    for statics in static_mooring(mooring).networks:
        network, gap = statics.network, np.full((1, 3), np.nan)
        shapes = statics.shape(network.at_rest, [np.linspace(0, 1, 41)] * len(network.segments))
        for own, (index, line) in enumerate(zip(network.indices, network.mooring.lines, strict=True)):
            nodes, name = (
                np.vstack([part for i in network.segments_of(own) for part in (shapes[i], gap)]),
                f"line {index + 1}",
            )
            labels = [", ".join(str(one + 1) for one in network.indices), *[""] * (len(nodes) - 1)]
            label = {"mode": "lines+text", "text": labels, "textposition": "top center", "cliponaxis": False}
            plans.append(curve(nodes[:, 0], nodes[:, 1], name, COLOURS[0]) | label)
            profiles.append(curve(np.hypot(*(nodes - line.fairlead)[:, :2].T), nodes[:, 2], name, COLOURS[0]))
    plan = plot(plans, x="x, to the bow [m]", y="y, to port [m]", height=420, legend=False, y_axis={"scaleanchor": "x"})
    return plan, plot(profiles, x="Distance from the fairlead [m]", y="z [m]", height=420, legend=False)


def _periods(known: Transfer) -> Floats:
    """Return the wave periods [s] at which RAOs are plotted."""
    shortest, longest = math.tau / known.frequency[[-1, 0]]
    return np.linspace(shortest, min(longest, max(10 * shortest, 30)), 400)


def _rao_figures(transfer: Transfer) -> Iterator[Figure]:
    """Yield a figure for each motion that responds, with its sharpest resonant peaks cut off."""
    period = _periods(transfer)
    raos = {
        name: np.abs(transfer.at(math.tau / period, np.full(len(period), math.radians(angle))))
        for angle, name in _DIRECTIONS.items()
        if transfer.covers(np.radians([angle])).all()
    }
    for mode in np.flatnonzero(np.abs(transfer.values).max(axis=(0, 1))):
        kind = quantity(MOTIONS[mode])
        styles = zip(raos.items(), (*COLOURS[:3], INK), ("solid", "solid", "solid", "dot"), strict=False)
        traces = [curve(period, rao[:, mode] / kind.si_per_file_unit, n, c, dash=d) for (n, rao), c, d in styles]
        highest = np.max([rao[:, mode] for rao in raos.values()], axis=0, initial=1e-9) / kind.si_per_file_unit
        top = min(1.05 * highest.max(), 2.5 * np.quantile(highest, 0.8))
        title = f"{MOTIONS[mode].capitalize()} [{kind.file_unit}/m]"
        yield plot(traces, x="Wave period [s]", y=title, height=260, y_axis={"range": [0, top]})


def write_floater_report(floater: Floater, path: Path | str, *, progress: Progress = silent) -> list[TextTable]:
    """Write a floater's hull, mooring, natural periods and RAOs as one HTML file that needs no network.

    Parameters
    ----------
    floater : Floater
        The floater to show. Its hull's hydrodynamic coefficients are computed if they are not cached.
    path : path
        The file to write.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    list of TextTable
        The page's tables: the lines with their pretensions [kN], the natural periods [s], and the values' sources.

    Raises
    ------
    InputError
        If the floater cannot be simulated. The page is still written, since its hull and lines help to find out why.
    """
    tables, raos, fault = [_mooring_table(floater)] if floater.mooring.lines else [], given_raos(floater), None
    hull = _hull_drawing(hull_panels(floater.hull).whole) if floater.hull else None
    if floater.body:
        try:
            response = linear_response(floater, progress=progress)
            known = response.model.coefficients.excitation
            raos = raos or response.transfer(math.tau / _periods(known), known.direction)
            tables.append(_body_table(response))
        except InputError as error:
            fault = error
    kinds = ("published", "taken", "assumed", "left_out")
    sources = [{"status": kind.replace("_", " "), "values": text} for kind in kinds for text in getattr(floater, kind)]
    tables += [tabulate("Where the values come from", sources, text_columns=2)] if sources else []
    mooring = _mooring_figures(floater.mooring) if floater.mooring.lines else None
    figures = {"hull": hull, "mooring": mooring, "raos": list(_rao_figures(raos)) if raos else []}
    write_page("floater.html", Path(path), floater=floater, fault=fault, tables=tables, **figures)
    if fault:
        raise InputError(f"{fault}. The floater's hull and lines are plotted in {path}")
    return tables
