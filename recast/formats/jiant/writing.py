"""Edge-probing files for jiant 2, with the module that registers the task, and for jiant 1."""

import json
from collections.abc import Callable
from pathlib import Path
from string import Template

from recast.annotation.records import Record
from recast.core.json_rows import Json, json_line
from recast.formats.common.corpus import Corpus
from recast.storage.files import write_json, write_text


def _with_label_lists(record: Record) -> Json:
    """jiant 1 takes each target as one example, so the labels of the same spans must stand in one list."""
    by_spans: dict[object, Json] = {}
    for target in record.targets:
        if merged := by_spans.get(target.spans):
            earlier = merged["label"]
            merged["label"] = [*earlier, target.label] if isinstance(earlier, list) else [earlier, target.label]
        else:
            by_spans[target.spans] = target.to_json()
    return record.to_json() | {"targets": list(by_spans.values())}


def _write_data(corpus: Corpus, folder: Path, suffix: str, row_of: Callable[[Record], Json]) -> dict[str, str]:
    files = {split: f"data/{split}{suffix}" for split in corpus.splits}
    (folder / "data").mkdir()
    for split, name in files.items():
        # ASCII, because jiant opens files in the system's encoding.
        with (folder / name).open("w", encoding="ascii", newline="\n") as stream:
            stream.writelines(json.dumps(row_of(record)) + "\n" for record in corpus.records(split))
    for sidecar, rows_in in corpus.sidecars.items():
        for split in files:
            write_text(folder / sidecar / f"{split}.jsonl", "".join(map(json_line, rows_in(split))))
    return files


def write_v1(corpus: Corpus, folder: Path) -> dict[str, str]:
    """Write jiant 1's files into the folder, and return each split's file."""
    write_text(folder / "labels.txt", "".join(f"{label}\n" for label in corpus.schema.labels))
    return _write_data(corpus, folder, ".json", _with_label_lists)


def write_v2(corpus: Corpus, folder: Path) -> dict[str, str]:
    """Write jiant 2's files, config and task module into the folder, and return each split's file."""
    files = _write_data(corpus, folder, ".jsonl", Record.to_json)
    edge = corpus.schema.kind == "edge"
    name = "recast_" + corpus.schema.name.replace("-", "_")
    config = {"task": name, "name": name, "paths": {split: f"../{file}" for split, file in files.items()}}
    write_json(folder / "configs" / f"{name}_config.json", config)
    module = Template(Path(__file__).with_name("jiant_task.py.txt").read_text(encoding="utf-8")).substitute(
        name=name,
        labels=ascii(list(corpus.schema.labels)),
        template="edge_probing_two_span" if edge else "edge_probing_single_span",
        base_module="dep" if edge else "ner",
        base="DepTask" if edge else "NerTask",
        span_fields={"span1": "span1", "span2": "span2"} if edge else {"span": "span1"},
    )
    write_text(folder / f"{name}.py", module)
    return files
