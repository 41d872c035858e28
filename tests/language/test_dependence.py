"""What a variable depends on, from the text of its program."""

import pytest

from stanbf.engine.source import read_code
from stanbf.language.dependence import dependence_of
from stanbf.language.program import Program

TEXT = """
functions {
  real hinge(real x) { if (x > 0) return x; return 0; }
  real pick(real x, int kind) { if (kind == 1) return x; return exp(x); }
}
data { int K; vector[K] x; }
parameters { real low; real<lower=low> high; vector[K] b; real c; }
transformed parameters {
  real best = max(b);
  real scaled = c / max(x);
  vector[K] chosen;
  for (k in 1:K) if (x[k] > 0) chosen[k] = b[k]; else chosen[k] = c;
}
generated quantities {
  real bent = hinge(c);
  real linked = pick(c, K);
  real later;
  { real own = best + high; later = 2 * own; }
  real either = c > 0 ? b[1] : b[2];
}
"""


@pytest.mark.parametrize(
    ("variable", "parameters", "is_analytic"),
    [
        ("c", "c", True),
        ("high", "high low", True),
        ("best", "b", False),
        ("scaled", "c", True),
        ("chosen", "b c", True),
        ("bent", "c", False),
        ("linked", "c", True),
        ("later", "b high low", False),
        ("either", "b c", False),
    ],
)
def test_the_parameters_and_the_kinks_on_the_way_to_a_variable(variable, parameters, is_analytic):
    found = dependence_of(Program.of(read_code(TEXT)), variable)
    assert (found.parameters, found.is_analytic) == (set(parameters.split()), is_analytic)
