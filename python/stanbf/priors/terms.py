"""The terms that a program adds to its target, and a copy of the program with a switch on each.

The switches depend on the syntax alone, so one compile serves any data and any choice of observations.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from stanbf.engine.source import Source
from stanbf.priors.syntax import Node, Ranks, blocks, declarations, density_of, is_zero, subtrees, ungrouped


@dataclass(frozen=True, eq=False)
class Term:
    """A `~` or `reject` statement, a density in a sum, or all the rest of that sum. `signs` go with `parts`."""

    number: int
    statement: Node
    parts: tuple[Node, ...]
    signs: tuple[int, ...]
    #: The switch goes around the statement, not around each part.
    whole: bool


def find_terms(tree: Node) -> list[Term]:
    found = blocks(tree)
    functions = found.pop("functions")
    found.pop("generated quantities", None)
    body = found.get("transformed parameters", []) + found.get("model", [])
    ranks = Ranks([statement for statements in found.values() for statement in statements], functions)
    units = [(body, ranks, _accumulators(body, ranks))]
    units += [([function], Ranks([function], functions), set()) for function in functions]

    terms: list[Term] = []
    for statements, ranks, accumulators in units:
        for node in (node for statement in statements for node in statement.walk()):
            # A function's own rejections belong to whichever term calls it.
            if node.data == "tilde" or (is_rejection(node) and statements is body):
                terms.append(Term(len(terms), node, (node,), (1,), True))
            for signed, whole in _split(node, ranks, accumulators):
                parts, signs = zip(*signed, strict=True)
                terms.append(Term(len(terms), node, parts, signs, whole))
    return terms


def with_switches(source: Source, tree: Node, terms: list[Term]) -> str:
    """Every token stays on its line, so that Stan's messages still identify it."""
    lines = list(source.tokens)
    for term in terms:
        switch = f"stanbf_on({term.number})"
        for node in [term.statement] if term.whole else term.parts:
            first, last = node.span
            before, after = (f"{{ if ({switch}) ", " }") if term.whole else (f"({switch} ? ", " : 0.0)")
            lines[first] = before + lines[first]
            lines[last] += after
    declaration = "int stanbf_on(int term);"
    if tree.children[0].data == "functions":
        lines[1] += f" {declaration}"
    else:
        lines[0] = f"functions {{ {declaration} }} {lines[0]}"
    return "\n".join(lines)


def is_rejection(node: Node) -> bool:
    return node.data == "effect" and node.children[0].data == "call" and node.children[0].children[0] == "reject"


def _split(node: Node, ranks: Ranks, accumulators: set[str]) -> Iterator[tuple[list[tuple[Node, int]], bool]]:
    name, operator, expression = _written(node)
    if expression is None or not (name in accumulators or (name, operator) in (("target", "+="), ("jacobian", "+="))):
        return
    summands = list(_summands(ungrouped(expression), -1 if operator == "-=" else 1))
    added = [(part, sign) for part, sign in summands if _name(part) not in accumulators and not is_zero(part)]
    densities = [[(part, sign)] for part, sign in added if _holds_density(part)]
    rest = [(part, sign) for part, sign in added if not _holds_density(part)]
    groups = [group for group in (*densities, rest) if group]
    plain = node.data == "assignment" and len(added) == len(summands)
    # A scalar added to a container counts once for each element, so such a sum cannot be taken apart.
    if plain and (len(groups) == 1 or any(ranks(part) != 0 for part, _ in added)):
        yield added, True
    elif name in accumulators or all(ranks(part) == 0 for part, _ in summands):
        yield from ((group, False) for group in groups)
    else:
        yield summands, True


def _accumulators(body: list[Node], ranks: Ranks) -> set[str]:
    """Reals, like brms's `lprior`, that are only added to and then added to the target once."""
    found = set()
    nodes = [node for statement in body for node in statement.walk()]
    for statements in [body, *(subtrees(node) for node in nodes if node.data == "scope")]:
        for name, declared, _ in declarations(statements):
            if declared.children[0] != "real" or declared.children[1].children:
                continue
            inside = [node for statement in statements for node in statement.walk()]
            writes = [node for node in inside if node.data == "assignment" and _written(node)[0] == name]
            resets = [node for node in writes if _written(node)[1] not in ("+=", "-=")]
            reads = [node for node in statements if _adds_to_target(node, name, ranks)]
            mentions = sum(_name(node) == name for node in inside)
            alone = sum(node.data == "declarator" and node.children[0] == name for node in nodes) == 1
            started = all(
                node is writes[0] and _written(node)[1] == "=" and any(node is own for own in statements)
                for node in resets
            )
            in_order = started and all(write.span < read.span for write in writes for read in reads)
            if alone and in_order and len(reads) == 1 and mentions == len(writes) + 1:
                found.add(name)
    return found


def _adds_to_target(node: Node, name: str, ranks: Ranks) -> bool:
    written, _, expression = _written(node)
    summands = list(_summands(ungrouped(expression), 1)) if written == "target" and expression else []
    return all(ranks(part) == 0 for part, _ in summands) and (name, 1) in [(_name(p), s) for p, s in summands]


def _written(node: Node) -> tuple[str | None, str, Node | None]:
    """The plain name that an assignment or an initial value writes to, the operator, and the value."""
    if node.data == "assignment":
        return _name(node.children[0]), node.children[1].children[0], node.children[2]
    if node.data == "declarator" and len(node.children) == 2:
        return node.children[0], "=", node.children[1]
    return None, "", None


def _summands(node: Node, sign: int) -> Iterator[tuple[Node, int]]:
    if node.data == "sum":
        for operator, part in zip(("+", *node.children[1::2]), node.children[::2], strict=True):
            yield part, -sign if operator == "-" else sign
    else:
        yield node, sign


def _name(node: Node) -> str | None:
    return str(node.children[0]) if node.data == "name" else None


def _holds_density(node: Node) -> bool:
    return any((density := density_of(call.children[0])) and not density[1] for call in node.find_data("call"))
