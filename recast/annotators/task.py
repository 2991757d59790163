"""What an annotator receives, and what makes a task."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from recast.parsing.doubts import parse_doubts
from recast.parsing.sentence import Sentence
from recast.schemas.dataset import Dataset
from recast.schemas.findings import Finding
from recast.schemas.groups import digest
from recast.schemas.records import Json, Record, Rejection, Target
from recast.schemas.task_schema import TaskSchema
from recast.sources.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED, Example

NLI_LABELS = (ENTAILMENT, CONTRADICTION, NEUTRAL, NOT_ENTAILED)


@dataclass(frozen=True)
class AnnotatorOptions:
    seed: int = 0
    pretokenized: bool = False
    wordnet: bool = False
    operators: str | None = None  # the text of the user's operator file


@dataclass
class Item:
    """One source row with a parse of each of its texts."""

    example: Example
    sentences: list[Sentence]
    options: AnnotatorOptions = field(default_factory=AnnotatorOptions)

    @cached_property
    def rng(self) -> random.Random:
        """Seeded by the build's seed and this row's text, so that no other row affects it."""
        return random.Random(digest(self.options.seed, *self.example.texts))

    def with_offsets(self) -> Iterator[tuple[Sentence, int]]:
        """Each sentence, and the place of its first word among the record's tokens."""
        return zip(self.sentences, (0, len(self.sentences[0])))

    def parse_flags(self) -> list[str]:
        return [doubt for sentence in self.sentences for doubt in parse_doubts(sentence)]

    def record(
        self,
        targets: Iterable[Target],
        *,
        flags: Iterable[str] = (),
        sides: Sequence[Sequence[str]] | None = None,
        **info: Any,
    ) -> Record:
        """`flags` name reasons to doubt the labels. `sides` gives the tokens, if they are not the parser's."""
        sides = sides or [sentence.tokens for sentence in self.sentences]
        standard = {
            "boundary": len(sides[0]) if len(sides) > 1 else None,
            "source": self.example.source,
            "label": self.example.label,
            "shares": list(self.example.shares),
            "flags": list(dict.fromkeys(flags)),
        }
        text = " ".join(token for side in sides for token in side)
        return Record(self.example.id, text, list(targets), {k: v for k, v in standard.items() if v} | info)


def token_targets(count: int, marked: Mapping[int, tuple[str, str]], *, otherwise: str) -> list[Target]:
    """One target a token. `marked` maps a token to its label and rule."""
    return [
        Target((i, i + 1), marked[i][0], info={"rule": marked[i][1]}) if i in marked else Target((i, i + 1), otherwise)
        for i in range(count)
    ]


@dataclass(frozen=True)
class Task:
    """A schema and an annotator. The other fields serve tasks with special needs.

    labels: the NLI labels of the rows that it takes; the first is what `annotate` assumes. Empty takes any row.
    reads: "parse" for dependency trees, "text" for the bare texts, "tree" for bracketed trees.
    prepare: sees the stream of examples first, for a task whose rows depend on each other.
    sidecars: for each name, the lines that a record adds to `NAME/<split>.jsonl`.
    check: findings that the schema cannot express.
    tallies: keys of `info` whose values the manifest counts.
    """

    schema: TaskSchema
    annotate: Callable[[Item], Record | Rejection]
    labels: tuple[str, ...] = ()
    reads: Literal["parse", "text", "tree"] = "parse"
    prepare: Callable[[Iterable[Example], AnnotatorOptions], Iterator[Example]] | None = None
    sidecars: Mapping[str, Callable[[Record], Iterable[Json]]] = field(default_factory=dict)
    check: Callable[[Dataset], Iterable[Finding]] | None = None
    tallies: tuple[str, ...] = ()

    def screen(self, example: Example) -> Rejection | None:
        """Why this row is no use to the task, as far as can be told without parsing it."""
        if example.rejection:
            return example.rejection
        if self.reads == "tree" and not example.tree:
            return Rejection("not-a-tree", f"{self.schema.name} needs bracketed trees")
        if self.schema.constraints.pair and len(example.texts) != 2:
            return Rejection("not-a-pair", f"{self.schema.name} needs a premise and a hypothesis")
        if not self.labels or example.label in self.labels:
            return None
        if example.label is None:
            return Rejection("unlabelled", "the row has no label; for a table without labels, pass --label")
        if example.label in NLI_LABELS:
            return Rejection("other-label", f"the pair is {example.label}, not {' or '.join(self.labels)}")
        return Rejection("unknown-label", f"{example.label!r} is no NLI label; name integer labels with --label-names")
