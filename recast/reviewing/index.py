"""A small entry for each record under review, and the filters over them."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from pydantic_core import from_json

from recast.annotation.records import TRAINED_ON, Record
from recast.annotation.spans import Span
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.core.text import plain_word
from recast.dataset.decisions import source_key
from recast.dataset.folder import Dataset

# A flagged record ranks with one whose label a probe gives one chance in ten.
FLAGGED_DOUBT = 0.9
Doubted = Mapping[str, tuple[float, Sequence[Span]]]  # for each id, its most doubtful target's doubt and spans


def searchable(text: str) -> str:
    """Whole words between spaces, alike for "don't" and "do n't"."""
    plain = text if text.isascii() else plain_word(text)
    joined = re.sub(r" (?=n't\b)", "", plain.casefold().replace("’", "'"))
    return " " + " ".join(re.findall(r"\w+|[^\w\s]", joined)) + " "


@dataclass(slots=True)
class Entry:
    """What the queues and filters need to know of one record.

    place: the record's offset in its file, or the record itself if a build set it aside.
    rules: those of its targets, and its flags.
    suspect: the spans of its most doubtful target.
    """

    split: str
    place: int | Record
    id: str
    key: str
    text: str
    labels: frozenset[str]
    rules: frozenset[str]
    doubt: float
    suspect: Sequence[Span] | None
    trained_on: bool
    _searchable: str = ""

    def has_words(self, words: str) -> bool:
        """Does the text hold these words, which `searchable` gave?"""
        self._searchable = self._searchable or searchable(self.text)
        return words in self._searchable


@dataclass(frozen=True)
class Filter:
    """What a record must have to be listed. An empty field asks for nothing."""

    label: str = ""
    rule: str = ""
    split: str = ""
    text: str = ""
    status: str = ""

    @cached_property
    def _words(self) -> str:
        return searchable(self.text)

    def admits(self, entry: Entry) -> bool:
        """Does the record pass? Its status is the session's to test."""
        return (
            self.split in ("", entry.split)
            and (not self.label or self.label in entry.labels)
            and (not self.text.strip() or entry.has_words(self._words) or self.text.strip() == entry.id)
            and (not self.rule or any(self.rule in rule for rule in entry.rules))
        )


def _doubt(row: Json, described: list[Json], doubts: Doubted) -> tuple[float, Sequence[Span] | None]:
    """That of the most doubtful target, by the probes or by the annotator's confidence, and that target's spans."""
    doubt, suspect = doubts.get(row["id"], (0.0, None))
    for part in (row, *described):
        confidence = part["info"].get("confidence")
        if isinstance(confidence, int | float) and 1 - confidence >= doubt:
            doubt = 1 - confidence
            suspect = [part[name] for name in ("span1", "span2") if part.get(name)] or suspect
    if row["info"].get("flags"):
        doubt = max(doubt, FLAGGED_DOUBT + doubt / 100)
    return doubt, suspect


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would scan the growing list of entries again and again, and find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Index:
    """The entries of a dataset, numbered. A record is read from its file again when it is shown."""

    def __init__(self, dataset: Dataset, doubts: Doubted) -> None:
        self._files = {split: file.open("rb") for split, file in dataset.files.items()}
        self._doubts = doubts
        self._sets: dict[frozenset[str], frozenset[str]] = {}
        with _without_collection():
            self.entries = [entry for split in self._files for entry in self._entries_of(split)]
        self.entries += [self._entry(split, record, record.to_json()) for split, record in dataset.withdrawn()]
        # Records with the same text and label have one key, and so share their decisions. The first stands for all.
        self.number_of = {entry.key: number for number, entry in reversed(list(enumerate(self.entries)))}
        self.number_of_id = {entry.id: number for number, entry in enumerate(self.entries)}

    def _entries_of(self, split: str) -> Iterator[Entry]:
        offset = 0
        for number, line in enumerate(self._files[split], 1):
            try:
                if not line.isspace():
                    yield self._entry(split, offset, from_json(line))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                self.close()
                raise DataError(f"{self._files[split].name}:{number}: not a record; run `recast validate`") from error
            offset += len(line)

    def _entry(self, split: str, place: int | Record, row: Json) -> Entry:
        info = row.setdefault("info", {})
        described = [target for target in row["targets"] if "info" in target]
        labels = frozenset([target["label"] for target in row["targets"]])
        rules = frozenset([*(str(target["info"].get("rule", "")) for target in described), *info.get("flags", ())])
        doubt, suspect = _doubt(row, described, self._doubts)
        return Entry(
            split=split,
            place=place,
            id=row["id"],
            key=source_key(Record(row["id"], row["text"], [], info)),
            text=row["text"],
            labels=self._sets.setdefault(labels, labels),
            rules=self._sets.setdefault(rules, rules),
            doubt=doubt,
            suspect=suspect,
            trained_on=bool(info.get(TRAINED_ON)),
        )

    def row(self, number: int) -> Json:
        """A record as the last build wrote it, as JSON."""
        entry = self.entries[number]
        if isinstance(entry.place, Record):
            return entry.place.to_json()
        file = self._files[entry.split]
        file.seek(entry.place)
        return from_json(file.readline())

    def find(self, key: str, record_id: str = "") -> int | None:
        """The record with this key. Of several, the one with this id."""
        number = self.number_of_id.get(record_id)
        if number is not None and self.entries[number].key == key:
            return number
        return self.number_of.get(key)

    def close(self) -> None:
        """Let go of the files."""
        for file in self._files.values():
            file.close()
