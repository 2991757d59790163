"""Reading jiant's edge-probing lines, in the spellings that they come in, and the Parquet files of our own exports."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recast.annotation.records import Record, Rejection
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.building.outcomes import Outcome
from recast.core.errors import MAX_LINE_LENGTH, InputError
from recast.core.json_rows import Json, json_line
from recast.core.split_names import NOT_SPLITS, UNSPLIT, split_in
from recast.dataset.folder import split_files
from recast.formats.jsonl import json_lines
from recast.formats.parquet import parquet_rows
from recast.schemas.rules import encoding_problem, shape_problem
from recast.schemas.task_schema import TaskSchema
from recast.storage.text_files import suffix

logger = logging.getLogger(__name__)

NO_LABEL = "none"
_EMPTY_LISTS = f"empty list of labels made the label {NO_LABEL}"


def files_by_split(path: Path) -> dict[str, Path]:
    """A file as the one split, or the files of a folder that are named for splits or hold records."""
    if path.is_file():
        return {UNSPLIT: path}
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    files: dict[str, Path] = {}
    further = {file: name for name, file in split_files(path, ())[0].items()}
    for file in sorted(path.iterdir()):
        if suffix(file) not in (".json", ".jsonl") or not file.is_file():
            continue
        named = split_in(file.name) or further.get(file)
        if not named:
            if suffix(file) == ".jsonl" and file.stem not in NOT_SPLITS:
                logger.warning("%s is not imported: it neither is named for a split nor holds recast's records", file)
        elif files.setdefault(named, file) != file:
            raise InputError(f"{path}: {files[named].name} and {file.name} are both {named} files; move one away")
    if not files:
        raise InputError(
            f"{path}: holds no annotation tool's files, and no .json or .jsonl file named train, val, dev or test; "
            "name one file instead"
        )
    return files


def _span(value: Any, changes: Counter[str]) -> Span:
    start, end = value
    if not isinstance(value, list) or not all(
        re.fullmatch(r"-?[0-9]+", str(i)) and abs(int(i)) < MAX_LINE_LENGTH for i in value
    ):
        raise ValueError(f"the span {value!r} is not two integers")
    changes["span written as strings made integers"] += isinstance(start, str) or isinstance(end, str)
    return int(start), int(end)


def _info(row: Json, known: tuple[str, ...]) -> Json:
    """Keys that we have no field for are kept under `info`."""
    return {key: value for key, value in row.items() if key not in (*known, "info")} | dict(row.get("info") or {})


def _record(row: Json, fallback_id: str, changes: Counter[str]) -> Record:
    targets = []
    for target in row["targets"]:
        changes["span renamed span1"] += "span1" not in target
        span1 = _span(target["span1"] if "span1" in target else target["span"], changes)
        span2 = _span(target["span2"], changes) if target.get("span2") is not None else None
        labels = target["label"] if isinstance(target["label"], list) else [target["label"]]
        changes["list of labels made one target each"] += isinstance(target["label"], list) and bool(labels)
        changes[_EMPTY_LISTS] += not labels
        labels = labels or [NO_LABEL]
        targets += [
            Target(span1, str(label), span2, _info(target, ("span", "span1", "span2", "label"))) for label in labels
        ]
    info = _info(row, ("id", "text", "targets"))
    text = " ".join(row["text"].split())
    changes["white space in the text normalised"] += text != row["text"]
    name = row.get("id", info.get("id"))
    changes["id added or made a string"] += not isinstance(row.get("id"), str)
    record = Record(fallback_id if name is None else str(name), text, targets, info)
    written = record.to_json()
    if wrong := shape_problem(written) or encoding_problem(json_line(written)):
        raise ValueError(wrong)
    if type(record.boundary) not in (int, type(None)):
        raise ValueError("bad boundary")
    return record


def _rows(file: Path, labels: list[str], encoding: str) -> Iterator[tuple[int, Json]]:
    if file.suffix != ".parquet":
        yield from json_lines(file, encoding)
        return
    for number, row in parquet_rows(file):
        if not labels:
            raise InputError(f"{file}: import the export's whole folder, which names the labels")
        targets = [t | {"label": labels[t["label"]], "info": json.loads(t["info"])} for t in row["targets"]]
        yield number, {"id": row["id"], "text": row["text"], "targets": targets, "info": json.loads(row["info"])}


def read_records(
    files: dict[str, Path], changes: Counter[str], labels: list[str], encoding: str
) -> Iterator[tuple[str, Record] | Outcome]:
    """Each record with its split, or the rejection of a line that is none. `changes` counts what was respelt."""
    for split, file in files.items():
        for number, row in _rows(file, labels, encoding):
            try:
                yield split, _record(row, str(number), changes)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                text = str(row.get("text", "")).encode(errors="replace").decode()
                yield Outcome.rejected(str(number), f"{file.name}:{number}", text, Rejection("not-a-record", why))


def records_only(files: dict[str, Path], encoding: str, labels: Sequence[str] = ()) -> Iterator[Record]:
    """The records, without their splits and without the lines that are none."""
    return (item[1] for item in read_records(files, Counter(), list(labels), encoding) if isinstance(item, tuple))


def drop_empty_lists(record: Record, schema: TaskSchema, changes: Counter[str]) -> None:
    """Drop the targets that had no label, if the schema has no label for them."""
    if NO_LABEL not in schema.labels and changes[_EMPTY_LISTS]:
        record.targets = [target for target in record.targets if target.label != NO_LABEL]
        changes["target with an empty list of labels dropped"] += changes.pop(_EMPTY_LISTS)
