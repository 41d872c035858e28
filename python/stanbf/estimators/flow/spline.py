"""A layer that removes whatever shape is left in each coordinate: a monotone quadratic spline."""

from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array
from stanbf.estimators.flow.layer import Sample, non_normal

_KNOTS = np.array([-5.0, -3.0, -2.0, -1.2, -0.5, 0.0, 0.5, 1.2, 2.0, 3.0, 5.0])
_WIDTHS = np.diff(_KNOTS)
# Segment 0 and the last lie outside the knots, where the spline is straight.
_STARTS = np.concatenate([_KNOTS[:1], _KNOTS])
_ITERATIONS = 3
# The pull of neighbouring slopes towards each other, in draws. It rules where the tails have none.
_SMOOTHING = 3.0
_COORDINATES_AT_ONCE = 16


@dataclass(frozen=True)
class Spline:
    """For each of `rows`, a map whose slope is linear between knots.

    `theta` is (len(rows), 1 + knots): the value at the first knot, then the slope at each.
    """

    rows: Array
    theta: Array

    def forward(self, x: Array) -> tuple[Array, Array]:
        z = x.copy()
        z[self.rows], slope, _ = _evaluate(self.theta, x[self.rows])
        return z, np.log(slope).sum(axis=0)

    def inverse(self, z: Array) -> tuple[Array, Array]:
        tables = _tables(self.theta)
        moved = z[self.rows]
        segment = _segment(moved, tables[0][:, 1:].T[:, :, None])
        value, slope, bend = _look_up(tables, segment)
        rise = moved - value
        reached = np.sqrt(slope * slope + 2 * bend * rise)
        x = z.copy()
        x[self.rows] = _STARTS[segment] + 2 * rise / (slope + reached)
        return x, np.log(reached).sum(axis=0)

    def push_score(self, x: Array, score: Array) -> Array:
        _, slope, bend = _evaluate(self.theta, x[self.rows])
        pushed = score.copy()
        pushed[self.rows] = (score[self.rows] - bend / slope) / slope
        return pushed


def fit_splines(sample: Sample) -> Spline | None:
    """Maximum likelihood for draws that are already whitened. None if no coordinate needs it."""
    residual = None if sample.score is None else sample.x + sample.score
    rows = np.flatnonzero(non_normal(sample.x, residual))
    if not len(rows):
        return None
    blocks = np.array_split(rows, -(-len(rows) // _COORDINATES_AT_ONCE))
    fits = [_fit(sample.x[block], None if sample.score is None else sample.score[block]) for block in blocks]
    return Spline(rows, np.concatenate(fits))


def _fit(x: Array, score: Array | None) -> Array:
    """Newton's method. The map is linear in theta, so the likelihood is concave."""
    size = len(_KNOTS) + 1
    segment = _segment(x, _KNOTS)
    offset = (x - _STARTS[segment])[:, :, None]
    # How the map and its slope respond to each parameter: (coordinate, draw, parameter).
    value, slope, bend = (table.T[segment] for table in _tables(np.eye(size)))
    moves, slopes = value + offset * (slope + offset * bend / 2), slope + offset * bend
    differences = np.diff(np.eye(size)[1:], axis=0)
    penalty = _SMOOTHING * differences.T @ differences
    gram = moves.transpose(0, 2, 1) @ moves

    theta = np.tile(np.concatenate([_KNOTS[:1], np.ones(size - 1)]), (len(x), 1))
    for _ in range(_ITERATIONS):
        z, rate, curve = _evaluate(theta, x)
        relative = slopes / rate[:, :, None]
        if score is None:
            gradient = relative.sum(axis=1) - (z[:, None] @ moves)[:, 0]
        else:
            gradient = -((z + (score - curve / rate) / rate)[:, None] @ moves)[:, 0]
        information = gram + relative.transpose(0, 2, 1) @ relative + penalty
        step = np.linalg.solve(information, (gradient - theta @ penalty)[:, :, None])[:, :, 0]
        theta += step / np.maximum(1, 2 * np.max(-step[:, 1:] / theta[:, 1:], axis=1, keepdims=True))
    return theta


def _tables(theta: Array) -> tuple[Array, Array, Array]:
    """The value, slope and second derivative at the start of each segment: (coordinate, segment)."""
    first, slopes = theta[:, :1], theta[:, 1:]
    rises = np.cumsum(_WIDTHS * (slopes[:, :-1] + slopes[:, 1:]) / 2, axis=1)
    bends = np.diff(slopes, axis=1) / _WIDTHS
    return (
        np.hstack([first, first, first + rises]),
        np.hstack([slopes[:, :1], slopes]),
        np.hstack([0 * first, bends, 0 * first]),
    )


def _segment(x: Array, knots: Array) -> Array:
    segment = np.zeros(x.shape, dtype=np.int8)
    for knot in knots:
        segment += x >= knot
    return segment.astype(np.intp)


def _look_up(tables: tuple[Array, ...], segment: Array) -> list[Array]:
    flat = segment + len(_STARTS) * np.arange(len(segment))[:, None]
    return [table.take(flat) for table in tables]


def _evaluate(theta: Array, x: Array) -> tuple[Array, Array, Array]:
    segment = _segment(x, _KNOTS)
    value, slope, bend = _look_up(_tables(theta), segment)
    offset = x - _STARTS[segment]
    return value + offset * (slope + offset * bend / 2), slope + offset * bend, bend
