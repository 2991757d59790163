"""The optional parts of a task. `Task.of` takes any of them beside a schema and an annotator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recast.annotation.records import Record
from recast.annotation.sentence import Word
from recast.annotation.spans import Spans
from recast.annotation.targets import Target
from recast.core.config import Config
from recast.core.errors import unknown_name
from recast.core.findings import Finding
from recast.core.identity import Stage
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.manifest import ORIGINS, USUAL_BACKGROUND, Origin
from recast.schemas.task_schema import TaskSchema


@dataclass(frozen=True)
class Drawing:
    """How a task's records are shown.

    background: labels that are left unmarked.
    symbols: a sign to put after each word of a label.
    trees: gives the diagrams to draw under a record.
    notes: keys of `info` that --explain shows.
    gloss: says what a target's label means in its own case, as "turner" does for the ARG0 of "turn".
    """

    background: tuple[str, ...] = USUAL_BACKGROUND
    symbols: Mapping[str, str] = field(default_factory=dict)
    trees: Callable[[Record], list[Json]] | None = None
    notes: tuple[str, ...] = ()
    gloss: Callable[[Target], str | None] | None = None


@dataclass(frozen=True)
class Spelling:
    """How other people's files write a task, for `import`. `unlabelled` is the label of the tokens that they omit."""

    label: Callable[[str], str] = str
    unlabelled: str | None = None


@dataclass(frozen=True)
class Generator:
    """A maker of records whose labels follow from how they were made.

    generate: from the options, yields each record with the name of its split.
    options: the class of those options.
    schema: replaces the task's own, for the generated records.
    explain: gives the lines that say why one record has its labels.
    version: raise it when the records change for a reason other than your own code, which is hashed.
    """

    generate: Callable[[Any], Iterable[tuple[str, Record]]]
    options: type[Config] = Config
    schema: TaskSchema | None = None
    explain: Callable[[Record, Any], Iterable[str]] | None = None
    version: int = 1


@dataclass(frozen=True)
class Sidecars:
    """Further files beside a task's records. For each name, `rows` gives a record's lines of `NAME/<split>.jsonl`."""

    rows: Mapping[str, Callable[[Record], Iterable[Json]]]


@dataclass(frozen=True)
class Checks:
    """A task's own validation, for what its schema cannot express. `findings` gives the meaning of each code."""

    check: Callable[[Dataset], Iterable[Finding]]
    findings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Revising:
    """What must follow a reviewer's edit.

    revise: gives the entries of the record's `info` that must change to agree with its new targets. It raises
        DataError to refuse them.
    follow: from a record before and after one edit, gives the record with the further edits that this one implies.
    variants: for the target on some spans, what a reviewer may choose besides its label, such as a gap's position.
        It gives each choice's name and the entries of `info` that it changes, which are none for the present one.
    """

    revise: Callable[[Record], Json]
    follow: Callable[[Record, Record], Record] | None = None
    variants: Callable[[Record, Spans], dict[str, Json]] | None = None


@dataclass(frozen=True)
class NegativeEdges:
    """Which edges may be added as negatives beside those that a language model has found. By default any may.

    allows: takes a record, an edge's spans, and a function that gives the record's parsed words.
    """

    allows: Callable[[Record, Spans, Callable[[], list[Word]]], bool]


@dataclass(frozen=True)
class Lookups:
    """Cues that a target's label might be guessed from, by name. Probes are shown beside a lookup table of each."""

    cues: Mapping[str, Callable[[Record, Target], str]]


@dataclass(frozen=True)
class Origins:
    """Where a task's labels come from: "source", "rule", "model" or "generator".

    default: the origin of its targets.
    by_rule: that of the targets whose `info["rule"]` is a key here. A key may hold * for any text.

    A single target states its own in `info["origin"]`, which wins.
    """

    default: Origin
    by_rule: Mapping[str, Origin] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for origin in {self.default, *self.by_rule.values()}.difference(ORIGINS):
            raise unknown_name("origin", origin, ORIGINS)


@dataclass(frozen=True)
class Balance:
    """A task's wish to have its labels balanced. The build then leaves out targets until they are.

    keys: the labels are balanced among targets that are alike in all of these. They may be word, word1, word2, upos,
        position and distance. `--balance` overrules them.
    """

    keys: tuple[str, ...]


@dataclass(frozen=True)
class Layered:
    """For a task whose options change its question, as the feature does for `morph`.

    Decisions that were made under one answer of `layer` do not apply under another, and wait for a build of theirs.

    layer: from the options as the manifest records them, gives those that set the question, or None if none does.
    """

    layer: Callable[[Json], Json | None]


@dataclass(frozen=True)
class Definition:
    """The whole of a task that is made of patterns, as JSON. It stands for the task's code, and a manifest keeps it."""

    content: Json


@dataclass(frozen=True)
class Surveying:
    """Warnings that rest on all the rows, such as that a relation never occurs.

    advice: gives them from the union of every item's `seen`. A build shows them even if it keeps no record.
    """

    advice: Callable[[dict[str, set[str]]], Iterable[str]]


@dataclass(frozen=True)
class Trainer:
    """Models of a task's own, which a recipe can train and score in its table `recipe_table`.

    train: takes the training sources, the file to write, and the keywords `kind` and `force`.
    evaluate: scores what `train` returned on the test sources.
    summary: puts those scores in one line.
    """

    recipe_table: str
    kinds: Sequence[str]
    train: Callable[..., Any]
    evaluate: Callable[[Any, Sequence[str | Path]], Json]
    summary: Callable[[Json], str]
    stage: Stage
