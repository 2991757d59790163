"""The examples of a schema's labels, which are sentences with brackets, as in "[Ada] lives in [London](place)"."""

import re
from collections.abc import Iterator

from recast.annotation.records import END_SPANS, WAITING, Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.schemas.rules import ONLY_OF_THE_WHOLE, in_words, record_breaches
from recast.schemas.task_schema import TaskSchema

BOUNDARY_SIGN = "||"
# An opening bracket, a closing one with what it says of the span, or a word. A backslash makes a bracket a letter.
_PIECE = re.compile(r"(?P<opens>\[)|(?P<closes>\](?:\((?P<note>[^()]*)\))?)|(?P<word>(?:\\.|[^\s\[\]])+)")
_END_NUMBERS = ("1", "2")


class _Bracketed:
    """A span in an example, and what its note says: which end of the edge it is, its label, and its attributes."""

    def __init__(self, span: Span, note: str) -> None:
        words = note.split()
        self.span = span
        self.end = words.pop(0) if words and words[0] in _END_NUMBERS else None
        self.attributes = dict(word.split("=", 1) for word in words if "=" in word[1:])
        self.label = " ".join(word for word in words if "=" not in word[1:])

    def target(self, otherwise: str) -> Target:
        """As a labelled span."""
        return Target.on_parts([(self.span,)], self.label or otherwise, self.attributes)


def _read(example: str) -> tuple[list[str], list[_Bracketed], Json]:
    tokens: list[str] = []
    spans = []
    info = {}
    opened = []
    for piece in _PIECE.finditer(example):
        if piece["opens"]:
            opened.append(len(tokens))
        elif piece["closes"] and not opened:
            raise ValueError("a bracket closes that was never opened")
        elif piece["closes"]:
            spans.append(_Bracketed((opened.pop(), len(tokens)), piece["note"] or ""))
        elif piece["word"] == BOUNDARY_SIGN:
            info["boundary"] = len(tokens)
        else:
            tokens.append(re.sub(r"\\(.)", r"\1", piece["word"]))
    if opened:
        raise ValueError("a bracket is never closed")
    return tokens, sorted(spans, key=lambda one: one.span), info


def _edge(spans: list[_Bracketed], label: str) -> Target:
    """Its ends are the spans numbered 1 and 2, or else the only two, in their order."""
    numbered = sorted((one for one in spans if one.end), key=lambda one: str(one.end))
    match numbered or spans:
        case [first, second] if not numbered or first.end != second.end:
            return Target(first.span, label, second.span)
    raise ValueError("an edge needs two spans in brackets, or two that are numbered, as in [Ada](1) and [London](2)")


def example_record(example: str, label: str, schema: TaskSchema) -> Record:
    """An example of `label` as a record. A span whose note names no label has that one. Raises ValueError."""
    tokens, spans, info = _read(example)
    record = Record("example", " ".join(tokens), [], info)
    if schema.kind == "edge" and label in schema.labels:
        record.targets = [_edge(spans, label)]
        record.info[END_SPANS] = [one.target(label).to_json() for one in spans if one.label]
        return record
    labelled = [one.target(label) for one in spans]
    if all(target.label != label for target in labelled):
        raise ValueError(f"no span in brackets has the label {label!r}")
    if schema.kind == "edge":
        record.info[END_SPANS] = [target.to_json() for target in labelled]
    elif schema.constraints.every_token and schema.constraints.max_width == 1:
        record.targets = [Target((n, n + 1), one.label, None, one.info) for one in labelled for n in range(*one.span1)]
    else:
        record.targets = labelled
    return record


def example_problems(example: str, label: str, schema: TaskSchema) -> Iterator[str]:
    """The rules that an example breaks. It shows only a part of a record, so what it lacks is not held against it."""
    try:
        record = example_record(example, label, schema)
    except ValueError as error:
        yield str(error)
        return
    if schema.constraints.pair and record.boundary is None:
        yield f"a pair needs {BOUNDARY_SIGN} between its premise and its hypothesis"
        return
    record.info[WAITING] = True
    has_labelled_ends = bool(record.info.get(END_SPANS))
    for breach in record_breaches(record.to_json(), schema):
        is_a_lack = breach.code in (*ONLY_OF_THE_WHOLE, "attribute-missing")
        if breach.code in ERRORS and not is_a_lack and (has_labelled_ends or breach.code != "edge-end"):
            yield in_words(breach.message, record.tokens)
