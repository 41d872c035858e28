"""Priors of each family: mixed, chained, truncated, and cut by bounds or by a reject."""

import math
from math import inf

import numpy as np

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, sign, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.models import (
    ClosedForm,
    Model,
    either,
    flat,
    in_margin,
    where,
)
from random_programs.truths.quadrature import interval, positive, real


@structure(
    """
    data { int N; vector[N] y; real m; real s; real sigma_scale; }
    parameters { real mu; real<lower=0> sigma; }
    model {
      mu ~ normal(m, s);
      sigma ~ normal(0, sigma_scale);
      y ~ normal(mu, sigma);
    }
    """,
    """
    data { int N; vector[N] y; real m; real sigma_scale; }
    parameters { real<lower=0> sigma; }
    model {
      sigma ~ normal(0, sigma_scale);
      y ~ normal(m, sigma);
    }
    """,
)
def normal_mean(rng):
    m, unit = draw_origin_and_unit(rng)
    y = m + unit * rng.normal(rng.normal(), 1, size(rng, 3, 20))
    s, sigma_scale, cut = unit * log_uniform(rng, 0.5, 20), unit * log_uniform(rng, 0.7, 5), near(rng, y.mean(), unit)

    def model(s):
        return Model(
            lambda mu, sigma: lp.normal(mu, m, s) + lp.normal(sigma, 0, sigma_scale),
            lambda mu, sigma: lp.normal(y, mu, sigma),
            mu=real(y.mean(), unit / 2),
            sigma=positive(unit),
        )

    tests = {
        f"mu = {m}": where(mu=m),
        f"mu > {cut}": where(mu=(cut, inf)),
        f"sigma = {unit}": where(sigma=unit),
        f"mu < {cut} or sigma < {unit}": either({"mu": (-inf, cut)}, {"mu": (cut, inf), "sigma": (0, unit)}),
    }
    null = Model(
        lambda sigma: lp.normal(sigma, 0, sigma_scale), lambda sigma: lp.normal(y, m, sigma), sigma=positive(unit)
    )
    data = {"N": len(y), "y": y, "m": m, "s": s, "sigma_scale": sigma_scale}
    return Study(data, "s", model, tests, widen="mu", null=null)


@structure("""
    data { int N; vector[N] y; real nu; real s; real typical_sigma; }
    parameters { real delta; real<lower=0> sigma; }
    model {
      delta ~ student_t(nu, 0, s);
      sigma ~ lognormal(log(typical_sigma), 1);
      y ~ normal(delta * sigma, sigma);
    }
""")
def student_effect_size(rng):
    unit, nu, width = draw_unit(rng), float(rng.choice([1, 3, 7])), uniform(rng, 0.05, 0.4)
    y = unit * rng.normal(rng.normal(0, 0.8), 1, size(rng, 4, 25))

    def model(s):
        return Model(
            lambda delta, sigma: lp.student_t(delta, nu, 0, s) + lp.lognormal(sigma, math.log(unit), 1),
            lambda delta, sigma: lp.normal(y, delta * sigma, sigma),
            delta=real(0, 0.5),
            sigma=positive(unit),
        )

    tests = {
        "delta = 0": where(delta=0),
        "delta * sigma > 0": where(delta=(0, inf)),
        f"abs(delta) < {width}": where(delta=(-width, width)),
        f"abs(delta) > {width}": either({"delta": (-inf, -width)}, {"delta": (width, inf)}),
    }
    data = {"N": len(y), "y": y, "nu": nu, "s": uniform(rng, 0.3, 1.5), "typical_sigma": unit}
    return Study(data, "s", model, tests, widen="delta")


@structure("""
    data { int N; matrix[N, 2] X; vector[N] y; real sigma; real s; }
    parameters { vector[2] b; }
    model {
      b ~ double_exponential(0, s);
      y ~ normal(X * b, sigma);
    }
""")
def lasso(rng):
    unit, n, r = draw_unit(rng), size(rng, 5, 12), rng.uniform(-0.8, 0.8)
    x = rng.multivariate_normal([0, 0], [[1, r], [r, 1]], n)
    y, width = unit * (x @ rng.laplace(0, 0.6, 2) + rng.normal(size=n)), rounded(0.2 * unit)

    def model(s):
        return Model(
            lambda b1, b2: lp.laplace(b1, 0, s) + lp.laplace(b2, 0, s),
            lambda b1, b2: lp.normal(y, b1 * x[:, 0] + b2 * x[:, 1], unit),
            b1=real(0, unit / 2),
            b2=real(0, unit / 2),
        )

    tests = {
        "b[1] = 0": where(b1=0),
        "b = 0": where(b1=0, b2=0),
        "b[1] > 0 & b[2] = 0": where(b1=(0, inf), b2=0),
        "b[1] > 0 or b[2] > 0": either({"b1": (0, inf)}, {"b1": (-inf, 0), "b2": (0, inf)}),
        f"abs(b[2]) < {width}": where(b2=(-width, width)),
    }
    data = {"N": n, "X": x, "y": y, "sigma": unit, "s": unit * log_uniform(rng, 0.3, 3)}
    return Study(data, "s", model, tests, widen="b")


@structure("""
    data { vector[2] y; vector[2] se; real m; real first_scale; real s; }
    parameters { real before; real after; }
    model {
      before ~ double_exponential(m, first_scale);
      after ~ double_exponential(before, s);
      y ~ normal([before, after], se);
    }
""")
def laplace_chain(rng):
    m, unit = draw_origin_and_unit(rng)
    se, first_scale = unit * rng.uniform(0.4, 1.2, 2), unit * log_uniform(rng, 0.5, 3)
    y, s, cut = m + unit * rng.normal(0, 1.5, 2), unit * log_uniform(rng, 0.2, 2), near(rng, m, unit)

    def model(s):
        return Model(
            lambda before, step: lp.laplace(before, m, first_scale) + lp.laplace(step, 0, s),
            lambda before, step: lp.normal(y[0], before, se[0]) + lp.normal(y[1], before + step, se[1]),
            before=real(m, unit),
            step=real(0, min(s, unit)),
        )

    both = Model(
        lambda before, after: lp.laplace(before, m, first_scale) + lp.laplace(after, before, s),
        lambda before, after: lp.normal(y, np.hstack([before, after]), se),
        before=real(m, unit).cut_at([cut]),
        after=real(m, unit).cut_at([cut]),
    )
    tests = {
        f"after = {cut}": lambda model: both.log_ml_within({"after": cut}) - model.log_ml,
        f"after > {cut}": lambda model: both.log_ml_within({"after": (cut, inf)}) - model.log_ml,
        f"before = {cut}": where(before=cut),
        "after = before": where(step=0),
        f"after > before & before > {cut}": where(step=(0, inf), before=(cut, inf)),
    }
    return Study({"y": y, "se": se, "m": m, "first_scale": first_scale, "s": s}, "s", model, tests, widen="after")


@structure("""
    data { int N; vector[N] y; real low; real high; real largest_sigma; }
    parameters { real<lower=low, upper=high> mu; real<lower=0, upper=largest_sigma> sigma; }
    model {
      mu ~ uniform(low, high);
      y ~ normal(mu, sigma);
    }
""")
def uniform_box(rng):
    origin, unit = draw_origin_and_unit(rng)
    low, high = origin - unit * log_uniform(rng, 0.6, 30), origin + unit * log_uniform(rng, 0.6, 30)
    y, cut = origin + unit * rng.normal(rng.normal(), 1, size(rng, 3, 12)), near(rng, origin, unit / 2)

    def model(largest):
        return Model(
            flat,
            lambda mu, sigma: lp.normal(y, mu, sigma),
            mu=real(y.mean(), unit / 2).within(low, high),
            sigma=positive(unit).within(0, largest),
        )

    tests = {
        f"mu = {cut}": where(mu=cut),
        f"mu < {cut}": where(mu=(-inf, cut)),
        f"mu > {cut} & sigma > {unit}": where(mu=(cut, inf), sigma=(unit, inf)),
    }
    data = {"N": len(y), "y": y, "low": low, "high": high, "largest_sigma": unit * log_uniform(rng, 2, 30)}
    return Study(data, "largest_sigma", model, tests, span=3)


@structure("""
    data { int N; vector[N] y; real sigma; real weight; real m; real s; real earlier; real earlier_se; }
    parameters { real theta; }
    model {
      // An earlier, precise study may or may not apply.
      target += log_mix(weight, normal_lpdf(theta | earlier, earlier_se), normal_lpdf(theta | m, s));
      y ~ normal(theta, sigma);
    }
""")
def robust_mixture_prior(rng):
    m, unit = draw_origin_and_unit(rng)
    n, weight, distance = size(rng, 1, 6), uniform(rng, 0.1, 0.9), sign(rng) * unit * log_uniform(rng, 3, 40)
    earlier, earlier_se, sigma = m + distance, unit * log_uniform(rng, 0.002, 0.2), abs(distance) * n**0.5 / 2.5
    y, cut = rng.normal(m + distance * rng.uniform(0.2, 0.8), sigma, n), near(rng, m + distance / 2, unit)

    def model(s):
        return Model(
            lambda theta: lp.log_mix(weight, lp.normal(theta, earlier, earlier_se), lp.normal(theta, m, s)),
            lambda theta: lp.normal(y, theta, sigma),
            theta=real(m, s).around((earlier, earlier_se)),
        )

    tests = {
        f"theta = {m}": where(theta=m),
        f"theta > {cut}": where(theta=(cut, inf)),
        f"theta < {m}": where(theta=(-inf, m)),
    }
    settings = {"weight": weight, "m": m, "s": unit, "earlier": earlier, "earlier_se": earlier_se}
    return Study({"N": n, "y": y, "sigma": sigma, **settings}, "s", model, tests)


@structure("""
    data { int N; vector[N] y; int K; simplex[K] weights; vector[K] means; vector[K] sds; real sigma_scale; }
    parameters { real mu; real<lower=0> sigma; }
    model {
      vector[K] experts = log(weights);
      for (k in 1:K) experts[k] += normal_lpdf(mu | means[k], sds[k]);
      target += log_sum_exp(experts);
      sigma ~ exponential(1 / sigma_scale);
      y ~ normal(mu, sigma);
    }
""")
def pooled_experts(rng):
    origin, unit = draw_origin_and_unit(rng)
    k = size(rng, 3, 5)
    weights, means = rng.dirichlet(np.full(k, 2)), origin + unit * rng.normal(0, 2, k)
    sds = unit * np.exp(rng.uniform(math.log(0.003), 0, k))
    y, cut = origin + unit * rng.normal(0, 2.5, size(rng, 3, 6)), near(rng, means.mean(), unit / 20)

    def model(sigma_scale):
        return Model(
            lambda mu, sigma: (
                np.logaddexp.reduce(np.log(weights) + lp.normal(mu, means, sds), axis=1, keepdims=True),
                lp.exponential(sigma, 1 / sigma_scale),
            ),
            lambda mu, sigma: lp.normal(y, mu, sigma),
            mu=real(origin, unit).around(*zip(means, sds, strict=True)),
            sigma=positive(2 * unit),
        )

    wide = rounded(2 * unit)
    tests = {
        f"mu > {cut}": where(mu=(cut, inf)),
        f"sigma = {wide}": where(sigma=wide),
        f"mu < {cut} & sigma < {wide}": where(mu=(-inf, cut), sigma=(0, wide)),
    }
    data = {"N": len(y), "y": y, "K": k, "weights": weights, "means": means, "sds": sds, "sigma_scale": 3 * unit}
    return Study(data, "sigma_scale", model, tests, widen="sigma")


@structure("""
    data { int J; vector[J] y; real se; real inclusion; real spike; real slab; }
    parameters { vector[J] b; }
    model {
      for (j in 1:J) target += log_mix(inclusion, normal_lpdf(b[j] | 0, slab), normal_lpdf(b[j] | 0, spike));
      y ~ normal(b, se);
    }
""")
def spike_and_slab(rng):
    unit, inclusion = draw_unit(rng), uniform(rng, 0.2, 0.7)
    y, spike = unit * rng.normal(0, 2, size(rng, 2, 4)), unit * log_uniform(rng, 0.01, 0.3)
    slab, width = unit * uniform(rng, 2, 6), rounded(unit / 2)

    def model(slab):
        wide, narrow = (lp.normal(y, 0, math.hypot(unit, scale)) for scale in (slab, spike))
        return ClosedForm(lp.log_mix(inclusion, wide, narrow).sum())

    first = Model(
        lambda b: lp.log_mix(inclusion, lp.normal(b, 0, slab), lp.normal(b, 0, spike)),
        lambda b: lp.normal(y[0], b, unit),
        b=real(0, spike),
    )
    tests = {
        "b[1] = 0": in_margin(first, where(b=0)),
        "b[1] > 0": in_margin(first, where(b=(0, inf))),
        f"abs(b[1]) < {width}": in_margin(first, where(b=(-width, width))),
    }
    data = {"J": len(y), "y": y, "se": unit, "inclusion": inclusion, "spike": spike, "slab": slab}
    return Study(data, "slab", model, tests, span=4)


@structure("""
    data { int N; vector[N] y; real sigma; real m; real s; real gap_low; real gap_high; }
    parameters { real mu; }
    model {
      if (mu > gap_low && mu < gap_high) reject("mu is in the excluded band");
      mu ~ normal(m, s);
      y ~ normal(mu, sigma);
    }
""")
def rejected_band(rng):
    unit = draw_unit(rng)
    m, side = rounded(sign(rng) * unit * log_uniform(rng, 8, 300)), sign(rng)
    start = rng.uniform(0.2, 1.2)
    low, high = sorted(m + side * unit * np.array([start, start + rng.uniform(0.2, 1.5)]))
    n = size(rng, 2, 8)
    y, cut = m + unit * rng.normal(rng.normal(0, 0.7), 1.2, n), near(rng, m - side * unit / 2, unit / 2)

    def model(s):
        return Model(
            lambda mu: np.where((mu > low) & (mu < high), -inf, lp.normal(mu, m, s)),
            lambda mu: lp.normal(y, mu, 1.2 * unit),
            mu=real(m, unit / 2).cut_at([low, high]),
        )

    tests = {f"mu = {cut}": where(mu=cut), f"mu > {m}": where(mu=(m, inf)), f"mu < {cut}": where(mu=(-inf, cut))}
    data = {"N": n, "y": y, "sigma": 1.2 * unit, "m": m, "s": unit, "gap_low": low, "gap_high": high}
    return Study(data, "s", model, tests, widen="mu")


@structure("""
    data { int N; vector[N] y; real sigma; real low; real high; real m; real s; }
    parameters { real<lower=low, upper=high> mu; }
    model {
      mu ~ cauchy(m, s);
      y ~ double_exponential(mu, sigma);
    }
""")
def cauchy_cut_by_bounds(rng):
    m, unit = draw_origin_and_unit(rng)
    low = m + unit * rng.uniform(-4, 20)
    high = low + unit * log_uniform(rng, 2, 50)
    y, cut = rng.laplace(low + unit * rng.uniform(0, 2), unit, size(rng, 3, 9)), near(rng, low + unit, unit / 2)

    def model(s):
        axis = interval(low, high).cut_at(y).around((m, s))
        return Model(lambda mu: lp.cauchy(mu, m, s), lambda mu: lp.laplace(y, mu, unit), mu=axis)

    tests = {f"mu = {cut}": where(mu=cut), f"mu > {cut}": where(mu=(cut, inf))}
    data = {"N": len(y), "y": y, "sigma": unit, "low": low, "high": high, "m": m, "s": unit * log_uniform(rng, 0.3, 3)}
    return Study(data, "s", model, tests, widen="mu")


@structure("""
    data { array[2] int trials; array[2] int successes; real s; }
    parameters { real<lower=0, upper=1> baseline; real difference; }
    transformed parameters { real<lower=0, upper=1> treated = baseline + difference; }
    model {
      baseline ~ beta(2, 2);
      difference ~ normal(0, s);
      successes ~ binomial(trials, [baseline, treated]);
    }
""")
def bounded_risk_difference(rng):
    trials = rng.integers(5, 40, 2)
    successes, cut, s = rng.binomial(trials, rng.beta(2, 2, 2)), uniform(rng, 0.3, 0.7), uniform(rng, 0.15, 0.7)

    def prior(baseline, treated, s):
        return lp.beta(baseline, 2, 2) + lp.normal(treated, baseline, s)

    def likelihood(baseline, treated):
        return lp.binomial(successes, trials, np.hstack([baseline, treated]))

    def model(s):
        return Model(lambda *p: prior(*p, s), likelihood, baseline=interval(0, 1), treated=interval(0, 1))

    equal = Model(lambda p: prior(p, p, s), lambda p: likelihood(p, p), p=interval(0, 1))
    tests = {
        "difference = 0": lambda model: equal.log_ml - model.log_ml,
        f"baseline > {cut}": where(baseline=(cut, 1)),
        f"baseline + difference > {cut}": where(treated=(cut, 1)),
        f"baseline < {cut} & treated > {cut}": where(baseline=(0, cut), treated=(cut, 1)),
    }
    return Study({"trials": trials, "successes": successes, "s": s}, "s", model, tests, widen="difference", span=4)
