"""A fingerprint of what a program was fitted to, so that fits to different observations are not compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.arrays import Array
from stanbf.engine.data import Data
from stanbf.files import digest
from stanbf.priors.dataflow import joined
from stanbf.priors.program import Program
from stanbf.priors.roles import Roles
from stanbf.priors.syntax import base_name

_WITH_TRIALS = ("binomial", "binomial_logit", "beta_binomial")


@dataclass(frozen=True)
class Observations:
    """The hashes ignore the names, order and grouping of the values, which may differ between programs.

    `scale` lists what the program did to the values, such as log, with no Jacobian term to undo it.
    """

    names: tuple[str, ...]
    count: int
    values: str
    trials: str | None
    scale: tuple[str, ...]

    def difference(self, other: "Observations") -> str | None:
        ours, theirs = (", ".join(f"`{name}`" for name in side.names) for side in (self, other))
        if self.count != other.count:
            return f"{self.count} values in {ours} against {other.count} in {theirs}"
        if self.values != other.values:
            return f"the values in {ours} differ" if ours == theirs else f"{ours} and {theirs} hold different values"
        if self.trials and other.trials and self.trials != other.trials:
            return "the numbers of trials differ"
        if self.scale != other.scale:
            changes = ", ".join(sorted(set(self.scale) ^ set(other.scale)))
            return f"one program transforms {ours} ({changes}) and adds no Jacobian term"
        return None


def fingerprint(program: Program, roles: Roles, data: Data) -> Observations | None:
    flows = [program.trace.reaches[term.number].value for term in roles.likelihood]
    calls = [call for call in joined(flows).calls if not call.cumulative]
    on_data = [call for call in calls if not call.variate.parameters]
    names: set[str] = set()
    for call in on_data:
        # Among several inputs to one variate, scalars are settings such as a centre or a scale.
        names |= {name for name in call.variate.data if isinstance(data.values.get(name), list)} or call.variate.data
    names = names or set(roles.observed & data.values.keys())
    if not names:
        return None
    values = pooled(data, names)
    trials = {base_name(call.nodes[1]) or "" for call in calls if call.distribution in _WITH_TRIALS}
    totals = np.unique(pooled(data, trials))
    has_jacobian = any(not flow.calls and not flow.parameters and flow.data for flow in flows)
    scale = () if has_jacobian else tuple(sorted(joined(call.variate for call in on_data).changes))
    return Observations(tuple(sorted(names)), len(values), _hash(values), _hash(totals) if len(totals) else None, scale)


def pooled(data: Data, names: Iterable[str]) -> Array:
    """The values of some variables, sorted."""
    return np.sort(np.fromiter(_numbers([data.values.get(name, []) for name in names]), float))


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    else:
        yield float(value)


def _hash(values: Array) -> str:
    """To single precision, since R and Python write different numbers of digits."""
    mantissas, exponents = np.frexp(values + 0.0)
    return digest(mantissas.astype("<f4").tobytes(), exponents.astype("<i4").tobytes())
