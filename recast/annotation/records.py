"""One line of a dataset: tokens, and labelled spans over them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotation.unknown import Unknown
from recast.core.display import Drawn
from recast.core.identity import digest
from recast.core.json_rows import Json

# The keys of a record's info that recast itself sets.
END_SPANS = "spans"  # An edge record's labelled spans, each written as a vertex target.
OCCURRENCE = "occurrence"  # Of several records with one text, the second has 2, and so on.
PAIR = "pair"  # The record stands for a pair that a rewrite made. This has the record that it was made from.
SENTENCE_STARTS = "starts"  # In a record of several sentences that is no pair: the first token of each.
SILENT = "silent"  # The annotator gave this text no record, for this reason. It is kept because it was decided.
TRAINED_ON = "trained_on"  # Its annotator learned from this very text.
UNKNOWN = "unknown"
VERSIONS = "versions"  # In an imported record: each annotator's targets, by their name.
WAITING = "waiting"  # Nobody has labelled it yet, so its lack of targets says nothing.
# Each of these is a stamp, which names the decision that lies over the record.
REVIEWED = "reviewed"  # A person accepted it.
EDITED = "edited"  # A person changed it, and has not accepted it since.
ASKED = "asked"  # A model labelled it, and no person has.
STAMPS = (REVIEWED, EDITED, ASKED)
# The flags of a text that a tool's files annotate only in part. A reviewer who accepts it has completed it.
FAULTY = "annotation-fault"
PARTLY_ANNOTATED = "partly-annotated"


@dataclass(slots=True)
class Record(Drawn):
    """One line of a dataset: a text, and the targets in it.

    Attributes:
        id: unique in its dataset.
        text: the tokens, joined by spaces. In a pair, the hypothesis follows the premise.
        targets: the labelled spans or edges.
        info: anything else about it, such as its `source`.
    """

    id: str
    text: str
    targets: list[Target]
    info: Json = field(default_factory=dict)

    @property
    def tokens(self) -> list[str]:
        """The tokens, which spans count."""
        return self.text.split()

    @property
    def boundary(self) -> int | None:
        """The index of the hypothesis's first token, or None if it is no pair."""
        return self.info.get("boundary")

    @property
    def sides(self) -> list[list[str]]:
        """The tokens of the premise and those of the hypothesis, or the one list of a single text."""
        tokens = self.tokens
        boundary = self.boundary
        return [tokens] if boundary is None else [tokens[:boundary], tokens[boundary:]]

    @property
    def nli_label(self) -> str | None:
        """The label that the source gave the pair."""
        return self.info.get("label")

    @property
    def flags(self) -> list[str]:
        """The annotator's reasons to doubt its labels."""
        return self.info.get("flags", [])

    @property
    def confidence(self) -> float | None:
        """The probability that all its labels are right, by its annotator's own estimate."""
        confidence = self.info.get("confidence")
        return confidence if isinstance(confidence, int | float) else None

    @property
    def added(self) -> Span:
        """The tokens that recast put into the text, and that the source lacks. Usually there are none."""
        start, end = self.info.get("added") or (0, 0)
        return start, end

    @property
    def end_spans(self) -> list[Target]:
        """The labelled spans that its edges join."""
        listed = self.info.get(END_SPANS)
        if not isinstance(listed, list):
            return []
        return [Target.from_json(row) for row in listed if isinstance(row, dict) and {"span1", "label"} <= row.keys()]

    @property
    def unknown(self) -> Unknown:
        """Where it may have targets that it does not list."""
        return Unknown.from_json(self.info.get(UNKNOWN))

    @property
    def is_waiting(self) -> bool:
        """Whether it still waits for its first labels."""
        return bool(self.info.get(WAITING))

    @property
    def is_unfinished(self) -> bool:
        """Whether it came from a tool's file that annotates it only in part."""
        return FAULTY in self.flags or PARTLY_ANNOTATED in self.flags

    @property
    def is_silent(self) -> bool:
        """Whether the annotator gave no record for this text."""
        return bool(self.info.get(SILENT))

    @property
    def is_trained_on(self) -> bool:
        """Whether its annotator learned from this very text."""
        return bool(self.info.get(TRAINED_ON))

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has accepted it as it is."""
        return REVIEWED in self.info

    @property
    def stamp(self) -> Json:
        """What it says of the decision that lies over it. It is empty if none does."""
        for key in STAMPS:
            if isinstance(self.info.get(key), dict):
                return self.info[key]
        return {}

    @property
    def text_key(self) -> str:
        """A name for its source row, from the letters and the given label, whatever the tokens, id or split."""
        tokens = self.tokens
        cut = self.boundary or len(tokens)
        start, end = self.added
        for index in range(start, min(end, len(tokens))):
            tokens[index] = ""
        first = "".join(tokens[:cut])
        second = "".join(tokens[cut:])
        return digest(first, second, self.info.get("label", ""), self.info.get("variant", "")).hex()

    @property
    def key(self) -> str:
        """The name by which decisions know it: that of its text, and of which occurrence of that text it is."""
        return occurrence_key(self.text_key, self.info.get(OCCURRENCE, 1))

    def with_targets(self, targets: Iterable[Target]) -> "Record":
        """A copy with other targets."""
        return Record(self.id, self.text, list(targets), self.info)

    def with_info(self, entries: Json) -> "Record":
        """A copy with these entries in its `info`."""
        return Record(self.id, self.text, self.targets, self.info | entries)

    def without_info(self, *keys: str) -> "Record":
        """A copy without these entries of its `info`."""
        return Record(self.id, self.text, self.targets, {key: v for key, v in self.info.items() if key not in keys})

    def with_unknown(self, unknown: Unknown) -> "Record":
        """A copy in which these places are unknown too. It lacks any target that stands there."""
        if not unknown:
            return self
        known = [target for target in self.targets if not unknown.names(target.spans)]
        return Record(self.id, self.text, known, self.info | {UNKNOWN: (self.unknown | unknown).to_json()})

    def unmarked_tokens(self) -> list[int]:
        """The indices of the tokens that no target's first span covers."""
        unmarked = set(range(len(self.tokens)))
        for target in self.targets:
            unmarked.difference_update(range(*target.span1))
        return sorted(unmarked)

    def to_json(self) -> Json:
        """As it stands in a dataset's file."""
        targets = [target.to_json() for target in self.targets]
        return {"id": self.id, "text": self.text, "targets": targets, "info": self.info}

    @classmethod
    def from_json(cls, row: Json) -> "Record":
        """The inverse of `to_json`."""
        targets = [Target.from_json(target) for target in row["targets"]]
        return cls(row["id"], row["text"], targets, row.get("info") or {})


def occurrence_key(text_key: str, occurrence: int) -> str:
    """The key of one occurrence of a text. The first has the text's own."""
    return text_key if occurrence == 1 else f"{text_key}-{occurrence}"


def text_key_in(key: str) -> str:
    """The part of a record's key that names its text."""
    return key.partition("-")[0]


@dataclass(frozen=True, slots=True)
class Rejection:
    """Why a source row gave no record. `reason` is a short code that builds count; `detail` is for people."""

    reason: str
    detail: str = ""
