"""From a formula's rows and the stated priors to its model, with a default prior for each other parameter.

Every default is proper, and is scaled by the outcome's spread on the link, s. The difference between two levels of a
factor, or the change over two standard deviations of a measurement, is normal(0, s).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.formulas.design import (
    Block,
    Coding,
    Measurement,
    Predictors,
    centred_name,
    first_collinear,
    require_full_rank,
)
from stanbf.formulas.distributions import Distribution, as_number, rounded_to
from stanbf.formulas.identifiers import Identifiers
from stanbf.formulas.outcome import Outcome
from stanbf.formulas.regression import Column, FixedTerm, Group, GroupTerm, Parameter, Regression, Varying
from stanbf.formulas.rows import Labels, Rows
from stanbf.formulas.stated import Stated
from stanbf.formulas.syntax import Grouping, Term, name_of

MAX_VARYING = 20
_INTERCEPT_WIDTH = 2.5
_OF_EFFECTS, _OF_THE_LEVEL = "Rouder et al., 2009; Gelman, 2008", "Gelman et al., 2020"
# Under the first, 1 / sqrt(x) is half-normal(0, 1). Below one degree of freedom, ties can make a likelihood unbounded.
_PRECISION = Distribution("inv_gamma", (0.5, 0.5), 0), "Simpson et al., 2017"
_DEGREES_OF_FREEDOM = Distribution("gamma", (2, 0.1), 1), "Juárez & Steel, 2010"


def specify(formula: str, rows: Rows, outcome: Outcome, stated: Stated) -> Regression:
    """Raises InputError if the table cannot tell the terms apart, or a stated prior does not suit its parameter."""
    right, family = rows.syntax.right, outcome.family
    if family.support == "ordinal" and not right.fixed.has_intercept:
        raise InputError("the cutpoints of an ordinal outcome are its intercepts, so `0 +` cannot take them away.")
    for column in rows.columns.values() if stated.priors else ():
        if column.table.is_numeric(column.place) and not column.levels:
            column.table.require_no_unit(column.place)
    predictors = {
        each: rows.labels(each) if rows.has_labels(each) else Measurement.of(rows.numbers(each))
        for each in right.predictors
    }
    coding = _fixed_coding(rows, predictors, stated)
    blocks = coding.blocks()
    columns = require_full_rank(blocks, rows.count, has_intercept=right.fixed.has_intercept)
    _require_residuals(outcome, columns)
    about_zero = not (right.fixed.has_intercept or coding.holder_of_the_intercept)
    maker = _Maker(rows, outcome, predictors, stated, outcome.spread(about_zero=about_zero))
    # The family's own parameters keep their names, and then the user's outcome and terms do.
    others = tuple(maker.further(name, meaning) for name, meaning in family.parameters.items())
    intercept = maker.intercept(coding) if right.fixed.has_intercept else None
    labels = ", ".join(f"{n} for {label}" for n, label in enumerate(outcome.labels, family.support == "ordinal"))
    observed = maker.column(outcome.name, outcome.values, f"the outcome: {labels or outcome.name}")
    offsets = " + ".join(each.text for each in right.offsets)
    return Regression(
        formula=formula,
        outcome=outcome,
        observed=observed,
        intercept=intercept,
        fixed=tuple(maker.fixed(coding, term, block, intercept) for term, block in blocks.items()),
        group_terms=tuple(map(maker.group_term, right.groupings)),
        trials=None if outcome.trials is None else maker.column("trials", outcome.trials, "the trials in each row"),
        offset=None if outcome.offset is None else maker.column("fixed_offset", outcome.offset, offsets),
        others=others,
        untestable=dict(_untestable(coding, stated)),
    )


def _fixed_coding(rows: Rows, predictors: Predictors, stated: Stated) -> Coding:
    """A stated prior is for the coefficient where the measurements that interact with it are 0, so those keep that."""
    centred = Coding.of(effects := rows.syntax.right.fixed, predictors)
    below = [term for term in effects.terms if stated.find("b", term)]
    return Coding.of(effects, predictors, {each for term in below for each in centred.interacting_with(term)})


def _require_residuals(outcome: Outcome, columns: dict[str, Array]) -> None:
    if not outcome.family.is_continuous or len(outcome.values) <= sum(each.shape[1] for each in columns.values()):
        return
    values = outcome.on_the_link - (outcome.on_the_link.mean() if "Intercept" in columns else 0)
    if found := first_collinear(columns | {"": values[:, None]}):
        raise InputError(
            f"`{outcome.name}` is a perfect function of {', '.join(f'`{each}`' for each in found[1])}, so the Bayes "
            "factor has no bound. Leave out any predictor that the outcome was computed from."
        )


def _untestable(coding: Coding, stated: Stated) -> Iterator[tuple[Term, str]]:
    at_the_mean = "its default prior is centred on the data, so state one with " + str(Option("prior"))
    if not stated.find("Intercept"):
        yield (), at_the_mean
    if (holder := coding.holder_of_the_intercept) and not stated.find("b", holder):
        yield holder, f"it holds the intercept. To test its differences, leave out `0 +`. To test it all, {at_the_mean}"
    for term in coding.borrowed:
        yield (
            term,
            "it holds a lower term that another one needs. Add that lower term, or the intercept, to the formula",
        )


@dataclass(frozen=True)
class _Maker:
    """Makes the parts of one model. Its collections grow. `spread` is s."""

    rows: Rows
    outcome: Outcome
    predictors: Predictors
    stated: Stated
    spread: float
    identifiers: Identifiers = field(default_factory=Identifiers)
    columns: list[Column] = field(default_factory=list)
    groups: dict[frozenset[str], Group] = field(default_factory=dict)
    varying: set[tuple[str, frozenset[str]]] = field(default_factory=set)

    def column(self, name: str, values: Array, text: str) -> Column:
        return Column(self.identifiers.new(name), values, text)

    def predictor(self, name: str, values: Array, text: str) -> Column:
        """A column that a fixed and a group-level effect share is given once."""
        if not (same := [each for each in self.columns if each.text == text and each.values.ndim == values.ndim == 1]):
            self.columns.append(self.column(f"X_{name}", values, text))
        return same[0] if same else self.columns[-1]

    def parameter(
        self, name: str, meaning: str, stated: Distribution | None, default: Distribution, source: str, stem: str = ""
    ) -> Parameter:
        """A stated prior is confined to the parameter's range, which the default's `least` gives."""
        prior = replace(stated, least=max(stated.least, default.least)) if stated else default
        if prior.name == "uniform" and prior.limits[0] < prior.limits[1]:
            prior = replace(prior, arguments=prior.limits)
        if prior.name != "lkj" and prior.limits[0] >= prior.limits[1]:
            raise InputError(f"`{name}` must be above {as_number(default.least)}, where {stated} has no mass.")
        return Parameter(name, self.identifiers.new(stem or name), meaning, prior, "" if stated else source)

    def further(self, name: str, meaning: str) -> Parameter:
        """One of the family's own."""
        of_sigma = Distribution("exponential", (rounded_to(1 / self.spread, 1 / self.spread),), 0), _OF_THE_LEVEL
        default, source = {"sigma": of_sigma, "nu": _DEGREES_OF_FREEDOM}.get(name, _PRECISION)
        return self.parameter(name, meaning, self.stated.find(name), default, source)

    @property
    def level(self) -> Distribution:
        """The default for the outcome's general level."""
        width = _INTERCEPT_WIDTH * (self.spread if self.outcome.family.is_continuous else 1)
        return Distribution("normal", (rounded_to(self.outcome.centre, width), rounded_to(width, width)))

    def intercept(self, coding: Coding) -> Parameter:
        stated, is_ordinal = self.stated.find("Intercept"), self.outcome.family.support == "ordinal"
        numeric = [self.predictors[each] for term in coding.effects.terms for each in term]
        is_centred = not stated and any(isinstance(each, Measurement) and each.centre for each in numeric)
        where = "at the centre of the predictors" if is_centred else "where each predictor is 0" if numeric else ""
        if is_ordinal:
            if stated and stated.limits != (-math.inf, math.inf):
                raise InputError(f"the cutpoints can have any values, so their prior cannot be {stated}.")
            found = self.parameter(
                "cutpoints", f"between the categories {where}".strip(), stated, self.level, _OF_THE_LEVEL
            )
            return replace(found, size=len(self.outcome.labels) - 1)
        name = "centred_Intercept" if is_centred else "Intercept"
        if is_centred:
            # The program gives the intercept at 0 under this name, so no term may take it.
            self.identifiers.new("Intercept")
        found = self.parameter(name, f"the linear predictor {where}".strip(), stated, self.level, _OF_THE_LEVEL)
        return replace(found, typical=(self.level.arguments[0], self.spread))

    def _default_scale(self, block: Block) -> float:
        scale = self.spread * block.unit / math.sqrt(2)
        return rounded_to(scale, scale)

    def fixed(self, coding: Coding, term: Term, block: Block, intercept: Parameter | None) -> FixedTerm:
        stated, scale, name = self.stated.find("b", term), self._default_scale(block), name_of(term)
        is_holder, has_contrasts = term == coding.holder_of_the_intercept, len(block.effects) > block.width
        if stated:
            self._require_symmetry(term, stated, coding, has_contrasts)
        default, source = (
            (self.level, _OF_THE_LEVEL) if is_holder else (Distribution("normal", (0, scale)), _OF_EFFECTS)
        )
        conditions = tuple(coding.conditions(term))
        meaning = ", ".join([self._meaning(term, coding, has_contrasts), *conditions])
        coefficient = replace(
            self.parameter(name, meaning, stated, default, source),
            size=block.width if block.width > 1 else 0,
            is_spherical=has_contrasts,
            typical=(default.arguments[0], scale),
        )
        shift = 0 * block.at_zero if not intercept else block.at_centre if intercept.source else block.at_zero
        values, text = block.columns - shift, block.text
        is_a_slope = len(term) == 1 and term[0] not in coding.powers
        if is_a_slope and isinstance(found := self.predictors[term[0]], Measurement) and intercept:
            text = centred_name(name, found.centre if intercept.source else 0)
        elif shift.any():
            text += f", less {as_number(shift[0])}" if block.width == 1 else ", less a constant"
        column = self.predictor(name, values if coefficient.size else values[:, 0], text)
        derived = [self.identifiers.new(f"{name}_{part}") for part in ("effects", "contrasts") if has_contrasts]
        ends = block.at_zero - shift, block.at_centre - shift
        return FixedTerm(
            term,
            block,
            column,
            *ends,
            coefficient,
            conditions,
            coding.is_at_zero(term),
            tuple(each for each in term if each in coding.indicators[term]),
            (derived[0], derived[1]) if derived else None,
        )

    def _meaning(self, term: Term, coding: Coding, has_contrasts: bool) -> str:
        found = self.predictors[term[0]]
        if len(term) > 1 and (within := [each for each in term if each in coding.indicators[term]]):
            rest = name_of(tuple(each for each in term if each not in within))
            what = (
                "the value"
                if len(within) == len(term)
                else f"{'contrasts' if has_contrasts else 'the effect'} of {rest}"
            )
            return f"{what} at each level of {name_of(tuple(within))}"
        if len(term) > 1:
            return "contrasts of the interaction" if has_contrasts else "the interaction"
        if isinstance(found, Measurement):
            return f"the change for one unit of {term[0].name}"
        if coding.indicators[term]:
            return "the value at each level"
        return (
            "contrasts, each like a difference between two levels"
            if has_contrasts
            else " less ".join(found.labels[::-1])
        )

    def _require_symmetry(self, term: Term, prior: Distribution, coding: Coding, has_contrasts: bool) -> None:
        """A prior must not turn on an order of the levels that no one chose."""
        is_even = prior.centre == 0 and not prior.is_cut
        if has_contrasts and not (is_even and (prior.name == "normal" or prior.degrees_of_freedom)):
            raise InputError(
                f"the prior of `{name_of(term)}` is that of the difference between any two of its levels, so it must "
                f"be normal, student_t or cauchy with a location of 0, not {prior}."
            )
        for variable in () if is_even or sum(prior.limits) == 0 else set(term) - coding.indicators[term]:
            if isinstance(found := self.predictors[variable], Labels) and not found.is_in_order:
                order = Option("levels", f"{found.name}={','.join(found.labels)}")
                raise InputError(
                    f"{prior} is not symmetric about 0, so it matters which level of `{found.name}` is taken from "
                    f"which. For {found.labels[1]} less {found.labels[0]}, give {order}."
                )

    def group_term(self, grouping: Grouping) -> GroupTerm:
        effects, by, name = grouping.effects, grouping.by, name_of(grouping.by)
        terms = [*([()] if effects.has_intercept else []), *effects.terms]
        # Centring a slope changes an uncorrelated model, and the meaning of a stated prior on the intercept's spread.
        is_stated = self.stated.find("cor", by) or any(self.stated.find("sd", by, term) for term in terms)
        coding = Coding.of(effects, self.predictors, self.predictors if is_stated or not grouping.is_correlated else ())
        if not grouping.is_correlated:
            # As in `(1 | g) + (0 + x | g)`, no other effect can make up for a slope's distance from zero.
            coding = replace(coding, spanned=frozenset())
        group, blocks = self._group(by), coding.blocks(by_level=True)
        if (count := effects.has_intercept + sum(block.width for block in blocks.values())) > MAX_VARYING:
            raise InputError(f"{count} effects vary by `{name}`, above the limit of {MAX_VARYING}.")
        varying = [each for term in terms for each in self._varying(group, term, blocks.get(term), coding)]
        correlation = None
        if grouping.is_correlated and count > 1:
            meaning, default = "the correlations of its effects", Distribution("lkj", (2,))
            stated, source = self.stated.find("cor", by), "Lewandowski et al., 2009"
            correlation = self.parameter(f"cor({name})", meaning, stated, default, source, f"L_{name}")
        matrices = [self.identifiers.new(f"{stem}_{name}") if correlation else "" for stem in ("Z", "r", "cor")]
        return GroupTerm(group, tuple(varying), correlation, *matrices)

    def _group(self, by: Term) -> Group:
        if (key := frozenset(each.name for each in by)) not in self.groups:
            parts, name = [self.rows.labels(each) for each in by], name_of(by)
            cells, codes = np.unique(np.column_stack([each.codes for each in parts]), axis=0, return_inverse=True)
            labels = tuple(":".join(part.labels[at] for part, at in zip(parts, cell, strict=True)) for cell in cells)
            if len(labels) == 1:
                raise InputError(f"the group `{name}` has one level ({labels[0]}), so nothing can vary by it.")
            identifiers = self.identifiers.new(name), self.identifiers.new(f"n_{name}")
            self.groups[key] = Group(by, Labels(name, labels, codes.ravel()), *identifiers)
        return self.groups[key]

    def _varying(self, group: Group, term: Term, block: Block | None, coding: Coding) -> Iterator[Varying]:
        by = name_of(group.by)
        if (key := (group.index, frozenset(each.name for each in term))) in self.varying:
            raise InputError(
                f"`{name_of(term)}` varies by `{by}` in two terms. A term has an intercept unless it begins with `0 +`."
            )
        self.varying.add(key)
        is_by_level = block is not None and block.width > 1
        for place, name in enumerate(block.names if block and is_by_level else [name_of(term)]):
            text = f"{block.text}, for {name}" if block and is_by_level else block.text if block else ""
            column = self.predictor(name, block.columns[:, place], text) if block else None
            scale = self._default_scale(block) if block else rounded_to(self.spread, self.spread)
            stem = f"{by}_{name}" if term else by
            meaning = ", ".join(
                [f"the spread of {name if term else 'the intercept'} over {by}", *coding.conditions(term)]
            )
            stated, default = self.stated.find("sd", group.by, term), Distribution("normal", (0, scale), 0)
            spread = self.parameter(f"sd({name} | {by})", meaning, stated, default, "Gelman, 2006", f"sd_{stem}")
            yield Varying(term, name, column, spread, self.identifiers.new(f"z_{stem}"))
