"""Read a vessel type's RAOs, coefficients and mass, and turn them from its stated conventions into moorsense's.

References
----------
Orcina Ltd. OrcaFlex documentation: "Vessel types: Conventions", "Vessel types: RAOs" and "Vessel theory: RAOs and
    phases". https://www.orcina.com/webhelp/OrcaFlex/
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.floater.body import terms_of
from moorsense.floater.importers.notes import Notes
from moorsense.floater.importers.orcaflex.hull import Model
from moorsense.floater.importers.orcaflex.text_file import Item
from moorsense.hydro.coefficients import MIRROR, Coefficients, Transfer
from moorsense.ocean.water import wavenumber
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import lever_matrix

_SENSES = {
    "SurgePositive": ("forward", "aft"),
    "SwayPositive": ("port", "starboard"),
    "HeavePositive": ("up", "down"),
    "RollPositiveStarboard": ("down", "up"),
    "PitchPositiveBow": ("down", "up"),
    "YawPositiveBow": ("port", "starboard"),
}
"""The datum of each motion's positive sense, with the word for moorsense's sense and for the opposite."""
_ANGLES = {"degrees": math.radians(1), "radians": 1.0}
_AFTER_THE_CREST = {"crest": 0.0, "zero down-crossing": 0.5, "trough": 1.0, "zero up-crossing": 1.5}
"""The phase, over pi, by which each point of the wave follows its crest."""
_FORE_AND_AFT = np.array([-1, 1, 1, 1, -1, -1])
"""The sign that each load or motion takes when bow and stern are exchanged."""
_AXES = ("X", "Y", "Z", "Rx", "Ry", "Rz")
_AROUND = np.radians(np.arange(0, 360, 5))


class VesselType:
    """The data of the hull's vessel type, at the hull's draught."""

    def __init__(self, model: Model) -> None:
        self._model, self._units, hull = model, model.units, model.hull
        self.kind = model.data.named("VesselTypes", "vessel type", hull.word("VesselType"))
        first = next(self.kind.parts("Draughts", "draught"), self.kind)
        self.draught = self.kind.named("Draughts", "draught", name) if (name := hull.word("Draught")) else first
        self._signs = np.array([self.kind.choice(n, {w[0]: 1, w[1]: -1}, w[0]) for n, w in _SENSES.items()])

    def _point(self, item: Item, name: str, default: Any = 0.0) -> Floats:
        """Return a point [m] of the vessel in moorsense's axes. The `default` is in the model's own."""
        return self._model.on_hull(self._units.length * item.vector(name, default=default))

    def _frequency(self, values: Floats) -> Floats:
        """Return the frequencies [rad/s] of the values by which the vessel type refers to waves."""
        factors = {"period (s)": None, "frequency (rad/s)": 1.0, "frequency (hz)": math.tau}
        factor = self.kind.choice("WavesReferredToBy", factors, "period (s)")
        with np.errstate(divide="ignore"):
            return factor * values if factor else math.tau / values

    def _rows(self, table: Item) -> Iterator[tuple[float, Floats, Complexes]]:
        """Yield each direction [rad] with its frequencies [rad/s] and values, whose phases lead the crest.

        Of a full QTF, these are the pairs of equal waves, which give the mean drift.
        """
        lead = self.kind.choice("RAOPhaseConvention", {"lags": -1, "leads": 1}, "lags")
        lead *= self.kind.choice("RAOPhaseUnitsConvention", _ANGLES, "degrees")
        delay = math.pi * self.kind.choice("RAOPhaseRelativeToConvention", _AFTER_THE_CREST, "crest")

        def values(rows: Item, delay: float) -> Complexes:
            sizes, phases = (
                np.broadcast_arrays(*(rows.numbers(f"RAO{m}{end}") for m in MOTIONS)) for end in ("Amp", "Phase")
            )
            return self._signs * np.transpose(sizes) * np.exp(1j * (lead * np.nan_to_num(phases).T - delay))

        for rows in table.parts("RAOs", f"{table.title}: a direction"):
            frequency = self._frequency(rows.numbers("RAOPeriodOrFrequency", "RAOPeriodOrFreq"))
            yield (
                math.radians(rows.number("RAODirection")),
                frequency,
                values(rows, delay * bool(rows.get("RAOSurgePhase"))),
            )
        if table.get("RAODirection1"):
            waves, directions = (
                [table.numbers(name + n) for n in "12"] for name in ("RAOPeriodOrFrequency", "RAODirection")
            )
            for direction in np.unique(directions[0]):
                own = (waves[0] == waves[1]) & (directions[0] == direction) & (directions[1] == direction)
                yield math.radians(direction), self._frequency(waves[0][own]), values(table, 0)[own].real

    def _transfer(self, table: Item) -> Transfer | None:
        """Put a table on the frequencies that all its directions span, without the limits of zero and infinity."""
        found = []
        for direction, frequency, values in self._rows(table):
            rows = [i for i in np.argsort(frequency.ravel()) if 0 < frequency.flat[i] < math.inf]
            if len(rows) > 2:
                if not np.isfinite(values[rows]).all():
                    raise table.error("some amplitudes are missing")
                found.append((direction, frequency[rows], values[rows]))
        if not any(values.any() for _, _, values in found):
            return None
        grid = np.unique(np.concatenate([frequency for _, frequency, _ in found]))
        grid = grid[np.all([(own[0] <= grid) & (grid <= own[-1]) for _, own, _ in found], axis=0)]
        if len(grid) < 3:
            raise table.error("the directions have too few periods in common")
        columns = [[np.interp(grid, frequency, column) for column in values.T] for _, frequency, values in found]
        return Transfer.of(grid, np.array([one[0] for one in found]), np.transpose(columns, (2, 0, 1)))

    def _all_around(self, given: Transfer) -> Transfer:
        """Add the directions that the vessel type's symmetry gives."""
        symmetry = self.kind.word("Symmetry", default="none")
        if symmetry == "circular":
            turn, pairs = _AROUND - given.direction[0], given.values[:, :1].reshape(-1, 1, 2, 3)
            x, y, z = np.moveaxis(pairs, 3, 0)
            cosine, sine = np.cos(turn)[:, np.newaxis], np.sin(turn)[:, np.newaxis]
            values = np.stack(np.broadcast_arrays(cosine * x - sine * y, sine * x + cosine * y, z), axis=3)
            return Transfer.of(given.frequency, _AROUND, values.reshape(len(given.frequency), -1, 6))
        if "yz" in symmetry:
            values = np.concatenate([given.values, given.values * _FORE_AND_AFT], axis=1)
            given = Transfer.of(given.frequency, np.append(given.direction, math.pi - given.direction), values)
        return given.mirrored(MIRROR) if "xz" in symmetry else given

    def _first_order(self, table: Item, given: Transfer) -> Transfer:
        """Add the symmetric directions, and refer the phases to the wave at moorsense's origin."""

        def moved(own: Transfer, shift: Floats) -> Transfer:
            ahead = shift[:2] @ [np.cos(own.direction), np.sin(own.direction)]
            delay = np.outer(wavenumber(own.frequency, self._model.water), ahead)
            return replace(own, values=own.values * np.exp(-1j * delay)[..., np.newaxis])

        origin = self._point(table, "RAOOrigin")
        phase_origin = self._point(table, "PhaseOrigin", table.vector("RAOOrigin"))
        return moved(self._all_around(moved(given, phase_origin - origin)), origin)

    def displacement_raos(self) -> Transfer | None:
        """Return the RAOs [m/m, rad/m] of the origin. An angle per wave slope or steepness is that of deep water."""
        if not (given := self._transfer(table := self.draught.part("DisplacementRAOs"))):
            return None
        slope = given.frequency**2 / self._units.gravity
        per_length = self.kind.choice("RAOResponseUnits", _ANGLES, "degrees") / self._units.length + 0 * slope
        waves = {"amplitude": per_length, "max wave slope": slope, "maximum wave slope": slope}
        waves |= dict.fromkeys(("wave steepness", "steepness"), slope / math.pi)
        given.values[..., 3:] *= self.kind.choice("RAOWaveUnit", waves, "amplitude").reshape(-1, 1, 1)
        raos = self._first_order(table, given)
        return replace(raos, values=raos.values @ lever_matrix(-self._point(table, "RAOOrigin")).T)

    def _about_origin(self, loads: Transfer, table: Item, power: int) -> Transfer:
        """Return loads that are given for this power of the wave amplitude in SI, and about the origin."""
        factors = self._units.force * self._units.levers / self._units.length**power
        return replace(loads, values=loads.values * factors @ lever_matrix(self._point(table, "RAOOrigin")))

    def _matrix(self, values: Floats, factor: float, origin: Floats) -> Floats:
        """Return a matrix (6, 6) about a point [m] in SI about the origin. `factor` is for its terms of translation."""
        lever = (self._signs * self._units.levers)[:, np.newaxis] * lever_matrix(origin)
        return factor * lever.T @ values @ lever

    def coefficients(self) -> Coefficients | None:
        """Return the coefficients, if there are load RAOs and added mass and damping at several periods."""
        draught, units, table = self.draught, self._units, self.draught.part("LoadRAOs")
        listed = list(
            draught.parts("FrequencyDependentAddedMassAndDamping", f"{draught.title}: added mass and damping")
        )
        frequency = self._frequency(
            np.array([one.numbers("AMDPeriodOrFrequency", "AMDPeriodOrFreq") for one in listed])
        )
        order = [index for index in np.argsort(frequency) if frequency[index] < math.inf]
        if len(order) < 3 or draught.word("AMDMethod") == "constant" or not (loads := self._transfer(table)):
            return None
        origin, stiffness = self._point(draught, "ReferenceOrigin"), np.zeros((6, 6))
        added_mass, damping = (
            np.array([self._matrix(listed[index].matrix(stem, *_AXES), factor, origin) for index in order])
            for stem, factor in (("AddedMassMatrix", units.mass), ("Damping", units.force / units.length))
        )
        stiffness[2:5, 2:5] = draught.matrix("HydrostaticStiffness", "z", "Rx", "Ry")
        if drift := self._transfer(of_drift := draught.part("WaveDrift")):
            drift = self._about_origin(self._all_around(replace(drift, values=drift.values.real)), of_drift, 2)
        return Coefficients(
            frequency=frequency[order],
            added_mass=added_mass,
            damping=damping,
            excitation=self._about_origin(self._first_order(table, loads), table, 1),
            drift=drift,
            stiffness=self._matrix(stiffness, units.force / units.length, origin),
            weight_included_at=float(origin[2]),
        )

    def _drag_areas(self, flow: str) -> list[dict[str, Any]]:
        """Return the areas that give the loads of a `Wind` or a `Current` from ahead and from abeam."""
        draught, areas = self.draught, self.draught.numbers(f"{flow}AreasAndAreaMoment").ravel()
        directions = draught.numbers(f"{flow}CoeffDirection").ravel()
        if self._model.hull.word(f"Include{flow}Load") == "no" or len(areas) < 2 or len(directions) < 2:
            return []
        surge, sway = (np.resize(draught.numbers(f"{flow}Coeff{name}"), len(directions)) for name in ("Surge", "Sway"))
        x, y = (np.abs(np.interp(at, directions, own)) for at, own in ((0, surge), (90, sway)))
        point, half = self._point(draught, f"{flow}DragOrigin"), self._units.length**2 / 2
        point[2] = max(point[2], 0.01) if flow == "Wind" else min(point[2], 0)
        arm = np.array([self._units.length * self.kind.number("Length", default=0) / 3, 0, 0])
        return [
            {"point": one.tolist(), "x": half * x * areas[0], "y": half * y * areas[1]}
            for one in (point + arm, point - arm)
        ]

    def body(self, notes: Notes) -> dict[str, Any]:
        """Return the fields of the floater's body."""
        draught, units = self.draught, self._units
        tensor = draught.matrix("MomentOfInertiaTensor", *"XYZ") * units.mass * units.length**2
        body: dict[str, Any] = {
            "mass": units.mass * draught.number("Mass"),
            "centre_of_gravity": self._point(draught, "CentreOfMass").tolist(),
            "inertia": {f"{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)},
            "windage": self._drag_areas("Wind"),
            "current_areas": self._drag_areas("Current"),
        }
        if body["windage"] or body["current_areas"]:
            notes.assumed.append(
                "Wind and current act on two areas, which give OrcaFlex's loads from ahead and from abeam"
            )
        if self._model.hull.word("IncludeOtherDamping") != "no":
            linear, quadratic = (
                np.nan_to_num(np.resize(draught.numbers(f"Other{n}Damping"), 6)) for n in ("Linear", "Quadratic")
            )
            origin, speeds = self._point(draught, "OtherDampingOrigin"), np.repeat([units.length, 1], 3)
            body["linear_damping_si"] = terms_of(self._matrix(np.diag(linear), units.force / units.length, origin))
            body["quadratic_damping_si"] = terms_of(np.diag(quadratic * units.force * units.levers / speeds**2))
        return body
