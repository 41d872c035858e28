"""What `sensitivity` is asked to change, and over which values."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from stanbf.core.errors import InputError
from stanbf.core.options.base import Number, Options, Positive, Words, as_tuple, validated
from stanbf.core.wording import Option
from stanbf.language.aliases import in_stans_names
from stanbf.language.source import Source

MAX_VALUES = 500
_LABEL = re.compile(r"[A-Za-z]\w*(\[\d+(,\d+)*\])?")


def _as_words(given: Any) -> Any:
    """`{"scale": [1, 2]}`, `("scale", [1, 2])` and `("scale", 1, 2)` are all the last of these."""
    if isinstance(given, Mapping):
        given = [part for item in given.items() for part in item]
    return tuple(word for part in as_tuple(given) for word in as_tuple(part))


NameAndValues: TypeAlias = Annotated[tuple[Any, ...] | None, BeforeValidator(_as_words)]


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

    def for_programs(self, sources: Sequence[Source]) -> Self:
        """With the name that the programs have for what is changed, if their comments give it another."""
        word, *values = self.vary or self.widen or ()
        names = [in_stans_names(f"`{str(word).strip('`')}`", source) for source in sources]
        name = next((each for each in names if not each.startswith("`")), word)
        found = self.model_copy(update={"vary" if self.vary else "widen": (name, *values)})
        if not _LABEL.fullmatch(found.label):
            raise InputError(f"{self.option} needs a name first, such as `scale` or `b[2]`, not `{found.label}`.")
        return found

    @property
    def option(self) -> Option:
        """The one that was given, for messages."""
        return Option("vary" if self.vary else "widen")

    @property
    def label(self) -> str:
        """The variable or parameter, perhaps with an index."""
        return re.sub(r"\s*([][,])\s*", r"\1", str((self.vary or self.widen or [""])[0]))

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
