"""The faces of a dice test: matching each count with its name, its prior shape and its chance under H0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from stanbf import progress
from stanbf.errors import InputError
from stanbf.exact.binomial import MAX_FACES, MAX_TRIALS
from stanbf.settings import require_whole
from stanbf.tables.labels import find_outcome, listed
from stanbf.tables.read import FileOptions
from stanbf.tables.rolls import read_rolls
from stanbf.tables.tally import Tally

#: One number for each face: in order, or by name.
ByCategory: TypeAlias = Sequence[float] | Mapping[Any, float]
_USUAL_FACES = 6


@dataclass(frozen=True)
class Die:
    """`alpha`, unless it is one shape for all, and `chances` are in the order of the tally."""

    tally: Tally
    alpha: list[float]
    chances: list[float] | None


@dataclass(frozen=True)
class _Numbers:
    """The values of an option. They have `names` if they were given by name."""

    option: str
    values: list[float]
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, option: str, given: Any) -> "_Numbers":
        is_labelled = isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex)
        by_name = dict(given.items()) if isinstance(given, Mapping) or is_labelled else {}
        try:
            values = np.array(list(by_name.values()) if by_name else given, dtype=float, ndmin=1)
        except (TypeError, ValueError):
            raise InputError(f"{option} takes numbers: one for each face, as a list or by name.") from None
        if values.ndim > 1:
            raise InputError(f"{option} takes one number for each face, not a table.")
        return cls(option, values.tolist(), tuple(map(str, by_name)))

    def matched(self, tally: Tally, is_ordered: bool) -> list[float]:
        """In the order of the tally's faces. `is_ordered` says that the user chose that order."""
        faces = tally.names or tuple(str(face + 1) for face in range(len(tally.counts)))
        if not self.names:
            if not is_ordered and len(set(self.values)) > 1:
                raise InputError(
                    f"{self.option} does not say which value is for which of {listed(faces)}. "
                    "Name them in the same order with --categories."
                )
            return self.values
        places = [find_outcome(face, self.names) for face in faces]
        if len(set(places) - {None}) != len(faces) or len(faces) != len(self.names):
            raise InputError(f"{self.option} names {listed(self.names)}, but the faces are {listed(faces)}.")
        return [self.values[place] for place in places if place is not None]


def categorised(
    counts: ByCategory | None,
    rolls: Any,
    column: str | None,
    faces: int | None,
    categories: Sequence[str] | None,
    alpha: float | ByCategory,
    chances: ByCategory | None,
    options: FileOptions,
) -> Die:
    """Bring the arguments of `dice` into one order."""
    if (counts is None) == (rolls is None):
        raise InputError("give either a file of rolls or --counts.")
    if counts is not None and column is not None:
        raise InputError("--column is for a file of rolls, so it cannot go with --counts.")
    shapes = _Numbers.of("--alpha", alpha)
    null = None if chances is None else _Numbers.of("--chances", chances)
    names = _names(categories)
    if not names and counts is None:
        names = (null.names if null else ()) or shapes.names
    if faces is not None:
        faces = require_whole("--faces", faces, 2, MAX_FACES)

    if counts is None:
        implied = len(names) or (len(null.values) if null else len(shapes.values) if len(shapes.values) > 1 else 0)
        tally = read_rolls(rolls, column, faces or implied or _USUAL_FACES, names, options)
    else:
        tally = _given_counts(counts)
    # Named rolls come in the order in which they happened to fall, which no list of chances can follow.
    is_ordered = bool(names) or tally.rolls is None or not tally.names
    tally = _with_all_faces(tally, names, faces)

    if null and tally.expected is not None:
        progress.say("--chances is used in place of the table's expected counts.")
    elif tally.expected is not None:
        null = _Numbers("the expected values", tally.expected.tolist())
    total = int(tally.counts.sum())
    return Die(
        tally,
        shapes.matched(tally, is_ordered),
        None if null is None else _as_chances(null.option, null.matched(tally, is_ordered), total),
    )


def _names(categories: Sequence[str] | None) -> tuple[str, ...]:
    if isinstance(categories, str):
        raise InputError("--categories needs a list, with a name for each face.")
    names = () if categories is None else tuple(str(name).strip() for name in categories)
    if len(set(names)) < len(names):
        raise InputError("--categories names the same one twice.")
    return names


def _given_counts(counts: ByCategory) -> Tally:
    given = _Numbers.of("--counts", counts)
    whole = [require_whole("each count", count, 0, MAX_TRIALS) for count in given.values]
    tally = Tally(np.array(whole, dtype=int), given.names)
    # As from `Counter(rolls)`, whose faces are in no particular order.
    return (
        tally.in_order(sorted(given.names, key=int)) if given.names and all(map(str.isdecimal, given.names)) else tally
    )


def _with_all_faces(tally: Tally, names: tuple[str, ...], faces: int | None) -> Tally:
    """Add the categories that never came up."""
    if names and tally.names:
        tally = tally.in_order(names)
    elif names:
        if len(names) != len(tally.counts):
            raise InputError(f"--categories has {len(names)} names for {len(tally.counts)} counts.")
        tally = replace(tally, names=names)
    elif tally.names and faces and faces > len(tally.names):
        numbers = [str(face + 1) for face in range(faces)]
        unseen = [f"unseen {number}" for number in numbers[: faces - len(tally.names)]]
        tally = tally.in_order(numbers if set(tally.names) <= set(numbers) else [*tally.names, *unseen])
    if faces not in (None, len(tally.counts)):
        found = f"categories ({listed(tally.names)})" if tally.names else "counts"
        raise InputError(f"--faces is {faces}, but there are {len(tally.counts)} {found}.")
    if len(tally.names) == 1:
        raise InputError(f"only {tally.names[0]!r} came up. Name all the possible outcomes with --categories.")
    if len(tally.names) > MAX_FACES:
        raise InputError(
            f"{len(tally.names):,} categories ({listed(tally.names)}) are above the limit of {MAX_FACES:,}."
        )
    return tally


def _as_chances(option: str, values: list[float], total_count: int) -> list[float]:
    """Scale expected counts, percentages or a ratio to add up to 1.

    Values that are all below 1 were meant as chances, so a wrong total is a slip and is not scaled away.
    """
    if not all(0 < value < np.inf for value in values):
        raise InputError(f"each of {option} must be a number above 0. Leave out a face that cannot come up.")
    total = sum(values)
    if max(values, default=1) < 1 and not np.isclose(total, [1, total_count], rtol=0, atol=1e-6).any():
        raise InputError(
            f"{option} add up to {total:g}, not 1. Fractions such as 1/3 are exact, and so is a ratio such as 9 3 3 1."
        )
    return [value / total for value in values]
