"""Formulas on small tables. Their default priors are written here as the manual gives them."""

import math
from functools import partial

import numpy as np
from scipy import special, stats

from random_programs.cases import Analysis, Design
from random_programs.settings import draw_origin_and_unit, log_uniform, rounded
from random_programs.truths.regression import (
    FAMILIES,
    TRIALS,
    Family,
    Quantile,
    multi_normal,
    over_intercepts,
    prior_mean,
)

ROWS, GROUPS = 18, 6
LINKS = {"identity": np.asarray, "log": np.log, "logit": special.logit, "probit": special.ndtri}


def _normal(scale: float, centre: float = 0) -> Quantile:
    scale = rounded(scale, 4)
    return stats.norm(round(centre, 3 - math.floor(math.log10(scale))), scale).ppf


def _half_normal(scale: float) -> Quantile:
    return stats.halfnorm(0, rounded(scale, 4)).ppf


def _further(spread: float) -> dict[str, Quantile]:
    freedom = stats.gamma(2, scale=10)
    return {
        "sigma": stats.expon(0, 1 / rounded(1 / spread, 4)).ppf,
        "nu": lambda chance: freedom.isf(chance * freedom.sf(1)),
        "shape": lambda chance: stats.halfnorm.ppf(chance) ** -2,
    }


def _level_and_spread(family: Family, y: np.ndarray) -> tuple[float, float, float]:
    """The centre and the scale of the intercept's prior, and s."""
    link = LINKS[family.link]
    if family.name in ("normal", "student", "lognormal", "gamma", "beta"):
        return link(y).mean(), 2.5 * link(y).std(ddof=1), link(y).std(ddof=1)
    if family.link == "log":
        return math.log((y.sum() + 0.5) / len(y)), 2.5, 1.0
    trials = len(y) * (TRIALS if family.name == "binomial" else 1)
    centre = 0.0 if family.name == "ordinal" else link((y.sum() + 0.5) / (trials + 1))
    return centre, 2.5, math.pi / math.sqrt(3) if family.link == "logit" else 1.0


def _outcome(family: Family, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    y = family.simulate(eta, rng)
    while family.name == "ordinal" and len(set(y)) < 3:
        y = family.simulate(eta, rng)
    origin, unit = draw_origin_and_unit(rng)
    return origin + unit * y if family.link == "identity" else unit * y if family.name in ("lognormal", "gamma") else y


def _one_family(family: Family, rng: np.random.Generator, number: int) -> Analysis:
    """A measurement, with a factor of three levels in even cases, and with a group in odd ones."""
    has_groups, groups = number % 2, np.arange(ROWS) % GROUPS
    levels, scores = rng.permutation(np.arange(ROWS) % 4 % 3), rng.normal(size=ROWS)
    effects = rng.normal(0, 0.6, GROUPS)[groups if has_groups else levels]
    y = _outcome(family, rng.normal(0, 0.6) * scores + effects, rng)
    origin, unit = draw_origin_and_unit(rng)
    x, (centre, width, spread) = origin + unit * scores, _level_and_spread(family, y)
    level, stated = _normal(width, centre), ()
    priors = {"slope": _normal(spread / (2 * x.std(ddof=1)))} | {
        name: _further(spread)[name] for name in family.further
    }
    if rng.random() < 0.5:
        scale = rounded(spread / unit * log_uniform(rng, 0.1, 3))
        priors["slope"], stated = stats.cauchy(0, scale).ppf, (f"x ~ cauchy(0, {scale})",)
    priors |= {"first": np.asarray} | ({"second": np.asarray} if family.name == "ordinal" else {})
    # Independent effects, less their mean, give each difference between two levels the scale s.
    effect = stats.norm(0, rounded(spread, 4) / 2**0.5).ppf
    other = {"sd": _half_normal(spread)} if has_groups else dict.fromkeys("abc", effect)

    def log_likelihood(first, second=None, slope=0, sd=None, a=0, b=0, c=0, **further):
        eta = slope * (x - x.mean()) + a * (levels == 0) + b * (levels == 1) + c * (levels == 2) - (a + b + c) / 3
        if second is None:
            eta = eta + level(first)
        else:
            # The lower of two uniform values, and then the higher.
            lower = 1 - np.sqrt(1 - first)
            further = {"low": level(lower), "high": level(lower + (1 - lower) * second)}
        if sd is None:
            return family.log_density(y, eta, **further).sum(axis=1)
        return over_intercepts(lambda shift: family.log_density(y, eta + shift, **further), sd, groups)

    full, term = prior_mean(log_likelihood, priors | other), "(1 | g)" if has_groups else "f"
    without_x = {name: prior for name, prior in (priors | other).items() if name != "slope"}
    return Analysis(
        f"{f'y | trials({TRIALS})' if family.name == 'binomial' else 'y'} ~ x + {term}",
        {"y": y, "x": x, "f": rng.permutation(["oak", "elm", "ash"])[levels], "g": groups},
        {"family": (f"{family.name}({family.link})",), **({"prior": stated} if stated else {})},
        {"x": full - prior_mean(log_likelihood, without_x), term: full - prior_mean(log_likelihood, priors)},
    )


def _crossed(rng: np.random.Generator, _: int) -> Analysis:
    """Every effect is normal given the deviations and the correlation, and is integrated out."""
    subject, item = np.divmod(np.arange(32), 4)
    arm, (origin, unit) = (subject + item) % 2 - 0.5, draw_origin_and_unit(rng)
    slopes = rng.normal(rng.normal(), 0.8, 8)[subject]
    y = origin + unit * rng.normal(rng.normal(size=8)[subject] + rng.normal(0, 0.5, 4)[item] + slopes * arm)
    s, same_subject, same_item = y.std(ddof=1), subject[:, None] == subject, item[:, None] == item
    priors = dict.fromkeys(("by_subject", "by_slope", "by_item"), _half_normal(s))
    priors |= {"rho": stats.beta(2, 2, -1, 2).ppf, "sigma": _further(s)["sigma"]}

    def log_likelihood(by_subject, by_slope, by_item, rho, sigma, *, dropped):
        by_slope, by_item = by_slope * (dropped != "slope"), by_item * (dropped != "item")
        parts = [
            (by_subject**2, same_subject),
            (by_slope**2, same_subject * np.outer(arm, arm)),
            (rho * by_subject * by_slope, same_subject * np.add.outer(arm, arm)),
            (by_item**2, same_item),
            (sigma**2 + (1e-5 * s) ** 2, np.eye(32)),
        ]
        fixed = rounded(2.5 * s, 4) ** 2 + rounded(s, 4) ** 2 * np.outer(arm, arm) * (dropped != "arm")
        return multi_normal(y - y.mean(), fixed + sum(size[:, :, None] * pattern for size, pattern in parts))

    full, *nulls = (prior_mean(partial(log_likelihood, dropped=each), priors) for each in ("", "arm", "slope", "item"))
    return Analysis(
        "y ~ arm + (1 + arm | subject) + (1 | item)",
        {"y": y, "arm": np.where(arm > 0, "drug", "placebo"), "subject": subject, "item": item},
        {},
        {term: full - null for term, null in zip(("arm", "(0 + arm | subject)", "(1 | item)"), nulls, strict=True)},
    )


DESIGNS = [
    *(Design(f"formula_{each.name}_{each.link}".replace("-", "_"), partial(_one_family, each)) for each in FAMILIES),
    Design("formula_crossed", _crossed),
]
