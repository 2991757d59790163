"""Datasets of the Hugging Face Hub, or in a folder, as numbered rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from recast.core.errors import InputError, RecastError, first_line
from recast.core.json_rows import Row
from recast.formats.parquet import with_class_names
from recast.storage.hashes import folder_hash


def dataset_rows(dataset: Any) -> Iterator[Row]:
    """The numbered rows of a `datasets.Dataset`, with its integer classes named."""
    return with_class_names(iter(dataset), dataset.features.to_dict() if dataset.features else {})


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
    wanted = [split] if split else list(splits)
    for key in wanted:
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
