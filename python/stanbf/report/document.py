"""What a result says, in a form that both the terminal and HTML can lay out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """In order: a title, paragraphs, labelled facts, and a table whose first row is its header."""

    title: str = ""
    paragraphs: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    table: Sequence[Sequence[str]] = ()
    alarming: bool = False
