"""Streams a dataset once, checking each record and what holds between records."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from recast.annotation.records import Record
from recast.core.findings import ERRORS, Finding
from recast.core.json_rows import json_line
from recast.core.text import ARTICLES
from recast.dataset.folder import Dataset
from recast.dataset.groups import sharing_keys
from recast.dataset.stored import SplitFiles
from recast.schemas.rules import Problem, encoding_problem, record_problems, shape_problem
from recast.schemas.slips import Slips, Spot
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
        """Remember the key, and return the file and line at which it stood first, if it did."""
        place = self._seen.add(key, line * len(self._names) + split)
        if place is None or (other_split and place % len(self._names) == split):
            return None
        return f"{self._names[place % len(self._names)]}:{place // len(self._names)}"

    def id_problems(self, record_id: str, split: int, line: int) -> Iterator[Problem]:
        earlier = self._earlier(f"id {record_id}", split, line)
        if earlier:
            yield "id-duplicate", f"the id {record_id!r} is also at {earlier}"

    def text_problems(self, record: Record, split: int, line: int) -> Iterator[Problem]:
        earlier = self._earlier(f"text {record.text}", split, line)
        if earlier:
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


class _Walk:
    """One pass over a dataset's lines. It counts each split's lines and labels as it goes."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._neighbours = _Neighbours(dataset)
        self.sizes: Counter[str] = Counter()
        self.labels: dict[str, Counter[str]] = {split: Counter() for split in dataset.files}
        # A rule makes no slips, so they are looked for only where the labels may be people's.
        self.slips = Slips() if dataset.about.imported is not None or not dataset.manifest else None

    def findings(self) -> Iterator[Finding]:
        """Of every line of every split."""
        for index, (split, file) in enumerate(self._dataset.files.items()):
            with closing(self._dataset.split_files(split)) as files:
                for number, line in numbered_lines(file):
                    self.sizes[split] += 1
                    for code, message in self._line_problems(line, files, index, number):
                        is_given = code == "split-leak" and self._neighbours.is_given(index, message)
                        yield Finding(code, str(file), number, message, tolerated=is_given)
                for record in self._dataset.returned(files):
                    self.labels[split].update(target.label for target in record.targets)

    def _line_problems(self, line: bytes, files: SplitFiles, index: int, number: int) -> Iterator[Problem]:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield "json-invalid", str(error)
            return
        wrong = shape_problem(row) or (_MAYBE_SURROGATE.search(line) and encoding_problem(json_line(row)))
        if wrong:
            yield "record-shape", wrong
            return
        problems = list(record_problems(row, self._dataset.schema))
        yield from problems
        yield from self._neighbours.id_problems(row["id"], index, number)
        if any(code in ERRORS for code, _ in problems):
            info = {k: v for k, v in row.get("info", {}).items() if k != "boundary" or type(v) is int}
            yield from self._neighbours.text_problems(Record(row["id"], row["text"], [], info), index, number)
            return
        record = self._dataset.current(files, Record.from_json(self._dataset.older.line(row)))
        if record:
            yield from self._neighbours.text_problems(record, index, number)
            self._count(record, files.split, number)

    def _count(self, record: Record, split: str, number: int) -> None:
        self.labels[split].update(target.label for target in record.targets)
        if self.slips:
            spot = Spot(str(self._dataset.files[split]), number)
            self.slips.add_contexts(record, [(target, spot) for target in record.targets])
            for target in record.targets:
                self.slips.add_names(target, spot)


def dataset_findings(dataset: Dataset) -> Iterator[Finding]:
    """All that is wrong with a dataset's records, its counts and its corrections."""
    walk = _Walk(dataset)
    yield from walk.findings()
    yield from _count_findings(dataset, walk.sizes, walk.labels)
    if walk.slips:
        yield from walk.slips.findings()
    for file in dataset.ignored:
        why = "to be a split, it must hold records and be named with letters, digits, - and _"
        yield Finding("file-ignored", str(file), 0, why)
    if dataset.path.is_dir():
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
