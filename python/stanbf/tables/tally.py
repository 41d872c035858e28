"""How often each face or category came up, and putting the categories in the order that the user names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.tables.labels import find_outcome, listed
from stanbf.tables.table import Table


@dataclass(frozen=True)
class Tally:
    """One count for each face.

    Attributes:
        counts: How often each came up.
        names: The categories, or none for faces that are numbered from 1.
        expected: The table's expected counts or chances, if it has them.
        rolls: Each roll's place among the faces, in order, if the table lists them one by one.
        column: The heading of the column that was read.
        dropped: The number of rows that had no roll.
    """

    counts: Array
    names: tuple[str, ...] = ()
    expected: Array | None = None
    rolls: Array | None = None
    column: str | None = None
    dropped: int = 0

    def in_order(self, names: Sequence[str]) -> "Tally":
        """With these categories. One that never came up counts as zero."""
        found = [find_outcome(name, names) for name in self.names]
        if None in found:
            raise InputError(f"the data hold {self.names[found.index(None)]!r}, which is not one of {listed(names)}.")
        places = np.array(found, dtype=int)
        return replace(
            self,
            counts=add_up(places, self.counts, len(names)),
            names=tuple(names),
            expected=None if self.expected is None else add_up(places, self.expected, len(names)),
            rolls=None if self.rolls is None else places[self.rolls],
        )


def add_up(places: Array, values: Array, size: int) -> Array:
    return np.bincount(places, weights=values, minlength=size).astype(values.dtype)


def numbered_faces(table: Table, place: int, faces: int, remedy: str) -> Array:
    """Each row's face, counted from 0, or -1 where it is missing."""
    values = table.numbers(place)
    if (odd := ~np.isin(values, np.arange(1, faces + 1)) & ~np.isnan(values)).any():
        raise table.cell_error(place, int(odd.argmax()), f"is not a face from 1 to {faces}. {remedy}")
    return np.asarray(np.nan_to_num(values).astype(int) - 1)
