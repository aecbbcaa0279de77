"""The kinds of battery, and their discharge curves as commonly tabulated."""

from typing import Literal

import numpy as np

from robot_ql.arrays import Floats

Chemistry = Literal["lipo", "li-ion", "nimh"]

TENTHS = np.linspace(0, 1, 11)
RESTING_VOLTS: dict[Chemistry, Floats] = {
    "lipo": np.array([3.27, 3.69, 3.73, 3.77, 3.80, 3.84, 3.87, 3.95, 4.02, 4.11, 4.20]),
    "li-ion": np.array([3.10, 3.30, 3.42, 3.53, 3.63, 3.72, 3.80, 3.89, 3.99, 4.05, 4.19]),
    "nimh": np.array([1.00, 1.15, 1.21, 1.23, 1.24, 1.25, 1.26, 1.27, 1.28, 1.30, 1.40]),
}
"""Of one cell, at each of the TENTHS of a full charge."""


def resting_charge(chemistry: Chemistry, share_of_full_volts: float) -> float:
    """The charge at which a pack of any number of cells rests at this share of its full voltage."""
    curve = RESTING_VOLTS[chemistry]
    return float(np.interp(share_of_full_volts * curve[-1], curve, TENTHS))
