"""The search for missed mass under a hierarchical proposal. The joint density peaks in a funnel's neck, where there
is no mass, so the hyperparameters and the latent effects are searched apart."""

import math
from dataclasses import replace

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.modes.peaks import UNCOVERED, Peak
from stanbf.marglik.modes.search import Search, missed_peaks, peaks_near
from stanbf.marglik.modes.starts import far_starts, spikes_at_zero
from stanbf.marglik.proposals.hierarchy.proposal import Hierarchical, LatentProposal

# A mode of the latent effects is not covered if the proposal is too low there by this much, in logs.
_FAR_BELOW = 7.0
_STARTS_OF_EACH_KIND, _GIVEN_STARTS, _MOST_SPIKES = 4, 8, 16
_DRAWS_COMPARED = 32
# A spike is weighed with a dense Hessian, which is affordable up to this dimension.
_MOST_WEIGHED = 500


def missed_in_hyperparameters(
    proposal: Hierarchical, draws: Array, ceiling: float, search: Search, rng: Generator
) -> list[Peak]:
    """The other modes of the hyperparameters, with the latent effects integrated out.

    Args:
        proposal: What the estimate used.
        draws: Posterior draws, (n, dimension).
        ceiling: The highest log ratio of density to proposal that the estimate could have seen.
        search: How hard to look.
        rng: Gives the starts.
    """
    marginal, hyper = proposal.latent.integrated_out(rng, smooth=True), draws[:, proposal.latent.conditional.hyper]
    peaks = missed_peaks(marginal, hyper, lambda x: proposal.hyper.log_density(x) + ceiling, search, rng)
    return [in_all_coordinates(peak, proposal.latent) for peak in peaks]


def in_all_coordinates(peak: Peak, latent: LatentProposal) -> Peak:
    """A peak of the hyperparameters, with the latent effects at their mode."""
    hyper = peak.place[None]
    return replace(
        peak, place=latent.conditional.join(hyper, latent.conditional.approximate(hyper).means)[0], root=None
    )


def missed_in_latent_effects(proposal: Hierarchical, draws: Array, log_z: float, rng: Generator) -> list[Peak]:
    """The proposal gives them one mode, and these are any others. `draws` are posterior ones, (n, dimension)."""
    return second_mode(proposal.latent, draws, log_z, rng) + _spikes(proposal, draws, log_z, rng)


def second_mode(latent: LatentProposal, draws: Array, log_z: float, rng: Generator) -> list[Peak]:
    """The largest, by Newton's method from far starts and Laplace's approximation.

    Each start is tried at the hyperparameters of another draw. A mode that only one or two of them find may exist for
    only some values of the hyperparameters, so it counts for less.
    """
    conditional, masses, places = replace(latent.conditional, is_normal=False), [], []
    given = draws[:0] if conditional.target.starts is None else conditional.target.starts[:_GIVEN_STARTS]
    for batch in conditional.batches(np.vstack([given, far_starts(draws, _STARTS_OF_EACH_KIND, rng)])):
        hyper, _ = conditional.split(draws[rng.integers(len(draws), size=len(batch))])
        known, found = (
            latent.conditional.approximate(hyper),
            conditional.approximate(hyper, conditional.split(batch)[1]),
        )
        modes = [conditional.join(hyper, each.means) for each in (known, found)]
        log_p, log_q = list(map(conditional.target.finite, modes)), list(map(latent.log_density, modes))
        is_new = (log_p[1] - log_q[1] > log_p[0] - log_q[0] + _FAR_BELOW) & ~known.failed & ~found.failed
        masses += list(np.exp(log_p[1] - found.factors.log_det - log_p[0] + known.factors.log_det)[is_new])
        places += list(modes[1][is_new])
    if not masses:
        return []
    return [Peak(places[np.argmax(masses)], None, log_z + float(np.log(min(np.max(masses), np.sum(masses) / 3))))]


def _spikes(proposal: Hierarchical, draws: Array, log_z: float, rng: Generator) -> list[Peak]:
    """Peaks too narrow for Newton's method, at starts that are as high as the draws and yet far above the proposal."""
    latent, target = proposal.latent, proposal.latent.conditional.target
    usual = draws[rng.integers(len(draws), size=_DRAWS_COMPARED)]
    starts = np.vstack([spikes_at_zero(target, draws), draws[:0] if target.starts is None else target.starts])
    starts = starts[target.finite(starts) > target(usual).min() - _FAR_BELOW][: 4 * _MOST_SPIKES]
    if not len(starts):
        return []
    points = np.vstack([usual, starts])
    excess = (
        target(points) - latent.log_density(points) - latent.integrated_out(rng)(points[:, latent.conditional.hyper])
    )
    ceiling = math.log(UNCOVERED) + 4 * float(np.nanmedian(np.abs(excess[: len(usual)])))
    spikes = starts[excess[len(usual) :] > ceiling][:_MOST_SPIKES]
    if draws.shape[1] > _MOST_WEIGHED:
        return [Peak(spike, None, math.nan) for spike in spikes[:1]]
    return peaks_near(target, spikes, draws, lambda x: proposal.log_density(x) + log_z + ceiling, rng)
