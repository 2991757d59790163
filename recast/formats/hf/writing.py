"""Parquet files, which `datasets.load_dataset(folder)` opens with no script once a card lists them."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice, pairwise
from pathlib import Path
from typing import Any

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.formats.common.corpus import Corpus
from recast.formats.common.tags import bio_tag_names, bio_tags
from recast.schemas.task_schema import TaskSchema

logger = logging.getLogger(__name__)

_SPLIT_NAMES = {"val": "validation", "all": "full"}  # `datasets` reserves "all".
ROWS_A_GROUP = 2000
UNLABELLED = "O"
UNKNOWN = -1  # What `datasets` reads as "no label".
Configuration = tuple[Any, Callable[[Record], Iterable[Json]]]  # its features, and the rows that a record gives


def hub_names(splits: Iterable[str]) -> dict[str, str]:
    """What `datasets` calls each split. It allows no hyphen, so a name that is taken by then gets a number."""
    wanted = {split: _SPLIT_NAMES.get(split, split.replace("-", "_")) for split in splits}
    names = {split: name for split, name in wanted.items() if split == name}
    for split, name in wanted.items():
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        if split not in names:
            names[split] = next(choice for choice in choices if choice not in names.values())
        if names[split] != name:
            logger.warning("the split %s is exported as %s, because %s is taken", split, names[split], name)
    return names


def record_rows(schema: TaskSchema) -> Configuration:
    """The default configuration, which has a row for each record."""
    from datasets import ClassLabel, Features, Value

    names = list(schema.labels)
    ends = ("span1", "span2") if schema.kind == "edge" else ("span1",)
    spans = {key: [Value("int32")] for key in ends}
    # A Python list, not `Sequence`, which would turn the targets into a dict of lists.
    targets = [spans | {"label": ClassLabel(names=names), "info": Value("string")}]
    columns = {
        "id": Value("string"),
        "text": Value("string"),
        "boundary": Value("int32"),
        "targets": targets,
        "info": Value("string"),
    }

    def rows(record: Record) -> Iterator[Json]:
        numbered = [t.to_json() | {"label": names.index(t.label), "info": json.dumps(t.info)} for t in record.targets]
        yield {
            "id": record.id,
            "text": record.text,
            "boundary": record.boundary,
            "targets": numbered,
            "info": json.dumps(record.info),
        }

    return Features(columns), rows


def _has_overlaps(record: Record) -> bool:
    """Spans that nest, are in parts or have several labels cannot be written as one label a token."""
    if any(len(target.parts[0]) > 1 for target in record.targets):
        return True
    labelled = {(target.span1, target.label) for target in record.targets}
    spans = sorted(span for span, _ in labelled)
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def _tokens(corpus: Corpus) -> Configuration:
    """A label for each token. Where spans may be wider, `tags` also shows where each starts.

    A token that may belong to a target which was left out has no label, and is not `O`.
    """
    from datasets import ClassLabel, Features, Value

    constraints = corpus.schema.constraints
    names = list(corpus.schema.labels)
    if not constraints.every_token and UNLABELLED not in names:
        names.append(UNLABELLED)
    columns = {
        "id": Value("string"),
        "tokens": [Value("string")],
        "labels": [ClassLabel(names=names)],
        "boundary": Value("int32"),
    }
    tag_names = bio_tag_names(corpus.schema.labels)
    if constraints.max_width != 1:
        columns["tags"] = [ClassLabel(names=tag_names)]

    def rows(record: Record) -> Iterator[Json]:
        tokens = record.tokens
        label_of: dict[int, str] = {}
        for target in record.targets:
            label_of |= dict.fromkeys(range(*target.span1), target.label)
        unknown = set(record.unknown.tokens(len(tokens))) - label_of.keys()

        def numbered(labels: Iterable[str], known: list[str]) -> list[int]:
            return [UNKNOWN if index in unknown else known.index(label) for index, label in enumerate(labels)]

        labels = numbered((label_of.get(index, UNLABELLED) for index in range(len(tokens))), names)
        row = {"id": record.id, "tokens": tokens, "labels": labels, "boundary": record.boundary}
        if "tags" in columns:
            row["tags"] = numbered(bio_tags(record.targets, len(tokens)), tag_names)
        yield row

    return Features(columns), rows


def _older_list(feature: Json) -> Any:
    """datasets 3 does not know the type List, but every version reads a JSON list of one feature."""
    return [feature["feature"]] if feature.get("_type") == "List" else feature


def _write_parquet(path: Path, features: Any, rows: Iterator[Json]) -> None:
    """With no rows, there is no file. Without `features`, the first rows give the types."""
    import pyarrow
    import pyarrow.parquet

    batch = list(islice(rows, ROWS_A_GROUP))
    if not batch:
        return
    schema = features.arrow_schema if features else pyarrow.Table.from_pylist(batch).schema
    if features:
        described = json.loads(schema.metadata[b"huggingface"], object_hook=_older_list)
        schema = schema.with_metadata({"huggingface": json.dumps(described)})
    path.parent.mkdir(exist_ok=True)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch:
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            batch = list(islice(rows, ROWS_A_GROUP))


def write_configurations(corpus: Corpus, folder: Path) -> dict[str, str]:
    """A folder of Parquet files for each configuration. Returns the file of each split's records."""
    configurations = {"data": record_rows(corpus.schema)}
    if corpus.schema.kind == "vertex" and not any(map(_has_overlaps, corpus.all_records())):
        configurations["tokens"] = _tokens(corpus)
    for name, (features, rows_of) in configurations.items():
        for split in corpus.splits:
            rows = chain.from_iterable(map(rows_of, corpus.records(split)))
            _write_parquet(folder / name / f"{split}.parquet", features, rows)
    for name, rows_in in corpus.sidecars.items():
        for split in corpus.splits:
            _write_parquet(folder / name / f"{split}.parquet", None, rows_in(split))
    files = {split: f"data/{split}.parquet" for split in corpus.splits}
    return {split: file for split, file in files.items() if (folder / file).exists()}


def hub_configs(folder: Path, split_names: dict[str, str]) -> list[Json]:
    """The configurations that were written, as a card lists them. `split_names` has the Hub's name for each split."""
    names = ["data", "tokens", *sorted(file.parent.name for file in folder.glob("*/*.parquet"))]
    configs = []
    for name in dict.fromkeys(names):
        files = [{"split": hub_name, "path": f"{name}/{split}.parquet"} for split, hub_name in split_names.items()]
        written = [file for file in files if (folder / file["path"]).exists()]
        if written:
            configs.append({"config_name": "default" if name == "data" else name, "data_files": written})
    return configs
