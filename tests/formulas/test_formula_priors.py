"""A formula's priors, seen through the linear predictor that they imply. Equal priors there give equal answers."""

import numpy as np
import pytest
from formula_support import model_of, questions, trials
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from stanbf import InputError
from stanbf.formulas.predictive import simulate

TABLE = trials()
FORMULAS = st.sampled_from(
    [
        "score ~ dose * site + arm",
        "score ~ arm * site + (1 + site | subject)",
        "score ~ dose * age + (1 + dose + arm | subject)",
        "score ~ site / dose + (1 + site || subject)",
        "score ~ 0 + site + dose",
        "score ~ arm * (dose + I(dose^2)) + I(dose^3)",
        "score ~ dose + I(dose * dose) + (dose + I(dose * dose) | subject)",
        "score ~ site / arm + (0 + arm | subject)",
    ]
)


def implied(model):
    """For each term, the prior covariance that it adds to the linear predictor, (row, row)."""
    found = {}
    for term in model.fixed:
        columns = term.column.values.reshape(len(TABLE), -1) * term.coefficient.prior.arguments[1]
        found[term.coefficient.name] = columns @ columns.T
    for term in model.group_terms:
        same = term.group.labels.codes[:, None] == term.group.labels.codes
        for each in term.varying:
            column = each.spread.prior.arguments[1] * (each.column.values if each.column else np.ones(len(TABLE)))
            key = str([variable.name for variable in each.term])
            found[key] = found.get(key, 0) + np.outer(column, column) * same
    return found


def assert_same_priors(first, second, scale=1):
    """Up to the rounding of each prior to four digits."""
    first, second = implied(first), implied(second)
    assert first.keys() == second.keys()
    for name, covariance in first.items():
        assert np.abs(second[name] / scale**2 - covariance).max() < 5e-3 * np.abs(covariance).max(), name


@given(FORMULAS, st.floats(-8, 8), st.floats(-1e3, 1e3), st.sampled_from([1, -1]), st.floats(-6, 6))
def test_the_units_of_a_predictor_or_the_outcome_do_not_matter(formula, log_unit, origin, sign, log_scale):
    changed = TABLE.assign(dose=sign * 10**log_unit * (TABLE.dose + origin), score=10**log_scale * TABLE.score)
    assert_same_priors(model_of(formula, TABLE), model_of(formula, changed), 10**log_scale)


@given(FORMULAS, st.permutations(["a", "Zebra", "ü 2", "low", "high"]))
def test_the_names_of_levels_do_not_matter(formula, names):
    renamed = TABLE.replace(dict(zip(["north", "south", "east", "drug", "placebo"], names, strict=True)))
    assert_same_priors(model_of(formula, TABLE), model_of(formula, renamed))


@given(FORMULAS, st.permutations(["north", "south", "east"]), st.permutations(["drug", "placebo"]))
def test_the_order_of_levels_does_not_matter(formula, sites, arms):
    levels = {name: order for name, order in {"site": sites, "arm": arms}.items() if name in formula}
    assert_same_priors(model_of(formula, TABLE), model_of(formula, TABLE, levels=levels))


@pytest.mark.parametrize(
    ("first", "second", "prior"),
    [
        ("score ~ (dose || subject)", "score ~ (1 | subject) + (0 + dose | subject)", []),
        ("score ~ site + dose", "score ~ 0 + site + dose", ["site ~ normal(0, 50)"]),
    ],
)
def test_a_default_does_not_depend_on_how_the_model_is_written(first, second, prior):
    first, second = (model_of(each, TABLE, prior=prior).parameters for each in (first, second))
    first, second = ([each.prior for each in own if "dose" in each.name] for own in (first, second))
    assert first == second != []


def test_a_stated_prior_beneath_a_power_is_for_the_slope_at_zero():
    default, stated = (model_of("score ~ dose + I(dose^2)", TABLE, prior=p) for p in ([], ["dose ~ normal(0, 1)"]))
    assert default.fixed[0].conditions == (f"at dose = {TABLE.dose.mean():.3f}".rstrip("0"),)
    assert stated.fixed[0].conditions == ("at dose = 0",)
    assert np.ptp(stated.fixed[1].column.values - TABLE.dose**2) < 1e-9
    assert stated.fixed[1].coefficient.prior == default.fixed[1].coefficient.prior


@pytest.mark.parametrize(
    ("formula", "prior", "subject", "limits"),
    [
        ("score ~ site / dose", {}, "an effect of dose within the levels of site", ""),
        ("score ~ site * dose", {}, "an interaction site:dose", ""),
        ("score ~ dose", {"dose": "half_normal(2)"}, "an effect of dose", "above 0"),
        ("score ~ dose", {"dose": "uniform(1, 2)"}, "an effect of dose", "between 1 and 2"),
    ],
)
def test_what_is_tested_is_said_in_words(formula, prior, subject, limits):
    last = questions(formula, TABLE, prior=prior)[-1]
    assert (last.subject, last.limits) == (subject, limits)


def test_two_levels_may_be_labels_or_numbers():
    coded = TABLE.assign(arm=(TABLE.arm == "drug") * 7 + 1)
    formula = "score ~ arm * dose + (arm | subject)"
    assert_same_priors(model_of(formula, TABLE), model_of(formula, coded))


@pytest.mark.parametrize("factor", ["arm", "site"])
@pytest.mark.parametrize("scale", [None, 0.3])
def test_a_factor_has_the_prior_of_any_difference_between_two_levels(factor, scale):
    prior = [f"{factor} ~ normal(0, {scale})"] if scale else []
    covariance = implied(model_of(f"score ~ {factor}", TABLE, prior=prior))[factor]
    variances = np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance
    differ = np.not_equal.outer(*[TABLE[factor].to_numpy()] * 2)
    assert np.sqrt(variances[differ]) == pytest.approx(scale or TABLE.score.std(), rel=1e-3)


def test_a_stated_intercept_is_at_zero_and_a_default_at_the_centre():
    stated = model_of("score ~ dose", TABLE, prior=["Intercept ~ normal(3, 0.001)", "dose ~ normal(2, 1e-6)"])
    assert stated.fixed[0].column.values == pytest.approx(TABLE.dose)
    assert model_of("score ~ dose", TABLE).fixed[0].column.values.mean() == pytest.approx(0, abs=0.01)


def test_the_narrowest_stated_prior_holds():
    priors = ["sd ~ exponential(1)", "sd(dose | subject) ~ normal(0, 2)", "b ~ cauchy(0, 3)", "arm ~ normal(0, 4)"]
    model = model_of("score ~ dose + arm + (dose | subject) + (1 | item)", TABLE, prior=priors)
    found = {each.name: str(each.prior) for each in model.parameters if not each.source}
    assert found == {
        "dose": "cauchy(0, 3)",
        "arm": "normal(0, 4)",
        "sd(Intercept | subject)": "exponential(1)",
        "sd(dose | subject)": "half-normal(0, 2)",
        "sd(Intercept | item)": "exponential(1)",
    }


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ("dos ~ normal(0, 1)", "Is `dose` meant"),
        ("dose ~ normal(0, -1)", "scale"),
        ("dose ~ normal(0)", "location and its scale"),
        ("dose ~ flat()", "not one of the distributions"),
        ("dose = 3", "write it like"),
        ("site ~ normal(1, 1)", "location of 0"),
        ("arm ~ normal(1, 1)", "which level of `arm`"),
        ("sigma ~ uniform(-2, -1)", "no mass"),
        ("sd ~ normal(0, 1)", "no `sd`"),
    ],
)
def test_a_prior_that_does_not_suit_is_refused(prior, message):
    with pytest.raises(InputError, match=message):
        model_of("score ~ dose + arm + site", TABLE, prior=[prior])


def test_a_smaller_model_keeps_every_other_prior_and_the_random_slope():
    formula = "score ~ dose * arm + (1 + dose + arm | subject)"
    model, (fixed, slope) = model_of(formula, TABLE), questions(formula, TABLE, "dose", "(0 + arm | subject)")
    assert (fixed.subject, fixed.kept) == ("an average effect of dose", ("subject",))
    assert list(model.without(fixed.parameters).parameters) == [
        each for each in model.parameters if each.name != "dose"
    ]
    # Under lkj(2) in three dimensions, one correlation is beta(2.5, 2.5) stretched, as it is under lkj(2.5) in two.
    assert str(model.without(slope.parameters).group_terms[0].correlation.prior) == "lkj(2.5)"


def test_the_prior_predictive_simulates_the_stated_model():
    priors = [
        "Intercept ~ normal(5, 1)",
        "dose ~ normal(0.1, 0.02)",
        "sd ~ uniform(2, 2.0001)",
        "sigma ~ uniform(3, 3.0001)",
    ]
    model, rng = model_of("score ~ dose + (1 | subject)", TABLE, prior=priors), np.random.default_rng(1)
    first, second = np.array([simulate(model, np.arange(2), rng) for _ in range(1000)]).T
    one, two = TABLE.dose[:2]
    assert stats.kstest(first, stats.norm(5 + 0.1 * one, np.sqrt(14 + (0.02 * one) ** 2)).cdf).pvalue > 1e-3
    gap = stats.norm(0.1 * (one - two), np.sqrt(18 + (0.02 * (one - two)) ** 2))
    assert stats.kstest(first - second, gap.cdf).pvalue > 1e-3
