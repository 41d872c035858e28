"""A program read for its terms and parameters, and its build with a switch on each term."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from lark import UnexpectedInput

from stanbf.engine.build import Build, build
from stanbf.engine.source import Source, is_valid
from stanbf.priors.dataflow import Trace
from stanbf.priors.syntax import Node, Ranks, blocks, declarations, parse
from stanbf.priors.terms import Term, find_terms, with_switches


@dataclass(frozen=True)
class Program:
    """`text` is what gets compiled. `tree` is None for a program that cannot be given switches, or checked."""

    source: Source
    text: str
    tree: Node | None
    terms: list[Term]

    @classmethod
    def of(cls, source: Source) -> "Program":
        # Syntax that is newer than the grammar here must still run.
        with suppress(UnexpectedInput, RecursionError):
            tree = parse(source)
            terms = find_terms(tree)
            if is_valid(text := with_switches(source, tree, terms)):
                return cls(source, text, tree, terms)
        return cls(source, source.text, None, [])

    def build(self) -> Build:
        return build(self.source, self.text)

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.tree or Node("start"), self.terms)

    @cached_property
    def ranks(self) -> Ranks:
        statements = [node for heading, nodes in self._blocks.items() for node in nodes if heading != "functions"]
        return Ranks(statements, self._blocks.get("functions", []))

    def declared(self, heading: str) -> dict[str, Node]:
        """The type of each variable in a block."""
        return {name: declared for name, declared, _ in declarations(self._blocks.get(heading, []))}

    def inputs_and_parameters(self) -> set[str]:
        return {*self.source.inputs, *self.declared("parameters")}

    def draws_random_data(self) -> bool:
        calls = (call for node in self._blocks.get("transformed data", []) for call in node.find_data("call"))
        return any(call.children[0].endswith("_rng") for call in calls)

    def defines(self, prefix: str) -> bool:
        return any(node.children[1].startswith(prefix) for node in self._blocks.get("functions", []))

    def place(self, node: Node) -> str:
        return self.source.place(node.span[0])

    def quote(self, node: Node) -> str:
        return self.source.quote(*node.span)

    @cached_property
    def _blocks(self) -> dict[str, list[Node]]:
        return blocks(self.tree) if self.tree else {}
