"""The aligner: evidence from the words, the trees and models, and then the best links, one to a word."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from recast.annotation.sentence import Sentence, Word
from recast.annotation.spans import Span
from recast.annotators.alignment.scorer import shipped_scorer
from recast.annotators.alignment.words import is_content, spelling
from recast.parsing.learned.word_table import word_table

MAX_PHRASE_WORDS = 4
MAX_PAIR_WORDS = 400  # The cost grows with the square
SURE_COSINE = 0.5
JOINING_PROBABILITY = 0.2  # of a link with the other phrase, for a word to join the phrase beside it
_STEM_LETTERS = 5
_CLOSE_SPELLING = 0.85  # Jaro-Winkler similarity
_NEAR = 2  # words
_PHRASE_RELATIONS = ("compound", "flat", "fixed", "amod")


@dataclass(frozen=True)
class Link:
    """`heads` are the two words that correspond, and `spans` the phrases around them."""

    heads: tuple[int, int]
    spans: tuple[Span, Span]
    confidence: float


def _lead(scores: np.ndarray, axis: int) -> np.ndarray:
    """How far each score is above the best other one in its row or column."""
    padded = np.concatenate([scores, np.zeros_like(scores.take([0], axis))], axis)
    ranked = np.sort(padded, axis)
    best = ranked.take([-1], axis)
    second = ranked.take([-2], axis)
    return scores - np.where(scores == best, second, best)


def _directions(sentence: Sentence) -> np.ndarray:
    """Each word's row of the word table, at length one."""
    rows, table = word_table()
    vectors = table[[rows.get(word.lemma) or rows.get(word.lower, 0) for word in sentence]]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)


def _neighbours(sentence: Sentence) -> np.ndarray:
    """Which content words are a word's head, child or sibling, or near it."""
    heads = np.array([word.head for word in sentence])
    places = np.arange(len(sentence))
    linked = (heads[:, None] == places) | (places[:, None] == heads) | (np.abs(places[:, None] - places) <= _NEAR)
    return (linked & (places[:, None] != places) & np.array([is_content(word) for word in sentence])).astype(float)


def _children(sentence: Sentence) -> np.ndarray:
    """Which content words are a word's children."""
    heads = np.array([word.head for word in sentence])
    is_child = np.arange(len(sentence))[:, None] == heads
    return (is_child & np.array([is_content(word) for word in sentence])).astype(float)


def _greedy(scores: np.ndarray, floor: float) -> list[tuple[int, int]]:
    """The best pairs above the floor, each word once."""
    pairs = []
    rows = set()
    columns = set()
    for row, column in sorted(np.argwhere(scores > floor).tolist(), key=lambda pair: -scores[pair[0], pair[1]]):
        if row not in rows and column not in columns:
            pairs.append((row, column))
            rows.add(row)
            columns.add(column)
    return pairs


def _beside(linked: np.ndarray) -> np.ndarray:
    """How many of the two pairs that flank each pair are linked."""
    count = np.zeros(linked.shape)
    count[1:, 1:] += linked[:-1, :-1]
    count[:-1, :-1] += linked[1:, 1:]
    return count


def _widened(sentence: Sentence, span: Span, probabilities: np.ndarray, taken: Collection[int]) -> Span:
    """With near words that also correspond to the other phrase, as in "suffered a defeat" against "beaten"."""
    start, end = span
    for outer in (start - 1, end, start - 2, end + 1):
        if 0 <= outer < len(sentence) and probabilities[outer] > JOINING_PROBABILITY:
            wider = range(min(start, outer), max(end, outer + 1))
            added = [index for index in wider if not start <= index < end]
            if len(wider) <= MAX_PHRASE_WORDS and not any(n in taken or sentence[n].is_punctuation for n in added):
                start = wider.start
                end = wider.stop
    return start, end


class Alignment:
    """`cosines` is premise words by hypothesis words.

    Words that are spelt alike are linked first, and then the others.
    """

    def __init__(self, premise: Sentence, hypothesis: Sentence, cosines: np.ndarray) -> None:
        self.sides = (premise, hypothesis)
        self.cosines = cosines
        self._alike = self._equal(spelling)
        self.copies = _greedy(np.where(self._alike, 2 + cosines + _beside(self._alike) / 4, 0), 0)
        self._free = [np.array([is_content(word) for word in side]) for side in self.sides]
        for pair in self.copies:
            self._free[0][pair[0]] = self._free[1][pair[1]] = False

    def _equal(self, key: Callable[[Word], str]) -> np.ndarray:
        first, second = (np.array([key(word) for word in side]) for side in self.sides)
        return first[:, None] == second

    def _tagged(self, tag: str) -> tuple[list[bool], list[bool]]:
        return [word.upos == tag for word in self.sides[0]], [word.upos == tag for word in self.sides[1]]

    @cached_property
    def open(self) -> np.ndarray:
        """The pairs of different content words of which neither has a copy."""
        # Two different numbers do not correspond, however alike their vectors.
        numbers = np.logical_and.outer(*self._tagged("NUM"))
        return np.outer(self._free[0], self._free[1]) & ~self._alike & ~numbers

    def evidence(self) -> dict[str, np.ndarray]:
        """Each kind, as premise words by hypothesis words."""
        premise, hypothesis = self.sides
        cosines = self.cosines
        among_open = np.where(self.open, cosines, 0)
        sure = (_lead(among_open, 0) > 0) & (_lead(among_open, 1) > 0) & (among_open > SURE_COSINE)
        for pair in self.copies:
            sure[pair] = True

        rows = word_table()[0]
        # A rarer word says more. The table lists words from the commonest down.
        rarity = [
            np.log([1 + rows.get(word.lemma, len(rows)) for word in side]) / np.log(len(rows)) for side in self.sides
        ]
        forms = [[word.lower for word in side] for side in self.sides]
        stems = [[form[:_STEM_LETTERS] for form in side] for side in forms]
        # In "tried to leave" and "gave up", the first word is only a part of the predicate.
        incomplete = [[bool(word.dependent("xcomp", "compound:prt")) for word in side] for side in self.sides]
        return {
            "stem": np.array(stems[0])[:, None] == np.array(stems[1]),
            "close spelling": cdist(forms[0], forms[1], scorer=JaroWinkler.similarity) > _CLOSE_SPELLING,
            "incomplete": np.logical_or.outer(*incomplete),
            "number": np.logical_or.outer(*self._tagged("NUM")),
            "nouns": np.logical_and.outer(*self._tagged("NOUN")),
            "adjectives": np.logical_and.outer(*self._tagged("ADJ")),
            "premise length": np.full(cosines.shape, np.log(len(premise))),
            "rarity": np.minimum.outer(*rarity),
            "rarity apart": np.abs(np.subtract.outer(*rarity)),
            "adverb": np.logical_or.outer(*self._tagged("ADV")),
            "name": np.logical_or.outer(*self._tagged("PROPN")),
            "copies": np.full(cosines.shape, len(self.copies) / len(hypothesis)),
            "static cosine": _directions(premise) @ _directions(hypothesis).T,
            "same relation": self._equal(lambda word: word.relation),
            "lemma": self._equal(lambda word: word.lemma),
            "cosine": cosines,
            "best for the hypothesis": _lead(among_open, 0),
            "best for the premise": _lead(among_open, 1),
            "best of all": np.minimum(_lead(cosines, 0), _lead(cosines, 1)),
            "beside": _beside(sure),
            "neighbours": np.minimum(3, _neighbours(premise) @ sure @ _neighbours(hypothesis).T),
            "verbs": np.logical_and.outer(*self._tagged("VERB")),
            "modifier": np.outer(np.ones(len(premise)), [word.relation in ("amod", "compound") for word in hypothesis]),
            "same tag": self._equal(lambda word: word.upos),
            "shared head": _children(premise).T @ sure @ _children(hypothesis),
            "rest linked": np.full(cosines.shape, 1 / max(1, self._free[1].sum())),
        }

    def probabilities(self, attention_odds: np.ndarray | None = None) -> np.ndarray:
        """Of each link. `attention_odds` is an NLI model's part in the log-odds."""
        if not self.open.any():
            return np.zeros(self.open.shape)
        scorer = shipped_scorer(with_attention=attention_odds is not None)
        return self.open * scorer.predict(self.evidence(), 0.0 if attention_odds is None else attention_odds)

    def _phrase(self, side: int, head: int, taken: Collection[int]) -> Span:
        """The word, with the unlinked words beside it that are parts of its name or compound, or its particle."""
        sentence = self.sides[side]
        start = head
        end = head + 1

        def joins(outer: int, inner: int) -> bool:
            if not 0 <= outer < len(sentence) or outer in taken or sentence[outer].is_punctuation:
                return False
            word = sentence[outer]
            edge = sentence[inner]
            below = word.relation in _PHRASE_RELATIONS and (
                start <= word.head < end or (word.head == edge.head and word.relation == edge.relation)
            )
            return below or (edge.relation in _PHRASE_RELATIONS and edge.head == outer)

        while end - start < MAX_PHRASE_WORDS:
            if joins(end, end - 1):
                end += 1
            elif joins(start - 1, start):
                start -= 1
            else:
                break
        return start, end

    def links(self, probabilities: np.ndarray, least: float) -> list[Link]:
        """Between different words, surest first."""
        pairs = _greedy(probabilities, least)
        links = []
        taken = [{pair[side] for pair in pairs + self.copies} for side in (0, 1)]
        for pair in pairs:
            first, second = (self._phrase(side, pair[side], taken[side]) for side in (0, 1))
            first = _widened(self.sides[0], first, probabilities[:, slice(*second)].max(1), taken[0])
            second = _widened(self.sides[1], second, probabilities[slice(*first)].max(0), taken[1])
            taken = [taken[0] | set(range(*first)), taken[1] | set(range(*second))]
            links.append(Link(pair, (first, second), float(probabilities[pair])))
        return links
