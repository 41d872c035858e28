"""Climbing to local maxima from many starts at once, so that each step is one batch of densities."""

import numpy as np

from stanbf.arrays import Array
from stanbf.estimators.target import Target

_MEMORY = 6


def climb(target: Target, starts: Array, scales: Array, iterations: int) -> tuple[Array, Array]:
    """L-BFGS in units of `scales`. Returns the end points and their log densities.

    A start whose step fails stays where it is, and tries a shorter step in the next batch.
    """
    x, values = starts.copy(), target(starts)
    slopes = target.slopes(x, scales) * scales
    moves, changes = np.zeros((2, _MEMORY, *x.shape))
    lengths = np.ones(len(x))
    live = np.flatnonzero(np.isfinite(values) & np.isfinite(slopes).all(axis=1))
    for _ in range(iterations):
        if not len(live):
            break
        step = lengths[live, None] * _direction(slopes[live], moves[:, live], changes[:, live])
        promised = _dot(step, slopes[live])
        trial = np.nan_to_num(x[live] + step * scales)
        reached = target(trial)
        better = np.isfinite(reached) & (reached > values[live] + 1e-4 * promised)
        lengths[live] = np.where(better, np.minimum(4 * lengths[live], 1), lengths[live] / 5)
        if better.any():
            moved = live[better]
            new = np.nan_to_num(target.slopes(trial[better], scales) * scales, posinf=0, neginf=0)
            convex = _dot(step[better], slopes[moved] - new) > 0
            for history, latest in ((moves, step[better]), (changes, slopes[moved] - new)):
                history[:, moved] = np.concatenate([history[1:, moved], latest[None]]) * convex[:, None]
            x[moved], values[moved], slopes[moved] = trial[better], reached[better], new
        live = live[promised > 1e-5]
    return x, values


def curvature_root(target: Target, mode: Array, scales: Array) -> Array:
    """A matrix R such that mode + R z, for standard normal z, is the Laplace approximation."""
    # The second pass measures over the width that the first one found.
    for _ in range(2):
        steps = np.diag(0.05 * scales)
        slopes = target.slopes(np.vstack([mode + steps, mode - steps]), scales) * scales
        precision = np.nan_to_num((slopes[len(mode) :] - slopes[: len(mode)]) / 0.1, posinf=0, neginf=0)
        values, vectors = np.linalg.eigh(precision / 2 + precision.T / 2)
        root = scales[:, None] * vectors / np.sqrt(np.clip(np.abs(values), 1e-2, 1e16))
        scales = np.linalg.norm(root, axis=1)
    return np.asarray(root)


def _direction(slopes: Array, moves: Array, changes: Array) -> Array:
    """The two-loop recursion. An empty slot in the history is zero, and has no effect."""
    products = _dot(moves, changes)
    weights = np.where(products > 0, 1 / products, 0)
    direction, alphas = slopes.copy(), np.zeros(products.shape)
    for k in reversed(range(_MEMORY)):
        alphas[k] = weights[k] * _dot(moves[k], direction)
        direction -= alphas[k][:, None] * changes[k]
    first = 1 / np.maximum(1, np.linalg.norm(slopes, axis=1))
    direction *= np.where(products[-1] > 0, products[-1] / _dot(changes[-1], changes[-1]), first)[:, None]
    for k in range(_MEMORY):
        direction += (alphas[k] - weights[k] * _dot(changes[k], direction))[:, None] * moves[k]
    return direction


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))
