"""A sentence's lines on their way out, and what Universal Dependencies asks of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

from recast.annotation.sentence import Sentence
from recast.formats.conllu.reading import PLACEHOLDER_KEY
from recast.storage.word_lists import word_lists

EMPTY = "_"
_UNIVERSAL_RELATIONS = word_lists(__file__)["relations"]["universal"]
_VALUE = "[A-Z0-9][A-Za-z0-9]*"
_FEATURE = re.compile(rf"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?={_VALUE}(,{_VALUE})*")


def is_universal_relation(label: str) -> bool:
    """Whether UD allows a relation, such as nsubj or nsubj:pass."""
    return bool(re.fullmatch("[a-z]+(:[a-z]+)?", label)) and label.partition(":")[0] in _UNIVERSAL_RELATIONS


def is_universal_feature(name: str, value: str) -> bool:
    """Whether a feature is spelt as UD asks, with its values in order."""
    values = value.lower().split(",")
    return bool(_FEATURE.fullmatch(f"{name}={value}")) and values == sorted(set(values))


@dataclass
class Line:
    """One word. `head` counts from 1 in its sentence, and is 0 for a root. `misc` has the values of each key."""

    form: str
    lemma: str = EMPTY
    upos: str = EMPTY
    xpos: str = EMPTY
    feats: dict[str, str] = field(default_factory=dict)
    head: int | None = None
    deprel: str = EMPTY
    misc: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def text(self, number: int, columns: Sequence[str]) -> str:
        """As a line of a file with these columns."""
        cells = {
            "ID": str(number),
            "FORM": self.form,
            "LEMMA": " ".join(self.lemma.split()),
            "UPOS": self.upos,
            "XPOS": self.xpos,
            "FEATS": "|".join(f"{name}={self.feats[name]}" for name in sorted(self.feats, key=str.lower)),
            "HEAD": "" if self.head is None else str(self.head),
            "DEPREL": self.deprel,
            "MISC": "|".join(f"{key}={','.join(values)}" for key, values in sorted(self.misc.items())),
        }
        return normalize("NFC", "\t".join(cells.get(column) or EMPTY for column in columns))


def lines_of(tokens: Sequence[str], parse: Sentence | None) -> list[Line]:
    """A line for each token, with the parser's analysis if there is one."""
    if parse is None or parse.tokens != list(tokens):
        return [Line(token) for token in tokens]
    return [
        Line(word.form, word.lemma, word.upos, word.xpos, dict(word.feats), word.head + 1, word.deprel)
        for word in parse
    ]


def attach(lines: Sequence[Line], dependent: int, head: int, relation: str) -> bool:
    """Give a word its head, unless it has one or that closes a cycle. Both count from 0. Returns whether it did."""
    above: int | None = head + 1
    while above and above != dependent + 1:
        above = lines[above - 1].head
    if above or lines[dependent].head is not None:
        return False
    lines[dependent].head = head + 1
    lines[dependent].deprel = relation
    return True


def complete(lines: Sequence[Line]) -> int:
    """Give a sentence the one root, the heads and the tags that UD asks for. Returns how many heads were made up."""
    root = next((number for number, line in enumerate(lines, 1) if line.head == 0), 1)
    made_up = 0
    for number, line in enumerate(lines, 1):
        if line.upos == EMPTY:
            line.upos = "X"
            line.misc[PLACEHOLDER_KEY].append("UPOS")
        if line.head is None or (line.head == 0 and number != root):
            line.head, line.deprel = (0, "root") if number == root else (root, "dep")
            line.misc[PLACEHOLDER_KEY].append("DEPREL")
            made_up += 1
        elif not is_universal_relation(line.deprel):
            line.deprel = "dep"
    return made_up
