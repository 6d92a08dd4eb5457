"""Stand in for what a description lacks, so that the detector's runs can be simulated for any floater with a hull.

Those runs give only the size of the environmental load and of its changes, which the detector goes on measuring.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.hydro.coefficients import Transfer
from moorsense.ocean.climate import UNITS
from moorsense.ocean.water import wavenumber
from moorsense.progress import Progress
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.hull_model import HullModel, hull_model

_AROUND = np.radians(np.arange(0, 360, 5))
_REFLECTED = 0.7
"""The share of short waves' energy that a hull reflects. Our own choice, near the 2/3 of an upright cylinder."""


def _with_any_drift(hull: HullModel) -> HullModel:
    """Give a hull whose mean drift is not known from all around that of an upright cylinder of about its size."""
    coefficients, water, width = hull.coefficients, hull.floater.mooring.water, hull.volume ** (1 / 3)
    if (drift := mean_drift(coefficients)) and drift.covers(_AROUND).all():
        return hull

    def reflection(frequency: Floats, direction: Floats) -> Floats:
        share = _REFLECTED * np.tanh(wavenumber(frequency, water) * width / 2) ** 4
        force = share * water.density * water.gravity * width / 2
        return np.pad(np.column_stack([force * np.cos(direction), force * np.sin(direction)]), ((0, 0), (0, 4)))

    drift = Transfer.tabulated(coefficients.excitation.frequency, _AROUND, reflection)
    return replace(hull, coefficients=replace(coefficients, drift=drift))


def hulls_to_simulate(floater: Floater, progress: Progress) -> list[HullModel]:
    """Return the floater at each of its drafts, with a heading and with mean drift from all around."""
    floater = floater.model_copy(update={"heading": floater.heading or 0.0})
    afloat = [at_draft(floater, draft) for draft in floater.drafts] or [floater]
    return [_with_any_drift(with_mean_drift(hull_model(one, progress))) for one in afloat]


def weather_for(hull: HullModel, climate: pd.DataFrame) -> pd.DataFrame:
    """Return a climate without the wind or current that has nothing to act on.

    If the coefficients lack some directions, the waves are long-crested and come from the nearest that they have.
    """
    climate, body, known = climate.reindex(columns=list(UNITS)), hull.body, hull.coefficients.excitation
    if not (body.windage or body.rotor):
        climate["wind_speed"] = np.nan
    if not hull.feels_current:
        climate["current_speed"] = np.nan
    if not known.covers(_AROUND).all():
        bearings = (hull.check_heading() + math.pi - known.direction) % math.tau
        for name in ("wave_from", "swell_from"):
            climate[name] = bearings[np.cos(np.subtract.outer(climate[name].to_numpy(), bearings)).argmax(axis=1)]
        climate[["spreading", "swell_spreading"]] = np.nan
    return climate
