"""Every structure, by set and by name."""

from types import ModuleType

from random_programs.cases import Structure
from random_programs.structures import (
    constraints,
    formulas,
    held_out,
    hierarchies,
    likelihoods,
    modes,
    priors,
    quantities,
)


def _structures_in(*modules: ModuleType) -> list[Structure]:
    return [value for module in modules for value in vars(module).values() if isinstance(value, Structure)]


SETS = {
    "development": _structures_in(priors, hierarchies, constraints, likelihoods, modes, quantities),
    "held-out": _structures_in(held_out),
    "formulas": formulas.DESIGNS,
}
SETS["all"] = SETS["development"] + SETS["held-out"] + SETS["formulas"]
STRUCTURES = {structure.name: structure for structure in SETS["all"]}
