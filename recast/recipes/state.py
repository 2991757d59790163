"""`state.json`: for each finished step, the identity of all that went into it, and what came out."""

from pathlib import Path
from typing import Any

from recast.core.errors import InputError, require_version
from recast.core.records import Json
from recast.recipes.recipe import RECIPE_VERSION
from recast.storage.files import refuse_other_kind, write_json
from recast.storage.reading import read_settings


class State:
    def __init__(self, out: Path, *, force: bool) -> None:
        self._file = out / "state.json"
        refuse_other_kind(self._file, "the state of a recipe", rb'"format_version"|^[\s{"a-z_]{0,20}$')
        try:
            self._steps: Json = read_settings(self._file) if self._file.exists() else {"format_version": RECIPE_VERSION}
        except InputError as error:
            if not force:
                cure = (
                    "pass --force to redo the steps; that keeps corrections, but not edits by hand to a dataset's files"
                )
                raise InputError(f"{self._file} is damaged; {cure}") from error
            self._steps = {"format_version": RECIPE_VERSION}
        require_version(self._steps.get("format_version"), RECIPE_VERSION, self._file)

    def is_done(self, step: str, identity: str) -> bool:
        return self._steps.get(step, {}).get("key") == identity

    def result(self, step: str) -> Any:
        return self._steps.get(step, {}).get("result")

    def forget(self, step: str) -> None:
        self._steps.pop(step, None)
        write_json(self._file, self._steps)

    def finish(self, step: str, identity: str, result: object = None) -> None:
        self._steps[step] = {"result": result, "key": identity}
        write_json(self._file, self._steps)
