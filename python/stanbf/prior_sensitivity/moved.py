"""The integral under each other prior, as a share of the base's, from the weighted points of its fit."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from stanbf.core import store
from stanbf.core.conditions import reproducible
from stanbf.fit.checked import Checked
from stanbf.fit.evidence import Evidence, fits_of
from stanbf.marglik.precision import error_left
from stanbf.marglik.weighted.shares import USUAL_AIM, Share, WeightedPoints
from stanbf.prior_sensitivity.changes import name_of_point
from stanbf.priors.starts import posterior_of


def shares_of_the_base(
    base: Evidence, used: float, variants: Mapping[float, Checked], mcse: float | None, seed: int
) -> Iterator[tuple[float, Share]]:
    """Those values that pass their checks, with an error that stays within any `mcse` once the base's own is added.

    Each side of the value `used` is tried from its far end. Other modes are searched for at the furthest value that
    passes, as they would be by a fit there.
    """
    fit = fits_of(base)[0]
    if not fit.hierarchy:
        return
    with fit.model.density() as density, reproducible():
        draws, rng = np.concatenate(fit.points), np.random.default_rng(seed)
        if not (points := fit.weighted_points(posterior_of(density, variants[used].roles, draws, rng), seed)):
            return
        below = sorted(value for value in variants if value < used)
        for side in (below, sorted(variants.keys() - {used, *below}, reverse=True)):
            needs_a_search = True
            for value in side:
                own = error_left(mcse, fit.mcse, variants[value].prior.mcse) if mcse else USUAL_AIM
                name = name_of_point("share", base, variants[value], seed, own, needs_a_search)
                if share := store.kept(name, [Share], partial(_share, points, variants[value], own, needs_a_search)):
                    needs_a_search = False
                    yield value, share


def _share(points: WeightedPoints, variant: Checked, mcse: float, needs_a_search: bool) -> Share | None:
    with variant.model.density() as density:
        if density.dimension != points.draws.shape[1]:
            return None
        changed = posterior_of(density, variant.roles, points.draws, points.rng)
        return points.share(points.question_for(changed), mcse, needs_a_search=needs_a_search)
