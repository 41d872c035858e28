"""A formula in lme4's notation. Formulaic parses it and expands its products, and is given no code to evaluate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultOperatorResolver
from formulaic.parser import types as nodes
from formulaic.parser.algos import tokenize, tokens_to_ast

from stanbf.core.errors import InputError
from stanbf.formulas.variables import Spelling, Variable, column_named, only_in_brms, parse_call

MAX_LENGTH, MAX_TERMS = 2000, 200
#: A product of variables. The intercept is the empty one.
Term: TypeAlias = tuple[Variable, ...]
_BARS = ("|", "||")
_EXAMPLE = "Write it like `y ~ a * b + (1 + a | group)`, with backticks around a name that has spaces."


def name_of(term: Term) -> str:
    """Such as `condition:load`."""
    return ":".join(variable.name for variable in term) or "Intercept"


@dataclass(frozen=True)
class Effects:
    """A sum of terms, those of lowest order first. `says_intercept` is whether a 0 or a 1 was written."""

    terms: tuple[Term, ...]
    has_intercept: bool
    says_intercept: bool


@dataclass(frozen=True)
class Grouping:
    """A term such as `(1 + x | g)`, whose effects vary `by` a group."""

    effects: Effects
    by: Term
    is_correlated: bool


@dataclass(frozen=True)
class RightSide:
    """All that follows the tilde."""

    fixed: Effects
    groupings: tuple[Grouping, ...]
    offsets: tuple[Variable, ...]

    @property
    def predictors(self) -> list[Variable]:
        """Those of the fixed and the group-level effects, once each."""
        sums = [self.fixed, *(grouping.effects for grouping in self.groupings)]
        return list(dict.fromkeys(variable for effects in sums for term in effects.terms for variable in term))

    @property
    def groups(self) -> list[Variable]:
        """Those that effects vary by, once each."""
        return list(dict.fromkeys(variable for grouping in self.groupings for variable in grouping.by))


@dataclass(frozen=True)
class Syntax:
    """A whole formula. `trials` is for an outcome such as `successes | trials(n)`."""

    outcome: Variable
    trials: Variable | None
    right: RightSide

    @property
    def columns(self) -> list[str]:
        """All those of the table that it names, the outcome first."""
        variables = [self.outcome, self.trials, *self.right.predictors, *self.right.groups, *self.right.offsets]
        return list(dict.fromkeys(column for variable in variables if variable for column in variable.columns))


def parse_formula(text: str, spelling: Spelling = str) -> Syntax:
    """Raises InputError if it cannot be read.

    Examples:
        >>> right = parse_formula("y ~ a * log(x) + (1 | school / class)").right
        >>> [name_of(term) for term in right.fixed.terms], [name_of(each.by) for each in right.groupings]
        (['a', 'log(x)', 'a:log(x)'], ['school', 'school:class'])
    """
    reader = _Reader(text, spelling)
    tree = reader.tree()
    if _symbol(tree) != "~" or len(tree.args) != 2:
        raise InputError(f"the formula `{text}` needs an outcome, a tilde and then its terms. {_EXAMPLE}")
    left, right = tree.args
    sides = left.args if _symbol(left) == "|" else [left]
    if not all(isinstance(side, nodes.Token) and side.token in reader.variables for side in sides):
        raise InputError(
            f"the outcome of `{text}` must be one column or one transform, such as `log(y)` or `I(a - b)`."
        )
    outcome, *rest = (reader.variables[side.token] for side in sides)
    if outcome.wrapper in ("offset", "trials") or any(each.wrapper != "trials" for each in rest):
        raise InputError("only `trials(n)` can follow the outcome, as in `successes | trials(n) ~ x`.")
    return Syntax(outcome, next(iter(rest), None), reader.right_side(right))


def parse_terms(text: str, spelling: Spelling = str) -> RightSide:
    """Some terms alone, by which an option names them."""
    reader = _Reader(text, spelling)
    return reader.right_side(reader.tree())


class _WithBars(DefaultOperatorResolver):  # type: ignore[misc]
    """Formulaic's operators, with lme4's two bars in place of its own."""

    @property
    def operators(self) -> list[Any]:
        bars = [nodes.Operator(bar, arity=2, precedence=-50, associativity="left") for bar in _BARS]
        return [*(each for each in super().operators if each.symbol != "|"), *bars]


def _symbol(node: Any) -> str:
    return str(node.operator.symbol) if isinstance(node, nodes.ASTNode) else ""


def _sum_of(*names: str) -> Any:
    return nodes.OrderedSet(nodes.Term([nodes.Factor(name)]) for name in names)


@dataclass(frozen=True)
class _Reader:
    """Formulaic knows each variable and each grouping only by a name, which is its key here."""

    text: str
    spelling: Spelling
    variables: dict[str, Variable] = field(default_factory=dict)
    groupings: dict[str, Grouping] = field(default_factory=dict)

    def tree(self) -> Any:
        if len(self.text) > MAX_LENGTH:
            raise InputError(f"a formula may have up to {MAX_LENGTH:,} characters, not {len(self.text):,}.")
        try:
            tokens = list(map(self._named, tokenize(self.text)))
            if not (tree := tokens_to_ast(tokens, _WithBars())):
                raise InputError(f"the formula is empty. {_EXAMPLE}")
        except (FormulaicError, RecursionError) as error:
            reason = (
                str(error).splitlines()[0].rstrip(".") if isinstance(error, FormulaicError) else "It nests too deeply"
            )
            reason = reason.replace("insuffient", "too few").replace("context marker", "bracket")
            raise InputError(f"cannot read `{self.text}`. {reason}. {_EXAMPLE}") from None
        bars = [token for token in tokens if token.kind is nodes.Token.Kind.OPERATOR and "|" in token.token]
        if _symbol(tree) == "~" and bars and _symbol(tree.args[-1]) in _BARS and not self.text.rstrip().endswith(")"):
            raise InputError("a group-level term needs its parentheses, as in `y ~ x + (1 | group)`.")
        return tree

    def _named(self, token: Any) -> Any:
        kinds = nodes.Token.Kind
        if token.kind is kinds.VALUE and token.token == ".":
            raise InputError("a formula cannot use `.` for all the other columns. Name each one.")
        if token.kind not in (kinds.NAME, kinds.PYTHON):
            return token
        is_a_call = token.kind is kinds.PYTHON
        variable = parse_call(token.token, self.spelling) if is_a_call else column_named(self.spelling(token.token))
        self.variables[variable.text] = variable
        return nodes.Token(variable.text, kind="name", source=token.source, source_start=token.source_start)

    def right_side(self, tree: Any) -> RightSide:
        try:
            products = self._expanded(tree)
        except RecursionError:
            raise InputError(f"`{self.text}` nests its terms too deeply.") from None
        alone = [each.factors[0].expr for each in products if len(each.factors) == 1]
        groupings = [name for name in alone if name in self.groupings]
        offsets = [name for name in alone if name in self.variables and self.variables[name].wrapper == "offset"]
        return RightSide(
            self._effects(products - _sum_of(*groupings, *offsets)),
            tuple(map(self.groupings.__getitem__, groupings)),
            tuple(map(self.variables.__getitem__, offsets)),
        )

    def _expanded(self, node: Any) -> Any:
        """The products that a part of the formula stands for. A 0 among them takes the intercept away."""
        if not (symbol := _symbol(node)):
            return _sum_of(node.token)
        if symbol == "~":
            raise InputError(f"`{self.text}` has a tilde too many.")
        parts = list(map(self._expanded, node.args))
        if symbol in _BARS:
            return _sum_of(*self._grouped(*parts, is_correlated=symbol == "|"))
        if symbol in ("^", "**"):
            return self._power(parts[0], node.args[1])
        found = node.operator.to_terms(*parts) if all(parts) or symbol in "+-" else _sum_of()
        if symbol == "-" and _sum_of("1") <= parts[-1]:
            found |= _sum_of("0")
        return _within_the_limit(found)

    def _power(self, terms: Any, power: Any) -> Any:
        """All the interactions up to that order."""
        if _symbol(power) or not power.token.isdecimal() or not int(power.token):
            raise InputError("in a formula, ^ needs a whole number after it, as in `(a + b + c)^2`.")
        if len(terms) == 1 and int(power.token) > 1:
            raise InputError(f"in a formula, ^ crosses terms. For a power of a number, write `I(x^{power.token})`.")
        found = terms
        for _ in range(min(int(power.token), len(terms)) - 1):
            found = _within_the_limit(found | nodes.OrderedSet(a * b for a in found for b in terms))
        return found

    def _grouped(self, effects: Any, groups: Any, *, is_correlated: bool) -> Iterator[str]:
        if any(factor.expr in self.groupings for each in (*effects, *groups) for factor in each.factors):
            raise only_in_brms("A group-level term within another, such as `(1 | ID | group)`,")
        own, by = self._effects(effects), self._effects(groups)
        if by.says_intercept or not by.terms or not (own.terms or own.has_intercept):
            raise InputError("a group-level term needs its effects, a bar and then a column, as in `(1 + x | group)`.")
        for term in by.terms:
            self.groupings[name := f"({len(self.groupings)}"] = Grouping(own, term, is_correlated)
            yield name

    def _effects(self, products: Iterable[Any]) -> Effects:
        names = [[factor.expr for factor in each.factors] for each in products]
        if ["0"] in names and ["1"] in names:
            raise InputError(f"`{self.text}` both adds the intercept and takes it away.")
        terms = [tuple(self._predictor(name) for name in each if name != "1") for each in names if each != ["0"]]
        distinct = {frozenset(term): term for term in reversed(terms) if term}
        in_order = sorted(distinct.values(), key=lambda term: (len(term), terms.index(term)))
        return Effects(tuple(in_order), ["0"] not in names, ["0"] in names or ["1"] in names)

    def _predictor(self, name: str) -> Variable:
        if name in self.groupings:
            raise InputError("a group-level term such as `(1 | group)` cannot be part of an interaction.")
        if not (variable := self.variables.get(name)) or not variable.columns:
            raise InputError(f"`{name}` in the formula is no column. For arithmetic, use `I()`, as in `I(2 * x)`.")
        if variable.wrapper in ("offset", "trials", "cbind"):
            raise InputError(f"`{variable.text}` cannot be a predictor, or be part of one.")
        return variable


def _within_the_limit(terms: Any) -> Any:
    if len(terms) > MAX_TERMS:
        raise InputError(f"the formula has more terms than the limit of {MAX_TERMS}.")
    return terms
