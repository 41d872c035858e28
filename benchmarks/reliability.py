"""How often a verdict is wrong: on hard problems, and in `stanbf check`. Takes `hard` or `check` to run one."""

import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal

from cases import HERE, Case, hard
from measure import print_table
from stanbf.engine.density import Density
from stanbf.inference.integral import integrate
from stanbf.options.groups import Settings
from stanbf.workflow.check import run_check
from stanbf.workflow.config import read_config

HARD_FITS = 50
CHECK_RUNS = {"binomial": 1500, "dice": 750, "beta, reference priors": 750}
SHIFTED_RUNS = 50


def hard_row(case: Case) -> list[object]:
    fooled, reliable, causes = 0, 0, Counter[str]()
    with Density.of(case.built(), case.data, 1) as density:
        for seed in range(1, HARD_FITS + 1):
            found = integrate(density, case.fit(seed)[0], Settings(seed=seed), seed)
            reliable += not found.problems
            fooled += not found.problems and abs(found.log_value - case.log_ml) > 4 * found.mcse
            causes.update(problem.code for problem in found.problems[:1])
    return [
        case.name,
        HARD_FITS - reliable,
        ", ".join(f"`{code}` {count}" for code, count in causes.most_common()),
        f"{fooled} of {reliable}" if reliable else "",
    ]


def failures(name: str, seed: int, shift: float) -> str:
    spec = next(spec for spec in read_config(HERE.parent / "stan" / "stanbf.toml") if spec.name == name)
    if shift:
        truth = run_check(spec, Settings(seed=seed)).expected
        spec = spec.model_copy(update={"expect": Decimal(truth + shift)})
    return next((problem.code for problem in run_check(spec, Settings(seed=seed)).problems), "")


def check_row(name: str) -> list[object]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        right, shifted = (
            Counter(filter(None, pool.map(failures, [name] * runs, range(runs), [shift] * runs)))
            for runs, shift in ((CHECK_RUNS[name], 0), (SHIFTED_RUNS, 0.1))
        )
    return [name, f"{right.total()} of {CHECK_RUNS[name]} {dict(right) or ''}", f"{shifted.total()} of {SHIFTED_RUNS}"]


if __name__ == "__main__":
    if "check" not in sys.argv:
        header = ["Problem", f"Stopped, of {HARD_FITS}", "First cause given", "Passed, yet over 4 errors off"]
        print_table(header, map(hard_row, hard()))
    if "hard" not in sys.argv:
        print_table(["Check", "Correct model failed", "Shift of 0.1 caught"], map(check_row, CHECK_RUNS))
