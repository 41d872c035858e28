"""A layer that fattens the proposal's far tails, where there are too few draws to fit anything."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stanbf.arrays import Array


@dataclass(frozen=True)
class Tails:
    """x = z, plus the square of how far |z| exceeds `start`. It must be the last layer."""

    start: float

    @classmethod
    def of(cls, dimension: int) -> "Tails":
        """About one point in five has a coordinate that is moved."""
        return cls(max(2.3, float(ndtri(1 - 0.1 / dimension))))

    def forward(self, x: Array) -> tuple[Array, Array]:
        rows, columns = np.nonzero(np.abs(x) > self.start)
        slope = np.sqrt(1 + 4 * (np.abs(x[rows, columns]) - self.start))
        z = x.copy()
        z[rows, columns] = np.copysign(self.start + (slope - 1) / 2, x[rows, columns])
        return z, -np.bincount(columns, np.log(slope), x.shape[1])

    def inverse(self, z: Array) -> tuple[Array, Array]:
        rows, columns = np.nonzero(np.abs(z) > self.start)
        excess = np.abs(z[rows, columns]) - self.start
        x = z.copy()
        x[rows, columns] += np.copysign(excess**2, z[rows, columns])
        return x, -np.bincount(columns, np.log1p(2 * excess), z.shape[1])
