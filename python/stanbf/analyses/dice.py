"""Does a die have the given chances, or do they follow a Dirichlet prior? See stan/dice.stan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
from scipy.special import gammaln, log_expit

from stanbf.analyses.categories import ByCategory, categorised
from stanbf.analyses.nested import shifted
from stanbf.analyses.outcome import Curve, Outcome, Summary, checkpoints, describe_column
from stanbf.analyses.runner import AnalysisOptions, Pair, Plan, require_stan_count, run
from stanbf.arrays import Array
from stanbf.engine.density import Density
from stanbf.estimators.savage_dickey import Ratio, conditional_ratio, kernel_ratio
from stanbf.estimators.target import Target
from stanbf.exact.binomial import MAX_FACES, SHAPES, binomial_posterior, dice_arguments, dice_log_bf10
from stanbf.inference.evidence import Evidence
from stanbf.result import Omitted
from stanbf.tables.labels import listed

_MOST_LISTED = 20


@dataclass(frozen=True, kw_only=True)
class Dice(Outcome):
    """`posterior_alpha` can be given as the `alpha` of the next test.

    `categories` names the faces, in the order of `counts`, unless they are numbered from 1. `dropped` counts the
    rows of the table's `column` that had no value.
    """

    counts: tuple[int, ...]
    chances: tuple[float, ...]
    alpha: tuple[float, ...]
    posterior_alpha: tuple[float, ...]
    categories: tuple[str, ...] = ()
    column: Omitted[str] = None
    dropped: int = 0

    def describe_data(self) -> str:
        if self.categories:
            counts = [f"{name} {count}" for name, count in zip(self.categories, self.counts, strict=True)]
            text = f"{sum(self.counts):,} observations with counts {listed(counts, _MOST_LISTED)}"
        else:
            text = f"{sum(self.counts):,} rolls with counts {_listed(self.counts, 'd')}"
        return describe_column(text, self.column, self.dropped)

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
    counts: ByCategory | None = None,
    *,
    rolls: Any = None,
    column: str | None = None,
    faces: int | None = None,
    categories: Sequence[str] | None = None,
    alpha: float | ByCategory = 1.0,
    chances: ByCategory | None = None,
    **options: Unpack[AnalysisOptions],
) -> Dice:
    """Test Dirichlet(alpha) chances against the given ones, which are equal by default.

    Args:
        counts: One count for each face, as a list or by name.
        rolls: Instead of `counts`, a list, file or table. It has one face or category in each row, or a column
            headed `count` and perhaps one headed `expected`.
        column: The table's column to read.
        faces: The number of faces. By default, 6 if they are numbered, and as many as occur if they are named.
        categories: The names of the faces, in the order of the lists given here. One that never came up counts as 0.
        alpha: The Dirichlet shape under H1, or one for each face, as a list or by name.
        chances: The chances under H0, or expected counts such as (9, 3, 3, 1), as a list or by name.
        **options: See `AnalysisOptions`.

    Example:
        >>> peas = {"round": 5474, "wrinkled": 1850}
        >>> dice(peas, chances={"round": 3, "wrinkled": 1}, exact_only=True).chances
        (0.75, 0.25)
    """
    plan = Plan.of(options)
    die = categorised(counts, rolls, column, faces, categories, alpha, chances, options)
    tally = die.tally
    tallies, shapes, null = dice_arguments(tally.counts.tolist(), die.alpha, die.chances)
    names = tally.names or range(1, len(tallies) + 1)
    rolled, weight = int(tallies.sum()), float(shapes.sum())
    require_stan_count(rolled, plan)
    marginals = (binomial_posterior(k, rolled, 0.5, a, weight - a) for k, a in zip(tallies, shapes, strict=True))
    return Dice(
        test="dice",
        h1="the chances are unknown",
        h0="the chances are equal" if die.chances is None else f"the chances are {_listed(null, '.4g')}",
        prior=f"p ~ Dirichlet({_listed(shapes, 'g')})",
        counts=tuple(tallies.tolist()),
        chances=tuple(null.tolist()),
        alpha=tuple(shapes.tolist()),
        posterior_alpha=tuple((shapes + tallies).tolist()),
        categories=tally.names,
        column=tally.column,
        dropped=tally.dropped,
        posterior=tuple(Summary.of(f"p[{name}]", each, plan.hdi) for name, each in zip(names, marginals, strict=True)),
        observed=tally.rolls,
        **run(
            dice_pair(tallies, shapes, null),
            dice_log_bf10(tallies.tolist(), die.alpha, die.chances),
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
    return listed([f"{value:{style}}" for value in values], _MOST_LISTED)
