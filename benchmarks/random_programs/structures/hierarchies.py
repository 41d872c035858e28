"""Priors whose parameters have priors: centred and not, chained, and truncated."""

import math
from math import inf

import numpy as np
from scipy import special

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import Ridge, row_sums, update
from random_programs.truths.models import (
    ClosedForm,
    Model,
    conditionally,
    of_normal,
    where,
)
from random_programs.truths.quadrature import positive, real


def _random_effects(rng, tau_prior):
    """A meta-analysis. Given tau, all else is normal."""
    m, unit = draw_origin_and_unit(rng)
    j = size(rng, 3, 10)
    se, s = unit * rng.uniform(0.5, 1.5, j), unit * log_uniform(rng, 1, 10)
    y, cut = rng.normal(m + unit * rng.normal(), np.hypot(se, unit * log_uniform(rng, 0.1, 3))), near(rng, m, unit)

    def model(tau_scale):
        return Model(
            lambda tau: tau_prior(tau, 0, tau_scale),
            lambda tau: update(y, np.hypot(se, tau), m, s).log_ml,
            tau=positive(unit),
        )

    def moments(of_mu, of_theta):
        """Those of a weighted sum of mu and the first two effects."""

        def given(tau):
            _, mean, sd = update(y, np.hypot(se, tau), m, s)
            own = tau**2 / (tau**2 + se[:2] ** 2)
            total, shared = of_mu + sum(of_theta), of_mu + row_sums(of_theta * (1 - own))
            variance = (shared * sd) ** 2 + row_sums(np.square(of_theta) * own * se[:2] ** 2)
            before = total * m, np.hypot(total * s, tau * np.linalg.norm(of_theta))
            return before, (shared * mean + row_sums(of_theta * own * y[:2]), np.sqrt(variance))

        return given

    tests = {
        f"mu = {m}": of_normal(moments(1, [0, 0]), m),
        f"mu > {cut} & tau < {unit}": of_normal(moments(1, [0, 0]), (cut, inf), tau=(0, unit)),
        f"theta[1] > {cut}": of_normal(moments(0, [1, 0]), (cut, inf)),
        f"theta[2] = {cut}": of_normal(moments(0, [0, 1]), cut),
        "theta[1] > theta[2]": of_normal(moments(0, [1, -1]), (0, inf)),
        f"tau > {unit}": where(tau=(unit, inf)),
        "tau = 0": where(tau=0),
    }
    data = {"J": j, "y": y, "se": se, "m": m, "s": s, "tau_scale": unit * log_uniform(rng, 0.5, 3)}
    return data, model, tests


@structure("""
    data { int J; vector[J] y; vector[J] se; real m; real s; real tau_scale; }
    parameters { real mu; real<lower=0> tau; vector[J] theta; }
    model {
      mu ~ normal(m, s);
      tau ~ cauchy(0, tau_scale);
      theta ~ normal(mu, tau);
      y ~ normal(theta, se);
    }
""")
def centred_effects(rng):
    data, model, tests = _random_effects(rng, lp.cauchy)
    return Study(data, "tau_scale", model, tests, widen="tau")


@structure(
    """
    data { int J; vector[J] y; vector[J] se; real m; real s; real tau_scale; }
    parameters { real mu; real<lower=0> tau; vector[J] z; }
    transformed parameters { vector[J] theta = mu + tau * z; }
    model {
      mu ~ normal(m, s);
      tau ~ normal(0, tau_scale);
      z ~ std_normal();
      y ~ normal(theta, se);
    }
    """,
    """
    data { int J; vector[J] y; vector[J] se; real m; real s; }
    parameters { real mu; }
    model {
      mu ~ normal(m, s);
      y ~ normal(mu, se);
    }
    """,
)
def noncentred_effects(rng):
    data, model, tests = _random_effects(rng, lp.normal)
    null = ClosedForm(update(data["y"], data["se"], data["m"], data["s"]).log_ml)
    return Study(data, "tau_scale", model, tests, widen="tau", null=null)


@structure("""
    data { int J; vector[J] y; vector[J] se; real m; real s; real tau_scale; }
    parameters {
      real<offset=m, multiplier=s> mu;
      real<lower=0> tau;
      vector<offset=mu, multiplier=tau>[J] theta;
    }
    model {
      mu ~ normal(m, s);
      tau ~ student_t(3, 0, tau_scale);
      theta ~ normal(mu, tau);
      y ~ normal(theta, se);
    }
""")
def offset_and_multiplier(rng):
    data, model, tests = _random_effects(rng, lambda tau, *others: lp.student_t(tau, 3, *others))
    return Study(data, "tau_scale", model, tests, widen="tau")


@structure("""
    data { int J; array[J] int failures; vector[J] hours; real shape; real typical_hours; }
    parameters { real<lower=0> beta; vector<lower=0>[J] rate; }
    model {
      beta ~ gamma(2, 2 / typical_hours);
      rate ~ gamma(shape, beta);
      failures ~ poisson(rate .* hours);
    }
""")
def gamma_chain(rng):
    unit, j, shape = draw_unit(rng), size(rng, 3, 10), uniform(rng, 0.8, 4)
    hours = unit * rng.uniform(0.5, 6, j)
    failures, cut = rng.poisson(rng.gamma(shape, 1 / unit, j) * hours), rounded(shape / unit)

    def model(typical):
        return Model(
            lambda beta: lp.gamma(beta, 2, 2 / typical),
            lambda beta: lp.neg_binomial_2_log(failures, np.log(shape * hours / beta), shape),
            beta=positive(unit),
        )

    tests = {
        f"beta > {unit}": where(beta=(unit, inf)),
        f"rate[1] = {cut}": conditionally(
            lambda beta: lp.gamma(cut, shape, beta), lambda beta: lp.gamma(cut, shape + failures[0], beta + hours[0])
        ),
        f"rate[2] < {cut}": conditionally(
            lambda beta: np.log(special.gammainc(shape, beta * cut)),
            lambda beta: np.log(special.gammainc(shape + failures[1], (beta + hours[1]) * cut)),
        ),
    }
    data = {"J": j, "failures": failures, "hours": hours, "shape": shape, "typical_hours": unit}
    return Study(data, "typical_hours", model, tests, widen="beta")


@structure("""
    data { int T; vector[T] y; real start; real tau_scale; real typical_sigma; }
    parameters { vector[T] level; real<lower=0> tau; real<lower=0> sigma; }
    model {
      tau ~ normal(0, tau_scale);
      sigma ~ lognormal(log(typical_sigma), 0.5);
      level[1] ~ normal(start, tau);
      level[2:T] ~ normal(level[1:(T - 1)], tau);
      y ~ normal(level, sigma);
    }
""")
def random_walk(rng):
    start, unit = draw_origin_and_unit(rng)
    t = size(rng, 5, 20)
    y = start + unit * (np.cumsum(rng.normal(0, log_uniform(rng, 0.2, 2), t)) + rng.normal(size=t))
    steps = Ridge(np.tri(t), y - start)

    def model(tau_scale):
        return Model(
            lambda tau, sigma: lp.normal(tau, 0, tau_scale) + lp.lognormal(sigma, math.log(unit), 0.5),
            steps.log_ml,
            tau=positive(unit),
            sigma=positive(unit),
        )

    tests = {
        f"level[{t}] > level[1]": of_normal(lambda *x: steps.contrast(np.arange(t) > 0, *x), (0, inf)),
        f"abs(level[3] - level[2]) < {unit}": of_normal(lambda *x: steps.contrast(np.eye(t)[2], *x), (-unit, unit)),
        f"tau < {unit}": where(tau=(0, unit)),
        f"sigma = {unit}": where(sigma=unit),
    }
    data = {"T": t, "y": y, "start": start, "tau_scale": unit * log_uniform(rng, 0.5, 3), "typical_sigma": unit}
    return Study(data, "tau_scale", model, tests, widen="tau")


def _positive_effects(rng, *, is_truncated):
    """Without T[0, ], the chance that every effect is positive stays in the prior of mu."""
    unit, j = draw_unit(rng), size(rng, 2, 6)
    tau, se = unit * log_uniform(rng, 0.5, 2), unit * rng.uniform(0.4, 1.2, j)
    y, cut = rng.normal(np.abs(rng.normal(0.5 * unit, tau, j)), se), near(rng, unit / 2, unit / 2)
    own = tau**2 / (tau**2 + se**2)

    def prior(mu, s):
        return lp.normal(mu, 0, s) + (0 if is_truncated else j * special.log_ndtr(mu / tau))

    def after(mu):
        return own * y + (1 - own) * mu, se * np.sqrt(own)

    def likelihood(mu):
        kept = lp.normal_between(0, inf, *after(mu)) - special.log_ndtr(mu / tau)
        return lp.normal(y, mu, np.hypot(tau, se)) + kept

    def above_unit(mean, sd):
        return (lp.normal_between(unit, inf, mean, sd) - lp.normal_between(0, inf, mean, sd))[:, :1]

    def model(s):
        return Model(lambda mu: prior(mu, s), likelihood, mu=real(0, unit).within(-12 * s, 12 * s + y.max()))

    tests = {
        f"mu = {cut}": where(mu=cut),
        "mu > 0": where(mu=(0, inf)),
        f"theta[1] > {unit}": conditionally(lambda mu: above_unit(mu, tau), lambda mu: above_unit(*after(mu))),
    }
    data = {"J": j, "y": y, "se": se, "tau": tau, "s": unit * log_uniform(rng, 0.7, 3)}
    return Study(data, "s", model, tests, widen="mu", span=4)


@structure("""
    data { int J; vector[J] y; vector[J] se; real tau; real s; }
    parameters { real mu; vector<lower=0>[J] theta; }
    model {
      mu ~ normal(0, s);
      for (j in 1:J) theta[j] ~ normal(mu, tau) T[0, ];
      y ~ normal(theta, se);
    }
""")
def truncated_effects(rng):
    return _positive_effects(rng, is_truncated=True)


@structure("""
    data { int J; vector[J] y; vector[J] se; real tau; real s; }
    parameters { real mu; vector<lower=0>[J] theta; }
    model {
      mu ~ normal(0, s);
      theta ~ normal(mu, tau);
      y ~ normal(theta, se);
    }
""")
def bounded_effects(rng):
    return _positive_effects(rng, is_truncated=False)
