"""Loading results that were saved as JSON."""

from stanbf.files import PathLike
from stanbf.marginal.compare import Comparison
from stanbf.marginal.evidence import Evidence
from stanbf.result import read_result


def load(path: PathLike) -> Evidence | Comparison:
    """Load a result of `evidence` or `compare`, as written by its `save` method or by `--json`."""
    result: Evidence | Comparison = read_result(path, Comparison, Evidence)
    return result
