"""What a command's result will have to draw and to export, as far as that can be told before it samples."""

import io
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import stanbf
from stanbf.commands import BUILT_IN_TESTS, WITHIN_A_COMMAND
from stanbf.core.files import shipped
from stanbf.core.options.groups import Settings


def figures(command: str, arguments: dict[str, Any]) -> list[str]:
    """The figures that the result can have."""
    from stanbf.report.figures import kinds_of, of_draws
    from stanbf.workflow.saved import results_of

    writers = [kind.writer() for kind in results_of(command)]
    panels = list(dict.fromkeys(name for writer in writers for name in writer.panels))
    table = arguments.get("data", arguments.get("rolls"))
    # Only the data can show that a table has no sequence, or a Bayes factor no bound. But a pipe can be read only once.
    if command in BUILT_IN_TESTS and (table is None or Path(table).is_file()):
        # The notes on the file are left to the real run.
        with redirect_stderr(io.StringIO()):
            exact = getattr(stanbf, command)(**arguments | {"exact_only": True, "method": "bridge"})
        panels = [panel for panel in panels if panel in kinds_of(exact)]
    return [*panels, *of_draws(writers[0])] if _programs(command, arguments) else panels


def exported_files(command: str, arguments: dict[str, Any]) -> list[str]:
    """The names that `export` may write. A program turns out to need no CSV files if it has no parameters."""
    from stanbf.inputs.given_draws import labelled_files
    from stanbf.workflow.export import SCRIPT, export_names

    chains = len(labelled_files(arguments.get("draws", ()))) or Settings.of(arguments).chains
    endings = [".stan", ".json", "-draws.csv", *(f"-{chain + 1}.csv" for chain in range(chains))]
    names = [name + ending for name in export_names(_programs(command, arguments)) for ending in endings]
    return [*names, SCRIPT] if names else []


def _programs(command: str, arguments: dict[str, Any]) -> list[str]:
    """The Stan programs that may be run."""
    if "model" in arguments or "models" in arguments:
        models = arguments.get("models") or [arguments["model"]]
        return [model for model in models if Path(model).suffix.lower() != ".json"]
    if command == "formula":
        return ["model.stan"]
    if arguments.get("exact_only"):
        return []
    tests = [command, *(test for test, owner in WITHIN_A_COMMAND.items() if owner == command)]
    return sorted({path.name for test in tests for path in (shipped("stan") / test).rglob("*.stan")})
