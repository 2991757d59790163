"""From the versions of a text to records: one for each passage and annotator, each target with its place in a file."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise

from recast.annotation.records import END_SPANS, UNKNOWN, Record
from recast.annotation.spans import Span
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


Placed = dict[Annotation, Target]  # each annotation as a target that counts the tokens of the whole text


def _extent(target: Target) -> Span:
    """From a target's first token to its last."""
    return min(start for start, _ in target.spans), max(end for _, end in target.spans)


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
        chosen: list[Annotation] = [*spans, *self.choice.relations(text)]
        on_words = []
        for annotation in chosen:
            if all(end.has_width for end in _ends(annotation)):
                on_words.append(annotation)
            else:
                self.log.note("annotation on a span without width left out", text.file, annotation.line)
        return on_words

    def _tokens(self, first: ToolText, annotations: dict[ToolText, list[Annotation]]) -> Tokens:
        """A token is divided where a span ends inside it, unless it is a record's, which must stay as it is."""
        if first.known:
            cuts: set[int] = set()
        elif first.tokens:
            cuts = set(chain.from_iterable(first.tokens))
        else:
            cuts = cutting.token_starts(first.text, is_english=self.is_english)
        tokens = Tokens(first.text, cuts)
        what = "span widened to whole tokens" if first.known else "token divided where a span ends inside it"
        inner: set[int] = set()
        for text, listed in annotations.items():
            for span in dict.fromkeys(chain.from_iterable(map(_ends, listed))):
                edges = set(filter(tokens.is_inside, chain(*span.stretches)))
                self.log.note(what, text.file, span.line, bool(edges) if first.known else len(edges - inner))
                inner |= edges
        return tokens if first.known or not inner else Tokens(first.text, cuts | inner)

    def _target(self, text: ToolText, annotation: Annotation, tokens: Tokens) -> Target | None:
        label, attributes = self.choice.label_and_attributes(annotation)
        label = re.sub(r"[\t\n\r\f]+", " ", label or "").strip()  # A value in WebAnno may hold these.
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
        target = Target.on_parts(parts, label, attributes)
        if annotation.normalisations:
            target.info["normalisations"] = annotation.normalisations
        return target

    def _placed(self, text: ToolText, annotations: list[Annotation], tokens: Tokens) -> Placed:
        targets = {annotation: self._target(text, annotation, tokens) for annotation in annotations}
        return {annotation: target for annotation, target in targets.items() if target}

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

    def _by_passage(self, text: ToolText, placed: Placed, bounds: list[Span]) -> list[Placed]:
        """Each passage's share of the targets, which now count its own tokens."""
        starts = [start for start, _ in bounds]
        shares: list[Placed] = [{} for _ in bounds]
        for annotation, target in placed.items():
            start, end = _extent(target)
            number = bisect_right(starts, start) - 1
            if end > bounds[number][1]:
                self.log.fault("span-range", text.file, annotation.line, "it reaches from one record into the next")
            else:
                shares[number][annotation] = target.shifted(-starts[number])
        return shares

    def _targets(self, target: Target) -> Iterator[Target]:
        """Where each token has a label of its own, a span gives its label to each."""
        if not (self.schema and self.schema.is_by_token):
            yield target
            return
        for stretch in target.parts[0]:
            for index in range(*stretch):
                yield Target((index, index + 1), target.label, attributes=target.attributes or None)

    def _fill(self, version: Version, placed: Placed) -> None:
        """Give a version's record its targets, in the order of the tool's file."""
        record = version.record
        for annotation in sorted(placed, key=lambda annotation: annotation.line):
            if self.choice.of_relations and isinstance(annotation, ToolSpan):
                spans = record.info.setdefault(END_SPANS, [])
                version.annotations[Where("span", len(spans))] = annotation
                spans.append(placed[annotation].to_json())
                continue
            for target in self._targets(placed[annotation]):
                version.annotations[Where("target", len(record.targets))] = annotation
                record.targets.append(target)
        if record.is_unfinished:
            record.info[UNKNOWN] = Unknown(rest=True).to_json()
        if self.background and (self.is_complete or not record.unknown):
            record.targets += [Target((index, index + 1), self.background) for index in record.unmarked_tokens()]

    def passages(self, texts: Sequence[ToolText], split: str | None) -> Iterator[Passage]:
        """Of the versions of one text. They are cut alike, so that they can be compared."""
        first = texts[0]
        annotations = {text: self._annotations(text) for text in texts}
        tokens = self._tokens(first, annotations)
        placed = {text: self._placed(text, annotations[text], tokens) for text in texts}
        all_targets = chain.from_iterable(targets.values() for targets in placed.values())
        bounds = self._bounds(first, tokens, list(map(_extent, all_targets)))
        shares = {text: self._by_passage(text, listed, bounds) for text, listed in placed.items()}
        document = f"document:{digest(first.text).hex()[:16]}" if len(bounds) > 1 else None
        for number, (start, end) in enumerate(bounds):
            versions = []
            for text in texts:
                line = _line(text, tokens.stretches[start][0], shares[text][number])
                name, info = _name_and_info(text, number, line, document)
                version = Version(text, Record(name, " ".join(tokens.words[start:end]), [], info), line)
                self._fill(version, shares[text][number])
                versions.append(version)
            yield Passage(versions, first.known[number].get("split") if first.known else split)


def _line(text: ToolText, character: int, placed: Placed) -> int:
    """The line that stands for a whole passage: its sentence's, its item's, or its first annotation's."""
    if text.sentences and character in text.sentences:
        return text.sentences[character]
    return text.line or min((annotation.line for annotation in placed), default=0)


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
