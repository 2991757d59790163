"""`state.json`: for each finished step, the identity of all that went into it, and what came out."""

from pathlib import Path
from typing import Any

from recast.core.errors import InputError, require_version
from recast.core.json_rows import Json
from recast.storage.files import refuse_other_kind, write_json
from recast.storage.reading import read_settings

STATE_VERSION = 1
# A whole file, or one that was cut short before its first key had ended.
_SIGNATURE = rb'"format_version"|^[\s{"a-z_]{0,20}$'


def _read_steps(file: Path, *, force: bool) -> Json:
    no_steps = {"format_version": STATE_VERSION}
    if not file.exists():
        return no_steps
    try:
        return read_settings(file)
    except InputError as error:
        if force:
            return no_steps
        advice = "pass --force to redo the steps; that keeps corrections, but not edits by hand to a dataset's files"
        raise InputError(f"{file} is damaged; {advice}") from error


class State:
    """What the earlier runs into one folder have finished. With `force`, a damaged file counts as empty."""

    def __init__(self, out: Path, *, force: bool) -> None:
        self._file = out / "state.json"
        refuse_other_kind(self._file, "the state of a recipe", _SIGNATURE)
        self._steps = _read_steps(self._file, force=force)
        require_version(self._steps.get("format_version"), STATE_VERSION, self._file)

    def is_done(self, step: str, identity: str) -> bool:
        """Whether the step was finished with just these inputs."""
        return self._steps.get(step, {}).get("key") == identity

    def result(self, step: str) -> Any:
        """What the step was finished with, or None."""
        return self._steps.get(step, {}).get("result")

    def forget(self, step: str) -> None:
        """Note that the step is not finished."""
        self._steps.pop(step, None)
        write_json(self._file, self._steps)

    def finish(self, step: str, identity: str, result: object = None) -> None:
        """Note that the step is finished, with these inputs and this result."""
        self._steps[step] = {"result": result, "key": identity}
        write_json(self._file, self._steps)
