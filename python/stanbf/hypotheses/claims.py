"""Parsing a hypothesis, such as `m[1] < m[2] < m[3]`. The text is never run, and never reaches a compiler."""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from lark import Token, Transformer, UnexpectedInput
from lark.exceptions import VisitError

from stanbf.core.errors import InputError
from stanbf.core.wording import abridged
from stanbf.hypotheses.expression import FUNCTIONS, SUMMARIES, Expression
from stanbf.language.grammar import parser_of

MAX_LENGTH = 2000
MAX_COMPARISONS = 100
_GRAMMAR = r"""
?start: either
?either: both (("|" | "||" | "or") both)*
?both: claim (("&" | "&&" | "and") claim)*
?claim: chain | "(" either ")"
chain: sum (RELATION sum)+
!?sum: product | sum ("+" | "-") product -> binary
!?product: signed | product ("*" | "/") signed -> binary
?signed: power | "-" signed -> negative | "+" signed
!?power: atom | atom "^" signed -> binary
?atom: NUMBER -> number | NAME ("[" index ("," index)* "]")* -> variable | NAME "(" sum ")" -> call | "(" sum ")"
index: WHOLE | [WHOLE] ":" [WHOLE]
RELATION: /<=?|>=?|==?/
NAME: /[A-Za-z]\w*(\.\w+)*/
NUMBER: /(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?/
WHOLE: /\d+/
%ignore /\s+/
"""
_AS_TYPED = str.maketrans({"\u2264": "<", "\u2265": ">", "\u2212": "-", "\u2013": "-"})
_EXAMPLES = "Write it like `b[2] = 0`, `b[1] > 0`, `abs(b[3]) < 0.1` or `m[1] < m[2] < m[3]`."
_HINTS = {
    "!=": "For a value that is not 0, test `= 0`, and read the Bayes factor the other way round.",
    "|": "Write an absolute value as `abs(b)`.",
    ",": "Write decimals with a point, and join claims with `&`.",
}


@dataclass(frozen=True)
class Relation:
    """A contrast against a number."""

    contrast: Expression
    relation: Literal["<", "=", ">"]
    value: float


@dataclass(frozen=True)
class Joined:
    """Claims of which all, or at least one, must hold."""

    needs_all: bool
    parts: tuple["Claim", ...]


Claim: TypeAlias = Relation | Joined
#: The elements of a vector, or one scalar.
_Values: TypeAlias = list[Expression]


def require_syntax(text: str, as_given: str = "") -> Any:
    """The parsed text, whose names have not been looked up yet. A message quotes it `as_given`."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a hypothesis may have up to {MAX_LENGTH:,} characters, not {len(text):,}.")
    try:
        return parser_of(_GRAMMAR).parse(text.translate(_AS_TYPED))
    except UnexpectedInput as error:
        is_cut_short = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = text[error.pos_in_stream :]
        where = "it ends before its comparison does" if is_cut_short else f"`{rest}` is unexpected"
        hint = next((hint for sign, hint in _HINTS.items() if rest.startswith(sign)), _EXAMPLES)
        raise InputError(f"cannot read the hypothesis `{as_given or text}`: {where}. {hint}") from None


def parse_claim(text: str, columns: Sequence[str]) -> Claim:
    """A hypothesis about a program that has these values.

    Examples:
        >>> [str(each.contrast) for each in comparisons_in(parse_claim("m[1] < m[2] < 3", ["m[1]", "m[2]"]))]
        ['m[1] - m[2]', 'm[2]']
    """
    try:
        claim: Claim = _Builder(columns).transform(require_syntax(text))
    except RecursionError:
        raise InputError("a hypothesis nests its expressions too deeply.") from None
    except VisitError as error:
        reason = error.orig_exc if isinstance(error.orig_exc, InputError) else "it nests its expressions too deeply."
        raise InputError(f"in the hypothesis `{text}`, {reason}") from None
    if (count := len(comparisons_in(claim))) > MAX_COMPARISONS:
        raise InputError(f"`{text}` makes {count:,} comparisons, above the limit of {MAX_COMPARISONS}.")
    return claim


def comparisons_in(claim: Claim) -> list[Relation]:
    """In the order written."""
    return [claim] if isinstance(claim, Relation) else [each for part in claim.parts for each in comparisons_in(part)]


class _Builder(Transformer[Token, Any]):
    """Each method turns one rule of the grammar into values or into a claim."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__()
        self._elements: dict[str, dict[tuple[int, ...], str]] = {}
        for column in columns:
            name, _, indices = column.partition("[")
            place = tuple(int(index) for index in indices.partition("]")[0].split(",") if index)
            self._elements.setdefault(name + indices.partition("]")[2], {})[place] = column

    def either(self, parts: list[Claim]) -> Claim:
        return Joined(False, tuple(parts))

    def both(self, parts: list[Claim]) -> Claim:
        return Joined(True, tuple(parts))

    def chain(self, parts: list[Any]) -> Claim:
        links = zip(parts[:-2:2], parts[1::2], parts[2::2], strict=True)
        return self.both([_compared(a, sign[0], b) for left, sign, right in links for a, b in _paired(left, right)])

    def binary(self, parts: list[Any]) -> _Values:
        return [Expression.of(str(parts[1]), *pair) for pair in _paired(parts[0], parts[2])]

    def negative(self, parts: list[_Values]) -> _Values:
        return [Expression.of("negative", each) for each in parts[0]]

    def number(self, parts: list[Token]) -> _Values:
        return [Expression(number=float(parts[0]))]

    def call(self, parts: list[Any]) -> _Values:
        name, values = str(parts[0]), parts[1]
        if name not in FUNCTIONS | SUMMARIES:
            raise InputError(f"`{name}` is not one of the functions {', '.join(FUNCTIONS | SUMMARIES)}.")
        return [Expression.of(name, *values)] if name in SUMMARIES else [Expression.of(name, each) for each in values]

    def index(self, parts: list[Token | None]) -> tuple[int | None, int | None]:
        first, last = (None if end is None else int(end) for end in (parts[0], parts[-1]))
        return first, last

    def variable(self, parts: list[Any]) -> _Values:
        name, ranges = str(parts[0]), parts[1:]
        if not (elements := self._elements.get(name)):
            raise InputError(_unknown(name, self._elements))
        sizes = max(elements)
        is_inside = (
            1 <= (1 if a is None else a) <= (size if b is None else b) <= size
            for (a, b), size in zip(ranges, sizes, strict=False)
        )
        if len(ranges) > len(sizes) or not all(is_inside):
            extent = f"runs from {elements[min(elements)]} to {elements[sizes]}" if sizes else "is one number"
            raise InputError(f"an index of `{name}` is out of range: it {extent}.")
        return [
            Expression(column=column)
            for place, column in sorted(elements.items())
            if all((a or 1) <= index <= (b or index) for (a, b), index in zip(ranges, place, strict=False))
        ]


def _unknown(name: str, elements: Mapping[str, object]) -> str:
    close = [each for each in elements if each.lower() == name.lower()] or difflib.get_close_matches(name, elements, 1)
    listed = abridged(list(elements), 12, ", ...")
    hint = f"Is `{close[0]}` meant?" if close else f"It has {listed or 'none'}."
    return f"`{name}` is not a parameter of the program, or a value computed from them. {hint}"


def _paired(left: _Values, right: _Values) -> list[tuple[Expression, Expression]]:
    """Element by element. A scalar goes with each element of a vector."""
    if len(left) != len(right) and min(len(left), len(right)) > 1:
        raise InputError(f"{len(left)} values are set against {len(right)}.")
    return [(left[place % len(left)], right[place % len(right)]) for place in range(max(len(left), len(right)))]


def _compared(left: Expression, relation: Any, right: Expression) -> Claim:
    """As a contrast against a number. Absolute values, extremes and products are split into monotonic cases."""
    flipped = {"<": ">", "=": "=", ">": "<"}[relation]
    if any(side.number is not None and not math.isfinite(side.number) for side in (left, right)):
        raise InputError("a number is not finite.")
    if not left.columns:
        if not right.columns:
            raise InputError("two numbers are compared. One side must name a parameter.")
        return _compared(right, flipped, left)
    if left.operation == "abs" and relation != "=":
        upper = _compared(left.parts[0], relation, right)
        lower = _compared(left.parts[0], flipped, Expression.of("negative", right))
        return Joined(relation == "<", (upper, lower))
    if left.operation in ("min", "max") and relation != "=" and all(part.columns for part in left.parts):
        needs_all = (left.operation == "max") == (relation == "<")
        return Joined(needs_all, tuple(_compared(part, relation, right) for part in left.parts))
    if right.operation == "abs" and relation != "=":
        return _compared(right, flipped, left)
    if right.number == 0 and left.operation in ("*", "/") and relation != "=" and all(p.columns for p in left.parts):
        cases = (
            Joined(True, (_compared(left.parts[0], first, right), _compared(left.parts[1], second, right)))
            for first, second in ((">", relation), ("<", flipped))
        )
        return Joined(False, tuple(cases))
    if right.number is not None:
        return Relation(left, relation, right.number)
    if str(right) < str(left):
        return _compared(right, flipped, left)
    return Relation(Expression.of("-", left, right), relation, 0.0)
