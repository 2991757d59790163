"""A sentence as a pattern sees it: words with features, and labelled edges between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple
from unicodedata import normalize

from recast.annotation.sentence import ROOT, Sentence, Word

ENHANCED = "E"  # The first part of an enhanced edge's label, as in E:nsubj.
ANCHOR_FORM = "__0__"
META = "meta"  # stands for the sentence's metadata, as in meta.sent_id
_INDEX = attrgetter("index")
COLUMN_FEATURES = ("form", "lemma", "upos", "xpos", "lower", "deprel")
# Where MISC has a key of one of these names, a request reaches it only as __MISC__Case and so on.
_UNIVERSAL_FEATURES = frozenset(
    {"Abbr", "Animacy", "Aspect", "Case", "Clusivity", "Definite", "Degree", "Deixis", "Evident", "ExtPos", "Foreign"}
    | {"Gender", "Mood", "NounClass", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType"}
    | {"Reflex", "Tense", "Typo", "VerbForm", "Voice"}
)


def composed(text: str) -> str:
    """A text in Unicode's form NFC, in which Grew compares all text. There, e with an accent after it is é."""
    return normalize("NFC", text)


class Edge(NamedTuple):
    """An edge of a match."""

    head: Word
    label: str
    dependent: Word


class Graph:
    """A sentence with edges and features of your own, for a `Pattern` to match.

    It has the sentence's words as its treebank divides them, with Grew's anchor before them as the head of each root.
    Its `nodes` are those `words` and the empty nodes of an enhanced graph, in their order.

    Args:
        sentence: the sentence, whose dependency tree gives the edges that any clause sees.
        edges: further ones, as the index of the head, a label such as role:ARG0, and the index of the dependent. Only a
            clause that names the first part of such a label sees them. The sentence's enhanced edges are among them.
        features: further ones, by the index of a word.

    The indices are those of `sentence.syntactic`.
    """

    def __init__(
        self,
        sentence: Sentence,
        edges: Iterable[tuple[int, str, int]] = (),
        features: Mapping[int, Mapping[str, str]] | None = None,
    ) -> None:
        self.meta = sentence.meta
        self.sentence = sentence.syntactic
        self._empty_nodes = self.sentence.empty_nodes
        self._empty_edges = self.sentence.empty_edges
        if features:
            words = [replace(word, misc={**word.misc, **features.get(word.index, {})}) for word in self.sentence]
            self.sentence = Sentence(words)
        self.words = self.sentence.words
        self._further = edges
        self.nodes = self.words
        self.position: Callable[[Word], int] = _INDEX  # of a node among the `nodes`
        if self._empty_nodes:
            self.nodes = sorted([*self.words, *self._empty_nodes], key=_INDEX)
            self.position = {node: place for place, node in enumerate([self.anchor, *self.nodes], ROOT)}.__getitem__

    @cached_property
    def anchor(self) -> Word:
        """The word before the first, at index -1. Its only feature is its form."""
        anchor = Word(ROOT, ANCHOR_FORM, "", "", "", ROOT, "")
        anchor.children = self.sentence.roots
        return anchor

    def word(self, index: int) -> Word:
        """The word at this index, or the anchor."""
        return self.anchor if index == ROOT else self.words[index]

    @cached_property
    def further_edges(self) -> list[Edge]:
        """All the edges that are not the tree's, each once."""
        between_words = ((head, label, word.index) for word in self.words for head, label in word.enhanced)
        enhanced = [
            (head, f"{ENHANCED}:{composed(label)}", dependent)
            for head, label, dependent in (*between_words, *self._empty_edges)
        ]
        numbered = [*self.words, *self._empty_nodes, self.anchor]  # The anchor's number is -1.
        triples = dict.fromkeys([*enhanced, *self._further])
        return [Edge(numbered[head], label, numbered[dependent]) for head, label, dependent in triples]

    @cached_property
    def further_by_word(self) -> Mapping[Word, Sequence[Edge]]:
        """The further edges that start or end at each word."""
        by_word = defaultdict(list)
        for edge in self.further_edges:
            for end in {edge.head, edge.dependent}:
                by_word[end].append(edge)
        return by_word


def _lemma(word: Word) -> str | None:
    lemma = word.given_lemma or word.lemma
    return None if lemma == "" or (lemma == "_" and word.form != "_") else lemma


def _column(name: str) -> Callable[[Word], str | None]:
    read = attrgetter(name)
    return lambda word: None if read(word) in ("", "_") else read(word)


@cache
def word_feature(name: str) -> Callable[[Word], str | None]:
    """A function that gives a word's value of a feature, or None where it has none.

    Besides COLUMN_FEATURES there is each key of FEATS and MISC. Number[psor] is written Number__psor.
    """
    read = _as_written(name)
    if name in ("upos", "deprel"):  # The commonest tests, whose values are plain letters.
        return read
    return lambda word: (value := read(word)) and normalize("NFC", value)


def _as_written(name: str) -> Callable[[Word], str | None]:
    if name in ("form", "lower"):
        return attrgetter(name)
    if name in COLUMN_FEATURES:
        return _lemma if name == "lemma" else _column(name)
    if name == "__id__":
        return lambda word: str(word.index + 1)
    key = re.sub(r"(?<=[^_])__(\w+)$", r"[\1]", name.removeprefix("__MISC__"))
    if name.startswith("__MISC__"):
        return lambda word: word.misc.get(key)
    if key in _UNIVERSAL_FEATURES:
        return lambda word: word.feats.get(key)
    return lambda word: word.feats.get(key) or word.misc.get(key)


def feature_names(word: Word) -> list[str]:
    """The features that a word has, as a request spells them."""
    misc = (f"__MISC__{key}" if key in _UNIVERSAL_FEATURES else key for key in word.misc)
    return [re.sub(r"\[(\w+)\]$", r"__\1", key) if "[" in key else key for key in (*word.feats, *misc)]


def label_feature(label: str, name: str) -> str | None:
    """A part of an edge's label, as Grew divides it: E:obl:in has enhanced=yes, 1=obl and 2=in, and a@b has deep=b."""
    relation, _, deep = label.removeprefix(f"{ENHANCED}:").partition("@")
    first, _, second = relation.partition(":")
    enhanced = "yes" if label.startswith(f"{ENHANCED}:") else ""
    return {"label": label, "1": first, "2": second, "deep": deep, "enhanced": enhanced}.get(name) or None


def edge_feature(edge: Edge, name: str) -> str | None:
    """A part of an edge's label, or its `length` or `delta`."""
    if name in ("length", "delta"):
        delta = edge.dependent.index - edge.head.index
        return str(abs(delta) if name == "length" else delta)
    return label_feature(edge.label, name)
