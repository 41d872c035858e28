"""Results as plain text."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from stanbf.report.describe import sections
from stanbf.report.document import Section
from stanbf.result import Result

_WIDTH = 100
# Control characters in a user's text would command a terminal, and are not allowed in XML.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def as_text(result: Result) -> str:
    """What `print` shows for a result."""
    return printable("\n\n".join("\n".join(_lines(section)) for section in sections(result)))


def printable(text: str) -> str:
    """The text with each control character replaced."""
    return _CONTROL.sub("\ufffd", text)


def _lines(section: Section) -> Iterator[str]:
    if section.title:
        yield section.title
    for paragraph in section.paragraphs:
        first, *rest = paragraph.split("\n")
        yield from textwrap.wrap(first, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        yield from (f"  {line}" for line in rest)
    yield from _aligned(section.facts)
    if section.table and (section.facts or section.title):
        yield ""
    yield from _aligned(section.table)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "".join(
            f"  {cell}{' ' * (width - cell_len(cell))}" for cell, width in zip(row, widths, strict=True)
        ).rstrip()
