"""What an annotator receives, and what makes a task."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from recast.annotation.examples import NLI_LABELS, Example
from recast.annotation.given import FOUND_BY_MODELS, Layer
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence
from recast.annotation.targets import Target
from recast.core.errors import InputError
from recast.core.identity import digest, identity_of
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH
from recast.core.user_code import user_code_hash
from recast.dataset.manifest import Manifest, OriginNote
from recast.formats.common.layouts import names_nli_label
from recast.parsing.flags import tree_flags
from recast.schemas.definition import FOR_ASKING
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import (
    Checks,
    Definition,
    Drawing,
    Layered,
    Origins,
    Revising,
    Sidecars,
)
from recast.tasks.documents import Document
from recast.tasks.options import TaskOptions


@dataclass
class Item:
    """One source row with a parse of each of its texts.

    models: an annotator that asks a model describes it here, under its name, for the manifest and the card.
    parsed: whether the sentences come from the parser, and not from the source's own annotation.
    has_default_trees: whether that parser is the default one, with its default settings.
    notes, noted_examples: what `note` has counted, and its first example of each.
    seen: sets of values by name, for the task's ability Surveying.
    """

    example: Example
    sentences: list[Sentence]
    options: Any = field(default_factory=TaskOptions)
    models: dict[str, Json] = field(default_factory=dict)
    parsed: bool = False
    has_default_trees: bool = False
    notes: Counter[str] = field(default_factory=Counter)
    noted_examples: dict[str, str] = field(default_factory=dict)
    seen: dict[str, set[str]] = field(default_factory=dict)

    @property
    def document(self) -> Document | None:
        """The document around the sentence, if its source has documents."""
        return Document(self.example.document) if self.example.document else None

    def note(self, what: str, count: int = 1, *, example: str = "") -> None:
        """Count something that the user should hear of. The build shows each total, with the first row that has it.

        Args:
            what: ends the sentence that begins with the total, as in "targets were left out".
            count: how many this row adds. With 0, nothing is noted.
            example: words from this row that show the case.
        """
        if count:
            self.notes[what] += count
            self.noted_examples.setdefault(what, example)

    @cached_property
    def rng(self) -> random.Random:
        """A random generator for this row. Its seed is the build's and the text, so no other row affects it."""
        return random.Random(digest(self.options.seed, *self.example.texts))

    def with_offsets(self) -> Iterator[tuple[Sentence, int]]:
        """Each sentence, and the place of its first word among the record's tokens."""
        return zip(self.sentences, (0, len(self.sentences[0])))

    def parse_flags(self) -> list[str]:
        """The reasons to doubt the parses, as flags for `record`."""
        return [doubt for sentence in self.sentences for doubt in tree_flags(sentence)]

    def record(
        self,
        targets: Iterable[Target],
        *,
        flags: Iterable[str] = (),
        sides: Sequence[Sequence[str]] | None = None,
        **info: Any,
    ) -> Record:
        """The record of this row, with its id, its text and where it came from.

        Args:
            targets: its labelled spans.
            flags: reasons to doubt the labels.
            sides: the tokens of each text, if they are not the parser's.
            info: anything else to keep in the record's `info`.
        """
        sides = sides or [sentence.tokens for sentence in self.sentences]
        standard = {
            "boundary": len(sides[0]) if len(sides) > 1 else None,
            "source": self.example.source,
            "label": self.example.label,
            "language": self.example.language if self.example.language != ENGLISH else None,
            "fields": self.example.kept,
            "shares": list(self.example.shares),
            "flags": list(dict.fromkeys(flags)),
        }
        text = " ".join(token for side in sides for token in side)
        present = {name: value for name, value in standard.items() if value}
        return Record(self.example.id, text, list(targets), present | info)


def raised(doubts: Mapping[str, object]) -> list[str]:
    """The flags whose conditions hold."""
    return [flag for flag, holds in doubts.items() if holds]


def token_targets(count: int, marked: Mapping[int, tuple[str, str]], *, otherwise: str) -> list[Target]:
    """A target for each token, as a task that labels every word needs.

    Args:
        count: the number of tokens.
        marked: the label and the rule of some tokens, by their index.
        otherwise: the label of the rest.
    """
    return [
        Target((i, i + 1), marked[i][0], rule=marked[i][1]) if i in marked else Target((i, i + 1), otherwise)
        for i in range(count)
    ]


Annotation = Record | Rejection


Ability = TypeVar("Ability")
Reads = Literal["parse", "text", "tree", "tree-or-parse"]
Uses = Literal["dependencies", "tags", "tokens"]


@dataclass(frozen=True, kw_only=True)
class Annotator:
    """How a task turns rows into records. Give `annotate` or `annotate_batch`.

    annotate: takes an Item, and returns its record or a Rejection.
    annotate_batch: does the same for a few hundred items at a time. Load a model in a cached function, and each
        worker loads it once.
    reads: "parse" for dependency trees, "text" for the bare texts, "tree" for bracketed trees, or "tree-or-parse".
    takes: the layer of a source's annotation that it needs: tags, features, dependencies, roles, names, constituents
        or mentions. Where a source has that layer, no parser runs, and any language will do.
    uses: the most that it reads of a parse: "dependencies", "tags" (with features and lemmas) or "tokens". The less it
        uses, the more languages have a parser for it. Taking tags, features or names says so already.
    language: the code of the only language that its own rules are made for.
    open_labels: whether the labels come from the data. The schema's then only give some of them a meaning.
    features: whether it reads `feats`. If not, parses are spared the work of finding them.
    keeps_splits: whether files named train, dev and test stay those splits, unless --split says otherwise.
    labels: the NLI labels of the rows that it takes; the first is what `recast annotate` assumes. Empty takes any row.
    options: the class of `item.options`.
    prepare: sees the stream of examples first, for a task whose rows depend on each other.
    depends_on: from the options, whatever else the labels depend on, such as a model's revision.
    tallies: keys of `info` whose values the manifest counts.
    advice: from a dataset's manifest, warnings for `build` and `check` to give.
    version: raise it when the labels change for a reason other than your own code, which is hashed.
    """

    annotate: Callable[[Item], Annotation] | None = None
    annotate_batch: Callable[[list[Item]], Sequence[Annotation]] | None = None
    reads: Reads = "parse"
    takes: Layer | None = None
    uses: Uses = "dependencies"
    language: str | None = None
    open_labels: bool = False
    features: bool = True
    keeps_splits: bool = False
    labels: tuple[str, ...] = ()
    options: type[TaskOptions] = TaskOptions
    prepare: Callable[[Iterable[Example], Any], Iterator[Example]] | None = None
    depends_on: Callable[[Any], object] | None = None
    tallies: tuple[str, ...] = ()
    advice: Callable[[Manifest], Iterable[str]] | None = None
    version: int = 1

    def annotate_all(self, items: list[Item]) -> Sequence[Annotation]:
        """A record or a Rejection for each item, by whichever of the two functions it has."""
        if self.annotate_batch:
            return self.annotate_batch(items)
        return [self.annotate(item) for item in items if self.annotate]


def _less_guidelines(settings: Json) -> Json:
    """A schema's settings, without those that only a language model is given. New ones make no new annotator."""
    return {key: value for key, value in settings.items() if key not in FOR_ASKING}


@dataclass(frozen=True)
class Task:
    """A probing task: a schema, an annotator, and any optional abilities. `Task.of` makes one.

    Attributes:
        abilities: instances of the classes in `abilities.py`.
        origin: the work that a report's methods name for the task, as "Author 2020".
    """

    schema: TaskSchema
    annotator: Annotator
    abilities: tuple[object, ...] = ()
    origin: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.annotator, Annotator):
            raise InputError("a task needs an Annotator, as in Task.of(schema, recast.Annotator(annotate=annotate))")
        if not (self.annotator.annotate or self.annotator.annotate_batch):
            raise InputError(f"the annotator of {self.schema.name} needs annotate or annotate_batch")

    @classmethod
    def of(cls, schema: TaskSchema, annotator: Annotator, *abilities: object, origin: str = "") -> "Task":
        """A task made of its parts.

        Args:
            schema: what its records may hold.
            annotator: how rows become records.
            abilities: its optional parts, such as `Balance` or `Drawing`.
            origin: the work that a report's methods name for it.
        """
        return cls(schema, annotator, abilities, origin)

    @property
    def options(self) -> type[TaskOptions]:
        """The class of its annotator's options."""
        return self.annotator.options

    @property
    def drawing(self) -> Drawing:
        """How its records are shown."""
        return self.ability(Drawing) or Drawing()

    @property
    def sidecars(self) -> Mapping[str, Callable[[Record], Iterable[Json]]]:
        """For each further file that it writes, the rows that a record gives."""
        sidecars = self.ability(Sidecars)
        return sidecars.rows if sidecars else {}

    @property
    def needs_every_target(self) -> bool:
        """Whether it has checks or files of its own, which would not hold if targets were left out."""
        return bool(self.ability(Checks) or self.sidecars)

    def revised_info(self, record: Record) -> Json:
        """The entries of a record's `info` that must change to agree with its targets. DataError refuses those."""
        revising = self.ability(Revising)
        return revising.revise(record) if revising else {}

    def ability(self, kind: type[Ability]) -> Ability | None:
        """The part of this class that was given to `Task.of`, if any."""
        return next((ability for ability in self.abilities if isinstance(ability, kind)), None)

    def code_identity(self) -> str:
        """A hash of the schema and the code. A built-in task's `version` stands for its code."""
        annotator = self.annotator
        checks = self.ability(Checks)
        hooks: list[object] = [
            annotator.annotate,
            annotator.annotate_batch,
            annotator.prepare,
            annotator.options,
            checks and checks.check,
        ]
        hooks += self.sidecars.values()
        code = {user_code_hash(hook) for hook in hooks if hook}
        if definition := self.ability(Definition):
            code.add(identity_of(_less_guidelines(definition.content)))
        return identity_of(_less_guidelines(self.schema.to_json()), self.annotator.version, sorted(filter(None, code)))

    def identity(self, options: TaskOptions | None = None) -> str:
        """A hash of all that its datasets depend on, besides the rows and their parses."""
        options = options or self.options()
        depends_on = self.annotator.depends_on
        guidelines = self.schema.model_dump(include=set(FOR_ASKING))
        return identity_of(self.code_identity(), guidelines, options.recorded(), depends_on and depends_on(options))

    def layer(self, recorded: Json) -> Json | None:
        """Of the options that a manifest records, those that change the question. None if none does.

        Where the labels come from the data, each of the task's own options does, unless its ability Layered says which.
        """
        if layered := self.ability(Layered):
            return layered.layer(recorded)
        own = self.options.model_fields.keys() - TaskOptions.model_fields.keys() if self.annotator.open_labels else ()
        return {name: recorded.get(name) for name in sorted(own)} or None

    def origin_note(self) -> OriginNote | None:
        """What its ability Origins says, as a manifest holds that."""
        origins = self.ability(Origins)
        return OriginNote(default=origins.default, by_rule=dict(origins.by_rule)) if origins else None

    def finds_in_source(self, example: Example) -> bool:
        """Whether the row brings the layer that the task takes."""
        if self.annotator.takes == "dependencies" and example.conllu:
            return True
        return example.given is not None and self.annotator.takes in example.given.layers

    def screen(self, example: Example) -> Rejection | None:
        """Why this row is no use to the task, as far as can be told without parsing it."""
        if example.rejection:
            return example.rejection
        if self.annotator.reads == "tree" and not example.tree:
            return Rejection("not-a-tree", f"{self.schema.name} needs bracketed trees")
        if self.schema.constraints.pair and not example.is_pair:
            return Rejection("not-a-pair", f"{self.schema.name} needs a premise and a hypothesis")
        if self.annotator.takes not in (None, *FOUND_BY_MODELS) and not self.finds_in_source(example):
            return Rejection("not-annotated", f"{self.schema.name} needs a source that gives {self.annotator.takes}")
        if self.annotator.labels and example.label not in self.annotator.labels:
            return self._label_refusal(example)
        return None

    def _label_refusal(self, example: Example) -> Rejection:
        columns = [name for name, value in example.fields.items() if names_nli_label(value)]
        if example.label is None and columns:
            return Rejection("unlabelled", f"no column is known as the label; pass --column label={columns[0]}")
        if example.label is None:
            return Rejection("unlabelled", "the row has no label; for a table without labels, pass --label")
        if example.label in NLI_LABELS:
            return Rejection("other-label", f"the pair is {example.label}, not {' or '.join(self.annotator.labels)}")
        return Rejection("unknown-label", f"{example.label!r} is no NLI label; name integer labels with --label-names")
