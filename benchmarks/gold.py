"""Reading gold files, and lining a record's tokens up with their words."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import recast
from recast.annotation.records import Record
from training.words_of import owners


def read_jsonl(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def f_score(ours: set, gold: set) -> float:
    return 200 * len(ours & gold) / (len(ours) + len(gold) or 1)


def annotated(task: str, rows: Sequence[dict], **options: object) -> list[Record | None]:
    """A record for each row, or None where the row is rejected."""
    with tempfile.TemporaryDirectory() as folder:
        numbered = [row | {"id": str(number)} for number, row in enumerate(rows)]
        built = recast.build(task, numbered, Path(folder) / "out", split="none", **options)
        by_id = {record.id: record for record in recast.Dataset(built.path).records()}
    return [by_id.get(str(number)) for number in range(len(rows))]


def labels_on(record: Record | None, words: Sequence[str]) -> list[str | None]:
    """Of a vertex task: each gold word has the label of its first token."""
    found: dict[int, str] = {}
    for word, target in zip(owners(record.tokens, words), record.targets) if record else ():
        found.setdefault(word, target.label)
    return [found.get(number) for number in range(len(words))]
