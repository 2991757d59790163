"""One line of a dataset: tokens, and labelled spans over them."""

from dataclasses import dataclass, field

from recast.annotation.targets import Target
from recast.core.display import Drawn
from recast.core.json_rows import Json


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

    def to_json(self) -> Json:
        """As it stands in a dataset's file."""
        targets = [target.to_json() for target in self.targets]
        return {"id": self.id, "text": self.text, "targets": targets, "info": self.info}

    @classmethod
    def from_json(cls, row: Json) -> "Record":
        """The inverse of `to_json`."""
        targets = [Target.from_json(target) for target in row["targets"]]
        return cls(row["id"], row["text"], targets, row.get("info") or {})


@dataclass(frozen=True, slots=True)
class Rejection:
    """Why a source row gave no record. `reason` is a short code that builds count; `detail` is for people."""

    reason: str
    detail: str = ""
