"""The tension paper's preprocessing: min-max scaling (eq. 12), a constant added, Box-Cox (eq. 11), and back (13, 14).

References
----------
The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model (the tension paper), which takes the
transform from Box and Cox (1964).
"""

from functools import partial
from typing import Annotated, Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from moorsense.arrays import Floats
from moorsense.descriptions import Description
from moorsense.uncertainty.training_range import TrainingRange

SHIFT = 1.0
"""The constant that is added to the scaled values to make them positive. The paper does not give its own."""
MAX_EXPONENT = 8.0
"""The largest size of Box-Cox's lambda. It is this project's own choice, which keeps the inverse well conditioned."""


def box_cox(shifted: Floats, exponent: float) -> Floats:
    """Apply eq. 11 on the training range [SHIFT, SHIFT + 1], and continue it along its tangents outside that.

    As printed, it fails on new data: below zero it has no value, and its inverse can have a pole.
    """
    inside = np.clip(shifted, SHIFT, SHIFT + 1)
    return scipy.special.boxcox(inside, exponent) + inside ** (exponent - 1) * (shifted - inside)


def inverse_box_cox(transformed: Floats, exponent: float) -> Floats:
    """Apply eq. 13, the inverse of `box_cox`, with the same continuation."""
    bounded = np.clip(transformed, *scipy.special.boxcox([SHIFT, SHIFT + 1], exponent))
    inside = scipy.special.inv_boxcox(bounded, exponent)
    return inside + (transformed - bounded) / inside ** (exponent - 1)


class Scaling(Description):
    """The preprocessing of one channel.

    Attributes
    ----------
    low, high : float
        The channel's range in training [m, rad or N].
    resolution : float
        A range below this is numerical noise, like sway in head seas. Scaling would blow it up, so it is held at 0.
    exponent : float or None
        Box-Cox's lambda, or None for min-max scaling alone.
    """

    low: float
    high: float
    resolution: Annotated[float, Field(gt=0)]
    exponent: Annotated[float, Field(ge=-MAX_EXPONENT, le=MAX_EXPONENT)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.high < self.low:
            raise ValueError("high is below low")
        return self

    @classmethod
    def fitted(cls, values: Floats, *, resolution: float, with_box_cox: bool) -> "Scaling":
        """Fit the scaling to the finite values. Lambda is found by maximum likelihood."""
        from scipy.stats import boxcox_normmax  # slow to import, and predicting does not need it

        values = values[np.isfinite(values)]
        plain = cls(low=values.min(), high=values.max(), resolution=resolution)
        if plain.is_constant or not with_box_cox:
            return plain
        bounded = partial(scipy.optimize.minimize_scalar, bounds=(-MAX_EXPONENT, MAX_EXPONENT), method="bounded")
        exponent = boxcox_normmax(plain.forward(values) + SHIFT, method="mle", optimizer=bounded)
        return plain.model_copy(update={"exponent": float(exponent)})

    @property
    def is_constant(self) -> bool:
        """Whether the channel varied by less than its resolution in training."""
        return self.high - self.low < self.resolution

    @property
    def training_range(self) -> TrainingRange:
        """The channel's range in training, with its resolution as the margin."""
        return TrainingRange(self.low, self.high, self.resolution)

    def forward(self, values: Floats) -> Floats:
        """Turn values in SI units into what the network works with."""
        if self.is_constant:
            return 0 * values
        scaled = (values - self.low) / (self.high - self.low)
        return scaled if self.exponent is None else box_cox(scaled + SHIFT, self.exponent)

    def inverse(self, values: Floats) -> Floats:
        """Turn the network's values back into SI units."""
        scaled = values if self.exponent is None else inverse_box_cox(values, self.exponent) - SHIFT
        return self.low + scaled * (self.high - self.low)
