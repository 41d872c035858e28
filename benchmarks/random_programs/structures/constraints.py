"""Stan's constrained types. Lower bounds, pairs of bounds and offsets are also among the priors and hierarchies."""

import math
from math import inf

import numpy as np
from scipy import linalg, special, stats

from random_programs.cases import Study, structure
from random_programs.settings import draw_origin_and_unit, draw_unit, log_uniform, near, rounded, size, uniform
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import Ridge, inverse_wishart_log_ml
from random_programs.truths.models import (
    ClosedForm,
    Model,
    conditionally,
    either,
    known,
    of_normal,
    where,
)
from random_programs.truths.quadrature import Truth, correlation, interval, positive, proportion, real


@structure("""
    data { int N; vector[N] y; real sigma; real limit; real m; real s; }
    parameters { real<upper=limit> mu; }
    model {
      mu ~ normal(m, s) T[, limit];
      y ~ logistic(mu, sigma);
    }
""")
def upper_bound(rng):
    limit, unit = draw_origin_and_unit(rng)
    m, cut = limit + unit * rng.uniform(-3, 3), near(rng, limit - unit, unit / 2)
    y = rng.logistic(limit - unit * rng.uniform(-0.5, 2), unit, size(rng, 3, 15))

    def model(s):
        axis = real(limit, unit / 10).within(-inf, limit)
        return Model(lambda mu: lp.normal(mu, m, s), lambda mu: lp.logistic(y, mu, unit), mu=axis)

    tests = {f"mu = {cut}": where(mu=cut), f"mu < {cut}": where(mu=(-inf, cut)), f"mu = {limit}": where(mu=limit)}
    data = {"N": len(y), "y": y, "sigma": unit, "limit": limit, "m": m, "s": unit * log_uniform(rng, 1, 5)}
    return Study(data, "s", model, tests, widen="mu", span=4)


@structure("""
    data { vector[3] y; vector[3] se; vector[3] m; real s; }
    parameters { ordered[3] mu; }
    model {
      mu ~ normal(m, s);
      y ~ normal(mu, se);
    }
""")
def ordered_means(rng):
    origin, unit = draw_origin_and_unit(rng)
    m, se = origin + unit * rng.choice([0, 0.5]) * np.array([-1, 0, 1]), unit * rng.uniform(0.4, 1.2, 3)
    y, s = rng.normal(origin + unit * np.sort(rng.normal(size=3)), se), unit * log_uniform(rng, 0.7, 4)
    cut = near(rng, origin, unit)

    def outer(middle, means, sds, least=-inf):
        """The log chance that the others lie on either side of the middle one, and the last above `least`."""
        below = lp.normal_between(-inf, middle, means[0], sds[0])
        return below + lp.normal_between(np.maximum(middle, least), inf, means[2], sds[2])

    def laws(s):
        own = s**2 / (s**2 + se**2)
        return (m, np.full(3, s)), (own * y + (1 - own) * m, se * np.sqrt(own))

    def model(s):
        before, after = laws(s)
        ends = lp.normal(y, m, np.hypot(s, se))[[0, 2]].sum()
        return Model(
            lambda middle: lp.normal(middle, m[1], s) + outer(middle, *before),
            lambda middle: lp.normal(y[1], middle, se[1]) + ends + outer(middle, *after) - outer(middle, *before),
            middle=real(origin, unit).cut_at([cut]).within(origin - 20 * (s + unit), origin + 20 * (s + unit)),
        )

    def last_above(law):
        return lambda middle: outer(middle, *law, cut) - outer(middle, *law)

    tests = {
        f"mu[2] = {cut}": where(middle=cut),
        f"mu[2] > {cut}": where(middle=(cut, inf)),
        f"mu[3] > {cut}": conditionally(*map(last_above, laws(s))),
        f"mu[2] < {cut} < mu[3]": conditionally(*map(last_above, laws(s)), middle=(-inf, cut)),
    }
    return Study({"y": y, "se": se, "m": m, "s": s}, "s", model, tests, widen="mu")


@structure("""
    data { array[2] int events; vector[2] exposure; real shape; real s; }
    parameters { positive_ordered[2] rate; }
    model {
      rate ~ gamma(shape, 1 / s);
      events ~ poisson(rate .* exposure);
    }
""")
def ordered_rates(rng):
    unit, shape, ratio = draw_unit(rng), uniform(rng, 1, 3), uniform(rng, 0.3, 0.8)
    exposure = rng.uniform(1, 8, 2) / unit
    events, cut = rng.poisson(np.sort(rng.gamma(shape, unit, 2)) * exposure), rounded(shape * unit)

    def model(s):
        return Model(
            lambda high, ratio: lp.gamma(high, shape, 1 / s) + lp.gamma(high * ratio, shape, 1 / s) + np.log(high),
            lambda high, ratio: lp.poisson(events, np.hstack([high * ratio, high]) * exposure),
            high=positive(cut),
            ratio=proportion(),
        )

    tests = {
        f"rate[2] = {cut}": where(high=cut),
        f"rate[1] < {ratio} * rate[2]": where(ratio=(0, ratio)),
        f"rate[1] / rate[2] > {ratio} & rate[2] > {cut}": where(ratio=(ratio, 1), high=(cut, inf)),
    }
    return Study({"events": events, "exposure": exposure, "shape": shape, "s": unit}, "s", model, tests, widen="rate")


@structure("""
    data { array[3] int counts; real alpha; }
    parameters { simplex[3] p; }
    model {
      p ~ dirichlet(rep_vector(alpha, 3));
      counts ~ multinomial(p);
    }
""")
def simplex_shares(rng):
    counts, cut = rng.multinomial(size(rng, 5, 40), rng.dirichlet([3, 3, 3])), uniform(rng, 0.2, 0.45)
    alpha = uniform(rng, 1, 4)

    def model(alpha):
        """The second's share of what the first leaves is independent of the first."""
        return Model(
            lambda first, share: lp.beta(first, alpha, 2 * alpha) + lp.beta(share, alpha, alpha),
            lambda first, share: (
                lp.binomial(counts[0], counts.sum(), first) + lp.binomial(counts[1], counts[1:].sum(), share)
            ),
            first=proportion(),
            share=proportion(),
        )

    def largest(shapes):
        """The log chance that the first is the largest, from independent gamma variables."""
        race = Model(
            lambda x: lp.gamma(x, shapes[0], 1), lambda x: np.log(special.gammainc(shapes[1:], x)), x=positive(3)
        )
        return race.log_ml

    tests = {
        f"p[1] = {cut}": where(first=cut),
        "p[2] = p[3] & p[1] = 0.3": where(first=0.3, share=0.5),
        f"p[1] > {cut} & p[2] > p[3]": where(first=(cut, 1), share=(0.5, 1)),
        f"p[1] > {cut} or p[2] > p[3]": either({"first": (cut, 1)}, {"first": (0, cut), "share": (0.5, 1)}),
        f"p[2] + p[3] > {rounded(1 - cut)}": where(first=(0, 1 - rounded(1 - cut))),
        "p[1] > p[2] & p[1] > p[3]": lambda _: largest(alpha + counts) - Truth(-math.log(3)),
    }
    return Study({"counts": counts, "alpha": alpha}, "alpha", model, tests, span=1.6)


@structure("""
    data { int N; array[N] vector[2] y; real sigma; real s; }
    parameters { unit_vector[2] heading; real<lower=0> speed; }
    model {
      speed ~ normal(0, s);
      for (n in 1:N) y[n] ~ normal(speed * heading, sigma);
    }
""")
def heading_in_a_plane(rng):
    unit, angle = draw_unit(rng), rng.uniform(-math.pi, math.pi)
    y = unit * rng.normal(rng.uniform(0.3, 2) * np.array([math.cos(angle), math.sin(angle)]), 1, (size(rng, 2, 8), 2))

    def model(s):
        return Model(
            lambda angle, speed: lp.normal(speed, 0, s),
            lambda angle, speed: (
                lp.normal(y[:, 0], speed * np.cos(angle), unit) + lp.normal(y[:, 1], speed * np.sin(angle), unit)
            ),
            angle=interval(-math.pi, math.pi),
            speed=positive(unit),
        )

    tests = {
        "heading[2] > 0": where(angle=(0, math.pi)),
        "heading[1] > 0 & heading[2] > 0": where(angle=(0, math.pi / 2)),
        f"speed > {unit}": where(speed=(unit, inf)),
        f"speed = {unit}": where(speed=unit),
    }
    data = {"N": len(y), "y": y, "sigma": unit, "s": unit * log_uniform(rng, 1, 4)}
    return Study(data, "s", model, tests, widen="speed")


@structure("""
    data { int N; array[N] vector[3] y; real sigma; real field; real kappa; }
    parameters { unit_vector[3] pole; }
    model {
      target += kappa * pole[3];  // von Mises-Fisher, stanbf: prior
      for (n in 1:N) y[n] ~ normal(field * pole, sigma);
    }
""")
def pole_on_a_sphere(rng):
    unit, direction, cut = draw_unit(rng), rng.normal([0, 0, 0.5]), uniform(rng, -0.5, 0.7)
    field = unit * log_uniform(rng, 0.5, 3)
    y = rng.normal(field * direction / np.linalg.norm(direction), unit, (size(rng, 1, 6), 3))

    def likelihood(height, angle):
        radius = np.sqrt(1 - height**2)
        pole = radius * np.cos(angle), radius * np.sin(angle), height
        return tuple(lp.normal(column, field * part, unit) for column, part in zip(y.T, pole, strict=True))

    def model(kappa):
        # Area on a sphere is uniform in height and angle.
        return Model(
            lambda height, angle: kappa * height, likelihood, height=interval(-1, 1), angle=interval(-math.pi, math.pi)
        )

    tests = {
        f"pole[3] > {cut}": where(height=(cut, 1)),
        "pole[2] > 0": where(angle=(0, math.pi)),
        "pole[1] > 0 & pole[3] > 0": where(angle=(-math.pi / 2, math.pi / 2), height=(0, 1)),
    }
    data = {"N": len(y), "y": y, "sigma": unit, "field": field, "kappa": log_uniform(rng, 0.3, 3)}
    return Study(data, "kappa", model, tests, span=4)


@structure("""
    data { int N; int K; array[N] int group; vector[N] y; real baseline; real s; real sigma_scale; }
    parameters { sum_to_zero_vector[K] effect; real<lower=0> sigma; }
    model {
      effect ~ normal(0, s);
      sigma ~ cauchy(0, sigma_scale);
      y ~ normal(baseline + effect[group], sigma);
    }
""")
def effects_that_sum_to_zero(rng):
    baseline, unit = draw_origin_and_unit(rng)
    k, s = size(rng, 3, 6), unit * log_uniform(rng, 0.5, 3)
    group, basis = np.repeat(np.arange(k), rng.integers(2, 5, k)), linalg.null_space(np.ones((1, k)))
    y = baseline + unit * rng.normal((basis @ rng.normal(size=k - 1))[group])
    ridge = Ridge(basis[group], y - baseline)

    def model(s):
        return Model(
            lambda sigma: lp.cauchy(sigma, 0, unit), lambda sigma: ridge.log_ml(s, sigma), sigma=positive(unit)
        )

    def of_effects(weights, event):
        return of_normal(lambda sigma: ridge.contrast(weights, s, sigma), event)

    tests = {
        "effect[1] = 0": of_effects(basis[0], 0),
        f"effect[{k}] > 0": of_effects(basis[-1], (0, inf)),
        "effect[1] = effect[2]": of_effects(basis[0] - basis[1], 0),
        f"effect[1] + effect[3] > {unit}": of_effects(basis[0] + basis[2], (unit, inf)),
    }
    data = {"N": len(y), "K": k, "group": group + 1, "y": y, "baseline": baseline, "s": s, "sigma_scale": unit}
    return Study(data, "s", model, tests, widen="effect")


@structure("""
    data { int N; array[N] vector[2] y; real eta; real sigma_scale; }
    parameters { corr_matrix[2] Omega; real<lower=0> sigma; }
    model {
      Omega ~ lkj_corr(eta);
      sigma ~ exponential(1 / sigma_scale);
      y ~ multi_normal(rep_vector(0, 2), square(sigma) * Omega);
    }
""")
def correlation_matrix(rng):
    unit, r, cut = draw_unit(rng), rng.uniform(-0.9, 0.9), uniform(rng, 0.1, 0.5)
    y = unit * rng.multivariate_normal([0, 0], [[1, r], [r, 1]], size(rng, 4, 20))

    def model(eta):
        return Model(
            lambda r, sigma: (eta - 1) * np.log1p(-(r**2)) + lp.exponential(sigma, 1 / unit),
            lambda r, sigma: lp.normal(y[:, 0], 0, sigma) + lp.normal(y[:, 1], r * y[:, 0], sigma * np.sqrt(1 - r**2)),
            r=correlation(),
            sigma=positive(unit),
        )

    tests = {
        "Omega[1,2] = 0": where(r=0),
        f"Omega[2,1] = {cut}": where(r=cut),
        f"abs(Omega[1,2]) < {cut}": where(r=(-cut, cut)),
        f"Omega[1,2] > 0 & sigma > {unit}": where(r=(0, 1), sigma=(unit, inf)),
    }
    return Study({"N": len(y), "y": y, "eta": uniform(rng, 1.5, 4), "sigma_scale": unit}, "eta", model, tests, span=2)


@structure("""
    data { int N; array[N] vector[3] y; vector[3] sds; real eta; }
    parameters { cholesky_factor_corr[3] L; }
    model {
      L ~ lkj_corr_cholesky(eta);
      y ~ multi_normal_cholesky(rep_vector(0, 3), diag_pre_multiply(sds, L));
    }
    generated quantities { matrix[3, 3] Omega = multiply_lower_tri_self_transpose(L); }
""")
def cholesky_correlation(rng):
    sds, n, cut = draw_unit(rng) * rng.uniform(0.5, 2, 3), size(rng, 5, 12), uniform(rng, 0.1, 0.4)
    z = rng.multivariate_normal(np.zeros(3), stats.random_correlation([1.5, 0.9, 0.6], seed=rng).rvs(), n)
    s = z.T @ z

    def prior(a, b, partial, eta):
        """LKJ makes the first row's correlations and the partial correlation of the others independent."""
        return (eta - 0.5) * np.log((1 - a**2) * (1 - b**2)) + (eta - 1) * np.log1p(-(partial**2))

    def likelihood(a, b, partial):
        va, vb, vp = 1 - a**2, 1 - b**2, 1 - partial**2
        second = (s[1, 1] - 2 * a * s[0, 1] + a**2 * s[0, 0]) / va
        third = (s[2, 2] - 2 * b * s[0, 2] + b**2 * s[0, 0]) / vb
        cross = (s[1, 2] - a * s[0, 2] - b * s[0, 1] + a * b * s[0, 0]) / np.sqrt(va * vb)
        squares = s[0, 0] + (second - 2 * partial * cross + third) / vp
        return -squares / 2 - n * (np.log(va * vb * vp) / 2 + np.log(sds).sum() + 3 * lp.LOG_ROOT_TWO_PI)

    def model(eta):
        return Model(lambda *x: prior(*x, eta), likelihood, a=correlation(), b=correlation(), partial=correlation())

    tests = {
        "Omega[1,2] = 0": where(a=0),
        "Omega[1,2] = 0 & Omega[1,3] = 0": where(a=0, b=0),
        f"Omega[1,3] > {cut}": where(b=(cut, 1)),
        "Omega[1,2] > 0 & Omega[1,3] > 0": where(a=(0, 1), b=(0, 1)),
    }
    return Study({"N": n, "y": z * sds, "sds": sds, "eta": uniform(rng, 1.5, 4)}, "eta", model, tests, span=1.5)


def _covariance(rng, variance):
    """`variance` is the text of the first variance, whose margin is an inverse gamma."""
    unit, k = draw_unit(rng), size(rng, 2, 4)
    nu, n, cut = k + uniform(rng, 1, 5), size(rng, 3, 15), rounded(unit**2 * rng.uniform(0.5, 1.5))
    y, s = unit * rng.normal(size=(n, k)) @ (np.eye(k) + rng.normal(0, 0.3, (k, k))), unit * log_uniform(rng, 1, 3)
    before = stats.invgamma((nu - k + 1) / 2, scale=s**2 / 2)
    after = stats.invgamma((nu + n - k + 1) / 2, scale=(s**2 + y[:, 0] @ y[:, 0]) / 2)
    # The slope of the second variable on the first is Student's t, and has the sign of their covariance.
    (xx, xy), (_, yy) = (s**2 * np.eye(k) + y.T @ y)[:2, :2]
    freedom = nu + n - k + 2
    slope = stats.t(freedom, xy / xx, math.sqrt((yy - xy**2 / xx) / xx / freedom))
    tests = {
        f"{variance} = {cut}": known(before.logpdf(cut), after.logpdf(cut)),
        f"{variance} > {cut}": known(before.logsf(cut), after.logsf(cut)),
        "Sigma[1,2] > 0": known(math.log(0.5), slope.logsf(0)),
    }
    data = {"N": n, "K": k, "y": y, "nu": nu, "s": s}
    return Study(data, "s", lambda s: ClosedForm(inverse_wishart_log_ml(y, nu, s**2 * np.eye(k))), tests, span=4)


@structure("""
    data { int N; int K; array[N] vector[K] y; real nu; real s; }
    parameters { cov_matrix[K] Sigma; }
    model {
      Sigma ~ inv_wishart(nu, square(s) * identity_matrix(K));
      y ~ multi_normal(rep_vector(0, K), Sigma);
    }
""")
def covariance_matrix(rng):
    return _covariance(rng, "Sigma[1,1]")


@structure("""
    data { int N; int K; array[N] vector[K] y; real nu; real s; }
    parameters { cholesky_factor_cov[K] L; }
    transformed parameters { matrix[K, K] Sigma = L * L'; }
    model {
      L ~ inv_wishart_cholesky(nu, s * identity_matrix(K));
      y ~ multi_normal_cholesky(rep_vector(0, K), L);
    }
""")
def cholesky_covariance(rng):
    return _covariance(rng, "L[1,1] ^ 2")


def _transitions(rng):
    """Counts from each state to each, and a Dirichlet prior for each state's chances."""
    k, alpha, cut = size(rng, 2, 4), uniform(rng, 1, 3), uniform(rng, 0.25, 0.6)
    counts = np.array([rng.multinomial(size(rng, 3, 25), rng.dirichlet(2 + 2 * row)) for row in np.eye(k)])
    before = stats.beta(alpha, (k - 1) * alpha)
    first, second = (stats.beta(alpha + counts[i, i], (k - 1) * alpha + counts[i].sum() - counts[i, i]) for i in (0, 1))
    race = Model(first.logpdf, second.logcdf, p=proportion())
    tests = {
        f"P[1,1] = {cut}": known(before.logpdf(cut), first.logpdf(cut)),
        f"P[1,1] > {cut} & P[2,2] > {cut}": known(2 * before.logsf(cut), first.logsf(cut) + second.logsf(cut)),
        f"P[1,1] > {cut} or P[2,2] > {cut}": known(
            math.log1p(-(before.cdf(cut) ** 2)), math.log1p(-first.cdf(cut) * second.cdf(cut))
        ),
        "P[1,1] > P[2,2]": lambda _: race.log_ml - Truth(math.log(0.5)),
    }

    def model(alpha):
        return ClosedForm(lp.dirichlet_multinomial(counts, np.full(k, alpha)).sum())

    return Study({"K": k, "counts": counts, "alpha": alpha}, "alpha", model, tests, span=1.6)


@structure("""
    data { int K; array[K, K] int counts; real alpha; }
    parameters { row_stochastic_matrix[K, K] P; }
    model {
      for (k in 1:K) {
        P[k] ~ dirichlet(rep_vector(alpha, K));
        counts[k] ~ multinomial(P[k]');
      }
    }
""")
def stochastic_rows(rng):
    return _transitions(rng)


@structure("""
    data { int K; array[K, K] int counts; real alpha; }
    parameters { column_stochastic_matrix[K, K] P; }
    model {
      for (k in 1:K) {
        target += dirichlet_lpdf(col(P, k) | rep_vector(alpha, K));
        target += multinomial_lpmf(counts[k] | P[:, k]);
      }
    }
""")
def stochastic_columns(rng):
    return _transitions(rng)
