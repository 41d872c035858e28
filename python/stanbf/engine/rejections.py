"""Recognising a rejection by its message, for a BridgeStan library that stanbf did not build.

Stan rejects a point by throwing `std::domain_error`, and any other exception is a fault in the program. BridgeStan
passes on the text alone. So only the wording that Stan's own functions use for a `domain_error` is trusted. The text
of a `reject` statement is the author's, and cannot be told from that of a `fatal_error`.
"""

import re

# What follows the name of the function in a check of a value. Checks of sizes and indices are worded otherwise.
_FAILED_CHECKS = (
    r".* is \S+, but must be (positive|nonnegative|finite|not nan|in the interval|greater than|less than)",
    r".* is not a valid (simplex|unit vector|(correlation|row stochastic|column stochastic) matrix)",
    r".* is not a valid (ordered|positive_ordered|sorted) vector",
    r".* is not (symmetric|lower triangular|positive (semi-)?definite)",
    r".* does not sum to zero",
    r".*Failed to integrate to next output time",
)
_FAILED_SOLVER = r"(CVode|IDA)\w*(\(.*\))? failed with error flag -[1-4]:"
# BridgeStan names its own function first, and Stan adds "Exception: " for each function that the error leaves.
_REJECTION = re.compile(
    r"(\w+\(\) failed with exception: )?(Exception: )*"
    rf"([\w:]+(\(\w+\))?: ({'|'.join(_FAILED_CHECKS)})|{_FAILED_SOLVER})"
)


def require_rejection(error: RuntimeError) -> None:
    """Raise unless `error` is known to mean that the point has zero density."""
    if not _REJECTION.match(str(error)):
        raise RuntimeError(
            f"{str(error).strip()}\nA bridgestan.StanModel does not say whether this is a fault or a rejection, so it "
            "is not counted as zero density. If it comes from a `reject`, give the .stan file in place of the "
            "StanModel, or write `target += negative_infinity();` there."
        ) from None
