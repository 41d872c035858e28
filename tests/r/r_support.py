"""Running R with the package installed."""

import json
import subprocess
from pathlib import Path

from extra_tools import with_the_r_package

SCRIPTS = Path(__file__).parent


def in_r(*words, **variables):
    """What a command prints. If it fails, so does the test, with all that it said."""
    environment = with_the_r_package() | {"SCRIPTS": str(SCRIPTS)} | variables
    ran = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-4000:] + ran.stderr[-4000:]
    return ran.stdout


def from_script(name, *words):
    """The JSON in the last line that one of the scripts here prints."""
    return json.loads(in_r("Rscript", SCRIPTS / name, *words).splitlines()[-1])


if __name__ == "__main__":
    in_r("Rscript", "-e", 'roxygen2::roxygenise("r", load_code = "source")')
