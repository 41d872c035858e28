"""The names that comments give to a program's values."""

import pytest

from stanbf import InputError
from stanbf.engine.source import read_code
from stanbf.language.aliases import in_stans_names, naming_lines

NAMES = {"b[1]": ["x", "b_x"], "b[2]": ["x:z", "b_x:z"], "b[3]": ["sigma", "b_sigma"], "sigma": ["sigma"]}
NAMES |= {"shifted": ["Intercept", "b_Intercept"]}
PROGRAM = "parameters { vector[3] b; real sigma, Intercept, shifted; }\n"


def translated(text):
    return in_stans_names(text, read_code(PROGRAM + naming_lines(NAMES), "fit"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x:z > b_x and abs(x) < 1e3", "b[2] > b[1] and abs(b[1]) < 1e3"),
        ("Intercept = b[2]", "shifted = b[2]"),
        ("b_sigma < `sigma`", "b[3] < sigma"),
    ],
)
def test_a_hypothesis_in_other_names(text, expected):
    assert translated(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("sigma > 1", "names two things.*`b_sigma`"), ("b_xx = 0", "Is `b_x` meant"), ("z:x = 0", "no `z:x`")],
)
def test_a_name_with_no_one_meaning_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        translated(text)
