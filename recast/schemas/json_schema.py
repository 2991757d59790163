"""A task's schema as JSON Schema, for tools in other languages."""

from collections.abc import Mapping

from recast.annotation.records import END_SPANS
from recast.annotation.targets import ATTRIBUTES, PARTS
from recast.core.json_rows import Json
from recast.schemas.definition import Label, SchemaDefinition

_SPAN = {"type": "array", "items": {"type": "integer", "minimum": 0}, "minItems": 2, "maxItems": 2}


def _labelled(label: str) -> Json:
    return {"properties": {"label": {"const": label}}}


def _info_rules(name: str, label: Label, schema: SchemaDefinition) -> Json:
    """What the info of a target with this label may hold."""
    parts = {"type": "array", "items": _SPAN, "minItems": 2} if schema.may_be_broken(label) else False
    info: Json = {"properties": dict.fromkeys(PARTS, parts)}
    if not schema.attributes:
        return {"properties": {"info": info}}
    attributes = schema.attributes_for(name)
    required = [key for key, attribute in attributes.items() if attribute.required]
    info["properties"][ATTRIBUTES] = {
        "type": "object",
        "properties": {
            key: {"enum": list(a.values)} if a.values else {"type": "string"} for key, a in attributes.items()
        },
        "required": required,
        "additionalProperties": False,
    }
    if required:
        return {"properties": {"info": info | {"required": [ATTRIBUTES]}}, "required": ["info"]}
    return {"properties": {"info": info}}


def _targets(labels: Mapping[str, Label], keys: list[str], schema: SchemaDefinition) -> Json:
    """A list of targets, each with the spans that `keys` names."""
    spans = {"span2": False} | dict.fromkeys(keys, _SPAN)
    target: Json = {
        "type": "object",
        "required": [*keys, "label"],
        "properties": {**spans, "label": {"enum": list(labels)}, "info": {"type": "object"}},
    }
    listed: Json = {"type": "array", "items": target}
    if schema.has_guidelines:
        target["allOf"] = [
            {"if": _labelled(name), "then": _info_rules(name, label, schema)} for name, label in labels.items()
        ]
    else:
        target["properties"]["info"] = {"type": "object", "properties": dict.fromkeys(PARTS, False)}
    for name, label in labels.items():
        if label.min_count or label.max_count is not None:
            most = {} if label.max_count is None else {"maxContains": label.max_count}
            listed.setdefault("allOf", []).append({"contains": _labelled(name), "minContains": label.min_count} | most)
    return listed


def record_schema(schema: SchemaDefinition) -> Json:
    """A JSON Schema for one record."""
    keys = ["span1", "span2"] if schema.kind == "edge" else ["span1"]
    info: Json = {"type": "object"}
    if schema.span_labels:
        info["properties"] = {END_SPANS: _targets(schema.span_labels, ["span1"], schema)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": schema.name,
        "description": schema.description,
        "type": "object",
        "required": ["id", "text", "targets"],
        "properties": {
            "id": {"type": "string"},
            "text": {"type": "string"},
            "targets": _targets(schema.labels, keys, schema),
            "info": info,
        },
    }
