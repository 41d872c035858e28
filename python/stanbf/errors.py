"""Failures that a user can act on. Each carries the command line's exit code."""


class StanbfError(Exception):
    """Base class. The message says what is wrong, where, and what to do."""

    exit_code = 2


class InputError(StanbfError, ValueError):
    """An option, a file or a value that cannot be used."""


class ModelError(InputError):
    """A Stan program that does not compile, fails when run, or has no marginal likelihood."""


class ToolchainError(StanbfError):
    """CmdStan or its compiler is missing or broken."""

    exit_code = 3
