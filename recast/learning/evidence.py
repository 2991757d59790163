"""All that the learned annotator sees of one record: its words, their tree and vectors, and the rule's answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from recast.annotation.records import Record
from recast.annotation.sentence import ROOT, Sentence
from recast.annotation.spans import Span
from recast.annotation.targets import Target


@dataclass(frozen=True, slots=True)
class Token:
    """One word of a record. `head` counts the record's tokens, and is -1 for a root. `side` is 1 in a hypothesis."""

    form: str
    lower: str
    lemma: str
    upos: str
    xpos: str
    deprel: str
    head: int
    side: int


def tokens_of(record: Record, sentences: Sequence[Sentence] | None) -> list[Token]:
    """The record's words, with the trees of its sides if there are any."""
    tokens: list[Token] = []
    for side, forms in enumerate(record.sides):
        if not sentences:
            tokens += [Token(form, form.lower(), form.lower(), "", "", "", ROOT, side) for form in forms]
            continue
        offset = len(tokens)
        for word in sentences[side]:
            head = ROOT if word.head == ROOT else word.head + offset
            tokens.append(Token(word.form, word.lower, word.lemma, word.upos, word.xpos, word.deprel, head, side))
    return tokens


@dataclass(frozen=True)
class Route:
    """The way through the tree from one word to another: the relations that it climbs, and those that it descends."""

    up: tuple[str, ...]
    down: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.up) + len(self.down)

    def __str__(self) -> str:
        return "".join([*(f"<{relation}" for relation in self.up), *(f">{relation}" for relation in self.down)])


@dataclass
class Evidence:
    """One record as the learner sees it.

    ruled: the rule's targets; none where there is no rule.
    background: the labels that mark nothing, such as "none".
    vectors: an encoder's, a row for each token.
    """

    tokens: list[Token]
    ruled: list[Target]
    has_rule: bool
    background: Collection[str]
    vectors: np.ndarray
    features: dict[object, Any] = field(default_factory=dict, repr=False)  # Kept for the next fold or round.

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def _ancestors(self) -> list[list[int]]:
        """For each word, itself and the words above it."""
        chains = []
        for index in range(len(self)):
            chain = [index]
            while self.tokens[chain[-1]].head != ROOT:
                chain.append(self.tokens[chain[-1]].head)
            chains.append(chain)
        return chains

    def route(self, start: int, end: int) -> Route | None:
        """The route from one word to another, or None if they are in different trees."""
        climbed = self._ancestors[start]
        descended = self._ancestors[end]
        if climbed[-1] != descended[-1]:
            return None
        shared = len(set(climbed) & set(descended))
        up = [self.tokens[index].deprel for index in climbed[:-shared]]
        down = [self.tokens[index].deprel for index in reversed(descended[:-shared])]
        return Route(tuple(up), tuple(down))

    def head_of(self, span: Span) -> int:
        """The span's highest word; of several, the last."""
        return min(reversed(range(*span)), key=lambda index: len(self._ancestors[index]))

    def phrase_of(self, head: int, avoiding: Span) -> Span:
        """The unbroken stretch around a word that lies below it and outside `avoiding`, without marks at its ends."""

        def belongs(index: int) -> bool:
            return 0 <= index < len(self) and head in self._ancestors[index] and index not in range(*avoiding)

        start = head
        end = head + 1
        while belongs(start - 1):
            start -= 1
        while belongs(end):
            end += 1
        while start < head and self.tokens[start].upos == "PUNCT":
            start += 1
        while end > head + 1 and self.tokens[end - 1].upos == "PUNCT":
            end -= 1
        return start, end

    @cached_property
    def cosines(self) -> np.ndarray:
        """How alike each two words' vectors are, once what all the record's words share is taken away."""
        centred = self.vectors.astype(np.float32) - self.vectors.mean(0, dtype=np.float32)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-6)
        return unit @ unit.T

    @cached_property
    def breaks_before(self) -> np.ndarray:
        """For each place in the text, the punctuation marks and the conjunctions before it, as two counts."""
        breaks = [(not any(map(str.isalnum, token.form)), token.upos in ("CCONJ", "SCONJ")) for token in self.tokens]
        return np.cumsum([(0, 0), *breaks], axis=0)
