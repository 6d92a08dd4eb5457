"""The water that a floater lies in, and how linear waves move it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from moorsense.arrays import Complexes, Floats
from moorsense.descriptions import Description, Length, measured_in


class Water(Description):
    depth: Length
    density: Annotated[float, measured_in("kg/m^3"), Field(ge=500, le=2000)] = 1025.0
    gravity: Annotated[float, measured_in("m/s^2"), Field(ge=9, le=11)] = 9.81


def wavenumber(frequency: Floats, water: Water) -> Floats:
    """[rad/m], from the dispersion relation w^2 = g k tanh(k h), for frequencies [rad/s] above zero."""
    deep = frequency**2 * water.depth / water.gravity
    kh = deep / np.sqrt(np.tanh(deep))  # within 5 %, from where Newton's method needs four steps
    for _ in range(4):
        tanh = np.tanh(kh)
        kh = kh - (kh * tanh - deep) / (tanh + kh * (1 - tanh**2))
    return kh / water.depth


def orbital_velocity(frequency: Floats, direction: Floats, point: Floats, water: Water) -> Complexes:
    """(waves, 3) [1/s]: the velocity at a point, for each metre of amplitude at the origin.

    `direction` [rad] is that of travel, anticlockwise from x. Time goes as exp(+i w t).
    """
    k, (x, y, z) = wavenumber(frequency, water), point
    cosine, sine = np.cos(direction), np.sin(direction)
    scale = frequency * np.exp(-1j * k * (x * cosine + y * sine)) / -np.expm1(-2 * k * water.depth)
    decay, reflection = np.exp(k * z), np.exp(-k * (z + 2 * water.depth))
    along = scale * (decay + reflection)
    return np.column_stack([along * cosine, along * sine, 1j * scale * (decay - reflection)])
