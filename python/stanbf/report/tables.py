"""A result's tables, for a paper or a spreadsheet."""

from collections.abc import Iterator
from dataclasses import replace

from stanbf.core.errors import InputError
from stanbf.core.files import PathLike, as_path, write_file
from stanbf.core.result import Result
from stanbf.describe.document import Section
from stanbf.describe.priors import prior_sections
from stanbf.report.forms import sections
from stanbf.report.table_formats import FORMATS
from stanbf.report.text import printable


def write_tables(result: Result, path: PathLike, kind: str | None = None, *, overwrite: bool = False) -> None:
    """Write a result's tables as CSV, Markdown or LaTeX. Each table of an unreliable result says so.

    Args:
        result: That of any command.
        path: A name that ends in .csv, .md or .tex.
        kind: One of "result", "summary", "estimates", "priors", "regions", "pairs", "inclusion", "averaged", "loo",
            "post-hoc", "models", "check", "counts" and "descriptives".
            By default, all of them or, since a CSV file holds one table, the result.
        overwrite: Replace the file if it exists.

    Examples:
        >>> import stanbf
        >>> stanbf.write_tables(stanbf.binomial(5, 5, exact_only=True), "coin.csv")
        >>> print(open("coin.csv", encoding="utf-8-sig").read())
        Method,BF10,log BF10
        exact,5.333333,1.673976
        <BLANKLINE>
    """
    if not isinstance(result, Result):
        raise InputError(f"tables need the result of a command, not `{type(result).__name__}`.")
    if (ending := as_path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"the name {path} must end in .csv, .md or .tex.")
    tables = list(_tables_of(result))
    if kind == "result" or (kind is None and ending == ".csv"):
        kind = _main_kind(tables)
    kinds = list(dict.fromkeys(each.kind for each in tables))
    if not kinds or (kind and kind not in kinds):
        others = f" It has {', '.join(kinds)}." if kinds else ""
        raise InputError(f"this result has no {f'`{kind}` ' if kind else ''}table.{others}")
    if ending != ".csv":
        tables = [each.rough() for each in tables]
    text = FORMATS[ending]([each for each in tables if kind in (each.kind, None)], result.reliable)
    write_file(path, printable(text), overwrite=overwrite)


def tables_as_csv(result: Result) -> dict[str, str]:
    """The text of each kind of table, with the main one first."""
    tables = list(_tables_of(result))
    kinds = dict.fromkeys([_main_kind(tables), *(each.kind for each in tables)] if tables else ())
    return {kind: FORMATS[".csv"]([each for each in tables if each.kind == kind], result.reliable) for kind in kinds}


def _main_kind(tables: list[Section]) -> str:
    """Among many models, the result is their ranking or their average."""
    if not tables or any(each.kind == "result" for each in tables):
        return "result"
    return next((each.kind for each in tables if each.part == "results"), tables[0].kind)


def _tables_of(result: Result) -> Iterator[Section]:
    """Each with a title and a kind. One that has no title of its own takes that of the section before it."""
    title = ""
    for section in (*sections(result), *prior_sections(result)):
        title = section.title or title
        if section.kind == "summary":
            yield replace(section, table=[["Item", "Value"], *map(list, section.facts)])
        elif section.table:
            yield replace(section, title=title)
