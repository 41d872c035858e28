"""Structures of other kinds, kept for the final figure. One that has led to a change in stanbf belongs elsewhere."""

import math
from math import inf

import numpy as np
from scipy import linalg, signal, special, stats

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import update
from random_programs.truths.models import (
    ClosedForm,
    Model,
    either,
    in_margin,
    known,
    of_normal,
    where,
)
from random_programs.truths.quadrature import correlation, interval, positive, real


@structure("""
    data { int T; vector[T] y; real level; real s; }
    parameters { real<lower=-1, upper=1> phi; real<lower=0> sigma; }
    model {
      sigma ~ normal(0, s);
      y[1] ~ normal(level, sigma / sqrt(1 - square(phi)));
      y[2:T] ~ normal(level + phi * (y[1:(T - 1)] - level), sigma);
    }
""")
def stationary_autoregression(rng):
    level, unit = draw_origin_and_unit(rng)
    persistence = rng.uniform(-0.6, 0.98)
    x = unit * signal.lfilter([1], [1, -persistence], rng.normal(size=80))[-size(rng, 6, 25) :]

    def model(s):
        return Model(
            lambda phi, sigma: lp.normal(sigma, 0, s),
            lambda phi, sigma: (lp.normal(x[0], 0, sigma / np.sqrt(1 - phi**2)), lp.normal(x[1:], phi * x[:-1], sigma)),
            phi=correlation(),
            sigma=positive(unit),
        )

    tests = {
        "phi = 0": where(phi=0),
        "phi > 0.9": where(phi=(0.9, 1)),
        f"abs(phi) < 0.3 or sigma > {unit}": either({"sigma": (unit, inf)}, {"phi": (-0.3, 0.3), "sigma": (0, unit)}),
    }
    data = {"T": len(x), "y": level + x, "level": level, "s": unit * log_uniform(rng, 1, 10)}
    return Study(data, "s", model, tests, widen="sigma", span=4)


@structure("""
    data { int N; array[N] int y; vector[N] effort; real typical_rate; }
    parameters { real<lower=0, upper=1> absent; real<lower=0> rate; }
    model {
      rate ~ exponential(1 / typical_rate);
      for (n in 1:N) {
        real if_present = log1m(absent) + poisson_lpmf(y[n] | rate * effort[n]);
        target += y[n] == 0 ? log_sum_exp(log(absent), if_present) : if_present;
      }
    }
""")
def zero_inflated_poisson(rng):
    unit, n = draw_unit(rng), size(rng, 6, 25)
    effort = rng.uniform(0.5, 2, n) / unit
    y = rng.poisson(log_uniform(rng, 0.4, 4) * unit * effort * rng.binomial(1, rng.uniform(0.4, 1), n))

    def model(typical_rate):
        return Model(
            lambda absent, rate: lp.exponential(rate, 1 / typical_rate),
            lambda absent, rate: lp.log_mix(absent, np.where(y == 0, 0, -inf), lp.poisson(y, rate * effort)),
            absent=interval(0, 1),
            rate=positive(unit),
        )

    tests = {
        "absent = 0": where(absent=0),
        "absent > 0.25": where(absent=(0.25, 1)),
        f"rate = {unit}": where(rate=unit),
    }
    data = {"N": n, "y": y, "effort": effort, "typical_rate": 2 * unit}
    return Study(data, "typical_rate", model, tests, widen="rate")


@structure("""
    data { int N; array[N] int rating; vector[N] treated; real s; }
    parameters { ordered[2] cutpoints; real effect; }
    model {
      cutpoints ~ normal(0, 2);
      effect ~ normal(0, s);
      rating ~ ordered_logistic(effect * treated, cutpoints);
    }
""")
def ordinal_ratings(rng):
    treated = np.repeat([-0.5, 0.5], rng.integers(4, 15, 2))
    rating = np.digitize(rng.logistic(rng.normal() * treated), [-rng.uniform(0, 1.5), rng.uniform(0.1, 1.5)])

    def likelihood(middle, gap, effect):
        terms = []
        for arm in (-0.5, 0.5):
            low, high = middle - gap / 2 - effect * arm, middle + gap / 2 - effect * arm
            between = special.log_expit(high) + special.log_expit(-low) + np.log(-np.expm1(-gap))
            counts = np.bincount(rating[treated == arm], minlength=3)
            terms.append(counts * np.hstack([special.log_expit(low), between, special.log_expit(-high)]))
        return tuple(terms)

    def model(s):
        return Model(
            lambda middle, gap, effect: (
                lp.normal(middle - gap / 2, 0, 2) + lp.normal(middle + gap / 2, 0, 2) + lp.normal(effect, 0, s)
            ),
            likelihood,
            middle=real(0, 0.7).within(-12, 12),
            gap=real(0, 0.5).within(0, 24),
            effect=real(0, 0.7).within(-40, 40),
        )

    tests = {
        "effect = 0": where(effect=0),
        "effect > 0": where(effect=(0, inf)),
        "cutpoints[1] + cutpoints[2] = 0": where(middle=0),
        "cutpoints[2] - cutpoints[1] > 1": where(gap=(1, inf)),
    }
    data = {"N": len(rating), "rating": rating + 1, "treated": treated, "s": uniform(rng, 0.5, 1.5)}
    return Study(data, "s", model, tests, widen="effect", span=3)


@structure("""
    data { int J; vector[J] y; real se; real tau; }
    parameters { vector[J] z; vector<lower=0>[J] lambda; }
    transformed parameters { vector[J] b = tau * lambda .* z; }
    model {
      z ~ std_normal();
      lambda ~ cauchy(0, 1);
      y ~ normal(b, se);
    }
""")
def horseshoe(rng):
    unit, j = draw_unit(rng), size(rng, 2, 5)
    y, tau = unit * rng.normal(rng.choice([0, 0, 3], j)), unit * log_uniform(rng, 0.2, 1)

    def one(value, tau):
        return Model(
            lambda local: lp.cauchy(local, 0, 1),
            lambda local: lp.normal(value, 0, np.hypot(unit, tau * local)),
            local=positive(1),
        )

    def model(tau):
        parts = [one(value, tau).log_ml for value in y]
        return ClosedForm(sum(part.value for part in parts), sum(part.error for part in parts))

    def moments(local):
        return (0, tau * local), update(y[:1], unit, 0, tau * local)[1:]

    tests = {
        "b[1] > 0": in_margin(one(y[0], tau), of_normal(moments, (0, inf))),
        f"abs(b[1]) < {unit}": in_margin(one(y[0], tau), of_normal(moments, (-unit, unit))),
        "lambda[2] > 1": in_margin(one(y[1], tau), where(local=(1, inf))),
    }
    return Study({"J": j, "y": y, "se": unit, "tau": tau}, "tau", model, tests, span=4)


@structure("""
    data { int N; array[N] real x; vector[N] y; real amplitude; real typical_length; }
    parameters { real<lower=0> length_scale; real<lower=0> sigma; }
    model {
      matrix[N, N] K = add_diag(gp_exp_quad_cov(x, amplitude, length_scale), square(sigma));
      length_scale ~ inv_gamma(3, 2 * typical_length);
      sigma ~ lognormal(log(amplitude / 2), 0.7);
      y ~ multi_normal_cholesky(rep_vector(0, N), cholesky_decompose(K));
    }
""")
def gaussian_process(rng):
    unit, extent, n = draw_unit(rng), draw_unit(rng), size(rng, 5, 12)
    x = extent * np.sort(rng.uniform(0, 5, n))
    y, half = unit * rng.normal(np.sin(rng.uniform(0.5, 3) * x / extent), rng.uniform(0.2, 0.7)), rounded(unit / 2)

    def likelihood(length, sigma):
        lengths, index = np.unique(length.ravel(), return_inverse=True)
        values, vectors = np.linalg.eigh(np.exp(-((np.subtract.outer(x, x) / lengths[:, None, None]) ** 2) / 2))
        return lp.normal((y @ vectors)[index], 0, np.sqrt(unit**2 * np.maximum(values, 0)[index] + sigma**2))

    def model(typical):
        return Model(
            lambda length, sigma: lp.inv_gamma(length, 3, 2 * typical) + lp.lognormal(sigma, math.log(unit / 2), 0.7),
            likelihood,
            length=positive(extent),
            sigma=positive(half),
        )

    tests = {
        f"length_scale > {extent}": where(length=(extent, inf)),
        f"sigma = {half}": where(sigma=half),
        f"length_scale < {extent} & sigma < {half}": where(length=(0, extent), sigma=(0, half)),
    }
    data = {"N": n, "x": x, "y": y, "amplitude": unit, "typical_length": extent}
    return Study(data, "typical_length", model, tests, widen="length_scale", span=3)


@structure("""
    data { int N; vector[N] dose; vector[N] y; real sigma; real typical_top; real typical_dose; real s; }
    parameters { real<lower=0> top; real<lower=0> ed50; }
    model {
      top ~ lognormal(log(typical_top), 1);
      ed50 ~ lognormal(log(typical_dose), s);
      y ~ normal(top * dose ./ (ed50 + dose), sigma);
    }
""")
def saturating_response(rng):
    """The doses often stop short of the plateau, which leaves a curved ridge."""
    unit, typical = draw_unit(rng), draw_unit(rng)
    dose = typical * log_uniform(rng, 0.3, 5) * 0.5 ** np.arange(size(rng, 4, 8))
    sigma, potency = unit * log_uniform(rng, 0.02, 0.2), rounded(unit / typical)
    y = rng.normal(unit * dose / (typical * rng.lognormal(0, 0.5) + dose), sigma)

    def model(s):
        """In the initial slope, top / ed50."""
        return Model(
            lambda slope, ed50: (
                lp.lognormal(slope * ed50, math.log(unit), 1) + lp.lognormal(ed50, math.log(typical), s) + np.log(ed50)
            ),
            lambda slope, ed50: lp.normal(y, slope * ed50 * dose / (ed50 + dose), sigma),
            slope=positive(potency).cut_at(potency * np.exp(np.linspace(-2, 2, 9))),
            ed50=positive(typical),
        )

    tests = {
        f"ed50 = {typical}": where(ed50=typical),
        f"ed50 < {typical}": where(ed50=(0, typical)),
        f"top / ed50 > {potency}": where(slope=(potency, inf)),
    }
    data = {"N": len(y), "dose": dose, "y": y, "sigma": sigma, "typical_top": unit, "typical_dose": typical, "s": 1.0}
    return Study(data, "s", model, tests, widen="ed50", span=2.5)


@structure("""
    data { int N; vector[N] y; real omega; real m; real s; }
    parameters { real xi; real alpha; }
    model {
      xi ~ logistic(m, omega);
      alpha ~ normal(0, s);
      y ~ skew_normal(xi, omega, alpha);
    }
""")
def skew_normal(rng):
    m, unit = draw_origin_and_unit(rng)
    y = stats.skewnorm.rvs(rng.normal(0, 2), m + unit * rng.normal(), unit, size(rng, 5, 15), random_state=rng)

    def model(s):
        return Model(
            lambda xi, alpha: lp.logistic(xi, m, unit) + lp.normal(alpha, 0, s),
            lambda xi, alpha: math.log(2) + lp.normal(y, xi, unit) + special.log_ndtr(alpha * (y - xi) / unit),
            xi=real(y.mean(), unit / 2),
            alpha=real(0, 1),
        )

    tests = {
        "alpha = 0": where(alpha=0),
        "alpha > 0": where(alpha=(0, inf)),
        f"alpha < 0 & xi > {m}": where(alpha=(-inf, 0), xi=(m, inf)),
    }
    data = {"N": len(y), "y": y, "omega": unit, "m": m, "s": uniform(rng, 2, 5)}
    return Study(data, "s", model, tests, widen="alpha", span=3)


@structure("""
    data { int T; array[T] int counts; real typical; }
    parameters { real<lower=0> early; real<lower=0> late; }
    model {
      vector[T - 1] by_change;
      for (t in 1:(T - 1))
        by_change[t] = poisson_lpmf(counts[1:t] | early) + poisson_lpmf(counts[(t + 1):T] | late) - log(T - 1);
      early ~ gamma(2, 2 / typical);
      late ~ gamma(2, 2 / typical);
      target += log_sum_exp(by_change);
    }
""")
def change_point(rng):
    typical, t = log_uniform(rng, 1, 2000), size(rng, 6, 20)
    rates = typical * rng.lognormal(0, min(0.6, 1.5 / math.sqrt(typical)), 3)
    counts = rng.poisson(rates[np.sort(rng.integers(0, 3, t))])
    sums, lengths = np.cumsum(counts)[:-1], np.arange(1, t)
    cut = near(rng, counts.mean() + 0.5, math.sqrt(typical) / 4)

    def given_change(typical):
        """The log joint probability of each change point, and the gamma posteriors of the two rates."""
        shapes, rates = 2 + np.array([sums, counts.sum() - sums]), 2 / typical + np.array([lengths, t - lengths])
        segments = 2 * math.log(2 / typical) + special.gammaln(shapes) - shapes * np.log(rates)
        return segments.sum(axis=0) - special.gammaln(counts + 1).sum() - math.log(t - 1), shapes, rates

    log_joint, shapes, rates = given_change(typical)
    before, (early, late) = stats.gamma(2, scale=typical / 2), map(stats.gamma, shapes, (0, 0), 1 / rates)

    def averaged(log_values):
        return special.logsumexp(special.log_softmax(log_joint) + log_values)

    tests = {
        f"early = {cut}": known(before.logpdf(cut), averaged(early.logpdf(cut))),
        f"early > {cut} & late < {cut}": known(
            before.logsf(cut) + before.logcdf(cut), averaged(early.logsf(cut) + late.logcdf(cut))
        ),
        "early < late": known(math.log(0.5), averaged(stats.beta.logcdf(rates[0] / rates.sum(axis=0), *shapes))),
    }

    def model(typical):
        return ClosedForm(special.logsumexp(given_change(typical)[0]))

    return Study({"T": t, "counts": counts, "typical": typical}, "typical", model, tests)


@structure("""
    data { int N; vector[N] cost; real typical; real s; }
    parameters { real log_mean; real<lower=0> shape; }
    model {
      log_mean ~ normal(log(typical), s);
      shape ~ gamma(0.01, 0.01);
      cost ~ gamma(shape, shape / exp(log_mean));
    }
""")
def gamma_with_vague_shape(rng):
    unit, true_shape = draw_unit(rng), log_uniform(rng, 0.7, 30)
    cost = rng.gamma(true_shape, unit * rng.lognormal(0, 0.5) / true_shape, size(rng, 3, 12))
    cut = near(rng, math.log(cost.mean()), 0.3)

    def model(s):
        """The prior of the shape has most of its mass below any grid, so it goes with the likelihood."""
        return Model(
            lambda log_mean, shape: lp.normal(log_mean, math.log(unit), s) + lp.exponential(shape, 0.01),
            lambda log_mean, shape: (
                lp.gamma(shape, 0.01, 0.01) - lp.exponential(shape, 0.01),
                lp.gamma(cost, shape, shape / np.exp(log_mean)),
            ),
            log_mean=real(math.log(cost.mean()), 0.2).within(-80, 80),
            shape=positive(true_shape),
        )

    tests = {f"log_mean = {cut}": where(log_mean=cut), f"log_mean > {cut}": where(log_mean=(cut, inf))}
    data = {"N": len(cost), "cost": cost, "typical": unit, "s": uniform(rng, 0.7, 2)}
    return Study(data, "s", model, tests, widen="log_mean", span=3)


@structure("""
    functions {
      real wald_lpdf(vector t, real drift, real threshold) {
        return sum(log(threshold) - 0.5 * log(2 * pi()) - 1.5 * log(t) - square(threshold - drift * t) ./ (2 * t));
      }
    }
    data { int N; vector[N] rt; real typical_drift; real typical_threshold; }
    parameters { real<lower=0> drift; real<lower=0> threshold; }
    model {
      drift ~ normal(typical_drift, typical_drift);
      threshold ~ weibull(2, typical_threshold);
      rt ~ wald(drift, threshold);
    }
""")
def wald_response_times(rng):
    root = math.sqrt(draw_unit(rng))
    drift, threshold = rounded(2 / root), rounded(1.5 * root)
    rt = rng.wald(threshold / drift * rng.lognormal(0, 0.3), threshold**2, size(rng, 4, 20))

    def model(typical):
        return Model(
            lambda v, a: lp.normal(v, drift, drift) + np.log(a) - (a / typical) ** 2,
            lambda v, a: lp.normal(a, v * rt, np.sqrt(rt)) + np.log(a / rt),
            v=positive(drift),
            a=positive(threshold),
        )

    tests = {
        f"drift = {drift}": where(v=drift),
        f"threshold > {threshold}": where(a=(threshold, inf)),
        f"drift > {drift} & threshold < {threshold}": where(v=(drift, inf), a=(0, threshold)),
    }
    data = {"N": len(rt), "rt": rt, "typical_drift": drift, "typical_threshold": threshold}
    return Study(data, "typical_threshold", model, tests, widen="threshold", span=3)


@structure("""
    data { int N; int C; vector[N] y; real limit; real m; real s; real sigma_scale; }
    parameters { real mu; real<lower=0> sigma; vector<upper=limit>[C] undetected; }
    model {
      mu ~ normal(m, s);
      sigma ~ gamma(2, 2 / sigma_scale);
      y ~ normal(mu, sigma);
      undetected ~ normal(mu, sigma);
    }
""")
def below_detection(rng):
    m, unit = draw_origin_and_unit(rng)
    values, c = np.sort(m + unit * rng.normal(rng.normal(), 1, size(rng, 9, 18))), size(rng, 1, 6)
    y, limit = values[c:], near(rng, values[c - 1 : c + 1].mean(), (values[c] - values[c - 1]) / 4)

    def model(s):
        return Model(
            lambda mu, sigma: lp.normal(mu, m, s) + lp.gamma(sigma, 2, 2 / unit),
            lambda mu, sigma: (lp.normal(y, mu, sigma), c * special.log_ndtr((limit - mu) / sigma)),
            mu=real(values.mean(), unit / 2),
            sigma=positive(unit),
        )

    tests = {
        f"mu = {m}": where(mu=m),
        f"mu < {limit}": where(mu=(-inf, limit)),
        f"sigma < {unit}": where(sigma=(0, unit)),
    }
    data = {"N": len(y), "C": c, "y": y, "limit": limit, "m": m, "s": 2 * unit, "sigma_scale": unit}
    return Study(data, "s", model, tests, widen="mu")


@structure("""
    data { int N; vector[N] x; vector[N] y; real x_se; real y_se; real s; }
    parameters { real slope; vector[N] true_x; }
    model {
      slope ~ cauchy(0, s);
      true_x ~ std_normal();
      x ~ normal(true_x, x_se);
      y ~ normal(slope * true_x, y_se);
    }
""")
def errors_in_variables(rng):
    """With a noisy predictor, the spread of y shows the slope's size better than its sign."""
    unit, true_x, x_se = draw_unit(rng), rng.normal(size=size(rng, 5, 20)), log_uniform(rng, 0.3, 3)
    x, y = rng.normal(true_x, x_se), unit * rng.normal(rng.normal(0, 1.5) * true_x)
    reliability = 1 / (1 + x_se**2)

    def model(s):
        return Model(
            lambda slope: lp.cauchy(slope, 0, s),
            lambda slope: (
                lp.normal(x, 0, math.hypot(1, x_se))
                + lp.normal(y, slope * reliability * x, np.hypot(unit, slope * math.sqrt(1 - reliability)))
            ),
            slope=real(0, unit / 2),
        )

    tests = {
        "slope = 0": where(slope=0),
        "slope < 0": where(slope=(-inf, 0)),
        f"abs(slope) > {unit}": either({"slope": (-inf, -unit)}, {"slope": (unit, inf)}),
    }
    data = {"N": len(x), "x": x, "y": y, "x_se": x_se, "y_se": unit, "s": unit}
    return Study(data, "s", model, tests, widen="slope")


@structure("""
    data { int events; real exposure; real weight; real historical; real precision; real typical; }
    parameters { real<lower=0> rate; }
    model {
      target += log_mix(weight, gamma_lpdf(rate | precision, precision / historical),
                        exponential_lpdf(rate | 1 / typical));
      events ~ poisson(rate * exposure);
    }
""")
def historical_rate(rng):
    unit, weight, precision = draw_unit(rng), uniform(rng, 0.2, 0.9), log_uniform(rng, 100, 1e5)
    historical = rounded(unit * log_uniform(rng, 2, 30))
    exposure = rng.uniform(2, 6) / historical
    events, cut = int(rng.poisson(rng.uniform(0.2, 1) * historical * exposure)), rounded(historical / 2)

    def model(typical):
        return Model(
            lambda rate: lp.log_mix(
                weight, lp.gamma(rate, precision, precision / historical), lp.exponential(rate, 1 / typical)
            ),
            lambda rate: lp.poisson(events, rate * exposure),
            rate=positive(unit).around((historical, historical / math.sqrt(precision))),
        )

    tests = {
        f"rate > {cut}": where(rate=(cut, inf)),
        f"rate = {unit}": where(rate=unit),
        f"log(rate / {historical}) < 0": where(rate=(0, historical)),
    }
    settings = {"weight": weight, "historical": historical, "precision": precision, "typical": unit}
    return Study({"events": events, "exposure": exposure, **settings}, "typical", model, tests)


@structure("""
    data { int N; int A; int B; array[N] int subject; array[N] int item; vector[N] y; real sigma; real s; }
    parameters { real<lower=0> subject_sd; real<lower=0> item_sd; vector[A] u; vector[B] z; }
    model {
      subject_sd ~ exponential(1 / s);
      item_sd ~ normal(0, sigma);
      u ~ normal(0, subject_sd);
      z ~ std_normal();
      y ~ normal(u[subject] + item_sd * z[item], sigma);
    }
""")
def crossed_effects(rng):
    unit, a, b = draw_unit(rng), size(rng, 3, 8), size(rng, 3, 6)
    y = unit * rng.normal(rng.normal(0, rng.uniform(0, 1.5), (a, 1)) + rng.normal(0, rng.uniform(0, 1), b))
    # In a balanced table, Helmert's contrasts are independent.
    contrasts = linalg.helmert(a, full=True) @ y @ linalg.helmert(b, full=True).T
    subject, item = np.indices((a, b)).reshape(2, -1)
    by_subject, by_item = np.where(item == 0, b, 0), np.where(subject == 0, a, 0)

    def model(s):
        return Model(
            lambda u, w: lp.exponential(u, 1 / s) + lp.normal(w, 0, unit),
            lambda u, w: lp.normal(contrasts.ravel(), 0, np.sqrt(unit**2 + by_subject * u**2 + by_item * w**2)),
            u=positive(unit),
            w=positive(unit),
        )

    half = rounded(unit / 2)
    tests = {
        "item_sd = 0": where(w=0),
        f"subject_sd > {half}": where(u=(half, inf)),
        f"subject_sd < {half} or item_sd < {half}": either({"u": (0, half)}, {"u": (half, inf), "w": (0, half)}),
    }
    design = {"N": a * b, "A": a, "B": b, "subject": subject + 1, "item": item + 1}
    return Study({**design, "y": y.ravel(), "sigma": unit, "s": unit}, "s", model, tests, widen="subject_sd")


@structure("""
    data { int N; vector[N] y; vector[N] lag1; vector[N] lag2; real sigma; real s; }
    parameters { real<lower=-1, upper=1> phi2; real<lower=phi2 - 1, upper=1 - phi2> phi1; }
    model {
      phi1 ~ normal(0, s);
      phi2 ~ normal(0, 0.5);
      y ~ normal(phi1 * lag1 + phi2 * lag2, sigma);
    }
""")
def stationary_triangle(rng):
    unit, second = draw_unit(rng), rng.uniform(-0.7, 0.6)
    first = (1 - second) * rng.uniform(-0.8, 0.8)
    x = unit * signal.lfilter([1], [1, -first, -second], rng.normal(size=80))[-size(rng, 8, 20) :]

    def model(s):
        """In the partial autocorrelations, which fill a square."""
        return Model(
            lambda r, phi2: lp.normal(r * (1 - phi2), 0, s) + lp.normal(phi2, 0, 0.5) + np.log1p(-phi2),
            lambda r, phi2: lp.normal(x[2:], r * (1 - phi2) * x[1:-1] + phi2 * x[:-2], unit),
            r=interval(-1, 1),
            phi2=interval(-1, 1),
        )

    tests = {
        "phi2 = 0": where(phi2=0),
        "phi1 > 0 & phi2 < 0": where(r=(0, 1), phi2=(-1, 0)),
        "phi1 / (1 - phi2) > 0.5": where(r=(0.5, 1)),
    }
    data = {"N": len(x) - 2, "y": x[2:], "lag1": x[1:-1], "lag2": x[:-2], "sigma": unit, "s": uniform(rng, 0.5, 1.5)}
    return Study(data, "s", model, tests, widen="phi1", span=3)


@structure("""
    data { int N; array[N] vector[2] beacon; vector[N] range; real sigma; vector[2] m; real s; }
    parameters { vector[2] position; }
    model {
      position ~ normal(m, s);
      for (n in 1:N) range[n] ~ normal(distance(position, beacon[n]), sigma);
    }
""")
def ranges_from_beacons(rng):
    """The beacons are nearly in line, so the position has a mirror image."""
    origin, unit = draw_origin_and_unit(rng)
    n, sigma = size(rng, 2, 4), unit * log_uniform(rng, 0.03, 0.3)
    beacon = origin + np.column_stack([unit * np.linspace(-2, 2, n), rng.normal(0, sigma, n)])
    east, north = unit * rng.uniform(-1, 1), unit * rng.uniform(1, 3)
    ranges, m = rng.normal(np.hypot(*(origin + np.array([east, north]) - beacon).T), sigma), np.full(2, origin)
    m[1] += unit * rng.uniform(-1, 1)

    def model(s):
        return Model(
            lambda x, y: lp.normal(x, m[0], s) + lp.normal(y, m[1], s),
            lambda x, y: lp.normal(ranges, np.hypot(x - beacon[:, 0], y - beacon[:, 1]), sigma),
            x=real(origin, unit).around((origin + east, sigma)),
            y=real(origin, unit).around((origin + north, sigma), (origin - north, sigma)),
        )

    cut = near(rng, origin + east, sigma)
    tests = {
        f"position[2] < {origin}": where(y=(-inf, origin)),
        f"position[1] = {cut}": where(x=cut),
        f"position[1] > {cut} & position[2] > {origin}": where(x=(cut, inf), y=(origin, inf)),
    }
    data = {"N": n, "beacon": beacon, "range": ranges, "sigma": sigma, "m": m, "s": unit * uniform(rng, 1.5, 4)}
    return Study(data, "s", model, tests, widen="position", span=2)
