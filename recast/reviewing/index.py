"""A small entry for each record under review, and the filters over them."""

import gc
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.core.errors import DataError
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.core.text import plain_word
from recast.dataset.folder import Dataset
from recast.dataset.stored import NOT_A_RECORD, Stored
from recast.schemas.rules import record_problems, shape_problem

# A flagged record ranks with one whose label a probe gives a probability of 0.1.
FLAGGED_DOUBT = 0.9
CONTEXT = 6  # tokens on each side of a hit
Doubted = Mapping[str, tuple[float, Sequence[Span]]]  # for each id, its most doubtful target's doubt and spans


def searchable(text: str) -> str:
    """Whole words between spaces, alike for "don't" and "do n't"."""
    plain = text if text.isascii() else plain_word(text)
    joined = re.sub(r" (?=n't\b)", "", plain.casefold().replace("’", "'"))
    return " " + " ".join(re.findall(r"\w+|[^\w\s]", joined)) + " "


def in_context(tokens: Sequence[str], span: Span, before: int = CONTEXT) -> tuple[str, str, str]:
    """The tokens just before a span, its own, and those just after it."""
    start, end = span
    earlier, own, later = tokens[max(0, start - before) : start], tokens[start:end], tokens[end : end + CONTEXT]
    return " ".join(earlier), " ".join(own), " ".join(later)


@dataclass(slots=True)
class Entry:
    """What the queues and filters need to know of one record.

    place: the record's offset in its file, or None if only the annotation has it.
    rules: those of its targets, and its flags.
    suspect: the spans of its most doubtful target.
    can_be_drawn: False if it could not count in a random sample, as when the annotator learned from it.
    """

    split: str
    place: int | None
    id: str
    key: str
    text: str
    labels: frozenset[str]
    rules: frozenset[str]
    doubt: float
    suspect: Sequence[Span] | None
    can_be_drawn: bool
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

    def occurrences(self, tokens: Sequence[str]) -> Iterator[Span]:
        """The shortest spans that spell the searched words."""
        for start in range(len(tokens)):
            ends = range(start + 1, min(len(tokens), start + len(self._words.split())) + 1)
            spelling = (end for end in ends if searchable(" ".join(tokens[start:end])) == self._words)
            if end := next(spelling, None):
                yield start, end

    def has_rule(self, rule: str) -> bool:
        """Whether the name of a rule or flag holds the searched one, in any letter case."""
        return self.rule.strip().casefold() in rule.casefold()

    def admits(self, entry: Entry, labels: Collection[str]) -> bool:
        """Does the record pass, if it has these labels now? Its status is the queue's to test."""
        return (
            self.split in ("", entry.split)
            and (not self.label or self.label in labels)
            and (not self.text.strip() or entry.has_words(self._words) or self.text.strip() == entry.id)
            and (not self.rule or any(map(self.has_rule, entry.rules)))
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
    """The entries of a dataset's whole annotation, numbered. A record is read from its file again when it is shown."""

    def __init__(self, dataset: Dataset, doubts: Doubted) -> None:
        self._schema = dataset.schema
        self._files = {split: file.open("rb") for split, file in dataset.files.items()}
        self._splits = {split: dataset.split_files(split) for split in dataset.files}
        self._doubts = doubts
        self._sets: dict[frozenset[str], frozenset[str]] = {}
        with _without_collection():
            self.entries = [entry for split in self._files for entry in self._entries_of(split)]
        # A line that was copied by hand has the key of its original, and so shares its decisions.
        self.number_of = {entry.key: number for number, entry in reversed(list(enumerate(self.entries)))}
        self.number_of_id = {entry.id: number for number, entry in enumerate(self.entries)}

    def _entries_of(self, split: str) -> Iterator[Entry]:
        files = self._splits[split]
        offset = 0
        number = 0
        try:
            for number, line in enumerate(self._files[split], 1):  # noqa: B007
                if not line.isspace():
                    row = files.row(line)
                    whole = files.annotation_row(row["id"])
                    row["targets"] += whole["targets"] if whole else ()
                    yield self._entry(split, offset, row)
                offset += len(line)
            for record_id in files.left_out_ids:
                yield self._entry(split, None, files.annotation_row(record_id) or {})
        except NOT_A_RECORD as error:
            self.close()
            raise DataError(f"{files.file}:{number}: not a record; run `recast validate`") from error

    def _entry(self, split: str, place: int | None, row: Json) -> Entry:
        info = row.setdefault("info", {})
        described = [target for target in row["targets"] if "info" in target]
        labels = frozenset([target["label"] for target in row["targets"]])
        rules = frozenset([*(str(target["info"].get("rule", "")) for target in described), *info.get("flags", ())])
        doubt, suspect = _doubt(row, described, self._doubts)
        record = Record(row["id"], row["text"], [], info)
        return Entry(
            split=split,
            place=place,
            id=row["id"],
            key=record.key,
            text=row["text"],
            labels=self._sets.setdefault(labels, labels),
            rules=self._sets.setdefault(rules, rules),
            doubt=doubt,
            suspect=suspect,
            can_be_drawn=not (record.is_trained_on or record.is_silent),
        )

    def stored(self, number: int) -> Stored:
        """A record of the annotation. It is validated only now, so that a large dataset opens fast."""
        entry = self.entries[number]
        files = self._splits[entry.split]
        if entry.place is None:
            return files.left_out(entry.id)
        file = self._files[entry.split]
        file.seek(entry.place)
        row = files.row(file.readline())
        problem = shape_problem(row)
        if not problem:
            errors = (message for code, message in record_problems(row, self._schema) if code in ERRORS)
            problem = next(errors, None)
        if problem:
            raise DataError(f"record {row['id']} is not valid ({problem}); `recast validate` lists all that is wrong")
        return files.stored(Record.from_json(row))

    def find(self, key: str, record_id: str = "") -> int | None:
        """The record with this key. Of several, the one with this id."""
        number = self.number_of_id.get(record_id)
        if number is not None and self.entries[number].key == key:
            return number
        return self.number_of.get(key)

    @property
    def is_outdated(self) -> bool:
        """Whether a build has put other files in the place of those that it holds open."""
        return any(
            not os.path.exists(file.name) or not os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
            for file in self._files.values()
        )

    def close(self) -> None:
        """Let go of the files."""
        for file in self._files.values():
            file.close()
        for files in self._splits.values():
            files.close()
