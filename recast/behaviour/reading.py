"""From the sources that a user names to test items."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from recast.behaviour.formulas import read_formula
from recast.behaviour.items import ContrastItem, Item, PairItem, Sentence, only_matching
from recast.behaviour.suites import BLIMP_SENTENCES, blimp_item, minimal_pair, syntaxgym_items
from recast.core.errors import DataError, InputError
from recast.core.json_rows import Json, Row
from recast.core.split_names import TRAINABLE
from recast.dataset.folder import Dataset
from recast.dataset.items import generated_dataset, stored_items
from recast.formats.common.layouts import plain
from recast.formats.json import json_rows
from recast.formats.jsonl import json_lines
from recast.formats.parquet import parquet_rows
from recast.sources.in_memory import Rows, as_sources
from recast.sources.nli_pairs import NliPair, read_nli_pairs
from recast.sources.options import ReadOptions
from recast.sources.reader import expand
from recast.storage.text_files import suffix

NAMED_SOURCES = 3
_REGION_KEYS = ("before", "critical", "after")
_NOT_KEYS = {"id", "group", "premise", "hypothesis", "conditions", "prediction", "effect", "span1", "credit"}
_NOT_KEYS |= {"span2", *BLIMP_SENTENCES.values()}


@dataclass(frozen=True)
class ItemSource:
    """Test items of one kind, with the name of their source. `dataset` is the one that they are all from."""

    items: list[Item]
    name: str
    dataset: Dataset | None = None


def _generated_item(row: Json) -> Item:
    shared: Json = {
        "id": row["id"],
        "group": row["group"],
        "keys": {name: str(value) for name, value in row.items() if name not in _NOT_KEYS},
        "record": row["record"],
        "credit": row.get("credit"),
        "span": tuple(row["span1"]) if "span1" in row else None,
    }
    if BLIMP_SENTENCES["good"] in row:
        return minimal_pair(row, **shared)
    if "conditions" not in row:
        return PairItem(premise=row["premise"], hypothesis=row["hypothesis"], label=row["label"], **shared)
    conditions = {
        condition["name"]: Sentence.of([condition[key] for key in _REGION_KEYS], attach_punctuation=True)
        for condition in row["conditions"]
    }
    effect = read_formula(row["effect"], claim=False) if row.get("effect") else None
    return ContrastItem(
        conditions=conditions, prediction=read_formula(row["prediction"], claim=True), effect=effect, **shared
    )


def _items_of_rows(rows: Iterable[Row], name: str) -> Iterator[Item]:
    for number, row in rows:
        try:
            if "record" in row:
                yield _generated_item(row)
            elif "items" in row:
                yield from syntaxgym_items(row)
            else:
                yield blimp_item(row, Path(name).stem, number)
        except ValueError as error:
            raise InputError(f"{name}:{number}: {error}") from error
        except (KeyError, TypeError) as error:
            raise InputError(f"{name}:{number}: not a test item ({error} is missing or wrong)") from error


def _is_contrast(row: Json) -> bool:
    """Whether a row is BLiMP's, a whole suite of SyntaxGym's, or a generator's sentences."""
    is_suite = "items" in row and ("meta" in row or "predictions" in row)
    return is_suite or not row.keys().isdisjoint(BLIMP_SENTENCES.values()) or {"conditions", "record"} <= row.keys()


def _keyed_rows(source: Any, encoding: str) -> Iterator[Row]:
    """The rows of a source that could hold contrasts; none of any other."""
    if isinstance(source, Rows):
        return iter(source.rows)
    kind = suffix(source) if isinstance(source, Path) else ""
    if kind in (".jsonl", ".ndjson"):
        return json_lines(source, encoding)
    if kind == ".json":
        return json_rows(source, encoding)
    return parquet_rows(source) if kind == ".parquet" else iter(())


def _pair_item(pair: NliPair) -> PairItem:
    keys = {**pair.fields, "label": pair.label, "suite": pair.source} | ({"split": pair.split} if pair.split else {})
    return PairItem(
        id=pair.id, group=pair.family, keys=keys, premise=pair.premise, hypothesis=pair.hypothesis, label=pair.label
    )


def _dataset_items(dataset: Dataset, *, every_split: bool) -> Iterator[Item]:
    """Yield a dataset's own items.

    A probe or an eraser has been fitted to the sentences of train and val, so those count only if they are asked for.
    """
    for split in dataset.files:
        if every_split or split not in TRAINABLE or len(dataset.files) == 1:
            yield from _items_of_rows(enumerate(stored_items(dataset, split), 1), f"{dataset.path}, {split}")


def _file_items(sources: Sequence[Any], options: ReadOptions) -> tuple[list[Item], list[str]]:
    """The items of files and rows in memory, and the names of these. What holds no contrasts is read as NLI pairs."""
    items: list[Item] = []
    names = []
    pair_sources = []
    for source in expand(sources):
        rows = _keyed_rows(source, options.encoding)
        first = list(islice(rows, 1))
        if first and _is_contrast(first[0][1]):
            names.append(source.name if isinstance(source, Path | Rows) else source)
            items += _items_of_rows(chain(first, rows), names[-1])
        else:
            pair_sources.append(replace(source, rows=chain(first, rows)) if isinstance(source, Rows) else source)
    if pair_sources:
        pairs, described = read_nli_pairs(pair_sources, options)
        items += map(_pair_item, pairs)
        names += [source["name"] for source in described]
    return items, names


def read_items(sources: Any, options: ReadOptions, only: Sequence[str] = ()) -> ItemSource:
    """The items of generated datasets, of BLiMP's and SyntaxGym's files, or of any source of NLI pairs.

    `only` has conditions of the form KEY=VALUE.
    """
    names_a_split = any(plain(condition.partition("=")[0]) == "split" for condition in only)
    items: list[Item] = []
    datasets = []
    others = []
    for source in [sources] if isinstance(sources, Dataset) else as_sources(sources):
        if dataset := generated_dataset(source):
            items += _dataset_items(dataset, every_split=names_a_split)
            datasets.append(dataset)
        else:
            others.append(source)
    other_items, other_names = _file_items(others, options)
    items += other_items
    names = [*(dataset.path.resolve().name for dataset in datasets), *other_names]
    if not items:
        raise DataError(f"{', '.join(names) or 'the source'} has no test items")
    if len(set(map(type, items))) > 1:
        raise InputError("the sources have both NLI pairs and sentences to compare; score each kind by itself")
    shown = ", ".join(names) if len(names) <= NAMED_SOURCES else f"{names[0]} and {len(names) - 1} more"
    return ItemSource(only_matching(items, only), shown, datasets[0] if len(names) == 1 and datasets else None)
