"""The files that a command was asked to write. They are checked before the work, and written after it."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

import stanbf
from stanbf.cli import forecast
from stanbf.cli.inputs import input_files
from stanbf.core.errors import InputError
from stanbf.core.files import is_same_file, require_new_files, require_writable, write_file
from stanbf.core.options.base import Options, Words
from stanbf.core.result import Result

_FILE_OUTPUTS = ("save", "junit", "plot", "report", "tables")
# The commands that do not have the usual outputs.
_OWN_OUTPUTS = {
    "check": ("details", "junit", "save", "overwrite"),
    "calibrate": ("details", "plot", "report", "overwrite"),
    **dict.fromkeys(("demo", "explain"), ("details",)),
    **dict.fromkeys(("new", "setup"), ()),
}


def outputs_of(command: str) -> tuple[str, ...]:
    """The fields of `Outputs` that a command has flags for."""
    # `formula` has an `overwrite` of its own, since it writes files from Python too.
    absent = ["junit", *{"evidence": [], "compare": [], "formula": ["watch", "overwrite"]}.get(command, ["watch"])]
    return _OWN_OUTPUTS.get(command, tuple(name for name in Outputs.model_fields if name not in absent))


class Outputs(Options):
    """The options that only the command line has. In Python, each is a function of the result."""

    title: ClassVar[str] = "output"

    details: bool = Field(default=False, description="Print all of the result, and not only one screen")
    save: Annotated[str | None, Words("FILE.json")] = Field(default=None, description="Save the result")
    junit: Annotated[str | None, Words("FILE")] = Field(default=None, description="Write JUnit XML")
    plot: Annotated[str | None, Words("FILE")] = Field(default=None, description="Save a figure as .png, .pdf or .svg")
    figure: (
        Literal[
            "posterior", "data", "robustness", "predictive", "sequential", "models", "forest", "estimates", "traces"
        ]
        | None
    ) = Field(default=None, description="One figure for --plot")
    tables: Annotated[str | None, Words("FILE")] = Field(
        default=None, description="Save the tables as .csv, .md or .tex"
    )
    table: (
        Literal[
            "result",
            "summary",
            "estimates",
            "priors",
            "regions",
            "pairs",
            "inclusion",
            "averaged",
            "loo",
            "models",
            "counts",
            "descriptives",
            "check",
            "post-hoc",
            "widths",
        ]
        | None
    ) = Field(default=None, description="One table for --tables. By default, a CSV file gets the result")
    report: Annotated[str | None, Words("FILE.html")] = Field(default=None, description="Write a self-contained page")
    export: Annotated[str | None, Words("DIR")] = Field(
        default=None, description="Write the Stan programs, their data and their draws"
    )
    overwrite: bool = Field(default=False, description="Replace output files that exist")
    watch: bool = Field(default=False, description="Run again on each save of a program, an include or the data")

    def check(self, command: str, arguments: dict[str, Any]) -> None:
        """Refuse whatever could not be written once the command has run with these arguments."""
        files = [(f"--{name}", path) for name in _FILE_OUTPUTS if (path := getattr(self, name)) is not None]
        if existing := [(option, path) for option, path in files if Path(path).is_file()]:
            for source in input_files(command, arguments):
                for option, path in existing:
                    if is_same_file(path, source):
                        raise InputError(
                            f"{option} {path} would replace a file that this command reads. Choose another name."
                        )
        for option, path in files:
            # A JUnit report from an earlier check is there to be replaced, as every test runner does.
            require_writable(path, overwrite=self.overwrite or (option == "--junit" and _is_our_junit(path)))
        exported = [("--export", path) for path in self._exported_paths(command, arguments)]
        for (first, path), (second, other) in combinations([*files, *exported], 2):
            if first != second and is_same_file(path, other):
                raise InputError(f"{first} and {second} would both write {path}. Give each a name of its own.")
        if self.tables and Path(self.tables).suffix.lower() not in (".csv", ".md", ".tex"):
            raise InputError(f"--tables {self.tables}: the name must end in .csv, .md or .tex.")
        if self.table and not self.tables:
            raise InputError("--table chooses what --tables FILE holds, so give that too.")
        self._check_figure(command, arguments)

    def _exported_paths(self, command: str, arguments: dict[str, Any]) -> list[str]:
        if self.export is None:
            return []
        if self.watch:
            raise InputError("--export replaces no files, so it cannot go with --watch.")
        if not (names := forecast.exported_files(command, arguments)):
            raise InputError("--export would have nothing to write, since no Stan program is to be run.")
        require_new_files(self.export, names)
        folder = Path(self.export)
        return [str(path) for path in (folder, *folder.parents, *(folder / name for name in names))]

    def _check_figure(self, command: str, arguments: dict[str, Any]) -> None:
        if self.plot and Path(self.plot).suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--plot {self.plot}: the name must end in .png, .pdf or .svg.")
        if self.figure and not self.plot:
            raise InputError("--figure chooses what --plot FILE draws, so give that too.")
        if self.figure and self.figure not in (possible := forecast.figures(command, arguments)):
            raise InputError(
                f"this result will have no `{self.figure}` figure. It can have {', '.join(possible) or 'none'}."
            )

    def write(self, result: Result, command: str) -> None:
        """Write all that was asked for. A report shows `command` as the way to reproduce it."""
        if self.save:
            result.save(self.save, overwrite=self.overwrite)
        if self.junit:
            from stanbf.report.junit import as_junit
            from stanbf.workflow.check import CheckReport

            assert isinstance(result, CheckReport)
            write_file(self.junit, as_junit(result), overwrite=self.overwrite or _is_our_junit(self.junit))
        if self.report:
            stanbf.write_report(result, self.report, command=command, overwrite=self.overwrite)
        if self.export is not None:
            stanbf.export(result, self.export)
        if self.plot:
            from stanbf.report.figures import rendered

            picture = rendered(stanbf.plot(result, self.figure), Path(self.plot).suffix[1:].lower())
            write_file(self.plot, picture, overwrite=self.overwrite)
        if self.tables:
            stanbf.write_tables(result, self.tables, self.table, overwrite=self.overwrite)


def _is_our_junit(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return b'errors="0" name="stanbf">' in file.read(300)
