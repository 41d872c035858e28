"""`hypothesis` against closed forms, and against `compare` with a null program."""

import json
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, expit

import hypothesis_truths
import stanbf
from support import assert_close, log_integral, write

pytestmark = pytest.mark.compiles
# Independent parts, so that one compile serves several kinds of parameter.
PARTS = """
data {
  array[3] int counts;
  int n;
  int k;
  vector[8] y;
  vector[4] waits;
}
parameters {
  simplex[3] shares;
  real<lower=0, upper=1> p;
  real delta;
  real<lower=0> sigma;
  real<lower=max(waits)> longest;
  real<offset=100, multiplier=15> iq;
  cholesky_factor_corr[3] L;
}
transformed parameters {
  real mu = delta * sigma;
  matrix[3, 3] Omega = multiply_lower_tri_self_transpose(L);
}
model {
  counts ~ multinomial(shares);
  k ~ binomial(n, p);
  delta ~ cauchy(0, 0.707);
  target += -log(sigma);
  y ~ normal(mu, sigma);
  longest ~ exponential(0.2);
  waits ~ uniform(0, longest);
  iq ~ normal(100, 15);
  L ~ lkj_corr_cholesky(2);
}
"""
Y = np.array([1.2, 0.4, 2.1, -0.3, 1.6, 0.9, 1.1, 0.2])
DATA = {"counts": [90, 40, 10], "n": 12, "k": 0, "y": Y.tolist(), "waits": [1, 2.5, 3, 0.4]}
MIXTURE = """
data { vector[8] y; }
parameters { vector[2] mu; real<lower=0> sigma; }
model {
  mu ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  for (n in 1:8) target += log_mix(0.5, normal_lpdf(y[n] | mu[1], sigma), normal_lpdf(y[n] | mu[2], sigma));
}
"""


def assert_truths(program, data, truths, **options):
    result = stanbf.hypothesis(program, data, test=list(truths), seed=1, **options)
    assert result.problems == ()
    assert [each.hypothesis for each in result.hypotheses] == list(truths)
    for each in result.hypotheses:
        assert_close(each.log_bf, each.mcse, truths[each.hypothesis], digits=2e-6)
    return result


def some_of(problem, *texts):
    return problem.program, problem.data, {text: problem.truths[text] for text in texts or problem.truths}


def test_each_type_of_hypothesis_far_in_the_tail():
    texts = "b[3] = 0", "b[1] = b[3]", "b[3] < 0", "abs(b[2]) < 0.1", "b[1] > b[2] > b[3]", "gap = 0.1", "total < 0"
    problem = hypothesis_truths.conjugate()
    result = assert_truths(*some_of(problem, *texts, "b[1] > 0"))
    point, *_, direction = result.hypotheses
    # Given b[3] = 0, the variance is inverse gamma(3.5, 2).
    changed = next(each for each in point.changed_priors if each.name == "variance")
    assert changed.under == pytest.approx(stats.invgamma(3.5, scale=2).ppf([0.1, 0.5, 0.9]), rel=0.1)
    assert "can change the prior of variance" in " ".join(str(result).split())
    after = math.exp(problem.truths["b[1] > 0"]) / 2
    assert_close(direction.log_bf_complement, direction.log_bf_complement_mcse, math.log(after / (1 - after)))
    result.save("saved.json")
    assert stanbf.load("saved.json") == result


@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("conjugate", ()),
        ("hierarchy", ("centred", 12)),
        ("hierarchy", ("noncentred", 12)),
        ("hierarchy", ("centred", 150)),
    ],
)
def test_all_the_hypotheses_of_a_problem(name, arguments, seed):
    assert_truths(*some_of(getattr(hypothesis_truths, name)(*arguments, seed=seed)))


@pytest.mark.long
def test_a_point_on_a_bound_where_the_posterior_is_steep():
    text = """data { real y; } parameters { real<upper=17> mu; } model { mu ~ normal(15, 2); y ~ normal(mu, 0.25); }"""
    evidence = log_integral(lambda mu: stats.norm.pdf(mu, 15, 2) * stats.norm.pdf(15.5, mu, 0.25), 10, 17)
    truth = stats.norm.logpdf(15.5, 17, 0.25) - evidence + stats.norm.logcdf(1)
    assert assert_truths(write("m.stan", text), {"y": 15.5}, {"mu = 17": truth}).hypotheses[0].as_limit


@pytest.mark.long
def test_cauchy_priors():
    assert_truths(*some_of(hypothesis_truths.cauchy()))


@pytest.mark.long
def test_a_hierarchy_agrees_with_a_null_program():
    problem = hypothesis_truths.hierarchy("centred")
    point, boundary = assert_truths(*some_of(problem, "mu = 0", "tau = 0")).hypotheses
    assert boundary.as_limit and not point.changed_priors
    text = problem.program.read_text().replace("  real mu;\n", "").replace("  mu ~ normal(0, 5);\n", "")
    compared = stanbf.compare(
        write("null.stan", text.replace("(mu,", "(0,")), problem.program, data=problem.data, seed=2
    )
    assert compared.reliable
    assert_close(point.log_bf, math.hypot(point.mcse, compared.mcse), compared.log_bf10)


@pytest.mark.long
def test_constrained_parameters_beside_an_improper_prior():
    t, size = stats.ttest_1samp(Y, 0).statistic, math.sqrt(len(Y))
    with_effect = log_integral(lambda d: stats.nct.pdf(t, 7, d * size) * stats.cauchy.pdf(d, 0, 0.707), -3, 6)

    def waits(low, high):
        return log_integral(lambda longest: stats.expon.pdf(longest, scale=5) / longest**4, low, high)

    truths = {
        "shares[1] < shares[3]": stats.beta(91, 11).logcdf(0.5) + math.log(2),
        "shares[2] = 0.9": stats.beta(41, 102).logpdf(0.9) - stats.beta(1, 2).logpdf(0.9),
        "p = 0": -betaln(1, 13),
        "delta = 0": stats.t.logpdf(t, 7) - with_effect,
        "longest < 4": waits(3, 4) - waits(3, np.inf) - stats.expon.logcdf(4, scale=5),
        "iq > 190": 0,
        "mu / sigma = 0": stats.t.logpdf(t, 7) - with_effect,
        "shares = 1/3": stats.dirichlet([91, 41, 11]).logpdf([1 / 3] * 3) - math.log(2),
        "Omega[2,3] = 0.5": 0,
    }
    assert_truths(write("parts.stan", PARTS), DATA, truths)


def test_the_command_line_and_a_hypothesis_that_the_data_rule_out(cli):
    ran = cli(
        "hypothesis",
        write("parts.stan", PARTS),
        "--data",
        write("d.json", DATA),
        "--seed",
        1,
        "--json",
        "--test",
        "longest < 2",
        "p > 1/2",
    )
    ruled_out, direction = ran.json["hypotheses"]
    assert (ran.code, ruled_out["log_bf"], ruled_out["ruled_out"]) == (0, None, True)
    assert_close(direction["log_bf"], direction["mcse"], -12 * math.log(2))
    assert "conclusive evidence against" in str(stanbf.load(write("saved.json", json.dumps(ran.json))))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sigma > 1", "`sigma` .* has an improper prior"),
        ("Omega[1,1] > 0", "does not vary"),
        ("n = 3", "not a parameter"),
    ],
)
def test_what_cannot_be_tested_is_refused_before_sampling(text, words, monkeypatch):
    monkeypatch.setattr("stanbf.fit.nuts.sample", lambda *_, **__: pytest.fail("it sampled"))
    with pytest.raises(stanbf.InputError, match=words):
        stanbf.hypothesis(write("parts.stan", PARTS), DATA, test=text)


@pytest.mark.parametrize(
    ("text", "words"),
    [("p > 1", "impossible"), ("p = 2", "impossible"), ("p > 0", "certain"), ("p = 1", "on the boundary")],
)
def test_what_the_bounds_settle_is_refused(text, words):
    program = write(
        "coin.stan", "data { int n; int k; }\nparameters { real<lower=0, upper=1> p; }\nmodel { k ~ binomial(n, p); }"
    )
    with pytest.raises(stanbf.InputError, match=words):
        stanbf.hypothesis(program, {"n": 10, "k": 2}, test=text, seed=1)


def test_a_late_refusal_keeps_the_other_answers():
    result = stanbf.hypothesis(write("parts.stan", PARTS), DATA, test=["mu = 0", "p > 1/2"], seed=1)
    refused, answered = result.hypotheses
    assert math.isnan(refused.log_bf) and "`sigma`" in refused.problems[0].message
    assert (result.reliable, answered.reliable) == (False, True)
    assert_close(answered.log_bf, answered.mcse, -12 * math.log(2))


@pytest.mark.long
def test_equal_risks_in_a_logistic_model():
    program = write(
        "risks.stan",
        """
        data { real width; }
        parameters { real a; real b; }
        transformed parameters {
          real p0 = inv_logit(a); real p1 = inv_logit(a + b); real nnt = 1 / (p1 - p0); }
        model { a ~ normal(0, width); b ~ normal(0, 1); 12 ~ binomial(40, p0); 24 ~ binomial(40, p1); }
        """,
    )
    a, b = np.linspace(-6, 6, 601)[:, None], np.linspace(-6, 6, 601)

    def truth(width):
        """The density of p1 - p0 at 0 is that of b, times 1 / (p (1 - p)), which is 2 + 2 cosh(a)."""
        joint = stats.binom.pmf(12, 40, expit(a)) * stats.binom.pmf(24, 40, expit(a + b)) * stats.norm.pdf(a, 0, width)
        after = joint[:, 300] @ (2 + 2 * np.cosh(a[:, 0])) / np.sum(joint * stats.norm.pdf(b)) / 0.02
        return math.log(after / (2 + 2 * math.exp(width**2 / 2)))

    for width in (1.5, 2.5):
        assert_truths(program, {"width": width}, {"p1 = p0": truth(width)})
    # Half of the prior under the null then lies where both risks round to 1.
    found = stanbf.hypothesis(program, {"width": 10}, test="p1 = p0", seed=1)
    assert not found.reliable


def test_a_random_quantity_is_refused():
    problem = hypothesis_truths.conjugate()
    with pytest.raises(stanbf.InputError, match="`y_new` is drawn at random"):
        stanbf.hypothesis(problem.program, problem.data, test="y_new > 0")


def test_a_shrinkage_priors_infinite_density_is_refused_before_any_sampling(monkeypatch):
    """The scale of each coefficient has a share of the whole, as under R2D2. Mending the whole scale does not help."""
    program = """
        data { vector[2] y; }
        parameters { vector[2] z; simplex[2] share; real<lower=0> scale; }
        transformed parameters { vector[2] b = scale * sqrt(share) .* z; }
        model { z ~ std_normal(); share ~ dirichlet([0.5, 0.5]'); scale ~ lognormal(0, 1); y ~ normal(b, 1); }
    """
    monkeypatch.setattr("stanbf.hypotheses.command.estimate", lambda *_, **__: pytest.fail("it was sampled"))
    with pytest.raises(stanbf.InputError, match=r"density is infinite.*`share`.*interval"):
        stanbf.hypothesis(program, {"y": [1, 2]}, test="b[1] = 0", seed=1)


@pytest.mark.long
@pytest.mark.parametrize("form", ["centred", "noncentred"])
def test_a_point_of_infinite_prior_density_is_refused(form):
    problem = hypothesis_truths.hierarchy(form)
    with pytest.raises(stanbf.InputError, match=r"density is infinite.*`tau`"):
        stanbf.hypothesis(problem.program, problem.data, test="theta[1] = theta[2]", seed=1)


@pytest.mark.long
def test_a_mixture_is_tested_only_on_what_its_labels_leave_alone():
    y, program = np.array([-4.2, -3.1, -5, -4.4, 3.9, 4.6, 2.8, 4.1]), write("mixture.stan", MIXTURE)
    with pytest.raises(stanbf.InputError, match="swap their labels"):
        stanbf.hypothesis(program, {"y": y}, test="mu[1] > 0", seed=1)
    means = np.linspace(-14, 14, 281)

    def likelihood(sigma):
        each = stats.norm.pdf(y[:, None], means, sigma)
        weights = stats.norm.pdf(means, 0, 5)
        return weights @ np.prod(each[:, :, None] + each[:, None], axis=0) @ weights

    total = log_integral(lambda sigma: likelihood(sigma) * stats.lognorm.pdf(sigma, 0.5), 0.2, 15)
    assert_truths(program, {"y": y}, {"sigma = 0.4": math.log(likelihood(0.4)) - total})


def test_a_funnel_with_few_divergences_loses_none_of_its_neck():
    problem = hypothesis_truths.hierarchy("centred")
    y, se = problem.data["y"], problem.data["se"]

    def joint(tau):
        return stats.multivariate_normal.pdf(y, cov=25 + np.diag(tau**2 + se**2)) * stats.halfcauchy.pdf(tau, 0, 5)

    found = stanbf.evidence(problem.program, problem.data, seed=2, attempts=1)
    assert found.reliable
    assert_close(found.log_ml, found.mcse, log_integral(joint, 0, 60), cap=0.001)
