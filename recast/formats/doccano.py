"""doccano's JSON Lines, in the layouts that its releases have had."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from typing_extensions import override

from recast.annotation.records import PARTLY_ANNOTATED
from recast.core.json_rows import Json
from recast.formats.common.tools.format import JsonToolFormat
from recast.formats.common.tools.json_items import label_text, line_of, offset, plain_fields, string
from recast.formats.common.tools.offsets import place_spans
from recast.formats.common.tools.texts import Log, ToolRelation, ToolSpan, ToolText

_TEXT_KEYS = ("text", "data")
_SPAN_KEYS = ("entities", "label", "labels", "annotations")
_ITEM_KEYS = ("id", "doc_id", "username", "relations", "Comments", "comments", "annotation_approver", *_TEXT_KEYS)


def _span(given: Any, line: int) -> ToolSpan:
    """From [start, end, label], the same after an id, or an object."""
    if isinstance(given, dict):
        given = [given["start_offset"], given["end_offset"], given["label"]]
    match given:
        case [start, end, label] | [_, start, end, label]:
            stretch = (offset(start), offset(end))
            return ToolSpan(label=label_text(label), line=line, stretches=[stretch])
    raise ValueError("expected a start, an end and a label")


def _id_of(given: Any) -> object:
    match given:
        case {"id": str(name) | int(name)} | [str(name) | int(name), _, _, _]:
            return name
    return None


def _add_relations(item: Json, text: ToolText, by_id: dict[object, ToolSpan], log: Log) -> None:
    for given in item.get("relations") or ():
        line = line_of(given, text.line)
        with log.reading("a relation", text.file, line):
            ends = [given["from_id"], given["to_id"]]
            missing = [name for name in ends if name not in by_id]
            if missing:
                log.fault("annotation-reference", text.file, line, f"there is no entity {missing[0]!r}")
                continue
            source, target = (by_id[name] for name in ends)
            label = label_text(given.get("type"))
            text.relations.append(ToolRelation(label=label, line=line, source=source, target=target))


def _version(item: Json, text: ToolText, listed: list[Any], log: Log) -> ToolText:
    by_id: dict[object, ToolSpan] = {}
    for given in listed:
        line = line_of(given, text.line)
        with log.reading("a span", text.file, line):
            span = _span(given, line)
            name = _id_of(given)
            if name is not None and by_id.setdefault(name, span) is not span:
                log.fault("id-duplicate", text.file, line, f"two entities have the id {name!r}")
            text.spans.append(span)
    _add_relations(item, text, by_id, log)
    place_spans(text, log, in_utf16=True)
    if not listed:  # A user's file lists every text, also those that they never opened.
        text.flags.append(PARTLY_ANNOTATED)
    text.lacks = ("attributes",) if "relations" in item else ("relations", "attributes")
    return text


class Doccano(JsonToolFormat):
    """doccano's JSON Lines."""

    turn = 30
    lists_unread_texts = True

    @override
    def is_item(self, item: Json) -> bool:
        """Whether the object looks like one of doccano's examples."""
        has_text = any(isinstance(item.get(key), str) for key in _TEXT_KEYS)
        return has_text and any(isinstance(item.get(key), list) for key in _SPAN_KEYS)

    @override
    def read_item(self, item: Json, blank: ToolText, log: Log) -> Iterator[ToolText]:
        """The item's text. Early releases put every user's spans in one list; later ones write a file for each user."""
        content = string(item["text"] if "text" in item or "data" not in item else item["data"], "its text")
        if any(not isinstance(item.get(key) or [], list) for key in ("entities", "annotations", "relations")):
            raise ValueError("its entities and relations must be lists")
        listed = chain.from_iterable(item[key] for key in _SPAN_KEYS if isinstance(item.get(key), list))
        by_user = defaultdict(list)
        for given in listed:
            if not isinstance(given, str):  # That is a label of the whole text.
                user = given.get("user") if isinstance(given, dict) else None
                by_user[str(item.get("username", "")) if user is None else f"user-{user}"].append(given)
        further = {key: value for key, value in item.items() if key not in _ITEM_KEYS}
        fields = plain_fields(item.get("meta")) | plain_fields(further)
        comments = list(map(str, item.get("Comments") or item.get("comments") or ()))
        for user, spans in (by_user or {str(item.get("username", "")): []}).items():
            text = replace(blank, text=content, annotator=user, fields=fields, comments=comments)
            yield _version(item, replace(text, spans=[], relations=[], flags=[]), spans, log)


FORMAT = Doccano
