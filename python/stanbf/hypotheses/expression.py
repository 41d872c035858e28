"""Arithmetic on the values of a program, as a tree. Only the operations that are listed here can be applied."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from stanbf.core.arrays import Array

OPERATORS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
FUNCTIONS: dict[str, Callable[..., Array]] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "logit": logit,
    "inv_logit": expit,
}
#: These take all the values of a vector, and give one.
SUMMARIES: dict[str, Callable[..., Array]] = {
    "sum": lambda *parts: np.sum(np.broadcast_arrays(*parts), axis=0),
    "mean": lambda *parts: np.mean(np.broadcast_arrays(*parts), axis=0),
    "min": lambda *parts: np.min(np.broadcast_arrays(*parts), axis=0),
    "max": lambda *parts: np.max(np.broadcast_arrays(*parts), axis=0),
}
_OPERATIONS = OPERATORS | FUNCTIONS | SUMMARIES | {"negative": np.negative}
# Any other operation is taken to have a kink, which is the safe side.
_SMOOTH = {*OPERATORS, *FUNCTIONS, "negative", "sum", "mean"} - {"abs"}


@dataclass(frozen=True)
class Expression:
    """An operation on some parts, or else one of the program's values, or else a number.

    Examples:
        >>> half = Expression.of("/", Expression(column="b[1]"), Expression(number=2.0))
        >>> str(half), half.evaluate({"b[1]": np.array([3.0])})
        ('b[1] / 2', array([1.5]))
    """

    operation: str = ""
    parts: tuple["Expression", ...] = ()
    column: str = ""
    number: float | None = None

    @classmethod
    def of(cls, operation: str, *parts: "Expression") -> "Expression":
        """An operation on numbers alone is worked out at once."""
        whole = cls(operation, parts)
        if whole.columns:
            return whole
        with np.errstate(all="ignore"):
            return cls(number=float(whole.evaluate({})))

    @property
    def columns(self) -> list[str]:
        """The values of the program that it uses."""
        return [self.column] if self.column else list(dict.fromkeys(c for part in self.parts for c in part.columns))

    @property
    def is_analytic(self) -> bool:
        """Whether it is free of kinks, as a function of its columns."""
        return (not self.operation or self.operation in _SMOOTH) and all(part.is_analytic for part in self.parts)

    def evaluate(self, values: Mapping[str, Array]) -> Array:
        """Its value at each point, given those of its columns."""
        if self.operation:
            return _OPERATIONS[self.operation](*(part.evaluate(values) for part in self.parts))
        return values[self.column] if self.column else np.asarray(self.number)

    def __str__(self) -> str:
        if not self.operation:
            return self.column or f"{self.number:g}"
        inner = [f"({part})" if part.operation in OPERATORS else str(part) for part in self.parts]
        if self.operation in OPERATORS:
            return f" {self.operation} ".join(inner)
        shown = list(map(str, self.parts if len(self.parts) < 5 else [self.parts[0], "...", self.parts[-1]]))
        return f"-{inner[0]}" if self.operation == "negative" else f"{self.operation}({', '.join(shown)})"
