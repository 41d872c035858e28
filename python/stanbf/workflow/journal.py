"""Finished runs on disk, one small file each, so that an interrupted calibration resumes."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from stanbf.errors import InputError
from stanbf.workflow.runs import Answer, Job


class Journal:
    """A run is filed under a hash of all its inputs, so a changed program or simulator never reuses it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot keep runs in {folder}: {error.strerror}.") from None

    def find(self, job: Job) -> Answer | None:
        """The answer that was kept for this job, if there is one."""
        try:
            return Answer(**json.loads(self._path(job).read_text()))
        except (OSError, ValueError, TypeError):
            return None

    def add(self, job: Job, answer: Answer) -> None:
        """A failure is not kept, since its cause may be gone next time."""
        if answer.error is None:
            with tempfile.NamedTemporaryFile("w", dir=self._folder, suffix=".partial", delete=False) as file:
                json.dump(asdict(answer), file)
            Path(file.name).replace(self._path(job))

    def _path(self, job: Job) -> Path:
        return self._folder / f"{job.key[:32]}.json"
