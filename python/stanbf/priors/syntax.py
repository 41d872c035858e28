"""A program's syntax tree, and the little that can be said of an expression's type from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Tree

from stanbf.engine.source import Source

_DENSITY = re.compile(r"(\w+)_(lu?p[dm]f|lc?cdf|cdf)")
_REDUCTION = re.compile(
    r"sum|prod|mean|variance|sd|min|max|dot_product|dot_self|(squared_)?distance|norm[12]|trace\w*|log_mix"
    r"|(log_)?determinant\w*|size|num_elements|rows|cols|reduce_sum\w*|hmm_marginal|integrate_1d"
)
_CONSTRUCTOR = re.compile(r"(rep|zeros|ones|one_hot|linspaced|identity|uniform|dims)(_\w+)?")


@dataclass(frozen=True)
class Node:
    """`data` names a rule of stan.lark. `span` is the first and last token. Nodes that read alike are equal."""

    data: str
    children: tuple[Any, ...] = ()
    span: tuple[int, int] = field(default=(0, 0), compare=False)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in subtrees(self):
            yield from child.walk()

    def find_data(self, data: str) -> Iterator["Node"]:
        return (node for node in self.walk() if node.data == data)


def parse(source: Source) -> Node:
    return _converted(_parser().parse(source.text))


@cache
def _parser() -> Lark:
    return Lark(Path(__file__).with_name("stan.lark").read_text(), parser="lalr", propagate_positions=True)


def _converted(tree: Tree[Any]) -> Node:
    children = (_converted(child) if isinstance(child, Tree) else child and str(child) for child in tree.children)
    span = (0, 0) if tree.meta.empty else (tree.meta.line - 1, tree.meta.end_line - 1)
    return Node(str(tree.data), tuple(children), span)


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Node)]


def blocks(tree: Node) -> dict[str, list[Node]]:
    """Each block's statements by its heading, and the definitions under "functions"."""
    found = {"functions": list(tree.find_data("function"))}
    for block in tree.find_data("block"):
        heading, *statements = block.children
        found[" ".join(heading.children)] = statements
    return found


def names_in(node: Node) -> set[str]:
    return {str(found.children[0]) for found in node.find_data("name")}


def ungrouped(node: Node) -> Node:
    return ungrouped(node.children[0]) if node.data == "group" else node


def base_name(node: Node) -> str | None:
    """`y` for `y`, `y[n]` and `y.1`."""
    if node.data in ("indexed", "member", "group", "transposed"):
        return base_name(node.children[0])
    return str(node.children[0]) if node.data == "name" else None


def is_zero(node: Node) -> bool:
    return node.data == "literal" and not "".join(node.children).strip("0.")


def density_of(function: str) -> tuple[str, bool] | None:
    """For a function such as normal_lpdf: its distribution, and whether it is a cumulative probability."""
    found = _DENSITY.fullmatch(function)
    return (found[1], found[2].endswith("cdf")) if found else None


def declarations(statements: list[Node]) -> Iterator[tuple[str, Node, Node]]:
    """The name, type and statement of each variable declared directly in a block."""
    for statement in statements:
        if statement.data == "declaration":
            declared, *declarators = statement.children
            yield from ((str(declarator.children[0]), declared, statement) for declarator in declarators)


def kinds_in(declared: Node) -> set[str]:
    """The type names in a declaration: one, unless it is a tuple."""
    return {str(node.children[0]) for node in declared.find_data("type")}


def rank_of_type(declared: Node) -> int | None:
    """How many indices lead to a scalar. None for a tuple."""
    if declared.data in ("type", "unsized"):
        kind = declared.children[0]
        return 0 if kind in ("int", "real", "complex") else 2 if re.search("matrix|cholesky", kind) else 1
    if declared.data not in ("array_type", "unsized_array") or (inner := rank_of_type(declared.children[-1])) is None:
        return None
    return inner + len(declared.children[0].children if declared.data == "array_type" else declared.children)


class Ranks:
    """Ranks of expressions. None means unknown, as for a name that is declared with two different ranks."""

    def __init__(self, statements: list[Node], functions: list[Node]) -> None:
        self._names: dict[str, int | None] = {}
        for function in functions:
            self._declare(f"{function.children[1]}()", rank_of_type(function.children[0]))
        for node in (node for statement in statements for node in statement.walk()):
            for name, declared, _ in declarations([node]):
                self._declare(name, rank_of_type(declared))
            if node.data == "argument":
                self._declare(node.children[1], rank_of_type(node.children[0]))
            elif node.data in ("range_loop", "each_loop"):
                self._declare(node.children[0], 0 if node.data == "range_loop" else None)

    def _declare(self, name: str, rank: int | None) -> None:
        self._names[name] = rank if self._names.get(name, rank) == rank else None

    def of_name(self, name: str) -> int | None:
        return self._names.get(name)

    def __call__(self, node: Node) -> int | None:
        if node.data == "name":
            return self.of_name(node.children[0])
        if node.data == "call":
            return self._of_call(node.children[0], node.children[1].children)
        if node.data in ("slice", "collection", "member"):
            return None
        ranks = [self(child) for child in subtrees(node)]
        if node.data == "indexed":
            return ranks[0] - len(ranks[1:]) if ranks[0] is not None and set(ranks[1:]) == {0} else None
        if node.data in ("group", "transposed", "unary", "choice"):
            return ranks[-1]
        return 0 if set(ranks) <= {0} else None

    def _of_call(self, function: str, arguments: tuple[Node, ...]) -> int | None:
        if f"{function}()" in self._names:
            return self._names[f"{function}()"]
        if density_of(function) or _REDUCTION.fullmatch(function) or (function, len(arguments)) == ("log_sum_exp", 1):
            return 0
        return 0 if not _CONSTRUCTOR.fullmatch(function) and all(self(a) == 0 for a in arguments) else None
