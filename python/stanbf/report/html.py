"""Results as HTML: a fragment for Jupyter, and a self-contained page to send to a colleague."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, Template

from stanbf.errors import InputError
from stanbf.files import PathLike, require_writable, write_file
from stanbf.inference.evidence import fits_of
from stanbf.inference.model import Model
from stanbf.report.describe import sections
from stanbf.report.sentence import sentence
from stanbf.report.text import printable
from stanbf.result import Result


def as_fragment(result: Result) -> str:
    """What Jupyter shows for a result."""
    return printable(_template().render(fragment=True, sections=sections(result)))


def write_report(result: Result, path: PathLike, *, command: str = "", overwrite: bool = False) -> None:
    """Write a result as one HTML page that needs no other file.

    Args:
        result: That of any command.
        path: The page to write.
        command: It is shown as the way to reproduce the result.
        overwrite: Replace the file if it exists.

    Example:
        >>> import stanbf
        >>> stanbf.write_report(stanbf.binomial(5, 5, exact_only=True), "coin.html")
    """
    from stanbf.report.figures import kinds_of, plot, rendered

    if not isinstance(result, Result):
        raise InputError(f"a report needs the result of a command, not `{type(result).__name__}`.")
    require_writable(path, overwrite=overwrite)
    kinds = [kind for kind in ("overview", "traces") if kind in kinds_of(result)]
    figures = [(kind, base64.b64encode(rendered(plot(result, kind), "png", dpi=130)).decode()) for kind in kinds]
    programs = [fit.model.program for fit in fits_of(result) if isinstance(fit.model, Model)]
    sources = [item for program in programs for item in program.source.files.items()]
    page = _template().render(
        result=result,
        sections=sections(result),
        sentence=sentence(result),
        figures=figures,
        sources=[(name, text.replace("\r\n", "\n")) for name, text in dict.fromkeys(sources)],
        command=command,
    )
    write_file(path, printable(page.strip()) + "\n", overwrite=overwrite)


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, trim_blocks=True)
    return environment.from_string(Path(__file__).with_name("page.html").read_text())
