"""The work on one chunk of rows. It runs on workers, so it shares no state with the build."""

import re
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from recast.annotation.examples import Example
from recast.annotation.records import Record, Rejection
from recast.annotation.unknown import NOTHING, Unknown
from recast.building.items import make_item, texts_to_parse
from recast.core.errors import InputError, RecastError, first_line
from recast.core.findings import ERRORS
from recast.core.json_rows import Json, json_line
from recast.core.languages import ENGLISH
from recast.dataset.groups import sharing_keys
from recast.dataset.repeats import LabelledSentence, sentences_of
from recast.parsing.language import is_english
from recast.parsing.normalising import parse_normalised
from recast.parsing.parser import Parser
from recast.schemas.definition import Label
from recast.schemas.rules import encoding_problem, record_problems, shape_problem
from recast.schemas.task_schema import TaskSchema
from recast.tasks.likeness import Tags, tags_of
from recast.tasks.options import TaskOptions
from recast.tasks.rewriting import Made
from recast.tasks.task import Item, Task

_PLAIN_LABEL = Label()
_SPOOLED = ("line", "keys", "split", "key", "sentences", "tags", "is_silent")
REJECTED_CHARACTERS = 2000
CRASHES = ("annotator-error", "parser-error", "invalid-record")
# spaCy's memory zones, NLTK's WordNet and most users' code are not safe for threads, which a Dask worker may have.
ONE_CHUNK_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, slots=True)
class Crash:
    """An exception in a parser or an annotator, as text that can travel from a worker."""

    summary: str
    trace: str

    @classmethod
    def of(cls, error: Exception) -> "Crash":
        """Raises what is no fault of the row."""
        exhausted = re.search(r"out of memory|allocate memory|bad_alloc|OutOfMemory", repr(error))
        if isinstance(error, RecastError):
            raise error
        if exhausted or isinstance(error, MemoryError):
            raise InputError(f"out of memory ({first_line(error)}); run again with fewer --jobs") from error
        return cls(f"{type(error).__name__}: {first_line(error)}", "".join(traceback.format_exception(error)))


Parses = dict[str, str | Crash]
Rewrite = Callable[[Item, Record], Made]


@dataclass(slots=True)
class Outcome:
    """A finished line of a split file, or of `rejects.jsonl` if `rejection` is set.

    Attributes:
        keys: what the record shares with others.
        key: its name for decisions.
        sentences: those of a pair, if the task is about single sentences.
        tags: those of its tokens, in a build that balances by them.
        left_out: targets that an earlier selection left out.
        example: the row, if it gave no record.
        pairs: those that were made of it, in a build that asks for them.
    """

    line: str
    keys: list[str] = field(default_factory=list)
    rejection: Rejection | None = None
    split: str | None = None
    key: str = ""
    trace: str = ""
    models: dict[str, Json] = field(default_factory=dict)
    notes: Mapping[str, int] = field(default_factory=dict)
    noted_examples: Mapping[str, str] = field(default_factory=dict)
    seen: Mapping[str, set[str]] = field(default_factory=dict)
    sentences: Sequence[LabelledSentence] = ()
    tags: Tags = ()
    left_out: Unknown = NOTHING
    is_silent: bool = False
    example: Example | None = None
    pairs: Made | None = None

    @classmethod
    def kept(cls, record: Record, split: str | None = None, line: str | None = None) -> "Outcome":
        """The outcome of a record. `line` is its JSON, if that is at hand."""
        line = line or json_line(record.to_json())
        return cls(line, sharing_keys(record), split=split, key=record.key, is_silent=record.is_silent)

    def record(self) -> Record:
        """The record in its line."""
        return Record.from_json(from_json(self.line))

    def to_json(self) -> Json:
        """What a record's outcome needs to be selected and written, so that it can wait in a file."""
        return {name: getattr(self, name) for name in _SPOOLED} | {"left_out": self.left_out.to_json()}

    @classmethod
    def from_json(cls, row: Json) -> "Outcome":
        """The inverse of `to_json`."""
        sentences = [LabelledSentence((start, end), *hashes) for (start, end), *hashes in row["sentences"]]
        left_out = Unknown.from_json(row["left_out"]) if row["left_out"] else NOTHING
        fields: Json = row | {"sentences": sentences, "left_out": left_out}
        return cls(**fields)

    @classmethod
    def rejected(cls, name: str, source: str, text: str, rejection: Rejection, **more: object) -> "Outcome":
        """The outcome of a row that gave no record.

        Args:
            name: the id that its record would have had.
            source: where the row stands.
            text: the row's.
            rejection: the reason.
            **more: further keys for its line among the rejects.
        """
        row = {"id": name, "source": source, "reason": rejection.reason, "detail": rejection.detail, "text": text}
        return cls(json_line(row | more), rejection=rejection)


def _each_or_crash(work: Callable[[list[Any]], Sequence[Any]], inputs: list[Any]) -> list[Any]:
    """After a crash the halves are tried apart, so one odd row costs only itself."""
    try:
        return [result for _, result in zip(inputs, work(inputs), strict=True)] if inputs else []
    except Exception as error:
        crash = Crash.of(error)
        middle = len(inputs) // 2
    return _each_or_crash(work, inputs[:middle]) + _each_or_crash(work, inputs[middle:]) if middle else [crash]


def parse_chunk(parser: Parser, texts: list[str]) -> Parses:
    """Each text's parse as JSON, or the crash that the text caused."""
    with ONE_CHUNK_AT_A_TIME:
        return dict(zip(texts, _each_or_crash(lambda some: [s.dumps() for s in parse_normalised(parser, some)], texts)))


def prepared_item(task: Task, options: TaskOptions, example: Example, parses: Parses) -> Item | Rejection | Crash:
    """A row as its annotator receives it, or why it cannot.

    Args:
        task: screens the row, and says what its annotator reads.
        options: the task's.
        example: the row.
        parses: those of its chunk, by text.
    """
    if rejection := task.screen(example):
        return rejection
    stored = [parses[text] for text in texts_to_parse(task, example)]
    if crashes := [parse for parse in stored if isinstance(parse, Crash)]:
        return crashes[0]
    return make_item(task, options, example, list(map(str, stored)))


def with_labels(schema: TaskSchema, labels: Iterable[str]) -> TaskSchema:
    """The schema with just these labels, for a task whose labels come from the data. Known ones keep their meaning."""
    usable = (label for label in labels if label and label == label.strip() and label.isprintable())
    return schema.model_copy(update={"labels": {label: schema.labels.get(label, _PLAIN_LABEL) for label in usable}})


def checked_line(record: Record, schema: TaskSchema, texts: Sequence[str] | None) -> str | Rejection:
    """The record as a line, if it is sound and spells the source's `texts`."""
    row = record.to_json()
    if wrong := shape_problem(row):
        return Rejection("invalid-record", wrong)
    for code, message in record_problems(row, schema):
        if code in ERRORS:
            return Rejection("invalid-record", f"{code}: {message}")
    tokens = record.tokens
    del tokens[slice(*record.info.get("added", (0, 0)))]
    if texts and "".join(tokens) != "".join(texts).replace(" ", ""):
        return Rejection("invalid-record", "the tokens do not spell the source")
    try:
        line = json_line(row)
    except (TypeError, ValueError) as error:
        return Rejection("invalid-record", f"info is not JSON: {first_line(error)}")
    wrong = encoding_problem(line)
    return Rejection("invalid-record", wrong) if wrong else line


def _looks_foreign(task: Task, item: Item) -> bool:
    """A source that names its language is believed, unless English rules or the parser then depend on that."""
    language = item.example.language
    if language and (language != ENGLISH or task.finds_in_source(item.example)):
        return False
    return not all(map(is_english, item.example.texts))


def _record_outcome(task: Task, item: Item, record: Record) -> Outcome:
    try:
        if _looks_foreign(task, item):
            record.info["flags"] = [*record.flags, "not-english"]
        schema = (
            with_labels(task.schema, {t.label for t in record.targets}) if task.annotator.open_labels else task.schema
        )
        line = checked_line(record, schema, item.example.texts)
    except (AttributeError, TypeError) as error:
        line = Rejection("invalid-record", f"its targets must be recast.Target objects ({first_line(error)})")
    return Outcome.kept(record, item.example.split, line) if isinstance(line, str) else _failure(item.example, line)


def _failure(example: Example, result: object, crash_reason: str = "annotator-error") -> Outcome:
    if isinstance(result, Crash):
        rejection = Rejection(crash_reason, result.summary)
    elif isinstance(result, Rejection):
        rejection = result
    else:
        rejection = Rejection("annotator-error", "annotate must return item.record(...) or a Rejection")
    outcome = Outcome.rejected(example.id, example.source, " ".join(example.texts)[:REJECTED_CHARACTERS], rejection)
    outcome.trace = result.trace if isinstance(result, Crash) else ""
    return outcome


def _outcome(task: Task, item: Item, result: object, balance: Sequence[str], rewrite: Rewrite | None) -> Outcome:
    outcome = _record_outcome(task, item, result) if isinstance(result, Record) else _failure(item.example, result)
    if rewrite and isinstance(result, Record) and not outcome.rejection:
        (made,) = _each_or_crash(lambda records: [rewrite(item, *records)], [result])
        # The record stays as it would be without pairs.
        outcome.pairs = (
            Made(skipped=Counter([f"the rewrite raised {made.summary}"])) if isinstance(made, Crash) else made
        )
    outcome.models = item.models
    outcome.notes = item.notes
    outcome.noted_examples = item.noted_examples
    outcome.seen = item.seen
    if isinstance(result, Record) and not outcome.rejection:
        outcome.tags = tags_of(item.sentences) if "upos" in balance else ()
        outcome.sentences = () if task.schema.constraints.pair else sentences_of(result)
    return outcome


def annotate_chunk(
    task: Task,
    options: TaskOptions,
    chunk: tuple[list[Example], Parses],
    *,
    balance: Sequence[str] = (),
    is_default_parser: bool = False,
    rewrite: Rewrite | None = None,
) -> list[Outcome]:
    """An outcome for each row.

    Args:
        task: whose annotator labels them.
        options: the task's.
        chunk: the rows, and the parses of their texts.
        balance: the keys by which the build will balance the labels.
        is_default_parser: whether the default parser made the parses.
        rewrite: makes the pairs of a record.
    """
    examples, parses = chunk
    with ONE_CHUNK_AT_A_TIME:
        prepared = [prepared_item(task, options, example, parses) for example in examples]
        items = [item for item in prepared if isinstance(item, Item)]
        for item in items:
            item.has_default_trees = item.parsed and is_default_parser
        if task.annotator.annotate_batch:
            results = iter(_each_or_crash(task.annotator.annotate_batch, items))
        else:
            results = (_each_or_crash(task.annotator.annotate_all, [item])[0] for item in items)
        return [
            _outcome(task, item, next(results), balance, rewrite)
            if isinstance(item, Item)
            else _failure(example, item, "parser-error")
            for example, item in zip(examples, prepared)
        ]
