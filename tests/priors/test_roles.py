"""The role of each term, from the program's text alone. Nothing here is compiled.

In each model, `P` marks a prior, `L` a likelihood, and `?` a statement in doubt. A statement with several terms
has a letter for each.
"""

import pytest

from stanbf import InputError, ModelError
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from stanbf.priors.roles.assign import assign_roles
from stanbf.priors.running.bounds import assign_bounds
from support import write

LETTERS = {"prior": "P", "likelihood": "L", "in doubt": "?"}
DATA = """int N; int M; int K; vector[N] y; vector[N] x; vector[N] se; vector[M] y2; vector[M] x2; matrix[N, K] X;
array[N] int z; array[N] int g; array[M] int from; array[M] int to; int k; int n; real U; real m0; real s0;
vector[K] means; vector[K] sds; int flag;"""


def read(parameters, model, observed=(), *, functions="", derived="", fixed=""):
    statements = [line.strip().partition(" ") for line in model.strip().split("\n")]
    text = f"functions {{ {functions} }}\ndata {{ {DATA} }}\ntransformed data {{ {fixed} }}\n"
    text += f"parameters {{ {parameters}\n}}\ntransformed parameters {{ {derived} }}\nmodel {{\n"
    first = text.count("\n") + 1
    program = Program.of(read_source(write("m.stan", text + "\n".join(code for *_, code in statements) + "\n}")))
    found = assign_roles(program, observed)
    letters = [""] * len(statements)
    for term in program.terms:
        line = program.source.origins[term.caller.first][1] - first
        if line >= 0:
            letters[line] += LETTERS[found.rules[term].role]
    assert [(own or "-", code) for own, (*_, code) in zip(letters, statements, strict=True)] == [
        (expected, code) for expected, _, code in statements
    ]
    return found


MU = "real mu; real<lower=0> s;"
OWN = "P mu ~ normal(0, 1);\nP s ~ normal(0, 1);\n"
UNSEEN = {
    "censored above": ("vector<lower=U>[M] c;", "L y ~ normal(mu, s);\nL c ~ normal(mu, s);"),
    "censored at its own time": ("vector<lower=y2>[M] c;", "L y ~ weibull(s, exp(mu));\nL c ~ weibull(s, exp(mu));"),
    "censored, looped": (
        "array[M] real<upper=0> c;",
        "L y ~ normal(mu * x, s);\nL for (m in 1:M) target += normal_lpdf(c[m] | mu * x2[m], s);",
    ),
    "one censored value": ("real<lower=3> c;", "L y ~ normal(mu, s);\nL c ~ normal(mu, s);"),
    "below a detection limit": ("vector<lower=0, upper=U>[M] c;", "L y ~ lognormal(mu, s);\nL c ~ lognormal(mu, s);"),
    "censored, standardised": (
        "vector<lower=U>[M] c;",
        "L y ~ normal(mu, s);\nL (c - mu) / s ~ std_normal();\nL target += -M * log(s);",
    ),
    "censored, with its own transform": (
        "vector[M] c;",
        "L y ~ normal(mu, s);\nL U + exp(c) ~ normal(mu, s);\nL target += sum(c);",
    ),
    "censored, as an excess": ("vector<lower=0>[M] c;", "L y ~ normal(mu, s);\nL U + c ~ normal(mu, s);"),
    "censored, as a ratio": ("real<lower=1> c;", "L y ~ normal(mu, s);\nL U * c ~ normal(mu, s);"),
    "censored, negated and stacked": ("vector<lower=0>[M] c;", "L append_row(y, -c) ~ normal(mu, s);"),
    "censored predictor, as an excess": (
        "vector<lower=0>[M] c;",
        "L x ~ normal(mu, s);\nL U + c ~ normal(mu, s);\nL y2 ~ normal(U + c, 1);",
    ),
    "censored at zero in a null model": ("vector<upper=0>[M] c;", "L y ~ cauchy(0, s);\nL c ~ cauchy(0, s);"),
    "censored in a null model": ("vector<upper=0>[M] c;", "L y ~ cauchy(0, 1);\nL c ~ cauchy(0, 1);"),
    "censored and stacked": ("vector<lower=U>[M] c;", "L append_row(y, c) ~ normal(mu, s);"),
    "censored predictor": (
        "vector<upper=U>[M] c;",
        "L x ~ normal(mu, s);\nL c ~ normal(mu, s);\nL y2 ~ normal(c, 1);",
    ),
    "rounded": ("vector<lower=y - 0.5, upper=y + 0.5>[N] c;", "L c ~ normal(mu, s);"),
    "rounded in a null model": ("vector<lower=y - 0.5, upper=y + 0.5>[N] c;", "L c ~ normal(0, 1);"),
    "rounding errors": ("vector<lower=-0.05, upper=0.05>[N] c;", "L y + c ~ normal(mu, s);"),
    "latent signs": ("vector<lower=0>[N] c;", "L (2 * to_vector(z) - 1) .* c ~ normal(mu, s);"),
    "latent signs in a null model": ("vector<lower=0>[sum(z)] c;", "L c ~ normal(0, 1);"),
    "latent ranks": ("ordered[N] c;", "L c ~ normal(mu * x, s);"),
    "missing, in the gaps": ("vector[M] c;", "- vector[N] all = y;\n- all[to] = c;\nL all ~ normal(mu, s);"),
    "missing, as residuals": ("vector[M] c;", "- vector[N] all = y;\n- all[to] = c;\nL all - mu ~ normal(0, s);"),
    "missing, by a branch": (
        "vector[M] c;",
        "- vector[N] all;\n- for (i in 1:N) { if (z[i]) all[i] = c[g[i]]; else all[i] = y[i]; }\n"
        "L all[2:N] ~ normal(mu * all[1:N - 1], s);",
    ),
}


@pytest.mark.parametrize("name", UNSEEN)
def test_a_parameter_that_stands_for_observations(name):
    parameter, model = UNSEEN[name]
    assert read(MU + parameter, OWN + model).unseen.certain == {"c"}


LIKELIHOODS = {
    "residuals": "L y - mu ~ normal(0, s);",
    "residuals beside another likelihood": "L y ~ normal(mu, s);\nL y2 - mu ~ normal(0, s);",
    "standardised residuals": "L (y - mu) / s ~ std_normal();\nL target += -N * log(s);",
    "one standardised residual": "L (U - mu) / s ~ std_normal();\nL target += -log(s);",
    "shifted": "L y - s ~ lognormal(mu, 1);",
    "backwards": "L mu ~ normal(y, s);",
    "backwards in a loop": "L for (i in 1:N) mu ~ normal(y[i], s);",
    "backwards with predictors": "L mu + s * x ~ normal(y, se);",
    "backwards from a summary": "L mu ~ normal(mean(y), s / sqrt(N));",
    "backwards, one value": "L mu ~ normal(U, s);",
    "written out": "L target += -0.5 * dot_self((y - mu) / s) - N * log(s);",
    "written out in three statements": (
        "L target += -0.5 * dot_self((y - mu) / s);\nL target += -N * log(s);\nL target += -0.5 * N * log(2 * pi());"
    ),
    "written out in a loop": "- for (i in 1:N) {\nL target += -log(s);\nL target += -abs(y[i] - mu) / s; }",
    "written out from sums": "L target += N * log(s) - s * sum(y);",
    "written out from two counts": "L target += k * log_inv_logit(mu);\nL target += (n - k) * log1m_inv_logit(mu);",
    "written out with numbers": "L target += 7 * log(s) - 3 * s;",
    "a density of a number": "L 1.3 ~ normal(mu, s);",
    "a count that is a number": "L 7 ~ poisson(s);",
    "a table of chances": "- vector[2] p = softmax([mu, s]');\nL for (i in 1:N) target += log(p[g[i]]);",
    "a table, vectorised": "L target += sum(log_softmax([mu, s]')[g]);",
    "chosen by a branch": (
        "- for (i in 1:N) {\nL if (z[i]) target += log_inv_logit(mu);\nL else target += log1m_inv_logit(mu); }"
    ),
    "truncated": "L y ~ normal(mu, s) T[0, ];",
    "truncated by hand": "LL target += normal_lpdf(y | mu, s) - N * normal_lccdf(0 | mu, s);",
    "truncated in another statement": "L y ~ normal(mu, s);\nL target += -N * normal_lccdf(0 | mu, s);",
    "truncated, written out": "L z ~ poisson(s);\nL target += -N * log1m_exp(-s);",
    "censored": "L y ~ normal(mu, s);\nL target += M * normal_lccdf(U | mu, s);",
    "interval censored": (
        "L for (i in 1:N) target += log_diff_exp(normal_lcdf(y[i] + 1 | mu, s), normal_lcdf(y[i] | mu, s));"
    ),
    "logged, with its Jacobian": "L log(y) ~ normal(mu, s);\nL target += -sum(log(y));",
    "Box-Cox": "L (y ^ mu - 1) / mu ~ normal(0, s);\nL target += (mu - 1) * sum(log(y));",
    "weighted": "L for (i in 1:N) target += se[i] * normal_lpdf(y[i] | mu, s);",
    "a mixture": "L for (i in 1:N) target += log_mix(0.3, normal_lpdf(y[i] | mu, s), normal_lpdf(y[i] | 0, s));",
    "a rejection by the data": 'L y ~ normal(mu, 1);\nL if (s > min(y)) reject("late");',
    "a moving average": (
        "- vector[N] e = y;\n- for (t in 2:N) e[t] = y[t] - mu * e[t - 1];\nL target += normal_lpdf(e | 0, s);"
    ),
}


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_a_likelihood_in_another_form(name):
    assert not read(MU, OWN + LIKELIHOODS[name]).unseen.certain


@pytest.mark.parametrize(
    "model",
    [
        "L target += k * log(p);\nL target += (n - k) * log1m(p);",
        "L target += z[1] * log(p);\nL target += z[2] * log1m(p);",
        "? target += (m0 - 1) * log(p);\n? target += k * log(p) + (n - k) * log1m(p);",
        "LL for (i in 1:N) target += log(p) + normal_lpdf(y[i] | 0, 1);",
        "L [1.2, 0.3]' ~ normal(p, 1);",
    ],
)
def test_a_likelihood_under_a_uniform_prior_that_is_not_written(model):
    read("real<lower=0, upper=1> p;", model)


PRIORS = {
    "located by data": ("real b;", "P b ~ normal(m0, s0);"),
    "located by the sample": ("real b;", "P b ~ normal(mean(y), 10 * sd(y));"),
    "a mean for each": ("vector[K] b;", "P b ~ normal(means, sds);"),
    "picked from a vector": ("real b;", "P (b - means[1]) / sds[1] ~ std_normal();"),
    "standardised": ("vector[K] b;", "P (b - means) ./ sds ~ std_normal();"),
    "standardised by the sample": ("real b;", "P (b - mean(y)) / sd(y) ~ std_normal();"),
    "stretched": ("real<lower=m0, upper=U> b;", "P (b - m0) / (U - m0) ~ beta(2, 2);"),
    "a share of the least": ("real<lower=0, upper=min(y)> b;", "P b / min(y) ~ beta(2, 2);"),
    "written out": ("real b;", "P target += -0.5 * square(b);"),
    "written out with settings": ("real b;", "P target += -0.5 * square((b - m0) / s0);"),
    "written out in two statements": ("real<lower=0> b;", "P target += 2 * log(b);\nP target += -3 * b;"),
    "Jeffreys'": ("real<lower=0, upper=1> b;", "P target += -0.5 * log(b) - 0.5 * log1m(b);"),
    "on a transform": ("real b;", "P exp(b) ~ gamma(2, 2);\nP target += b;"),
    "truncated by hand": ("real<lower=0> b;", "PP target += normal_lpdf(b | m0, s0) - normal_lccdf(0 | m0, s0);"),
    "truncated by the sample's scale": (
        "real<lower=0> b;",
        "PP target += normal_lpdf(b | 0, sd(y)) - normal_lccdf(0 | 0, sd(y));",
    ),
    "a mixture from data": (
        "real b;",
        "- vector[K] each;\n- for (j in 1:K) each[j] = normal_lpdf(b | means[j], sds[j]);\n"
        "P target += log_sum_exp(each);",
    ),
    "all positive": ("real<lower=0> t; vector<lower=0>[N] b;", "P t ~ exponential(1);\nP b ~ normal(1, t);"),
    "bounded by another": ("real a; real<lower=a> b;", "P a ~ std_normal();\nP b ~ std_normal();"),
    "a random walk from a known start": ("vector[N] b;", "P b[1] ~ normal(m0, s0);\nP b[2:N] ~ normal(b[1:N - 1], 1);"),
    "with measurement error": ("vector[N] b;", "P b ~ normal(x, se);"),
    "a Markov random field": ("sum_to_zero_vector[N] b;", "P target += -0.5 * dot_self(b[from] - b[to]);"),
    "a field with a precision": (
        "real<lower=0> t; sum_to_zero_vector[N] b;",
        "P t ~ gamma(2, 2);\nP target += 0.5 * (N - 1) * log(t) - 0.5 * t * dot_self(b[from] - b[to]);",
    ),
    "a field, with its normaliser apart": (
        "real<lower=0> t; sum_to_zero_vector[N] b;",
        "P t ~ gamma(2, 2);\nP target += 0.5 * (N - 1) * log(t);\n"
        "P for (e in 1:M) target += -0.5 * t * square(b[from[e]] - b[to[e]]);",
    ),
    "a field with a soft sum": (
        "vector[N] b;",
        "P target += -0.5 * dot_self(b[from] - b[to]);\nP sum(b) ~ normal(0, 0.001 * N);",
    ),
    "a field by differences": ("sum_to_zero_vector[N] b;", "P b[from] - b[to] ~ normal(0, 1);"),
    "a hierarchy, standardised": (
        "real<lower=0> t; vector[N] b;",
        "P t ~ exponential(1);\nP b / t ~ std_normal();\nP target += -N * log(t);",
    ),
    "confined": ("real a; real b;", 'P a ~ std_normal();\nP b ~ std_normal();\nP if (a > b) reject("order");'),
    "beside an unused parameter": ("real b; real<lower=0> t;", "P b ~ std_normal();\nP t ~ normal(0, 1);"),
    "beside an effect that was left over": (
        "real b; real<lower=0> t; real<lower=0> d;",
        "P b ~ std_normal();\nP t ~ exponential(1);\nP d ~ cauchy(0, t);",
    ),
    "beside a prediction": ("real b; vector[M] next;", "P b ~ std_normal();\nP next ~ normal(b, 1);"),
}


@pytest.mark.parametrize("name", PRIORS)
@pytest.mark.parametrize("likelihood", ["y ~ normal({}, 1);", "target += -0.5 * dot_self(y - {});"])
def test_a_prior_in_another_form(name, likelihood):
    parameters, model = PRIORS[name]
    mean = "X * b" if "[K] b" in parameters else "b"
    assert not read(parameters, f"{model}\nL {likelihood.format(mean)}").unseen.certain


@pytest.mark.parametrize(
    ("bound", "likelihood", "role"),
    [
        ("max(y)", "target += -N * log(top);", "likelihood"),
        ("U", "target += -n * log(top);", "in doubt"),
        ("U", "y ~ exponential(top);", "prior"),
    ],
)
def test_a_bound_may_be_the_support_of_a_likelihood_that_is_written_out(bound, likelihood, role):
    found = read(f"real<lower={bound}> top;", f"P top ~ exponential(1);\nL {likelihood}")
    assert [rule.role for rule in assign_bounds(found, None).values()] == [role]


def test_a_weighted_field():
    read("sum_to_zero_vector[N] b;", "P target += -dot_product(x2, square(b[from] - b[to]));\nL y ~ normal(b, 1);")


DOUBTS = {
    "a truncation, or a tilted prior": ("", "L z ~ poisson(exp(mu * x));\n? target += -sum(log1m_exp(-exp(mu * x)));"),
    "more data in numbers, or a prior": ("", "L y ~ normal(mu, 1);\n? target += 7 * log(s) - 3 * s;"),
    "an expert, or an observation": ("", "L y ~ normal(mu, s);\n? mu ~ normal(m0, s0);"),
    "a power prior, or a weight": ("", "L y ~ normal(mu, s);\n? target += s0 * normal_lpdf(y2 | mu, s);"),
    "both in one expression": (
        "real b;",
        "? target += log_sum_exp(normal_lpdf(b | 0, 1) + normal_lpdf(y | b, 1), normal_lpdf(y | mu, s));",
    ),
    "a rounded predictor, or a range": (
        "vector<lower=x - 0.5, upper=x + 0.5>[N] c;",
        "? c ~ normal(mu, s);\nL y ~ normal(c, 1);",
    ),
    "a left-over effect, or a latent sign": ("real<lower=0> c;", "? c ~ cauchy(mu, s);\nL y ~ normal(mu, s);"),
    "a constant": ("", "L y ~ normal(mu, s);\n? target += log(2);"),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_what_no_rule_claims_is_in_doubt(name):
    parameter, model = DOUBTS[name]
    read(MU + parameter, OWN + model)


@pytest.mark.parametrize("name", DOUBTS)
@pytest.mark.parametrize(("role", "letter"), [("prior", "P"), ("likelihood", "L")])
@pytest.mark.parametrize("above", [False, True])
def test_a_comment_settles_a_doubt(name, role, letter, above):
    parameter, model = DOUBTS[name]
    marked = f"- // stanbf: {role}\n{letter} {{}}" if above else f"{letter} {{}} /* Stanbf: {role}, as I see it */"
    lines = [marked.format(line[2:]) if line[0] == "?" else line for line in model.split("\n")]
    read(MU + parameter, OWN + "\n".join(lines))


def test_a_comment_on_a_block_or_a_declaration():
    read(
        MU, OWN + "- if (flag) { // stanbf: prior\nP y2 ~ normal(mu, s);\nP U ~ normal(mu, s); }\nL y ~ normal(mu, s);"
    )
    model = OWN + "{} c ~ normal(mu, s);\nL y ~ normal(mu, s);"
    read(MU + "\nvector<lower=0>[M] c; // stanbf: prior", model.format("P"))
    marked = MU + "\n// stanbf: likelihood\nvector<lower=0>[N] c;"
    assert read(marked, OWN + "L c ~ normal(mu, s);\nL y ~ normal(c, 1);").unseen.certain == {"c"}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("- // stanbf: likelyhood\nL y ~ normal(mu, s);", "must read"),
        ("- real a = mu; // stanbf: prior", "adds nothing to the target"),
        ("- // stanbf: prior\nL y ~ normal(mu, s); // stanbf: likelihood", "contradicts"),
        ("- { y ~ normal(mu, s); U ~ normal(mu, s); } // stanbf: prior", "which statement"),
        ("L y ~ normal(mu, s);\n- // stanbf: prior", "which statement"),
    ],
)
def test_a_comment_that_settles_nothing_is_an_error(line, complaint):
    with pytest.raises(ModelError, match=rf"comment \(m.stan, line \d+\).*{complaint}"):
        read(MU, OWN + line)


@pytest.mark.parametrize(
    ("observed", "model"),
    [
        ("y", "L y ~ normal(mu, s);\nP target += s0 * normal_lpdf(y2 | mu, s);"),
        ("y", "L y ~ normal(mu, s);\nP y2 ~ normal(mu, s);"),
        ("y", "L y ~ normal(mu, s);\nP target += -0.5 * s0 * dot_self(y2 - mu);"),
        ("y", "L y ~ normal(mu, s);\nP mu ~ normal(m0, s0);"),
        ("y m0", "L y ~ normal(mu, s);\nL mu ~ normal(m0, s0);"),
        ("y y2", "L y ~ normal(mu, s);\nL target += s0 * normal_lpdf(y2 | mu, s);"),
        ("z", "L z ~ poisson(exp(mu * x));\n? target += -sum(log1m_exp(-exp(mu * x)));"),
        ("y", "L y ~ normal(mu, s);\n? target += 7 * log(s) - 3 * s;"),
        ("y", "L y ~ normal(mu, s);\n? target += M * normal_lccdf(U | mu, s);"),
        ("y", "- vector[N] d = s * exp(mu * x);\nL y ./ d ~ std_normal();\nL target += -sum(log(d));"),
    ],
)
def test_named_observations_make_other_data_settings_and_leave_other_doubts(observed, model):
    read(MU, OWN + model, observed.split())


def test_a_name_that_is_not_in_the_program():
    with pytest.raises(InputError, match='`observed="w"`: the data block'):
        read(MU, OWN, ["w"])


def test_a_function_has_the_role_of_each_call():
    functions = """real centred(real v, real scale) { return normal_lpdf(v | 0, scale); }
    void normal_lp(vector v, real m) { v ~ normal(m, 1); }
    real own_lpdf(vector v, real m) { return -0.5 * dot_self(v - m); }
    real reversed_lpdf(real m, vector v) { return normal_lpdf(v | m, 1); }"""
    model = """P target += centred(mu, s0);
    PL target += centred(s, m0) + centred(U, s);
    P normal_lp(b, mu);
    L normal_lp(y, b[1]);
    P c ~ own(mu);
    L y2 ~ own(c[1]);
    L mu ~ reversed(x2);"""
    read(MU + "vector[K] b; vector[K] c;", model, functions=functions)


def test_sums_that_are_kept_in_variables():
    model = """- real lp = 0;
    - vector[N] log_lik;
    PP lp += normal_lpdf(mu | 0, 1) + normal_lpdf(s | 0, 1);
    L lp += normal_lpdf(y2 | mu, s);
    - for (i in 1:N) log_lik[i] = normal_lpdf(y[i] | mu, s);
    L target += lp + sum(log_lik);"""
    read(MU, model)


def test_a_penalty_that_is_scaled_by_the_sample_size_is_a_question():
    for penalty in ("dot_self(mu * x) / N", "N * square(mu)"):
        read(MU, f"{OWN}? target += -0.5 * {penalty};\nL y ~ normal(mu * x, s);")


def test_a_window_of_exposure_beside_an_exact_time_is_a_question_until_it_is_marked():
    parameters, density = MU + " vector<lower=x, upper=se>[N] exposure;", "y - exposure ~ lognormal(mu, s);"
    read(parameters, f"{OWN}? {density}")
    assert not read(parameters + " // stanbf: prior", f"{OWN}L {density}").unseen.certain
    assert read(parameters + " // stanbf: likelihood", f"{OWN}L {density}").unseen.certain == {"exposure"}


@pytest.mark.parametrize("observed", [(), ["y"]])
def test_a_field_of_observations_with_a_mean_of_zero(observed):
    model = "L target += 0.5 * N * log(s);\nL target += -0.5 * s * (dot_self(y) + mu * dot_self(y[from] - y[to]));"
    read(MU, OWN + model, observed)


def test_a_declared_jacobian_of_the_observations_alone():
    functions = "vector logs_jacobian(vector x) { jacobian += -sum(log(x)); return log(x); }"
    found = read(MU, OWN + "L logs ~ normal(mu, s);", functions=functions, derived="vector[N] logs = logs_jacobian(y);")
    assert not found.having("in doubt")
    assert len(found.having("likelihood")) == 2


@pytest.mark.parametrize("comment", ["// stanbf prior", "// a training sample, stanbf: prior", "/* stanbf: Prior */"])
def test_a_comment_as_people_write_it(comment):
    read(MU, f"{OWN}P y2 ~ normal(mu, s); {comment}\nL y ~ normal(mu, s); // stanbf prior checks are on")
