"""Results as HTML: a fragment for Jupyter, and a self-contained page to send to a colleague."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, Template

from stanbf.files import PathLike, require_writable, write_file
from stanbf.inference.export import runs_of
from stanbf.report.describe import sections
from stanbf.report.sentence import sentence
from stanbf.report.text import printable
from stanbf.result import Result


def as_fragment(result: Result) -> str:
    return printable(_template().render(fragment=True, sections=sections(result)))


def write_report(result: Result, path: PathLike, *, command: str = "", overwrite: bool = False) -> None:
    """Write one HTML page that needs no other file. `command` is shown as the way to reproduce it."""
    from stanbf.report.figures import kinds_of, plot, rendered

    require_writable(path, overwrite=overwrite)
    kinds = [kind for kind in ("overview", "traces") if kind in kinds_of(result)]
    figures = [(kind, base64.b64encode(rendered(plot(result, kind), "png", dpi=130)).decode()) for kind in kinds]
    sources = [item for model, _ in runs_of(result) for item in model.program.source.files.items()]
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
