"""The models that a comparison is given: programs, and results from memory or from files."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stanbf.comparison.outdated import brought_up_to_date
from stanbf.comparison.result import Comparison
from stanbf.core.errors import InputError
from stanbf.core.result import read_result
from stanbf.engine.data import Data, DataLike
from stanbf.fit.evidence import Evidence, models_of
from stanbf.inputs.names import Label, default_name
from stanbf.inputs.programs import source_of
from stanbf.language.source import Source


@dataclass(frozen=True)
class Entry:
    """A program to fit or a finished result, and the file that the result was saved in."""

    model: Source | Evidence
    saved_in: str = ""

    def label(self, data: Data | None) -> Label:
        """What can tell it from the others. `data` are those of a program."""
        if isinstance(self.model, Source):
            name, path = default_name(self.model.path), self.model.path
        else:
            name, path = self.model.name, self.model.model
            data = self.model.made_from.model.data if self.model.made_from else None
        data_file = data.label if data and os.path.isfile(data.label) else ""  # noqa: PTH113
        return Label(name, path, self.saved_in or data_file)


def entries_of(models: Iterable[Any], datasets: list[DataLike], observed: set[str]) -> list[Entry]:
    """One for each model. A saved comparison holds several."""
    items = [item for model in models for item in (model if isinstance(model, list | tuple) else [model])]
    return [entry for item in items for entry in _entries(item, datasets, observed)]


def _entries(item: Any, datasets: list[DataLike], observed: set[str]) -> Iterator[Entry]:
    saved_in = ""
    if isinstance(item, str | os.PathLike) and os.fspath(item).lower().endswith(".json"):
        saved_in = os.fspath(item)
        item = read_result(item, Comparison, Evidence, expected="a saved result of `evidence` or `compare`")
    if isinstance(item, str | os.PathLike | Source):
        yield Entry(source_of(item))
    elif results := models_of(item):
        for result in results:
            yield Entry(brought_up_to_date(result, Path(saved_in).parent, datasets, observed), saved_in)
    else:
        raise InputError(f"a model must be a .stan file or a result of `evidence`, not `{type(item).__name__}`.")
