"""A dataset's records as the tables of pandas and of Hugging Face's datasets."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from recast.annotation.records import Record
from recast.formats.hf.writing import hub_names, record_rows
from recast.schemas.task_schema import TaskSchema

_TARGET_COLUMNS = ("split", "id", "span1", "span2", "label", "words1", "words2", "text")
_RECORD_COLUMNS = ("split", "id", "text", "tokens", "targets", "info")
Splits = Mapping[str, Iterable[Record]]


def _target_rows(split: str, record: Record) -> Iterator[tuple[Any, ...]]:
    tokens = record.tokens
    for target in record.targets:
        spans = [list(span) if span else None for span in (target.span1, target.span2)]
        words = [" ".join(tokens[slice(*span)]) if span else None for span in spans]
        yield split, record.id, *spans, target.label, *words, record.text


def _record_rows(split: str, record: Record) -> Iterator[tuple[Any, ...]]:
    yield split, record.id, record.text, record.tokens, [target.to_json() for target in record.targets], record.info


def pandas_frame(splits: Splits, *, per_target: bool) -> Any:
    """A frame with a row for each target, in the columns that `features` has too, or else for each record."""
    import pandas

    rows_of, columns = (_target_rows, _TARGET_COLUMNS) if per_target else (_record_rows, _RECORD_COLUMNS)
    rows = [row for split, records in splits.items() for record in records for row in rows_of(split, record)]
    return pandas.DataFrame(rows, columns=list(columns))


def dataset_dict(splits: Splits, schema: TaskSchema) -> Any:
    """What `load_dataset` gives for an export to Hugging Face. As there, a split without records is left out."""
    import datasets

    features, rows_of = record_rows(schema)
    names = hub_names(splits)
    found = datasets.DatasetDict()
    for split, records in splits.items():
        if rows := list(chain.from_iterable(map(rows_of, records))):
            found[names[split]] = datasets.Dataset.from_list(rows, features=features)
    return found
