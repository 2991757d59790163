"""WebAnno TSV 3, which WebAnno and INCEpTION export: a row for each token, and columns for each layer."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count, pairwise, zip_longest
from pathlib import Path

from recast.annotation.spans import Span
from recast.core.errors import InputError
from recast.formats.common.input_file import InputFile
from recast.formats.common.tools.offsets import from_utf16
from recast.formats.common.tools.texts import Log, ToolRelation, ToolSpan, ToolText
from recast.formats.webanno.header import (
    CHAINS,
    FIRST_LINE,
    RELATIONS,
    SPANS,
    LayerColumns,
    layer_columns,
    pieces,
    unescaped,
    value_and_id,
)

_ROW = re.compile(r"(\d+-\d+(?:\.\d+)?)\t(\d+)-(\d+)\t([^\t]*)(?:\t(.*))?", re.DOTALL)
# As in 2-1[4_7]: a token, the number of the annotation there, and for a relation that of the annotation here.
_POINTER = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:-\d+)?(?:\[(\d+)(?:_(\d+))?\])?")
_ON_TOKENS = ("POS", "Token")  # Dependencies join tokens, whether or not those have a tag.
_ANY_LAYER = "Annotation"
_PROJECT_FOLDERS = ("annotation", "curation")


@dataclass(frozen=True)
class _Row:
    """A token, or a part of one. `stretch` counts characters of the text that the reader puts together."""

    line: int
    address: str
    stretch: Span
    cells: list[str]


class _Tokens:
    """Reads the header and the rows, and joins the tokens into a text."""

    def __init__(self, text: ToolText, log: Log) -> None:
        self._text = text
        self._log = log
        self.layers: list[LayerColumns] = []
        self.rows: list[_Row] = []
        self.words: list[str] = []
        self.stretches: list[Span] = []
        self.sentences: dict[int, int] = {}
        self._columns = count()
        self._width: int | None = None
        self._sentence_lines: list[str] = []
        self._sentence_line = 0
        self._sentence_offset: int | None = None
        self._token_offset = 0

    def take(self, number: int, line: str) -> None:
        """Take in one line that is not blank."""
        if line.startswith("#Text="):
            if self._sentence_offset is not None or not self._sentence_lines:
                self._sentence_lines = []
                self._sentence_line = number
                self._sentence_offset = None
            self._sentence_lines.append(unescaped(line.removeprefix("#Text=")))
        elif line.startswith((f"#{SPANS}=", f"#{CHAINS}=", f"#{RELATIONS}=")):
            self.layers.append(layer_columns(line, self._columns))
        elif not line.startswith("#"):
            with self._log.reading("the row", self._text.file, number):
                self._take_row(number, line)

    def _take_row(self, number: int, line: str) -> None:
        match = _ROW.fullmatch(line)
        if not match:
            raise ValueError("expected a token's number, its offsets and the token, with tabs between them")
        address, start, end, word, rest = match.groups()
        if "." in address:
            stretch = self._part_of_token(int(start), int(end))
        else:
            stretch = self._add_token(number, unescaped(word), int(start), int(end))
        if self._width is None:
            self._width = next(self._columns)
        cells = [cell.strip() for cell in (rest or "").rstrip().split("\t") if rest]
        if len(cells) != self._width:
            raise ValueError(f"it has {len(cells)} columns after the token, and the header declares {self._width}")
        self.rows.append(_Row(number, address, stretch, cells))

    def _add_token(self, number: int, word: str, start: int, end: int) -> Span:
        first = self.stretches[-1][1] + 1 if self.stretches else 0
        if self._sentence_offset is None:
            self._sentence_offset = start
            self.sentences[first] = self._sentence_line
        self._check_offsets(number, word, start - self._sentence_offset, end - self._sentence_offset)
        self._token_offset = start
        self.words.append(word)
        self.stretches.append((first, first + len(word)))
        return self.stretches[-1]

    def _check_offsets(self, number: int, word: str, start: int, end: int) -> None:
        """The format counts in UTF-16, but scripts that write it often count characters."""
        sentence = "\n".join(self._sentence_lines)
        if not sentence or sentence[start:end] == word:
            return
        convert = from_utf16(sentence)
        found = sentence[convert(start) : convert(end)]
        if found != word:
            message = f"the token is {word!r}, but its offsets give {found[:60]!r} in the sentence's text"
            self._log.fault("annotation-text", self._text.file, number, message)

    def _part_of_token(self, start: int, end: int) -> Span:
        if start == end:  # A span without width may stand anywhere, also before the first token.
            place = self.stretches[-1][1] if self.stretches else 0
            return place, place
        if not self.words:
            raise ValueError("a part of a token must follow that token")
        word = self.words[-1]
        convert = from_utf16(word)
        first = convert(start - self._token_offset)
        last = convert(end - self._token_offset)
        if not 0 <= first <= last <= len(word):
            raise ValueError(f"its offsets lie outside the token {word!r}")
        return self.stretches[-1][0] + first, self.stretches[-1][0] + last


class _Annotations:
    """Reads the cells of the rows into a text's spans and relations."""

    def __init__(self, text: ToolText, rows: list[_Row], log: Log) -> None:
        self._text = text
        self._rows = rows
        self._log = log
        self._row_at = {row.address: row for row in rows}
        # For each layer and token, the spans on it in the order of the cell, each with its number if it has one.
        self._stacks: dict[tuple[str, str], list[tuple[str | None, ToolSpan]]] = defaultdict(list)
        self._numbered: dict[tuple[str, str], ToolSpan] = {}
        self._bare: dict[str, ToolSpan] = {}

    def _span_on(self, row: _Row, layer: str, number: str | None) -> ToolSpan:
        """A new span, or the one with this number made longer."""
        span = self._numbered.get((layer, number)) if number else None
        if span:
            start, end = span.stretches[0] if span.has_width else row.stretch
            span.stretches = [(min(start, row.stretch[0]), max(end, row.stretch[1]))]
        else:
            span = ToolSpan(layer=layer, label=None, line=row.line, stretches=[row.stretch])
            self._text.spans.append(span)
        if number:
            self._numbered[layer, number] = span
        self._stacks[layer, row.address].append((number, span))
        return span

    def read_spans(self, layer: LayerColumns) -> None:
        """The values of one annotation share a number, or else a place in their cells."""
        columns = layer.features or {"": layer.slots[0].column}
        for row in self._rows:
            spans: dict[str | int, ToolSpan] = {}
            for feature, column in columns.items():
                for place, piece in enumerate(pieces(row.cells[column])):
                    value, number = value_and_id(piece)
                    if (number or place) not in spans:
                        spans[number or place] = self._span_on(row, layer.name, number)
                    if feature and value is not None:
                        self._set(spans[number or place], feature, value, row)

    def _set(self, span: ToolSpan, feature: str, value: str, row: _Row) -> None:
        earlier = span.attributes.setdefault(feature, value)
        if earlier != value:
            message = (
                f"{feature} is {value!r} here, but {earlier!r} where the same annotation starts, on line {span.line}"
            )
            self._log.fault("label-conflict", self._text.file, row.line, message)

    def read_chains(self, layer: LayerColumns) -> None:
        """Each link is a span, and has a relation to the next link of its chain."""
        kind_column = layer.features["referenceType"]
        link_column = layer.features["referenceRelation"]
        chains: dict[str, dict[int, tuple[ToolSpan, str | None]]] = defaultdict(dict)
        for row in self._rows:
            with self._log.reading("the link of a chain", self._text.file, row.line):
                for kind, link in zip(pieces(row.cells[kind_column]), pieces(row.cells[link_column]), strict=True):
                    relation, _, number = link.rpartition("->")
                    chain_id, _, place = number.partition("-")
                    position = int(place)
                    span = self._span_on(row, layer.name, number)
                    span.label = value_and_id(kind)[0] or layer.name
                    chains[chain_id][position] = (span, value_and_id(relation)[0])
        for links in chains.values():
            for (source, label), (target, _) in pairwise(links[position] for position in sorted(links)):
                self._add_relation(f"{layer.name}-chain", source.line, source, target).label = label or "chain"

    def _add_relation(self, layer: str, line: int, source: ToolSpan, target: ToolSpan) -> ToolRelation:
        relation = ToolRelation(layer=layer, label=None, line=line, source=source, target=target)
        self._text.relations.append(relation)
        return relation

    def _find(self, layer: str, address: str, number: str | None, line: int) -> ToolSpan | None:
        """The span that a relation or a slot points to. The number 0 stands for none."""
        names = {name for name, _ in self._stacks} if layer == _ANY_LAYER else {layer}
        stack = list(chain.from_iterable(self._stacks.get((name, address), ()) for name in sorted(names)))
        wanted = None if number == "0" else number
        for its_number, span in stack:
            if its_number == wanted or (wanted is None and len(stack) == 1):
                return span
        if layer in _ON_TOKENS and address in self._row_at:
            row = self._row_at[address]
            return self._bare.setdefault(
                address, ToolSpan(layer=layer, label=None, line=row.line, stretches=[row.stretch])
            )
        what = f"{layer} [{wanted}]" if wanted else f"single {layer}"
        self._log.fault("annotation-reference", self._text.file, line, f"there is no {what} on token {address}")
        return None

    def read_relations(self, layer: LayerColumns) -> None:
        """A relation stands in the row of the span at which it ends."""
        for row in self._rows:
            with self._log.reading("the relation", self._text.file, row.line):
                for place, pointer in enumerate(pieces(row.cells[layer.source_column])):
                    address, source_number, target_number = _pointed_at(pointer)
                    source = self._find(layer.base, address, source_number, row.line)
                    target = self._find(layer.base, row.address, target_number, row.line)
                    if source and target:
                        self._add_relation(layer.name, row.line, source, target).attributes = _values(layer, row, place)

    def read_slots(self, layer: LayerColumns) -> None:
        """Each filled slot is a relation, labelled by its role. A span repeats its slots in each of its rows."""
        for slot in layer.slots:
            for row in self._rows:
                hosts = [span for _, span in self._stacks.get((layer.name, row.address), ())]
                for host, roles, fillers in zip(
                    hosts, pieces(row.cells[slot.column]), pieces(row.cells[slot.column + 1])
                ):
                    if host.line == row.line and value_and_id(fillers)[0] is not None:
                        with self._log.reading("the slot", self._text.file, row.line):
                            self._fill(host, slot.name, slot.filler_layer, roles, fillers)

    def _fill(self, host: ToolSpan, name: str, filler_layer: str, roles: str, fillers: str) -> None:
        for pointer, role in zip_longest(pieces(fillers, ";"), pieces(roles, ";"), fillvalue="*"):
            address, number, _ = _pointed_at(pointer)
            filler = self._find(filler_layer, address, number, host.line)
            if filler:
                self._add_relation(name, host.line, host, filler).label = value_and_id(role)[0]


def _pointed_at(pointer: str) -> tuple[str, str | None, str | None]:
    match = _POINTER.fullmatch(pointer)
    if not match:
        raise ValueError(f"{pointer!r} is not a token's number, such as 2-1 or 2-1[4_7]")
    return match[1], match[2], match[3]


def _values(layer: LayerColumns, row: _Row, place: int) -> dict[str, str]:
    """The features that are set for one of the relations that are stacked in a row."""
    stacked = {feature: pieces(row.cells[column])[place : place + 1] for feature, column in layer.features.items()}
    values = {feature: value_and_id(found[0])[0] for feature, found in stacked.items() if found}
    return {feature: value for feature, value in values.items() if value is not None}


def _named(file: Path) -> ToolText:
    """A project's export has annotation/DOCUMENT/ANNOTATOR.tsv and curation/DOCUMENT/CURATION_USER.tsv."""
    folder = file.absolute().parent
    if folder.parent.name in _PROJECT_FOLDERS and (folder.suffix or (folder.parent.parent / "source").is_dir()):
        is_curated = folder.parent.name == "curation"
        return ToolText(name=folder.stem, text="", file=file, annotator=file.stem, is_curated=is_curated)
    return ToolText(name=file.stem, text="", file=file)


def read_text(file: InputFile, log: Log) -> ToolText:
    """The text of one file. It is the tokens with single spaces between them."""
    lines = [(number, line.rstrip("\n")) for number, line in enumerate(file.lines(), 1) if line.strip()]
    if not lines or not lines[0][1].startswith(FIRST_LINE):
        raise InputError(f"{file.path}: does not start with {FIRST_LINE}; export it as WebAnno TSV 3")
    text = _named(file.path)
    tokens = _Tokens(text, log)
    for number, line in lines:
        tokens.take(number, line)
    text.is_document = True
    text.text = " ".join(tokens.words)
    text.tokens = tokens.stretches
    text.sentences = tokens.sentences
    text.features = {layer.name: list(layer.features) for layer in tokens.layers if layer.kind != CHAINS}
    if not any(layer.kind != SPANS or layer.slots for layer in tokens.layers):
        text.lacks += ("relations",)
    if not any(len(features) > 1 for features in text.features.values()):
        text.lacks += ("attributes",)
    annotations = _Annotations(text, tokens.rows, log)
    for layer in tokens.layers:
        if layer.kind == SPANS:
            annotations.read_spans(layer)
        elif layer.kind == CHAINS:
            with log.reading(f"the header of {layer.name}", file.path, 0):
                annotations.read_chains(layer)
    for layer in tokens.layers:
        if layer.kind == RELATIONS:
            annotations.read_relations(layer)
        annotations.read_slots(layer)
    return text
