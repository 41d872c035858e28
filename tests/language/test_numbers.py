"""Which written numbers become data. Two programs share a build exactly if their compiled texts are equal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stanbf.engine.source import read_code
from stanbf.language.program import Program

TEMPLATE = """
functions {{ real half(real x) {{ return x / 2; }} real half(int n) {{ return n %/% 2; }} }}
data {{ int N; vector[N] y; array[N] int k; }}
parameters {{ real m; real<lower=0> s; vector[3] b; {parameter} }}
model {{ {statement} }}
"""


def program(statement="", parameter=""):
    return Program.of(read_code(TEMPLATE.format(statement=statement, parameter=parameter)))


@pytest.mark.parametrize(
    "statement",
    [
        "m ~ normal(X, 1);",
        "m ~ normal((X), 1);",
        "target += normal_lpdf(m | 0, X) - normal_lccdf(X | 0, 1);",
        "m ~ normal(log(X), sqrt(X));",
        "m ~ normal(0, 10 ^ X);",
        "m ~ normal(0, pow(X, 2));",
        "m ~ normal(0, 1) T[X, ];",
        "b ~ normal([X, 2, 3]', rep_vector(X, 3));",
        "real scale = X; m ~ normal(0, scale * X);",
        "array[2] real a = {X, 0.5}; m ~ normal(a[1], 1 / s);",
        "if (s > X) reject(s);",
        "target += X;",
        "vector[3] v = b; v[1] /= X; v *= X; v ~ std_normal();",
        "m ~ normal(+X, N > 3 ? X : 7);",
        "target += lbeta(X, 2) + fmod(7, X);",
        "for (n in 1:N) y[n] ~ normal(m, sqrt(s + X));",
        "y ~ normal(X * b[1] + m, s);",
    ],
)
def test_a_number_that_stands_for_a_real_may_change_its_size_sign_and_spelling(statement):
    programs = [program(statement.replace("X", number)) for number in ("3", "-12", "0.25", "-1e-3", "1_000.", ".5")]
    assert len({each.compiled_text for each in programs}) == 1
    assert len({each.source.hash for each in programs}) == len(programs)


@pytest.mark.parametrize("parameter", ["real<lower=0, upper=X> t;", "array[2] vector<offset=X>[2] t;"])
def test_so_may_a_bound(parameter):
    assert len({program(parameter=parameter.replace("X", each)).compiled_text for each in ("5", "7.5")}) == 1


@pytest.mark.parametrize(
    "statement",
    [
        "m ~ normal(0, 1 / X);",
        "m ~ normal(0, N / X);",
        "m ~ normal(0, N %/% X + 1);",
        "m ~ normal(b[X], 1);",
        "m ~ normal(0, half(X));",
        "vector[X] z = rep_vector(0, 2);",
        "for (i in 1:X) m ~ std_normal();",
        "k ~ binomial(X, inv_logit(m));",
        "k[1] ~ poisson(s) T[X, ];",
        "target += m ^ X;",
        "if (N > X) reject(N);",
        "array[2] int a = {X, 1};",
        "print(X);",
        "int n = 7; n /= X;",
        "tuple(int, real) t = (7, m); t.1 /= X;",
        "m ~ normal((N > 3 ? X : 7) / 4, 1);",
        "for (n in 1:N) target += log(X * pi());",
    ],
)
def test_a_number_that_is_used_as_whole_or_that_the_compiler_needs_stays_in_the_text(statement):
    assert program(statement.replace("X", "2")).compiled_text != program(statement.replace("X", "3")).compiled_text


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**31) + 1, 2**31 - 1))
def test_a_number_keeps_its_exact_value(number):
    assert list(program(f"m ~ normal({number!r}, s);").numbers.values())[-1] == number


@pytest.mark.parametrize("number", ["1", "-1", "- 1"])
def test_each_line_of_the_compiled_text_leads_to_the_line_of_the_user(number):
    read = program(f"m ~ normal({number}, 1);\nb ~ normal(m - 2, 1);\ns ~ exponential(1);")
    line = read.compiled_text.splitlines().index("exponential") + 1
    assert read.source.locate(f"(in 'model.stan', line {line}, column 0 to column 3)").endswith(", line 7)")
