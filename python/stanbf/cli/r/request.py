"""`stanbf --from-r FILE`: one call from the R package, as JSON, and all that R shows of its result.

A request has a `command` and its `options`. Its `models` are programs, fits and earlier requests, which take the place
of the options that name them. One that has a `saved` result asks for that again, with its draws if they can be had, and
perhaps for some `outputs`.
"""

import json
import re
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import stanbf
from stanbf.cli.failures import as_error, print_out
from stanbf.cli.outputs import Outputs
from stanbf.cli.r.models import GivenModel, as_options, described
from stanbf.cli.r.values import option_from_r
from stanbf.commands import command
from stanbf.core.errors import InputError, StanbfError
from stanbf.core.files import read_text
from stanbf.core.options.keywords import groups_of
from stanbf.core.result import Result
from stanbf.core.wording import speaking_to
from stanbf.report.tables import tables_as_csv


@speaking_to("r")
def answer(path: str) -> int:
    """Print one JSON object, and give the exit code."""
    try:
        with redirect_stdout(sys.stderr):
            request = json.loads(read_text(path))
            result = _result(request, [])
            Outputs.of(request.get("outputs", {})).write(result, request["call"])
        shown = {"text": str(result), "details": result.details(), "tables": tables_as_csv(result)}
        print_out(json.dumps({"json": result.to_json(), **shown}))
    except Exception as exception:
        error = as_error(exception)
        print_out(json.dumps({"error": {"kinds": _kinds(error), "message": str(error)}}))
        return error.exit_code
    return 0 if result.reliable else 1


def _kinds(error: StanbfError) -> list[str]:
    """The narrowest first.

    >>> _kinds(stanbf.ModelError("no"))
    ['model', 'input']
    """
    classes = [kind for kind in type(error).__mro__ if issubclass(kind, StanbfError) and kind is not StanbfError]
    return ["_".join(re.findall("[A-Z][a-z]+", kind.__name__)[:-1]).lower() for kind in classes] or ["input"]


def _result(request: dict[str, Any], known: list[GivenModel]) -> Result:
    if "saved" not in request:
        return _run(request, known)
    saved: Result = stanbf.load(request["saved"])
    # A file that it read may have changed since.
    with suppress(InputError):
        if "command" in request and (again := _run(request, known)).to_dict() == saved.to_dict():
            return again
    return saved


def _run(request: dict[str, Any], known: list[GivenModel]) -> Result:
    """Each program that it meets is added to `known`."""
    function, entries = command(request["command"]), request.get("models", ())
    models = [_result(each["result"], known) if "result" in each else GivenModel.of(each) for each in entries]
    options = {name: option_from_r(value) for name, value in (request["options"] or {}).items()}
    if models:
        options |= as_options(models, options, request["command"])
    known += [each for each in models if isinstance(each, GivenModel)]
    return described(function(*(group.of(options) for group in groups_of(function))), known)
