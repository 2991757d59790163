"""A dataset folder, or a single file of records, opened for reading."""

import json
from collections.abc import Iterator
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

from recast.schemas.corrections import CORRECTIONS_FILE, Corrections
from recast.schemas.errors import DataError, InputError, require_version
from recast.schemas.groups import digest
from recast.schemas.records import Json, Record, numbered_lines
from recast.schemas.task_schema import TaskSchema, load_schema, parse_schema, read_settings

DATASET_VERSION = 1
MANIFEST_FILE = "manifest.json"
SPLITS = ("train", "val", "test")
UNSPLIT = "all"


class Dataset:
    """Records are streamed from the files, with reviewers' corrections applied."""

    def __init__(self, path: "str | Path", *, schema: str | Path | TaskSchema | None = None) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{path}: no such file or folder")
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self.manifest = self._read_manifest()
        if schema is not None:
            self.schema = load_schema(schema)
        elif isinstance(self.manifest.get("schema"), dict):
            self.schema = parse_schema(self.manifest["schema"], self.folder / MANIFEST_FILE)
        else:
            raise InputError(f"{path}: no {MANIFEST_FILE} with a schema; use `recast import`, or validate --schema")
        candidates = [self.folder / f"{split}.jsonl" for split in (*SPLITS, UNSPLIT)] if self.path.is_dir() else []
        self.files = {file.stem: file for file in candidates or [self.path] if file.is_file()}
        if not self.files:
            raise InputError(f"{path}: holds no train.jsonl, val.jsonl, test.jsonl or all.jsonl")

    def _read_manifest(self) -> Json:
        file = self.folder / MANIFEST_FILE
        if not file.exists():
            return {}
        manifest = read_settings(file)
        require_version(manifest.get("format_version"), DATASET_VERSION, file)
        return manifest

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.folder / CORRECTIONS_FILE, self.schema)

    def uncorrected(self, split: str) -> Iterator[Record]:
        if split not in self.files:
            raise InputError(f"{self.path}: no split {split!r}; it has {', '.join(self.files)}")
        for number, line in numbered_lines(self.files[split]):
            try:
                yield Record.from_json(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                raise DataError(f"{self.files[split]}:{number}: not a record; run `recast validate`") from error

    def records(self, split: str | None = None) -> Iterator[Record]:
        """The records of one split, or of all."""
        for name in self.files if split is None else [split]:
            yield from filter(None, map(self.corrections.apply, self.uncorrected(name)))

    def fingerprint(self, *, corrections: bool = True) -> str:
        """Changes whenever a record or a correction does, so that stale results can be told from fresh ones."""
        files = [*self.files.values(), *[self.folder / CORRECTIONS_FILE] * corrections]
        return digest(*(f"{file.name}:{file_hash(file)}" for file in files if file.exists())).hex()


def open_dataset(dataset: "str | Path | Dataset") -> Dataset:
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()
