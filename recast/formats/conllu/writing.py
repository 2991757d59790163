"""Writing CoNLL-U, with the dataset's labels in the columns that the format has for them, and any others in MISC.

Without trees in Universal Dependencies it is CoNLL-U Plus, which names the columns that it has.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from recast.annotation.given import UNANNOTATED
from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.annotation.spans import Parts, Span
from recast.annotation.targets import Target
from recast.core.errors import MAX_SENTENCE_WORDS
from recast.core.text import listed_counts
from recast.formats.common.corpus import Corpus
from recast.formats.common.words import UNIVERSAL_TAGS
from recast.formats.conllu.lines import (
    EMPTY,
    Line,
    attach,
    complete,
    is_universal_feature,
    is_universal_relation,
    lines_of,
)
from recast.formats.conllu.names import MARKS_KEY
from recast.formats.conllu.reading import PLACEHOLDER_KEY, ROLE_KEYS, UD_COLUMNS
from recast.storage.files import whole_file

logger = logging.getLogger(__name__)

_RECORDS_A_BATCH = 256
# The places that can hold a dataset's labels.
_TREE = "HEAD DEPREL"
_ROLES = f"MISC, as {' '.join(ROLE_KEYS.values())}"
_PLACE_OF_LAYER = {"dependencies": _TREE, "upos": "UPOS", "xpos": "XPOS", "features": "FEATS"}


def _numbers(parts: Parts, start: int = 0) -> str:
    """As in 3-4, or 1-1+3-3. They count the words from 1 at `start`, and include the last."""
    return "+".join(f"{first + 1 - start}-{end - start}" for first, end in parts)


def _mark(target: Target) -> str:
    """As in PER:3-4, or agent:2-2>5-5@4-6 with the whole phrase. The numbers count the whole record's words."""
    phrase = f"@{_numbers((target.phrase,))}" if target.phrase else ""
    return f"{quote(target.label, safe='')}:{'>'.join(map(_numbers, target.parts))}{phrase}"


def _place_of(corpus: Corpus) -> str:
    """The place that holds the corpus's labels."""
    schema = corpus.schema
    are_roles = all(re.fullmatch(r"[\w-]*ARG[\w-]*", name) for name in schema.labels)
    if schema.kind == "edge" and schema.constraints.max_width == 1 and are_roles:
        return _ROLES
    place = _PLACE_OF_LAYER.get(corpus.whole_layer or "", "MISC")
    return "XPOS" if place == "UPOS" and not schema.labels.keys() <= UNIVERSAL_TAGS else place


class _Writer:
    """Turns records into blocks of lines, one for each side of a pair.

    Attributes:
        columns: the names of those that it writes.
        notes: counts what the file does not hold as the dataset does.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._place = _place_of(corpus)
        self.is_plus = not corpus.load_parser
        if self._place == _TREE:
            self.is_plus = not all(map(is_universal_relation, corpus.schema.labels))
        self._parser = corpus.load_parser() if corpus.load_parser and not self.is_plus else None
        own = ["ID", "FORM", *self._place.split(), "MISC"]
        self.columns = [name for name in UD_COLUMNS if name in own or not self.is_plus]
        self.notes: Counter[str] = Counter()
        self._credit = [f"# labels = {corpus.schema.name}, in {self._place}"]
        if self._parser:
            self._credit.append(f"# other_columns = automatic, by {self._parser.name}")

    def _parses(self, records: Sequence[Record]) -> dict[str, Sentence]:
        sides = chain.from_iterable(record.sides for record in records)
        texts = list(dict.fromkeys(" ".join(side) for side in sides if len(side) <= MAX_SENTENCE_WORDS))
        return dict(zip(texts, self._parser.parse(texts))) if self._parser else {}

    def _clear(self, lines: list[Line], feature: str) -> None:
        """No guess of the parser's may stand where the dataset's labels do."""
        for line in lines:
            if self._place == _TREE:
                line.head, line.deprel = None, EMPTY
            elif self._place in ("UPOS", "XPOS"):
                setattr(line, self._place.lower(), EMPTY)
            elif self._place == "FEATS":
                line.feats.pop(feature, None)

    def _put(self, lines: list[Line], target: Target, start: int, feature: str) -> bool:
        """Put a target in its column, in a sentence that begins at `start`. Returns whether the column can hold it."""
        first, *other = (span[0] - start for span in target.spans)
        words = lines[first : target.span1[1] - start]
        if self._place == _TREE:
            return attach(lines, first, other[0], target.label)
        if self._place == _ROLES:
            misc = lines[first].misc
            misc[ROLE_KEYS["heads"]].append(f"{target.label}:{other[0] + 1}")
            if target.phrase:
                misc[ROLE_KEYS["spans"]].append(f"{target.label}:{_numbers((target.phrase,), start)}")
            if target.roleset:
                misc[ROLE_KEYS["sense"]] = [re.sub(r"[\s|,]", "_", target.roleset)]
            return True
        if self._place == "FEATS":
            fits = feature not in words[0].feats and (self.is_plus or is_universal_feature(feature, target.label))
            for line in words if fits else ():
                line.feats[feature] = target.label
            return fits
        fits = self._place != "MISC" and getattr(words[0], self._place.lower()) == EMPTY and " " not in target.label
        for line in words if fits else ():
            setattr(line, self._place.lower(), target.label)
        return fits

    def _label(self, lines: list[Line], record: Record, side: Span) -> None:
        start, end = side
        feature = str(record.info.get("feature", ""))
        self._clear(lines, feature)
        placed = []
        for target in (one for one in (*record.targets, *record.end_spans) if start <= one.span1[0] < end):
            self.notes["attributes, which are left out"] += len(target.attributes)
            # An edge between the sides of a pair has no place in a sentence's columns.
            is_within = all(start <= first and last <= end for first, last in target.spans)
            is_of_the_layer = (target.span2 is not None) == (self._place in (_TREE, _ROLES)) and not target.is_broken
            if is_within and is_of_the_layer and self._put(lines, target, start, feature):
                placed.append(target.shifted(-start))
            else:
                lines[target.span1[0] - start].misc[MARKS_KEY].append(_mark(target))
                self.notes["labels that their column cannot hold, and that are in MISC"] += self._place != "MISC"
        if self._place == _TREE:
            _finish_tree(lines, placed, {spans[0][0] - start for spans in record.unknown.targets})

    def blocks(self, records: Sequence[Record]) -> Iterator[str]:
        """The text of each sentence, with the blank line that ends it."""
        parses = self._parses(records)
        for record in records:
            start = 0
            suffixes = ["-premise", "-hypothesis"] if record.boundary else [""]
            name = re.sub(r"[\s/%]", lambda sign: quote(sign[0], safe=""), record.id)
            unknown = sorted(record.unknown.tokens(len(record.tokens)))
            for tokens, suffix in zip(record.sides, suffixes):
                text = " ".join(tokens)
                lines = lines_of(tokens, parses.get(text))
                self._label(lines, record, (start, start + len(tokens)))
                made_up = 0 if self.is_plus else complete(lines)
                if self._place == _TREE:
                    self.notes[f"words without a head, which have a stand-in marked {PLACEHOLDER_KEY}"] += made_up
                comments = [f"# sent_id = {name}{suffix}", f"# text = {text}", *self._credit]
                if here := [str(token + 1 - start) for token in unknown if 0 <= token - start < len(tokens)]:
                    comments.append(f"# {UNANNOTATED} = {','.join(here)}")
                start += len(tokens)
                words = (line.text(number, self.columns) for number, line in enumerate(lines, 1))
                yield "\n".join([*(normalize("NFC", comment) for comment in comments), *words]) + "\n\n"


def _finish_tree(lines: list[Line], edges: Sequence[Target], unknown: set[int]) -> None:
    """Join the tokens of each word with a space in it, and find the roots. `unknown` has the words that lost a head."""
    for start, end in chain.from_iterable(edge.spans for edge in edges):
        for later in range(start + 1, end):
            if attach(lines, later, start, "goeswith"):
                lines[later].misc[PLACEHOLDER_KEY].append("DEPREL")
    tops = [head for head in sorted({edge.spans[1][0] for edge in edges}) if lines[head].head is None]
    for root in [top for top in tops if top not in unknown] or tops[:1]:
        lines[root].head, lines[root].deprel = 0, "root"


def write_splits(corpus: Corpus, folder: Path) -> dict[str, str]:
    """A file for each split."""
    writer = _Writer(corpus)
    files = {split: f"data/{split}.{'conllup' if writer.is_plus else 'conllu'}" for split in corpus.splits}
    for split, name in files.items():
        records = corpus.records(split)
        with whole_file(folder / name) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
            if writer.is_plus:
                stream.write(f"# global.columns = {' '.join(writer.columns)}\n")
            for first in records:
                stream.writelines(writer.blocks([first, *islice(records, _RECORDS_A_BATCH - 1)]))
    if +writer.notes:
        logger.warning("in CoNLL-U: %s", listed_counts(+writer.notes))
    return files
