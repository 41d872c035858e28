"""Telling the prior's terms from the likelihood's, and refusing to guess."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stanbf.arrays import Array
from stanbf.errors import InputError, ModelError
from stanbf.priors.dataflow import Call, Flow, Reach, joined
from stanbf.priors.program import Program
from stanbf.priors.syntax import Node, base_name, subtrees
from stanbf.priors.terms import Term

Role: TypeAlias = Literal["prior", "likelihood", "unclear"]
_REMEDY = (
    "Name the observations with --observed NAME, or write the prior and the likelihood as separate densities.\n"
    "--priors as-written skips this check."
)


@dataclass(frozen=True)
class Roles:
    """`loose` are the prior's terms that are constants with no prior density to belong to."""

    prior: list[Term]
    likelihood: list[Term]
    unclear: list[Term]
    loose: list[Term]
    observed: frozenset[str]


def assign_roles(program: Program, visits: Array, named: Collection[str]) -> Roles:
    """`visits` counts how often each term runs. `named` are variables that the user calls observed."""
    if unknown := sorted(set(named) - program.inputs_and_parameters()):
        raise InputError(f"--observed {unknown[0]}: the data block of {program.source.name} has no such variable.")
    return _Judge(program, visits, frozenset(named)).roles()


def unclear_error(program: Program, node: Node, why: str = "could be either prior or likelihood") -> ModelError:
    return ModelError(f"this statement ({program.place(node)}) {why}:\n    {program.quote(node)}\n{_REMEDY}")


def limits_of(declared: Node) -> list[Node]:
    return [bound.children[1] for bound in declared.find_data("bound") if bound.children[0] in ("lower", "upper")]


def bounds_of(program: Program, declared: Node) -> Flow:
    return joined(map(program.trace.value, limits_of(declared)))


class _Judge:
    def __init__(self, program: Program, visits: Array, named: frozenset[str]) -> None:
        self._program, self._visits, self._named = program, visits, named
        self._reach = program.trace.reaches
        self._terms = [
            term
            for term in program.terms
            if term.number in self._reach and (visits[term.number] or self._reach[term.number].control.parameters)
        ]
        calls = [call for term in self._terms for call in self._densities(term)]
        self._variates = Counter(node for term in self._terms for node in {c.nodes[0] for c in self._densities(term)})
        self._on_data = [call for call in calls if not call.variate.parameters]
        self._observed = named | joined(call.variate for call in self._on_data).data
        self._call_roles = {call: self._of_call(call, term) for term in self._terms for call in self._densities(term)}

        data, parameters = program.declared("data"), program.declared("parameters")
        self._counts = joined(self._sizes(data[name]) for name in self._observed if name in data).data
        self._shapes = joined(program.trace.value(declared) for declared in parameters.values()).data
        priors = [self._reach[term.number] for term in self._terms if self._of_densities(term) == "prior"]
        # A flag that could have chosen a prior is a setting too, even if these data do not choose it.
        priors += [
            Reach(control=reach.control)
            for reach in self._reach.values()
            if reach.value.calls and all(call.variate.parameters for call in reach.value.calls)
        ]
        self._settings = self._shapes | joined(reach.value | reach.control for reach in priors).data

    def roles(self) -> Roles:
        found: dict[Role, list[Term]] = {"prior": [], "likelihood": [], "unclear": []}
        for term in self._terms:
            found[self._of_densities(term) or self._of_bare(term)].append(term)
        loose = [term for term in found["prior"] if not self._flow(term).parameters and self._beside(term) != "prior"]
        return Roles(found["prior"], found["likelihood"], found["unclear"], loose, self._observed)

    def _of_call(self, call: Call, term: Term) -> Role:
        if not call.variate.parameters or call.variate.parameters & self._named:
            return "likelihood"
        ranks, variate = self._program.ranks, call.nodes[0]
        # `mu ~ normal(y, sigma)`, over many y, is a likelihood written backwards.
        repeated = (
            self._containers(call.variate.indices)
            or (self._visits[term.number] > 1 and variate.data == "name")
            or (ranks(variate) == 0 and any(ranks(node) for node in call.nodes[1:2]))
        )
        declared = self._program.declared("parameters")
        bounds = joined(bounds_of(self._program, declared[name]) for name in call.variate.parameters).data
        suspects = (call.variate.data - bounds) | (self._containers(call.given.data) if repeated else frozenset())
        if variate.data == "name" and self._variates[variate] > 1:
            suspects |= call.given.data
        if suspects & self._observed:
            return "likelihood"
        return "unclear" if (suspects or self._looks_censored(call)) and not self._named else "prior"

    def _looks_censored(self, call: Call) -> bool:
        """A bounded parameter with the observations' own distribution may stand for a censored one."""
        declared = self._program.declared("parameters").get(base_name(call.nodes[0]) or "")
        limits = limits_of(declared) if declared else []
        if not limits or not call.given.parameters:
            return False
        alike = [other for other in self._on_data if other.distribution == call.distribution]
        if joined(map(self._program.trace.value, limits)).data:
            return any(other.given.parameters == call.given.parameters for other in alike)
        many = self._containers(call.variate.parameters)
        return bool(many) and any(other.arguments == call.arguments for other in alike)

    def _of_densities(self, term: Term) -> Role | None:
        return _common({self._call_roles[call] for call in self._densities(term)})

    def _of_bare(self, term: Term) -> Role:
        """For a term with no density in it: a normaliser, a Jacobian, or a density written out."""
        flow, beside = self._flow(term), self._beside(term)
        if cumulative := [call for call in flow.calls if not call.variate.parameters]:
            if any(map(_is_subtracted, term.parts, term.signs)):
                forms = {(call.distribution, call.nodes[1:]) for call in cumulative}
                matching = {role for c, role in self._call_roles.items() if (c.distribution, c.nodes[1:]) in forms}
                if role := beside or _common(matching):
                    return role
                if flow.parameters:
                    return "unclear"
            elif flow.parameters:
                return "likelihood"
        roots = flow.data | self._containers(flow.indices)
        if roots & self._observed or flow.parameters & self._named:
            return "likelihood"
        if beside in ("prior", "likelihood") and not flow.parameters:
            return beside
        if counts := roots & self._counts:
            return "unclear" if counts & self._shapes else "likelihood"
        doubtful = roots - self._settings or (flow.parameters and beside in ("likelihood", "unclear"))
        return "unclear" if doubtful and not self._named else "prior"

    def _beside(self, term: Term) -> Role | None:
        """The role of the densities in the same statement."""
        others = (self._of_densities(other) for other in self._terms if other.statement is term.statement)
        return _common({role for role in others if role})

    def _densities(self, term: Term) -> list[Call]:
        return [call for call in self._reach[term.number].value.calls if not call.cumulative]

    def _flow(self, term: Term) -> Flow:
        return self._reach[term.number].value | self._reach[term.number].control

    def _containers(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in names if self._program.ranks.of_name(name) != 0)

    def _sizes(self, declared: Node) -> Flow:
        return joined(map(self._program.trace.value, declared.find_data("sizes")))


def _common(roles: set[Role]) -> Role | None:
    return "unclear" if len(roles) > 1 else next(iter(roles), None)


def _is_subtracted(node: Node, sign: int) -> bool:
    if node.data == "unary" and node.children[0] == "-":
        sign = -sign
    if node.data in ("unary", "product", "group"):
        return _is_subtracted(subtrees(node)[0], sign)
    return sign < 0
