"""The values that a hypothesis names, as the compiled program computes them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array, ArrayFunction
from stanbf.engine.density import Density
from stanbf.engine.draws import display_name
from stanbf.errors import InputError
from stanbf.estimators.regions.conditions import Condition
from stanbf.inference.hypotheses.cells import Cell
from stanbf.inference.hypotheses.expression import Expression

_REPEATS = 100


@dataclass(frozen=True)
class Quantities:
    """A program's parameters, transformed parameters and generated quantities.

    Attributes:
        places: The place of each among the program's outputs, by a name such as `b[2]`.
        off: The switches that are off while they are computed.
        carried: Takes points from some other coordinates to the program's unconstrained ones.
    """

    density: Density
    places: dict[str, int]
    off: Collection[int] = ()
    carried: ArrayFunction = np.asarray

    @classmethod
    def of(cls, density: Density) -> "Quantities":
        """At the program's own unconstrained points."""
        return cls(density, {display_name(name): place for place, name in enumerate(density.output_names)})

    @property
    def free_names(self) -> list[str]:
        """A label for each unconstrained coordinate."""
        return list(map(display_name, self.density.free_names))

    def values(self, columns: Sequence[str], points: Array) -> Array:
        """(point, column). They are NaN where Stan rejects the point."""
        return self.density.outputs(self.carried(points), [self.places[name] for name in columns], off=self.off)

    def function(self, expression: Expression) -> ArrayFunction:
        """An expression, as a function of points in rows."""
        columns = expression.columns
        return lambda points: expression.evaluate(dict(zip(columns, self.values(columns, points).T, strict=True)))

    def conditions(self, cell: Cell) -> list[Condition]:
        """Those that the cell sets."""
        return [Condition(self.function(contrast), *ends, str(contrast)) for contrast, ends in cell.items()]

    def require_repeatable(self, columns: Sequence[str], points: Array) -> None:
        """Refuse a generated quantity that is drawn at random, or that fails at all of these points."""
        # A choice made at random may come out alike many times over.
        repeated = np.tile(points, (_REPEATS, 1))
        values = self.values(columns, repeated).reshape(_REPEATS, len(points), -1)
        if len(random := np.flatnonzero((np.abs(values - values[0]) > 0).any(axis=(0, 1)))):
            raise InputError(f"`{columns[random[0]]}` is drawn at random, so it is no function of the parameters.")
        for name in np.compress(np.isnan(values).all(axis=(0, 1)), columns):
            if reason := self.density.why_outputs_fail(self.carried(points), [self.places[name]]):
                raise InputError(f"`{name}` cannot be computed: {reason}")
