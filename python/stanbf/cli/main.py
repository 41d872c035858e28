"""The entry point of the `stanbf` command."""

import io
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import stanbf
from stanbf.cli.outputs import Outputs
from stanbf.cli.parser import build_parser
from stanbf.errors import InputError, StanbfError, ToolchainError

_INTERRUPTED = 130
_NOT_REPRODUCED = ("--report", "--plot", "--figure", "--save", "--export")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = {name: value for name, value in vars(build_parser().parse_args(words)).items() if value is not None}
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return _run(arguments, words)
    except StanbfError as error:
        sys.stderr.write("error: " + str(error).replace("\n", "\n       ") + "\n")
        return error.exit_code
    except (OSError, MemoryError) as error:
        sys.stderr.write(f"error: this machine could not finish the job: {str(error) or 'out of memory'}\n")
        return ToolchainError.exit_code
    except KeyboardInterrupt:
        sys.stderr.write("interrupted\n")
        return _INTERRUPTED


def _run(arguments: dict[str, Any], words: list[str]) -> int:
    command, as_json = arguments.pop("command"), arguments.pop("json", False)
    outputs = Outputs.taken_from(arguments)
    if "interval" in arguments:
        if "alternative" in arguments:
            raise InputError("give either --alternative or --interval.")
        arguments["alternative"] = tuple(arguments.pop("interval"))
    outputs.check(command, arguments)
    # Whatever a user's simulator prints must not reach the JSON.
    with redirect_stdout(sys.stderr):
        result = getattr(stanbf, command)(*arguments.pop("models", ()), **arguments)
    try:
        print(result.to_json() if as_json else result, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    seed = [] if "seed" in arguments or result.seed is None else ["--seed", str(result.seed)]
    outputs.write(result, shlex.join(["stanbf", *_without_outputs(words), *seed]))
    return 0 if result.reliable else 1


def _without_outputs(words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _NOT_REPRODUCED and word.partition("=")[0] not in (*_NOT_REPRODUCED, "--overwrite")
    ]
