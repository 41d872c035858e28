"""The kinds of result that stanbf saves, and loading them."""

from typing import Any

from stanbf.analyses.registry import built_in_tests
from stanbf.estimators.bridge import BridgeEstimate
from stanbf.files import PathLike
from stanbf.inference.compare import Comparison
from stanbf.inference.evidence import Evidence
from stanbf.inference.explain import Explanation
from stanbf.result import Result, read_result
from stanbf.workflow.calibrate import Calibration
from stanbf.workflow.check import CheckReport
from stanbf.workflow.demo import Demo
from stanbf.workflow.new import Project
from stanbf.workflow.setup import Setup


def kinds_of_result() -> list[type[Result]]:
    """A file is read as the first kind that it fits, so a kind comes before any whose keys are among its own."""
    of_tests = [kind for test in built_in_tests().values() for kind in test.results]
    return [
        Comparison,
        Evidence,
        Explanation,
        *of_tests,
        BridgeEstimate,
        Demo,
        CheckReport,
        Calibration,
        Project,
        Setup,
    ]


def load(path: PathLike) -> Any:
    """Load any result that this or an earlier release saved, as the kind of result that it was.

    Draws and raw observations are not saved, so a loaded result has no traces, scatter plot or sequential figure.

    Args:
        path: The JSON that a result's `save` method wrote, or that a command printed.

    Example:
        >>> import stanbf
        >>> stanbf.binomial(5, 5, exact_only=True).save("coin.json")
        >>> stanbf.load("coin.json").successes
        5
    """
    return read_result(path, *kinds_of_result(), expected="a saved result")
