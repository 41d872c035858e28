"""At extreme arguments, a compiled program's distributions agree with mpmath, in value and in gradient."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
import pytest

from extreme_truths import EVERYDAY, OTHER_DENSITIES, TAILS, UNCHANGED, value_and_gradient
from stanbf.engine.build import build
from stanbf.engine.data import read_data
from stanbf.engine.density import Density
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from support import as_written, write

pytestmark = pytest.mark.compiles

PROGRAM = """
functions {{
  real gamma_lccdf(real y, matrix m) {{ return y * m[1, 1]; }}
  real gamma_lpdf(real y, matrix m) {{ return y * m[1, 1]; }}
}}
data {{ int form; int n; }}
transformed data {{
  array[3] int k = {{0, 3, 7}};
  vector[3] y = [0.2, 0.5, 0.3]';
  matrix[3, 2] x = [[1, 2], [-1, 0.5], [0, 1]];
  real student_t_lpdf = 2;
}}
parameters {{ real a; real b; real c; real d; }}
model {{
{statements}
}}
"""
# Calls with containers and expressions, each with the same in scalars. `c` is the shape, or the rate.
EVERYDAY_CONTAINERS = {
    "exp_mod_normal_lpdf(y | a + x[:, 1] * b, {d, 1, 2}, c)": (
        "exp_mod_normal_lpdf(y[i] | a + x[i, 1] * b, {d, 1, 2}[i], c)"
    ),
    "neg_binomial_2_log_glm_lpmf(k | x, a, [b, d]', c)": "neg_binomial_2_log_lpmf(k[i] | a + x[i] * [b, d]', c)",
}
OTHER_CONTAINERS = {
    "neg_binomial_2_log_glm_lpmf(k | x[1], a * y, [b, d]', c)": (
        "neg_binomial_2_log_lpmf(k[i] | a * y[i] + x[1] * [b, d]', c)"
    ),
    "neg_binomial_2_log_glm_lpmf(3 | b * x, 1, y[1:2], c)": "neg_binomial_2_log_lpmf(3 | 1 + b * x[i] * y[1:2], c)",
    "neg_binomial_2_log_glm_lpmf(k | x, 1, y[1:2], c)": "neg_binomial_2_log_lpmf(k[i] | 1 + x[i] * y[1:2], c)",
    "neg_binomial_2_lpmf(k | y, c)": "neg_binomial_2_lpmf(k[i] | y[i], c)",
    "beta_binomial_lpmf(k | 9, c * y, c * d)": "beta_binomial_lpmf(k[i] | 9, c * y[i], c * d)",
    "student_t_lpdf(y[{3, 1, 2}] | c, (a * x)[:, 2]', 2)": "student_t_lpdf(y[{3, 1, 2}[i]] | c, a * x[i, 2], 2)",
    "gamma_lpdf(y | c, c ./ y)": "gamma_lpdf(y[i] | c, c / y[i])",
    "dirichlet_lpdf({y, y, y} | c * y)": "dirichlet_lpdf(y | c * y)",
    "multi_student_t_lpdf({y, y, y} | c, a * y, diag_matrix(y))": "multi_student_t_lpdf(y | c, a * y, diag_matrix(y))",
    "lognormal_lccdf({0, 1, 2} | a * y, d)": "lognormal_lccdf(i - 1 | a * y[i], d)",
    "neg_binomial_2_lcdf(k | exp(a * y), c)": "neg_binomial_2_lcdf(k[i] | exp(a * y[i]), c)",
    "normal_lccdf(9 + y | a * y, d)": "normal_lccdf(9 + y[i] | a * y[i], d)",
}
OWN_NAMES = "gamma_lccdf(a | x) + gamma_lpdf(b | x) + student_t_lpdf"
# On each side of every limit between Stan's function and the stable form.
ACROSS_THE_LIMITS = np.array([[0.3, -0.2, c, 1.1] for c in (1e-9, 1e-4, 2, 10, 50, 9e4, 2e6, 1e12)])


class Sweep:
    """One program, whose data choose among its statements."""

    def __init__(self, cases, containers):
        self.statements = [f"target += {call};" for call in (*(case.stan for case in cases), *containers, OWN_NAMES)]
        self.statements += [in_scalars(term) for term in containers.values()]
        self.statements += [with_tilde(call) for call in containers if is_density(call)]

    @property
    def source(self):
        lines = (f"  if (form == {form}) {{ {statement} }}" for form, statement in enumerate(self.statements))
        return read_source(write("sweep.stan", PROGRAM.format(statements="\n".join(lines))))

    @cached_property
    def built(self):
        """With a switch on each of its statements, the wide program would take many minutes to compile."""
        if self is SMALL:
            return build(Program.of(self.source))
        return as_written(replace(SMALL.built, source=self.source))

    def data(self, statement, n=0):
        return read_data({"form": self.statements.index(statement), "n": n})

    @contextmanager
    def density(self, statement, n=0):
        with Density.of(self.built, self.data(statement, n), 1) as density:
            yield density


def in_scalars(term):
    return f"for (i in 1:3) target += {term};"


def is_density(call):
    return re.match(r"\w+_lp[dm]f\(", call)


def with_tilde(call):
    return re.sub(r"(\w+)_lp[dm]f\((.*) \| (.*)", r"\2 ~ \1(\3;", call)


SMALL = Sweep(EVERYDAY, EVERYDAY_CONTAINERS)
WIDE = Sweep(OTHER_DENSITIES + TAILS + UNCHANGED, OTHER_CONTAINERS)


def parameters(everyday, others, name=str):
    return [
        *(pytest.param(SMALL, item, id=name(item)) for item in everyday),
        *(pytest.param(WIDE, item, id=name(item), marks=pytest.mark.long) for item in others),
    ]


@pytest.mark.parametrize(("sweep", "case"), parameters(EVERYDAY, OTHER_DENSITIES + TAILS + UNCHANGED, lambda c: c.stan))
def test_a_distribution_agrees_with_mpmath(sweep, case):
    points = np.array([[*point, 0, 0, 0][:4] for point in case.points], dtype=float)
    for n in case.counts:
        with sweep.density(f"target += {case.stan};", n) as density:
            results = zip(case.points, density(points), density.gradient(points), strict=True)
        for point, value, gradient in results:
            truth, slopes = value_and_gradient(case, n, point)
            if truth < -1e12:
                assert value < -1e11, (n, point)
                continue
            assert value == pytest.approx(truth, rel=1e-9, abs=1e-7), (n, point)
            scale = point["abcd".index(case.scale)] if case.scale else 1
            for letter, x, found, slope in zip("abcd", point, gradient, slopes, strict=False):
                unit, by_log = (scale, 1) if letter in case.signed else (1, x)
                allowed = case.gradient_tolerance * (1 + abs(slope) * unit) + 1e-13 * abs(truth)
                assert abs(found * by_log - slope) * unit <= allowed, (n, point, letter)


@pytest.mark.parametrize(("sweep", "call"), parameters(EVERYDAY_CONTAINERS, OTHER_CONTAINERS))
def test_containers_give_the_sum_over_their_elements(sweep, call):
    results = []
    for statement in (f"target += {call};", in_scalars((EVERYDAY_CONTAINERS | OTHER_CONTAINERS)[call])):
        with sweep.density(statement) as density:
            by_logs = density.gradient(ACROSS_THE_LIMITS) * ACROSS_THE_LIMITS
            results.append(np.column_stack([density(ACROSS_THE_LIMITS), by_logs]))
    assert np.isfinite(results).all()
    np.testing.assert_allclose(*results, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(("sweep", "call"), parameters(EVERYDAY_CONTAINERS, filter(is_density, OTHER_CONTAINERS)))
def test_the_sampler_drops_the_same_constant_everywhere(sweep, call):
    built = sweep.built
    script = (
        "import ctypes, json, sys; ctypes.CDLL(sys.argv[1]); import bridgestan, numpy as np\n"
        "model, points = bridgestan.StanModel(*sys.argv[1:3]), np.array(json.loads(sys.argv[3]))\n"
        "print([model.log_density(x, propto=True) - model.log_density(x, propto=False) for x in points])"
    )
    arguments = [built.library, built.json_for(sweep.data(with_tilde(call))), json.dumps(ACROSS_THE_LIMITS.tolist())]
    done = subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True, text=True)
    assert np.ptp(json.loads(done.stdout)) < 1e-7


@pytest.mark.parametrize(
    ("case", "point", "message"),
    [
        (EVERYDAY[0], [1, 0, -1, 1e9], "exp_mod_normal_lpdf: Scale parameter is -1, but must be positive finite"),
        (EVERYDAY[1], [np.inf, 0, 1e17, 0], "neg_binomial_2_log_glm_lpmf: Intercept is inf, but must be finite"),
        (EVERYDAY[1], [0, 0, 0, 0], "neg_binomial_2_log_glm_lpmf: Precision parameter is 0, but must be positive"),
    ],
)
def test_an_invalid_argument_gets_stans_own_message(case, point, message):
    with SMALL.density(f"target += {case.stan};") as density:
        assert density(np.array([point], dtype=float))[0] == -np.inf
        assert message in density.why_rejected()


def test_a_program_may_use_the_names_of_distributions_for_its_own():
    with SMALL.density(f"target += {OWN_NAMES};") as density:
        assert density(np.array([[3.0, 4, 0, 0]]))[0] == 9
