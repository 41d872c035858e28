"""Marginal likelihoods of small regressions, as the likelihood's mean over the prior, by weighted Sobol points."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from random_programs.truths import densities as lp
from random_programs.truths.quadrature import Truth

POINTS, REPEATS, ADAPTATIONS, DEGREES_OF_FREEDOM = 2048, 16, 4, 5
#: The trapezoid rule is exact to rounding for a smooth peak that is wider than its step.
SCORES = np.linspace(-6, 6, 61)

#: Turns a column of uniform values into values of one parameter.
Quantile = Callable[[np.ndarray], np.ndarray]


def prior_mean(log_likelihood: Callable, priors: Mapping[str, Quantile]) -> Truth:
    """`log_likelihood` takes a column, (point, 1), for each name. The error is the standard error over the repeats.

    Each parameter is a function of a standard normal value, and a Student t is fitted to the posterior of those.
    """
    size, rng = len(priors), np.random.default_rng(0)
    centre, root, logs = np.zeros(size), np.eye(size), []
    for round_ in range(ADAPTATIONS + REPEATS):
        standard = stats.t.ppf(stats.qmc.Sobol(size, rng=rng).random(POINTS) + 2.0**-31, DEGREES_OF_FREEDOM)
        normals = centre + standard @ root.T
        chances = special.ndtr(np.clip(normals, -8, 8))
        with np.errstate(all="ignore"):
            values = log_likelihood(**{name: priors[name](chances[:, [at]]) for at, name in enumerate(priors)})
        gains = lp.normal(normals, 0, 1) - lp.student_t(standard, DEGREES_OF_FREEDOM, 0, 1) + np.log(np.diag(root))
        weights = np.where(np.isnan(values), -np.inf, values) + gains.sum(axis=1)
        logs.append(special.logsumexp(weights) - math.log(POINTS))
        if round_ < ADAPTATIONS:
            # The first rounds are tempered, lest one point take all the weight.
            shares = special.softmax(weights * min(1, 0.3 * (round_ + 1)))
            centre = shares @ normals
            root = np.linalg.cholesky((normals - centre).T * shares @ (normals - centre))
    return Truth(float(np.mean(logs[ADAPTATIONS:])), float(stats.sem(logs[ADAPTATIONS:])))


def over_intercepts(log_density: Callable, spread: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The log likelihood with an intercept for each group integrated out.

    `log_density` takes the shift of the linear predictor, (point, 1), and gives the terms, (point, row).
    """
    members = np.eye(groups.max() + 1)[groups]
    terms = [np.maximum(log_density(spread * score), -1e200) @ members + lp.normal(score, 0, 1) for score in SCORES]
    return (special.logsumexp(terms, axis=0) + math.log(SCORES[1] - SCORES[0])).sum(axis=1)


def multi_normal(residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The log density of (row,), under each of (point, row, row)."""
    solved = np.linalg.solve(covariances, residuals[:, None])[..., 0]
    return -(solved @ residuals + np.linalg.slogdet(covariances)[1]) / 2 - len(residuals) * lp.LOG_ROOT_TWO_PI


@dataclass(frozen=True)
class Family:
    """`log_density` takes the outcome, the linear predictor, and the `further` parameters by name."""

    name: str
    link: str
    log_density: Callable
    simulate: Callable[[np.ndarray, np.random.Generator], np.ndarray]
    further: tuple[str, ...] = ()


TRIALS = 5


def _discrete(link: str, log_cdf: Callable, law: stats.rv_continuous) -> list[Family]:
    def successes(trials):
        return lambda y, eta: lp.log_choose(trials, y) + y * log_cdf(eta) + (trials - y) * log_cdf(-eta)

    def three_categories(y, eta, low, high):
        middle = np.log(np.maximum(law.cdf(high - eta) - law.cdf(low - eta), law.sf(low - eta) - law.sf(high - eta)))
        return np.select([y == 1, y == 2], [log_cdf(low - eta), middle], log_cdf(eta - high))

    return [
        Family("bernoulli", link, successes(1), lambda eta, rng: rng.binomial(1, law.cdf(eta))),
        Family("binomial", link, successes(TRIALS), lambda eta, rng: rng.binomial(TRIALS, law.cdf(eta))),
        Family(
            "ordinal",
            link,
            three_categories,
            lambda eta, rng: 1 + np.searchsorted([-0.6, 0.6], eta + law.ppf(rng.random(len(eta)))),
        ),
    ]


FAMILIES = [
    Family(
        "normal",
        "identity",
        lambda y, eta, sigma: lp.normal(y, eta, sigma),
        lambda eta, rng: rng.normal(eta),
        ("sigma",),
    ),
    Family(
        "student",
        "identity",
        lambda y, eta, sigma, nu: lp.student_t(y, nu, eta, sigma),
        lambda eta, rng: eta + rng.standard_t(4, len(eta)),
        ("sigma", "nu"),
    ),
    Family(
        "lognormal",
        "log",
        lambda y, eta, sigma: lp.lognormal(y, eta, sigma),
        lambda eta, rng: rng.lognormal(eta),
        ("sigma",),
    ),
    Family(
        "gamma",
        "log",
        lambda y, eta, shape: lp.gamma(y, shape, shape / np.exp(eta)),
        lambda eta, rng: rng.gamma(1.5, np.exp(eta)),
        ("shape",),
    ),
    Family("poisson", "log", lambda y, eta: lp.poisson(y, np.exp(eta)), lambda eta, rng: rng.poisson(np.exp(eta))),
    Family(
        "negative-binomial",
        "log",
        lambda y, eta, shape: lp.neg_binomial_2_log(y, eta, shape),
        lambda eta, rng: rng.poisson(rng.gamma(2, np.exp(eta))),
        ("shape",),
    ),
    Family(
        "beta",
        "logit",
        lambda y, eta, shape: lp.beta(y, shape * special.expit(eta), shape * special.expit(-eta)),
        lambda eta, rng: rng.beta(6 * special.expit(eta), 6 * special.expit(-eta)).clip(0.001, 0.999),
        ("shape",),
    ),
    *_discrete("logit", special.log_expit, stats.logistic),
    *_discrete("probit", special.log_ndtr, stats.norm),
]
