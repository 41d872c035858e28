"""Log densities with Stan's parameters, in forms that keep their precision far out in the tails."""

import math

import numpy as np
from scipy import special

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - (np.log(sd) + LOG_ROOT_TWO_PI)


def student_t(x, nu, location, scale):
    constant = log_rising_ratio(nu / 2, 0.5) - LOG_ROOT_TWO_PI - np.log(scale)
    return constant - (nu + 1) / 2 * np.log1p(((x - location) / scale) ** 2 / nu)


def cauchy(x, location, scale):
    return -np.log1p(((x - location) / scale) ** 2) - np.log(math.pi * scale)


def laplace(x, location, scale):
    return -np.abs(x - location) / scale - np.log(2 * scale)


def logistic(x, location, scale):
    z = (x - location) / scale
    return special.log_expit(z) + special.log_expit(-z) - np.log(scale)


def lognormal(x, mean, sd):
    return normal(np.log(x), mean, sd) - np.log(x)


def exponential(x, rate):
    return np.log(rate) - rate * x


def gamma(x, shape, rate):
    return shape * np.log(rate) - special.gammaln(shape) + special.xlogy(shape - 1, x) - rate * x


def inv_gamma(x, shape, scale):
    return gamma(1 / x, shape, scale) - 2 * np.log(x)


def beta(x, a, b):
    return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)


def von_mises(x, mean, kappa):
    return -2 * kappa * np.sin((x - mean) / 2) ** 2 - np.log(2 * math.pi * special.i0e(kappa))


def exp_mod_normal(x, mean, sd, rate):
    """Where sd times rate is large, the usual form is the difference of two huge terms. erfcx has none."""
    z, k = (x - mean) / sd, sd * rate
    scaled = np.log(special.erfcx(np.abs(k - z) / math.sqrt(2)) / 2) - z**2 / 2
    tail = np.exp(scaled + z**2 / 2 - (k - z) ** 2 / 2, where=k < z, out=np.zeros_like(scaled))
    return np.log(rate) + np.where(k < z, k * (k / 2 - z) + np.log1p(-np.minimum(tail, 0.5)), scaled)


def log_rising_ratio(x, n):
    """log(Gamma(x + n) / (Gamma(x) x^n)), which tends to 0. Above 1000, Stirling's series is good to 1e-11."""
    stirling = (x + n - 0.5) * np.log1p(n / x) - n - n / (12 * x * (x + n))
    return np.where(x > 1000, stirling, special.gammaln(x + n) - special.gammaln(x) - n * np.log(x))


def log_choose(n, k):
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def poisson(y, mean):
    return special.xlogy(y, mean) - mean - special.gammaln(y + 1)


def binomial(y, n, chance):
    return log_choose(n, y) + special.xlogy(y, chance) + special.xlog1py(n - y, -chance)


def neg_binomial_2_log(y, log_mean, phi):
    log_excess = np.logaddexp(0, log_mean - np.log(phi))
    return log_rising_ratio(phi, y) - special.gammaln(y + 1) + y * log_mean - (phi + y) * log_excess


def beta_binomial(y, n, mean, concentration):
    successes = log_rising_ratio(mean * concentration, y)
    failures = log_rising_ratio((1 - mean) * concentration, n - y)
    return binomial(y, n, mean) + successes + failures - log_rising_ratio(concentration, n)


def dirichlet_multinomial(counts, alpha):
    """Along the last axis."""
    n, total = counts.sum(axis=-1), alpha.sum(axis=-1)
    cells = special.gammaln(counts + alpha) - special.gammaln(alpha) - special.gammaln(counts + 1)
    return cells.sum(axis=-1) + special.gammaln(n + 1) + special.gammaln(total) - special.gammaln(total + n)


def log_mix(weight, first, second):
    return np.logaddexp(np.log(weight) + first, np.log1p(-weight) + second)


def normal_between(low, high, mean, sd):
    """The log probability of an interval, from the nearer tail."""
    a, b = (low - mean) / sd, (high - mean) / sd
    is_upper = a > -b
    outer, inner = special.log_ndtr(np.where(is_upper, -b, a)), special.log_ndtr(np.where(is_upper, -a, b))
    return inner + np.log(-np.expm1(np.minimum(outer - inner, 0)))
