"""The columns of each term. No column depends on the names or the order of a factor's levels, beyond a rotation.

A factor has sum-to-zero contrasts where the formula also has the term without it, and otherwise an indicator for each
level, as in R. The contrasts are orthogonal, and are scaled so that a coefficient is as large as the difference between
two levels. A measurement is centred wherever that leaves the model as it is, and so it is within its own powers.
"""

import math
from collections import Counter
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
        spanned: The terms that are written, and the lower ones that those hold.
        centred: The measurements that are centred.
        powers: The base and the exponent of each variable such as `I(x^2)` that has all its lower powers beside it.
    """

    effects: Effects
    predictors: Predictors
    indicators: dict[Term, frozenset[Variable]]
    borrowed: frozenset[Term]
    spanned: frozenset[frozenset[Variable]]
    centred: frozenset[Variable]
    powers: dict[Variable, tuple[Variable, int]]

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
        spanned = frozenset({*written, *holders})
        stuck = {each for term in effects.terms for each in term if frozenset(term) - {each} not in spanned}
        centred = frozenset(numeric - stuck - set(uncentred))
        return cls(effects, predictors, indicators, frozenset(borrowed), spanned, centred, _powers(numeric, written))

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
        for variable in self.interacting_with(term):
            found = self.predictors[variable]
            if isinstance(found, Labels):
                yield f"averaged over {variable.name}"
            else:
                yield f"at {variable.name} = {as_number(found.centre if variable in self.centred else 0)}"

    def is_at_zero(self, term: Term) -> bool:
        """Whether it holds where some measurement is 0, and that is not its centre."""
        uncentred = (self.predictors[each] for each in self.interacting_with(term) if each not in self.centred)
        return any(isinstance(each, Measurement) and each.centre for each in uncentred)

    def interacting_with(self, term: Term) -> list[Variable]:
        """The variables on whose zero a term's coefficient depends. A square is an interaction with itself."""
        own, others = self._exponents(term), map(self._exponents, self.effects.terms)
        above = [other for other in others if term == self.holder_of_the_intercept or own < other]
        return list(dict.fromkeys(each for other in above for each in other - own))

    def _exponents(self, term: Term) -> Counter[Variable]:
        return Counter(dict(self.powers.get(each, (each, 1)) for each in term))

    def _block(self, variable: Variable, term: Term, by_level: bool) -> Block:
        found = self.predictors[variable]
        if isinstance(found, Labels):
            return _of_a_factor(found, has_indicators=variable in self.indicators[term], by_level=by_level)
        base, exponent = self.powers.get(variable, (variable, 1))
        measured = self.predictors[base]
        assert isinstance(measured, Measurement)
        if exponent > 1:
            spread = float(np.std((measured.values - measured.centre) ** exponent, ddof=1)) or found.spread
        elif frozenset(term) - {variable} in self.spanned:
            spread = found.spread
        else:
            # Without the term below it, a slope has to reach the data from zero.
            spread = math.hypot(found.spread, found.centre)
        if not spread:
            raise InputError(f"`{variable.name}` is the same in every row that is used. Leave it out.")
        zero = measured.centre if base in self.centred else 0.0
        columns, at_zero, at_centre = (
            (np.asarray(each) - zero) ** exponent for each in (measured.values, [0], [measured.centre])
        )
        text = centred_name(base.name, zero) + (f"^{exponent}" if exponent > 1 else "")
        return Block(
            columns[:, None], 1 / (math.sqrt(2) * spread), np.eye(1), (variable.name,), at_zero, at_centre, text
        )


def _powers(numeric: set[Variable], written: set[frozenset[Variable]]) -> dict[Variable, tuple[Variable, int]]:
    """Those for which a shift of the base only moves coefficients between terms."""
    found: dict[Variable, tuple[Variable, int]] = {}
    plain = sorted((each for each in numeric if not each.wrapper), key=lambda each: each.as_a_power[1])
    by_form = {each.as_a_power: each for each in plain}
    for variable in plain:
        inner, exponent = variable.as_a_power
        base, lower = by_form.get((inner, 1)), by_form.get((inner, exponent - 1))
        terms = [term - {variable} for term in written if variable in term]
        if not base or not lower or not (lower == base or lower in found):
            continue
        if all(rest | {lower} in written and all(each.as_a_power[0] != inner for each in rest) for rest in terms):
            found[variable] = base, exponent
    return found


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
        ways = "Some combination of its levels may have no rows, or it may need its lower terms (`a * b`) or `0 +`. "
        cause = ways if ":" in name else ""
        raise InputError(
            f"the design is rank-deficient: the columns of `{name}` are collinear with {others}. {cause}"
            "Leave one of these terms out."
        )
    return columns
