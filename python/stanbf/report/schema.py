"""The JSON Schema of every command's result. `make schema` writes it to docs/."""

import json
from typing import Any

from stanbf.analyses.binomial import Binomial
from stanbf.analyses.correlation import Correlation, CorrelationTable
from stanbf.analyses.dice import Dice
from stanbf.marginal.compare import Comparison
from stanbf.marginal.evidence import Evidence
from stanbf.marginal.explain import Explanation
from stanbf.result import adapter
from stanbf.workflow.calibrate import Calibration
from stanbf.workflow.check import CheckReport
from stanbf.workflow.demo import Demo
from stanbf.workflow.new import Project
from stanbf.workflow.setup import Setup

_OF_TESTS = Correlation | CorrelationTable | Binomial | Dice
_ANY = Evidence | Comparison | Explanation | _OF_TESTS | Demo | CheckReport | Calibration | Project | Setup
_ALWAYS = ("schema_version", "reliable", "problems", "seed", "settings", "hashes", "versions")


def result_schema() -> dict[str, Any]:
    schema = adapter(_ANY).json_schema(mode="serialization")
    for definition in schema["$defs"].values():
        properties = definition["properties"]
        definition["required"] = sorted({*definition.get("required", ()), *(properties.keys() & _ALWAYS)})
        for described in (definition, *properties.values()):
            described.pop("title", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "stanbf result", **schema}


if __name__ == "__main__":
    print(json.dumps(result_schema(), indent=1, sort_keys=True))
