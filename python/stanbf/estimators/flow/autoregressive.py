"""A layer for funnels and curves, in which a coordinate's location and scale depend on earlier ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from stanbf.arrays import Array
from stanbf.estimators.flow.layer import Sample, shrink

_ITERATIONS = 4
_MOST_DRIVERS = 24
# Bounds the layer's cost for each point: the dimension times the number of features.
_MOST_COEFFICIENTS = 8000


@dataclass(frozen=True)
class Autoregressive:
    """z = (x - location) exp(-log scale), with coordinates taken in `order`.

    The first few in that order are drivers. With h = (1, drivers before this coordinate), the
    location is a quadratic form in h and the log scale is linear in it. `location` is (dimension,
    products of two entries of h) and `log_scale` is (dimension, entries of h). Drivers are clipped
    at `limit`, the range that was trained on, so that nothing is extrapolated.
    """

    order: Array
    location: Array
    log_scale: Array
    limit: float

    @property
    def drivers(self) -> int:
        return int(self.log_scale.shape[1]) - 1

    def forward(self, x: Array) -> tuple[Array, Array]:
        ordered = x[self.order]
        h = _with_ones(ordered[: self.drivers], self.limit)
        log_scale = self.log_scale @ h
        z = np.empty_like(x)
        z[self.order] = (ordered - self.location @ _products(h)) * np.exp(-log_scale)
        return z, -log_scale.sum(axis=0)

    def inverse(self, z: Array) -> tuple[Array, Array]:
        x = z[self.order]
        h = np.ones((self.drivers + 1, z.shape[1]))
        products = np.ones((self.location.shape[1], z.shape[1]))
        for k in range(self.drivers + 1):
            rows, known = slice(k, k + 1 if k < self.drivers else None), _count(k)
            x[rows] *= np.exp(self.log_scale[rows, : k + 1] @ h[: k + 1])
            x[rows] += self.location[rows, :known] @ products[:known]
            if k < self.drivers:
                np.clip(x[k], -self.limit, self.limit, out=h[k + 1])
                np.multiply(h[: k + 2], h[k + 1], out=products[known : _count(k + 1)])
        return x[np.argsort(self.order)], -self.log_scale.sum(axis=0) @ h

    def push_score(self, x: Array, score: Array) -> Array:
        """Back-substitution through the triangular Jacobian, from the last coordinate to the first."""
        ordered, left = x[self.order], score[self.order]
        h = _with_ones(ordered[: self.drivers], self.limit)
        centred = ordered - self.location @ _products(h)
        left[: self.drivers] += self.log_scale[:, 1:].sum(axis=0)[:, None]
        form = np.zeros((len(x), len(h), len(h)))
        form[(slice(None), *np.tril_indices(len(h)))] = self.location
        form += form.transpose(0, 2, 1)
        for k in range(self.drivers, 0, -1):
            rows = slice(k, k + 1 if k < self.drivers else None)
            left[:k] += self.log_scale[rows, 1 : k + 1].T @ (left[rows] * centred[rows])
            if k < self.drivers:
                left[:k] += form[k, 1 : k + 1, : k + 1] @ h[: k + 1] * left[k]
            else:
                left[:k] += np.einsum("jkn,kn->jn", np.tensordot(form[rows, 1:], left[rows], (0, 0)), h)
        return np.asarray((left * np.exp(self.log_scale @ h))[np.argsort(self.order)])


def fit_autoregressive(sample: Sample) -> Autoregressive | None:
    """Fisher scoring from the identity, for draws that are already whitened. None if nothing helps."""
    dimension = len(sample.x)
    order, drivers = _choose_drivers(sample)
    if not drivers:
        return None
    limit = float(np.abs(sample.x[order[:drivers]]).max())
    h = _with_ones(sample.x[order[:drivers]], limit)
    parents = np.minimum(np.arange(dimension), drivers)[:, None]
    location, scale = _Basis(_products(h), np.vectorize(_count)(parents)), _Basis(h, parents + 1)
    layer = Autoregressive(order, np.zeros(location.allowed.shape), np.zeros(scale.allowed.shape), limit)

    best, current, found = layer, sample, False
    for _ in range(_ITERATIONS):
        z = current.x[order]
        residual = z if current.score is None else z + current.score[order]
        weight = np.exp(-best.log_scale @ h)
        shift = location.improve(best.location, residual * weight / np.mean(weight**2, axis=1, keepdims=True))
        stretch = scale.improve(best.log_scale, (residual * z - (current.score is None)) / 2)
        for length in (1.0, 0.4):
            layer = replace(
                best,
                location=best.location + length * (shift - best.location),
                log_scale=best.log_scale + length * (stretch - best.log_scale),
            )
            if (trial := sample.through(layer)).misfit < current.misfit:
                break
        else:
            break
        best, settled, current, found = layer, trial.misfit > 0.93 * current.misfit, trial, True
        if settled:
            break
    return best if found else None


class _Basis:
    """Features made orthonormal in order, so that one product regresses each coordinate on its own prefix."""

    def __init__(self, features: Array, counts: Array) -> None:
        self.n = features.shape[1]
        self.factor = np.linalg.cholesky(features @ features.T / self.n + 1e-6 * np.eye(len(features)))
        self.inverse = solve_triangular(self.factor, np.eye(len(features)), lower=True)
        self.features = self.inverse @ features
        self.squares = self.features**2
        self.allowed = np.arange(len(features)) < counts

    def improve(self, coefficients: Array, residual: Array) -> Array:
        updated = coefficients @ self.factor + residual @ self.features.T / self.n
        noise = residual**2 @ self.squares.T / self.n**2
        return np.asarray((shrink(updated, noise) * self.allowed) @ self.inverse)


def _choose_drivers(sample: Sample) -> tuple[Array, int]:
    """Order the coordinates by how much each one bends, or rescales, the others."""
    z = sample.x
    dimension, n = z.shape
    residual = z if sample.score is None else z + sample.score
    strength = np.zeros(dimension)
    for response, feature in ((residual * z, z), (residual, z * z)):
        centred = feature - feature.mean(axis=1, keepdims=True)
        effects = shrink(response @ centred.T / n, response**2 @ (centred**2).T / n**2, strictness=9.0)
        np.fill_diagonal(effects, 0)
        strength += np.sum(effects**2, axis=0)
    affordable = max(
        k for k in range(_MOST_DRIVERS + 1) if k < 3 or _count(k) <= min(_MOST_COEFFICIENTS / dimension, n / 5)
    )
    useful = int(np.sum(strength > 1e-3 * strength.max()))
    return np.argsort(-strength, kind="stable"), min(affordable, useful, dimension - 1)


def _count(parents: int) -> int:
    """How many products of two there are among a 1 and that many drivers."""
    return (parents + 1) * (parents + 2) // 2


def _with_ones(drivers: Array, limit: float) -> Array:
    return np.vstack([np.ones(drivers.shape[1]), np.clip(drivers, -limit, limit)])


def _products(h: Array) -> Array:
    return np.concatenate([h[: k + 1] * h[k] for k in range(len(h))])
