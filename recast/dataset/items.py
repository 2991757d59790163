"""The test items that `generate` or `build --pairs` wrote beside a dataset's records, such as `pairs/<split>.jsonl`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from recast.annotation.records import Record
from recast.core.errors import InputError, require_version
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.manifest import MANIFEST_FILE
from recast.dataset.pairs import left_out_file, pair_record, pair_schema
from recast.decisions.log import Corrections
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
        advice = "make it with `recast build --pairs` or `recast generate`, which write them"
        raise InputError(
            f"{source.path}: this dataset has records to probe, but no pairs or other test items; {advice}"
        )
    return source


def _still_holds(item: Json, record: Record | None) -> bool:
    if record is None:
        return False
    spans = [item[key] for key in ("span1", "span2") if key in item]
    on_them = (target for target in record.targets if list(map(list, target.spans[: len(spans)])) == spans)
    return not spans or any(target.label == item["target_label"] for target in on_them)


def _is_rejected(pair: Json, judgements: Corrections) -> bool:
    decision = judgements.applying(pair_record(pair).key) if judgements.keys else None
    return decision is not None and decision.action == "reject"


def standing_items(
    items: Sequence[Json], records: Mapping[str, Record | None], judgements: Corrections | None
) -> list[Json]:
    """The items that no decision has left out. One goes when its twin does, so that the rest stay balanced.

    Args:
        items: those of one split.
        records: by id, as the decisions left them, or None if they are gone. A record that this lacks is unchanged.
        judgements: the decisions on the pairs themselves.
    """
    standing = {}
    for item in items:
        holds = item["record"] not in records or _still_holds(item, records[item["record"]])
        if holds and not (judgements and _is_rejected(item, judgements)):
            standing[item["id"]] = item
    return [item for name, item in standing.items() if item.get("twin", name) in standing]


def _items_in(file: Path) -> Iterator[Json]:
    for number, line in numbered_lines(file):
        try:
            item = json.loads(line)
            item.pop("left_out", None)
            yield item | {"id": item["id"], "record": item["record"]}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{file}:{number}: not a test item; make the dataset again with --force") from error


def _decided_records(dataset: Dataset, split: str) -> Iterator[Record]:
    """A split's whole annotation as the decisions leave it, since balancing the labels takes no item away."""
    for stored in dataset.stored(split):
        record = stored.decided(dataset.corrections, dataset.corrections.applying(stored.automatic.key))
        if record and not (dataset.selection.refusal(record) or dataset.about.filters.refusal(record)):
            yield record


def stored_items(dataset: Dataset, split: str) -> Iterator[Json]:
    """A split's items. One is left out if it or its record was rejected, or if its target has another label now."""
    if split not in (dataset.about.items or {}).get("counts", {}):
        return
    file = dataset.folder / str(items_name(dataset)) / f"{split}.jsonl"
    if not file.is_file():
        raise InputError(f"{file}: is missing; make the dataset again with --force, which keeps its corrections")
    files = [file, *filter(Path.is_file, [left_out_file(dataset.folder, split)])]
    items = [item for one in files for item in _items_in(one)]
    records: dict[str, Record | None] = dict.fromkeys(item["record"] for item in items)
    records |= {record.id: record for record in _decided_records(dataset, split) if record.id in records}
    judgements = dataset.corrections.of_pairs(pair_schema(dataset.schema.name)) if dataset.has_pairs else None
    yield from standing_items(items, records, judgements)
