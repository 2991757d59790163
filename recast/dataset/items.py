"""The test items that a generator wrote beside a dataset's records, such as `pairs/<split>.jsonl`."""

import json
from collections.abc import Iterator
from pathlib import Path

from recast.annotation.records import Record
from recast.core.errors import InputError, require_version
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.manifest import MANIFEST_FILE
from recast.storage.reading import numbered_lines

ITEMS_VERSION = 1


def items_name(dataset: Dataset) -> str | None:
    """The name of the folder that holds the dataset's items, if it has any."""
    described = dataset.about.items
    if not described:
        return None
    require_version(described.get("format_version"), ITEMS_VERSION, dataset.folder / MANIFEST_FILE)
    return Path(described["name"]).name


def generated_dataset(source: object) -> Dataset | None:
    """The dataset that a source names, if it is a dataset's folder. One without items is refused."""
    if isinstance(source, str | Path) and (Path(source) / MANIFEST_FILE).is_file():
        if b'"recast_version"' not in (Path(source) / MANIFEST_FILE).read_bytes():
            return None
        source = Dataset(source)
    if not isinstance(source, Dataset):
        return None
    if not items_name(source):
        advice = "make it with `recast generate`, which writes them"
        raise InputError(
            f"{source.path}: this dataset has records to probe, but no pairs or other test items; {advice}"
        )
    return source


def _still_holds(item: Json, record: Record | None) -> bool:
    if record is None:
        return False
    if "span1" not in item:
        return True
    return any(
        list(target.span1) == item["span1"] and target.label == item["target_label"] for target in record.targets
    )


def stored_items(dataset: Dataset, split: str) -> Iterator[Json]:
    """A split's items. One is left out if its record is, or if a reviewer has changed the label of its target."""
    if split not in (dataset.about.items or {}).get("counts", {}):
        return
    file = dataset.folder / str(items_name(dataset)) / f"{split}.jsonl"
    if not file.is_file():
        raise InputError(f"{file}: is missing; generate the dataset again with --force, which keeps its corrections")
    records = {record.id: record for record in dataset.records(split)}
    for number, line in numbered_lines(file):
        try:
            item = json.loads(line)
            holds = _still_holds(item, records.get(item["record"]))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file}:{number}: not a test item; generate the dataset again with --force") from error
        if holds:
            yield item
