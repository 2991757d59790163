"""Writing brat's standoff files, with its configuration made from the schema."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from recast.formats.brat.conf import CONF_FILE
from recast.formats.brat.reading import KNOWN_FILE, KNOWN_VERSION, SET, escaped
from recast.formats.common.corpus import Corpus
from recast.formats.common.tools.shown import Shown, span_label_names
from recast.formats.common.tools.texts import REJECT_LABEL
from recast.schemas.guidelines import may_contain, may_overlap
from recast.schemas.task_schema import TaskSchema
from recast.storage.files import write_json, write_text

Values = dict[str, set[str]]  # For each attribute, the values that were written.


class _Standoff:
    """One text and its lines of annotations, as records are added to it."""

    def __init__(self, values: Values) -> None:
        self.text = ""
        self.lines: list[str] = []
        self._counts: Counter[str] = Counter()
        self._values = values

    def _add_line(self, kind: str, body: str, attributes: dict[str, str]) -> str:
        """Returns the new annotation's id."""
        self._counts[kind] += 1
        name = f"{kind}{self._counts[kind]}"
        self.lines.append(f"{name}\t{body}\n")
        for attribute, value in attributes.items():
            self._values[attribute].add(value)
            written = "" if value == SET else f" {escaped(value)}"
            self._add_line("A", f"{escaped(attribute)} {name}{written}", {})
        return name

    def add(self, shown: Shown) -> None:
        """Add a record, after a blank line. brat wants a span in parts where it crosses a line's end."""
        offset = len(self.text) + bool(self.text)
        self.text = f"{self.text}\n{shown.text}\n" if self.text else f"{shown.text}\n"
        line = re.compile(r"[^\n]+")
        names = []
        for span in shown.spans:
            pieces = [piece for start, end in span.stretches for piece in line.finditer(shown.text, start, end)]
            offsets = ";".join(f"{offset + piece.start()} {offset + piece.end()}" for piece in pieces)
            words = " ".join(piece[0] for piece in pieces)
            names.append(self._add_line("T", f"{escaped(span.label)} {offsets}\t{words}", span.attributes))
        for relation in shown.relations:
            body = f"{escaped(relation.label)} Arg1:{names[relation.source]} Arg2:{names[relation.target]}"
            self._add_line("R", body, relation.attributes)


def write_texts(records: Iterable[Shown], folder: Path, values: Values, *, records_a_text: int) -> None:
    """A .txt and an .ann file for every few records, and the file by which recast knows the records again."""
    known = {}
    stream = iter(records)
    for number, batch in enumerate(iter(lambda: list(islice(stream, records_a_text)), []), 1):
        standoff = _Standoff(values)
        for shown in batch:
            standoff.add(shown)
        name = f"{number:05}"
        known[name] = [shown.known for shown in batch]
        write_text(folder / f"{name}.txt", standoff.text)
        write_text(folder / f"{name}.ann", "".join(standoff.lines))
    write_json(folder / KNOWN_FILE, {"format_version": KNOWN_VERSION, "texts": known})


def _choices(labels: Iterable[str]) -> str:
    return "|".join(map(escaped, labels)) or "<ENTITY>"


def _overlap_lines(schema: TaskSchema, entities: Sequence[str]) -> Iterator[str]:
    """The spans of recast's own labels may meet any other."""
    labelled = [name for name in entities if name in schema.labels_of_spans]
    ours = [name for name in entities if name not in labelled]
    has_rules = any(label.contains is not None or label.overlaps is not None for label in schema.all_labels.values())
    rules = schema.constraints
    if not has_rules:
        allowed = {"contain": rules.nesting, "cross": rules.overlapping, "equal": rules.multi_label}
        ways = "|".join(way for way, is_allowed in allowed.items() if is_allowed)
        yield from [f"<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:{ways}"] if ways else ()
    for name in labelled if has_rules else ():
        others_by_way = {
            "contain": [other for other in labelled if may_contain(name, other, schema)],
            "cross": [other for other in labelled if may_overlap(name, other, schema)],
            "equal": labelled if rules.multi_label else [],
        }
        for way, others in others_by_way.items():
            if others:
                yield f"<OVERLAP>\tArg1:{escaped(name)}, Arg2:{_choices(others)}, <OVL-TYPE>:{way}"
    if ours:
        yield f"<OVERLAP>\tArg1:{_choices(ours)}, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
        yield f"<OVERLAP>\tArg1:<ENTITY>, Arg2:{_choices(ours)}, <OVL-TYPE>:<ANY>"


def _attribute_lines(schema: TaskSchema, values: Values) -> Iterator[str]:
    """brat has no free text, so an attribute without listed values offers those that were written."""
    for name, attribute in schema.attributes.items():
        offered = list(attribute.values or sorted(values[name]))
        bearers = _choices(attribute.labels) if attribute.labels else "<ANY>"
        if offered:
            yield f"{escaped(name)}\tArg:{bearers}" + ("" if offered == [SET] else f", Value:{_choices(offered)}")


def write_configuration(corpus: Corpus, folder: Path, values: Values, *, can_reject: bool) -> None:
    """annotation.conf, and the files that show labels by their own names and leave the tokens and lines as they are."""
    schema = corpus.schema
    entities = [*span_label_names(schema, corpus.background), *([REJECT_LABEL] if can_reject else [])]
    edges = schema.labels if schema.kind == "edge" else {}
    relations = [
        f"{escaped(name)}\tArg1:{_choices(label.span1_labels)}, Arg2:{_choices(label.span2_labels)}"
        for name, label in edges.items()
    ]
    files = {
        CONF_FILE: {
            "entities": list(map(escaped, entities)),
            "relations": [*relations, *_overlap_lines(schema, entities)],
            "events": [],
            "attributes": list(_attribute_lines(schema, values)),
        },
        "visual.conf": {
            "labels": [f"{escaped(name)} | {name.replace('|', '/')}" for name in (*entities, *edges)],
            "drawing": [],
        },
        "tools.conf": {
            "options": ["Tokens\ttokenizer:whitespace", "Sentences\tsplitter:newline", "Validation\tvalidate:all"]
        },
    }
    for file, sections in files.items():
        blocks = ("\n".join([f"[{section}]", *lines, ""]) for section, lines in sections.items())
        write_text(folder / file, "\n".join(blocks))
