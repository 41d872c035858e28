"""Time and memory of `stanbf.evidence` as a mixed model grows. Takes the numbers of groups as arguments."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import special, stats

import stanbf
from cases import HERE
from measure import cpu_seconds, peak_megabytes, print_table

EACH = 4
PROGRAM = HERE / "hard" / "intercepts.stan"


def simulate(groups: int, binary: bool) -> tuple[dict, float]:
    """The data, and their log marginal likelihood by quadrature over the intercept and the log scale."""
    rng = np.random.default_rng(groups)
    levels = (0.3 + 0.8 * rng.normal(size=groups))[:, None]
    hits, y = rng.random((groups, EACH)) < special.expit(levels), levels + rng.normal(size=(groups, EACH))
    grid = np.linspace(-30, 30, 401) / np.sqrt(groups)
    alpha, log_tau = np.meshgrid(0.3 + grid, np.log(0.8) + 4 * grid)
    tau = np.exp(log_tau)
    if binary:
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        chances = special.expit(alpha[..., None] + tau[..., None] * nodes)
        each = [(chances**k * (1 - chances) ** (EACH - k)) @ weights / weights.sum() for k in range(EACH + 1)]
        log_likelihood = np.tensordot(
            np.bincount(hits.sum(axis=1), minlength=EACH + 1), np.log(np.add(each, 1e-300)), 1
        )
    else:
        means, variance = y.mean(axis=1), tau**2 + 1 / EACH
        within = stats.norm.logpdf(y - means[:, None]).sum() - groups * np.log(EACH * variance) / 2
        log_likelihood = within - groups * (means.var() + (means.mean() - alpha) ** 2) / (2 * variance)
    log_joint = log_likelihood + stats.norm.logpdf(alpha) + log_tau - tau
    outcomes = {"y": [], "hit": hits.ravel().astype(int)} if binary else {"y": y.ravel(), "hit": []}
    data = {"N": hits.size, "J": groups, "group": np.repeat(np.arange(groups), EACH) + 1, "binary": int(binary)}
    return data | outcomes, float(special.logsumexp(log_joint) + np.log(4 * (grid[1] - grid[0]) ** 2))


def row(groups: int, binary: bool) -> list[object]:
    """Runs in a process of its own, for its peak memory. A first small fit pays for the imports."""
    stanbf.evidence(PROGRAM, simulate(10, binary)[0], seed=1)
    data, truth = simulate(groups, binary)
    before = cpu_seconds(finished_only=True), cpu_seconds()
    found = stanbf.evidence(PROGRAM, data, seed=1)
    sampling, rest = cpu_seconds(finished_only=True) - before[0], cpu_seconds() - before[1]
    answer = f"{found.log_ml - truth:.4f} ± {found.mcse:.4f}" + " (unreliable)" * (not found.reliable)
    outcome = "binary" if binary else "normal"
    return [f"{groups:,}", outcome, f"{sampling:.0f}", f"{rest:.0f}", f"{peak_megabytes():,.0f}", answer]


def in_a_fresh_process(groups: int, binary: bool) -> list[object]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(row, groups, binary).result()


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [150, 1500, 15_000]
    header = ["Groups", "Outcome", "Sampling, CPU s", "All else, CPU s", "Peak MB", "From the truth"]
    print_table(header, (in_a_fresh_process(groups, binary) for groups in sizes for binary in (False, True)))
