"""Does a die have the given chances, or do they follow a Dirichlet prior? See stan/dice.stan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
from scipy.special import gammaln, log_expit

from stanbf.analyses.nested import shifted
from stanbf.analyses.outcome import Curve, Outcome, Summary, checkpoints
from stanbf.analyses.runner import AnalysisOptions, Pair, Plan, require_stan_count, run
from stanbf.analyses.tables.tallies import read_rolls
from stanbf.arrays import Array
from stanbf.engine.density import Density
from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio, conditional_ratio, kernel_ratio
from stanbf.estimators.target import Target
from stanbf.exact.binomial import MAX_FACES, SHAPES, binomial_posterior, dice_arguments, dice_log_bf10
from stanbf.marginal.evidence import Evidence
from stanbf.settings import require_whole


@dataclass(frozen=True, kw_only=True)
class Dice(Outcome):
    """`posterior_alpha` can be given as the `alpha` of the next test."""

    counts: tuple[int, ...]
    chances: tuple[float, ...]
    alpha: tuple[float, ...]
    posterior_alpha: tuple[float, ...]

    def describe_data(self) -> str:
        return f"{sum(self.counts):,} rolls with counts {_listed(self.counts, 'd')}"

    def robustness(self) -> Curve:
        scales = np.geomspace(0.1, 100, 61)
        shapes = np.clip(np.outer(scales, self.alpha), SHAPES[0], SHAPES[1] / MAX_FACES)
        logs = [dice_log_bf10(self.counts, alpha, self.chances) for alpha in shapes]
        mean = float(np.mean(self.alpha))
        return Curve("Prior concentration alpha (lower is wider)", scales * mean, np.array(logs), mean)

    def sequence(self) -> Curve:
        sizes = checkpoints(0, len(self.observed))
        tallies = (np.bincount(self.observed[:n], minlength=len(self.counts)).tolist() for n in sizes)
        logs = [dice_log_bf10(counts, self.alpha, self.chances) for counts in tallies]
        return Curve("Rolls", np.array(sizes), np.array(logs), len(self.observed))


def dice(
    counts: Sequence[int] | None = None,
    *,
    rolls: Any = None,
    column: str | None = None,
    faces: int | None = None,
    alpha: float | Sequence[float] = 1.0,
    chances: Sequence[float] | None = None,
    **options: Unpack[AnalysisOptions],
) -> Dice:
    """Test Dirichlet(alpha) chances against the given ones, which are equal by default.

    Give one count for each face, or `rolls`: a list, file or table of values from 1 to `faces` (6).
    """
    plan, observed = Plan.of(options), None
    if (counts is None) == (rolls is None):
        raise InputError("give either a file of rolls or --counts.")
    if counts is None:
        implied = len(chances) if chances is not None else np.size(alpha) if np.size(alpha) > 1 else 6
        size = require_whole("--faces", implied if faces is None else faces, 2, MAX_FACES)
        tallied, observed = read_rolls(rolls, column, size, options)
        counts = tallied.tolist()
    elif faces not in (None, len(counts)):
        raise InputError(f"--counts needs one count for each of the {faces} faces, not {len(counts)}.")
    tallies, shapes, null = dice_arguments(counts, alpha, chances)
    rolled, weight = int(tallies.sum()), float(shapes.sum())
    require_stan_count(rolled, plan)
    marginals = (binomial_posterior(k, rolled, 0.5, a, weight - a) for k, a in zip(tallies, shapes, strict=True))
    return Dice(
        test="dice",
        h1="the chances are unknown",
        h0="the chances are equal" if chances is None else f"the chances are {_listed(null, '.4g')}",
        prior=f"p ~ Dirichlet({_listed(shapes, 'g')})",
        counts=tuple(tallies.tolist()),
        chances=tuple(null.tolist()),
        alpha=tuple(shapes.tolist()),
        posterior_alpha=tuple((shapes + tallies).tolist()),
        posterior=tuple(Summary.of(f"p[{face}]", each, plan.hdi) for face, each in enumerate(marginals, 1)),
        observed=observed,
        **run(
            dice_pair(tallies, shapes, null),
            dice_log_bf10(counts, alpha, chances),
            plan,
            partial(_cross_check, shapes, null),
        ),
    )


def dice_pair(counts: Array, alpha: Array, chances: Array) -> Pair:
    data = {"counts": counts.tolist(), "alpha": alpha.tolist(), "chances": chances.tolist()}
    return Pair(("dice", "dice_null"), {"faces": len(counts), **data})


def exact_from_stan_data(data: dict[str, Any]) -> float:
    return dice_log_bf10(data["counts"], data["alpha"], data["chances"])


def _cross_check(alpha: Array, chances: Array, fit: Evidence) -> tuple[Ratio, Ratio]:
    """Savage-Dickey over the log odds of each face against the later ones, which a Dirichlet makes independent."""
    draws, null = (
        _to_odds(fit.run.integral.draws.select([f"p.{i + 1}" for i in range(len(alpha))])),
        _to_odds(chances),
    )
    at_null = float(gammaln(alpha.sum()) - gammaln(alpha).sum() + alpha @ np.log(chances))
    with fit.run.model.density() as density:
        parts = [
            conditional_ratio(
                Target(partial(_along, density, null, face)), draws[:, :, [face]], at, -math.inf, math.inf
            )
            for face, at in enumerate(null)
        ]
    averaged = Ratio(sum(part.log_value for part in parts), sum(part.mcse for part in parts))
    return shifted(averaged, at_null), shifted(kernel_ratio(draws, null, np.ones(draws.shape[:2], bool)), at_null)


def _to_odds(chances: Array) -> Array:
    later = np.cumsum(chances[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(np.log(chances[..., :-1]) - np.log(later[..., 1:]))


def _along(density: Density, odds: Array, face: int, values: Array) -> Array:
    """The posterior's log density as one of the log odds varies. The Jacobian is the product of the chances."""
    rows = np.where(np.arange(len(odds)) == face, values, odds)
    logs = np.pad(log_expit(rows), ((0, 0), (0, 1))) + np.pad(np.cumsum(log_expit(-rows), axis=1), ((0, 0), (1, 0)))
    return np.asarray(density(density.unconstrain(np.exp(logs)), jacobian=False) + logs.sum(axis=1))


def _listed(values: Any, style: str) -> str:
    return ", ".join(f"{value:{style}}" for value in values[:20]) + (", ..." if len(values) > 20 else "")
