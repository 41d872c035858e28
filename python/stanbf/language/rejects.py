"""How a function goes on when a `reject` that it ends with is switched off, though it still owes a value."""

from collections.abc import Iterator
from dataclasses import dataclass

from stanbf.language.tree import Node


@dataclass(frozen=True)
class Alternative:
    """An `if` that chooses between a `reject` and a value. With the `reject` off, it takes the way to the value.

    So `if (x > 0) return log(x); else reject("...");` acts like `if (x <= 0) reject("..."); return log(x);`.
    """

    reject: Node
    condition: Node
    rejects_if_true: bool


def is_reject(statement: Node) -> bool:
    """Whether it is a `reject` statement. A `fatal_error` is not one, and is never switched off."""
    return statement.kind == "effect" and statement.parts[0].word == "reject"


def alternatives(last: Node) -> Iterator[Alternative]:
    """Those within a statement that ends a function."""
    if last.kind == "scope" and last.parts:
        yield from alternatives(last.parts[-1])
        before = [part for part in last.parts[:-1] if not _is_print(part)]
        if before and before[-1].kind == "branch":
            yield from _in_branch(before[-1], following=last.parts[-1])
    elif last.kind == "branch":
        yield from _in_branch(last)


def rejects_in_while_loops(statement: Node, in_while: bool = False) -> Iterator[Node]:
    """Those whose innermost loop is a `while`. Such a `reject` may be a limit on iterations, and the only way out."""
    if in_while and is_reject(statement):
        yield statement
    elif statement.kind in ("while_loop", "range_loop", "each_loop"):
        yield from rejects_in_while_loops(statement.parts[-1], statement.kind == "while_loop")
    elif statement.kind in ("scope", "branch"):
        for part in statement.parts:
            yield from rejects_in_while_loops(part, in_while)


def _in_branch(branch: Node, following: Node | None = None) -> Iterator[Alternative]:
    """A `reject` that is `following` the `if` counts as its last `else`."""
    condition, if_true, *if_false = branch.parts
    if following is None:
        for side in (if_true, *if_false):
            yield from alternatives(side)
    elif if_false:
        if if_false[0].kind == "branch":
            yield from _in_branch(if_false[0], following)
        return
    if (otherwise := if_false[0] if if_false else following) is None:
        return
    if (reject := _lone_reject(otherwise)) and _returns(if_true):
        yield Alternative(reject, condition, rejects_if_true=False)
    elif if_false and (reject := _lone_reject(if_true)) and _returns(otherwise):
        yield Alternative(reject, condition, rejects_if_true=True)


def _lone_reject(statement: Node) -> Node | None:
    """The `reject`, if the statement does nothing else that matters."""
    if statement.kind == "scope" and statement.parts and all(map(_is_print, statement.parts[:-1])):
        return _lone_reject(statement.parts[-1])
    return statement if is_reject(statement) else None


def _is_print(statement: Node) -> bool:
    return statement.kind == "effect" and statement.parts[0].word == "print"


def _returns(statement: Node) -> bool:
    return any(leave.parts for leave in statement.find("leave"))
