"""The entry point of the `stanbf` command."""

import atexit
import gc
import io
import json
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any

from stanbf.cli.failures import print_out, report_failure
from stanbf.cli.parser import asks_for_json, build_parser
from stanbf.commands import command
from stanbf.core import progress
from stanbf.core.wording import speaking_to

if TYPE_CHECKING:
    from stanbf.core.result import Result

_INTERRUPTED = 130
_NOT_REPRODUCED = ("--report", "--plot", "--figure", "--save", "--export", "--tables", "--table")


@speaking_to("command line")
def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the words name, and give its exit code. By default they are the process's own."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        if len(words) == 2 and words[0] == "--from-r":
            _hasten_the_process()
            from stanbf.cli.r.request import answer

            return answer(words[1])
        arguments = {name: value for name, value in vars(build_parser().parse_args(words)).items() if value is not None}
        if argv is None:
            _hasten_the_process()
        return _run(arguments, words)
    except Exception as exception:
        return report_failure(exception, as_json=asks_for_json(words))
    except KeyboardInterrupt:
        sys.stderr.write("interrupted\n")
        return _INTERRUPTED


def _hasten_the_process() -> None:
    """Settings that suit a process of our own, which is mostly imports and is soon over."""
    # Imports make many objects and little garbage. Python would search them again and again, and once more at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads would otherwise spin for a while, on the cores that the sampler needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def _run(arguments: dict[str, Any], words: list[str]) -> int:
    # These need pydantic, which the help does not wait for.
    from stanbf.cli.inputs import input_files
    from stanbf.cli.outputs import Outputs
    from stanbf.core.options.keywords import groups_of

    name, as_json, outputs = arguments["command"], bool(arguments.get("json")), Outputs.of(arguments)
    groups = [group.of(arguments) for group in groups_of(command(name))]
    chosen = {option: value for group in groups for option, value in group.chosen.items()}
    outputs.check(name, chosen)

    def run(remembering: AbstractContextManager[None]) -> "Result | int":
        """Gives the result, or the exit code of a failure that has been reported."""
        nonlocal outputs
        computed = None
        try:
            # Whatever a user's simulator prints must not reach the JSON.
            with remembering, redirect_stdout(sys.stderr):
                result: Result = command(name)(*groups)
            if as_json:
                computed = result.to_dict()
            else:
                print_out(result.details() if outputs.details else str(result), needs_a_reader=outputs.watch)
            seed = [] if "seed" in arguments or result.seed is None else ["--seed", str(result.seed)]
            outputs.write(result, shlex.join(["stanbf", *_without_outputs(words), *seed]))
            # The one JSON object comes last, when it is known that there is no error to put in it.
            if as_json:
                print_out(json.dumps(computed) if outputs.watch else result.to_json(), needs_a_reader=outputs.watch)
        except Exception as exception:
            return report_failure(exception, as_json=as_json, result=computed)
        # A further run replaces the files that this one wrote.
        outputs = outputs.changed({"overwrite": True})
        return result

    if outputs.watch:
        from stanbf.cli.watch import require_watchable, watch

        require_watchable(chosen)
        watch(run, lambda: input_files(name, chosen), progress.say if as_json else print_out)
    if isinstance(outcome := run(nullcontext()), int):
        return outcome
    return 0 if outcome.reliable else 1


def _without_outputs(words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _NOT_REPRODUCED and word.partition("=")[0] not in (*_NOT_REPRODUCED, "--overwrite", "--watch")
    ]
