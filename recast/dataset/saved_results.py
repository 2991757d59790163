"""Results kept beside a dataset, each under its identity and tied to the records that it was measured on.

`results/KIND-IDENTITY.json` holds every result. `KIND.json` repeats the latest.
"""

import logging
import time
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from recast.core.config import Results
from recast.core.errors import InputError, require_version
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.migrations.results import keep_lone_result, upgrade_result
from recast.storage.files import write_json
from recast.storage.reading import read_settings

logger = logging.getLogger(__name__)

RESULT_VERSION = 2
RESULTS_FOLDER = "results"
R = TypeVar("R", bound=Results)


class _Stored(Results):
    format_version: int = RESULT_VERSION
    fingerprint: str
    identity: str
    saved: float = 0.0
    result: Json


def _read(file: Path, kind: str) -> _Stored | None:
    try:
        stored = _Stored.model_validate(upgrade_result(read_settings(file), kind))
    except (InputError, ValidationError):
        logger.warning("%s is damaged, and is passed over; delete it, and run `recast %s` again", file, kind)
        return None
    require_version(stored.format_version, RESULT_VERSION, file)
    return stored


def save_result(dataset: Dataset, kind: str, identity: str, result: Results, *, fingerprint: str | None = None) -> None:
    """Save a result in the dataset's folder.

    Args:
        dataset: the one that was measured. A lone file keeps no results.
        kind: the command that found it, such as "check".
        identity: a hash of all that went into it. It replaces a result with the same.
        result: what was found.
        fingerprint: the dataset's at the time when it was measured; by default its present one.
    """
    if not dataset.path.is_dir():
        return
    latest = dataset.folder / f"{kind}.json"
    folder = dataset.folder / RESULTS_FOLDER
    stored = _Stored(
        fingerprint=fingerprint or dataset.fingerprint(), identity=identity, saved=time.time(), result=result.to_json()
    )
    try:
        if latest.exists() and _read(latest, kind):
            keep_lone_result(latest, folder)
        for file in (folder / f"{kind}-{identity}.json", latest):
            write_json(file, stored.to_json())
    except PermissionError:  # A dataset that the user may only read can still be checked.
        logger.warning("%s cannot be written, so this result is not saved for reports", dataset.folder)


def _all_stored(dataset: Dataset, kind: str) -> list[_Stored]:
    files = [*sorted((dataset.folder / RESULTS_FOLDER).glob(f"{kind}-*.json")), dataset.folder / f"{kind}.json"]
    found = (_read(file, kind) for file in files if file.exists())
    distinct = {stored.identity: stored for stored in found if stored}
    return sorted(distinct.values(), key=lambda stored: stored.saved)


def load_results(dataset: Dataset, kind: str, shape: type[R], *, fingerprint: str | None = None) -> dict[str, R]:
    """The results that still fit the records, by identity, oldest first.

    Args:
        dataset: whose folder has them.
        kind: the command that found them, such as "check".
        shape: the class to read each as.
        fingerprint: the dataset's, if it is known already, which spares reading the records.
    """
    stored = _all_stored(dataset, kind)
    results = {}
    fingerprint = fingerprint or (dataset.fingerprint() if stored else "")
    for one in stored:
        if one.fingerprint == fingerprint:
            try:
                results[one.identity] = shape.model_validate(one.result)
            except ValidationError:
                logger.warning("%s: a saved %s is damaged, and is passed over; run it again", dataset.folder, kind)
    return results


def count_outdated(dataset: Dataset, kind: str) -> int:
    """The results that were measured on records that have changed since."""
    fingerprint = dataset.fingerprint()
    return sum(stored.fingerprint != fingerprint for stored in _all_stored(dataset, kind))
