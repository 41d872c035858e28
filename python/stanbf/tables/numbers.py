"""Numbers as they are typed: with a decimal point or comma, and perhaps with thousands marked."""

import re
import unicodedata
from collections.abc import Iterable

DASHES = frozenset(["-", "\u2013", "\u2014"])
MISSING = frozenset(["", "na", "n/a", "nan", "null", "#n/a", "<na>", ".", *DASHES])
_SIGN, _EXPONENT = r"[+-]?", r"(e[+-]?\d+)?"
_FORMS = {
    mark: re.compile(rf"{_SIGN}((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}")
    for mark, other in (".,", ",.")
}


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-").replace("\u2019", "'")


def marks_of(cell: str) -> set[str]:
    """The decimal marks under which a tidied cell is a number."""
    return {mark for mark, form in _FORMS.items() if form.fullmatch(cell)}


def is_number(cell: str) -> bool:
    return bool(marks_of(tidy(cell)))


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The marks that some tidied cell proves to be the decimal one, as 3,5 does and 1,234 does not."""
    return {mark for cell in cells if len(marks := marks_of(cell)) == 1 for mark in marks}


def to_float(cell: str, mark: str) -> float:
    """For a tidied cell that is a number under `mark`."""
    return float(cell.translate(_TO_PLAIN[mark]))


_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
