"""A warm-up that ends once it has adapted.

Stan fits its metric to the variance of one chain's draws, and so needs hundreds of them. Here it is fitted to the draws
and the gradients of all the chains, for which a few dozen do. Stan still adapts the step size. Most of a warm-up's cost
is in its first trajectories, which have no metric to help them, so those are kept short.
"""

from itertools import chain, repeat

import numpy as np

from stanbf.core.arrays import Array
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws
from stanbf.engine.staged.chains import StagedChains
from stanbf.marglik.metric import Metric

# The iterations and the most doublings of the first stages. Each later one is half as long as the warm-up so far.
_FIRST_STAGES = ((15, 5), (15, 6), (20, 6), (25, 7))
# The step size needs about this many iterations under the final metric, as in Stan's own last window.
_LAST_STAGE, _STANS_DEPTH = 50, 10
#: What a warm-up usually takes, for a forecast.
USUAL_LENGTH = 200
# A metric has settled when the next would change no scale by more than this factor.
_SETTLED = 1.8
# A dense metric costs the square of the dimension at each step, which is worth up to this many times the work.
_MOST_DENSE, _DENSE_FOR_WORK = 500, 20
_LONG_TRAJECTORIES = 70
# With few points, the variance along a direction is misjudged by up to this factor.
_BY_CHANCE = 3.0
_DRAWS_USED = 150


def warm_up(chains: StagedChains, *, may_end_early: bool, dense: bool, expected_draws: int) -> int:
    """Adapt the chains, and give the number of iterations that that took. With `dense`, the metric is so throughout."""
    settings, done, history = chains.settings, 0, list[tuple[Array, Array]]()
    depth = settings.max_treedepth or _STANS_DEPTH
    for length, doublings in chain(_FIRST_STAGES, repeat((0, depth))):
        left = settings.warmup - done
        length = length or max(min(done // 2, chains.longest_stage), _LAST_STAGE)
        if is_last := left < length + _LAST_STAGE:
            length, doublings = left, depth
        expected = max(USUAL_LENGTH - done - length, 0) if may_end_early else left - length
        draws = chains.run(length, expected + expected_draws, _adapting_the_step(length, min(doublings, depth)))
        done += length
        if is_last:
            break
        history.append(_points_and_scores(draws, chains.density, max(length // 3, length - _DRAWS_USED)))
        points, scores = map(np.vstack, zip(*history[-max(len(history) // 3, 1) :], strict=True))
        # Where the scales alone give short trajectories, the noise in a dense metric does more harm than good.
        is_slow = len(history) >= len(_FIRST_STAGES) and chains.steps > _LONG_TRAJECTORIES
        dense |= is_slow and _can_be_dense(chains.density)
        metric = _inverse_metric(points, scores, dense)
        if may_end_early and len(history) > len(_FIRST_STAGES) and _has_settled(draws, chains.metric, metric):
            break
        chains.metric = metric
    return done


def warm_up_again(chains: StagedChains, draws: Draws, expected_draws: int) -> int:
    """Fit a dense metric to draws that mixed slowly, and adapt the step size to it.

    Gives the iterations that that took, which are none if such a metric would cost too much.
    """
    if not _can_be_dense(chains.density):
        return 0
    chains.metric = _inverse_metric(*_points_and_scores(draws, chains.density, 0), dense=True)
    depth = chains.settings.max_treedepth or _STANS_DEPTH
    chains.run(_LAST_STAGE, expected_draws, _adapting_the_step(_LAST_STAGE, depth))
    return _LAST_STAGE


def _can_be_dense(density: Density) -> bool:
    return bool(density.dimension <= min(_MOST_DENSE, np.sqrt(_DENSE_FOR_WORK * density.work)))


def _adapting_the_step(length: int, doublings: int) -> dict[str, int | bool]:
    """With no window of its own, Stan leaves the metric alone. The draws that follow have the adapted step size."""
    windows = {"adapt_init_phase": 0, "adapt_metric_window": 0, "adapt_step_size": length}
    return {"iter_warmup": length, "iter_sampling": 2, "save_warmup": True, "max_treedepth": doublings, **windows}


def _points_and_scores(draws: Draws, density: Density, first: int) -> tuple[Array, Array]:
    """From the `first` draw on, in rows. Each is less its chain's mean, lest separate modes inflate the metric."""
    values = draws.select(density.names)[:, first:]
    points = np.stack([density.unconstrain(own) for own in values])
    scores = np.stack([density.gradient(np.nan_to_num(own)) for own in points])
    usable = np.isfinite(points + scores).all(axis=2)
    means = np.sum(points, axis=1, where=usable[..., None], keepdims=True) / usable.sum(axis=1)[:, None, None]
    return (points - means)[usable], scores[usable]


def _inverse_metric(points: Array, scores: Array, dense: bool) -> Array:
    """A dense one departs from the scales only in those directions that stand out."""
    if len(points) < 4:
        return np.ones(points.shape[1])
    found = Metric.fit(points, scores, points.shape[1] if dense else 0)
    # A coordinate that has not moved yet has no scale to show.
    scales = np.where(np.ptp(points, axis=0) > 0, found.scales, 1)
    if found.root is None:
        # The gradients make a coordinate that is tied to others seem narrow, and it then mixes slowly. So go half way
        # from there to its variance.
        return np.asarray(scales * np.maximum(scales, points.std(axis=0)))
    deviations, directions = np.linalg.eigh(found.root)
    stands_out = np.abs(np.log(deviations**2)) > np.log(_BY_CHANCE)
    root = scales[:, None] * directions * np.where(stands_out, deviations, 1)
    return np.asarray(root @ root.T)


def _has_settled(draws: Draws, metric: Array, following: Array) -> bool:
    """Whether no chain is still climbing, and the stage's draws confirm the metric under which it ran."""
    early, late = np.array_split(draws.column("lp__"), 2, axis=1)
    is_level = np.all(np.abs(late.mean(axis=1) - early.mean(axis=1)) < 2.5 * late.std(axis=1))
    before, after = (np.diag(each) if each.ndim == 2 else each for each in (metric, following))
    return bool(
        is_level and metric.ndim == following.ndim and np.abs(np.log(after / before)).max() < 2 * np.log(_SETTLED)
    )
