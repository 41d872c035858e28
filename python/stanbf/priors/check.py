"""The prior check from end to end: roles, then the integral, then a verdict."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.engine.data import Data
from stanbf.engine.density import Density
from stanbf.estimators.numerics import reproducible
from stanbf.priors.dataflow import joined
from stanbf.priors.elimination import Step, eliminate
from stanbf.priors.joint import is_normalised
from stanbf.priors.observations import Observations, fingerprint, pooled
from stanbf.priors.pool import Pool, starting_points
from stanbf.priors.program import Program
from stanbf.priors.roles import Roles, assign_roles, bounds_of, unclear_error
from stanbf.priors.walls import find_walls

_MOST_LANDMARKS = 100


@dataclass(frozen=True)
class Correction:
    """One part of the prior's constant. `places` are the lines that it comes from."""

    parameters: tuple[str, ...]
    places: tuple[str, ...]
    log_constant: float
    method: str


@dataclass(frozen=True)
class Improper:
    """A parameter whose prior has no finite integral. `forms` identifies that prior, value by value."""

    parameter: str
    place: str
    flat: bool
    forms: dict[str, str]


@dataclass(frozen=True)
class Prior:
    """`log_constant` is the log integral of the prior as written, over what is proper in it."""

    status: Literal["normalised", "corrected", "improper", "unknown", "as-written"]
    log_constant: float = 0.0
    mcse: float = 0.0
    corrections: tuple[Correction, ...] = ()
    improper: tuple[Improper, ...] = ()
    #: The parameters whose constant could not be established.
    unknown: tuple[str, ...] = ()


def check_prior(
    program: Program, density: Density, data: Data, named: Collection[str], *, as_written: bool, seed: int
) -> tuple[Prior, Observations | None]:
    """Also identifies the observations. `named` are the variables that the user calls observed."""
    if program.tree is None:
        return Prior("as-written" if as_written else "unknown"), None
    # The probes are the same for every seed, so that a verdict that needs no sampling never varies.
    rng = np.random.default_rng(0)
    visits = _visits(program, density, rng)
    roles = assign_roles(program, visits, named)
    observations = None if roles.unclear else fingerprint(program, roles, data)
    if as_written:
        return Prior("as-written"), observations
    if roles.unclear:
        raise unclear_error(program, roles.unclear[0].statement)

    walls = find_walls(program, density, rng)
    limits = [
        (declared, bounds_of(program, declared))
        for name, declared in program.declared("parameters").items()
        if name not in named
    ]
    for node, flow in walls + limits:
        if flow.data & roles.observed:
            raise unclear_error(program, node, "limits a parameter by the observations, as a likelihood does")
    pool = Pool(program, density, roles.prior, visits, [flow.parameters for _, flow in walls])
    pool.landmarks = _landmarks(program, roles, data)
    pool.remove([parameter for parameter in pool.parameters if parameter.name in named], [])
    with reproducible():
        if not pool.find_probes(rng):
            return Prior("unknown", unknown=tuple(parameter.name for parameter in pool.parameters)), observations
        steps = list(eliminate(pool, rng, seed))
    prior = _verdict(program, steps)
    if roles.loose and prior.status != "normalised" and _is_written_out(program, roles):
        raise unclear_error(program, roles.loose[0].statement)
    return prior, observations


def _visits(program: Program, density: Density, rng: Generator) -> Array:
    if not program.terms:
        return np.zeros(0)
    points = starting_points(density.dimension, rng)
    passing = np.isfinite(density(points, off=range(len(program.terms))))
    return density.visits(points[np.argmax(passing)], len(program.terms))


def _landmarks(program: Program, roles: Roles, data: Data) -> Array:
    literals = [float(token) for token in program.source.tokens if re.fullmatch(r"[\d.]+(e[+-]?\d+)?", token)]
    settings = joined(program.trace.reaches[term.number].value for term in roles.prior).data
    numbers = [*literals, *np.unique(pooled(data, settings))[:_MOST_LANDMARKS]]
    return np.unique(np.outer([-1, 1], numbers))


def _is_written_out(program: Program, roles: Roles) -> bool:
    """Whether the likelihood has terms that are not densities, so that a loose constant could be its own."""
    flows = [program.trace.reaches[term.number].value for term in roles.likelihood]
    return any(flow.parameters and not flow.calls for flow in flows)


def _verdict(program: Program, steps: list[Step]) -> Prior:
    corrections, variance = [], 0.0
    for step, log_constant in _with_their_constants(steps):
        error = step.piece.error if step.piece else 0.0
        if not is_normalised(log_constant, error):
            nodes = [term.statement for term in step.terms] or [p.declared for p in step.parameters]
            places = tuple(dict.fromkeys(map(program.place, nodes)))
            corrections.append(Correction(tuple(p.name for p in step.parameters), places, log_constant, step.method))
            variance += error**2
    total, mcse = math.fsum(c.log_constant for c in corrections), math.sqrt(variance)
    if is_normalised(total, mcse):
        corrections, total, mcse = [], 0.0, 0.0

    improper = [
        Improper(parameter.name, program.place(parameter.declared), not step.terms and step.piece.log_value == 0, forms)
        for step in reversed(steps)
        for parameter in step.parameters
        if step.piece and (forms := {k: v for k, v in step.piece.improper.items() if _variable(k) == parameter.name})
    ]
    unknown = tuple(parameter.name for step in steps if step.piece is None for parameter in step.parameters)
    status: Literal["unknown", "improper", "corrected", "normalised"] = (
        "unknown" if unknown else "improper" if improper else "corrected" if corrections else "normalised"
    )
    return Prior(status, total, mcse, tuple(reversed(corrections)), tuple(improper), unknown)


def _with_their_constants(steps: list[Step]) -> list[tuple[Step, float]]:
    """Credit a constant term to the parameter whose density shares its statement."""
    totals = [step.piece.log_value if step.piece else 0.0 for step in steps]
    for place, step in enumerate(steps):
        if not step.parameters:
            statement = step.terms[0].statement
            owner = next(i for i, other in enumerate(steps) if any(t.statement is statement for t in other.terms))
            moved, totals[place] = totals[place], 0.0
            totals[owner] += moved
    return list(zip(steps, totals, strict=True))


def _variable(label: str) -> str:
    return label.partition("[")[0].partition(".")[0]
