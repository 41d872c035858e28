"""Normal layers, integrated out in closed form. Scales may be columns, with a row for each point of a grid."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from random_programs.truths.densities import LOG_ROOT_TWO_PI, normal


class Update(NamedTuple):
    log_ml: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


def row_sums(terms):
    return np.sum(terms, axis=-1, keepdims=True)


def update(y, se, mean, sd, x=1.0) -> Update:
    """The marginal likelihood, and the posterior of b, for b ~ normal(mean, sd) and y ~ normal(b x, se)."""
    residual, se, x = np.broadcast_arrays(y - mean * x, se, x)
    precision = 1 / sd**2 + row_sums((x / se) ** 2)
    shift = row_sums(x * residual / se**2) / precision
    at_mode = row_sums(normal(residual, shift * x, se)) + normal(shift, 0, sd)
    return Update(at_mode + LOG_ROOT_TWO_PI - np.log(precision) / 2, mean + shift, precision**-0.5)


class Ridge:
    """b ~ normal(0, tau) and y ~ normal(X b, sigma), in the basis of X's singular vectors."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        left, singular, self.right = np.linalg.svd(x)
        singular = np.where(singular > 1e-12 * singular[0], singular, 0)
        self.y = left.T @ y
        self.by_row, self.by_column = (np.pad(singular, (0, size - len(singular))) for size in x.shape)
        self.xy = np.pad(singular * self.y[: len(singular)], (0, x.shape[1] - len(singular)))

    def log_ml(self, tau, sigma):
        return row_sums(normal(self.y, 0, np.hypot(sigma, tau * self.by_row)))

    def contrast(self, weights, tau, sigma):
        """The (mean, sd) of the weighted sum of b, before the data and after."""
        rotated = self.right @ np.asarray(weights, float)
        variances = 1 / (1 / tau**2 + (self.by_column / sigma) ** 2)
        mean = row_sums(rotated * variances * self.xy) / sigma**2
        return (0, tau * np.linalg.norm(rotated)), (mean, np.sqrt(row_sums(rotated**2 * variances)))


def inverse_wishart_log_ml(y: np.ndarray, nu: float, scale: np.ndarray) -> float:
    """For rows y ~ multi_normal(0, Sigma), with Sigma ~ inv_wishart(nu, scale)."""
    n, k = y.shape
    before = special.multigammaln(nu / 2, k) - nu / 2 * np.linalg.slogdet(scale)[1]
    after = special.multigammaln((nu + n) / 2, k) - (nu + n) / 2 * np.linalg.slogdet(scale + y.T @ y)[1]
    return after - before - n * k / 2 * math.log(math.pi)
