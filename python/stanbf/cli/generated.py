"""The files that follow from the code. `make generated` writes them, and a test fails if one is out of date."""

import json
import operator
from functools import reduce
from pathlib import Path
from typing import Any

from stanbf.cli.flags import describe_commands
from stanbf.cli.r.wrappers import wrappers
from stanbf.cli.signatures import signatures
from stanbf.core.diagnostics import DIAGNOSTICS
from stanbf.core.result import adapter
from stanbf.core.wording import worded
from stanbf.workflow.saved import kinds_of_result

_IN_EVERY_RESULT = ("schema_version", "reliable", "problems", "seed", "settings", "hashes", "versions")
_FUNCTIONS = ("bridge_sampling", "load", "plot", "export", "write_report", "write_tables")
_REFERENCE = """# Commands and options

Each command is also [a Python function](python.md) of the same name, in which `--adapt-delta` is the keyword
`adapt_delta`. The flags under "output" are the command line's own, as is `--json`, which
prints one JSON object and nothing else. `make generated` writes this page from the code.
"""


def generated_files(root: Path) -> dict[Path, str]:
    """The text of each, for the checkout at `root`."""
    commands, glossary = describe_commands(), root / "docs" / "glossary.md"
    return {
        root / "python" / "stanbf" / "cli" / "commands.json": json.dumps(commands, indent=1) + "\n",
        root / "python" / "stanbf" / "signatures.pyi": signatures(_FUNCTIONS),
        root / "r" / "R" / "commands.R": wrappers(),
        root / "docs" / "result.schema.json": json.dumps(_result_schema(), indent=1, sort_keys=True) + "\n",
        root / "docs" / "reference.md": "\n".join([_REFERENCE, *_command_pages(commands)]),
        glossary: glossary.read_text().partition("| Code | Cause |")[0] + _table_of_problems(),
    }


def _result_schema() -> dict[str, Any]:
    schema = adapter(reduce(operator.or_, kinds_of_result())).json_schema(mode="serialization")
    for definition in schema["$defs"].values():
        properties = definition["properties"]
        # Earlier releases saved no sentence.
        required = {*definition.get("required", ()), *(properties.keys() & _IN_EVERY_RESULT)} - {"sentence"}
        definition["required"] = sorted(required)
        for described in (definition, *properties.values()):
            described.pop("title", None)
    schema["anyOf"].append(_failure_schema(results=list(schema["anyOf"])))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "stanbf result", **schema}


def _failure_schema(results: list[dict[str, Any]]) -> dict[str, Any]:
    error = {
        "code": {"description": "The exit code.", "enum": [2, 3, 4]},
        "message": {"type": "string"},
    }
    return {
        "description": "What `--json` prints when a command fails.",
        "type": "object",
        "properties": {
            "error": {"type": "object", "properties": error, "required": list(error)},
            "result": {"description": "The result, if only writing its files failed.", "anyOf": results},
        },
        "required": ["error"],
    }


def _table_of_problems() -> str:
    rows = [
        f"| `{each.code}` | {each.cause.format(limit=each.limit)} | {worded(each.remedy)} |" for each in DIAGNOSTICS
    ]
    return "\n".join(["| Code | Cause | Remedy |", "|---|---|---|", *rows, ""])


def _command_pages(commands: dict[str, Any]) -> list[str]:
    """A group of options that several commands have is listed once, after them."""
    groups = [group for command in commands.values() for group in command["groups"].items()]
    shared = {title: flags for title, flags in groups if groups.count((title, flags)) > 2}
    pages = []
    for name, command in commands.items():
        common = [title for title, flags in command["groups"].items() if shared.get(title) == flags]
        own = {
            flag: each
            for title, flags in command["groups"].items()
            if title not in common
            for flag, each in flags.items()
        }
        links = ", ".join(f"[{title}](#{title.replace(' ', '-')})" for title in common)
        more = f" It also takes: {links}." if links else ""
        pages.append(f"## {name}\n\n{command['summary']}{more}\n{_table_of_flags(own)}")
    return pages + [f"## {title.capitalize()}\n{_table_of_flags(flags)}" for title, flags in shared.items()]


def _table_of_flags(flags: dict[str, dict[str, Any]]) -> str:
    rows = []
    for flag, settings in flags.items():
        shown = settings.get("metavar", ())
        words = [flag if flag.startswith("-") else "", *([shown] if isinstance(shown, str) else shown)]
        words.append("..." if settings.get("nargs") == "+" else "")
        usage = " ".join(filter(None, words)).replace("|", "\\|")
        rows.append(f"| `{usage}` | {settings['help']} |\n")
    return "".join(["\n| Option | Meaning |\n|---|---|\n", *rows]) if rows else ""


if __name__ == "__main__":
    for path, content in generated_files(Path()).items():
        path.write_text(content)
