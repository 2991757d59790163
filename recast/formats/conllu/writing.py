"""Writing CoNLL-U: a tree for each sentence, with the dataset's labels in the columns that the format has for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote

from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.errors import MAX_SENTENCE_WORDS
from recast.formats.common.corpus import Corpus
from recast.storage.files import whole_file

_RECORDS_A_BATCH = 256
_EMPTY = "_"
_NO_SENSE = "XX"  # PropBank's own name for a sense that is not known


@dataclass
class _Line:
    """One word. `head` counts from 1 in its sentence, and is 0 for a root."""

    form: str
    lemma: str = _EMPTY
    upos: str = _EMPTY
    xpos: str = _EMPTY
    feats: dict[str, str] = field(default_factory=dict)
    head: int | None = None
    deprel: str = _EMPTY
    marks: list[str] = field(default_factory=list)
    further: list[str] = field(default_factory=list)

    def text(self, number: int) -> str:
        """As a line of the file."""
        feats = "|".join(f"{name}={self.feats[name]}" for name in sorted(self.feats, key=str.lower))
        head = _EMPTY if self.head is None else str(self.head)
        misc = f"Recast={','.join(self.marks)}" if self.marks else ""
        cells = [self.form, self.lemma, self.upos, self.xpos, feats, head, self.deprel, "", misc, *self.further]
        return "\t".join([str(number), *(cell or _EMPTY for cell in cells)])


def _lines(tokens: Sequence[str], parse: Sentence | None) -> list[_Line]:
    if parse is None or parse.tokens != list(tokens):
        return [_Line(token) for token in tokens]
    return [
        _Line(word.form, word.lemma, word.upos, word.xpos, dict(word.feats), word.head + 1, word.deprel)
        for word in parse
    ]


def _set_tree(lines: list[_Line], edges: Sequence[Target]) -> None:
    """From edges that lead from a word to its head. A word that has dependents and no head is a root."""
    for line in lines:
        line.head = None
        line.deprel = _EMPTY
    for edge in edges:
        dependent, head = edge.spans
        lines[dependent[0]].head = head[0] + 1
        lines[dependent[0]].deprel = edge.label
        for start, end in edge.spans:  # A word with a space in it is several tokens.
            for line in lines[start + 1 : end]:
                line.head = start + 1
                line.deprel = "goeswith"
    for root in {edge.spans[1][0] for edge in edges} or {0}:
        if lines[root].head is None:
            lines[root].head = 0
            lines[root].deprel = "root"


def _set_roles(lines: list[_Line], roles: Sequence[Target]) -> None:
    """As Universal Propositions 1 does: a column of rolesets, and then a column for each predicate."""
    by_predicate: dict[int, list[Target]] = defaultdict(list)
    for role in sorted(roles, key=lambda role: role.spans):
        by_predicate[role.span1[0]].append(role)
    for line in lines:
        line.further = [_EMPTY]
    for predicate, its_roles in by_predicate.items():
        line = lines[predicate]
        unknown = f"{line.form.lower() if line.lemma == _EMPTY else line.lemma}.{_NO_SENSE}"
        line.further[0] = str(its_roles[0].roleset or unknown)
        labels: dict[int, list[str]] = defaultdict(list)
        for role in its_roles:
            labels[role.spans[1][0]].append(role.label)
        for index, line in enumerate(lines):
            line.further.append("|".join(labels[index] or ["V" if index == predicate else _EMPTY]))


def _set_tags(lines: list[_Line], targets: Sequence[Target], column: str) -> None:
    for line in lines:
        setattr(line, column, _EMPTY)
    for target in targets:
        for line in lines[slice(*target.span1)]:
            setattr(line, column, target.label)


def _mark(target: Target) -> str:
    """As in PER:3-4 or agent:2-2>5-6. The numbers count the whole record's words from 1, and include the last."""
    spans = ">".join(f"{start + 1}-{end}" for start, end in target.spans)
    return f"{quote(target.label, safe='')}:{spans}"


def _column_of(corpus: Corpus) -> str:
    """The column that holds the corpus's labels."""
    schema = corpus.schema
    if schema.kind == "edge" and schema.constraints.max_width == 1 and all("ARG" in name for name in schema.labels):
        return "roles"
    if corpus.whole_layer == "dependencies":
        return "HEAD and DEPREL"
    return (corpus.whole_layer or "misc").upper()


class _Writer:
    """Turns records into blocks of lines, one for each side of a pair."""

    def __init__(self, corpus: Corpus) -> None:
        self._column = _column_of(corpus)
        self._parser = corpus.load_parser() if corpus.load_parser else None
        place = "the columns after MISC" if self._column == "roles" else self._column
        self._credit = f"# labels = {corpus.schema.name}, in {place}"
        if self._parser:
            self._credit += f"\n# other_columns = automatic, by {self._parser.name}"

    def _parses(self, records: Sequence[Record]) -> dict[str, Sentence]:
        sides = chain.from_iterable(record.sides for record in records)
        texts = list(dict.fromkeys(" ".join(side) for side in sides if len(side) <= MAX_SENTENCE_WORDS))
        return dict(zip(texts, self._parser.parse(texts))) if self._parser else {}

    def _label(self, lines: list[_Line], record: Record, side: Span) -> None:
        start, end = side
        here = [target for target in record.targets if start <= target.span1[0] < end]
        if self._column == "MISC":
            for target in here:
                lines[target.span1[0] - start].marks.append(_mark(target))
            return
        # An edge between the sides of a pair has no place in a sentence's columns.
        within = []
        for target in here:
            if all(start <= first and last <= end for first, last in target.spans):
                within.append(target.shifted(-start))
            else:
                lines[target.span1[0] - start].marks.append(_mark(target))
        if self._column == "roles":
            _set_roles(lines, within)
        elif self._column == "HEAD and DEPREL":
            _set_tree(lines, within)
        else:
            _set_tags(lines, within, self._column.lower())

    def blocks(self, records: Sequence[Record]) -> Iterator[str]:
        """The text of each sentence, with the blank line that ends it."""
        parses = self._parses(records)
        for record in records:
            start = 0
            suffixes = ["-premise", "-hypothesis"] if record.boundary else [""]
            for tokens, suffix in zip(record.sides, suffixes):
                text = " ".join(tokens)
                lines = _lines(tokens, parses.get(text))
                self._label(lines, record, (start, start + len(tokens)))
                start += len(tokens)
                comments = [f"# sent_id = {'_'.join(record.id.split())}{suffix}", f"# text = {text}", self._credit]
                yield "\n".join([*comments, *(line.text(number) for number, line in enumerate(lines, 1))]) + "\n\n"


def write_splits(corpus: Corpus, folder: Path) -> dict[str, str]:
    """A file for each split."""
    writer = _Writer(corpus)
    files = {split: f"data/{split}.conllu" for split in corpus.splits}
    for split, name in files.items():
        records = corpus.records(split)
        with whole_file(folder / name) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
            for first in records:
                stream.writelines(writer.blocks([first, *islice(records, _RECORDS_A_BATCH - 1)]))
    return files
