"""What validation can report."""

from dataclasses import dataclass

from recast.core.display import Drawn
from recast.core.records import Json

ERRORS = {
    "json-invalid": "a line is not JSON",
    "record-shape": "a line lacks id, text or targets, or one has the wrong type",
    "text-spacing": "the text is not tokens joined by single spaces",
    "boundary": "a pair's info.boundary is missing or out of range",
    "span-range": "a span lies outside the text",
    "span-empty": "a span covers no token",
    "span-type": "a span is not two integers",
    "span-arity": "a target has the wrong number of spans",
    "span-width": "a span is wider or narrower than the schema allows",
    "self-edge": "an edge joins a span to itself",
    "label-unknown": "a label is not in the schema",
    "label-side": "a label or span stands on the wrong side of a pair",
    "label-conflict": "a target has two labels",
    "label-requires": "a label occurs without one that it requires",
    "inverse-missing": "an edge's reverse lacks the inverse label",
    "token-unlabelled": "a token has no label",
    "id-duplicate": "two records have the same id",
    "split-leak": "two splits share a sentence, template, fragment or document",
    "dataset-empty": "there is no record",
}
WARNINGS = {
    "target-duplicate": "a target is listed twice",
    "text-duplicate": "two records have the same text",
    "near-duplicate": "two splits hold sentences that differ only in articles, pronouns and word order",
    "label-missing": "a label occurs in one split but not in another",
    "label-imbalance": "one label has over 95% of the targets",
    "split-empty": "a split has no record",
    "count-stale": "the manifest's count differs from the file",
    "file-ignored": "a .jsonl file in the folder is not read as a split",
    "task-missing": "the task's own checks did not run, because its code is not at hand",
    "correction-damaged": "the last line of the corrections is cut short",
    "correction-unfit": "a correction no longer fits any record",
    "correction-conflict": "reviewers disagree about a record",
}


@dataclass(frozen=True, slots=True)
class Finding(Drawn):
    """`line` is 0 for a finding about a whole file. `tolerated` makes an error a warning."""

    code: str
    file: str
    line: int
    message: str
    tolerated: bool = False

    @property
    def severity(self) -> str:
        return "warning" if self.tolerated or self.code in WARNINGS else "error"

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in ("code", "severity", "file", "line", "message")}

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.code}: {self.message}"
