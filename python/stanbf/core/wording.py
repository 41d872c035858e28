"""How a message names an option. It is a keyword in Python or R, a flag in a shell, and a key in `stanbf.toml`.

Code below the interfaces writes `f"Raise {Option('samples')}."`. That leaves a mark in the text, which is worded
only when the text is shown, for whichever interface is in use.
"""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Interface: TypeAlias = Literal["python", "command line", "toml", "r"]

interface: ContextVar[Interface] = ContextVar("interface", default="python")
# These are noncharacters, which Unicode reserves for a program's own use, so no user's text holds them.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"{_OPEN}(\\w+)=(.*?){_CLOSE}")


@dataclass(frozen=True)
class Option:
    """An option by its name in Python and, if a message suggests one, the value to give it.

    Examples:
        >>> option = Option("priors", "as-written")
        >>> print(option.worded("python"), option.worded("command line"), option.worded("toml"), sep="; ")
        `priors="as-written"`; --priors as-written; `priors = "as-written"`
    """

    name: str
    value: str | float | bool | tuple[Any, ...] | None = None

    def __str__(self) -> str:
        return f"{_OPEN}{self.name}={json.dumps(self.value, default=str)}{_CLOSE}"

    def worded(self, reader: Interface) -> str:
        """As a user of that interface would type it."""
        if reader == "command line":
            flag = "--" + self.name.strip("_").replace("_", "-")
            if self.value is None or self.value is True:
                return flag
            words = " ".join(map(shlex.quote, map(str, self.value if isinstance(self.value, tuple) else [self.value])))
            return f"{flag}{'=' if words.startswith('-') else ' '}{words}"
        if self.value is None:
            return f"`{self.name}`"
        if reader == "r":
            return f"`{self.name} = {in_r(self.value)}`"
        if reader == "toml":
            return f"`{self.name} = {json.dumps(self.value, ensure_ascii=False)}`"
        return f"`{self.name}={True if self.value is True else json.dumps(self.value, ensure_ascii=False)}`"


def worded(text: str) -> str:
    """The text with each option that it names worded for the interface in use."""
    if interface.get() == "r":
        text = re.sub(r"`stanbf (compare|sensitivity|explain|hypothesis)`", r"`bf_\1()`", text)
    return _MARK.sub(lambda mark: _marked_option(mark).worded(interface.get()), text)


def way_to_details() -> str:
    """How to see all of a result, in the interface in use."""
    return {"command line": "--details", "r": "summary()"}.get(interface.get(), "`.details()`")


def in_r(value: object) -> str:
    """As R code.

    >>> in_r((1.0, "a")), in_r(True), in_r(())
    ('c(1, "a")', 'TRUE', 'NULL')
    """
    if value is None or value == ():
        return "NULL"
    if isinstance(value, tuple):
        return f"c({', '.join(map(in_r, value))})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, ensure_ascii=False).removesuffix(".0")


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def abridged(items: Sequence[str], most: int, ending: str) -> str:
    """The first of some items, with commas between them, and the `ending` if any were left out."""
    return ", ".join(items[:most]) + (ending if len(items) > most else "")


def options_in(text: str) -> tuple[Option, ...]:
    """The options that a text names, before it is worded."""
    return tuple(dict.fromkeys(map(_marked_option, _MARK.finditer(text))))


@contextmanager
def speaking_to(reader: Interface) -> Iterator[None]:
    """Within this block, options are worded for that interface."""
    token = interface.set(reader)
    try:
        yield
    finally:
        interface.reset(token)


def _marked_option(mark: re.Match[str]) -> Option:
    value = json.loads(mark[2])
    return Option(mark[1], tuple(value) if isinstance(value, list) else value)
