"""Time and memory, of commands and of their parts. Names on the command line choose among the measurements."""

import csv
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import editing
import stanbf
from cases import HERE, Case, ordinary
from every_command import every_command
from extra_tools import r_environment
from last_release import beside_the_last_release
from measure import cpu_seconds, peak_megabytes, print_table
from stanbf.engine.build import build
from stanbf.engine.data import read_data
from stanbf.engine.density import Density
from stanbf.engine.model import Model
from stanbf.engine.source import read_source
from stanbf.fit.checked import inspect
from stanbf.language.program import Program
from stanbf.marglik.smc import sequential_monte_carlo
from stanbf.marglik.target import Target
from timing import Rows, command, seconds, seconds_and_megabytes
from whole_analysis import whole_analysis, whole_analysis_in_r

ROOT = HERE.parent
MOPED_DATA = ROOT / "stan/correlation/standardized/data.json"


def commands() -> Rows:
    stanbf.demo()
    Path("bad.stan").write_text("parameters { real x }")
    yield "`stanbf --help`", f"{seconds(command('--help')):.2f} s"
    yield "A syntax error", f"{seconds(command('evidence', 'bad.stan', code=2)):.1f} s"
    frame = pd.DataFrame(np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], 10**6))
    for label, marks in (("", {}), (" with decimal commas", {"sep": ";", "decimal": ","})):
        frame.to_csv("big.csv", header=["x", "y"], index=False, **marks)
        yield (
            f"`stanbf correlation`, a million rows{label}",
            "{:.1f} s, {:.0f} MB".format(*seconds_and_megabytes("correlation", "big.csv")),
        )


def exact() -> Rows:
    for name, function, keys in (
        ("correlation", stanbf.exact.correlation_log_bf10, ("r", "n", "kappa")),
        ("binomial", stanbf.exact.binomial_log_bf10, ("k", "n", "p0", "a", "b")),
    ):
        rows = list(csv.DictReader((ROOT / "tests" / "reference" / f"{name}.csv").read_text().splitlines()))
        start = time.perf_counter()
        values = [function(*(float(row[key]) for key in keys), row["alternative"]) for row in rows]
        each, truths = (time.perf_counter() - start) / len(rows), np.array([float(row["log_bf10"]) for row in rows])
        worst = np.max(np.abs(values - truths) / np.maximum(1, np.abs(truths)))
        yield f"Exact {name}, {len(rows):,} reference rows", f"{1000 * each:.2f} ms each, worst error {worst:.0e}"


def smc() -> Rows:
    names = [MOPED_DATA.with_name(f"correlation_{name}.stan") for name in ("beta", "null")]
    h1, h0 = (Model.of(Program.of(read_source(name)), MOPED_DATA, 1).density() for name in names)
    with h1, h0:
        start, errors = cpu_seconds(), []
        for seed in range(20):
            top, bottom = (sequential_monte_carlo(Target(d, d.gradient), d.dimension, seed) for d in (h1, h0))
            errors.append(top.log_integral - bottom.log_integral - math.log(792.5971))
        cost = (cpu_seconds() - start) / 20
    yield "SMC, moped log Bayes factor, 20 seeds", f"RMSE {np.sqrt(np.mean(np.square(errors))):.4f}, {cost:.1f} CPU s"


def prior_check() -> Rows:
    costs = []
    for case in ordinary():
        model = Model.of(Program.of(read_source(case.program)), case.data, 1)
        costs.append(seconds(partial(inspect, model, "check")) - seconds(partial(inspect, model, "as-written")))
    yield "The prior check, slowest of the nine problems", f"{max(costs):.2f} s"


def costly() -> Rows:
    Path("poisson.stan").write_text(
        "data { int N; matrix[N, 5] X; array[N] int y; } parameters { vector[5] b; }"
        "model { b ~ std_normal(); y ~ poisson_log_glm(X, 0, b); }"
    )
    x = np.random.default_rng(1).normal(size=(5000, 5))
    data = {"N": len(x), "X": x, "y": np.random.default_rng(2).poisson(np.exp(x.sum(axis=1) / 3))}
    case = Case("poisson", Path("poisson.stan"), read_data(data), math.nan)
    draws, sampling = case.fit(1)
    with Density.of(case.built(), case.data, 1) as density:
        case.integrated(density, draws, 1)
        start = cpu_seconds()
        wall = seconds(partial(case.integrated, density, draws, 1), 1)
        cost = f"{cpu_seconds() - start:.1f} CPU s in {wall:.1f} s, after {sampling:.1f} CPU s of sampling"
    yield "The estimator on a Poisson regression with 5,000 rows", cost


def compiling() -> Rows:
    """Stock is conda-forge's CmdStan with its GCC, under plain CmdStanPy. Each compile is of a fresh edit."""
    shutil.copytree(ROOT / "stan", "stan")
    path, text = (
        Path("stan/correlation/standardized/edited.stan"),
        MOPED_DATA.with_name("correlation_beta.stan").read_text(),
    )
    script = f"import cmdstanpy; cmdstanpy.compile_stan_file({str(path)!r}, force=True)"
    stock = partial(
        subprocess.run, [sys.executable, "-c", script], env=r_environment(), check=True, capture_output=True
    )

    def edited() -> Path:
        path.write_text(text.replace("log_mass", f"mass_{uuid.uuid4().hex}"))
        return path

    ours = seconds(lambda: build(Program.of(read_source(edited()))))
    yield "Compiling the correlation program", f"{ours:.1f} s, against {seconds(stock):.1f} s with stock CmdStanPy"
    built = build(Program.of(read_source(path)))
    Path("data.json").write_text(built.json_for(read_data(MOPED_DATA)))
    arguments = ["sample", "num_samples=100000", "thin=100", "data", "file=data.json", "random", "seed=1"]
    samplers = [built.sampler, path.with_suffix("")]
    times = [seconds(partial(subprocess.run, [s, *arguments], check=True, capture_output=True)) for s in samplers]
    yield "Its sampler, 100,000 iterations", f"{times[0]:.2f} s, against {times[1]:.2f} s"


def scaling() -> Rows:
    rng = np.random.default_rng(1)
    stanbf.bridge_sampling(rng.normal(size=(4, 100, 1)), lambda x: -(x[:, 0] ** 2) / 2)  # pays for the imports
    for dimension, length in ((20, 1000), (20, 4000), (20, 16_000), (1000, 10_000)):
        draws = np.log(rng.gamma(3, size=(4, length, dimension)))
        start = time.perf_counter()
        found = stanbf.bridge_sampling(
            draws, lambda x: (3 * x - np.exp(x)).sum(axis=1), gradient=lambda x: 3 - np.exp(x)
        )
        cost, error = time.perf_counter() - start, found.log_integral - dimension * math.log(2)
        memory = f", {peak_megabytes():.0f} MB" * (dimension > 20)
        yield f"{dimension:,} skewed dimensions, {4 * length:,} draws", f"{cost:.1f} s{memory}, error {error:.1e}"


TABLES = {
    ("What", "Measured"): (scaling, commands, exact, smc, prior_check, costly, compiling),
    ("What", "Measured", "Target"): (
        whole_analysis,
        whole_analysis_in_r,
        beside_the_last_release,
        *editing.MEASUREMENTS,
    ),
    ("Seconds", "Command line", "Python", "Ten times: command line", "Python"): (every_command,),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for header, measurements in TABLES.items():
            if chosen := [each for each in measurements if each.__name__ in sys.argv or not sys.argv[1:]]:
                print_table(header, (row for measure in chosen for row in measure()))
