"""Hypotheses on sums, products and maxima."""

import math
from math import inf

import numpy as np
from scipy import special, stats

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, size
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import Ridge, update
from random_programs.truths.models import (
    ClosedForm,
    Model,
    conditionally,
    known,
    of_normal,
)
from random_programs.truths.quadrature import positive, real


@structure("""
    data { int N; int K; matrix[N, K] X; vector[N] y; real s; real sigma_scale; }
    parameters { vector[K] b; real<lower=0> sigma; }
    model {
      b ~ normal(0, s);
      sigma ~ exponential(1 / sigma_scale);
      y ~ normal_id_glm(X, 0, b, sigma);
    }
""")
def sums_of_slopes(rng):
    unit, k, n = draw_unit(rng), size(rng, 3, 8), size(rng, 10, 30)
    x, s, width = rng.normal(size=(n, k)) + rng.normal(size=(n, 1)), unit * log_uniform(rng, 0.3, 3), rounded(unit / 3)
    y = unit * rng.normal(x @ rng.normal(0, 0.5, k))
    ridge, (first, second, third, *_) = Ridge(x, y), np.eye(k)

    def model(s):
        return Model(
            lambda sigma: lp.exponential(sigma, 1 / unit), lambda sigma: ridge.log_ml(s, sigma), sigma=positive(unit)
        )

    def of_slopes(weights, event):
        return of_normal(lambda sigma: ridge.contrast(weights, s, sigma), event)

    tests = {
        "b[1] + b[2] = 0": of_slopes(first + second, 0),
        "sum(b) > 0": of_slopes(np.ones(k), (0, inf)),
        "mean(b) = 0": of_slopes(np.ones(k), 0),
        f"abs(b[1] - b[3]) < {width}": of_slopes(first - third, (-width, width)),
        "b[1] + b[2] > 2 * b[3]": of_slopes(first + second - 2 * third, (0, inf)),
        "b[2] / sigma > 0.2": conditionally(
            *(
                lambda sigma, stage=stage: lp.normal_between(0.2 * sigma, inf, *ridge.contrast(second, s, sigma)[stage])
                for stage in (0, 1)
            )
        ),
    }
    return Study({"N": n, "K": k, "X": x, "y": y, "s": s, "sigma_scale": unit}, "s", model, tests, widen="b")


@structure("""
    data { int N; vector[N] x; vector[N] mediator; vector[N] y; real sigma; real s; }
    parameters { real a; real b; }
    model {
      a ~ normal(0, 1);
      b ~ normal(0, s);
      mediator ~ normal(a * x, 1);
      y ~ normal(b * mediator, sigma);
    }
""")
def indirect_effect(rng):
    unit, x = draw_unit(rng), rng.normal(size=size(rng, 5, 20))
    mediator = rng.normal(rng.normal(0, 0.5) * x)
    y, s = unit * rng.normal(rng.normal(0, 0.5) * mediator), unit * log_uniform(rng, 0.5, 2)
    cut, after = rounded(unit * rng.uniform(0.05, 0.3)), update(y, unit, 0, s, mediator)[1:]

    def model(s):
        outcome = update(y, unit, 0, s, mediator).log_ml
        return Model(lambda a: lp.normal(a, 0, 1), lambda a: (lp.normal(mediator, a * x, 1), outcome), a=real(0, 0.1))

    def product_within(low, high):
        def log_chance(mean, sd):
            return lambda a: lp.normal_between(low, high, a * mean, np.abs(a) * sd)

        return conditionally(log_chance(0, s), log_chance(*after))

    tests = {
        "a * b > 0": product_within(0, inf),
        f"a * b > {cut}": product_within(cut, inf),
        f"abs(a * b) < {cut}": product_within(-cut, cut),
        "a > 0 & b = 0": of_normal(lambda a: ((0, s), after), 0, a=(0, inf)),
    }
    data = {"N": len(x), "x": x, "mediator": mediator, "y": y, "sigma": unit, "s": s}
    return Study(data, "s", model, tests, widen="b")


@structure("""
    data { int J; vector[J] y; vector[J] se; vector[J] m; real s; }
    parameters { vector[J] arm; }
    transformed parameters { real best = max(arm); }
    model {
      arm ~ normal(m, s);
      y ~ normal(arm, se);
    }
""")
def best_arm(rng):
    origin, unit = draw_origin_and_unit(rng)
    j, s = size(rng, 3, 7), unit * log_uniform(rng, 0.7, 2)
    m, se = origin + unit * rng.normal(0, rng.choice([0, 1]), j), unit * rng.uniform(0.4, 1.2, j)
    y, own = rng.normal(m, np.hypot(s, se)), s**2 / (s**2 + se**2)
    laws = stats.norm(m, s), stats.norm(own * y + (1 - own) * m, se * np.sqrt(own))
    cut = near(rng, laws[1].mean().max(), unit)

    def below(law):
        return law.logcdf(cut).sum()

    def density(law):
        return below(law) + special.logsumexp(law.logpdf(cut) - law.logcdf(cut))

    def in_order(law):
        (low, middle, high), (low_sd, middle_sd, high_sd) = law.mean()[:3], law.std()[:3]
        chance = Model(
            lambda x: lp.normal(x, middle, middle_sd),
            lambda x: special.log_ndtr((x - low) / low_sd) + special.log_ndtr((high - x) / high_sd),
            x=real(middle, middle_sd),
        )
        return chance.log_ml

    tests = {
        f"best < {cut}": known(*map(below, laws)),
        f"best > {cut}": known(*(math.log(-math.expm1(below(law))) for law in laws)),
        f"best = {cut}": known(*map(density, laws)),
        "arm[1] < arm[2] < arm[3]": lambda _: in_order(laws[1]) - in_order(laws[0]),
    }

    def model(s):
        return ClosedForm(lp.normal(y, m, np.hypot(s, se)).sum())

    return Study({"J": j, "y": y, "se": se, "m": m, "s": s}, "s", model, tests, widen="arm")
