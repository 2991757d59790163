"""A source's words as tokens, and as the annotation that an example brings."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recast.annotation.given import Given, Layer
from recast.annotation.sentence import Phrase, Role
from recast.annotation.spans import Span

Rows = list[list[str]]
UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ"}
    | {"SYM", "VERB", "X"}
)


class Tokens(NamedTuple):
    """A sentence's tokens, and for each of its words the span of tokens on which it stands."""

    tokens: list[str]
    spans: list[Span]

    def phrases(self, on_words: Iterable[Phrase] | None) -> list[Phrase] | None:
        """Convert phrases that count words into phrases that count tokens."""
        if on_words is None:
            return None
        moved = (Phrase(self.spans[start][0], self.spans[end - 1][1], label) for start, end, label in on_words)
        return sorted(set(moved))

    def add(self, form: str, words: int = 1) -> None:
        """Add the tokens of a form that stands for so many words."""
        start = len(self.tokens)
        self.tokens.extend(form.split() or ["_"])
        self.spans.extend([(start, len(self.tokens))] * words)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def tokens_of(rows: Rows) -> Tokens:
    """The tokens of a sentence of CoNLL-U.

    A contraction is split if its parts spell it, as "do" and "n't" do. Any other stays whole.
    """
    found = Tokens([], [])
    forms = [row[1] for row in rows if row[0].isdigit()]
    contractions = {}
    for row in rows:
        if "-" in row[0]:
            first, _, last = row[0].partition("-")
            contractions[int(first) - 1] = row[1], int(last)
    while len(found.spans) < len(forms):
        word = len(found.spans)
        whole, end = contractions.get(word, ("_", word))
        parts = forms[word:end]
        if parts and whole != "_" and _without_spaces(whole) != _without_spaces("".join(parts)):
            found.add(whole, len(parts))
        else:
            found.add(forms[word])
    return found


def given_words(
    forms: Sequence[str],
    tags: Sequence[str] | None = None,
    *,
    universal_tags: Sequence[str] | None = None,
    names: list[Phrase] | None = None,
    constituents: list[Phrase] | None = None,
    mentions: list[Phrase] | None = None,
    roles: list[Role] | None = None,
    tree: str | None = None,
    unread: tuple[Layer, ...] = (),
) -> Given:
    """The annotation of a sentence that has no dependency tree. None stands for a layer that the source lacks.

    Args:
        forms: its words.
        tags, universal_tags: the part of speech of each, in the corpus's own tags and in those of UD.
        names, constituents, mentions, roles: these count its words.
        tree: its bracketed tree.
        unread: the layer of each phrase that no span can hold.
    """
    blank = ["_"] * len(forms)
    rows = [
        [str(number), " ".join(form.split()) or "_", "_", upos, xpos]
        for number, (form, upos, xpos) in enumerate(zip(forms, universal_tags or blank, tags or blank), 1)
    ]
    found = tokens_of(rows)
    present: dict[Layer, object] = {
        "tags": tags or universal_tags,
        "names": names,
        "constituents": constituents,
        "mentions": mentions,
    }
    return Given(
        text=" ".join(found.tokens),
        columns="\n".join(map("\t".join, rows)),
        layers=tuple(layer for layer, content in present.items() if content is not None),
        names=found.phrases(names),
        constituents=found.phrases(constituents),
        mentions=found.phrases(mentions),
        roles=roles,
        tree=tree,
        unread=unread,
    )
