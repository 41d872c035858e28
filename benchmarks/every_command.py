"""Each command on an input of the usual size and on one ten times as large, by the command line and in Python."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import stanbf
from timing import Rows, command, once

_MODEL = """
data {{ int N; int J; array[N] int<lower=1, upper=J> subject; vector[N] x1; array[N] int events; }}
parameters {{ real a; {slope} real<lower=0> tau; vector[J] z; }}
model {{
  a ~ normal(0, 2); {prior} tau ~ normal(0, 1); z ~ std_normal();
  events ~ poisson_log(a + {effect} tau * z[subject]);
}}
"""
Call = tuple[str, str, list[Any], dict[str, Any]]


def write_inputs(times: int) -> None:
    rng, subjects = np.random.default_rng(times), 20 * times
    table = pd.MultiIndex.from_product([range(1, subjects + 1), [*"ab"], [*"pqr"]], names=["subject", "arm", "dose"])
    table = table.to_frame(index=False).assign(**{f"x{k}": rng.normal(size=len(table)) for k in range(1, 7)})
    shared = rng.normal(0, 0.5, subjects)[table["subject"] - 1] + 0.2 * table["x1"]
    table = table.assign(y=shared + rng.normal(size=len(table)), events=rng.poisson(np.exp(1 + shared)))
    table.assign(high=np.where(table["y"] > 0, "yes", "no")).to_csv("t.csv", index=False)
    errors = rng.uniform(0.1, 0.3, 15 * times)
    pd.DataFrame({"effect": rng.normal(0.2, np.hypot(errors, 0.1)), "se": errors}).to_csv("studies.csv", index=False)
    Path("h1.stan").write_text(_MODEL.format(slope="real b;", prior="b ~ normal(0, 1);", effect="b * x1 +"))
    Path("h0.stan").write_text(_MODEL.format(slope="", prior="", effect=""))
    Path("stanbf.toml").write_text('[[check]]\nname = "slope"\nmodels = ["h1.stan", "h0.stan"]\ndata = "t.csv"\n')


def calls(times: int) -> Iterator[Call]:
    """A label, a command, its positional arguments, and its options."""
    rolls = np.random.default_rng(1).multinomial(300 * times, np.full(10 * times, 0.1 / times)).tolist()
    yield "", "correlation", ["t.csv"], {"columns": ["x1", "y"]}
    yield " --given", "correlation", ["t.csv"], {"columns": ["x1", "y"], "given": ["x2", "x3"]}
    yield " --kind kendall", "correlation", ["t.csv"], {"columns": ["x1", "y"], "kind": "kendall"}
    yield "", "binomial", [], {"successes": 60 * times, "trials": 100 * times}
    yield "", "dice", [], {"counts": rolls}
    yield " --method all", "dice", [], {"counts": rolls, "method": "all"}
    yield "", "ttest", ["t.csv"], {"columns": ["y"], "group": "arm"}
    yield "", "contingency", ["t.csv"], {"columns": ["dose", "high"]}
    yield "", "regression", ["t.csv"], {"outcome": "y", "predictors": [f"x{k}" for k in range(1, 7)]}
    yield "", "anova", ["t.csv"], {"outcome": "y", "factors": ["arm", "dose"], "subject": "subject"}
    yield "", "meta", ["studies.csv"], {"effect": "effect", "se": "se"}
    yield "", "explain", ["h1.stan"], {"data": "t.csv"}
    yield "", "evidence", ["h1.stan"], {"data": "t.csv"}
    yield "", "compare", ["h1.stan", "h0.stan"], {"data": "t.csv"}
    yield "", "hypothesis", ["h1.stan"], {"data": "t.csv", "test": ["b = 0", "b > 0"]}
    yield "", "sensitivity", ["h1.stan"], {"data": "t.csv", "widen": ["b", 0.3, 1, 3]}
    yield "", "check", [], {}
    yield "", "calibrate", ["binomial"], {"n": 20, "runs": 20 * times}


def timed(call: Call, *, warm_up: bool) -> list[float]:
    _, name, arguments, options = call
    options = options | ({} if name == "explain" else {"seed": 1})

    def own(label: str) -> dict[str, Any]:
        return options | ({"journal": f"{label}-{options['runs']}"} if name == "calibrate" else {})

    if warm_up:
        getattr(stanbf, name)(*arguments, **own("first"))
    flags = [word for key, value in own("words").items() for word in (f"--{key}", *np.ravel(value))]
    return [once(command(name, *arguments, *flags)), once(partial(getattr(stanbf, name), *arguments, **own("python")))]


def every_command() -> Rows:
    for small, large in zip(calls(1), calls(10), strict=True):
        write_inputs(1)
        times = timed(small, warm_up=True)
        write_inputs(10)
        yield f"`{small[1]}{small[0]}`", *(f"{each:.1f}" for each in (*times, *timed(large, warm_up=False)))
