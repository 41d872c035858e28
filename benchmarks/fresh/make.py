"""Simulates the data in this folder, and writes `exact.csv` from closed forms and the trapezoid rule."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import special, stats

Problem = tuple[dict, float]
rng = np.random.default_rng(20270102)
# Logs of a scale, and the log weight of each under an exponential prior.
LOGS = np.arange(-15, 2.6, 0.07)
SCALES, PRIOR = np.exp(LOGS), LOGS - np.exp(LOGS) + np.log(0.07)
MEANS = np.arange(-4, 4, 0.02)


def with_noise(y: np.ndarray, covariance: np.ndarray) -> float:
    """The log density of y under that covariance plus sigma^2 I, with sigma integrated out."""
    values, vectors = np.linalg.eigh(covariance)
    variances = np.maximum(values, 0) + SCALES[:, None] ** 2
    return special.logsumexp(PRIOR - np.sum(np.log(2 * np.pi * variances) + (y @ vectors) ** 2 / variances, axis=1) / 2)


def over_scales(log_density: Callable[[float], float]) -> float:
    return special.logsumexp(PRIOR + np.array([log_density(scale) for scale in SCALES]))


def two_factors(y: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    one, two = first[:, None] == first, second[:, None] == second
    return over_scales(lambda a: over_scales(lambda b: with_noise(y, 9 + a**2 * one + b**2 * two)))


def nested() -> Problem:
    school_of, class_of = np.arange(24) // 3, np.arange(72) // 3
    y = 1 + (0.5 * rng.normal(size=8)[school_of] + 0.5 * rng.normal(size=24))[class_of] + rng.normal(size=72)
    data = {"N": 72, "C": 24, "S": 8, "class_of": class_of + 1, "school_of": school_of + 1, "y": y}
    return data, two_factors(y, class_of, school_of[class_of])


def raters() -> Problem:
    essay, rater = np.arange(90) // 3, np.concatenate([rng.permutation(10)[:3] for _ in range(30)])
    y = 0.6 * rng.normal(size=10)[rater] + rng.normal(size=30)[essay] + 0.5 * rng.normal(size=90)
    return {"N": 90, "R": 10, "E": 30, "rater": rater + 1, "essay": essay + 1, "y": y}, two_factors(y, rater, essay)


def hidden_ar() -> Problem:
    lags = np.abs(np.arange(80)[:, None] - np.arange(80))
    y = rng.multivariate_normal(np.zeros(80), 0.85**lags + 0.5 * np.eye(80), method="cholesky")
    phi = special.expit(np.arange(-9, 12, 0.2))
    logs = [over_scales(lambda spread, each=each: with_noise(y, spread**2 * each**lags)) for each in phi]
    return {"N": 80, "y": y}, special.logsumexp(logs, b=0.2 * 6 * (phi * (1 - phi)) ** 2)


def shrinkage() -> Problem:
    x = rng.normal(size=(60, 40)) + 0.5 * rng.normal(size=(60, 1))
    y = x @ (0.4 * rng.normal(size=40)) + rng.normal(size=60)
    return {"N": 60, "K": 40, "X": x, "y": y}, over_scales(lambda tau: with_noise(y, tau**2 * x @ x.T))


def over_means(log_likelihoods: np.ndarray) -> float:
    return special.logsumexp(log_likelihoods + stats.norm.logpdf(MEANS, 0, 2)) + np.log(0.02)


def counts() -> Problem:
    y, z = rng.poisson(np.exp(0.7 + rng.normal(size=80))), np.arange(-9, 9, 0.02)
    values, repeats = np.unique(y, return_counts=True)

    def given(tau: float) -> float:
        logs = MEANS[:, None] + tau * z
        terms = (np.exp(k * logs - np.exp(logs) - special.gammaln(k + 1)) @ stats.norm.pdf(z) for k in values)
        return over_means(repeats @ np.log(0.02 * np.array(list(terms)) + 1e-300))

    return {"N": 80, "y": y}, over_scales(given)


def robust_meta() -> Problem:
    """A Student t is a normal whose precision has a gamma distribution."""
    se = rng.uniform(0.1, 0.5, 18)
    y, logs = 0.3 + 0.2 * rng.standard_t(4, 18) + se * rng.normal(size=18), np.arange(-12, 4, 0.2)
    weights = 0.2 * np.exp(logs) * stats.gamma.pdf(np.exp(logs), 2, scale=0.5)

    def given(tau: float) -> float:
        deviations = np.sqrt(se[:, None] ** 2 + tau**2 * np.exp(-logs))
        densities = stats.norm.pdf((y - MEANS[:, None])[:, :, None], 0, deviations) @ weights
        return over_means(np.log(densities + 1e-300).sum(axis=1))

    return {"N": 18, "y": y, "se": se}, over_scales(given)


def three_means() -> Problem:
    """A sum over every allocation of the observations."""
    y = np.repeat([-4.0, 0, 5], 4) + rng.normal(size=12)
    members = np.array(list(itertools.product(range(3), repeat=12)))[:, None] == np.arange(3)[:, None]
    sizes, sums = members.sum(axis=2), members @ y
    each = 25 * sums**2 / (1 + 25 * sizes) / 2 - np.log(1 + 25 * sizes) / 2 + special.gammaln(3 + sizes) - np.log(2)
    constant = stats.norm.logpdf(y).sum() + special.gammaln(9) - special.gammaln(21)
    return {"N": 12, "y": y}, constant + special.logsumexp(each.sum(axis=1))


def product() -> Problem:
    y, a = 2 + rng.normal(size=20), np.arange(-12, 12, 0.002)
    of_mean = stats.norm.logpdf(y.mean(), 0, np.sqrt(1 / 20 + (1.5 * a) ** 2)) + stats.norm.logpdf(a, 0.5, 1.5)
    within = stats.norm.logpdf(y - y.mean()).sum() + np.log(2 * np.pi / 20) / 2
    return {"N": 20, "y": y}, within + special.logsumexp(of_mean) + np.log(0.002)


def dose() -> Problem:
    x = np.column_stack([np.ones(25), rng.normal(size=(25, 2))])
    y, axis = (rng.random(25) < special.expit(x @ [0.5, 3, -1])).astype(int), np.arange(-15, 15, 0.2)
    b = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    logs = sum(special.log_expit((2 * hit - 1) * (b @ row)) for hit, row in zip(y, x, strict=True))
    return {"N": 25, "X": x, "y": y}, special.logsumexp(logs + stats.norm.logpdf(b, 0, 2.5).sum(1)) + 3 * np.log(0.2)


def lifetimes() -> Problem:
    """Given the shape, each rate is conjugate."""
    group, logs = np.arange(60) // 4, np.arange(-3, 3, 0.005)
    y, shape = rng.weibull(1.6, 60) * rng.gamma(2, 0.5, 15)[group] ** (-1 / 1.6), np.exp(logs)
    totals = (y ** shape[:, None]).reshape(-1, 15, 4).sum(axis=2)
    rates = np.sum(2 * np.log(2) + special.gammaln(6) - 6 * np.log(2 + totals), axis=1)
    joint = 60 * logs + (shape - 1) * np.log(y).sum() + rates + stats.norm.logpdf(logs)
    return {"N": 60, "G": 15, "group": group + 1, "y": y}, special.logsumexp(joint) + np.log(0.005)


if __name__ == "__main__":
    folder, rows = Path(__file__).parent, ["case,program,data,log_ml"]
    for problem in (nested, raters, hidden_ar, shrinkage, counts, robust_meta, three_means, product, dose, lifetimes):
        name, (data, log_ml) = problem.__name__, problem()
        (folder / f"{name}.json").write_text(json.dumps({key: np.asarray(v).tolist() for key, v in data.items()}))
        rows.append(f"{name},{name}.stan,{name}.json,{log_ml:.6f}")
    (folder / "exact.csv").write_text("\n".join(rows) + "\n")
