"""What an annotator receives, and what makes a task."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from recast.annotators.options import TaskOptions
from recast.core.config import Config
from recast.core.examples import NLI_LABELS, Example
from recast.core.findings import Finding
from recast.core.identity import digest, identity_of, source_hash
from recast.core.records import Json, Record, Rejection, Target
from recast.core.sentence import Sentence
from recast.dataset.folder import Dataset
from recast.dataset.manifest import Manifest
from recast.parsing.doubts import parse_doubts
from recast.schemas.task_schema import TaskSchema
from recast.sources.layouts import names_nli_label
from recast.storage.hashes import code_hash


@dataclass
class Item:
    """One source row with a parse of each of its texts.

    An annotator that asks a model describes it in `models`, under its name, for the manifest and the card.
    """

    example: Example
    sentences: list[Sentence]
    options: Any = field(default_factory=TaskOptions)
    models: dict[str, Json] = field(default_factory=dict)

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
            "fields": self.example.kept,
            "shares": list(self.example.shares),
            "flags": list(dict.fromkeys(flags)),
        }
        text = " ".join(token for side in sides for token in side)
        return Record(self.example.id, text, list(targets), {k: v for k, v in standard.items() if v} | info)


def raised(doubts: Mapping[str, object]) -> list[str]:
    """The flags whose conditions hold."""
    return [flag for flag, holds in doubts.items() if holds]


def token_targets(count: int, marked: Mapping[int, tuple[str, str]], *, otherwise: str) -> list[Target]:
    """One target a token. `marked` maps a token to its label and rule."""
    return [
        Target((i, i + 1), marked[i][0], info={"rule": marked[i][1]}) if i in marked else Target((i, i + 1), otherwise)
        for i in range(count)
    ]


Annotation = Record | Rejection


@dataclass(frozen=True)
class Drawing:
    """How a task's records are shown.

    background: labels that are left unmarked. symbols: a sign to put after each word of a label.
    trees: diagrams to draw under a record. notes: keys of `info` that --explain shows.
    """

    background: tuple[str, ...] = ("none", "other", "O")
    symbols: Mapping[str, str] = field(default_factory=dict)
    trees: Callable[[Record], list[Json]] | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Spelling:
    """How other people's files write a task, for `import`. `unlabelled` is the label of the tokens that they omit."""

    label: Callable[[str], str] = str
    unlabelled: str | None = None


@dataclass(frozen=True)
class Generator:
    """Makes records whose labels follow from how they were made, each with its split.

    `schema` replaces the task's own, and `explain` says why one record has its labels.
    """

    generate: Callable[[Any], Iterable[tuple[str, Record]]]
    options: type[Config] = Config
    schema: TaskSchema | None = None
    explain: Callable[[Record, Any], Iterable[str]] | None = None


@dataclass(frozen=True)
class Task:
    """A schema and an annotator. The other fields serve tasks with special needs.

    labels: the NLI labels of the rows that it takes; the first is what `annotate` assumes. Empty takes any row.
    reads: "parse" for dependency trees, "text" for the bare texts, "tree" for bracketed trees, or "tree-or-parse".
    prepare: sees the stream of examples first, for a task whose rows depend on each other.
    sidecars: for each name, the lines that a record adds to `NAME/<split>.jsonl`.
    check: findings that the schema cannot express.
    tallies: keys of `info` whose values the manifest counts.
    options: the class of `item.options`, a subclass of TaskOptions.
    annotate_batch: takes the place of `annotate`, with a few hundred items at a time. Load a model in a cached
        function, and each worker loads it once.
    depends_on: from the options, whatever else the labels depend on, such as a model's revision.
    findings: the meaning of each code that `check` can report.
    advice: from a dataset's manifest, warnings for `build` and `check` to give.
    baselines: for each name, a cue that a target's label might be guessed from; probes are shown beside a table of it.
    revise: the entries of `info` that must change to agree with a reviewer's targets. DataError refuses the targets.
    origin: the work that a report's methods name for the task, as "Author 2020".
    drawing, spelling, generator: see their classes.
    """

    schema: TaskSchema
    annotate: Callable[[Item], Record | Rejection]
    labels: tuple[str, ...] = ()
    reads: Literal["parse", "text", "tree", "tree-or-parse"] = "parse"
    prepare: Callable[[Iterable[Example], Any], Iterator[Example]] | None = None
    sidecars: Mapping[str, Callable[[Record], Iterable[Json]]] = field(default_factory=dict)
    check: Callable[[Dataset], Iterable[Finding]] | None = None
    tallies: tuple[str, ...] = ()
    options: type[TaskOptions] = TaskOptions
    annotate_batch: Callable[[list[Item]], Sequence[Annotation]] | None = None
    depends_on: Callable[[Any], object] | None = None
    findings: Mapping[str, str] = field(default_factory=dict)
    advice: Callable[[Manifest], Iterable[str]] | None = None
    baselines: Mapping[str, Callable[[Record, Target], str]] = field(default_factory=dict)
    revise: Callable[[Record], Json] | None = None
    drawing: Drawing = Drawing()
    spelling: Spelling | None = None
    generator: Generator | None = None
    origin: str = ""

    def code_identity(self) -> str:
        hooks = (self.annotate, self.annotate_batch, self.prepare, self.check, self.options, *self.sidecars.values())
        return identity_of(self.schema.to_json(), code_hash("annotators"), [source_hash(h) for h in hooks if h])

    def identity(self, options: TaskOptions | None = None) -> str:
        """A hash of all that the labels depend on, besides the rows and their parses."""
        options = options or self.options()
        return identity_of(self.code_identity(), options.recorded(), self.depends_on and self.depends_on(options))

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
        if column := example.label is None and next(
            (name for name, value in example.fields.items() if names_nli_label(value)), None
        ):
            return Rejection("unlabelled", f"no column is known as the label; pass --column label={column}")
        if example.label is None:
            return Rejection("unlabelled", "the row has no label; for a table without labels, pass --label")
        if example.label in NLI_LABELS:
            return Rejection("other-label", f"the pair is {example.label}, not {' or '.join(self.labels)}")
        return Rejection("unknown-label", f"{example.label!r} is no NLI label; name integer labels with --label-names")


def one_at_a_time(annotate_batch: Callable[[list[Item]], Sequence[Annotation]]) -> Callable[[Item], Annotation]:
    """The `annotate` of a task that works in batches."""
    return lambda item: annotate_batch([item])[0]
