"""Results kept beside a dataset, each tied to the records that it was measured on."""

from contextlib import suppress

from recast.schemas.dataset import Dataset
from recast.schemas.errors import require_version
from recast.schemas.records import Json
from recast.schemas.task_schema import read_settings
from recast.storage.files import write_json

RESULT_VERSION = 1


def save_result(dataset: Dataset, name: str, result: Json, *, fingerprint: str | None = None) -> None:
    if dataset.path.is_dir():
        with suppress(PermissionError):  # A dataset that the user may only read can still be checked.
            stamp = {"format_version": RESULT_VERSION, "fingerprint": fingerprint or dataset.fingerprint()}
            write_json(dataset.folder / f"{name}.json", stamp | {"result": result})


def load_result(dataset: Dataset, name: str, *, fingerprint: str | None = None) -> Json | None:
    """None if there is no result, or the records have changed since."""
    if not (file := dataset.folder / f"{name}.json").exists():
        return None
    stored = read_settings(file)
    require_version(stored.get("format_version"), RESULT_VERSION, file)
    return stored.get("result") if stored.get("fingerprint") == (fingerprint or dataset.fingerprint()) else None
