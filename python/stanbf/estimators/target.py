"""The density to integrate, made safe to call at any point."""

from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array, ArrayFunction
from stanbf.errors import InputError

_STEP = 1e-5


@dataclass(frozen=True)
class Target:
    """Both functions take points in rows, (n, dimension)."""

    log_density: ArrayFunction
    gradient: ArrayFunction | None = None

    def __call__(self, points: Array) -> Array:
        """NaN counts as zero density, as it does for Stan's sampler."""
        values = _checked("log_density", self.log_density(points), (len(points),))
        return np.where(np.isnan(values), -np.inf, values)

    def finite(self, points: Array) -> Array:
        """An infinite density, as where a value has rounded to its bound, also counts as zero."""
        values = self(points)
        return np.where(values < np.inf, values, -np.inf)

    def scores(self, points: Array) -> Array | None:
        return None if self.gradient is None else _checked("gradient", self.gradient(points), points.shape)

    def slopes(self, points: Array, scales: Array) -> Array:
        """The gradient or, without one, forward differences over a small fraction of `scales`."""
        if (scores := self.scores(points)) is not None:
            return scores
        steps = np.vstack([np.zeros(len(scales)), np.diag(_STEP * scales)])
        groups = np.array_split(points, -(-len(points) * steps.size // 4_000_000))
        values = np.concatenate([self((g[:, None] + steps).reshape(-1, len(scales))) for g in groups if len(g)])
        values = values.reshape(len(points), -1)
        return np.asarray((values[:, 1:] - values[:, :1]) / (_STEP * scales))


def _checked(name: str, returned: Array, shape: tuple[int, ...]) -> Array:
    values = np.asarray(returned, dtype=float)
    if values.shape != shape:
        raise InputError(f"{name} gets one point in each row. It must return shape {shape}, not {values.shape}.")
    return values
