"""A layer that fattens the proposal's far tails, where there are too few draws to fit anything."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stanbf.arrays import Array

_RATE = 2.3


@dataclass(frozen=True)
class Tails:
    """x = z up to `start`, and a sinh of the excess beyond it. It must be the last layer."""

    start: float

    @classmethod
    def of(cls, dimension: int) -> "Tails":
        """About one point in five has a coordinate that is moved."""
        return cls(max(2.3, float(ndtri(1 - 0.1 / dimension))))

    def forward(self, x: Array) -> tuple[Array, Array]:
        rows, columns = np.nonzero(np.abs(x) > self.start)
        angle = np.arcsinh(_RATE * (np.abs(x[rows, columns]) - self.start))
        z = x.copy()
        z[rows, columns] = np.copysign(self.start + angle / _RATE, x[rows, columns])
        return z, -np.bincount(columns, np.log(np.cosh(angle)), x.shape[1])

    def inverse(self, z: Array) -> tuple[Array, Array]:
        rows, columns = np.nonzero(np.abs(z) > self.start)
        angle = _RATE * (np.abs(z[rows, columns]) - self.start)
        x = z.copy()
        x[rows, columns] = np.copysign(self.start + np.sinh(angle) / _RATE, z[rows, columns])
        return x, -np.bincount(columns, np.log(np.cosh(angle)), z.shape[1])
