"""The proposal distribution: layers added one at a time, each kept only if it improves the fit."""

import math
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array
from stanbf.estimators.flow.autoregressive import fit_autoregressive
from stanbf.estimators.flow.layer import Bijection, Sample
from stanbf.estimators.flow.linear import adjustment, skew_rotation, whitenings
from stanbf.estimators.flow.marginal import fit_marginals
from stanbf.estimators.flow.spline import fit_splines
from stanbf.estimators.flow.tails import Tails

# The non-linear layers gain little from more draws than this, and cost in proportion.
_MOST_TRAINING_DRAWS = 5000
# A layer costs time at every proposal point, so it must cut the misfit to this fraction.
_WORTH_KEEPING = 0.92
_GOOD_ENOUGH = 1e-6
# Below this misfit the posterior is normal to rounding, and needs no safer tails.
_EXACT = 1e-12
# Dimensions up to which alternative first layers are affordable.
_MOST_ROTATED, _MOST_COMPARED = 50, 400
# Points are transformed in blocks that stay in the processor's cache.
_BLOCK = 1024


@dataclass(frozen=True)
class Proposal:
    """Points are (n, dimension), as everywhere outside the layers."""

    layers: tuple[Bijection, ...]

    def log_density(self, points: Array) -> Array:
        logs = []
        for start in range(0, len(points), _BLOCK):
            x, total = points[start : start + _BLOCK].T, np.zeros(1)
            for layer in self.layers:
                x, log_det = layer.forward(x)
                total = total + log_det
            logs.append(total + _log_normal(x))
        return np.nan_to_num(np.concatenate(logs), nan=-np.inf, neginf=-np.inf)

    def transport(self, normals: Array) -> tuple[Array, Array]:
        """Turn standard normal points, (dimension, n), into proposal points and their log densities."""
        points, logs = np.empty(normals.shape[::-1]), _log_normal(normals)
        for start in range(0, len(points), _BLOCK):
            block = slice(start, start + _BLOCK)
            x = normals[:, block]
            for layer in reversed(self.layers):
                x, log_det = layer.inverse(x)
                logs[block] += log_det
            points[block] = x.T
        return points, logs


def fit_proposal(points: Array, log_p: Array, scores: Array | None) -> Proposal:
    dimension = points.shape[1]
    usable = scores is not None and _obeys_stein(points, scores)
    raw = Sample(points.T.copy(), log_p, scores.T.copy() if usable and scores is not None else None)
    best = _first_layers(raw)
    best = best.thinned(max(_MOST_TRAINING_DRAWS, 10 * dimension))
    for fitter in (fit_splines, fit_autoregressive, fit_splines, adjustment):
        if best.misfit > _GOOD_ENOUGH and (layer := fitter(best)):
            best = _better(best, best.through(layer))
    if best.misfit > _EXACT:
        return Proposal((*best.layers, Tails.of(dimension)))
    return Proposal(best.layers)


def _obeys_stein(points: Array, scores: Array) -> bool:
    """E[score] = 0 and E[score (x - mean)] = -1, unless the density has a wall or the gradient is wrong."""
    products = scores * (points - points.mean(axis=0)) + 1
    noise = 8 / math.sqrt(len(points))
    level = np.abs(scores.mean(axis=0)) <= (0.2 + noise) * scores.std(axis=0)
    return bool(np.all(level & (np.abs(products.mean(axis=0)) <= 0.4 + noise * products.std(axis=0))))


def _first_layers(raw: Sample) -> Sample:
    """Whiten the draws as they are, or after removing the skew along their own axes, or along rotated ones."""
    unskewed, dimension = _unskewed(raw), len(raw.x)
    if unskewed and dimension > _MOST_COMPARED:
        return unskewed
    whitened = _whitened(raw)
    best = _better(whitened, unskewed or whitened)
    if 1 < dimension <= _MOST_ROTATED:
        best = _better(best, _unskewed(whitened.through(skew_rotation(whitened))) or best)
    return best


def _unskewed(sample: Sample) -> Sample | None:
    marginals = fit_marginals(sample.thinned(_MOST_TRAINING_DRAWS if len(sample.x) <= _MOST_ROTATED else 1000))
    return _whitened(sample.through(marginals)) if marginals else None


def _whitened(sample: Sample) -> Sample:
    judged = sample.thinned(_MOST_TRAINING_DRAWS)
    blind = Sample(judged.x, judged.log_p, None)
    return sample.through(min(whitenings(sample), key=lambda layer: blind.through(layer).misfit))


def _better(current: Sample, candidate: Sample) -> Sample:
    sound = candidate.score is None or np.isfinite(candidate.score).all()
    return candidate if sound and candidate.misfit < _WORTH_KEEPING * current.misfit else current


def _log_normal(z: Array) -> Array:
    return np.asarray(-0.5 * (np.einsum("in,in->n", z, z) + len(z) * math.log(2 * math.pi)))
