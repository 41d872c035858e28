"""The R package beside `brms::bayes_factor`, on the same fits."""

import json
import subprocess
import tempfile

import pandas as pd

from cases import HERE
from extra_tools import PEER_PACKAGES, with_the_r_package
from measure import print_table
from timing import Rows


def beside_bayes_factor() -> Rows:
    """An error is the root mean square distance from the mean of stanbf's answers. A time is a median."""
    with tempfile.TemporaryDirectory() as folder:
        script = ["Rscript", HERE / "from_r.R", HERE / "hard/crossed_normal.json"]
        printed = subprocess.check_output(script, env=with_the_r_package(*PEER_PACKAGES), cwd=folder)
    for model, runs in json.loads(printed.splitlines()[-1]).items():
        found = pd.DataFrame(runs)
        theirs, ours = ((found.brms - found.stanbf.mean()) ** 2).mean() ** 0.5, found.stanbf.std()
        times = found.brms_seconds.median(), found.stanbf_seconds.median(), found.stanbf_seconds[0]
        errors = f"{theirs:.4f}", f"{ours:.5f} ({found.mcse.mean():.5f} reported)", f"{theirs / ours:.0f}"
        yield model, str(len(found)), *errors, *(f"{each:.1f}" for each in times)


if __name__ == "__main__":
    header = "Model", "Repeats", "Error: brms", "stanbf", "Ratio", "Seconds: brms", "stanbf", "Its first run"
    print_table(header, beside_bayes_factor())
