"""The columns of each term. No column depends on the names or the order of a factor's levels, beyond a rotation.

A factor has sum-to-zero contrasts where the formula also has the term without it, and otherwise an indicator for each
level, as in R. The contrasts are orthogonal, and are scaled so that a coefficient is as large as the difference between
two levels. A measurement is centred wherever that leaves the model as it is.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product

import numpy as np
from scipy import linalg

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.formulas.distributions import as_number, rounded_to
from stanbf.formulas.rows import Labels
from stanbf.formulas.syntax import Effects, Term, name_of
from stanbf.formulas.variables import Variable

MAX_COLUMNS, MAX_VALUES = 300, 20_000_000
# A column is collinear if others leave less than this share of its length.
_COLLINEAR = 1e-9


@dataclass(frozen=True)
class Measurement:
    """One with two values is like a factor: its `centre` is half way between them, however often each occurs."""

    values: Array
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Array) -> "Measurement":
        """The centre is rounded, so that it can be printed."""
        low, high = float(values.min()), float(values.max())
        is_a_pair = bool(np.isin(values, (low, high)).all())
        centre, spread = ((low + high) / 2, (high - low) / 2) if is_a_pair else (values.mean(), values.std(ddof=1))
        return cls(values, rounded_to(centre, spread), float(spread))


Predictors = Mapping[Variable, Measurement | Labels]


@dataclass(frozen=True)
class Block:
    """The columns of one variable within a term, or of the whole term.

    Attributes:
        columns: (row, column).
        unit: A coefficient of this size is an effect of 1 on a standardised predictor.
        effects: Maps the coefficients to effects that mean something to a reader, (effect, column).
        names: What those effects are called.
        at_zero: The columns where every measurement is 0, averaged over the levels of the factors, (column,).
        at_centre: The same where every measurement is at its centre.
        text: How the columns were made, for a comment.
    """

    columns: Array
    unit: float
    effects: Array
    names: tuple[str, ...]
    at_zero: Array
    at_centre: Array
    text: str

    @property
    def width(self) -> int:
        """How many columns it has."""
        return int(self.columns.shape[1])

    def times(self, other: "Block") -> "Block":
        """The interaction of the two."""
        return Block(
            linalg.khatri_rao(self.columns.T, other.columns.T).T,
            self.unit * other.unit,
            np.kron(self.effects, other.effects),
            tuple(map(":".join, product(self.names, other.names))),
            np.kron(self.at_zero, other.at_zero),
            np.kron(self.at_centre, other.at_centre),
            f"{self.text}, times {other.text}",
        )


@dataclass(frozen=True)
class Coding:
    """How a sum of terms becomes columns.

    Attributes:
        indicators: For each term, those of its factors that get a column for each level.
        borrowed: The terms that hold some lower term too, on which the coding of a later one rests.
        centred: The measurements that are centred.
    """

    effects: Effects
    predictors: Predictors
    indicators: dict[Term, frozenset[Variable]]
    borrowed: frozenset[Term]
    centred: frozenset[Variable]

    @classmethod
    def of(cls, effects: Effects, predictors: Predictors, uncentred: Collection[Variable] = ()) -> "Coding":
        """The `uncentred` measurements keep their own zero."""
        written = set(map(frozenset, [*effects.terms, *([()] if effects.has_intercept else [])]))
        holders: dict[frozenset[Variable], Term] = {}
        indicators, borrowed = {}, set()
        for term in effects.terms:
            margins = {each: frozenset(term) - {each} for each in term if isinstance(predictors[each], Labels)}
            borrowed |= {holders[margin] for margin in margins.values() if margin in holders and margin not in written}
            indicators[term] = frozenset(each for each in margins if margins[each] not in {*written, *holders})
            for some in (some for size in range(len(margins)) for some in combinations(indicators[term], size + 1)):
                holders.setdefault(frozenset(term).difference(some), term)
        numeric = {each for term in effects.terms for each in term if isinstance(predictors[each], Measurement)}
        stuck = {
            each for term in effects.terms for each in term if frozenset(term) - {each} not in {*written, *holders}
        }
        return cls(effects, predictors, indicators, frozenset(borrowed), frozenset(numeric - stuck - set(uncentred)))

    @property
    def holder_of_the_intercept(self) -> Term | None:
        """In a formula such as `0 + group`, the term whose indicators add up to the intercept."""
        whole = (term for term in self.effects.terms if self.indicators[term] == set(term))
        return None if self.effects.has_intercept else next(whole, None)

    def blocks(self, *, by_level: bool = False) -> dict[Term, Block]:
        """Those of each term. With `by_level`, a factor of over two levels has a centred indicator for each."""
        _require_size(self.effects.terms, self.predictors)
        return {
            term: reduce(Block.times, (self._block(variable, term, by_level) for variable in term))
            for term in self.effects.terms
        }

    def conditions(self, term: Term) -> Iterator[str]:
        """Where a term's coefficient holds, given the interactions that it is part of."""
        for variable in self._interacting_with(term):
            found = self.predictors[variable]
            if isinstance(found, Labels):
                yield f"averaged over {variable.name}"
            else:
                yield f"at {variable.name} = {as_number(found.centre if variable in self.centred else 0)}"

    def is_at_zero(self, term: Term) -> bool:
        """Whether it holds where some measurement is 0, and that is not its centre."""
        uncentred = (self.predictors[each] for each in self._interacting_with(term) if each not in self.centred)
        return any(isinstance(each, Measurement) and each.centre for each in uncentred)

    def _interacting_with(self, term: Term) -> list[Variable]:
        is_the_intercept = term == self.holder_of_the_intercept
        above = [other for other in self.effects.terms if is_the_intercept or set(term) < set(other)]
        return list(dict.fromkeys(each for other in above for each in other if each not in term))

    def _block(self, variable: Variable, term: Term, by_level: bool) -> Block:
        found = self.predictors[variable]
        if isinstance(found, Labels):
            return _of_a_factor(found, has_indicators=variable in self.indicators[term], by_level=by_level)
        zero = found.centre if variable in self.centred else 0.0
        has_its_margin = any(set(other) == set(term) - {variable} for other in self.effects.terms) or (
            len(term) == 1 and self.effects.has_intercept
        )
        # Without the term below it, a slope has to reach the data from zero.
        spread = found.spread if has_its_margin or variable in self.centred else math.hypot(found.spread, found.centre)
        if not spread:
            raise InputError(f"`{variable.name}` is the same in every row that is used. Leave it out.")
        text, ends = centred_name(variable.name, zero), (np.array([-zero]), np.array([found.centre - zero]))
        return Block(
            (found.values - zero)[:, None], 1 / (math.sqrt(2) * spread), np.eye(1), (variable.name,), *ends, text
        )


def centred_name(name: str, zero: float) -> str:
    """Such as `(age - 40)`."""
    return f"({name} {'-' if zero > 0 else '+'} {as_number(abs(zero))})" if zero else name


def _of_a_factor(factor: Labels, *, has_indicators: bool, by_level: bool) -> Block:
    labels, count = factor.labels, len(factor.labels)
    if count == 1:
        raise InputError(f"`{factor.name}` is the same ({labels[0]}) in every row that is used. Leave it out.")
    names, effects, unit = tuple(f"{factor.name}[{label}]" for label in labels), np.eye(count), 1.0
    if has_indicators:
        code, text = np.eye(count), f"an indicator of each {factor.name}"
    elif count == 2:
        code, text = np.array([[-0.5], [0.5]]), f"{factor.name} (-0.5 for {labels[0]} and 0.5 for {labels[1]})"
        names, effects, unit = (f"{factor.name}[{labels[1]} - {labels[0]}]",), np.eye(1), math.sqrt(2)
    elif by_level:
        code, text = np.eye(count) - 1 / count, f"an indicator of {factor.name}, less 1/{count}"
    else:
        code, text = linalg.helmert(count).T / math.sqrt(2), f"orthogonal contrasts of {factor.name}"
        effects, unit = code, math.sqrt(2)
    average = code.mean(axis=0) * has_indicators
    return Block(code[factor.codes], unit, effects, names, average, average, text)


def _require_size(terms: Sequence[Term], predictors: Predictors) -> None:
    factors = [each for term in terms for variable in term if isinstance(each := predictors[variable], Labels)]
    widths = [math.prod(max(len(getattr(predictors[each], "labels", ())) - 1, 1) for each in term) for term in terms]
    rows = max(
        (len(each.codes if isinstance(each, Labels) else each.values) for each in predictors.values()), default=0
    )
    if sum(widths) > MAX_COLUMNS:
        widest = max(factors, key=lambda each: len(each.labels))
        raise InputError(
            f"the formula has {sum(widths):,} coefficients, above the limit of {MAX_COLUMNS}. `{widest.name}` has "
            f"{len(widest.labels):,} labels. If they are subjects or items, write `(1 | {widest.name})`."
        )
    if rows * sum(widths) > MAX_VALUES:
        raise InputError(f"{rows:,} rows of {sum(widths):,} coefficients are above the limit of {MAX_VALUES:,} values.")


def first_collinear(columns: Mapping[str, Array]) -> tuple[str, list[str]] | None:
    """The first name whose columns, (row, column), depend on earlier ones, and the names of those."""
    owners = [name for name, own in columns.items() for _ in range(own.shape[1])]
    matrix = np.hstack(list(columns.values()))
    root = np.asarray(np.linalg.qr(matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300), mode="r"))
    for place, owner in enumerate(owners):
        if place >= len(root) or abs(root[place, place]) < _COLLINEAR:
            weights = np.abs(np.linalg.solve(root[:place, :place], root[:place, place])) if place else np.zeros(1)
            return owner, list(dict.fromkeys(owners[each] for each in np.flatnonzero(weights > 1e-6 * weights.max())))
    return None


def require_full_rank(blocks: Mapping[Term, Block], rows: int, *, has_intercept: bool) -> dict[str, Array]:
    """The columns by the names of their terms, the intercept's among them."""
    columns = {"Intercept": np.ones((rows, 1))} if has_intercept else {}
    for term, block in blocks.items():
        columns[name_of(term)] = block.columns - (
            block.columns.mean(axis=0) if has_intercept and block.width == 1 else 0
        )
    if (count := sum(each.shape[1] for each in columns.values())) > rows:
        raise InputError(
            f"the design is rank-deficient: it has {count:,} coefficients, and only {rows:,} complete rows."
        )
    if columns and (found := first_collinear(columns)):
        name, sources = found
        others = ", ".join(f"`{each}`" for each in sources if each != name) or "each other"
        cause = "Some combination of its levels may have no rows, or it may lack a lower term. " if ":" in name else ""
        raise InputError(
            f"the design is rank-deficient: the columns of `{name}` are collinear with {others}. {cause}"
            "Leave one of these terms out."
        )
    return columns
