"""What a formula's text means, and that it is never run."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanbf import InputError
from stanbf.formulas.syntax import name_of, parse_formula


def terms(effects):
    return " ".join([*(["1"] if effects.has_intercept else []), *map(name_of, effects.terms)])


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a * b", "1 a b a:b"),
        ("a / b", "1 a a:b"),
        ("a:b + a", "1 a a:b"),
        ("a:b + b:a + a:a", "1 a a:b"),
        ("(a + b + c)^2", "1 a b c a:b a:c b:c"),
        ("a * b * c - a:b:c", "1 a b c a:b a:c b:c"),
        ("(a + b):c", "1 a:c b:c"),
        ("0 + a", "a"),
        ("a - 1", "a"),
        ("-1 + a", "a"),
        ("1", "1"),
        ("log( x ) + log(x) + I(x^2)", "1 log(x) I(x^2)"),
        ("`reaction time` + größe + a.b", "1 reaction time größe a.b"),
        ("a + offset(log(t))", "1 a"),
    ],
)
def test_terms_expand_as_in_r(right, expected):
    assert terms(parse_formula(f"y ~ {right}").right.fixed) == expected


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("(x | g)", [("1 x", "g", True)]),
        ("(0 + x | g) + (1 | h)", [("x", "g", True), ("1", "h", True)]),
        ("(a * b || g)", [("1 a b a:b", "g", False)]),
        ("(1 | g / h)", [("1", "g", True), ("1", "g:h", True)]),
        ("(1 | g:h)", [("1", "g:h", True)]),
    ],
)
def test_group_terms_expand_as_in_lme4(right, expected):
    groupings = parse_formula(f"y ~ {right}").right.groupings
    assert [(terms(each.effects), name_of(each.by), each.is_correlated) for each in groupings] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ s(x)", r"`s\(\)` is a feature of brms.*stancode"),
        ("y | cens(c) ~ x", "feature of brms"),
        ("y ~ (1 | p | g)", "feature of brms"),
        ("y ~ poly(x, 2)", "Write the powers out"),
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y ~ x + 1 | g", "parentheses"),
        ("y ~ .", "Name each one"),
        ("x + z", "needs an outcome"),
        ("y ~ (x + z", "cannot read"),
        ("y ~ 2 * x", "no column"),
        ("y ~ a * (1 | g)", "cannot be part of an interaction"),
        ("y ~ " + " * ".join("abcdefghijklmnopqrstuvwxz"), "limit of 200"),
        ("y ~ " + "x + " * 600 + "x", "2,000 characters"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_formula(text)


@pytest.mark.parametrize(
    "code",
    [
        "open('ran', 'w')",
        "I(open('ran', 'w'))",
        "{open('ran', 'w')}",
        "log(__import__('pathlib').Path('ran').touch())",
        "log([open('ran', 'w') for _ in x])",
        "log((lambda: x)())",
        "log(x[0])",
    ],
)
def test_python_in_a_formula_is_refused_and_not_run(code):
    with pytest.raises(InputError):
        parse_formula(f"y ~ {code}")
    assert not Path("ran").exists()


PIECES = [*"xzg01()()|+-*:/^~`,{}.'é ", "||", "log(", "I(", "offset(", "factor(", "%in%", "2.5", "**", "`a b`"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_is_a_formula_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert parse_formula(f"y ~ {text}").columns
