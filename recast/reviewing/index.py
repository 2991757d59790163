"""A small entry for each record under review, and the filters over them."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from recast.core.records import Record, Span
from recast.core.text import plain_word
from recast.dataset.decisions import source_key
from recast.dataset.folder import Dataset

# A flagged record ranks with one whose label a probe gives one chance in ten.
FLAGGED_DOUBT = 0.9
Doubted = Mapping[str, tuple[float, Sequence[Span]]]  # for each id, its most doubtful target's doubt and spans


def searchable(text: str) -> str:
    """Whole words between spaces, alike for "don't" and "do n't"."""
    joined = re.sub(r" (?=n't\b)", "", plain_word(text).casefold().replace("’", "'"))
    return " " + " ".join(re.findall(r"\w+|[^\w\s]", joined)) + " "


@dataclass(slots=True)
class Entry:
    """`place` is the record's offset in its file, or the record itself if a build set it aside."""

    split: str
    place: int | Record
    id: str
    key: str
    text: str
    labels: frozenset[str]
    rules: frozenset[str]
    doubt: float
    suspect: Sequence[Span] | None


@dataclass(frozen=True)
class Filter:
    label: str = ""
    rule: str = ""
    split: str = ""
    text: str = ""
    status: str = ""

    @cached_property
    def _words(self) -> str:
        return searchable(self.text)

    def admits(self, entry: Entry) -> bool:
        return (
            self.split in ("", entry.split)
            and (not self.label or self.label in entry.labels)
            and (not self.text.strip() or self._words in entry.text or self.text.strip() == entry.id)
            and (not self.rule or any(self.rule in rule for rule in entry.rules))
        )


def _doubt(record: Record, doubts: Doubted) -> tuple[float, Sequence[Span] | None]:
    """That of its most doubtful target, by the probes or by the annotator's own confidence."""
    doubt, suspect = doubts.get(record.id, (0.0, None))
    for spans, own in ((None, record.info), *((target.spans, target.info) for target in record.targets)):
        if isinstance(sure := own.get("confidence"), int | float) and 1 - sure >= doubt:
            doubt, suspect = 1 - sure, spans or suspect
    return max(doubt, FLAGGED_DOUBT + doubt / 100) if record.info.get("flags") else doubt, suspect


class Index:
    """Reads a record from its file only when it is shown."""

    def __init__(self, dataset: Dataset, doubts: Doubted) -> None:
        self._files = {split: file.open("rb") for split, file in dataset.files.items()}
        self.entries: list[Entry] = []
        shared: dict[frozenset[str], frozenset[str]] = {}
        for split, place, record in chain(self._lines(), ((split, own, own) for split, own in dataset.withdrawn())):
            labels = frozenset(target.label for target in record.targets)
            rules = frozenset(
                [*(sys.intern(str(t.info.get("rule", ""))) for t in record.targets), *record.info.get("flags", ())]
            )
            known = shared.setdefault(labels, labels), shared.setdefault(rules, rules)
            self.entries.append(
                Entry(
                    split,
                    place,
                    record.id,
                    source_key(record),
                    searchable(record.text),
                    *known,
                    *_doubt(record, doubts),
                )
            )
        self.number_of = {entry.key: number for number, entry in enumerate(self.entries)}

    def _lines(self) -> Iterator[tuple[str, int | Record, Record]]:
        for split, file in self._files.items():
            while line := file.readline():
                if line.strip():
                    yield split, file.tell() - len(line), Record.from_json(json.loads(line))

    def record(self, number: int) -> Record:
        if isinstance(place := self.entries[number].place, Record):
            return place
        (file := self._files[self.entries[number].split]).seek(place)
        return Record.from_json(json.loads(file.readline()))

    def close(self) -> None:
        for file in self._files.values():
            file.close()
