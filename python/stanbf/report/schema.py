"""The JSON Schema of every command's result. `make schema` writes it to docs/."""

import json
from typing import Any

from stanbf.result import adapter
from stanbf.workflow.saved import Saved

_ALWAYS = ("schema_version", "reliable", "problems", "seed", "settings", "hashes", "versions")


def result_schema() -> dict[str, Any]:
    schema = adapter(Saved).json_schema(mode="serialization")
    for definition in schema["$defs"].values():
        properties = definition["properties"]
        definition["required"] = sorted({*definition.get("required", ()), *(properties.keys() & _ALWAYS)})
        for described in (definition, *properties.values()):
            described.pop("title", None)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "stanbf result", **schema}


if __name__ == "__main__":
    print(json.dumps(result_schema(), indent=1, sort_keys=True))
