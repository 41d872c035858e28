"""Failures that a user can act on. Each carries the command line's exit code."""

from stanbf.core.wording import Option, options_in, worded
from stanbf.marglik.errors import DensityError, OutOfTimeError


class StanbfError(Exception):
    """Base class. The message says what is wrong, where, and what to do.

    Attributes:
        unworded: The message before the options in it are worded, so that whoever shows it can word them.
    """

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(worded(message))
        self.unworded = message

    def __str__(self) -> str:
        return worded(self.unworded)

    def as_shown(self) -> str:
        """As the command line prints it."""
        return "error: " + str(self).replace("\n", "\n       ")

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that are at fault or that offer a remedy, each with its value if one is suggested."""
        return options_in(self.unworded)


class InputError(StanbfError, ValueError):
    """An option, a file or a value that cannot be used."""


class ModelError(InputError, DensityError):
    """A Stan program that does not compile, fails when run, or has no marginal likelihood."""


class ImproperPriorError(ModelError):
    """A prior with no finite integral, on which the answer would depend."""


class CrashError(ModelError):
    """A Stan program that ended the process that ran it."""


class TimeLimitError(StanbfError, OutOfTimeError):
    """The time ran out before there was any estimate. The message says what took it."""


class ToolchainError(StanbfError):
    """CmdStan or its compiler is missing or broken."""

    exit_code = 3


class InternalError(StanbfError):
    """A fault in stanbf itself. The command line reports any unexpected exception as one."""

    exit_code = 4
