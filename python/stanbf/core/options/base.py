"""What every group of options is made of: its base class, the common kinds of value, and errors in plain words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from stanbf.core.errors import InputError
from stanbf.core.wording import Option

_FINITE = ConfigDict(allow_inf_nan=False)
# Plainer words than pydantic's for a value of the wrong type.
_DEMANDS = {"int": "a whole number", "float": "a number such as 0.25 or 1/4", "tuple": "a list", "string": "text"}
_WITH_EXPONENT = re.compile(r"\d+(\.\d*)?[eE]\+?\d\d?")


@dataclass(frozen=True)
class Words:
    """How an option is typed on the command line, where its type does not show that.

    Attributes:
        shown: What stands for its value in the help, or for each of a fixed number of values.
        many: It takes one value or more.
        positional: It is given with no flag.
    """

    shown: str | tuple[str, ...]
    many: bool = False
    positional: bool = False


class Options(BaseModel):
    """A group of options.

    Attributes:
        title: The group's heading in the help.
        in_order: The fields that Python takes by position. One that begins with * takes all the rest.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True) | _FINITE
    title: ClassVar[str] = "input"
    in_order: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate those of the values that belong to this group. None stands for the default."""
        own = {name: values[name] for name in cls.model_fields if values.get(name) is not None}
        try:
            return cls.model_validate(own)
        except ValidationError as error:
            fault = error.errors()[0]
        # Pydantic takes the number 1e3 for a whole one, but not that text.
        if fault["type"] == "int_parsing" and _WITH_EXPONENT.fullmatch(str(fault["input"])):
            return cls.of(own | {str(fault["loc"][0]): Decimal(fault["input"])})
        raise InputError(describe_fault(fault))

    @property
    def chosen(self) -> dict[str, Any]:
        """The options that were chosen, and not left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def changed(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values for some options. Those then count as chosen."""
        return self.model_construct(self.model_fields_set | set(values), **dict(self.of(dict(self) | dict(values))))

    def __eq__(self, other: object) -> bool:
        # Pydantic would also compare which values were given, and a saved result does not keep that.
        return type(other) is type(self) and vars(other) == vars(self)


def describe_fault(fault: ErrorDetails, subject: Option | str | None = None) -> str:
    """One of pydantic's errors as a sentence. By default, it is about the field that the error names."""
    if isinstance(own := fault.get("ctx", {}).get("error"), InputError):
        return own.unworded
    subject = subject or Option(str(fault["loc"][0]))
    if fault["type"] == "missing":
        return f"{subject} needs {'another' if len(fault['loc']) > 1 else 'a'} value."
    if fault["type"] in ("too_long", "too_short"):
        return f"{subject} must have {fault['msg'].partition('should have ')[2].replace(' after validation', '')}."
    demand = _DEMANDS.get(fault["type"].partition("_")[0]) or fault["msg"].removeprefix("Input should be ")
    demand = re.sub(r"(?<![.\d])\d{5,}", lambda digits: f"{int(digits[0]):,}", demand)
    is_text_for_a_list = fault["type"] == "tuple_type" and isinstance(fault["input"], str)
    found = f"the text {fault['input']!r}" if is_text_for_a_list else fault["input"]
    return f"{subject} must be {demand}, not {'a table' if hasattr(found, 'columns') else found}."


def validated(subject: Option | str, kind: Any, value: Any) -> Any:
    """A lone value that is checked as a field of that kind would be, for functions that take no group of options.

    Examples:
        >>> validated("the chance", Share, "1/4")
        0.25
    """
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise InputError(describe_fault(error.errors()[0], subject)) from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=_FINITE)


def from_a_fraction(value: Any) -> Any:
    """Text such as "1/6" as a number. Anything else is left for pydantic to judge."""
    if not (isinstance(value, str) and "/" in value):
        return value
    try:
        top, bottom = map(Fraction, value.split("/"))
        return float(top / bottom)
    except (ValueError, ZeroDivisionError):
        return value


def as_tuple(value: Any) -> tuple[Any, ...]:
    """The items of a collection. Text, or any other single value, is one item."""
    return tuple(value) if hasattr(value, "__iter__") and not isinstance(value, str) else (value,)


def _as_names(value: Any) -> Any:
    return (value,) if isinstance(value, str) or not hasattr(value, "__iter__") else tuple(map(str, value))


#: A decimal, or a fraction such as 1/6.
Number: TypeAlias = Annotated[float, BeforeValidator(from_a_fraction)]
Positive: TypeAlias = Annotated[float, Field(gt=0), BeforeValidator(from_a_fraction)]
#: A number strictly between 0 and 1.
Share: TypeAlias = Annotated[float, Field(gt=0, lt=1), BeforeValidator(from_a_fraction)]
#: One name, or several.
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
