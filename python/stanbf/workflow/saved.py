"""The kinds of result that stanbf saves, and loading them."""

from typing import TypeAlias, get_args

from stanbf.analyses.binomial import Binomial
from stanbf.analyses.correlation import Correlation, CorrelationTable
from stanbf.analyses.dice import Dice
from stanbf.estimators.bridge import BridgeEstimate
from stanbf.files import PathLike
from stanbf.inference.compare import Comparison
from stanbf.inference.evidence import Evidence
from stanbf.inference.explain import Explanation
from stanbf.result import read_result
from stanbf.workflow.calibrate import Calibration
from stanbf.workflow.check import CheckReport
from stanbf.workflow.demo import Demo
from stanbf.workflow.new import Project
from stanbf.workflow.setup import Setup

# A file is read as the first kind that it fits, so a kind comes before any whose keys are among its own.
Saved: TypeAlias = (
    Comparison
    | Evidence
    | Explanation
    | Correlation
    | CorrelationTable
    | Binomial
    | Dice
    | BridgeEstimate
    | Demo
    | CheckReport
    | Calibration
    | Project
    | Setup
)


def load(path: PathLike) -> Saved:
    """Load any result, as written by its `save` method, by `--save` or by `--json`, in this or an earlier release.

    Draws and raw observations are not saved, so a loaded result has no traces, scatter plot or sequential figure.

    Args:
        path: The JSON file.
    """
    result: Saved = read_result(path, *get_args(Saved), expected="a saved result")
    return result
