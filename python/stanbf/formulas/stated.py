"""The priors that a user states, such as `x ~ normal(0, 0.5)` or `sd(subject) ~ exponential(1)`."""

import difflib
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from stanbf.core.errors import InputError
from stanbf.core.options.base import Number, Positive, validated
from stanbf.core.wording import Option, abridged
from stanbf.formulas.distributions import ARGUMENTS, Distribution
from stanbf.formulas.families import Family
from stanbf.formulas.rows import Rows
from stanbf.formulas.syntax import Term, name_of, parse_terms

#: What a prior is for: a kind of parameter, and perhaps a group and a term. It has a name only for a fixed term.
Key: TypeAlias = tuple[str | frozenset[str], ...]
_STATEMENT = re.compile(r"(.+)~\s*([\w-]+)\s*\(([^()]*)\)\s*;?\s*", re.DOTALL)
_OF_A_GROUP = re.compile(r"(sd|cor)\s*\((.+)\)", re.DOTALL)
_OTHER_NAMES = {"laplace": "double_exponential", "t": "student_t", "lkj_corr": "lkj", "lkj_corr_cholesky": "lkj"}
_MOST_LISTED = 15


def key_of(kind: str, *terms: Term) -> Key:
    """The order of the variables in a term does not matter."""
    return kind, *(frozenset(variable.name for variable in term) for term in terms)


@dataclass(frozen=True)
class Stated:
    """The priors that were given."""

    priors: dict[Key, Distribution]

    @classmethod
    def read(cls, texts: Sequence[str], rows: Rows, family: Family) -> "Stated":
        """Raises InputError for a prior that cannot be read, or that is for nothing in this model."""
        priors: dict[Key, Distribution] = {}
        known = dict(_subjects(rows, family))
        for text in texts:
            try:
                if not (found := _STATEMENT.fullmatch(text)):
                    raise InputError("write it like `x ~ normal(0, 0.5)`.")
                key = _key_in(found[1].strip(), rows, known)
                if key in priors:
                    raise InputError(f"`{known[key]}` has a prior already.")
                priors[key] = _distribution(found[2], found[3], key[0])
            except InputError as error:
                raise InputError(f"{Option('prior', text)}: {error.unworded}") from None
        return cls(priors)

    def find(self, kind: str, *terms: Term) -> Distribution | None:
        """The prior for a parameter itself or, failing that, for the narrowest class that it is in."""
        key = key_of(kind, *terms)
        return next((self.priors[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self.priors), None)


def _subjects(rows: Rows, family: Family) -> Iterator[tuple[Key, str]]:
    """All that can have a prior, each as a user would write it."""
    right = rows.syntax.right
    yield from ((key_of("b", term), name_of(term)) for term in right.fixed.terms)
    kinds = [*family.parameters, *(["b"] if right.fixed.terms else []), *(["sd"] if right.groupings else [])]
    yield from (((kind,), kind) for kind in [*(["Intercept"] if right.fixed.has_intercept else []), *kinds])
    for grouping in right.groupings:
        group, effects = name_of(grouping.by), grouping.effects
        yield key_of("sd", grouping.by), f"sd({group})"
        for term in [*([()] if effects.has_intercept else []), *effects.terms]:
            yield key_of("sd", grouping.by, term), f"sd({name_of(term)} | {group})"
        if grouping.is_correlated:
            yield from ((("cor",), "cor"), (key_of("cor", grouping.by), f"cor({group})"))


def _key_in(text: str, rows: Rows, known: dict[Key, str]) -> Key:
    plain = {"intercept": "Intercept", "(intercept)": "Intercept", "1": "Intercept", "cutpoints": "Intercept"}
    # brms calls one precision `shape` and another `phi`.
    kinds = [(plain.get(text.lower(), text),), ({"phi": "shape", "shape": "phi"}.get(text, text),)]
    kind = next((each for each in kinds if each in known), None)
    if found := _OF_A_GROUP.fullmatch(text):
        effect, _, group = found[2].rpartition("|")
        key = key_of(found[1], term_in(group, rows), *([term_in(effect, rows)] if effect else []))
    else:
        key = key_of("b", term_in(text, rows))
    # Beside a column called `b`, there is no class of that name.
    if kind and key in known and kind != ("b",):
        raise InputError(f"`{text}` is both a column and a parameter. For the column, write its name in backticks.")
    if key in known or kind:
        return key if key in known else kind or key
    raise InputError(f"this model has no `{text}`. {nearest_or_all(text, known.values())}")


def term_in(text: str, rows: Rows) -> Term:
    """The one term that an option names. A heading with spaces needs no backticks here."""
    if text.strip().lower() in ("1", "intercept", "(intercept)") and rows.table.search(text.strip()) is None:
        return ()
    parts = [text] if rows.table.search(text.strip()) is not None else text.split(":")
    quoted = (part if rows.table.search(part.strip()) is None else f"`{part.strip()}`" for part in parts)
    right = parse_terms(":".join(quoted), rows.spelling)
    if len(right.fixed.terms) != 1 or right.groupings or right.offsets or right.fixed.says_intercept:
        raise InputError(f"`{text.strip()}` must be one term, such as `a` or `a:b`.")
    return right.fixed.terms[0]


def nearest_or_all(name: str, names: Collection[str]) -> str:
    """A sentence for an error about an unknown name."""
    close = difflib.get_close_matches(name, names, 1)
    listed = abridged([f"`{each}`" for each in dict.fromkeys(names)], _MOST_LISTED, ", ...")
    return f"Is `{close[0]}` meant?" if close else f"It has {listed or 'none'}."


def _distribution(name: str, numbers: str, kind: object) -> Distribution:
    is_half, name = bool(re.match("half[_-]?", name.lower())), re.sub("^half[_-]?", "", name.lower())
    name, numbers = ("normal", "0, 1") if name == "std_normal" else (_OTHER_NAMES.get(name, name), numbers)
    if is_half and ARGUMENTS.get(name) == ("location", "scale") and "," not in numbers:
        numbers = f"0, {numbers}"
    if name not in ARGUMENTS:
        raise InputError(f"`{name}` is not one of the distributions {', '.join(ARGUMENTS)}.")
    if (name == "lkj") != (kind == "cor"):
        raise InputError("the prior of `cor`, and of nothing else, is `lkj(shape)`.")
    if len(words := numbers.split(",")) != len(ARGUMENTS[name]) or not numbers.strip():
        raise InputError(f"{name} takes its {' and its '.join(ARGUMENTS[name])}, with decimal points.")
    values = tuple(
        validated(f"its {role}", Number if role.endswith(("location", "bound")) else Positive, word.strip())
        for role, word in zip(ARGUMENTS[name], words, strict=True)
    )
    if name == "uniform" and values[0] >= values[1]:
        raise InputError("its lower bound must be below its upper bound.")
    found = Distribution(name, values)
    if is_half and found.centre != 0:
        raise InputError("only a symmetric distribution with a location of 0 can be halved.")
    return Distribution(name, values, 0.0) if is_half else found
