"""What interval arithmetic shows of a program. Nothing is compiled."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from stanbf.engine.source import read_source
from stanbf.language.intervals import MONOTONE, Interval, of_function, times
from stanbf.language.program import Program
from stanbf.language.ranges import RangeFinder
from support import write

FUNCTIONS = """functions {
  real guarded(real s) { if (s <= 0 || is_nan(s)) reject("scale"); return s; }
  real linked(real x, int link) { if (link == 1) return exp(x); else if (link == 2) return x; else reject("link"); }
  real countdown(real x, int n) { if (x < -3) reject("low"); return n ? countdown(x - 1, n - 1) : x; }
}"""
DATA = {"N": 100, "w": np.linspace(0, 2, 100).tolist(), "link": 1}
# Each is a transformed parameter, with whether its constraint can bind.
CONSTRAINTS = {
    "real<lower=0> t = exp(x);": False,
    "real<lower=0> t = 1 / sqrt(s);": False,
    "real<lower=0> t = sqrt(square(s) + x * x + x^2);": False,
    "real<lower=0, upper=1> t = inv_logit(x) * (1 - p);": False,
    "vector<lower=0>[N] t = s * w + exp(b);": False,
    "vector<lower=0, upper=1>[N] t; for (n in 1:N) t[n] = Phi(x + b[n]);": False,
    "real<lower=0> t = 1; for (n in 1:N) t *= s;": False,
    "real<lower=0> t = dot_product(w, exp(b));": False,
    "real<lower=-1, upper=1> t = R[1, 2];": False,
    "real<lower=0> t = linked(x, link);": False,
    "real t = guarded(s);": False,
    "real t = guarded(exp(x) * p);": False,
    "real<lower=0> t = linked(x, link + 1);": True,
    "real<lower=0> t = 600 - s;": True,
    "real<upper=1e6> t = exp(x);": True,
    "real<lower=0, upper=1> t = p + p / 1000;": True,
    "real t = guarded(fmax(x, 0));": True,
    "real t = guarded(s * w[1]);": True,
    "real t = guarded(s * (1 / 2));": True,
    "real t = countdown(p, N);": True,
    "real<upper=99> t = 0; for (n in 1:N) t += p;": True,
    "real<lower=0> t = s; for (n in 1:N) { if (b[n] > 9) { t = -s; break; } t = s; }": True,
    "real<lower=0> t = s; for (n in 1:3) { t = -s; if (b[n] > 9) continue; t = s; }": True,
    "real<lower=0> t = lambert_w0(x);": True,
    "real<upper=1> t = rep_row_vector(p, N) * inv_logit(b);": True,
    'real t = x; if (abs(x - 1e6) < 1e-4) reject("gap");': True,
}


def program_of(text):
    return Program.of(read_source(write("m.stan", text)))


@pytest.mark.parametrize(("statements", "binds"), CONSTRAINTS.items())
def test_a_constraint_binds_unless_the_program_shows_that_it_cannot(statements, binds):
    program = program_of(f"""{FUNCTIONS} data {{ int N; vector[N] w; int link; }}
parameters {{ real x; real<lower=0> s; real<lower=0, upper=1> p; vector[N] b; corr_matrix[2] R; }}
transformed parameters {{ {statements} }}""")
    ranges, constraints = RangeFinder(program, DATA).in_model(), [t for t in program.terms if t.is_constraint]
    assert constraints
    assert any(map(ranges.may_break, constraints)) == binds


def test_only_what_the_program_sets_to_zero_is_always_zero():
    program = program_of("""data { int K; int wanted; }
parameters { real x; vector[K] b; }
generated quantities {
  real plain = 0; real switched = wanted ? x : 0; real multiplied = wanted * x; real absent = sum(b);
  vector[3] filled; for (k in 1:3) filled[k] = 0;
  real rare = abs(x - 500) < 0.01; real far = fmax(x - 1e6, 0); real unset; real undefined = x < 9 ? 0 : log(-x);
}""")
    found = RangeFinder(program, {"K": 0, "wanted": 0}).in_generated_quantities().variables
    zeros = {name for name, interval in found.items() if interval.whole == 0} - {"K", "wanted"}
    assert zeros == {"plain", "switched", "multiplied", "absent", "filled"}


REFERENCES = {"abs": np.abs, "square": np.square, "inv": np.reciprocal, "inv_logit": special.expit, "exp": np.exp}
REFERENCES |= {"log1m": lambda x: np.log1p(-x), "acos": np.arccos, "inv_Phi": special.ndtri, "cos": np.cos}
REFERENCES |= {"log1m_inv_logit": lambda x: special.log_expit(-x), "log1m_exp": lambda x: np.log1p(-np.exp(x))}
TRIPLES = st.lists(st.integers(-300, 300).map(lambda n: n / 100 + 0.001), min_size=3, max_size=3).map(sorted)


@given(TRIPLES, TRIPLES)
def test_an_interval_holds_each_value_of_its_function(first, second):
    (low, x, high), (least, y, most) = first, second
    assert (product := times(Interval(low, high), Interval(least, most))).low <= x * y <= product.high
    for name, reference in REFERENCES.items():
        start, end = MONOTONE[name][1] if name in MONOTONE else (-math.inf, math.inf)
        if start < x < end:
            found = of_function(name, [Interval(low, high)])
            assert found.low - 1e-9 <= reference(x) <= found.high + 1e-9, name
