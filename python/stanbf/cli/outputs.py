"""The files that a command was asked to write. They are checked before the work, and written after it."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import stanbf
from stanbf.errors import InputError
from stanbf.files import require_writable, write_file


@dataclass(frozen=True)
class Outputs:
    save: str | None = None
    junit: str | None = None
    plot: str | None = None
    figure: str | None = None
    report: str | None = None
    export: str | None = None
    overwrite: bool = False

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> "Outputs":
        outputs = cls(**{part.name: arguments.pop(part.name) for part in fields(cls) if part.name in arguments})
        paths = [path for path in (outputs.save, outputs.junit, outputs.plot, outputs.report) if path]
        if len({Path(path).resolve() for path in paths}) < len(paths):
            raise InputError("two outputs have the same file name.")
        for path in paths:
            # A JUnit report from an earlier check is there to be replaced, as every test runner does.
            require_writable(path, overwrite=outputs.overwrite or (path == outputs.junit and _is_our_junit(path)))
        if outputs.plot and Path(outputs.plot).suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--plot {outputs.plot}: the name must end in .png, .pdf or .svg.")
        if outputs.figure and not outputs.plot:
            raise InputError("--figure chooses what --plot FILE draws, so give that too.")
        if outputs.export and Path(outputs.export).is_file():
            raise InputError(f"--export needs a folder, and {outputs.export} is a file.")
        return outputs

    def write(self, result: Any, command: str) -> None:
        if self.save:
            result.save(self.save, overwrite=self.overwrite)
        if self.junit:
            from stanbf.report.junit import as_junit

            write_file(self.junit, as_junit(result), overwrite=self.overwrite or _is_our_junit(self.junit))
        if self.report:
            stanbf.write_report(result, self.report, command=command, overwrite=self.overwrite)
        if self.export:
            stanbf.export(result, self.export)
        if self.plot:
            from stanbf.report.figures import save_figure

            save_figure(stanbf.plot(result, self.figure), self.plot, overwrite=self.overwrite)


def _is_our_junit(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return b'errors="0" name="stanbf">' in file.read(300)
