"""Writing jiant's edge-probing files, and the module that registers their task."""

import json
from collections.abc import Callable
from pathlib import Path
from string import Template

from recast.annotation.records import Record
from recast.core.json_rows import Json, json_line
from recast.formats.common.corpus import Corpus
from recast.storage.files import write_json, write_text


def write_data(corpus: Corpus, folder: Path, suffix: str, row_of: Callable[[Record], Json]) -> dict[str, str]:
    """Write a file of lines for each split, and the sidecars.

    Args:
        corpus: the records.
        folder: the export's.
        suffix: of the splits' files.
        row_of: gives a record's line.

    Returns:
        Each split's file.
    """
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


def write_task(corpus: Corpus, folder: Path, files: dict[str, str]) -> None:
    """Write the config that names each split's file, and the module that registers the task with jiant 2."""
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
