"""Posteriors that NUTS cannot sample as they are written, and what is tried for them."""

import math

import numpy as np
import pytest
from scipy import special, stats

import stanbf
from cases import fresh, listed
from support import PROBLEMS, assert_close, assert_evidence, log_integral, write

pytestmark = pytest.mark.compiles

HARD = PROBLEMS.with_name("hard")
QUICK = ("slopes_20", "centred_schools", "centred_100", "mixture_2", "horseshoe", "robust_meta")
CASES = [case for case in listed("hard") + fresh() if case.name in QUICK]
SCHOOLS, SCHOOLS_LOG_ML = (HARD / "centred.stan", HARD / "centred_schools.json"), -31.31134735


def codes(result):
    return [problem.code for problem in result.problems]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_hard_problems_are_answered_by_default(cli, case):
    ran = cli("evidence", case.program, "--data", write("d.json", case.data.json), "--seed", 1, "--json")
    assert ran.code == 0, ran.out
    assert_close(ran.json["log_ml"], math.hypot(ran.json["mcse"], case.error), case.log_ml, cap=0.02)


def test_each_attempt_is_shown_recorded_and_repeatable(cli):
    words = "evidence", HARD / "funnel.stan", "--seed", 1
    ran = cli(*words, "--save", "funnel.json")
    assert "does not rest on these draws" in " ".join(ran.out.split())
    found = stanbf.load("funnel.json")
    assert f"Attempt 2, after {found.attempts[0].problems[0].code}" in ran.err
    assert [(attempt.method, bool(attempt.problems)) for attempt in found.attempts] == [
        ("bridge", True),
        ("importance", False),
    ]
    assert_evidence(found, 0, cap=0.001)
    assert cli(*words, "--json").json["log_ml"] == found.log_ml
    assert cli(*words, "--attempts", 1).code == 1


def test_the_draws_of_a_rescued_fit_follow_the_posterior():
    text = (HARD / "funnel.stan").read_text() + "generated quantities { real twice = 2 * v; }"
    posterior = stanbf.evidence(write("m.stan", text), seed=1).fit["posterior"]
    assert stats.kstest(posterior["v"].to_numpy()[:, ::4].ravel(), stats.norm(0, 3).cdf).pvalue > 0.001
    assert np.array_equal(posterior["twice"], 2 * posterior["v"])


def test_a_mode_that_the_chains_never_visit_is_added():
    found = stanbf.evidence(HARD / "two_modes.stan", seed=1, inits={"x": [-3] * 4})
    assert codes(found.attempts[0]) == ["missed_mode"]
    assert_evidence(found, 0)


def test_draws_that_were_given_are_rescued_without_sampling():
    chains = stanbf.evidence(*SCHOOLS, seed=1, attempts=1).fit
    found = stanbf.evidence(*SCHOOLS, draws=chains, seed=1)
    assert found.diagnostics.method == "importance"
    assert_evidence(found, SCHOOLS_LOG_ML)


# A random walk of `N` steps, each of which must stay above the last by a rejection, or a free correlated normal.
STUBBORN = """
data { int N; real rho; }
parameters { vector[N] x; }
model { target += std_normal_lpdf(x - rho * mean(x)) + log1m(rho) + (rho > 0.99 ? -square(dot_self(x) - N) * 1e4 : 0); }
"""


@pytest.mark.long
def test_a_second_run_changes_only_what_the_user_left_open():
    """With a tree depth of 1 the first run hardly moves, and importance sampling cannot take so many dimensions."""
    data = {"N": 260, "rho": 0.5}
    options = {"priors": "as-written", "seed": 1, "warmup": 200, "max_treedepth": 1, "inits": 1}
    found = stanbf.evidence(write("m.stan", STUBBORN), data, **options)
    assert found.attempts[0].problems
    changes = [attempt.sampler for attempt in found.attempts if attempt.sampler]
    assert all(set(each) <= {"samples", "adapt_delta", "metric"} for each in changes)
    assert found.settings.samples == 1000
    assert_evidence(found, 0, cap=0.05)


def test_what_cannot_be_established_gets_one_remedy():
    options = {"priors": "as-written", "seed": 1, "chains": 2, "warmup": 200, "max_treedepth": 3}
    found = stanbf.evidence(write("m.stan", STUBBORN), {"N": 35, "rho": 0.995}, **options)
    assert [attempt.method for attempt in found.attempts] == ["bridge", "importance"] * 2
    assert found.attempts[2].sampler["samples"] == 4000
    assert "warmup" not in found.attempts[2].sampler
    assert codes(found)[-1] == "unresolved"
    assert not any("reparameterise" in problem.message.lower() for problem in found.problems[:-1])


def test_mass_beyond_the_reach_of_floating_point_is_not_dropped():
    text = SCHOOLS[0].read_text().replace("cauchy(0, 5)", "gamma(0.001, 0.001)")
    assert "infinite_density" in codes(stanbf.evidence(write("m.stan", text), SCHOOLS[1], seed=1))


def test_a_precision_out_of_reach_is_refused_without_more_work():
    found = stanbf.evidence(*SCHOOLS, seed=1, mcse=2e-6)
    assert len(found.attempts) == 2
    assert codes(found) == ["precision_limit"]
    assert "out of reach" in found.problems[0].message


def test_a_precision_is_reached_by_importance_sampling_too():
    assert_evidence(stanbf.evidence(HARD / "funnel.stan", seed=1, mcse=4e-5), 0, cap=4e-5)


@pytest.mark.long
def test_more_points_make_room_for_the_mass_lost_in_a_neck():
    """That mass adds up to about 0.00007 to the error."""
    assert_evidence(stanbf.evidence(*SCHOOLS, seed=1, mcse=1.2e-4), SCHOOLS_LOG_ML, cap=1.2e-4)


# With `K` components so far apart that each observation belongs to one. `other` has that length by chance.
MIXTURE = """
data { int K; vector[K] y; }
parameters { vector[K] other; simplex[K] share; vector[K] mu; array[K == 2] real<lower=0, upper=1> first; }
model {
  other ~ normal(linspaced_vector(K, 1, K), 1);
  mu ~ normal(0, 50);
  vector[K] weights = K == 2 ? [first[1], 1 - first[1]]' : share;
  for (n in 1:K) {
    vector[K] terms = log(weights);
    for (k in 1:K) terms[k] += normal_lpdf(y[n] | mu[k], 1);
    target += log_sum_exp(terms);
  }
}
"""


@pytest.mark.parametrize("count", [2, 6])
def test_every_labelling_of_a_mixture_is_counted(count):
    y = 25.0 * (np.arange(count) - count // 2)
    found = stanbf.evidence(write("m.stan", MIXTURE), {"K": count, "y": y}, seed=1, inits={"mu": y})
    weights = special.gammaln(count) - special.gammaln(2 * count)
    assert found.diagnostics.labellings == math.factorial(count)
    assert_evidence(found, special.gammaln(count + 1) + weights + stats.norm.logpdf(y, 0, math.hypot(50, 1)).sum())


TRUNCATED = """
data { int N; vector[N] y; }
parameters { real<lower=0, upper=1> share; real low; real<lower=low> high; }
model {
  target += normal_lpdf([low, high] | 0, 3) + log(2);
  for (n in 1:N) target += log_mix(share, normal_lpdf(y[n] | low, 1), normal_lpdf(y[n] | high, 1));
}
"""


def test_the_error_holds_where_a_mixture_has_thin_arms():
    """The ordered region holds half of a symmetric density, whose integral is a sum over allocations."""
    y = np.random.default_rng(3).normal(size=14) + np.where(np.arange(14) % 5 < 2, -1.2, 1.2)
    members = (np.arange(2**14)[:, None] >> np.arange(14)) & 1
    logs = special.betaln(1 + members.sum(axis=1), 15 - members.sum(axis=1)) + stats.norm.logpdf(y).sum()
    for part in (members, 1 - members):
        logs += (9 * (part @ y) ** 2 / (1 + 9 * part.sum(axis=1)) - np.log(1 + 9 * part.sum(axis=1))) / 2
    for seed in range(5):
        found = stanbf.evidence(write("m.stan", TRUNCATED), {"N": 14, "y": y}, priors="as-written", seed=seed)
        assert_evidence(found, special.logsumexp(logs))


# Exchangeable parameters with a mode for each sign, or else with a spike at 0.
SEPARATE = """
data { int N; vector[N] y; real spike; }
parameters { vector[N] theta; }
model {
  if (spike == 0) {
    theta ~ normal(0.3, 1);
    y ~ normal(square(theta), 0.3);
  } else {
    for (n in 1:N) target += log_mix(0.5, normal_lpdf(theta[n] | 0, spike), normal_lpdf(theta[n] | 0, 3));
    y ~ normal(theta, 1);
  }
}
"""


@pytest.mark.parametrize("count", [3, 5])
def test_modes_where_components_are_tied_are_found_after_relabelling(count):
    data = {"N": count, "y": [4] * count, "spike": 0}
    each = log_integral(lambda theta: stats.norm.pdf(theta, 0.3) * stats.norm.pdf(4, theta**2, 0.3), -4, 4)
    assert_evidence(stanbf.evidence(write("m.stan", SEPARATE), data, priors="as-written", seed=1), count * each)


@pytest.mark.parametrize(("y", "spike"), [([3.6, 4], 0.01), ([3, 3.5, -4], 0.001), (np.linspace(4, 5, 15), 0.001)])
def test_a_spike_that_no_chain_enters_is_counted(y, spike):
    data = {"N": len(y), "y": y, "spike": spike}
    truth = np.log(sum(stats.norm.pdf(y, 0, math.hypot(1, width)) for width in (spike, 3)) / 2).sum()
    assert_evidence(stanbf.evidence(write("m.stan", SEPARATE), data, priors="as-written", seed=1), truth, cap=0.02)
