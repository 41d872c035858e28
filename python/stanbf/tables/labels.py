"""A column as named outcomes: which spellings are one outcome, and which cells are missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stanbf import progress
from stanbf.arrays import Array
from stanbf.tables.numbers import DASHES, MISSING, tidy
from stanbf.tables.table import Table
from stanbf.tables.words import DEBRIS

_GENOTYPE = re.compile(r"(([a-z])\2)+")
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(\.0*)?")


@dataclass(frozen=True)
class Labels:
    """`names` are the outcomes in order of first appearance. `codes` has each row's place among them, or -1."""

    names: list[str]
    codes: Array

    @property
    def repeat(self) -> bool:
        return bool(np.count_nonzero(self.codes >= 0) > len(self.names))


def read_labels(table: Table, place: int, named: Sequence[str] = ()) -> Labels:
    """`named` are outcomes that the user has spelt out. They are never missing, and never merged with each other."""
    codes, cells = table.distinct(place)
    expected = {outcome_key(name) for name in named}
    # Beside a plus sign, a dash is a minus sign.
    missing = MISSING - expected - ({"-"} if "+" in map(tidy, cells) else set())
    spellings: dict[str, list[str]] = {}
    keys = []
    for code, cell in enumerate(cells):
        key = outcome_key(cell)
        if DEBRIS.fullmatch(key) and key not in expected:
            raise table.cell_error(place, int(np.argmax(codes == code)), "is not an outcome. Write NA if it is missing")
        if cell in named and sum(outcome_key(name) == key for name in named) > 1:
            key = f"exactly {cell}"
        if key.lower() not in missing:
            spellings.setdefault(key, []).append(cell)
        keys.append(key)
    for same in spellings.values():
        if len(set(same)) > 1:
            progress.say(f"{table.label}: {' and '.join(map(repr, dict.fromkeys(same)))} are counted as one outcome.")
    places = {key: number for number, key in enumerate(spellings)}
    renumbered = np.array([*(places.get(key, -1) for key in keys), -1])
    return Labels([same[0] for same in spellings.values()], renumbered[codes])


def outcome_key(cell: str) -> str:
    """What two spellings of one outcome share. Case does not count, except in genotypes such as AA, Aa and aa."""
    text = " ".join(tidy(cell).split())
    if _GENOTYPE.fullmatch(text):
        return cell.strip()
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return "-" if text in DASHES else text.removesuffix(".") or text


def find_outcome(name: str, among: Sequence[str]) -> int | None:
    """The place of a name, spelt exactly if it is there, and otherwise in any spelling."""
    if name in among:
        return among.index(name)
    return next((place for place, other in enumerate(among) if outcome_key(other) == outcome_key(name)), None)


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
