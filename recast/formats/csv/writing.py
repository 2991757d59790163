"""CSV files: one row for each target, and the rows of the task's sidecars."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from recast.annotation.records import Record
from recast.annotation.spans import words_in
from recast.core.json_rows import Json
from recast.formats.common.corpus import Corpus
from recast.storage.tables import write_csv


def _target_rows(record: Record, corpus: Corpus, *, with_origins: bool) -> Iterator[Json]:
    tokens = record.tokens
    for target in record.targets:
        row: Json = {"id": record.id}
        for n, ((start, end), parts) in enumerate(zip(target.spans, target.parts), 1):
            row |= {f"start{n}": start, f"end{n}": end, f"words{n}": words_in(parts, tokens).split()}
        row |= {"label": target.label, "rule": target.rule, "text": record.text}
        attributes = target.attributes
        row |= {f"attribute {name}": attributes.get(name, "") for name in corpus.schema.attributes}
        if with_origins:
            row["origin"] = corpus.origin_of(target)
        yield row


def write_targets(corpus: Corpus, folder: Path) -> dict[str, str]:
    """A file for each split. Where targets state their own origin, that is a further column."""
    targets = chain.from_iterable(record.targets for record in corpus.all_records())
    states_origins = any(target.origin for target in targets)
    for split in corpus.splits:
        rows = chain.from_iterable(
            _target_rows(record, corpus, with_origins=states_origins) for record in corpus.records(split)
        )
        write_csv(folder / "data" / f"{split}.csv", rows)
        for name, rows_in in corpus.sidecars.items():
            write_csv(folder / name / f"{split}.csv", rows_in(split))
    return {split: f"data/{split}.csv" for split in corpus.splits}
