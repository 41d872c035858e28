"""What is left of a prior while its parameters are integrated out one by one."""

from collections.abc import Collection, Iterable

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.engine.density import Density
from stanbf.priors.geometry import Parameter, find_parameters
from stanbf.priors.program import Program
from stanbf.priors.terms import Term

_MIXING = {"log_mix", "log_sum_exp", "log1p_exp", "fmax", "max"}


class Pool:
    """The remaining prior is the sum of `terms`, plus `tilt` times the unconstrained point.

    `probes` are points, in rows, at which the prior is positive. `walls` are the sets of parameters that
    the program rejects together, whichever terms are on.
    """

    def __init__(
        self, program: Program, density: Density, terms: list[Term], visits: Array, walls: list[frozenset[str]]
    ) -> None:
        self.program, self.density, self.visits, self.walls = program, density, visits, walls
        self.terms = list(terms)
        self.parameters = find_parameters(program, density)
        #: The numbers in the program and its settings. A narrow component of a mixture sits at one of them.
        self.landmarks: Array = np.empty(0)
        self.normalisers = _normalisers(program, terms)
        self.tilt = np.zeros(density.dimension)
        self.probes: Array = np.empty((0, density.dimension))
        # Stan runs `jacobian +=` only together with its own Jacobian, which must then be taken off again.
        self._has_jacobian_terms = "jacobian" in program.source.tokens

    def find_probes(self, rng: Generator) -> bool:
        candidates = starting_points(self.density.dimension, rng)
        self.probes = candidates[np.isfinite(self.values(self.terms, candidates))][:12]
        return len(self.probes) >= (3 if self.parameters else 1)

    def values(self, terms: Collection[Term], points: Array) -> Array:
        """The sum of some terms at each point, with no Jacobian from the declarations."""
        values = self.density(points, jacobian=self._has_jacobian_terms, off=self.all_but(terms))
        if self._has_jacobian_terms:
            values = values - self.density(points, off=self.all_but([]))
        return np.where(np.isnan(values), -np.inf, values)

    def slopes(self, terms: Collection[Term], points: Array) -> Array:
        slopes = self.density.gradient(points, jacobian=self._has_jacobian_terms, off=self.all_but(terms))
        return slopes - self.density.gradient(points, off=self.all_but([])) if self._has_jacobian_terms else slopes

    def all_but(self, terms: Collection[Term]) -> set[int]:
        return set(range(len(self.program.terms))) - {term.number for term in terms}

    def names_in(self, term: Term) -> frozenset[str]:
        reach = self.program.trace.reaches[term.number]
        names = reach.value.parameters | reach.control.parameters | self.normalisers.get(term, frozenset())
        return names & {parameter.name for parameter in self.parameters}

    def terms_on(self, parameters: Iterable[Parameter]) -> list[Term]:
        names = {parameter.name for parameter in parameters}
        return [term for term in self.terms if self.names_in(term) & names]

    def neighbours(self, parameter: Parameter) -> list[Parameter]:
        """The other parameters on which its integral could depend."""
        names = parameter.shaped_by.union(*map(self.names_in, self.terms_on([parameter])))
        return [other for other in self.parameters if other.name in names and other is not parameter]

    def may_mix(self, terms: Iterable[Term]) -> bool:
        """Whether these terms could hold a mixture, whose components no finite set of points need reveal."""
        changes = set().union(*(self.program.trace.reaches[term.number].value.changes for term in terms))
        return bool(changes & _MIXING) or {"log", "exp"} <= changes

    def is_walled(self, parameter: Parameter) -> bool:
        return any(parameter.name in wall for wall in self.walls)

    def is_irregular(self, parameter: Parameter) -> bool:
        return self.is_walled(parameter) or bool(self.tilt[parameter.free].any())

    def is_free(self, parameter: Parameter) -> bool:
        """Whether it can vary while the others stay as they are, and no wall ties it to them."""
        tied = any(parameter.name in wall and len(wall) > 1 for wall in self.walls)
        return not tied and not any(parameter.name in other.shaped_by for other in self.parameters)

    def group_of(self, parameter: Parameter) -> list[Parameter]:
        """All the parameters connected with it by terms, bounds or walls."""
        links = [*map(self.names_in, self.terms), *self.walls, *(p.shaped_by | {p.name} for p in self.parameters)]
        names = {parameter.name}
        for _ in self.parameters:
            names = names.union(*(link for link in links if link & names))
        return [other for other in self.parameters if other.name in names]

    def remove(self, parameters: Collection[Parameter], terms: Collection[Term]) -> None:
        self.terms = [term for term in self.terms if term not in terms]
        self.parameters = [parameter for parameter in self.parameters if parameter not in parameters]
        for parameter in parameters:
            self.tilt[parameter.free] = 0


def _normalisers(program: Program, terms: list[Term]) -> dict[Term, frozenset[str]]:
    """Hand-written truncation terms that depend on hyperparameters, and the parameter that each belongs to."""
    found = {}
    calls = [(term, call) for term in terms for call in program.trace.reaches[term.number].value.calls]
    for term, call in calls:
        if call.cumulative and call.given.parameters:
            alike = [(t, c) for t, c in calls if not c.cumulative and c.arguments == call.arguments]
            owners = [c for t, c in alike if t.statement is term.statement] or [c for _, c in alike]
            if len(owners) == 1:
                found[term] = owners[0].variate.parameters
    return found


def starting_points(dimension: int, rng: Generator) -> Array:
    """Where Stan would try to start, then closer to zero, then all of one sign."""
    box = rng.uniform(-1, 1, (32, dimension))
    return np.vstack([box, 2 * box[::-1], box / 10, np.abs(box), -np.abs(box)])
