"""Posteriors with several modes, of unequal mass and width."""

import math
from math import inf

import numpy as np

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, sign, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import update
from random_programs.truths.models import (
    Model,
    either,
    flat,
    of_normal,
    where,
)
from random_programs.truths.quadrature import interval, positive, real


@structure("""
    data { int N; vector[N] angle; real m; real s; }
    parameters { real mu; real<lower=0> kappa; }
    model {
      mu ~ normal(m, s);
      kappa ~ gamma(3, 0.5);
      angle ~ von_mises(mu, kappa);
    }
""")
def circular_mean(rng):
    angle, m = rng.vonmises(rng.uniform(-3, 3), rng.uniform(2, 10), size(rng, 4, 20)), uniform(rng, -2, 2)
    resultant = np.exp(1j * angle).sum()
    centre = float(np.angle(resultant))

    def model(s):
        turns = math.ceil(7 * s / (2 * math.pi)) + 1
        return Model(
            lambda mu, kappa: lp.normal(mu, m, s) + lp.gamma(kappa, 3, 0.5),
            lambda mu, kappa: (
                len(angle) * lp.von_mises(0, 0, kappa) + kappa * (abs(resultant) * np.cos(mu - centre) - len(angle))
            ),
            mu=interval(centre - 2 * math.pi * turns, centre + 2 * math.pi * turns, 8 * turns),
            kappa=positive(5).within(0, 1e4),
        )

    cut = near(rng, centre, 0.3)
    tests = {f"mu = {cut}": where(mu=cut), "mu > 0": where(mu=(0, inf)), "kappa > 5": where(kappa=(5, inf))}
    data = {"N": len(angle), "angle": angle, "m": m, "s": log_uniform(rng, 1.5, 6)}
    return Study(data, "s", model, tests, widen="mu", span=2)


@structure("""
    data { int N; vector[N] t; vector[N] y; real sigma; real highest; real s; }
    parameters { real<lower=0, upper=highest> frequency; real amplitude; }
    model {
      amplitude ~ normal(0, s);
      y ~ normal(amplitude * cos(2 * pi() * frequency * t), sigma);
    }
""")
def unknown_frequency(rng):
    unit, duration, n = draw_unit(rng), log_uniform(rng, 1e-3, 1e4), size(rng, 6, 14)
    t, highest, s = duration * np.sort(rng.random(n)), rounded(rng.uniform(2, 8) / duration), 2 * unit
    y = unit * rng.normal(rng.uniform(1, 3) * np.cos(2 * math.pi * rng.uniform(0.1, 0.9) * highest * t))
    cut = rounded(highest * rng.uniform(0.3, 0.7))

    def fit(frequency, s):
        return update(y, unit, 0, s, np.cos(2 * math.pi * frequency * t))

    def model(s):
        return Model(flat, lambda frequency: fit(frequency, s).log_ml, frequency=interval(0, highest, 200))

    tests = {
        f"frequency > {cut}": where(frequency=(cut, inf)),
        "amplitude = 0": of_normal(lambda frequency: ((0, s), fit(frequency, s)[1:]), 0),
        "amplitude < 0": of_normal(lambda frequency: ((0, s), fit(frequency, s)[1:]), (-inf, 0)),
    }
    data = {"N": n, "t": t, "y": y, "sigma": unit, "highest": highest, "s": s}
    return Study(data, "s", model, tests, widen="amplitude", span=4)


@structure("""
    data { int N; vector[N] y; real weight; vector[2] sigma; real m; real s; }
    parameters { vector[2] mu; }
    model {
      mu ~ normal(m, s);
      for (n in 1:N)
        target += log_mix(weight, normal_lpdf(y[n] | mu[1], sigma[1]), normal_lpdf(y[n] | mu[2], sigma[2]));
    }
""")
def two_components(rng):
    """The components differ in weight and width, so swapping them gives a mode of another mass."""
    m, unit = draw_origin_and_unit(rng)
    n, weight, sigma = size(rng, 6, 14), uniform(rng, 0.3, 0.45), unit * np.array([1, uniform(rng, 0.6, 0.9)])
    component = (rng.random(n) > weight).astype(int)
    y = m + rng.normal(unit * rng.uniform(1.5, 5) * (2 * component - 1), sigma[component])

    def model(s):
        axis = real(m, 2 * unit).cut_at(m + unit * np.arange(-8, 9, 2))
        return Model(
            lambda first, second: lp.normal(first, m, s) + lp.normal(second, m, s),
            lambda first, second: lp.log_mix(weight, lp.normal(y, first, sigma[0]), lp.normal(y, second, sigma[1])),
            first=axis,
            second=axis,
        )

    tests = {
        f"mu[1] > {m}": where(first=(m, inf)),
        f"mu[1] < {m} < mu[2]": where(first=(-inf, m), second=(m, inf)),
        f"mu[2] = {m}": where(second=m),
    }
    data = {"N": n, "y": y, "weight": weight, "sigma": sigma, "m": m, "s": unit * uniform(rng, 3, 8)}
    return Study(data, "s", model, tests, widen="mu", span=3)


@structure("""
    data { int N; vector[N] y; real sigma; real m; real s; real outlier_scale; }
    parameters { real mu; real<lower=0, upper=1> contamination; }
    model {
      mu ~ normal(m, s);
      contamination ~ beta(2, 4);
      for (n in 1:N)
        target += log_mix(contamination, normal_lpdf(y[n] | m, outlier_scale), normal_lpdf(y[n] | mu, sigma));
    }
""")
def clusters_or_outliers(rng):
    m, unit = draw_origin_and_unit(rng)
    wide = unit * log_uniform(rng, 8, 60)
    centres = m + wide * np.array([-1, 1]) * rng.uniform(0.3, 1.2, 2)
    y = rng.normal(np.repeat(centres, rng.integers(2, 5, 2)), unit)

    def model(s):
        return Model(
            lambda mu, share: lp.normal(mu, m, s) + lp.beta(share, 2, 4),
            lambda mu, share: lp.log_mix(share, lp.normal(y, m, wide), lp.normal(y, mu, unit)),
            mu=real(m, wide).around(*((centre, unit) for centre in centres)),
            share=interval(0, 1, 2),
        )

    tests = {
        f"mu > {m}": where(mu=(m, inf)),
        "contamination < 0.3": where(share=(0, 0.3)),
        "contamination = 0.5": where(share=0.5),
    }
    data = {"N": len(y), "y": y, "sigma": unit, "m": m, "s": wide, "outlier_scale": wide}
    return Study(data, "s", model, tests, widen="mu", span=3)


@structure("""
    data { int N; vector[N] y; real sigma; real m; real s; }
    parameters { real mu; }
    model {
      mu ~ student_t(3, m, s);
      y ~ student_t(3, mu, sigma);
    }
""")
def prior_against_data(rng):
    m, unit = draw_origin_and_unit(rng)
    distance, sigma = sign(rng) * unit * log_uniform(rng, 8, 200), unit * log_uniform(rng, 0.3, 3)
    y, cut = rng.normal(m + distance, sigma, rng.choice([1, 1, 2])), near(rng, m + distance / 2, unit)

    def model(s):
        axis = real(m, s).around((y.mean(), sigma), (y.mean(), 10 * sigma))
        return Model(lambda mu: lp.student_t(mu, 3, m, s), lambda mu: lp.student_t(y, 3, mu, sigma), mu=axis)

    tests = {f"mu = {m}": where(mu=m), f"mu > {cut}": where(mu=(cut, inf)), f"mu < {m}": where(mu=(-inf, m))}
    return Study({"N": len(y), "y": y, "sigma": sigma, "m": m, "s": unit}, "s", model, tests, widen="mu", span=4)


@structure("""
    data { int N; vector[N] power; real sigma; real m; real s; }
    parameters { real amplitude; }
    model {
      amplitude ~ normal(m, s);
      power ~ normal(square(amplitude), sigma);
    }
""")
def unknown_sign(rng):
    unit = log_uniform(rng, 0.01, 1000)
    root, sigma = unit * rng.uniform(1, 3), unit**2 * log_uniform(rng, 0.02, 1)
    power, m = rng.normal(root**2, sigma, size(rng, 2, 8)), rounded(unit * rng.uniform(-1.5, 1.5))
    peak, width = math.sqrt(abs(power.mean())), sigma / (2 * root * math.sqrt(len(power)))

    def model(s):
        axis = real(0, unit).around((peak, width), (-peak, width))
        return Model(lambda a: lp.normal(a, m, s), lambda a: lp.normal(power, a**2, sigma), a=axis)

    cut = near(rng, peak, width)
    tests = {
        "amplitude > 0": where(a=(0, inf)),
        f"abs(amplitude) > {cut}": either({"a": (-inf, -cut)}, {"a": (cut, inf)}),
        f"amplitude = {-cut}": where(a=-cut),
    }
    data = {"N": len(power), "power": power, "sigma": sigma, "m": m, "s": unit * uniform(rng, 1.2, 3)}
    return Study(data, "s", model, tests, widen="amplitude", span=3)
