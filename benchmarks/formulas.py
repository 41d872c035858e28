"""Formulas beside brms, on large tables, and under calibration. Arguments name the parts to run; by default, all."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import stanbf
from cases import HERE
from extra_tools import PEER_PACKAGES, r_environment
from measure import print_table
from stanbf.formulas.result import Formula
from timing import Rows, seconds_and_megabytes

_CROSSED = "correct ~ condition * load + (1 + condition | subject) + (1 | item)"


def _in_r(script: str, *arguments: str) -> dict:
    printed = subprocess.check_output(["Rscript", HERE / script, *arguments], env=r_environment(*PEER_PACKAGES))
    return json.loads(printed.splitlines()[-1])


def against_brms() -> Rows:
    """brms writes both programs of each design, under the same priors, and `compare` gives their Bayes factor."""
    for name, design in _in_r("formula_designs.R").items():
        options = {key: design[key] for key in ("family", "prior", "test")}
        ours = stanbf.formula(design["formula"], f"{name}.csv", seed=1, **options)
        stems = [f"{name}_full", f"{name}_without"]
        theirs = stanbf.compare([f"{each}.stan" for each in stems], data=[f"{each}.json" for each in stems], seed=2)
        (test,), (own, other) = ours.tests, (ours.models[0], theirs.models[0])
        gaps = [
            (test.log_bf10 - theirs.log_bf10) / math.hypot(test.mcse, theirs.mcse),
            (own.log_ml - other.log_ml) / math.hypot(own.mcse, other.mcse),
        ]
        factors = [
            f"{each.log_bf10:.3f} ± {each.mcse:.3f}{'' if each.reliable else ' (unreliable)'}"
            for each in (test, theirs)
        ]
        yield name, design["formula"], design["family"], test.term, *factors, ", ".join(f"{z:.1f}" for z in gaps)


def _trials(subjects: int, items: int) -> pd.DataFrame:
    rng, (subject, item) = np.random.default_rng(1), np.divmod(np.arange(subjects * items), items)
    condition, load = (subject + item) % 2 - 0.5, rng.normal(size=len(item))
    eta = 0.5 + 0.3 * load + rng.normal(0.4, 0.3, subjects)[subject] * condition
    eta += rng.normal(0, 0.7, subjects)[subject] + rng.normal(0, 0.5, items)[item]
    columns = {"correct": rng.binomial(1, special.expit(eta)), "time": rng.normal(eta), "load": load}
    return pd.DataFrame(columns | {"condition": condition, "subject": subject, "item": item})


def _from_nothing(*words: object) -> tuple[Formula, float, float]:
    """The result, the seconds and the megabytes. A new name for the outcome makes the program one to compile."""
    cost = seconds_and_megabytes("formula", *words, "--seed", 1, "--save", "result.json", "--overwrite")
    return stanbf.load("result.json"), *cost


def beside_brms() -> Rows:
    """Each compiles its programs, and uses all the cores that it is given."""
    _trials(30, 20).to_csv("trials.csv", index=False)
    for name, theirs in _in_r("formula_timing.R").items():
        outcome = f"y{os.getpid()}"
        pd.read_csv(f"{name}.csv").rename(columns={theirs["outcome"]: outcome}).to_csv("table.csv", index=False)
        words = [theirs["formula"].replace(theirs["outcome"], outcome), "--family", theirs["family"]]
        result, seconds, _ = _from_nothing(*words, "--data", "table.csv", "--prior", *theirs["prior"], "--mcse", 0.01)
        ours = f"{seconds:.0f} s, errors up to {max(test.mcse for test in result.tests):.3f}"
        peer = f"{theirs['seconds']:.0f} s, errors up to {theirs['error']:.3f} from {theirs['draws']:,} draws"
        yield theirs["formula"], ours, peer, f"{theirs['seconds'] / seconds:.1f}"


def sizes() -> Rows:
    """With the programs compiled. Each subject has 50 trials."""
    designs = [
        ("time ~ condition * load", "normal"),
        ("correct ~ condition * load", "bernoulli"),
        (_CROSSED, "bernoulli"),
    ]
    for formula, family in designs:
        cells = []
        for rows in (1000, 1000, 10_000, 100_000):
            _trials(rows // 50, 50).to_csv("table.csv", index=False)
            if formula == _CROSSED and rows > 10_000 and "all-sizes" not in sys.argv:
                continue
            result, seconds, megabytes = _from_nothing(formula, "--data", "table.csv", "--family", family)
            cells.append(f"{seconds:.0f} s, {megabytes:.0f} MB, ± {max(test.mcse for test in result.tests):.4f}")
        yield formula, *cells[1:]


_SIMULATOR = """
import json, numpy as np
data = json.load(open("{data}"))

def simulate(model, rng):
    eta = rng.normal() + (model == 0) * rng.normal(0, 1.5) * np.array(data["X_condition"])
    for group in ("subject", "item"):
        eta += abs(rng.normal()) * rng.normal(size=data["n_" + group])[np.array(data[group]) - 1]
    return data | dict(correct=rng.binomial(1, 1 / (1 + np.exp(-eta))))
"""


def calibration() -> Rows:
    """`calibrate` on the written programs of a crossed logistic model, with 8 subjects and 6 items."""
    priors = ["Intercept ~ normal(0, 1)", "condition ~ normal(0, 1.5)", "sd ~ normal(0, 1)"]
    formula = "correct ~ condition + (1 | subject) + (1 | item)"
    stanbf.formula(formula, _trials(8, 6), family="bernoulli", prior=priors, write="crossed", seed=1)
    Path("simulator.py").write_text(_SIMULATOR.format(data=Path("crossed/data.json").resolve()))
    print(stanbf.calibrate("crossed/model.stan", "crossed/without_condition.stan", simulator="simulator.py"))
    yield from ()


TABLES = {
    against_brms: ("Data", "Formula", "Family", "Term", "log BF10", "From brms's programs", "z of that, of log ML"),
    beside_brms: ("Formula", "stanbf", "brms", "Ratio"),
    sizes: ("Formula", "1,000 rows", "10,000 rows", "100,000 rows"),
    calibration: (),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for measure, header in TABLES.items():
            if measure.__name__ in sys.argv or not sys.argv[1:]:
                print_table(header, measure())
