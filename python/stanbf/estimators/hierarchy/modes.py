"""The search for missed mass under a hierarchical proposal. The joint density peaks in a funnel's neck, where there
is no mass, so the few and the many are searched apart."""

from dataclasses import replace

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.estimators.hierarchy.proposal import Hierarchical, Many
from stanbf.estimators.modes import Search, far_starts, missed_peaks, total_mass

# A mode of the many is not covered if the proposal is too low there by this much, in logs.
_FAR_BELOW = 7.0
_STARTS_OF_EACH_KIND = 4


def missed_mass_in_hierarchy(
    proposal: Hierarchical, draws: Array, ceiling: float, log_z: float, search: Search, rng: Generator
) -> float:
    """The relative mass that is missed, at another mode of the few or of the many.

    Args:
        proposal: What the estimate used.
        draws: Posterior draws, (n, dimension).
        ceiling: The highest log ratio of density to proposal that the estimate could have seen.
        log_z: The log integral that was found.
        search: How hard to look among the few.
        rng: Gives the starts.
    """
    marginal, few = proposal.many.integrated_out(rng, smooth=True), draws[:, proposal.many.conditional.few]
    peaks = missed_peaks(marginal, few, lambda x: proposal.few.log_density(x) + ceiling, log_z, search, rng)
    return float(np.maximum(total_mass(peaks), mass_at_other_modes(proposal.many, draws, rng)))


def mass_at_other_modes(many: Many, draws: Array, rng: Generator) -> float:
    """The relative mass of a second mode of the many, by Newton's method from far starts and Laplace's approximation.

    Each start is tried at the few of another draw. A mode that only one or two of them find may exist for only some
    values of the few, so it counts for less.

    Args:
        many: The proposal, which has one mode.
        draws: Posterior draws, (n, dimension).
        rng: Gives the starts.
    """
    conditional, masses = replace(many.conditional, is_normal=False), [0.0]
    for batch in conditional.batches(far_starts(draws, _STARTS_OF_EACH_KIND, rng)):
        few, _ = conditional.split(draws[rng.integers(len(draws), size=len(batch))])
        known, found = many.conditional.approximate(few), conditional.approximate(few, conditional.split(batch)[1])
        log_p = [conditional.target.finite(conditional.join(few, each.means)) for each in (known, found)]
        log_q = [many.log_density(conditional.join(few, each.means)) for each in (known, found)]
        uncovered = log_p[1] - log_q[1] > log_p[0] - log_q[0] + _FAR_BELOW
        masses += list(
            np.exp(log_p[1] - found.factors.log_det - log_p[0] + known.factors.log_det)[
                uncovered & ~known.failed & ~found.failed
            ]
        )
    return float(np.minimum(np.max(masses), np.sum(masses) / 3))
