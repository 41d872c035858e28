"""Reference values for the mixed models in `hard/`, by a route that shares nothing with stanbf. Takes their names.

Given the scales and correlations, the coefficients have a normal prior and a design matrix that is written out here.
A normal outcome is then integrated in closed form, and a binary one by importance sampling around its mode. The
scales and correlations are integrated by randomised Sobol points from a Student t.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy import linalg, optimize, sparse, special, stats

FOLDER = Path(__file__).parent / "hard"
REPLICATES = 16
POINTS = {"slopes_20": 2**16, "slopes_150": 2**13, "crossed_normal": 2**15, "crossed_binary": 2**13}


class MixedModel:
    """Coefficients are an intercept, a slope, and then an intercept and a slope for each level of each factor."""

    def __init__(self, data: dict) -> None:
        x = np.array(data["x"])
        self.levels = [max(data[name]) for name in ("subject", "item") if name in data]
        groups = [np.ones(len(x), int), *(np.array(data[name]) for name in ("subject", "item") if name in data)]
        indicators = [np.eye(group.max())[group - 1] for group in groups]
        self.design = np.hstack([np.stack([each, each * x[:, None]], 2).reshape(len(x), -1) for each in indicators])
        self.sparse_design = sparse.csr_array(self.design)
        self.binary, self.y = bool(data.get("binary")), np.array(data["hit"] if data.get("binary") else data["y"])
        self.fixed_precision = np.diag([1 / 4, 1 / data.get("slope_sd", 1) ** 2])
        self.gram, self.moments = self.design.T @ self.design, self.design.T @ self.y
        self.dimension = 3 * len(self.levels) + (not self.binary)

    def log_joint(self, theta: np.ndarray, rng: np.random.Generator | None = None) -> float:
        """`theta` has two log scales and a Fisher z for each factor, and last the log of any residual scale."""
        if np.abs(theta).max() > 14:
            return -np.inf
        precision, log_prior, log_det = np.zeros(self.gram.shape), 0.0, np.linalg.slogdet(self.fixed_precision)[1]
        precision[:2, :2], start = self.fixed_precision, 2
        for levels, (first, second, z) in zip(self.levels, theta[: 3 * len(self.levels)].reshape(-1, 3), strict=True):
            scales, rho = np.exp([first, second]), np.tanh(z)
            block = np.array([[1, -rho], [-rho, 1]]) * np.cosh(z) ** 2 / np.outer(scales, scales)
            places = start + 2 * np.arange(levels)[:, None, None]
            precision[places + np.arange(2)[:, None], places + np.arange(2)] = block
            log_det, start = log_det + 2 * levels * (np.log(np.cosh(z)) - first - second), start + 2 * levels
            # Exponential scales, and LKJ(2), which is 3/4 (1 - rho^2), each with its Jacobian.
            log_prior += first + second - scales.sum() + np.log(0.75) - 4 * np.log(np.cosh(z))
        if self.binary:
            return log_prior + log_det / 2 + self._binary(precision, rng)
        variance = np.exp(2 * theta[-1])
        root = linalg.cholesky(precision + self.gram / variance, lower=True, check_finite=False)
        explained = linalg.solve_triangular(root, self.moments / variance, lower=True, check_finite=False)
        fit = (explained @ explained - self.y @ self.y / variance - len(self.y) * np.log(2 * np.pi * variance)) / 2
        return log_prior + theta[-1] - np.exp(theta[-1]) + log_det / 2 - np.log(np.diag(root)).sum() + fit

    def _binary(self, precision: np.ndarray, rng: np.random.Generator | None) -> float:
        mode = np.zeros(len(precision))
        for _ in range(4 if rng else 8):
            chances = special.expit(self.sparse_design @ mode)
            curvature = self.sparse_design.T @ (self.design * (chances * (1 - chances))[:, None])
            root = linalg.cholesky(precision + curvature, lower=True, check_finite=False)
            mode = mode + linalg.cho_solve((root, True), (self.y - chances) @ self.design - precision @ mode)
        normals = rng.normal(size=(len(mode), 8)) if rng else np.zeros((len(mode), 1))
        normals = np.hstack([normals, -normals])
        points = mode[:, None] + linalg.solve_triangular(root, normals, lower=True, trans="T", check_finite=False)
        logits = self.sparse_design @ points
        logs = (
            self.y @ logits - np.logaddexp(0, logits).sum(0) + np.sum(normals**2 - points * (precision @ points), 0) / 2
        )
        return special.logsumexp(logs) - np.log(len(logs)) - np.log(np.diag(root)).sum()


def log_marginal_likelihood(data: dict, points: int) -> tuple[float, float]:
    """The estimate and its standard error. Three pilot samples fit the Student t."""
    model, rng = MixedModel(data), np.random.default_rng(1)
    centre = optimize.minimize(lambda theta: -model.log_joint(theta), np.full(model.dimension, -0.5), method="Powell").x
    steps = 0.05 * np.eye(model.dimension)
    bends = [2 * model.log_joint(centre) - model.log_joint(centre + h) - model.log_joint(centre - h) for h in steps]
    shape = np.diag(0.05**2 / np.array(bends))

    def sample(size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each rotated coordinate has a t distribution of its own, which suits Sobol points."""
        root = np.linalg.cholesky(shape)
        t = stats.t.ppf(stats.qmc.Sobol(model.dimension, rng=rng).random(size), 4)
        thetas = centre + t @ root.T
        log_q = stats.t.logpdf(t, 4).sum(axis=1) - np.log(np.diag(root)).sum()
        return thetas, np.array([model.log_joint(theta, rng) for theta in thetas]) - log_q

    for _ in range(3):
        thetas, log_weights = sample(1024)
        weights = special.softmax(log_weights)
        centre, shape = weights @ thetas, 0.8 * np.cov(thetas.T, aweights=weights)
    estimates = np.array([special.logsumexp(sample(points)[1]) - np.log(points) for _ in range(REPLICATES)])
    return special.logsumexp(estimates) - np.log(REPLICATES), estimates.std(ddof=1) / np.sqrt(REPLICATES)


if __name__ == "__main__":
    for name in sys.argv[1:] or POINTS:
        value, error = log_marginal_likelihood(json.loads((FOLDER / f"{name}.json").read_text()), POINTS[name])
        print(f"{name},{value:.5f},{error:.5f}", flush=True)
