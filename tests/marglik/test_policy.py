"""The policy for trying again, and the search for modes, on plain Python densities whose integrals are known."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from test_bridge import codes, normals

from stanbf.marglik import policy
from stanbf.marglik.bridge import bridge
from stanbf.marglik.given import log_integral
from stanbf.marglik.modes.optimize import climb
from stanbf.marglik.modes.peaks import Peak
from stanbf.marglik.policy import Chains, integrate
from stanbf.marglik.precision import Aim
from stanbf.marglik.target import Target
from support import assert_close


def mixture(masses, centres, widths, **options):
    """Of round normals. Its integral is the sum of the masses."""
    centres, widths = np.array(centres, dtype=float), np.array(widths, dtype=float)[:, None]

    def each(x):
        squares = np.sum((x - centres[:, None]) ** 2, axis=2) / widths**2
        return np.log(masses)[:, None] - squares / 2 - x.shape[1] * np.log(math.sqrt(2 * math.pi) * widths)

    def gradient(x):
        return np.einsum("kn,knd->nd", special.softmax(each(x), axis=0) / widths**2, centres[:, None] - x)

    return Target(lambda x: special.logsumexp(each(x), axis=0), gradient, **options)


@settings(max_examples=8)
@given(st.integers(1, 4), st.floats(-4, 0), st.floats(0.5, 3), st.floats(-1.5, 1.5), st.integers(0, 100))
def test_a_mode_of_any_width_and_mass_is_counted_from_a_start_beside_it(dimension, width, distance, mass, seed):
    rng = np.random.default_rng(seed)
    centre = 10**distance * rng.choice([-1, 1], dimension)
    starts = centre + 10**width * rng.normal(size=(1, dimension))
    target = mixture([1, 10**mass], [0 * centre, centre], [1, 10**width], starts=starts)
    found = integrate(Chains(target=target, draws=normals(seed, (4, 500, dimension)), evaluations=2**14), seed=seed)
    assert found.estimate.problems == ()
    assert_close(found.estimate.log_integral, found.estimate.mcse, math.log(1 + 10**mass))


NEEDLE = mixture([1, 1], [[0, 0, 0], [30, -17, 9]], [1, 1e-4])


def test_a_peak_that_an_earlier_attempt_found_stays_a_problem_until_it_is_covered():
    known = Peak(np.array([30.0, -17, 9]), 1e-4 * np.eye(3), 0.0)
    unaware, aware = (bridge(normals(1), NEEDLE, None, seed=1, aim=Aim(), names="abc", known=k) for k in ((), [known]))
    assert (codes(unaware), codes(aware)) == ([], ["missed_mode"])
    assert aware.peaks[0] is known


class Elsewhere:
    """A sampler whose careful chains all keep to the mode at the origin."""

    def with_more_care(self, failed, heading):
        return replace(failed.chains, draws=normals(2))


def test_a_mode_that_only_the_first_chains_saw_is_not_forgotten(monkeypatch):
    real, calls = policy.importance_sampling, []

    def failing_at_first(*arguments, **options):
        calls.append(1)
        if len(calls) == 1:
            raise np.linalg.LinAlgError
        return real(*arguments, **options)

    monkeypatch.setattr(policy, "importance_sampling", failing_at_first)
    draws = normals(1)
    draws[0] = [30, -17, 9] + 1e-4 * draws[0]
    found = integrate(Chains(target=NEEDLE, draws=draws), Elsewhere(), seed=1)
    assert [bool(trial.problems) for trial in found.trials] == [True, True, True, False]
    assert "missed_mode" in found.trials[2].curable
    assert_close(found.estimate.log_integral, found.estimate.mcse, math.log(2))


def test_a_later_estimate_that_is_lower_for_no_reason_is_not_reliable():
    class Shrinking(Elsewhere):
        def most_growth(self, chains):
            return 1e6

        def longer(self, chains, factor, heading):
            self.most_growth = lambda _: 1
            return Chains(target=Target(lambda x: chains.target(x) - 1), draws=chains.draws)

    skewed = Target(lambda x: np.sum(2 * x - np.exp(x), axis=1))
    draws = np.log(np.random.default_rng(1).gamma(2, size=(4, 100, 3)))
    found = integrate(Chains(target=skewed, draws=draws, evaluations=1024), Shrinking(), seed=1, mcse=2e-5)
    assert "attempts_disagree" in codes(found.estimate)


def test_a_peak_of_rounding_error_is_a_problem_and_is_not_counted():
    """Beyond 6, a term that should cancel is noise of the order of 100."""

    def log_density(x):
        noise = 100 * (np.frexp(x[:, 0])[0] * 2**45 % 1)
        return -(x[:, 0] ** 2) / 2 + np.where(x[:, 0] > 6, noise, 0)

    found = log_integral(normals(1, (4, 1000, 1)), log_density, gradient=np.negative, seed=1)
    assert "imprecise_density" in codes(found)


def test_a_mode_far_out_in_a_heavy_tail_is_found():
    def log_density(x):
        return stats.cauchy.logpdf(x[:, 0]) + stats.cauchy.logpdf(x[:, 0], 1e6, 3)

    draws = np.random.default_rng(1).standard_cauchy((4, 1000, 1)).clip(-30, 30)
    found = log_integral(draws, log_density, seed=1)
    truth = stats.cauchy.logpdf(1e6, 0, 4)
    assert found.problems == ()
    assert_close(found.log_integral, found.mcse, truth)


def test_mass_beyond_a_gap_is_counted_though_a_climb_leaps_over_it():
    def log_density(x):
        return np.where((x[:, 0] < 0) & (x[:, 0] > -2.8), -np.inf, stats.norm.logpdf(x[:, 0]))

    found = log_integral(np.abs(normals(1, (4, 1000, 1))), log_density, gradient=np.negative, seed=1)
    assert found.problems == ()
    assert_close(found.log_integral, found.mcse, math.log(0.5 + stats.norm.cdf(-2.8)), cap=0.001)


def test_a_spike_at_zero_is_looked_for_in_any_number_of_dimensions():
    def first(x):
        return np.logaddexp(stats.norm.logpdf(x, 0, 1e-3), stats.norm.logpdf(x, 3))

    def log_density(x):
        return first(x[:, 0]) - np.sum(x[:, 1:] ** 2, axis=1) / 2

    def gradient(x):
        return np.column_stack([(first(x[:, 0] + 1e-7) - first(x[:, 0] - 1e-7)) / 2e-7, -x[:, 1:]])

    draws = normals(1, (4, 300, 600)) + 3 * np.eye(600)[0]
    assert "missed_mode" in codes(log_integral(draws, log_density, gradient=gradient, seed=1, attempts=1))


@pytest.mark.parametrize("start", [10, 1e4, 1e8])
def test_a_climb_crosses_a_heavy_tail(start):
    cauchy = Target(lambda x: -np.log1p(x[:, 0] ** 2), lambda x: -2 * x / (1 + x**2))
    with np.errstate(all="ignore"):
        ends, _ = climb(cauchy, np.array([[start]], dtype=float), np.ones(1), 80)
    assert abs(ends[0, 0]) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_more_points_cannot_remove_the_error_that_stands_for_mass_where_the_density_overflows(seed):
    """It is judged from just inside the overflow, and adds about 0.001 to the error."""

    def density(x):
        return np.where(x[:, 0] > 3.5, np.inf, stats.norm.logpdf(x).sum(axis=1))

    draws = np.random.default_rng(seed).normal(size=(4, 1000, 2)).clip(max=3.4)
    found = integrate(Chains(target=Target(density), draws=draws), None, seed=seed, mcse=3e-4)
    assert "cannot lower it enough" in found.obstacle
    assert_close(found.estimate.log_integral, found.estimate.mcse, 0, cap=2e-3)
