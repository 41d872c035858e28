"""How to sample, and the seed from which all other randomness follows."""

import json
import math
import operator
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from stanio import dump_stan_json

from stanbf.errors import InputError

MAX_SEED = 2**32 - 1
MAX_CHAINS = 64
MAX_DRAWS = 10_000_000


class Options(TypedDict, total=False):
    """Keyword arguments of every function that samples. See `Settings`."""

    seed: int | None
    chains: int
    samples: int
    warmup: int
    adapt_delta: float | None
    max_treedepth: int | None
    inits: float | str | Mapping[str, Any] | None
    mcse: float | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`samples` and `warmup` are per chain. `inits` is a radius, a JSON file or values by name.

    `mcse` asks for more draws until the Monte Carlo error is that small.
    """

    seed: int
    chains: int = 4
    samples: int = 1000
    warmup: int = 1000
    adapt_delta: float | None = None
    max_treedepth: int | None = None
    inits: float | str | Mapping[str, Any] | None = None
    mcse: float | None = None

    def __post_init__(self) -> None:
        require_whole("--seed", self.seed, 0, MAX_SEED)
        require_whole("--chains", self.chains, 1, MAX_CHAINS)
        require_whole("--samples", self.samples, 1, MAX_DRAWS // self.chains)
        require_whole("--warmup", self.warmup, 1, MAX_DRAWS)
        if self.max_treedepth is not None:
            require_whole("--max-treedepth", self.max_treedepth, 1, 30)
        if self.adapt_delta is not None:
            require_fraction("--adapt-delta", self.adapt_delta)
        if self.mcse is not None:
            require_positive("--mcse", self.mcse)
        if isinstance(self.inits, int | float) and not 0 <= self.inits < math.inf:
            raise InputError(f"--inits must be a JSON file or a radius of 0 or more, not {self.inits}.")

    @classmethod
    def of(cls, options: Options) -> "Settings":
        """Fill in the defaults. Without a seed, draw one, so that the result can record it."""
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        given.setdefault("seed", secrets.randbelow(2**31))
        for name in given.keys() & {"seed", "chains", "samples", "warmup", "max_treedepth"}:
            given[name] = require_whole(f"--{name.replace('_', '-')}", given[name], 0, MAX_SEED)
        if isinstance(given.get("inits"), Mapping):
            given["inits"] = json.loads(dump_stan_json(given["inits"]))
        elif isinstance(given.get("inits"), os.PathLike):
            given["inits"] = os.fspath(given["inits"])
        return cls(**given)


def require_whole(name: str, value: Any, lowest: int, highest: int) -> int:
    try:
        whole = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value}.") from None
    if not lowest <= whole <= highest:
        raise InputError(f"{name} must be from {lowest} to {highest:,}, not {value}.")
    return whole


def require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive number, not {value}.")


def require_between(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{name} must be from {lowest:g} to {highest:g}, not {value}.")


def require_fraction(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value}.")


def require_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
