"""Tables and options that a formula cannot use, and the rows that it leaves out. Nothing here is compiled."""

import numpy as np
import pytest
from formula_support import model_of, questions, trials

from stanbf import InputError

TABLE = trials().assign(twice=lambda rows: 2 * rows.dose + 1, lab="only", share=np.linspace(0, 1, 48))


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("score ~ doze", "normal", "doze.*`dose`"),
        ("score ~ dose + age + twice", "normal", "rank-deficient.*`twice` are collinear with `dose`"),
        ("score ~ dose + (1 | lab)", "normal", r"`lab` has one level \(only\)"),
        ("score ~ lab", "normal", "`lab` is the same"),
        ("twice ~ dose", "normal", "perfect function of `dose`"),
        ("score ~ score", "normal", "is the outcome"),
        ("score ~ dose + log(score)", "normal", "is the outcome"),
        ("score ~ I(dose * 1e200)", "normal", "Change its unit"),
        ("I(score * 1e-200) ~ dose", "normal", "Change its unit"),
        ("score ~ cured + I(cured^2)", "normal", "rank-deficient"),
        ("site ~ dose", "bernoulli", "needs two labels"),
        ("score ~ (1 | subject) + (dose | subject)", "normal", "varies by `subject` in two terms"),
        ("score ~ log(visits)", "normal", "no finite value"),
        ("arm ~ dose", "normal", "holds labels"),
        ("visits ~ dose", "lognormal", "outside the lognormal family"),
        ("visits ~ dose", "gamma", "above 0"),
        ("score ~ dose", "poisson", "whole number"),
        ("share ~ dose", "beta", "strictly between 0 and 1"),
        ("visits ~ dose", "bernoulli", r"trials\(n\)"),
        ("visits | trials(2) ~ dose", "binomial", "more successes than"),
        ("visits | trials(20) ~ dose", "poisson", "binomial"),
        ("site ~ dose", "ordinal", "their order matters"),
        ("arm ~ dose", "bernoulli", "their order matters"),
        ("score ~ dose", "weibull", "must be one of"),
        ("visits ~ dose", "poisson(probit)", "link of the poisson family is log"),
    ],
)
def test_bad_input_gets_its_cause(formula, family, message):
    with pytest.raises(InputError, match=message):
        model_of(formula, TABLE, family=family)


def test_an_ordinal_outcome_has_the_order_that_was_stated():
    model = model_of("site ~ dose", TABLE, family="ordinal", levels={"site": ["south", "west", "north", "east"]})
    assert list(model.observed.values) == list(TABLE.site.map({"south": 1, "north": 3, "east": 4}))
    assert model.intercept.size == 3


def test_a_row_is_left_out_if_it_lacks_any_value_that_the_formula_uses():
    table = TABLE.copy()
    table.loc[0, "score"], table.loc[1, "subject"], table.loc[2, "arm"], table.loc[3, "age"] = None, None, None, None
    assert model_of("score ~ arm + (1 | subject)", table).observed.values == pytest.approx(TABLE.score[3:])


def test_the_default_is_every_fixed_term_or_else_every_group_term():
    assert [each.term for each in questions("score ~ dose * site + (1 | item)", TABLE)] == ["dose", "site", "dose:site"]
    assert [each.term for each in questions("score ~ (1 | item)", TABLE)] == ["(1 | item)"]


@pytest.mark.parametrize(
    ("formula", "test", "message"),
    [
        ("score ~ dose * arm", "dose:age", "no such term"),
        ("score ~ dose * arm", "dose * arm", "must be one term"),
        ("score ~ dose", "Intercept", "centred on the data"),
        ("score ~ 0 + site", "site", "holds the intercept"),
        ("score ~ (dose | subject)", "(dose | subject)", "for the slope alone"),
        ("score ~ (dose | subject)", "sd(dose | subject)", r"names a parameter.*`\(0 \+ dose \| subject\)`"),
        ("score ~ (dose | subject)", "(1 | item)", "no such term"),
    ],
)
def test_a_test_that_has_no_one_meaning_is_refused(formula, test, message):
    with pytest.raises(InputError, match=message):
        questions(formula, TABLE, test)
