"""The command line's parser. It only splits the words: each command validates its own options.

It is built from `commands.json`, which `make generated` writes from the options' models. So the help needs none of
the numerical libraries, and appears at once.
"""

import argparse
import json
import re
from pathlib import Path

from stanbf.version import __version__

DESCRIPTION_FILE = Path(__file__).with_name("commands.json")


def build_parser() -> argparse.ArgumentParser:
    """A parser that leaves out every option which is not given, so that defaults have one home."""
    parser = argparse.ArgumentParser(
        prog="stanbf",
        description="Bayes factors that can be trusted, from Stan programs that can be edited.",
        epilog="Exit codes: 0 reliable, 1 unreliable or a failed check, 2 bad input, 3 broken toolchain.",
    )
    parser.add_argument("--version", action="version", version=f"stanbf {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, described in json.loads(DESCRIPTION_FILE.read_text()).items():
        summary = described["summary"]
        command = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        # So that -1/3 and -1e-3 are values, and not options.
        command._negative_number_matcher = re.compile(r"-\.?\d")
        for title, arguments in described["groups"].items():
            group = command.add_argument_group(title)
            for flag, settings in arguments.items():
                if isinstance(settings.get("metavar"), list):
                    settings["metavar"] = tuple(settings["metavar"])
                group.add_argument(flag, **settings)
        command.add_argument("--json", action="store_true", help="Print one JSON object and nothing else.")
    return parser
