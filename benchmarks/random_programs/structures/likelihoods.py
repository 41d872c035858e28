"""Response times, overdispersed counts and heavy tails, on data that say little about a scale or a shape."""

import math
from math import inf

import numpy as np
from scipy import special, stats

from random_programs.cases import Study, structure
from random_programs.settings import draw_unit, log_uniform, near, rounded, sign, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import row_sums, update
from random_programs.truths.models import (
    Model,
    either,
    where,
)
from random_programs.truths.quadrature import positive, proportion, real


@structure("""
    data { int N; vector[N] rt; real m; real s; real sigma_scale; real typical_tail; }
    parameters { real mu; real<lower=0> sigma; real<lower=0> tail; }
    model {
      mu ~ normal(m, s);
      sigma ~ normal(0, sigma_scale);
      tail ~ exponential(1 / typical_tail);
      rt ~ exp_mod_normal(mu, sigma, 1 / tail);
    }
""")
def ex_gaussian(rng):
    unit, n = float(rng.choice([0.1, 100, draw_unit(rng)])), size(rng, 5, 10)
    m, s = rounded(4 * unit), 2 * unit
    rt = m + unit * (rng.normal(size=n) + rng.exponential(log_uniform(rng, 0.1, 2), n))

    def model(typical_tail):
        """As sigma vanishes, the likelihood drops to zero where mu passes the quickest response."""
        return Model(
            lambda mu, sigma, tail: (
                lp.normal(mu, m, s) + lp.normal(sigma, 0, unit) + lp.exponential(tail, 1 / typical_tail)
            ),
            lambda mu, sigma, tail: lp.exp_mod_normal(rt, mu, sigma, 1 / tail),
            mu=real(rt.min(), unit / 3).within(m - 8 * s, m + 8 * s),
            sigma=real(0, unit / 3).within(0, 9 * unit),
            tail=real(0, unit / 3).within(0, 30 * (unit + typical_tail)),
        )

    cut = near(rng, np.quantile(rt, 0.3), unit / 2)
    tests = {
        f"tail > {unit}": where(tail=(unit, inf)),
        f"sigma = {unit}": where(sigma=unit),
        f"mu > {cut}": where(mu=(cut, inf)),
    }
    data = {"N": n, "rt": rt, "m": m, "s": s, "sigma_scale": unit, "typical_tail": unit * log_uniform(rng, 0.5, 2)}
    return Study(data, "typical_tail", model, tests, widen="tail", span=3)


@structure("""
    data { int N; vector[N] rt; real m; real s; real typical_shift; }
    parameters { real mu; real<lower=0> sigma; real<lower=0, upper=min(rt)> shift; }
    model {
      mu ~ normal(m, s);
      sigma ~ normal(0, 0.5);
      shift ~ exponential(1 / typical_shift);
      target += lognormal_lpdf(rt - shift | mu, sigma);
    }
""")
def shifted_lognormal(rng):
    unit = float(rng.choice([0.3, 300, draw_unit(rng)]))
    rt = unit * (rng.uniform(0.4, 1) + rng.lognormal(0, rng.uniform(0.25, 0.6), size(rng, 6, 20)))
    m, s, cut = rounded(math.log(unit)), uniform(rng, 0.5, 1.5), rounded(rt.min() * rng.uniform(0.3, 0.7))

    def likelihood(shift, sigma):
        logs = np.log(np.where(shift < rt.min(), rt - shift, 1))
        return np.where(shift < rt.min(), update(logs, sigma, m, s).log_ml - row_sums(logs), -inf)

    def model(typical_shift):
        """The bound from the data does not cut the prior."""
        return Model(
            lambda shift, sigma: lp.exponential(shift, 1 / typical_shift) + lp.normal(sigma, 0, 0.5),
            likelihood,
            shift=real(0, unit).within(0, inf).cut_at(rt.min() * (1 - np.array([0, 1e-4, 1e-3, 0.01, 0.1]))),
            sigma=positive(0.4),
        )

    tests = {
        "sigma < 0.4": where(sigma=(0, 0.4)),
        f"shift = {cut}": where(shift=cut),
        f"shift < {cut}": where(shift=(0, cut)),
    }
    data = {"N": len(rt), "rt": rt, "m": m, "s": s, "typical_shift": unit * log_uniform(rng, 0.5, 2)}
    return Study(data, "typical_shift", model, tests, widen="shift", span=4)


def _counts(rng, log_means):
    """Often no more dispersed than Poisson counts, so that the shape has no upper limit."""
    phi = log_uniform(rng, 1, 300)
    return rng.poisson(np.exp(log_means) * rng.gamma(phi, 1 / phi, len(log_means)))


@structure("""
    data { int N; array[N] int y; real m; real s; }
    parameters { real intercept; real<lower=0> phi; }
    model {
      intercept ~ student_t(3, m, s);
      phi ~ inv_gamma(0.4, 0.3);
      y ~ neg_binomial_2(exp(intercept), phi);
    }
""")
def negative_binomial(rng):
    m = uniform(rng, 0.7, 8)
    y, cut = _counts(rng, np.full(size(rng, 5, 15), m + rng.normal(0, 0.3))), near(rng, m, 0.3)

    def model(s):
        return Model(
            lambda intercept, phi: lp.student_t(intercept, 3, m, s) + lp.inv_gamma(phi, 0.4, 0.3),
            lambda intercept, phi: lp.neg_binomial_2_log(y, intercept, phi),
            intercept=real(math.log(y.mean() + 0.1), (y.sum() + 1) ** -0.5),
            phi=positive(10),
        )

    tests = {
        f"intercept = {cut}": where(intercept=cut),
        f"intercept > {cut}": where(intercept=(cut, inf)),
        "phi > 10": where(phi=(10, inf)),
    }
    return Study({"N": len(y), "y": y, "m": m, "s": 2.5}, "s", model, tests, widen="intercept")


@structure("""
    data { int N; matrix[N, 1] X; array[N] int y; real s; }
    parameters { real intercept; vector[1] b; real<lower=0> shape; }
    model {
      target += normal_lpdf(intercept | 1, 2);
      target += normal_lpdf(b | 0, s);
      target += inv_gamma_lpdf(shape | 0.4, 0.3);
      target += neg_binomial_2_log_glm_lpmf(y | X, intercept, b, shape);
    }
""")
def negative_binomial_glm(rng):
    unit, n = log_uniform(rng, 0.01, 100), size(rng, 6, 10)
    x = stats.zscore(rng.normal(size=n)) / unit
    y = _counts(rng, rng.uniform(0.8, 2.2) + rng.normal(0, 0.3) * unit * x)

    def model(s):
        return Model(
            lambda intercept, b, shape: lp.normal(intercept, 1, 2) + lp.normal(b, 0, s) + lp.inv_gamma(shape, 0.4, 0.3),
            lambda intercept, b, shape: lp.neg_binomial_2_log(y, intercept + b * x, shape),
            intercept=real(math.log(y.mean() + 0.1), 0.3).within(-15, 17),
            b=real(0, 0.3 * unit).within(-9 * s, 9 * s),
            shape=positive(10).within(0.003, inf),
        )

    tests = {"b[1] = 0": where(b=0), "b[1] > 0": where(b=(0, inf)), "shape = 5": where(shape=5)}
    return Study({"N": n, "X": x[:, None], "y": y, "s": unit}, "s", model, tests, widen="b", span=4)


@structure("""
    data { int J; array[J] int trials; array[J] int successes; real least; }
    parameters { real<lower=0, upper=1> chance; real<lower=least> kappa; }
    model {
      chance ~ beta(1.5, 1.5);
      kappa ~ pareto(least, 0.5);
      successes ~ beta_binomial(trials, chance * kappa, (1 - chance) * kappa);
    }
""")
def beta_binomial(rng):
    j, kappa, chance = size(rng, 4, 12), log_uniform(rng, 3, 500), rng.uniform(0.1, 0.9)
    trials, cut = rng.integers(5, 40, j), near(rng, chance, 0.05)
    successes = rng.binomial(trials, rng.beta(chance * kappa, (1 - chance) * kappa, j))

    def model(least):
        return Model(
            lambda chance, kappa: lp.beta(chance, 1.5, 1.5) - 1.5 * np.log(kappa),
            lambda chance, kappa: lp.beta_binomial(successes, trials, chance, kappa),
            chance=proportion(),
            kappa=positive(20).within(least, inf),
        )

    tests = {
        f"chance = {cut}": where(chance=cut),
        "kappa > 20": where(kappa=(20, inf)),
        f"chance > {cut} or kappa < 10": either({"chance": (cut, 1)}, {"chance": (0, cut), "kappa": (0, 10)}),
    }
    return Study({"J": j, "trials": trials, "successes": successes, "least": 1.0}, "least", model, tests, span=4)


@structure("""
    data { int N; vector[N] residual; real s; }
    parameters { real<lower=0> sigma; real<lower=1> nu; }
    model {
      sigma ~ student_t(3, 0, s);
      nu ~ gamma(2, 0.1);
      residual ~ student_t(nu, 0, sigma);
    }
""")
def student_degrees_of_freedom(rng):
    unit = draw_unit(rng)
    residual = unit * rng.standard_t(log_uniform(rng, 1.5, 50), size(rng, 3, 20))

    def model(s):
        return Model(
            lambda sigma, nu: lp.student_t(sigma, 3, 0, s) + lp.gamma(nu, 2, 0.1),
            lambda sigma, nu: lp.student_t(residual, nu, 0, sigma),
            sigma=positive(unit),
            nu=positive(10).within(1, inf),
        )

    tests = {"nu = 4": where(nu=4), "nu > 30": where(nu=(30, inf)), f"sigma < {unit}": where(sigma=(0, unit))}
    data = {"N": len(residual), "residual": residual, "s": unit * log_uniform(rng, 0.5, 10)}
    return Study(data, "s", model, tests, widen="sigma")


@structure("""
    data { int N; vector[N] time; int survivors; real follow_up; real typical; real s; }
    parameters { real<lower=0> shape; real<lower=0> lifetime; }
    model {
      shape ~ lognormal(0, s);
      lifetime ~ lognormal(log(typical), 1.5);
      time ~ weibull(shape, lifetime);
      target += survivors * weibull_lccdf(follow_up | shape, lifetime);
    }
""")
def censored_weibull(rng):
    unit = draw_unit(rng)
    times = np.sort(unit * rng.weibull(rng.uniform(0.7, 2.5), size(rng, 6, 20)))
    n = size(rng, 2, len(times) - 2)
    time, survivors, follow_up = times[:n], len(times) - n, times[n : n + 2].mean()

    def likelihood(shape, lifetime):
        log_hazards = shape * np.log(time / lifetime)
        return np.log(shape / time) + log_hazards - np.exp(log_hazards), -survivors * (follow_up / lifetime) ** shape

    def model(s):
        return Model(
            lambda shape, lifetime: lp.lognormal(shape, 0, s) + lp.lognormal(lifetime, math.log(unit), 1.5),
            likelihood,
            shape=positive(1),
            lifetime=positive(follow_up),
        )

    tests = {
        "shape = 1": where(shape=1),
        "shape > 1": where(shape=(1, inf)),
        f"shape > 1 & lifetime > {unit}": where(shape=(1, inf), lifetime=(unit, inf)),
    }
    data = {"N": n, "time": time, "survivors": survivors, "follow_up": follow_up, "typical": unit, "s": 0.6}
    return Study(data, "s", model, tests, widen="shape", span=3)


@structure("""
    data { int N; vector[N] x; array[N] int y; real s; }
    parameters { real a; real b; }
    model {
      a ~ normal(0, 2.5);
      b ~ student_t(4, 0, s);
      y ~ bernoulli_logit(a + b * x);
    }
""")
def separated_logistic(rng):
    unit, n = draw_unit(rng), size(rng, 6, 16)
    x = rng.normal(size=n) / unit
    y = (rng.logistic(size=n) < sign(rng) * log_uniform(rng, 1, 20) * unit * x).astype(int)

    def model(s):
        return Model(
            lambda a, b: lp.normal(a, 0, 2.5) + lp.student_t(b, 4, 0, s),
            lambda a, b: special.log_expit((2 * y - 1) * (a + b * x)),
            a=real(0, 1),
            b=real(0, unit),
        )

    tests = {
        "b = 0": where(b=0),
        "b > 0": where(b=(0, inf)),
        f"abs(b) > {unit}": either({"b": (-inf, -unit)}, {"b": (unit, inf)}),
        "inv_logit(a) = 0.5": where(a=0),
    }
    return Study({"N": n, "x": x, "y": y, "s": 2.5 * unit}, "s", model, tests, widen="b", span=4)
