"""From stored draws, which may be rounded, back to the unconstrained space."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, display_name, variable_of
from stanbf.engine.lp_check import require_same_density
from stanbf.engine.rounding import relative_rounding
from stanbf.errors import InputError, ModelError

_DRAWS_CHECKED = 1000
UNIT_VECTOR = (
    "{} is a unit_vector. Its stored draws have lost the radius that Stan samples, so they cannot be "
    "bridged. Declare a vector with a std_normal prior instead, and divide it by its norm."
)


@dataclass(frozen=True)
class Unconstrained:
    """Posterior draws on the scale that Stan samples on.

    Attributes:
        points: (chain, draw, dimension).
        on_bound: How many draws were stored on or beyond a bound, and had to be moved off it, (chain,).
        bound_names: The parameters in which that happened.
    """

    points: Array
    on_bound: Array
    bound_names: tuple[str, ...]


def unconstrain(draws: Draws, density: Density, rng: Generator) -> Unconstrained:
    """Map draws to the unconstrained space. Where they have `lp__`, check that they are of this program and data."""
    stored = draws.select(density.names)
    values = stored.reshape(-1, stored.shape[2])
    if not np.isfinite(values).all():
        name = density.names[int(np.argmin(np.isfinite(values).all(axis=0)))]
        raise InputError(f"`{display_name(name)}` is not finite in some of the draws.")
    precision = relative_rounding(values)
    sums = _fixed_sums(density, rng)
    points, moved = _to_points(values, density, sums, precision)
    if not np.isfinite(points).all():
        raise InputError("the draws break the program's constraints, so they are not from this program and data.")
    # The true values of a draw on a bound are lost, so its lp__ cannot be checked. Such draws are reported.
    kept = np.flatnonzero(~moved.any(axis=1))
    if "lp__" in draws.columns and len(kept):
        kept = kept[:: max(1, len(kept) // _DRAWS_CHECKED)]
        jittered = [_jittered(values[kept], precision, rng) for _ in range(3)]
        nearby = [density.as_sampled(_to_points(rows, density, sums, precision)[0]) for rows in jittered]
        require_same_density(draws.column("lp__").ravel()[kept], density.as_sampled(points[kept]), np.stack(nearby))
    names = {variable_of(density.free_names[place]) for place in np.flatnonzero(moved.any(axis=0))}
    on_bound = moved.any(axis=1).reshape(stored.shape[:2]).sum(axis=1)
    return Unconstrained(points.reshape(*stored.shape[:2], -1), on_bound, tuple(sorted(names)))


def _jittered(values: Array, precision: float, rng: Generator) -> Array:
    """The draws moved at random within their rounding error.

    Equal columns move together and constant ones stay, or a correlation matrix would no longer be one.
    """
    distinct, places = np.unique(values, axis=1, return_inverse=True)
    moves = precision * rng.uniform(-1, 1, distinct.shape) * (np.ptp(distinct, axis=0) > 0)
    return np.asarray(values * (1 + moves[:, places.ravel()]))


@dataclass(frozen=True)
class _FixedSum:
    """Each row of `columns` lists values whose powers add up to `total`: a simplex, say."""

    columns: Array
    power: int
    total: float

    def restore(self, values: Array) -> None:
        """Shift or rescale the draws in place, (draw, value), so that each sum is exact."""
        block = values[:, self.columns]
        sums = (block**self.power).sum(axis=2, keepdims=True)
        if self.total == 0:
            values[:, self.columns] = block - sums / block.shape[2]
        else:
            values[:, self.columns] = block / sums ** (1 / self.power)


def _fixed_sums(density: Density, rng: Generator) -> list[_FixedSum]:
    """Find the equalities that rounding breaks, by seeing which sums the program holds fixed."""
    probes = density.constrain(rng.normal(size=(3, density.dimension)))
    free = Counter(map(variable_of, density.free_names))
    stored = Counter(map(variable_of, density.names))
    lines: dict[tuple[str, int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, name in enumerate(density.names):
        for axis, index in enumerate(re.finditer(r"\.\d+", name)):
            line = name[: index.start()] + ".*" + name[index.end() :]
            lines[re.sub(r"\.\d+", ".", name), axis][line].append(place)
    found = []
    for (pattern, _), members in lines.items():
        columns = np.array(list(members.values()))
        for power, total in ((1, 1.0), (1, 0.0), (2, 1.0)):
            if np.allclose((probes[:, columns] ** power).sum(axis=2), total, rtol=0, atol=1e-9):
                variable = variable_of(pattern)
                if power == 2 and columns.shape[1] > 1 and free[variable] == stored[variable]:
                    raise ModelError(UNIT_VECTOR.format(f"`{variable}`"))
                found.append(_FixedSum(columns, power, total))
                break
    return found


def _to_points(values: Array, density: Density, sums: list[_FixedSum], precision: float) -> tuple[Array, Array]:
    """Returns the points, and which of their coordinates were first found on or beyond a bound.

    Such a draw is moved towards the posterior mean, by about the rounding error that put it there.
    """

    def convert(rows: Array) -> Array:
        rows = rows.copy()
        with np.errstate(all="ignore"):
            for fixed in sums:
                fixed.restore(rows)
        return density.unconstrain(rows)

    points = convert(values)
    moved = ~np.isfinite(points)
    centre, pull = values.mean(axis=0), precision / 10
    while (failed := ~np.isfinite(points).all(axis=1)).any() and pull < 1e4 * precision:
        points[failed] = convert(values[failed] + pull * (centre - values[failed]))
        pull *= 4
    return points, moved
