"""Writing Label Studio's tasks, with its labelling configuration made from the schema."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from recast.core.json_rows import Json
from recast.core.text import listed_counts, printable
from recast.formats.common.corpus import Corpus
from recast.formats.common.tools.shown import span_label_names
from recast.formats.common.tools.texts import REJECT_LABEL, ToolSpan, ToolText
from recast.formats.label_studio.names import KNOWN_KEY, NOTE_CONTROL, value_key
from recast.schemas.definition import Attribute
from recast.schemas.task_schema import TaskSchema
from recast.storage.files import whole_file

logger = logging.getLogger(__name__)

_TEXT_TAG = "record_text"
_LABELS_TAG = "span_labels"


def _add_attribute(view: Element, name: str, attribute: Attribute) -> None:
    """A control that appears when a span is selected."""
    shown_when = {"visibleWhen": "region-selected"}
    if attribute.labels:
        shown_when |= {"whenTagName": _LABELS_TAG, "whenLabelValue": ",".join(attribute.labels)}
    group = SubElement(view, "View", shown_when)
    SubElement(group, "Header", value=printable(name))
    settings = {"name": printable(name), "toName": _TEXT_TAG, "perRegion": "true"}
    if not attribute.values:
        SubElement(group, "TextArea", settings, maxSubmissions="1", editable="true")
        return
    choices = SubElement(group, "Choices", settings, choice="single", showInline="true")
    for value in attribute.values:
        SubElement(choices, "Choice", value=printable(value))


def configuration(corpus: Corpus, *, can_reject: bool) -> str:
    """The XML to paste under Settings, Labeling Interface, Code."""
    schema = corpus.schema
    view = Element("View")
    if schema.kind == "edge":
        relations = SubElement(view, "Relations", choice="multiple" if schema.constraints.multi_label else "single")
        for name in schema.labels:
            SubElement(relations, "Relation", value=name)
    labels = SubElement(view, "Labels", name=_LABELS_TAG, toName=_TEXT_TAG)
    for name in span_label_names(schema, corpus.background):
        description = schema.labels_of_spans[name].description if name in schema.labels_of_spans else ""
        SubElement(labels, "Label", {"hint": printable(description)} if description else {}, value=name)
    SubElement(view, "Text", name=_TEXT_TAG, value="$text")
    for name, attribute in schema.attributes.items():
        if (
            schema.kind == "vertex"
            or not attribute.labels
            or not schema.span_labels.keys().isdisjoint(attribute.labels)
        ):
            _add_attribute(view, name, attribute)
    if can_reject:
        choices = SubElement(view, "Choices", name=REJECT_LABEL, toName=_TEXT_TAG, choice="multiple")
        SubElement(choices, "Choice", value="Reject this record")
        SubElement(view, "TextArea", name=NOTE_CONTROL, toName=_TEXT_TAG, placeholder="A note", maxSubmissions="1")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _results(shown: ToolText, schema: TaskSchema, lost: Counter[str]) -> Iterator[Json]:
    ids = {span: f"span{index}" for index, span in enumerate(shown.spans)}
    for span in shown.spans:
        start = span.stretches[0][0]
        end = span.stretches[-1][1]
        lost["spans in parts, which it shows from their first word to their last"] += len(span.stretches) > 1
        region = {"id": ids[span], "to_name": _TEXT_TAG}
        place = {"start": start, "end": end, "text": shown.text[start:end]}
        yield region | {"from_name": _LABELS_TAG, "type": "labels", "value": place | {"labels": [span.label]}}
        for name, value in span.attributes.items():
            kind = "choices" if schema.attributes[name].values else "textarea"
            yield region | {"from_name": name, "type": kind, "value": place | {value_key(kind): [value]}}
    labels_between: dict[tuple[ToolSpan, ToolSpan], list[str | None]] = {}
    for relation in shown.relations:
        lost["attributes of relations"] += len(relation.attributes)
        labels_between.setdefault((relation.source, relation.target), []).append(relation.label)
    for (source, target), labels in labels_between.items():
        ends = {"from_id": ids[source], "to_id": ids[target]}
        yield ends | {"type": "relation", "direction": "right", "labels": labels}


def write_tasks(records: Iterable[ToolText], file: Path, schema: TaskSchema, *, as_predictions: bool) -> None:
    """Write a list of tasks, one to a line.

    Args:
        records: each becomes a task.
        file: where they go.
        schema: says which control holds each attribute.
        as_predictions: write the labels as predictions, which only become annotations when someone submits them.
    """
    lost: Counter[str] = Counter()
    with whole_file(file) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write("[")
        for number, shown in enumerate(records):
            result = {"result": list(_results(shown, schema, lost))}
            (known,) = shown.known
            task: Json = {"data": {"text": shown.text, KNOWN_KEY: json.dumps(known, ensure_ascii=False)}}
            if as_predictions:
                task["predictions"] = [result | {"model_version": "recast"}]
            else:
                task["annotations"] = [result]
            stream.write(f"{',' if number else ''}\n{json.dumps(task, ensure_ascii=False)}")
        stream.write("\n]\n")
    if +lost:
        logger.warning("%s: Label Studio cannot hold these: %s", file.name, listed_counts(+lost))
