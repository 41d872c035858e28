"""The integral of a prior, one parameter at a time: children before the parameters that they depend on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.priors.geometry import Parameter
from stanbf.priors.integrals import Piece, gaussian, separable
from stanbf.priors.joint import improper_group, sampled
from stanbf.priors.pool import Pool
from stanbf.priors.read_off import read_off
from stanbf.priors.terms import Term

# An integral that is a power of its neighbours is recognised among this many of their values.
_MOST_TILTED = 8
_Integrator = Callable[[Parameter, Pool, Generator, Array], Piece | None]


@dataclass(frozen=True)
class Step:
    """`piece` is None where the integral could not be established."""

    parameters: list[Parameter]
    terms: list[Term]
    piece: Piece | None
    method: str


def eliminate(pool: Pool, rng: Generator, seed: int) -> Iterator[Step]:
    """Empties the pool. The steps' integrals multiply to the prior's."""
    while pool.parameters:
        free = [parameter for parameter in reversed(pool.parameters) if pool.is_free(parameter)]
        step = (
            next(filter(None, (_by_reading(parameter, pool) for parameter in free)), None)
            or next(filter(None, (_by_integrating(p, pool, rng) for p in free if _is_leaf(p, pool))), None)
            or _by_group(pool.group_of(pool.parameters[-1]), pool, (seed + len(pool.parameters)) % 2**32)
        )
        pool.remove(step.parameters, step.terms)
        yield step
    for term in pool.terms:
        yield Step([], [term], Piece(float(pool.values([term], pool.probes[:1])[0])), "constant")


def _by_reading(parameter: Parameter, pool: Pool) -> Step | None:
    constant = read_off(parameter, pool)
    return None if constant is None else Step([parameter], pool.terms_on([parameter]), Piece(constant), "read off")


def _is_leaf(parameter: Parameter, pool: Pool) -> bool:
    """False while a term holds it only as the argument of a density over some other parameter."""
    for term in pool.terms_on([parameter]):
        calls = [call for call in pool.program.trace.reaches[term.number].value.calls if not call.cumulative]
        variates = {name for call in calls for name in call.variate.parameters} & pool.names_in(term)
        if variates and parameter.name not in variates:
            return False
    return True


def _by_integrating(parameter: Parameter, pool: Pool, rng: Generator) -> Step | None:
    routes: list[tuple[_Integrator, str]] = [(gaussian, "closed form"), (separable, "quadrature")]
    # With no term, the kinds that have no volume to read off are unbounded.
    bare = not pool.terms_on([parameter]) and not pool.is_irregular(parameter)
    flat = bare and parameter.kind not in ("elementwise", "tuple")
    for integrate, method in routes:
        piece = integrate(parameter, pool, rng, pool.probes[0])
        if piece and piece.log_value == math.inf:
            flat = True
        elif piece:
            return _settle(parameter, pool, piece, partial(integrate, parameter, pool, rng), method)
    if flat:
        group = pool.group_of(parameter)
        return Step(group, pool.terms_on(group), improper_group(group, pool), "improper")
    return None


def _settle(
    parameter: Parameter, pool: Pool, piece: Piece, integral_at: Callable[[Array], Piece | None], method: str
) -> Step | None:
    """Take the parameter out, if what its integral leaves for its neighbours is simple enough to carry."""
    terms, neighbours = pool.terms_on([parameter]), pool.neighbours(parameter)
    if not neighbours:
        return Step([parameter], terms, piece, method)
    places, origin = np.concatenate([other.free for other in neighbours]), pool.probes[0]

    def at(points: Array) -> Array:
        pieces = [integral_at(point) for point in points]
        return np.array([p.log_value if p and p.improper == piece.improper else np.nan for p in pieces])

    def matches(changes: Array) -> bool:
        return bool(np.all(np.abs(changes) < 1e-7 + 10 * piece.error))

    tests = _spread_out(parameter, pool, places)
    if len(tests) < 2:
        return None
    changes = at(tests) - piece.log_value
    if matches(changes):
        return Step([parameter], terms, piece, method)

    # The terms may just be a sum of separate priors. They then stay, with this parameter held still.
    held = pool.values(terms, np.vstack([origin, tests]))
    if matches(changes - (held[1:] - held[0])):
        pool.probes[:, parameter.free] = origin[parameter.free]
        return Step([parameter], [], Piece(piece.log_value - held[0], piece.error, piece.improper), method)

    # The integral may be a power of a scale, as when a normal is confined to a sum of zero.
    if len(places) <= _MOST_TILTED and not np.isnan(changes).any():
        steps = np.tile(origin, (len(places), 1))
        steps[np.arange(len(places)), places] += 0.5
        tilt = np.round((at(steps) - piece.log_value) / 0.5, 7)
        if matches(changes - (tests - origin)[:, places] @ tilt):
            pool.tilt[places] += tilt
            left = Piece(piece.log_value - float(origin[places] @ tilt), piece.error, piece.improper)
            return Step([parameter], terms, left, method)
    return None


def _spread_out(parameter: Parameter, pool: Pool, places: Array) -> Array:
    """Other values of the neighbours: three probes, and far ones where the terms allow them."""
    tests = np.tile(pool.probes[0], (5, 1))
    tests[:, places] = pool.probes[np.arange(1, 6) % len(pool.probes)][:, places]
    tests[3:, places] = np.array([[4.0], [-4.0]]) * np.abs(tests[3:, places]) ** 0.25
    terms = pool.terms_on([parameter])
    # Stan's tail probabilities lose their precision below about exp(-12).
    precise = np.abs(pool.values([term for term in terms if term in pool.normalisers], tests)) < 12 * len(
        parameter.free
    )
    return np.asarray(tests[np.isfinite(pool.values(terms, tests)) & precise])


def _by_group(group: list[Parameter], pool: Pool, seed: int) -> Step:
    piece = sampled(group, pool, seed)
    if piece and piece.log_value == math.inf:
        return Step(group, pool.terms_on(group), improper_group(group, pool), "improper")
    return Step(group, pool.terms_on(group), piece, "sampling")
