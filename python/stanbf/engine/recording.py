"""What a program did while its density was evaluated: which switches it reached, and the values that it met."""

from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array

_POINT, _SWITCH, _SLOT, _SIZE = range(4)


@dataclass(frozen=True)
class Slot:
    """One recorded expression, over all its visits: `values` end to end, and the size and point of each visit."""

    values: Array
    sizes: Array
    points: Array

    def spread_over(self, sizes: Array) -> Array | None:
        """With each scalar repeated, as Stan does beside vectors of these sizes. None if the sizes do not allow it."""
        if len(sizes) != len(self.sizes) or not np.all((self.sizes == 1) | (self.sizes == sizes)):
            return None
        return np.repeat(self.values, np.repeat(np.where(self.sizes == 1, sizes, 1), self.sizes))

    def totals(self, of_each_value: Array) -> Array:
        """The sum over each visit."""
        return np.bincount(np.repeat(np.arange(len(self.sizes)), self.sizes), of_each_value, len(self.sizes))


@dataclass(frozen=True)
class Recording:
    """`entries` has a row for each recorded expression, in order: its point, switch, slot and number of `values`."""

    log_densities: Array
    visits: Array
    entries: Array
    values: Array

    def slot(self, switch: int, slot: int) -> Slot:
        chosen = (self.entries[:, _SWITCH] == switch) & (self.entries[:, _SLOT] == slot)
        sizes = self.entries[:, _SIZE]
        return Slot(self.values[np.repeat(chosen, sizes)], sizes[chosen], self.entries[chosen, _POINT])

    @property
    def everything(self) -> Slot:
        """All the recorded expressions, in the order in which the program met them."""
        return Slot(self.values, self.entries[:, _SIZE], self.entries[:, _POINT])

    @property
    def switches(self) -> Array:
        """The switch of each recorded expression."""
        return self.entries[:, _SWITCH]
