"""From the versions of a text to records: one for each passage and annotator, each target with its place in a file."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from recast.annotation.records import END_SPANS, UNKNOWN, Record
from recast.annotation.spans import Parts, Span
from recast.annotation.targets import Target
from recast.annotation.unknown import Unknown
from recast.core.errors import InputError
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.evaluation.matching import differences
from recast.formats.common.tools.texts import Annotation, Log, ToolRelation, ToolSpan, ToolText, place_name
from recast.schemas.marks import Breach, Where
from recast.schemas.mistakes import is_label_name
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools import cutting
from recast.sources.tools.cutting import Tokens
from recast.sources.tools.layers import Choice


@dataclass
class Version:
    """One annotator's record of a passage, and the annotation behind each of its targets and spans."""

    text: ToolText
    record: Record
    line: int
    annotations: dict[Where, Annotation] = field(default_factory=dict)

    def line_of(self, breach: Breach) -> int:
        """The line of the tool's file at which a rule is broken."""
        annotation = self.annotations.get(breach.where) if breach.where else None
        return annotation.attribute_lines.get(breach.attribute, annotation.line) if annotation else self.line


@dataclass(frozen=True)
class Passage:
    """A stretch of a text, as each of its annotators left it."""

    versions: list[Version]
    split: str | None

    @property
    def annotators(self) -> list[Version]:
        """The versions that were made separately: all but an agreed one."""
        return [version for version in self.versions if not version.text.is_curated]

    @property
    def chosen(self) -> Version:
        """The agreed version, or else the finished one that differs least from the others, or else the first."""
        curated = [version for version in self.versions if version.text.is_curated]
        if curated or len(self.versions) == 1:
            return (curated or self.versions)[-1]
        records = [version.record for version in self.versions]

        def distance(version: Version) -> tuple[bool, int]:
            return version.record.is_unfinished, sum(differences(version.record, other) for other in records)

        return min(self.versions, key=distance)


@dataclass(frozen=True)
class _Placed:
    """An annotation with its label, and with the tokens of each of its spans, counted in the whole text."""

    annotation: Annotation
    label: str
    attributes: dict[str, str]
    parts: tuple[Parts, ...]

    @property
    def extent(self) -> Span:
        """From its first token to its last."""
        return min(parts[0][0] for parts in self.parts), max(parts[-1][1] for parts in self.parts)

    def target(self, first: int) -> Target:
        """In the passage that starts at the token `first`."""
        shifted = [tuple((start - first, end - first) for start, end in parts) for parts in self.parts]
        return Target.on_parts(shifted, self.label, self.attributes)


def _ends(annotation: Annotation) -> list[ToolSpan]:
    if isinstance(annotation, ToolRelation):
        return [annotation.source, annotation.target]
    assert isinstance(annotation, ToolSpan)
    return [annotation]


@dataclass(frozen=True)
class Cutter:
    """Makes the passages of texts.

    Attributes:
        schema: gives the earlier names of labels, and says whether the spans that edges join are kept.
        background: where the schema wants a label on every token, that of the tokens that nobody marked.
        is_complete: whether even an unfinished record has been labelled in full, as by a reviewer.
    """

    choice: Choice
    log: Log
    schema: TaskSchema | None = None
    background: str | None = None
    is_english: bool = True
    is_complete: bool = False

    def _annotations(self, text: ToolText) -> list[Annotation]:
        spans = self.choice.spans(text)
        if self.choice.of_relations and self.schema and not self.schema.span_labels:
            what = "label of a span left out, since the schema has no span_labels"
            self.log.note(what, text.file, text.line, len(spans))
            spans = []
        return [*spans, *self.choice.relations(text)]

    def _tokens(self, first: ToolText, annotations: dict[ToolText, list[Annotation]]) -> Tokens:
        """A token is divided where a span ends inside it, unless it is a record's, which must stay as it is."""
        if first.known:
            cuts: set[int] = set()
        elif first.tokens:
            cuts = {edge for token in first.tokens for edge in token}
        else:
            cuts = cutting.token_starts(first.text, is_english=self.is_english)
        tokens = Tokens(first.text, cuts)
        what = "span widened to whole tokens" if first.known else "token divided where a span ends inside it"
        inner: set[int] = set()
        for text, listed in annotations.items():
            for span in dict.fromkeys(end for annotation in listed for end in _ends(annotation)):
                edges = {edge for stretch in span.stretches for edge in stretch if tokens.is_inside(edge)}
                self.log.note(what, text.file, span.line, bool(edges) if first.known else len(edges - inner))
                inner |= edges
        return tokens if first.known or not inner else Tokens(first.text, cuts | inner)

    def _placed(self, text: ToolText, annotation: Annotation, tokens: Tokens) -> _Placed | None:
        label, attributes = self.choice.label_and_attributes(annotation)
        label = (label or "").strip()
        parts = tuple(tokens.parts(end.stretches) for end in _ends(annotation))
        if not all(parts):
            self.log.fault("span-empty", text.file, annotation.line, "the span covers no word")
            return None
        if not is_label_name(label):
            words = " ".join(tokens.words[slice(*parts[0][0])])[:60]
            self.log.fault(
                "annotation-unlabelled", text.file, annotation.line, f"the annotation on “{words}” has no label"
            )
            return None
        if self.schema and label in self.schema.renamed:
            self.log.fault(
                "label-renamed", text.file, annotation.line, f"{label!r} is now {self.schema.renamed[label]!r}"
            )
            label = self.schema.renamed[label]
        return _Placed(annotation, label, attributes, parts)

    def _bounds(self, text: ToolText, tokens: Tokens, extents: list[Span]) -> list[Span]:
        length = len(tokens.words)
        if text.known:
            ends = list(accumulate(known["length"] for known in text.known))
            if ends[-1] != length:
                raise InputError(f"{text.file}: its text has {length} tokens, but recast wrote {ends[-1]}; restore it")
            return list(pairwise([0, *ends]))
        if text.sentences:
            return cutting.passages(length, map(tokens.first_from, text.sentences), extents, least=1)
        if length <= cutting.MAX_WHOLE_TOKENS:
            return [(0, length)]
        return cutting.passages(length, cutting.sentence_starts(tokens), extents, least=cutting.MIN_PASSAGE_TOKENS)

    def _by_passage(self, text: ToolText, placed: list[_Placed], bounds: list[Span]) -> list[list[_Placed]]:
        starts = [start for start, _ in bounds]
        shares: list[list[_Placed]] = [[] for _ in bounds]
        for one in placed:
            number = bisect_right(starts, one.extent[0]) - 1
            if one.extent[1] > bounds[number][1]:
                self.log.fault("span-range", text.file, one.annotation.line, "it reaches from one record into the next")
            else:
                shares[number].append(one)
        return shares

    def _targets(self, one: _Placed, first: int) -> list[Target]:
        """Where each token has a label of its own, a span gives its label to each."""
        target = one.target(first)
        rules = self.schema.constraints if self.schema else None
        if not (rules and rules.every_token and rules.max_width == 1):
            return [target]
        indices = (index for start, end in target.parts[0] for index in range(start, end))
        return [Target.on_parts([((index, index + 1),)], one.label, one.attributes) for index in indices]

    def _fill(self, version: Version, placed: list[_Placed], first: int) -> None:
        """Give a version's record its targets, in the order of the tool's file."""
        record = version.record
        for one in sorted(placed, key=lambda one: one.annotation.line):
            if self.choice.of_relations and isinstance(one.annotation, ToolSpan):
                spans = record.info.setdefault(END_SPANS, [])
                version.annotations[Where("span", len(spans))] = one.annotation
                spans.append(one.target(first).to_json())
                continue
            for target in self._targets(one, first):
                version.annotations[Where("target", len(record.targets))] = one.annotation
                record.targets.append(target)
        if record.is_unfinished:
            record.info[UNKNOWN] = Unknown(rest=True).to_json()
        if self.background and (self.is_complete or not record.unknown):
            covered = {index for target in record.targets for index in range(*target.span1)}
            unmarked = (index for index in range(len(record.tokens)) if index not in covered)
            record.targets += [Target((index, index + 1), self.background) for index in unmarked]

    def passages(self, texts: Sequence[ToolText], split: str | None) -> Iterator[Passage]:
        """Of the versions of one text. They are cut alike, so that they can be compared."""
        first = texts[0]
        annotations = {text: self._annotations(text) for text in texts}
        tokens = self._tokens(first, annotations)
        placed = {
            text: list(filter(None, (self._placed(text, annotation, tokens) for annotation in listed)))
            for text, listed in annotations.items()
        }
        bounds = self._bounds(first, tokens, [one.extent for listed in placed.values() for one in listed])
        shares = {text: self._by_passage(text, listed, bounds) for text, listed in placed.items()}
        document = f"document:{digest(first.text).hex()[:16]}" if len(bounds) > 1 else None
        for number, (start, end) in enumerate(bounds):
            versions = []
            for text in texts:
                line = _line(text, tokens.stretches[start][0], shares[text][number])
                name, info = _name_and_info(text, number, line, document)
                version = Version(text, Record(name, " ".join(tokens.words[start:end]), [], info), line)
                self._fill(version, shares[text][number], start)
                versions.append(version)
            yield Passage(versions, first.known[number].get("split") if first.known else split)


def _line(text: ToolText, character: int, placed: list[_Placed]) -> int:
    """The line that stands for a whole passage: its sentence's, its item's, or its first annotation's."""
    if text.sentences and character in text.sentences:
        return text.sentences[character]
    return text.line or min((one.annotation.line for one in placed), default=0)


def _name_and_info(text: ToolText, number: int, line: int, document: str | None) -> tuple[str, Json]:
    """Of the record for a text's passage. `document` is the key that keeps several passages in one split."""
    if text.known:
        known = text.known[number]
        info = dict(known.get("info", {}))
        flags = list(dict.fromkeys([*info.get("flags", ()), *text.flags]))
        return str(known["id"]), info | ({"flags": flags} if flags else {})
    info = {"source": place_name(text.file.name, line), "fields": text.fields, "flags": list(text.flags)}
    if document:
        info |= {"document": text.name, "shares": [document]}
    return f"{text.name}-{number + 1}" if document else text.name, {key: value for key, value in info.items() if value}
