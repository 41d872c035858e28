"""Meng and Wong's (1996) bridge between one half of the draws and a proposal fitted to the other half."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from stanbf.arrays import Array, Generator
from stanbf.estimators.convergence import effective_size
from stanbf.estimators.flow.proposal import Proposal
from stanbf.estimators.target import Target

_BITS = 30
_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Solution:
    """The errors are those of `log_z` due to the posterior draws and to the proposal points."""

    log_z: float
    posterior_error: float
    proposal_error: float
    proposal_terms: Array

    @property
    def error(self) -> float:
        return math.hypot(self.posterior_error, self.proposal_error)


class Fold:
    """Holds log(density / proposal): `at_draws` is (chain, draw) and `at_proposals` is (replicate, point).

    A replicate is one scrambled Sobol set under a random digital shift of its own. Each is unbiased and,
    given the scramble, independent of the others, so their scatter is the error of quasi-Monte Carlo.
    """

    def __init__(self, proposal: Proposal, draws: Array, log_p: Array, size: int, rng: Generator) -> None:
        from scipy.stats import qmc

        dimension = draws.shape[2]
        self.proposal, self._rng = proposal, rng
        self.at_draws = log_p - proposal.log_density(draws.reshape(-1, dimension)).reshape(log_p.shape)
        self.at_proposals = np.empty((0, size))
        #: Proposal points whose density overflowed, as on a bound, count as zero. For each of them, this holds
        #: log(density / proposal) a little further in, or NaN if that is not finite either.
        self.beside_infinite = np.empty(0)
        self._effective_draws = min(effective_size(np.tanh(self.at_draws - np.median(self.at_draws))), log_p.size)
        self._sobol = (qmc.Sobol(dimension, bits=_BITS, rng=rng).random(size).T * 2**_BITS).astype(np.int32, "C")

    def extend(self, target: Target, replicates: int) -> None:
        dimension, size = self._sobol.shape
        step = max(_VALUES_AT_ONCE // dimension, 1024)
        ratios = np.empty((replicates, size))
        for row in ratios:
            shift = self._rng.integers(2**_BITS, size=(dimension, 1), dtype=np.int32)
            for start in range(0, size, step):
                uniforms = ((self._sobol[:, start : start + step] ^ shift) + 0.5) / 2**_BITS
                normals = ndtri(uniforms)
                row[start : start + step] = found = self._log_ratios(target, normals.copy())
                if np.isposinf(found).any():
                    inside = self._nearest_finite(target, normals[:, np.isposinf(found)])
                    self.beside_infinite = np.append(self.beside_infinite, inside)
        self.at_proposals = np.vstack([self.at_proposals, np.where(np.isfinite(ratios), ratios, -np.inf)])

    def _log_ratios(self, target: Target, normals: Array) -> Array:
        points, log_q = self.proposal.transport(normals)
        return np.asarray(target(np.nan_to_num(points)) - log_q)

    def _nearest_finite(self, target: Target, normals: Array) -> Array:
        """The first finite log ratio on the way from each point to the centre of the proposal."""
        found = np.full(normals.shape[1], np.nan)
        for shrinkage in np.linspace(0.98, 0.5, 13):
            if (left := np.isnan(found)).any():
                ratios = self._log_ratios(target, shrinkage * normals[:, left])
                found[left] = np.where(np.isfinite(ratios), ratios, np.nan)
        return found

    def solve(self, *, balanced: bool = False) -> Solution:
        """The optimal bridge weighs each side by its effective size. The balanced one weighs them alike."""
        odds = 0.0 if balanced else math.log(self._effective_draws / self.at_proposals.size)
        log_z = float(np.nan_to_num(np.median(self.at_draws), posinf=0))
        for _ in range(200):
            up, down = expit(self.at_proposals + (odds - log_z)), expit((log_z - odds) - self.at_draws)
            ups, downs = up.mean() + 1e-300, down.mean() + 1e-300
            change = math.log(ups) - math.log(downs) - odds
            # Newton's step. With a slope of 1, it is Meng and Wong's fixed-point iteration.
            slope = 2 - np.vdot(up, up) / up.size / ups - np.vdot(down, down) / down.size / downs
            log_z += change / max(float(slope), 0.5)
            if abs(change) < 1e-7:
                break
        # The proposal points, reweighted, see more of the tail of the draws' terms than the draws do.
        variance = np.mean(up * (1 - up - downs) ** 2) / math.exp(odds) + np.mean((1 - down) * (down - downs) ** 2)
        posterior_error = math.sqrt(variance / effective_size(down)) / downs
        proposal_error = float(up.mean(axis=1).std(ddof=1)) / ups / math.sqrt(len(up))
        return Solution(log_z, float(posterior_error), float(proposal_error), up.ravel() / ups)
