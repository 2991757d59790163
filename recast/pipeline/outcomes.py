"""The work on one chunk of rows. It runs on workers, so it shares no state with the build."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recast.annotators.task import AnnotatorOptions, Item, Task
from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.parsers import Parser
from recast.parsing.sentence import Sentence
from recast.schemas.errors import InputError, RecastError, first_line
from recast.schemas.findings import ERRORS
from recast.schemas.groups import sharing_keys
from recast.schemas.records import Record, Rejection, json_line
from recast.schemas.rules import encoding_problem, record_problems, shape_problem
from recast.sources.examples import Example


@dataclass(slots=True)
class Outcome:
    """A finished line of a split file, or of `rejects.jsonl` if `rejection` is set."""

    line: str
    keys: list[str] = field(default_factory=list)
    rejection: Rejection | None = None
    split: str | None = None

    @classmethod
    def kept(cls, record: Record, split: str | None = None) -> "Outcome":
        return cls(json_line(record.to_json()), sharing_keys(record), split=split)

    @classmethod
    def rejected(cls, name: str, source: str, text: str, rejection: Rejection) -> "Outcome":
        row = {"id": name, "source": source, "reason": rejection.reason, "detail": rejection.detail, "text": text}
        return cls(json_line(row), rejection=rejection)


def texts_to_parse(task: Task, example: Example) -> tuple[str, ...]:
    return example.texts if task.reads == "parse" and not example.conllu and not task.screen(example) else ()


def parse_chunk(parser: Parser, texts: Sequence[str]) -> dict[str, str]:
    """Serialised parses. A text on which the parser fails is left out, and its row is rejected later."""
    try:
        return {text: sentence.dumps() for text, sentence in zip(texts, parser.parse(texts))} if texts else {}
    except (RecastError, MemoryError, OSError):
        raise
    except Exception:
        return {} if len(texts) == 1 else {k: v for text in texts for k, v in parse_chunk(parser, [text]).items()}


def _record_and_line(
    task: Task, options: AnnotatorOptions, example: Example, parses: dict[str, str]
) -> tuple[Record, str] | Rejection:
    if rejection := task.screen(example):
        return rejection
    texts = texts_to_parse(task, example)
    if any(text not in parses for text in texts):
        return Rejection("parser-error", "the parser failed on this text")
    try:
        sentences = (
            [sentence_from_conllu(example.conllu)] if example.conllu else [Sentence.loads(parses[t]) for t in texts]
        )
    except InputError as error:
        return Rejection("bad-tree", str(error))
    try:
        result = task.annotate(Item(example, sentences, options))
        return result if isinstance(result, Rejection) else _checked(task, example, result)
    except (RecastError, MemoryError):
        raise
    except Exception as error:  # One odd row must not end a long build.
        return Rejection("annotator-error", f"{type(error).__name__}: {first_line(error)}")


def _checked(task: Task, example: Example, record: Record) -> tuple[Record, str] | Rejection:
    if not isinstance(record, Record):
        return Rejection("annotator-error", "annotate must return item.record(...) or a Rejection")
    row = record.to_json()
    if wrong := shape_problem(row):
        return Rejection("invalid-record", wrong)
    for code, message in record_problems(row, task.schema):
        if code in ERRORS:
            return Rejection("invalid-record", f"{code}: {message}")
    tokens = record.tokens
    del tokens[slice(*record.info.get("added", (0, 0)))]
    if "".join(tokens) != "".join(example.texts).replace(" ", ""):
        return Rejection("invalid-record", "the tokens do not spell the source")
    try:
        line = json_line(row)
    except (TypeError, ValueError) as error:
        return Rejection("invalid-record", f"info is not JSON: {first_line(error)}")
    return Rejection("invalid-record", wrong) if (wrong := encoding_problem(line)) else (record, line)


def annotate_example(
    task: Task, options: AnnotatorOptions, example: Example, parses: dict[str, str]
) -> Record | Rejection:
    result = _record_and_line(task, options, example, parses)
    return result if isinstance(result, Rejection) else result[0]


def annotate_chunk(task: Task, options: AnnotatorOptions, chunk: tuple[list[Example], dict[str, str]]) -> list[Outcome]:
    examples, parses = chunk
    outcomes = []
    for example in examples:
        result = _record_and_line(task, options, example, parses)
        if isinstance(result, Rejection):
            outcomes.append(Outcome.rejected(example.id, example.source, " ".join(example.texts)[:2000], result))
        else:
            record, line = result
            outcomes.append(Outcome(line, sharing_keys(record)))
    return outcomes
