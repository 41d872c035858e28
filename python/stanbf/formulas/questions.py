"""What a formula is asked: which terms to test, and the model without each."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.formulas.distributions import as_number
from stanbf.formulas.regression import Parameter, Regression
from stanbf.formulas.rows import Rows
from stanbf.formulas.stated import key_of, nearest_or_all, term_in
from stanbf.formulas.syntax import Term, name_of, parse_terms

# A point null of more coefficients than this is quicker as a program of its own.
_MOST_AT_ONCE = 16


@dataclass(frozen=True)
class Question:
    """Whether some `parameters` are zero.

    Attributes:
        term: As the user wrote it.
        subject: What is tested, such as "an effect of dose".
        conditions: Where that holds, if the term is part of an interaction.
        kept: The groups by which it still varies when it is left out.
    """

    term: str
    subject: str
    parameters: tuple[Parameter, ...]
    conditions: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()

    @property
    def limits(self) -> str:
        """The range to which a stated prior confines a coefficient, such as "above 0". It is empty if there is none."""
        low, high = self.parameters[0].prior.limits
        if low == -math.inf or self.subject.startswith("variation"):
            return ""
        return f"above {as_number(low)}" if high == math.inf else f"between {as_number(low)} and {as_number(high)}"

    @property
    def point_null(self) -> str | None:
        """The same question as a hypothesis, if zero is well within its prior. Its factor then needs no second fit."""
        first = self.parameters[0]
        is_inside = first.prior.limits == (-math.inf, math.inf) and first.size <= _MOST_AT_ONCE
        return f"{first.identifier} = 0" if is_inside else None


def questions_of(model: Regression, rows: Rows, texts: Sequence[str]) -> list[Question]:
    """Those that were asked. By default, every fixed term that can be tested or, with none, every group-level one."""
    if texts:
        return [_asked(model, rows, text) for text in texts]
    fixed = [_of_a_fixed_term(model, each.term) for each in model.fixed if each.term not in model.untestable]
    if not (found := fixed or [_asked(model, rows, text) for text in _group_terms(model)]):
        reasons = "".join(f" `{name_of(term)}` cannot be tested: {why}." for term, why in model.untestable.items())
        raise InputError(f"the formula has no term to test.{reasons}")
    return found


def _group_terms(model: Regression) -> Iterator[str]:
    for each in model.group_terms:
        for term in dict.fromkeys(varying.term for varying in each.varying):
            yield f"({f'0 + {_written(term)}' if term else 1} | {_written(each.group.by)})"


def _written(term: Term) -> str:
    return ":".join(variable.text for variable in term)


def _asked(model: Regression, rows: Rows, text: str) -> Question:
    try:
        if re.match(r"\s*(sd|cor)\s*\(", text) and rows.table.search(text) is None:
            known = ", ".join(f"`{each}`" for each in _group_terms(model)) or "none"
            raise InputError(
                f"it names a parameter, which `stanbf hypothesis` can test. The group-level terms are {known}."
            )
        if "|" in re.sub(r"`[^`]*`", "", text) and rows.table.search(text) is None:
            return _of_a_group_term(model, rows, text)
        key = key_of("", term_in(text, rows))
        terms = [*([()] if model.intercept else []), *(each.term for each in model.fixed)]
        if (term := next((each for each in terms if key_of("", each) == key), None)) is not None:
            return _of_a_fixed_term(model, term, text)
        own = [each for each in model.group_terms if key_of("", each.group.by) == key]
        if spreads := tuple(varying.spread for each in own for varying in each.varying):
            return Question(text, f"variation by {name_of(own[0].group.by)}", spreads)
        raise _no_such_term(model, text)
    except InputError as error:
        raise InputError(f"{Option('test', text)}: {error.unworded}") from None


def _no_such_term(model: Regression, text: str) -> InputError:
    known = [*(name_of(each.term) for each in model.fixed), *_group_terms(model)]
    return InputError(f"the formula has no such term. {nearest_or_all(text, known)}")


def _of_a_fixed_term(model: Regression, term: Term, text: str = "") -> Question:
    if not term and model.intercept and model.intercept.size:
        raise InputError("an ordinal outcome has cutpoints in place of an intercept, and needs them.")
    if term in model.untestable:
        raise InputError(f"`{name_of(term)}` cannot be tested: {model.untestable[term]}.")
    varying = [(each.group.by, varying.term) for each in model.group_terms for varying in each.varying]
    kept = tuple(dict.fromkeys(name_of(by) for by, own in varying if key_of("", own) == key_of("", term)))
    if not term:
        assert model.intercept
        return Question(text, "an intercept", (model.intercept,), kept=kept)
    fixed = next(each for each in model.fixed if each.term == term)
    # An effect where another predictor is 0, and not at its centre, is no average.
    is_an_average = bool(fixed.conditions) and not fixed.is_at_zero
    own = tuple(each for each in term if each not in fixed.within) or term
    noun = "effect of" if len(own) == 1 or fixed.within == term else "interaction"
    where = f" within the levels of {name_of(fixed.within)}" if own != term else ""
    subject = f"an {'average ' if is_an_average else ''}{noun} {name_of(own)}{where}"
    return Question(text or name_of(term), subject, (fixed.coefficient,), fixed.conditions, kept)


def _of_a_group_term(model: Regression, rows: Rows, text: str) -> Question:
    right = parse_terms(text, rows.spelling)
    if len(right.groupings) != 1 or right.fixed.terms:
        raise InputError("it must be one group-level term, such as `(1 | item)` or `(0 + x | subject)`.")
    effects, by = right.groupings[0].effects, right.groupings[0].by
    own = [each for term in model.group_terms if key_of("", term.group.by) == key_of("", by) for each in term.varying]
    has_both = bool(effects.terms) and any(not each.term for each in own)
    if has_both and not effects.says_intercept:
        slopes, group = " + ".join(map(_written, effects.terms)), _written(by)
        raise InputError(
            f"for the slope alone, test `(0 + {slopes} | {group})`. For both, test `(1 + {slopes} | {group})`."
        )
    has_intercept = effects.has_intercept and (effects.says_intercept or not effects.terms)
    terms = [*([()] if has_intercept else []), *effects.terms]
    found = [[each.spread for each in own if key_of("", each.term) == key_of("", term)] for term in terms]
    if not all(found):
        raise _no_such_term(model, text)
    names = " and ".join(name_of(term) if term else "the intercept" for term in terms)
    return Question(text, f"variation of {names} by {name_of(by)}", tuple(each for some in found for each in some))
