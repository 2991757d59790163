"""brat's annotation.conf: a schema from one, and one from a schema."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.formats.brat.names import SET, escaped, unescaped, unnumbered
from recast.formats.common.corpus import Corpus
from recast.formats.common.tools.shown import span_label_names
from recast.formats.common.tools.texts import BARE_LABEL, REJECT_LABEL
from recast.schemas.guidelines import may_contain, may_overlap
from recast.schemas.task_schema import TaskSchema, parse_schema
from recast.storage.files import write_text
from recast.storage.text_files import read_lines

CONF_FILE = "annotation.conf"
_OVERLAP, _NESTING = _OVERLAP_NAMES = ("<OVERLAP>", "ENTITY-NESTING")
_EVERY_OVERLAP = ("contain", "equal", "cross")
_INNER, _OUTER = "Arg1", "Arg2"  # The arguments of a rule on overlaps.
_ON_THE_SAME_WORDS = {
    "description": "No two spans stand on the same words.",
    "match": "pattern { A -[span:contains]-> B; B -[span:contains]-> A }",
}
Values = dict[str, set[str]]  # For each attribute, the values that were written.


@dataclass(frozen=True)
class _Entry:
    """A line such as `Located Arg1:Person, Arg2:City|Country`. Each argument has a list of choices."""

    name: str
    arguments: dict[str, list[str]]

    @property
    def roles(self) -> dict[str, list[str]]:
        """Its arguments, without settings such as <REL-TYPE>."""
        return {role: choices for role, choices in self.arguments.items() if not role.startswith("<")}


def _entry(line: str, where: str) -> _Entry:
    # The first of a type's names is the one in .ann files. The others, after a |, may hold spaces.
    line = "|".join(part.strip(" ") for part in line.split("|"))
    names, *rest = re.split(r"\s++(?=[^\s|:]++:)" if "|" in line.split()[0] else r"\s+", line, maxsplit=1)
    arguments = {}
    for argument in re.split(r",(?![^{]*\})", "".join(rest)):  # A comma in braces is that of a count, as in {1,2}.
        role, colon, choices = argument.strip().partition(":")
        if role and not colon:
            raise InputError(f"{where}: expected ROLE:TYPE, not {role!r}")
        if role:
            # How often a role may occur is said of an event, and several events may share the span that we keep.
            arguments[re.sub(r"[?*+]$|\{.*\}$", "", role)] = [unescaped(one.strip()) for one in choices.split("|")]
    return _Entry(unescaped(names.partition("|")[0]), arguments)


def _sections(file: Path, encoding: str) -> dict[str, list[_Entry]]:
    """The entries of each section, with macros filled in. One that starts with ! only heads others."""
    sections: dict[str, list[_Entry]] = defaultdict(list)
    macros: dict[str, str] = {}
    section = ""
    for number, line in enumerate(map(str.strip, read_lines(file, encoding)), 1):
        if not line.strip("-") or line.startswith(("#", "!")):
            continue
        if re.fullmatch(r"\[.*\]", line):
            section = line[1:-1].strip().lower().replace("spans", "entities")
            continue
        macro = re.fullmatch(r"(<[\w-]+>)\s*=\s*(.*)", line)
        filled = re.sub(r"<[\w-]+>", lambda name: macros.get(name[0], name[0]), macro[2] if macro else line)
        if macro:
            macros[macro[1]] = filled
        else:
            sections[section].append(_entry(filled, f"{file}:{number}"))
    return sections


class _Configuration:
    """The labels that a file declares, and the rules between them."""

    def __init__(self, file: Path, encoding: str, *, is_reversed: bool = False) -> None:
        self._sections = _sections(file, encoding)
        self._outer_and_inner = (_INNER, _OUTER) if is_reversed else (_OUTER, _INNER)
        ours = (BARE_LABEL, REJECT_LABEL)
        self._entities = [entry.name for entry in self._sections["entities"] if entry.name not in ours]
        self._events = [entry.name for entry in self._sections["events"]]
        self.spans = list(dict.fromkeys(self._entities + self._events))
        self._relations = [entry for entry in self._sections["relations"] if entry.name not in _OVERLAP_NAMES]

    def _expanded(self, choices: list[str]) -> list[str]:
        groups = {
            "<ENTITY>": self._entities,
            "<EVENT>": self._events,
            "<ANY>": self.spans,
            "<RELATION>": [entry.name for entry in self._relations],
        }
        return list(chain.from_iterable(groups.get(choice, [choice]) for choice in choices))

    def _overlaps(self) -> Iterator[tuple[str, str, str]]:
        """Each way in which an outer label may meet an inner one. An event's trigger may meet anything."""
        ways: dict[str, dict[tuple[str, ...], set[str]]] = {name: defaultdict(set) for name in _OVERLAP_NAMES}
        for entry in self._sections["relations"]:
            if entry.name in _OVERLAP_NAMES:
                ends = (self._expanded(entry.arguments.get(role, [])) for role in self._outer_and_inner)
                for pair in product(*ends):
                    stated = ["contain"] if entry.name == _NESTING else entry.arguments.get("<OVL-TYPE>", [])
                    ways[entry.name][pair].update(stated)
        for (outer, inner), allowed in (ways[_NESTING] | ways[_OVERLAP]).items():
            if "<ANY>" in allowed:  # That also lets the outer one lie inside the inner.
                yield "contain", inner, outer
            yield from product(_EVERY_OVERLAP if "<ANY>" in allowed else allowed, [outer], [inner])
        yield from product(_EVERY_OVERLAP, self._events, self.spans)
        yield from product(_EVERY_OVERLAP, self.spans, self._events)

    def span_labels(self) -> Json:
        """The entities and events, each with what it may contain and cross."""
        allowed = set(self._overlaps())
        labels: Json = {}
        for label in self.spans:
            contained = [other for other in self.spans if ("contain", label, other) in allowed]
            crossed = [other for other in self.spans if {("cross", label, other), ("cross", other, label)} & allowed]
            labels[label] = {"contains": contained or None, "overlaps": crossed or None}
        return labels

    @property
    def has_label_sets(self) -> bool:
        """Whether two labels may stand on the same words."""
        return any(way == "equal" for way, _, _ in self._overlaps())

    def _edges(self) -> Iterator[tuple[str, list[str], list[str]]]:
        for entry in self._relations:
            ends: list[list[str]] = [*entry.roles.values(), [], []]
            source, target = ends[:2]
            yield entry.name, source, target
            if any("symmetric" in kind for kind in entry.arguments.get("<REL-TYPE>", [])):
                yield entry.name, target, source
        for entry in self._sections["events"]:
            yield from ((unnumbered(role), [entry.name], choices) for role, choices in entry.roles.items())

    def edge_labels(self) -> Json:
        """The relations and the roles of events, each with the labels that its ends may have."""
        ends: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for label, source, target in self._edges():
            ends[label]["span1_labels"].update(self._expanded(source))
            ends[label]["span2_labels"].update(self._expanded(target))
        labels: Json = defaultdict(dict)
        for label, both in ends.items():
            for end, allowed in both.items():
                labels[label][end] = [name for name in self.spans if name in allowed]
        return dict(labels)

    def attributes(self, labels: list[str]) -> Json:
        """The attributes that any of these labels may have."""
        attributes: Json = {}
        for entry in self._sections["attributes"]:
            bearers = [name for name in self._expanded(entry.arguments.get("Arg", ["<ANY>"])) if name in labels]
            if bearers:
                attribute = attributes.setdefault(entry.name, {"values": [], "labels": []})
                attribute["values"] = list(dict.fromkeys(attribute["values"] + entry.arguments.get("Value", [SET])))
                attribute["labels"] = list(dict.fromkeys(attribute["labels"] + bearers))
        return attributes


def conf_schema(file: Path, *, name: str, of_relations: bool, encoding: str, is_reversed: bool = False) -> TaskSchema:
    """The schema that an annotation.conf declares.

    Args:
        file: the configuration.
        name: the schema's.
        of_relations: make it one of the relations and the events' roles, and not of the entities and events.
        encoding: of the file.
        is_reversed: whether its rules on overlaps name the outer span first, which is not brat's way.
    """
    configuration = _Configuration(file, encoding, is_reversed=is_reversed)
    spans = configuration.span_labels()
    edges = configuration.edge_labels() if of_relations else {}
    if not (edges if of_relations else spans):
        raise InputError(f"{file}: declares no {'relations' if of_relations else 'entities'}")
    # brat lets any relations join the same two spans, whether or not two spans may stand on the same words.
    constraints = {"discontinuous": True, "multi_label": of_relations or configuration.has_label_sets}
    settings = {
        "name": name,
        "kind": "edge" if of_relations else "vertex",
        "labels": edges or spans,
        "span_labels": spans if of_relations else {},
        "attributes": configuration.attributes([*edges, *spans]),
        "constraints": constraints | ({"nesting": False, "overlapping": False} if spans else {}),
        "forbidden": [_ON_THE_SAME_WORDS] if of_relations and not configuration.has_label_sets else [],
    }
    return parse_schema(settings, file)


def declares_relations(file: Path, encoding: str) -> bool:
    """Whether the file has a relation, or an event with a role."""
    return bool(_Configuration(file, encoding).edge_labels())


def _choices(labels: Iterable[str]) -> str:
    """No labels stand for all."""
    return "|".join(map(escaped, labels)) or "<ENTITY>"


def _overlap_line(outer: Iterable[str], inner: Iterable[str], ways: str) -> str:
    return f"<OVERLAP>\t{_INNER}:{_choices(inner)}, {_OUTER}:{_choices(outer)}, <OVL-TYPE>:{ways}"


def _overlap_lines(schema: TaskSchema, entities: Sequence[str]) -> Iterator[str]:
    labelled = [name for name in entities if name in schema.labels_of_spans]
    rules = schema.constraints
    if any(label.contains is not None or label.overlaps is not None for label in schema.labels_of_spans.values()):
        for name in labelled:
            others_by_way = {
                "contain": [other for other in labelled if may_contain(name, other, schema)],
                "cross": [other for other in labelled if may_overlap(name, other, schema)],
                "equal": labelled if rules.multi_label else [],
            }
            yield from (_overlap_line([name], others, way) for way, others in others_by_way.items() if others)
    else:
        allowed = {"contain": rules.nesting, "cross": rules.overlapping, "equal": rules.multi_label}
        if ways := "|".join(way for way, is_allowed in allowed.items() if is_allowed):
            yield _overlap_line([], [], ways)
    # The spans of recast's own labels may meet any other.
    if ours := [name for name in entities if name not in labelled]:
        yield _overlap_line([], ours, "<ANY>")


def _attribute_lines(schema: TaskSchema, values: Values) -> Iterator[str]:
    """brat has no free text, so an attribute without listed values offers those that were written."""
    for name, attribute in schema.attributes.items():
        offered = list(attribute.values or sorted(values[name]))
        bearers = _choices(attribute.labels) if attribute.labels else "<ANY>"
        if offered:
            yield f"{escaped(name)}\tArg:{bearers}" + ("" if offered == [SET] else f", Value:{_choices(offered)}")


def write_configuration(corpus: Corpus, folder: Path, values: Values, *, can_reject: bool) -> None:
    """annotation.conf, and the files that show labels by their own names and leave the tokens and lines as they are.

    Args:
        corpus: has the schema.
        folder: where they go.
        values: those of the attributes that the texts were written with.
        can_reject: offer a label with which a reviewer rejects a record.
    """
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
