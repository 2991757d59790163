"""Streams a dataset once, checking each record and what holds between records."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from recast.core.findings import ERRORS, Finding
from recast.core.records import Record, json_line
from recast.core.text import ARTICLES
from recast.dataset.folder import Dataset
from recast.dataset.groups import sharing_keys
from recast.schemas.rules import Problem, encoding_problem, record_problems, shape_problem
from recast.storage.first_seen import FirstSeen
from recast.storage.reading import numbered_lines

IMBALANCE = 0.95
# Templates such as Winogender's are filled once for each gender.
_INTERCHANGEABLE = ARTICLES | {"he", "him", "his", "she", "her", "they", "them", "their"}
# The two ways to spell a surrogate. Only such lines pay for being encoded again.
_MAYBE_SURROGATE = re.compile(rb"\\u[dD]|\xed")


class _Neighbours:
    """Finds what a record shares with those before it."""

    def __init__(self, dataset: Dataset) -> None:
        self._names = [file.name for file in dataset.files.values()]
        self._given = {f"{name}.jsonl" for name in dataset.about.given_splits}
        self._seen = FirstSeen()

    def is_given(self, split: int, message: str) -> bool:
        """Is a leak between this split and the one that the message names the corpus's own doing?"""
        return self._names[split] in self._given or any(f" {name}:" in message for name in self._given)

    def _earlier(self, key: str, split: int, line: int, *, other_split: bool = False) -> str | None:
        place = self._seen.add(key, line * len(self._names) + split)
        if place is None or (other_split and place % len(self._names) == split):
            return None
        return f"{self._names[place % len(self._names)]}:{place // len(self._names)}"

    def id_problems(self, record_id: str, split: int, line: int) -> Iterator[Problem]:
        if earlier := self._earlier(f"id {record_id}", split, line):
            yield "id-duplicate", f"the id {record_id!r} is also at {earlier}"

    def text_problems(self, record: Record, split: int, line: int) -> Iterator[Problem]:
        if earlier := self._earlier(f"text {record.text}", split, line):
            yield "text-duplicate", f"the same text is at {earlier}"
        if len(self._names) == 1:
            return
        leaks = [self._earlier(f"key {key}", split, line, other_split=True) for key in sharing_keys(record)]
        bags = (sorted(set(re.findall(r"\w+", " ".join(side).casefold())) - _INTERCHANGEABLE) for side in record.sides)
        near = [self._earlier(f"bag {bag}", split, line, other_split=True) for bag in bags if bag]
        if earlier := next(filter(None, leaks), None):
            yield "split-leak", f"shares a sentence, template, fragment or document with {earlier}"
        elif earlier := next(filter(None, near), None):
            yield "near-duplicate", f"a sentence has the same words as one at {earlier}"


def dataset_findings(dataset: Dataset) -> Iterator[Finding]:
    neighbours = _Neighbours(dataset)
    labels: dict[str, Counter[str]] = {split: Counter() for split in dataset.files}
    sizes: Counter[str] = Counter()

    def problems(line: bytes, split: str, number: int) -> Iterator[Problem]:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield "json-invalid", str(error)
            return
        if wrong := shape_problem(row) or (_MAYBE_SURROGATE.search(line) and encoding_problem(json_line(row))):
            yield "record-shape", wrong
            return
        index = list(dataset.files).index(split)
        own = list(record_problems(row, dataset.schema))
        broken = any(code in ERRORS for code, _ in own)
        yield from own
        yield from neighbours.id_problems(row["id"], index, number)
        if broken:
            info = {k: v for k, v in row.get("info", {}).items() if k != "boundary" or type(v) is int}
            yield from neighbours.text_problems(Record(row["id"], row["text"], [], info), index, number)
        elif record := dataset.corrections.apply(Record.from_json(row)):
            yield from neighbours.text_problems(record, index, number)
            labels[split].update(target.label for target in record.targets)

    for split, file in dataset.files.items():
        for number, line in numbered_lines(file):
            sizes[split] += 1
            for code, message in problems(line, split, number):
                given = code == "split-leak" and neighbours.is_given(list(dataset.files).index(split), message)
                yield Finding(code, str(file), number, message, tolerated=given)
    yield from _count_findings(dataset, sizes, labels)
    for file in dataset.ignored:
        why = "to be a split, it must hold records and be named with letters, digits, - and _"
        yield Finding("file-ignored", str(file), 0, why)
    if dataset.path.is_dir():
        for _, record in dataset.withdrawn():
            dataset.corrections.apply(record)
        yield from dataset.corrections.findings()


def _count_findings(dataset: Dataset, sizes: Counter[str], labels: dict[str, Counter[str]]) -> Iterator[Finding]:
    if not sizes:
        yield Finding("dataset-empty", str(dataset.path), 0, "there is no record")
        return
    overall = sum(labels.values(), Counter())
    promised = dataset.about.counts.splits
    for split in promised if dataset.path.is_dir() else dataset.files:
        if promised.get(split, sizes[split]) != sizes[split]:
            found = f"has {sizes[split]}" if split in dataset.files else "is missing"
            message = f"the manifest counts {promised[split]} records, the file {found}"
            yield Finding("count-stale", str(dataset.folder / f"{split}.jsonl"), 0, message)
    for split, file in dataset.files.items():
        if not sizes[split]:
            yield Finding("split-empty", str(file), 0, "the split has no record")
        elif missing := sorted(overall.keys() - labels[split].keys()):
            yield Finding("label-missing", str(file), 0, f"no target is labelled {', '.join(missing)}")
    for label, count in overall.most_common(1):
        if (share := count / overall.total()) > IMBALANCE:
            yield Finding("label-imbalance", str(dataset.path), 0, f"{share:.1%} of the targets are {label!r}")
