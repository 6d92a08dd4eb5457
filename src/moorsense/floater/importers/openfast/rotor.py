"""Find a rotor's steady thrust curve, from the performance table and the set points of its ROSCO controller."""

import math

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.importers.notes import Notes
from moorsense.floater.importers.openfast.input_file import InputFile

_WINDS = np.arange(3, 25.1, 0.25)
"""The hub winds [m/s] of the curve, from the usual cut-in to the usual cut-out."""
_USUAL_RATED_WIND, _USUAL_THRUST = 11.0, 0.8
"""The rated wind [m/s], and the thrust coefficient below it, of a rotor that has no table."""
_PITCH_STEP = math.radians(0.02)


def _performance(file: InputFile) -> tuple[Floats, Floats, Floats]:
    """Return the tip-speed ratios, the pitch angles [rad], and the table (ratios, angles, 2) of Cp and Ct."""
    rows = [file.as_numbers(words, "each value") for words in file.rows]
    ratios = len(rows[1]) if len(rows) > 1 else 0
    tables = rows[3 : 3 + 2 * ratios]
    if ratios < 2 or len(tables) < 2 * ratios or {len(row) for row in tables} != {len(rows[0])}:
        raise file.error("this is no performance table of pitch, tip-speed ratio, wind speed, Cp and Ct")
    if min(np.diff(rows[0]).min(initial=1), np.diff(rows[1]).min()) <= 0:
        raise file.error("the pitch angles and tip-speed ratios must rise")
    return rows[1], np.radians(rows[0]), np.stack([tables[:ratios], tables[ratios:]], axis=2)


def _by_table(control: InputFile, elastodyn: InputFile, wind_force: Floats) -> Floats:
    """Return the thrust coefficient at each wind, whose dynamic pressure times the swept area is `wind_force` [N].

    The rotor keeps its best tip-speed ratio between its lowest and its rated speed. The blades have the least pitch
    that the controller allows, or as much more as holds the power at its rating.
    """
    ratios, angles, table = _performance(control.named_file("PerfFileName"))
    coefficients = scipy.interpolate.RegularGridInterpolator((ratios, angles), table)
    speeds = [control.number(name) / elastodyn.number("GBRatio") for name in ("VS_MinOMSpd", "PC_RefSpd")]
    own = np.clip(control.number("VS_TSRopt"), *np.outer(speeds, elastodyn.number("TipRad") / _WINDS))
    least = np.full(len(_WINDS), control.number("PC_FinePit"))
    if control.number("PS_Mode", 0):
        winds, pitches = control.numbers("PS_WindSpeeds"), control.numbers("PS_BldPitchMin")
        least = np.maximum(least, np.interp(_WINDS, winds[: len(pitches)], pitches[: len(winds)]))
    efficiency = control.number("VS_GenEff") * elastodyn.number("GBoxEff") / 100**2
    highest, found = control.number("VS_RtPwr") / efficiency / (wind_force * _WINDS), []
    for ratio, first, most in zip(own.clip(*ratios[[0, -1]]), least.clip(*angles[[0, -1]]), highest, strict=True):
        pitches = np.append(np.arange(first, angles[-1], _PITCH_STEP), angles[-1])
        power, thrust = coefficients((ratio, pitches)).T
        found.append(thrust[min(np.flatnonzero(power > most).max(initial=-1) + 1, len(pitches) - 1)])
    return np.array(found)


def _by_momentum() -> Floats:
    """Return the usual thrust coefficient 4 a (1 - a). Above the rated wind, the induction a holds the power."""
    induction = np.linspace(0, (1 - math.sqrt(1 - _USUAL_THRUST)) / 2, 200)
    power = induction * (1 - induction) ** 2
    own = np.interp(power[-1] * (_USUAL_RATED_WIND / _WINDS) ** 3, power, induction)
    return 4 * own * (1 - own)


def thrust_curve(main: InputFile, elastodyn: InputFile, notes: Notes) -> list[tuple[float, float]]:
    """Return pairs of hub wind speed [m/s] and thrust [N]."""
    wind_force = main.number("AirDens", 1.225) / 2 * math.pi * elastodyn.number("TipRad") ** 2 * _WINDS**2
    try:
        control = main.named_file("ServoFile").named_file("DLL_InFile")
        coefficient = _by_table(control, elastodyn, wind_force)
        notes.taken.append(f"The steady thrust, from the performance table and the set points of {control.path.name}")
    except InputError as error:
        coefficient = _by_momentum()
        notes.assumed.append(
            f"The thrust coefficient is {_USUAL_THRUST} up to {_USUAL_RATED_WIND:g} m/s and the power constant above "
            f"that, since no performance table was found ({error})"
        )
    notes.assumed.append(f"The rotor runs in hub winds of {_WINDS[0]:g} to {_WINDS[-1]:g} m/s")
    return list(zip(_WINDS.tolist(), (coefficient.clip(min=0) * wind_force).round().tolist(), strict=True))
