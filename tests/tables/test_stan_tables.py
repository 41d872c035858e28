"""Tables as the data of Stan programs. Each expected value is written out by hand."""

import math
import subprocess
import sys
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stanbf
from stanbf import InputError
from stanbf.core.options.table import TableOptions
from stanbf.engine.data import read_data
from stanbf.inputs.programs import data_for, source_of
from stanbf.language.program import Program
from support import COIN, FAIR, TOSSES, assert_evidence, write

EFFECTS = "parameters { vector[J] a; } model { a ~ normal(0, 1); y ~ normal(a[g], 1); }"
GROUPS = "data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; } " + EFFECTS
UNBOUNDED = "data { int N; int J; array[N] int g; vector[N] y; } " + EFFECTS
WALK = GROUPS.replace("a ~ normal(0, 1);", "for (j in 2:J) a[j] ~ normal(a[j - 1], 1);")
ORDINAL = """data { int N; int K; array[N] int<lower=1, upper=K> y; }
parameters { ordered[K - 1] c; } model { for (n in 1:N) y[n] ~ ordered_logistic(0, c); }"""
IN_A_FUNCTION = """functions { real f(vector a, array[] int h) { return sum(a[h]); } }
data { int N, J; array[N] int<lower=1, upper=J> g; } parameters { vector[J] z; } model { target += f(z, g); }"""
CHOICE = "data { int N, K; array[N] int y; } parameters { simplex[K] p; } model { y ~ categorical(p); }"
BINARY = "data { int N; array[N] int<lower=0, upper=1> y; }"
COUNTS = "data { int N; int M; array[N] int<lower=1, upper=M> y; } model { y ~ binomial(M, 0.5); }"
DESIGN = "data { int N; int K; matrix[N, K] X; }"
LEVEL_TWO = "data { int N; int J; array[N] int<lower=1, upper=J> g; vector[J] u; }"
SERIES = "data { int T; vector[T] y; } model { for (t in 2:T) y[t] ~ normal(y[t - 1], 1); }"
ONE = "data { int N; vector[N] y; }"
SCALED = "data { int N; vector[N] y; real s; }"
TEAMS = "data { int N; int J; array[N] int<lower=1, upper=J> home, away; }"


@cache
def program(code):
    return Program.of(source_of(code))


def read(code, table, **options):
    """A table that is given as text has a slash between its rows."""
    data = write("t.csv", table.replace("/", "\n") + "\n") if isinstance(table, str) else table
    return data_for([program(code)], [data], TableOptions.of(options))[0]


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("code", "table", "options", "expected"),
    [
        (GROUPS, "g,y/s10,1/S2,2/s1,3/S2,4", {}, {"N": 4, "J": 3, "g": [3, 2, 1, 2], "y": [1, 2, 3, 4]}),
        (GROUPS, "My study//G;Y/310;1,5/308;2", {}, {"J": 2, "g": [2, 1], "y": [1.5, 2]}),
        (GROUPS, "g,y/0,1/1,2", {}, {"J": 2, "g": [1, 2]}),
        (GROUPS, "g,y/1,1/5,2", {}, {"J": 2, "g": [1, 2]}),
        (GROUPS, "g,y/1,1/5,2", {"set": "J=6"}, {"J": 6, "g": [1, 5]}),
        (GROUPS, "g,y/9007199254740993,1/9007199254740992,2", {}, {"g": [2, 1]}),
        (GROUPS, "g,y/a,1/b,NA/c,3/,4", {}, {"N": 2, "J": 2, "g": [1, 2], "y": [1, 3]}),
        (GROUPS, "g,y/NA,1/EU,2", {"levels": "g=NA,EU"}, {"g": [1, 2]}),
        (GROUPS, "g,y/sum,1/b,2/sum,3", {}, {"g": [2, 1, 2]}),
        (IN_A_FUNCTION, "g/309/308", {}, {"J": 2, "g": [2, 1]}),
        (CHOICE, "y/red/blue/green", {}, {"K": 3, "y": [3, 1, 2]}),
        (ONE, "town,2019,2020/a,1,2/b,3,4", {"set": "y=2020"}, {"y": [2, 4]}),
        (UNBOUNDED, "g,y/b,1/a,2", {}, {"J": 2, "g": [2, 1]}),
        (WALK, "g,y/1,1/3,2", {"set": "J=3"}, {"g": [1, 3]}),
        (TEAMS, "home,away/b,c/c,a", {}, {"J": 3, "home": [2, 3], "away": [3, 1]}),
        (ORDINAL, "y/2/1/3", {}, {"K": 3, "y": [2, 1, 3]}),
        (ORDINAL, "y/2/4", {"set": "K=5"}, {"K": 5, "y": [2, 4]}),
        (ORDINAL, "y/0/2", {"levels": "y=0,1,2"}, {"K": 3, "y": [1, 3]}),
        (ORDINAL, "y/high/Low", {"levels": "y=low,mid,high"}, {"K": 3, "y": [3, 1]}),
        (BINARY, "y/Yes/no/yes", {}, {"y": [1, 0, 1]}),
        (BINARY, "y/TRUE/NA/FALSE", {}, {"y": [1, 0]}),
        (BINARY, "y/treatment/control", {}, {"y": [1, 0]}),
        (BINARY, "sex/m/f", {"set": "y=sex", "levels": "y=m,f"}, {"y": [0, 1]}),
        (DESIGN, "age,dose/30,0.5/40,1", {"set": "X=1,dose,age"}, {"K": 3, "X": [[1, 0.5, 30], [1, 1, 40]]}),
        (DESIGN, "a,b/1,no/2,yes", {"set": {"X": ["a", "b"]}}, {"X": [[1, 0], [2, 1]]}),
        (LEVEL_TWO, "g,u/b,7/a,5/b,/a,5", {}, {"N": 4, "J": 2, "u": [5, 7]}),
        (ONE, "Reaction time,N/3,20/4,20", {"set": "y=reaction_time"}, {"N": 2, "y": [3, 4]}),
        (ONE, "y/12%/15.5 %", {"numbers": "y"}, {"y": [12, 15.5]}),
        (
            GROUPS,
            "g,y,z/1,-99,a/2,2,a/1,3,b/2,4,b/1,5,a",
            {"missing": -99, "only": "z=a", "skip_rows": 6, "set": "J=2"},
            {"y": [2]},
        ),
        (SCALED, "y,s/3,0.5/4,0.5", {}, {"s": 0.5}),
        (SCALED, "y,s/3,1/4,2", {"set": "s=1/4"}, {"s": 0.25}),
        (SERIES, "t,y/1,NA/2,5/3,6", {}, {"T": 2, "y": [5, 6]}),
        ("data { int M, N; vector[M] a; vector[N] b; }", "a,b/1,3/2,", {}, {"M": 2, "a": [1, 2], "N": 1, "b": [3]}),
        ("data { int N; array[N] int n; int K; vector[K] w; }", "n/7/9", {"set": "w=[1,2,3]"}, {"N": 2, "K": 3}),
    ],
)
def test_a_table_gives_the_data(code, table, options, expected):
    values = read(code, table, **options).values
    assert {name: values[name] for name in expected} == expected


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("code", "table", "options", "message"),
    [
        (ORDINAL, "y/1/2/4", {}, "not renumbered.*\n.*`K`"),
        (ORDINAL, "y/0/1/2", {}, "not renumbered"),
        (ORDINAL, "y/low/high/mid/low", {}, "lowest to highest"),
        (ORDINAL, pd.DataFrame({"y": ["low", "mid", "high", "low"]}, dtype="category"), {}, "lowest to highest"),
        (ORDINAL, "y/low/top", {"levels": "y=low,high"}, "row 3: 'top' is not among"),
        (GROUPS, "g,y/0,1/2,2", {"set": "J=3"}, "List all 3 labels"),
        (IN_A_FUNCTION.replace("a[h]", "to_vector(h)"), "g/309/308/308", {}, "not renumbered"),
        (ONE, "y/12%/15%", {}, "the scale matters.*`numbers="),
        (DESIGN, pd.DataFrame({"X": [[1, 2], [3, 4]]}), {}, "holds lists"),
        (WALK, "g,y/2001,1/2004,2/2005,2", {}, "not renumbered"),
        (COUNTS, "y/1/2", {}, "`M` .* Give its value"),
        (BINARY, "y/male/female", {}, "which is 0 and which is 1"),
        (BINARY, "y/1/2", {}, "row 3: 2 is above the upper bound"),
        (BINARY, "y/1/0.5", {}, "row 3: 0.5 is not an `int`"),
        (GROUPS, "g,y/ann,1/Ann,2", {}, "one label or two"),
        (GROUPS, "g,y/a,1/b,2/Total,3", {}, "not data"),
        (GROUPS, "g,y/a,1/b,2/c,3", {"set": "J=2"}, "`J` = 2, but the number of labels of `g` is 3"),
        (GROUPS, "g,z/a,1/b,2", {}, r"`y` \(program_\w{8}.stan, line 1\) is not a column"),
        (GROUPS, "g,y/a,NA/b,NA", {}, "no row has all the values"),
        (LEVEL_TWO, "g,u/a,1/a,2", {}, "row 3: 2 differs within its `g`"),
        (LEVEL_TWO, "g,u/a,1/b,/a,1", {}, "row 3: 'b' has no `u`"),
        (SERIES, "t,y/1,4/2,NA/3,6", {}, "row 3: a missing value cannot be left out"),
        (SCALED, "y,s/3,1/4,2", {}, "is one number"),
        (ONE, "y/1/2/<0.1", {}, "row 4: '<0.1' is not a number"),
        (ONE, "Y,y_/1,2", {}, "2 columns that could be `y`"),
        (ONE, "y/1", {"set": "n=1"}, "no program's data block has `n`. Is `N` meant"),
        (ONE, "y/1", {"set": "N=1.5"}, "needs whole numbers"),
        (ONE, "y/1", {"set": "N"}, "needs a name and its value"),
        (ONE, {"N": 1}, {"set": "y=z"}, "only when the data are a table"),
        ("data { int K; } parameters { vector[K] b; }", "y/1", {}, "`K` .* a size that cannot be told"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(code, table, options, message):
    with pytest.raises(InputError, match=message):
        read(code, table, **options)


BY_DOSE = "data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; vector[J] u; } "
# Whatever the program does with its labels, only the model counts.
ORDERED = {
    "steps": """parameters { real a; vector<lower=0>[J - 1] b; } model {
      y ~ normal((a + append_row(0, cumulative_sum(b)))[g], 1); }""",
    "a reference level": """parameters { vector[J] a; } model {
      a[1] ~ normal(0, 9); a[2:] ~ std_normal(); y ~ normal(a[g], 1); }""",
    "a constraint": """parameters { vector[J] a; } model {
      if (a[2] > a[3] + 1) reject(1); a ~ std_normal(); y ~ normal(a[g], 1); }""",
}
UNORDERED = {
    "comparisons": """parameters { sum_to_zero_vector[J] a; } model {
      for (n in 1:N) for (j in 1:J) if (g[n] == j) y[n] ~ normal(a[j] + u[j], 1); a ~ normal(0, 1); }""",
    "slopes": """parameters { matrix[3, J] z; cholesky_factor_corr[3] L; vector[3] b; real<lower=0> s; } model {
      to_vector(z) ~ std_normal(); b ~ normal([1, 2, 3], 1); y ~ normal(b[1] + (L * z)[2, g]' .* u[g], s); }""",
}
DOSES = "g,y,u/low,1,5/mid,2,7/high,4,6/low,2,5"


@pytest.mark.compiles
@pytest.mark.parametrize("name", ORDERED)
@pytest.mark.parametrize("table", [DOSES, DOSES.replace(",1,", ",1e5,")], ids=["plain", "large"])
def test_an_order_that_changes_the_model_is_asked_for(name, table):
    with pytest.raises(InputError, match="lowest to highest"):
        read(BY_DOSE + ORDERED[name], table)
    assert read(BY_DOSE + ORDERED[name], table, levels="g=low,mid,high").values["g"] == [1, 2, 3, 1]


@pytest.mark.compiles
@pytest.mark.parametrize("name", UNORDERED)
def test_an_order_that_only_relabels_the_parameters_is_not(name):
    values = read(BY_DOSE + UNORDERED[name], DOSES).values
    assert (values["g"], values["u"]) == ([2, 3, 1, 2], [6, 5, 7])


@pytest.mark.compiles
def test_values_that_are_set_for_each_label_need_its_order_unless_they_are_equal():
    code, table = BY_DOSE + UNORDERED["comparisons"], "g,y/low,1/mid,2/high,4"
    assert read(code, table, set="u=[2,2,2]").values["g"] == [2, 3, 1]
    with pytest.raises(InputError, match="lowest to highest"):
        read(code, table, set="u=[1,2,3]")


def test_the_programs_of_a_comparison_get_the_same_rows():
    programs = [program("data { int N; vector[N] y, x; }"), program(ONE)]
    path = write("t.csv", "x,y,unused\n1,5,\nNA,6,\n3,7,\n")
    for datasets in ([path], [path, "t.csv"]):
        full, null = data_for(programs, datasets, TableOptions())
        assert full.values["y"] == null.values["y"] == [5, 7]
        assert (null.table.rows_left_out, [gaps.column for gaps in null.table.missing]) == (1, ["x"])


@pytest.mark.compiles
def test_a_categorical_gives_its_order():
    labels = pd.Categorical(["high", "low"], ["low", "mid", "high"])
    assert read(ORDINAL, pd.DataFrame({"y": labels})).values == {"N": 2, "K": 3, "y": [3, 1]}
    indexed = pd.DataFrame({"g": labels, "y": [0, 1]}).set_index("g")
    assert read(GROUPS, indexed).values == {"N": 2, "J": 2, "g": [2, 1], "y": [0, 1]}


def test_a_frame_that_is_stan_data_already_is_left_alone():
    frame = pd.DataFrame({"g": [1, 3], "y": [0.5, math.nan], "x": [[1, 2], [3, 4]]})
    code = "data { array[2] int<lower=1, upper=3> g; vector[2] y; array[2] vector[2] x; }"
    assert read(code, frame).json == '{"g": [1, 3], "x": [[1, 2], [3, 4]], "y": [0.5, NaN]}'


@pytest.mark.compiles
@given(st.lists(st.tuples(st.sampled_from(["a", "B", "c2", "c10"]), st.floats(-1e9, 1e9)), min_size=1), st.randoms())
def test_neither_the_order_of_rows_nor_the_format_matters(rows, random):
    order = [label for label in ("a", "B", "c2", "c10") if label in dict(rows)]
    random.shuffle(rows)
    frame = pd.DataFrame(rows, columns=["g", "y"])
    frame.to_csv("t.csv", index=False)
    rows = [(g, int(y)) for g, y in rows] if all(y.is_integer() for _, y in rows) else rows
    by_hand = {"N": len(rows), "J": len(order), "g": [order.index(g) + 1 for g, _ in rows], "y": [y for _, y in rows]}
    assert read(GROUPS, frame).hash == read(GROUPS, Path("t.csv")).hash == read_data(by_hand).hash


def test_json_takes_values_on_top_without_loading_pandas():
    write("d.txt", {"N": 1, "y": [2], "s": "unknown"})
    script = f"""
import sys
from stanbf.inputs.programs import *
(data,) = data_for([Program.of(source_of({SCALED!r}))], ["d.txt"], TableOptions(set=["s=1/2"]))
print(data.json, "pandas" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == '{"N": 1, "s": 0.5, "y": [2]} False\n'


@pytest.mark.compiles
def test_the_command_line_reports_the_reading(cli):
    stanbf.new(".", "mixed")
    write("t.csv", "id,week,score\n309,0,50\n308,0,51\n308,1,\n")
    options = ["--set", "subject=id", "effect_scale=2", "--seed", 1, "--attempts", 1, "--save", "r.json"]
    ran = cli("evidence", "mixed.stan", "--data", "t.csv", *options)
    assert "1 of 3 rows (1 in `score`)" in ran.out
    assert "308 = 1, 309 = 2" in ran.out
    assert stanbf.load("r.json").table.codings[0].labels == ("308", "309")


@pytest.mark.compiles
def test_programs_as_strings():
    found = stanbf.compare(COIN, FAIR, data={"n": 10}, set={"k": 2}, seed=1)
    assert_evidence(found.models[0], -math.log(11))
    names = [model.model for model in found.models]
    assert names[0] == stanbf.explain(COIN).model == stanbf.evidence(COIN, TOSSES, seed=1).model != names[1]
    stanbf.export(found, "out")
    assert Path("out", names[0]).read_text() == COIN.replace("k ~ binomial(", "target += binomial_lpmf(k | ")
    found.save("r.json")
    assert str(stanbf.load("r.json")) == str(found)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("data {\n int n\n}", r"program_\w{8}\.stan', line 3"),
        ("modle.stan", "cannot read"),
        ("m{1}.stan", "cannot read"),
    ],
)
def test_a_faulty_string_is_named(model, message):
    with pytest.raises(InputError, match=message):
        stanbf.explain(model)


@pytest.mark.compiles
def test_identifiers_that_differ_only_as_text_are_not_merged():
    program, table = Program.of(source_of(GROUPS)), write("t.csv", "Sites\n\ng,y\n1.1,3\n,\n1.2,NA\n1.10,5\n")
    with pytest.raises(InputError, match=r"both '1\.1' and '1\.10'"):
        data_for([program], [table], TableOptions())
    with pytest.raises(InputError, match=r"both '1\.1' and '1\.10'"):
        stanbf.ttest(table, columns="y", group="g", exact_only=True)
    (data,) = data_for([program], [write("u.csv", "g,y\n1.10,3\n1.20,4\n1.10,5\n")], TableOptions())
    assert data.values["g"] == [1, 2, 1]
