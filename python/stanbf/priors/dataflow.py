"""Which parameters, data and densities reach each term, through variables, loops and functions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace

from stanbf.priors.syntax import Node, base_name, blocks, declarations, density_of, names_in, subtrees
from stanbf.priors.terms import Term, is_rejection

_SIZES = ("size", "num_elements", "rows", "cols", "dims")
_REARRANGING = re.compile(r"to_\w+|append_\w+|sort_(asc|desc)|segment|head|tail|col|row|block|sub_\w+|reverse")


@dataclass(frozen=True)
class Flow:
    """What a value depends on. `data` enter by value, and `indices` as an index, a size or a condition."""

    parameters: frozenset[str] = frozenset()
    data: frozenset[str] = frozenset()
    indices: frozenset[str] = frozenset()
    calls: frozenset["Call"] = frozenset()
    #: The functions and operators that data or parameters have passed through, other than to rearrange them.
    changes: frozenset[str] = frozenset()

    def __or__(self, other: "Flow") -> "Flow":
        return Flow(*(getattr(self, part.name) | getattr(other, part.name) for part in fields(self)))

    def as_index(self) -> "Flow":
        return Flow(self.parameters, indices=self.data | self.indices)

    def changed(self, by: str) -> "Flow":
        return replace(self, changes=self.changes | {by}) if self.data or self.parameters else self


@dataclass(frozen=True)
class Call:
    """A use of a distribution. `nodes` are the expressions for its variate and arguments."""

    distribution: str
    cumulative: bool
    variate: Flow
    arguments: tuple[Flow, ...]
    nodes: tuple[Node, ...]

    @property
    def given(self) -> Flow:
        return joined(self.arguments)


@dataclass
class Reach:
    """What reaches one term. `control` decides whether it runs, or repeats it unchanged."""

    value: Flow = field(default_factory=Flow)
    control: Flow = field(default_factory=Flow)
    #: The variables of the loops around it, or None for a loop that may repeat a value.
    loops: tuple[str | None, ...] = ()


def joined(flows: Iterable[Flow]) -> Flow:
    total = Flow()
    for flow in flows:
        total |= flow
    return total


class Trace:
    """Runs the program on flows in place of numbers."""

    def __init__(self, tree: Node, terms: list[Term]) -> None:
        found = blocks(tree)
        self.reaches: dict[int, Reach] = defaultdict(Reach)
        #: Each rejection inside a function, with what decides it.
        self.rejections: list[tuple[Node, Flow]] = []
        self.variables: dict[str, Flow] = {}
        self._functions = found["functions"]
        self._terms: dict[int, list[Term]] = defaultdict(list)
        for term in terms:
            self._terms[id(term.statement)].append(term)
        self._controls: list[tuple[Flow, Node]] = []
        self._running: list[Node] = []
        self._returned = self._escaped = Flow()

        for name, _, _ in declarations(found.get("data", [])):
            self.variables[name] = Flow(data=frozenset([name]))
        for name, _, _ in declarations(found.get("parameters", [])):
            self.variables[name] = Flow(parameters=frozenset([name]))
        for heading in ("transformed data", "transformed parameters", "model"):
            for statement in found.get(heading, []):
                self._escaped = Flow()
                self._run(statement)

    def value(self, node: Node) -> Flow:
        if node.data == "name":
            return self.variables.get(node.children[0], Flow())
        if node.data == "call":
            return self._call(node.children[0], node.children[1].children)
        first, *others = [self.value(child) for child in subtrees(node)] or [Flow()]
        if node.data == "indexed":
            return first | joined(others).as_index()
        if node.data == "choice":
            return first.as_index() | joined(others)
        total = first | joined(others)
        return total.changed(str(node.data)) if node.data in ("product", "power") else total

    def _run(self, node: Node) -> None:
        self._record(node)
        parts = subtrees(node)
        if node.data == "declarator":
            self.variables[node.children[0]] = joined(map(self.value, parts))
        elif node.data == "assignment":
            self._assign(parts[0], self.value(parts[2]), replacing=parts[1].children[0] == "=")
        elif node.data == "effect":
            self.value(parts[0])
            if is_rejection(node) and self._running:
                self.rejections.append((node, self._conditions()))
        elif node.data == "leave":
            self._escaped |= self._conditions()
            self._returned |= joined(map(self.value, parts)) | self._conditions().as_index()
        elif node.data == "branch":
            with self._controlled(self.value(parts[0]), node):
                before = dict(self.variables)
                self._run(parts[1])
                taken, self.variables = self.variables, before
                for otherwise in parts[2:]:
                    self._run(otherwise)
                self._merge(taken)
        elif node.data.endswith("_loop"):
            self._loop(node)
        elif node.data in ("scope", "declaration"):
            for part in parts[node.data == "declaration" :]:
                self._run(part)

    def _loop(self, node: Node) -> None:
        *heads, body = subtrees(node)
        before = None
        while before != self.variables:
            before, head = dict(self.variables), joined(map(self.value, heads))
            if node.data != "while_loop":
                self.variables[node.children[0]] = head if node.data == "each_loop" else Flow(indices=head.data)
            with self._controlled(head, node):
                self._run(body)
            self._merge(before)

    def _merge(self, other: dict[str, Flow]) -> None:
        for name, flow in other.items():
            self.variables[name] = flow | self.variables.get(name, Flow())

    def _assign(self, place: Node, value: Flow, *, replacing: bool) -> None:
        if place.data == "collection":
            for part in place.children:
                self._assign(part, value, replacing=replacing)
        elif (name := base_name(place)) in self.variables and name:
            kept = Flow() if replacing and place.data == "name" else self.value(place)
            self.variables[name] = kept | value | self._conditions().as_index()

    def _record(self, node: Node) -> None:
        for term in self._terms.get(id(node), []):
            reach = self.reaches[term.number]
            if node.data == "tilde":
                variate, name, arguments, truncation = node.children
                reach.value |= self._density(f"{name}_lpdf", [variate, *arguments.children])
                reach.value |= self.value(truncation) if truncation else Flow()
            elif not is_rejection(node):
                reach.value |= joined(map(self.value, term.parts))
            used = set().union(*map(names_in, term.parts))
            loops = [(flow, loop) for flow, loop in self._controls if loop.data in ("range_loop", "each_loop")]
            reach.control |= self._conditions() | joined(f for f, loop in loops if loop.children[0] not in used)
            reach.control |= Flow(joined(flow for flow, _ in loops).parameters)
            reach.loops = tuple(
                loop.children[0] if loop.data == "range_loop" else None
                for _, loop in self._controls
                if loop.data != "branch"
            )

    def _conditions(self) -> Flow:
        tests = (flow for flow, node in self._controls if node.data in ("branch", "while_loop"))
        return replace(joined(tests) | self._escaped, calls=frozenset())

    @contextmanager
    def _controlled(self, flow: Flow, node: Node) -> Iterator[None]:
        self._controls.append((flow, node))
        yield
        self._controls.pop()

    def _call(self, function: str, nodes: Sequence[Node]) -> Flow:
        if density_of(function):
            return self._density(function, nodes)
        flows = [self.value(node) for node in nodes]
        if function in _SIZES:
            return Flow(indices=flows[0].data)
        if function.startswith("reduce_sum"):
            inner = self._enter(nodes[0].children[0], [flows[1], Flow(), Flow(), *flows[3:]])
            sliced = density_of(nodes[0].children[0]) and not (inner and inner.calls)
            return self._density(nodes[0].children[0], [nodes[1], *nodes[3:]]) if sliced else inner or Flow()
        if function == "map_rect":
            return self._enter(nodes[0].children[0], flows[1:]) or Flow()
        inner = self._enter(function, flows)
        return inner or (joined(flows) if _REARRANGING.fullmatch(function) else joined(flows).changed(function))

    def _density(self, function: str, nodes: Sequence[Node]) -> Flow:
        variate, *arguments = flows = [replace(self.value(node), calls=frozenset()) for node in nodes]
        distribution, cumulative = density_of(function) or (function, False)
        calls = {Call(distribution, cumulative, variate, tuple(arguments), tuple(nodes))}
        # A user's density over a parameter may hide a likelihood, or a mixture.
        inner = (variate.parameters and self._enter(function, flows)) or Flow()
        calls |= {c for c in inner.calls if not c.cumulative and c.variate.data and not c.variate.parameters}
        return replace(joined(flows), calls=frozenset(calls), changes=variate.changes | inner.changes)

    def _enter(self, function: str, flows: list[Flow]) -> Flow | None:
        """Run each of the user's definitions that could be meant. None if there is none."""
        result = None
        for definition in self._functions:
            _, name, *arguments, body = definition.children
            same = (density_of(name) or name) == (density_of(function) or function)
            if not same or len(arguments) != len(flows):
                continue
            if any(definition is running for running in self._running):
                return joined(flows)
            saved = self.variables, self._returned, self._escaped
            self.variables = {argument.children[1]: flow for argument, flow in zip(arguments, flows, strict=True)}
            self._returned = Flow()
            self._running.append(definition)
            self._run(body)
            self._running.pop()
            result = self._returned | (result or Flow())
            self.variables, self._returned, self._escaped = saved
        return result
