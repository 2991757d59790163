"""What validation can report."""

from dataclasses import dataclass

from recast.core.display import Drawn
from recast.core.json_rows import Json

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
    "id-duplicate": "two records, or two annotations in a tool's file, have the same id",
    "split-leak": "two splits share a sentence, template, fragment or document",
    "dataset-empty": "there is no record",
    "span-discontinuous": "a span is in parts, where the schema wants it unbroken",
    "span-nested": "a span lies inside one that may not contain it",
    "span-overlap": "two spans cross, where the schema does not allow it",
    "label-too-many": "a label occurs more often in a record than it may",
    "label-too-few": "a label occurs less often in a record than it must",
    "attribute-unknown": "an attribute is not in the schema, or not for this label",
    "attribute-value": "an attribute has a value that the schema does not list",
    "attribute-missing": "a target lacks an attribute that it must have",
    "edge-end": "an edge starts or ends at a span with the wrong label",
    "edge-count": "too many edges leave or enter a span",
    "edge-cycle": "edges form a cycle, where the schema allows none",
    "pattern-forbidden": "a record matches a pattern that the schema forbids",
    "annotation-syntax": "a line or an item of a tool's file cannot be read",
    "annotation-text": "an annotation's offsets do not give the words that it quotes",
    "annotation-reference": "an annotation refers to one that is not there",
    "annotation-unlabelled": "an annotation has no label",
    "schema-contradiction": "some rules of a schema cannot all hold",
    "example-invalid": "a label's example breaks its own schema",
}
WARNINGS = {
    "target-duplicate": "a target is listed twice",
    "chain-broken": "two mentions of one chain are labelled as if they were in two",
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
    "label-renamed": "a tool's file uses a label's earlier name",
    "label-inconsistent": "the same words in the same context are labelled in two ways",
    "label-misspelt": "a label or a value that is used once is a letter away from a common one",
}


@dataclass(frozen=True, slots=True)
class Finding(Drawn):
    """Something that validation found, and where.

    Attributes:
        code: a short name for its kind, such as "label-unknown".
        line: counts from 1, and is 0 for a finding about a whole file.
        tolerated: makes an error a warning.
    """

    code: str
    file: str
    line: int
    message: str
    tolerated: bool = False

    @property
    def severity(self) -> str:
        """Either "error" or "warning"."""
        return "warning" if self.tolerated or self.code in WARNINGS else "error"

    def to_json(self) -> Json:
        """As `validate --json` prints it."""
        return {name: getattr(self, name) for name in ("code", "severity", "file", "line", "message")}

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.code}: {self.message}"
