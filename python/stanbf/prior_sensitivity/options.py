"""What `sensitivity` is asked to change, and over which values."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from stanbf.core.errors import InputError
from stanbf.core.options.base import Number, Options, Positive, Words, as_tuple, validated
from stanbf.core.wording import Option
from stanbf.language.aliases import aliases_in, require_one_meaning, unknown_name
from stanbf.language.program import Program

MAX_VALUES = 500
_LABEL = re.compile(r"[A-Za-z]\w*(\[\d+(,\d+)*\])?")


def _as_words(given: Any) -> Any:
    """`{"scale": [1, 2]}`, `("scale", [1, 2])` and `("scale", 1, 2)` are all the last of these."""
    if isinstance(given, Mapping):
        given = [part for item in given.items() for part in item]
    return tuple(word for part in as_tuple(given) for word in as_tuple(part))


NameAndValues: TypeAlias = Annotated[tuple[Any, ...] | None, BeforeValidator(_as_words)]


def _own_name(name: str, program: Program) -> str | None:
    """In brms, `Intercept` is a parameter, and is also what users call a value that has no prior of its own."""
    found = aliases_in(program.source).get(name)
    return name if found and name in program.parameters and found.partition("[")[0] not in program.parameters else found


class SensitivityInput(Options):
    """One or two programs, their data, and what to change in them."""

    in_order: ClassVar[tuple[str, ...]] = ("*models",)

    models: Annotated[tuple[Any, ...], Words("MODEL.stan", many=True, positional=True)] = Field(
        description="One Stan program, for its marginal likelihood, or two, for their Bayes factor. In Python, they "
        "may also be results that hold their fits"
    )
    data: Annotated[Any, Words("DATA", many=True)] = Field(
        default=None, description="Stan's JSON or a table: one for both programs, or one for each"
    )
    draws: Annotated[Any, Words("CSV", many=True)] = Field(
        default=None, description="Those of earlier fits of the programs as they stand, as for `compare`"
    )
    vary: Annotated[NameAndValues, Words("NAME V", many=True)] = Field(
        default=None,
        description="A variable of the data, and then its values. By default, they run from a thirtieth to thirty "
        'times its own. In Python, `{"scale": [0.5, 1]}` or `("scale", 0.5, 1)`',
    )
    widen: Annotated[NameAndValues, Words("PARAMETER FACTOR", many=True)] = Field(
        default=None,
        description="A parameter, or an element such as b[2], and then factors for the scale of its prior. "
        "By default, they run from 1/30 to 30",
    )

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if bool(self.vary) == bool(self.widen):
            raise InputError(
                f"give either {Option('vary')}, with a variable of the data, or {Option('widen')}, with a parameter."
            )
        if len(self.values) > MAX_VALUES:
            raise InputError(f"{self.option} takes at most {MAX_VALUES} values, not {len(self.values):,}.")
        return self

    def for_programs(self, programs: Sequence[Program]) -> list[Self | None]:
        """For each program, the same with its own name for what is changed.

        If comments give that name, it may stand for `b[1]` in one program, and for `b[2]` or nothing in the other.
        """
        word, *values = self.vary or self.widen or ()
        sources = [program.source for program in programs]
        for source in () if str(word).startswith("`") else sources:
            require_one_meaning(word, source)
        names = [_own_name(str(word).strip("`"), program) for program in programs]
        if not any(names) and not _LABEL.fullmatch(self.label):
            if any(map(aliases_in, sources)):
                raise unknown_name(str(word).strip("`"), sources)
            raise InputError(f"{self.option} needs a name first, such as `scale` or `b[2]`, not `{self.label}`.")
        # A program with no such comments may have the name itself.
        names = [
            name or (None if any(names) and aliases_in(source) else word)
            for name, source in zip(names, sources, strict=True)
        ]
        key = "vary" if self.vary else "widen"
        return [self.model_copy(update={key: (name, *values)}) if name else None for name in names]

    @property
    def option(self) -> Option:
        """The one that was given, for messages."""
        return Option("vary" if self.vary else "widen")

    @property
    def label(self) -> str:
        """The variable or parameter, perhaps with an index."""
        return re.sub(r"\s*([][,])\s*", r"\1", str((self.vary or self.widen or [""])[0])).strip("`")

    @property
    def name(self) -> str:
        """The same without its index."""
        return self.label.partition("[")[0]

    @property
    def values(self) -> list[float]:
        """Its values or factors, in the order given."""
        words = (self.vary or self.widen or ())[1:]
        if others := [word for word in words if _LABEL.fullmatch(str(word)) and str(word) not in ("nan", "inf")]:
            raise InputError(
                f"{self.option} takes one name and then numbers, but `{others[0]}` follows `{self.label}`."
            )
        return [validated(f"each value of {self.option}", Number if self.vary else Positive, word) for word in words]
