"""Telling harmless divergences from harmful ones, by running the sampler's trajectories again.

Stan marks a transition as divergent for either of two reasons. Its trajectory may have stepped into a region of
zero density (a hard wall, such as `if (x < 0) reject(...)`), which loses no mass. Or its steps may have been too
long for the curvature, as in the neck of a funnel, and then the draws miss part of the posterior.

Between the two is a wall towards which the density falls steeply, as for a scale declared without its bound. Steps
fail on that slope whether or not it hides the neck of a funnel, so the caller must judge by other evidence.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.estimators.target import Target

# Stan's own limit on the rise in energy along a trajectory.
_MAX_ENERGY_ERROR = 1000.0
# A rise that sound steps do not reach. The step that first exceeds it is where the trouble began.
_ONSET_ENERGY_ERROR = 10.0
# Rounds of trajectories from each draw, until one diverges: how many, and how many times as long as the original.
_ROUNDS = ((1, 1), (4, 1), (16, 1), (32, 2), (64, 4))
_MOST_VALUES_IN_A_ROUND = 4_000_000
_BISECTIONS = 10


class _Ending(IntEnum):
    COMPLETED = 0
    AT_A_WALL = 1
    ON_A_WALLS_SLOPE = 2
    UNSTABLE = 3


@dataclass(frozen=True)
class DivergentTransitions:
    """One row for each transition.

    Attributes:
        points: The draw that the transition returned, (n, dimension).
        steps: How many leapfrog steps it took, (n,).
        step_sizes: The length of those steps, (n,).
        chains: Which chain it belongs to, (n,).
        metric_roots: For each chain, a square root of the inverse metric: (dimension,) if that is diagonal,
            and otherwise (dimension, dimension).
    """

    points: Array
    steps: Array
    step_sizes: Array
    chains: Array
    metric_roots: tuple[Array, ...]


def shares_at_walls(target: Target, transitions: DivergentTransitions, rng: Generator) -> tuple[float, float]:
    """The shares of the divergences that come from a hard wall, and from the steep slope before a wall.

    A divergence that cannot be reproduced is in neither.
    """
    endings = np.full(len(transitions.points), _Ending.COMPLETED)
    for chain, root in enumerate(transitions.metric_roots):
        for wanted, stretch in _ROUNDS:
            undecided = np.flatnonzero((transitions.chains == chain) & (endings == _Ending.COMPLETED))
            if not len(undecided):
                break
            tries = max(1, min(wanted, _MOST_VALUES_IN_A_ROUND // transitions.points[undecided].size))
            rows = np.repeat(undecided, tries)
            starts, steps, sizes = transitions.points[rows], transitions.steps[rows], transitions.step_sizes[rows]
            found = _run_trajectories(target, starts, stretch * steps, sizes, root, rng).reshape(-1, tries)
            first_to_diverge = np.argmax(found != _Ending.COMPLETED, axis=1)
            endings[undecided] = found[np.arange(len(found)), first_to_diverge]
    return float(np.mean(endings == _Ending.AT_A_WALL)), float(np.mean(endings == _Ending.ON_A_WALLS_SLOPE))


def _run_trajectories(
    target: Target, starts: Array, steps: Array, step_sizes: Array, root: Array, rng: Generator
) -> Array:
    """How a leapfrog trajectory from each start ends. Momenta are kept in units where the metric is the identity."""
    scales = np.abs(root) if root.ndim == 1 else np.linalg.norm(root, axis=1)

    def force(points: Array) -> Array:
        slopes = target.slopes(points, scales)
        return slopes * root if root.ndim == 1 else slopes @ root

    def velocity(momenta: Array) -> Array:
        return momenta * root if root.ndim == 1 else momenta @ root.T

    endings = np.full(len(starts), _Ending.COMPLETED)
    # How each trajectory is to be counted if it diverges. COMPLETED until its energy first goes astray.
    causes = endings.copy()
    running, points, forces = np.arange(len(starts)), starts, force(starts)
    momenta = rng.normal(size=starts.shape)
    first_energies = _kinetic(momenta) - target(starts)
    for step in range(1, int(steps.max()) + 1):
        sizes = step_sizes[running, None]
        halfway = momenta + sizes / 2 * forces
        reached = np.nan_to_num(points + sizes * velocity(halfway))
        log_p, forces = target(reached), force(reached)
        momenta = halfway + sizes / 2 * forces
        energies = _kinetic(momenta) - log_p
        # A trajectory that has blown up often ends in a rejection too, so its energy at the wall decides.
        if (outside := np.isneginf(log_p)).any():
            at_wall = _log_density_at_wall(target, points[outside], reached[outside])
            energies[outside] = _kinetic(halfway[outside]) - at_wall
        errors = np.nan_to_num(energies - first_energies[running], nan=np.inf)
        if (onset := (errors > _ONSET_ENERGY_ERROR) & (causes[running] == _Ending.COMPLETED)).any():
            one_step_on = np.nan_to_num(2 * reached[onset] - points[onset])
            wall_ahead = outside[onset] | np.isneginf(target(one_step_on))
            causes[running[onset]] = np.where(wall_ahead, _Ending.ON_A_WALLS_SLOPE, _Ending.UNSTABLE)
        blown_up = errors > _MAX_ENERGY_ERROR
        endings[running[outside]] = _Ending.AT_A_WALL
        endings[running[blown_up]] = causes[running[blown_up]]
        going = ~outside & ~blown_up & (steps[running] > step)
        if not going.any():
            break
        running, points, momenta, forces = running[going], reached[going], momenta[going], forces[going]
    return endings


def _log_density_at_wall(target: Target, inside: Array, outside: Array) -> Array:
    """The log density just before each line from `inside` to `outside` leaves the support."""
    for _ in range(_BISECTIONS):
        middle = inside / 2 + outside / 2
        supported = np.isfinite(target(middle))[:, None]
        inside, outside = np.where(supported, middle, inside), np.where(supported, outside, middle)
    return target(inside)


def _kinetic(momenta: Array) -> Array:
    return np.asarray(np.sum(momenta**2, axis=1) / 2)
