"""The JSON Lines that Prodigy's `db-out` writes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from typing_extensions import override

from recast.annotation.records import PARTLY_ANNOTATED, Rejection
from recast.annotation.spans import Span
from recast.core.json_rows import Json
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.format import JsonToolFormat
from recast.formats.common.tools.json_items import json_items, label_text, line_of, offset, plain_fields, string
from recast.formats.common.tools.offsets import place_spans
from recast.formats.common.tools.texts import Log, ToolRelation, ToolSpan, ToolText

_SKIPPED = {
    "reject": Rejection("rejected-in-tool", "its annotator rejected it"),
    "ignore": Rejection("skipped-in-tool", "its annotator skipped it"),
}
# In any other view the annotator only answers a question, and cannot add what is missing.
_MANUAL_VIEWS = (None, "ner_manual", "spans_manual", "pos_manual", "relations", "blocks", "review")


def _tokens(item: Json) -> list[Span] | None:
    """The item's own, if they fit its text."""
    try:
        tokens = [(offset(token["start"]), offset(token["end"])) for token in item["tokens"]]
        fit = all(item["text"][start:end] == token["text"] for (start, end), token in zip(tokens, item["tokens"]))
    except (KeyError, TypeError, ValueError):
        return None
    return tokens if tokens and fit else None


class _Spans:
    """An item's spans, and the further ends that its relations need."""

    def __init__(self, text: ToolText) -> None:
        self._text = text
        self.bare: set[ToolSpan] = set()
        self._at: dict[Span, ToolSpan] = {}

    def add(self, stretch: Span, label: str | None, line: int, quote: str | None = None) -> ToolSpan:
        """A new span."""
        span = ToolSpan(label=label, line=line, stretches=[stretch], quote=quote)
        self._text.spans.append(span)
        self._at.setdefault(stretch, span)
        return span

    def end_of(self, relation: Json, role: str, line: int) -> ToolSpan:
        """The span at the `head` or the `child`. Older files give only a token's index."""
        given = relation.get(f"{role}_span")
        if given:
            stretch = (offset(given["start"]), offset(given["end"]))
        elif self._text.tokens and 0 <= offset(relation[role]) < len(self._text.tokens):
            start, end = self._text.tokens[offset(relation[role])]
            stretch = next((one for one in self._at if one[0] <= start and end <= one[1]), (start, end))
        else:
            raise ValueError(f"its {role} is not one of the item's tokens")
        if stretch not in self._at:
            label = label_text(given.get("label")) if given else None
            span = self.add(stretch, label, line)
            if not label:
                self.bare.add(span)
        return self._at[stretch]


def _read_annotations(item: Json, text: ToolText, log: Log) -> None:
    spans = _Spans(text)
    for given in item.get("spans") or ():
        line = line_of(given, text.line)
        with log.reading("a span", text.file, line):
            if given.get("answer", "accept") != "accept":
                log.note("span that its annotator did not accept left out", text.file, line)
                continue
            stretch = (offset(given["start"]), offset(given["end"]))
            quote = string(given["text"], "its text") if "text" in given else None
            spans.add(stretch, label_text(given.get("label")), line, quote)
    for given in item.get("relations") or item.get("arcs") or ():
        line = line_of(given, text.line)
        with log.reading("a relation", text.file, line):
            head = spans.end_of(given, "head", line)
            child = spans.end_of(given, "child", line)
            label = label_text(given.get("label"))
            text.relations.append(ToolRelation(label=label, line=line, source=head, target=child))
    place_spans(text, log)
    text.spans = [span for span in text.spans if span not in spans.bare]


def _version(item: Json, blank: ToolText, log: Log) -> ToolText:
    text = replace(blank, text=string(item["text"], "its text"), spans=[], relations=[], flags=[])
    text.annotator = str(item.get("_annotator_id") or item.get("_session_id") or "")
    text.tokens = _tokens(item)
    text.fields = plain_fields(item.get("meta")) | plain_fields({key: item.get(key) for key in ("label", "accept")})
    answer = item.get("answer", "accept")
    if answer not in ("accept", *_SKIPPED):
        raise ValueError(f"its answer {answer!r} is not accept, reject or ignore")
    text.skipped = _SKIPPED.get(answer)
    if not text.skipped:
        _read_annotations(item, text, log)
    if item.get("_view_id") not in _MANUAL_VIEWS and not text.skipped:
        text.flags.append(PARTLY_ANNOTATED)
    text.lacks = ("relations", "attributes") if item.keys().isdisjoint(("relations", "arcs")) else ("attributes",)
    return text


def _may_be_a_question(item: Json) -> bool:
    """Older items do not name their view. One that asked for yes or no has one span, and an answer."""
    match item:
        case {"answer": _, "spans": [dict()]}:
            return not item.get("_view_id")
    return False


def _are_questions(items: Iterable[Json]) -> bool:
    """Whether those of a file's items that may be questions are.

    They are if a model proposed their spans, if one annotator met one text several times with another span, or if
    there are no other items and some were answered no.
    """
    has_others = has_a_no = False
    spans_of: dict[str, set[str]] = defaultdict(set)
    for item in items:
        if not _may_be_a_question(item):
            has_others = True
            continue
        has_a_no |= item["answer"] == "reject"
        (span,) = item["spans"]
        if "score" in span or "answer" in span or "score" in plain_fields(item.get("meta")):
            return True
        met = f"{item.get('_annotator_id') or item.get('_session_id')} {item.get('text')}"
        spans_of[met].add(f"{span.get('start')} {span.get('end')} {span.get('label')}")
    return (has_a_no and not has_others) or any(len(spans) > 1 for spans in spans_of.values())


class Prodigy(JsonToolFormat):
    """The JSON Lines of Prodigy's db-out."""

    turn = 20
    has_passes = True

    @override
    def is_item(self, item: Json) -> bool:
        """Whether the object looks like one of Prodigy's tasks."""
        return "text" in item and any(key in item for key in ("spans", "answer", "_input_hash"))

    @override
    def items(self, file: InputFile, log: Log) -> Iterator[tuple[int, Json]]:
        are_questions = _are_questions(item for _, item in json_items(file, Log()))
        for line, item in json_items(file, log):
            yield line, item | {"_view_id": "ner"} if are_questions and _may_be_a_question(item) else item

    @override
    def read_item(self, item: Json, blank: ToolText, log: Log) -> Iterator[ToolText]:
        """The item's text. One from the recipe `review` is the agreed version, and holds each annotator's too."""
        text = _version(item, blank, log)
        text.is_curated = bool(item.get("versions"))
        yield text
        if text.skipped:
            return
        for version in item.get("versions") or ():
            for session in version.get("sessions") or ():
                yield _version({"text": text.text} | version | {"_annotator_id": session}, blank, log)


FORMAT = Prodigy
