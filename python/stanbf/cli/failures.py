"""How the command line reports whatever stops a command."""

import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from stanbf.core.errors import InternalError, StanbfError, ToolchainError
from stanbf.version import __version__

_SHOW_TRACEBACK = "STANBF_TRACEBACK"
_LONGEST_CAUSE = 300


def report_failure(exception: Exception, *, as_json: bool, result: dict[str, Any] | None = None) -> int:
    """Write its message to standard error, and give its exit code.

    Args:
        exception: Any at all.
        as_json: Print the error on standard output too, as one line of JSON.
        result: One that was computed before the failure. It goes into that object, so that it is not lost.
    """
    error = as_error(exception)
    if os.environ.get(_SHOW_TRACEBACK):
        traceback.print_exception(exception)
    sys.stderr.write(error.as_shown() + "\n")
    if as_json:
        described = {"error": {"code": error.exit_code, "message": str(error)}}
        # Standard output may be the very thing that failed.
        with suppress(OSError):
            print_out(json.dumps(described if result is None else described | {"result": result}))
    return error.exit_code


def print_out(text: str, *, needs_a_reader: bool = False) -> None:
    """Print on standard output. If that is a closed pipe, go on quietly, or stop if the run `needs_a_reader`."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if needs_a_reader:
            raise KeyboardInterrupt from None


def as_error(exception: Exception) -> StanbfError:
    """Any exception as one that a user can act on."""
    if isinstance(exception, StanbfError):
        return exception
    if isinstance(exception, OSError | MemoryError):
        return ToolchainError(f"this machine could not finish the job: {str(exception) or 'out of memory'}")
    package = Path(__file__).parents[1]
    frames = traceback.extract_tb(exception.__traceback__)
    last = [frame for frame in frames if Path(frame.filename).is_relative_to(package)][-1]
    cause = f"{type(exception).__name__}: {exception}".splitlines()[0][:_LONGEST_CAUSE]
    return InternalError(
        f"a fault in stanbf {__version__} itself ({Path(last.filename).relative_to(package)}, line {last.lineno}): "
        f"{cause}\nPlease report it, with your command and files. Set {_SHOW_TRACEBACK}=1 to see the traceback."
    )
