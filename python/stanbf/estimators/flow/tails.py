"""A layer that fattens the proposal's far tails, where there are too few draws to fit anything."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from stanbf.arrays import Array

_RATE = 2.3


@dataclass(frozen=True)
class Tails:
    """In each coordinate, x = z up to a threshold, and grows as a sinh of the excess beyond it.

    It carries no scores, so it must be the last layer.

    Attributes:
        start: The threshold on |z|.
    """

    start: float

    @classmethod
    def of(cls, dimension: int) -> "Tails":
        """The layer that moves a coordinate of about one point in five, or fewer in low dimensions.

        Args:
            dimension: The number of coordinates.
        """
        return cls(max(2.3, float(ndtri(1 - 0.1 / dimension))))

    def forward(self, x: Array) -> tuple[Array, Array]:
        """Draw the far values in. See `Bijection.forward`."""
        rows, columns = np.nonzero(np.abs(x) > self.start)
        angle = np.arcsinh(_RATE * (np.abs(x[rows, columns]) - self.start))
        z = x.copy()
        z[rows, columns] = np.copysign(self.start + angle / _RATE, x[rows, columns])
        return z, -np.bincount(columns, np.log(np.cosh(angle)), x.shape[1])

    def inverse(self, z: Array) -> tuple[Array, Array]:
        """Push the far values out. See `Bijection.inverse`."""
        rows, columns = np.nonzero(np.abs(z) > self.start)
        angle = _RATE * (np.abs(z[rows, columns]) - self.start)
        x = z.copy()
        x[rows, columns] = np.copysign(self.start + np.sinh(angle) / _RATE, z[rows, columns])
        return x, -np.bincount(columns, np.log(np.cosh(angle)), z.shape[1])
