"""Results as plain text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len

from stanbf.core.result import Result
from stanbf.core.wording import way_to_details
from stanbf.describe.document import Section
from stanbf.report.forms import sections, summary

#: The size of the short form. Only its problems, and what the user has asked for by name, can make it longer.
LINES, WIDTH = 35, 100
_NARROWEST = 12
# Control characters in a user's text would command a terminal, and are not allowed in XML.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def as_text(result: Result) -> str:
    """What `print` shows for a result."""
    return _text(short_form(result))


def as_details(result: Result) -> str:
    """All that can be printed of it."""
    return _text(sections(result))


def short_form(result: Result) -> list[Section]:
    """The summary, with rows taken from the foot of its longest tables until it fits a screen."""
    if (whole := summary(result)) is None:
        return sections(result)
    more = f"{way_to_details()} gives the rest."
    rows = [len(each.table) - 1 if each.fewest_rows is None else min(len(each.table) - 1, LINES) for each in whole]
    fewest = [len(each.table) - 1 if each.fewest_rows is None else each.fewest_rows for each in whole]
    while True:
        shown = [cut for each, count in zip(whole, rows, strict=True) if (cut := _first_rows(each, count))]
        shown.append(Section(paragraphs=[more]))
        spare = [count - least for count, least in zip(rows, fewest, strict=True)]
        if _text(shown).count("\n") < LINES or max(spare) <= 0:
            return shown
        # Of two that are equally long, the later matters less.
        rows[len(spare) - 1 - spare[::-1].index(max(spare))] -= 1


def _first_rows(section: Section, count: int) -> Section | None:
    if count >= len(section.table) - 1:
        return section
    title = f"{section.title} (the first {count} of {len(section.table) - 1:,})".strip()
    return replace(section, title=title, table=section.table[: count + 1]) if count else None


def printable(text: str) -> str:
    """The text with each control character replaced."""
    return _CONTROL.sub("\ufffd", text)


def _text(shown: Sequence[Section]) -> str:
    return printable("\n\n".join(filter(None, ("\n".join(_lines(section)) for section in shown))))


def _lines(section: Section) -> Iterator[str]:
    yield from _wrapped(section.title, WIDTH)
    for paragraph in section.paragraphs:
        first, *rest = paragraph.split("\n")
        yield from _wrapped(first, WIDTH, "" if section.part == "answer" and not section.alarming else "  ")
        yield from (part for line in rest for part in _wrapped(f"  {line}", WIDTH, "    "))
    yield from _aligned(section.facts)
    if section.table and (section.facts or section.paragraphs):
        yield ""
    yield from _aligned(section.table)


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Wide characters, as in Japanese, take two columns each."""
    while True:
        lines = textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False)
        if max(map(cell_len, lines), default=0) <= WIDTH or width <= WIDTH / 2:
            return lines
        width -= 5


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The widest columns wrap, if the rows would not fit."""
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * len(widths) > WIDTH and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    for row in cells:
        parts = [
            [cell] if cell_len(cell) <= width else _wrapped(cell, width if cell_len(cell) == len(cell) else width // 2)
            for cell, width in zip(row, widths, strict=True)
        ]
        for line in range(max(map(len, parts))):
            own = ("".join(part[line : line + 1]) for part in parts)
            padded = (f"  {cell}{' ' * (width - cell_len(cell))}" for cell, width in zip(own, widths, strict=True))
            yield "".join(padded).rstrip()
