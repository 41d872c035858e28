"""One model, written in many equivalent ways. Each must get the same reading or a question, never another number."""

import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats

import stanbf
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from stanbf.priors.roles.assign import assign_roles
from support import assert_evidence, log_integral, write

# The model: a positive slope under a normal prior, and a regression in which some outcomes are censored.
NAMES = st.permutations(["y", "x", "b", "m", "s", "c", "limit", "theta", "prior", "obs", "mu", "rate"])
STYLES = ["~", "lpdf", "lupdf", "function", "_lp", "own", "accumulator", "stored", "written out", "standardised"]
DENSITY = st.fixed_dictionaries(
    {"style": st.sampled_from(STYLES), "looped": st.booleans(), "copied": st.booleans(), "backwards": st.booleans()}
)
WAYS = st.fixed_dictionaries(
    {
        "names": NAMES,
        "prior": DENSITY,
        "likelihood": DENSITY,
        "prior_from_data": st.booleans(),
        "censored": st.sampled_from(["tail", "parameter"]),
        "order": st.permutations(range(3)),
    }
)
FUNCTIONS = """functions {
  real bell(real v, real centre, real scale) { return normal_lpdf(v | centre, scale); }
  real bell(vector v, vector centre, real scale) { return normal_lpdf(v | centre, scale); }
  void bell_lp(real v, real centre, real scale) { v ~ normal(centre, scale); }
  void bell_lp(vector v, vector centre, real scale) { v ~ normal(centre, scale); }
  real own_lpdf(real v, real centre, real scale) { return normal_lpdf(v | centre, scale); }
  real own_lpdf(vector v, vector centre, real scale) { return normal_lpdf(v | centre, scale); }
}"""
X, Y, LIMIT, CENTRE, SCALE = np.array([0.5, 1.0, 1.5]), np.array([0.9, 0.7, 1.8]), 2.0, 0.4, 1.5


def statements(variate, centre, scale, way, size=None):
    """Each line adds to the target, or only prepares to. A density with a `size` is of that many values."""
    loop, count = "", size or "1"
    if size and way["looped"]:
        loop, variate, centre, count = f"for (n in 1:{size}) ", f"{variate}[n]", f"({centre})[n]", "1"
    call = f"normal_lpdf({variate} | {centre}, {scale})"
    squares = f"{'square' if count == '1' else 'dot_self'}(({variate} - {centre}) / {scale})"
    store = "stored_many" if size else "stored_one"
    return {
        "~": [f"{loop}{variate} ~ normal({centre}, {scale});"],
        "lpdf": [f"{loop}target += {call};"],
        "lupdf": [f"{loop}target += {call.replace('lpdf', 'lupdf')};"],
        "function": [f"{loop}target += bell({variate}, {centre}, {scale});"],
        "_lp": [f"{loop}bell_lp({variate}, {centre}, {scale});"],
        "own": [f"{loop}{variate} ~ own({centre}, {scale});"],
        "accumulator": [f"{loop}lp += {call};"],
        "stored": [f"{loop}{store}[{'n' if loop else 1}] = {call}; target += {store};"],
        "written out": [f"{loop}target += -0.5 * {squares} - {count} * log({scale} * sqrt(2 * pi()));"],
        "standardised": [
            f"{loop}({variate} - {centre}) / {scale} ~ std_normal();",
            f"{loop}target += -{count} * log({scale});",
        ],
    }[way["style"]]


def written(ways):
    """The program, its data, and the role that each of its lines should get."""
    y, x, b, m, s, c, limit = ways["names"][:7]
    prior, likelihood, is_parameter = ways["prior"], ways["likelihood"], ways["censored"] == "parameter"
    outcome, slope = f"{y}_copy" if likelihood["copied"] else y, f"{b}_copy" if prior["copied"] else b
    sides = [outcome, f"({slope} * {x})"][:: -1 if likelihood["backwards"] else 1]
    censored = f"{c} ~ normal({slope}, 2);" if is_parameter else f"target += 2 * normal_lccdf({limit} | {slope}, 2);"
    parts = [
        ("prior", statements(slope, *((m, s) if ways["prior_from_data"] else (CENTRE, SCALE)), prior)),
        ("likelihood", statements(*sides, 2, likelihood, "N")),
        ("likelihood", [censored]),
    ]
    lines = [(role, line) for place in ways["order"] for role in parts[place][:1] for line in parts[place][1]]
    head = f"""{FUNCTIONS}
data {{ int N; vector[N] {y}; vector[N] {x}; real {m}; real {s}; real {limit}; }}
transformed data {{ vector[N] {y}_copy; for (n in 1:N) {y}_copy[n] = {y}[n]; }}
parameters {{ real<lower=0> {b}; {f"vector<lower={limit}>[2] {c};" * is_parameter} }}
transformed parameters {{ real {b}_copy = {b}; }}
model {{ real lp = 0; vector[N] stored_many = zeros_vector(N); vector[1] stored_one;
"""
    text = head + "\n".join(line for _, line in lines) + "\ntarget += lp; }"
    roles = {head.count("\n") + 1 + place: role for place, (role, _) in enumerate(lines)}
    return write("m.stan", text), {"N": 3, y: Y, x: X, m: CENTRE, s: SCALE, limit: LIMIT}, roles


@settings(max_examples=300)
@given(WAYS)
def test_each_line_gets_its_role_or_is_in_doubt(ways):
    path, _, roles = written(ways)
    program = Program.of(read_source(path))
    found = assign_roles(program)
    read = {(program.source.origins[term.caller.first][1], rule.role) for term, rule in found.rules.items()}
    assert {line for line, _ in read} == roles.keys()
    assert all(role in (roles[line], "in doubt") for line, role in read), path.read_text()
    is_plain = not {ways["prior"]["style"], ways["likelihood"]["style"]} & {"written out", "standardised"}
    if is_plain and not ways["likelihood"]["backwards"]:
        assert not found.having("in doubt"), path.read_text()


def check_the_number(ways):
    def joint(slope):
        prior = stats.truncnorm.pdf(slope, -CENTRE / SCALE, math.inf, CENTRE, SCALE)
        return prior * stats.norm.pdf(Y, slope * X, 2).prod() * stats.norm.sf(LIMIT, slope, 2) ** 2

    path, data, _ = written(ways)
    if stanbf.explain(path, data).reading.doubts:
        with pytest.raises(stanbf.ModelError, match="stanbf: likelihood"):
            stanbf.evidence(path, data)
    else:
        assert_evidence(stanbf.evidence(path, data, seed=1, adapt_delta=0.95), log_integral(joint, 0, 20))


@settings(max_examples=4, phases=[Phase.generate])
@given(WAYS)
@pytest.mark.compiles
def test_a_few_ways_give_the_same_number(ways):
    check_the_number(ways)


@pytest.mark.forms
@settings(max_examples=60, phases=[Phase.generate])
@given(WAYS)
@pytest.mark.compiles
def test_many_ways_give_the_same_number(ways):
    check_the_number(ways)
