"""JSON, JSON Lines, Parquet and Hugging Face datasets, as numbered rows."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson
import jsonlines

from recast.core.errors import InputError, RecastError, first_line
from recast.core.json_rows import Json
from recast.sources.text import open_bytes, read_lines
from recast.storage.hashes import folder_hash

Row = tuple[int, Json]


def json_lines(path: Path, encoding: str, *, numbers_as_text: bool = False) -> Iterator[Row]:
    """Yield each line's number and object. With `numbers_as_text`, a sentence or id such as 1e5 keeps its spelling."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str) if numbers_as_text else json.JSONDecoder()
    reader = jsonlines.Reader(
        read_lines(path, encoding), loads=lambda line: decoder.decode(str(line)) if line.strip() else None
    )
    number = 0
    try:
        for number, row in enumerate(reader.iter(type=dict, allow_none=True), 1):
            if row:
                yield number, row
    except (jsonlines.InvalidLineError, RecursionError) as error:
        raise InputError(f"{path}:{number + 1}: {first_line(error)}; each line must be one JSON object") from error


def json_rows(path: Path, encoding: str) -> Iterator[Row]:
    """The objects of a JSON array, or objects one after another; numbered by their place."""
    number = 0
    with open_bytes(path, encoding) as raw:
        is_array = codecs.EncodedFile(raw, "utf-8", encoding).read(4096).lstrip().startswith(b"[")
    with open_bytes(path, encoding) as raw:
        # Only `read`, because ijson prefers `readinto`, which would bypass the decoder.
        stream = SimpleNamespace(read=codecs.EncodedFile(raw, "utf-8", encoding).read)
        try:
            for number, row in enumerate(ijson.items(stream, "item" if is_array else "", multiple_values=True), 1):
                if not isinstance(row, dict):
                    raise InputError(f"{path}: item {number} is not an object; expected a list of rows")
                yield number, row
        except (ijson.JSONError, ArithmeticError) as error:
            raise InputError(f"{path}: item {number + 1} is not valid JSON ({first_line(error)})") from error


def _class_name(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_class_name(item, names) for item in value]
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def _resolve_classes(rows: Iterator[Json], features: Json) -> Iterator[Row]:
    """Number the rows, and give integer classes their names. `features` describes the columns, as `datasets` does."""
    names = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and isinstance(inner.get("names"), list):
            names[column] = inner["names"]
    for number, row in enumerate(rows, 1):
        yield number, row | {column: _class_name(row[column], names[column]) for column in names if column in row}


def dataset_rows(dataset: Any) -> Iterator[Row]:
    """The numbered rows of a `datasets.Dataset`, with its integer classes named."""
    return _resolve_classes(iter(dataset), dataset.features.to_dict() if dataset.features else {})


def parquet_rows(path: Path) -> Iterator[Row]:
    """Yield the numbered rows of a Parquet file. Integer classes are named, if `datasets` wrote it."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as table:
            described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
            features = described.get("info", {}).get("features", {})
            rows = (row for batch in table.iter_batches(1024) for row in batch.to_pylist())
            yield from _resolve_classes(rows, features)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({first_line(error)})") from error


def _load_hub(source: str, name: str, config: str | None) -> Any:
    import datasets

    if any((Path(name) / marker).exists() for marker in ("dataset_dict.json", "state.json")):
        return datasets.load_from_disk(name)
    revision = ""
    if not Path(name).exists():
        name, _, revision = name.partition("@")
    load = partial(datasets.load_dataset, name, config, revision=revision or None, streaming=True)
    try:
        loaded = load()
    except ValueError as error:
        if "config" not in str(error).lower():
            raise
        configs = ", ".join(datasets.get_dataset_config_names(name, revision=revision or None))
        raise InputError(f"{source}: name one of its configs, as hf:NAME#CONFIG: {configs[:500]}") from error
    first = next(iter(loaded.values()))
    if first.info.builder_name != "csv":
        return loaded
    # Left to itself, the CSV reader turns the text None into nothing and the id 007 into 7.
    declared = first.features or {}
    kinds = {}
    for column in next(iter(first)):
        is_class = hasattr(declared.get(column), "names")
        kinds[column] = declared[column] if is_class else datasets.Value("string")
    return load(features=datasets.Features(kinds), keep_default_na=False)


@contextmanager
def _hub_errors(source: str, what: str) -> Iterator[None]:
    try:
        yield
    except (RecastError, MemoryError):
        raise
    except Exception as error:  # The library raises many kinds, for a missing name, file or network.
        raise InputError(f"{source}: cannot be loaded ({first_line(error)}); {what}") from error


def hub_splits(source: str) -> Iterator[tuple[str, Iterator[Row]]]:
    """The splits of `hf:NAME[:SPLIT]`. NAME is on the Hub or a folder, and may end in `@REVISION` and `#CONFIG`."""
    name, _, split = source.removeprefix("hf:").partition(":")
    name, _, config = name.partition("#")
    with _hub_errors(source, "check the name, or give a folder"):
        loaded = _load_hub(source, name, config or None)
    splits = dict(loaded) if isinstance(loaded, dict) else {str(loaded.split or "train"): loaded}
    if split and split not in splits:
        raise InputError(f"{source}: no split {split!r}; it has {', '.join(splits)}")

    def rows(key: str) -> Iterator[Row]:
        with _hub_errors(source, f"a file of its split {key} is damaged or out of reach"):
            yield from dataset_rows(splits[key])

    short_name = Path(name).name if Path(name).exists() else name
    for key in [split] if split else splits:
        yield f"hf:{short_name}:{key}", rows(key)


def hub_revision(source: str) -> str | None:
    """A hash of a local dataset, or the Hub's commit; None if the Hub does not say."""
    from huggingface_hub import HfApi

    name, _, revision = re.split("[#:]", source.removeprefix("hf:"))[0].partition("@")
    if Path(name).is_dir():
        return folder_hash(Path(name))
    try:
        return HfApi().dataset_info(name, revision=revision or None, timeout=10).sha
    except Exception:  # Offline, or no such dataset, which reading it will report.
        return None
