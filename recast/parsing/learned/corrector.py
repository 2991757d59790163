"""A second parser that sees spaCy's converted tree, and has learned from a treebank where that tree goes wrong."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from recast.core.progress import Progress
from recast.core.sentence import ROOT, Sentence, Word
from recast.parsing.learned.network import (
    COLUMNS,
    DISTANCES,
    STATE,
    Network,
    Vocabulary,
    column_vocabularies,
    distance_class,
    in_batches,
    train_network,
    vocabulary,
)
from recast.parsing.learned.word_table import WEIGHTS, word_table

ARC = 128
MAX_WORDS = 150  # The cost grows with the square; a longer sentence keeps its tree.
# Added to the log-probability of the first parser's choice, which knows more of the world than one treebank.
TRUST = 1.0
_KIN = 6  # none, head, grandparent, sibling, child, great-grandparent
_CLOSING = re.compile(r"""[.?!…]+|["'”’)\]]+""")


def _kinship(sentence: Sentence) -> np.ndarray:
    """What each word (column) is to each word (row) in the first tree. A root is its own head."""
    own = np.arange(len(sentence))
    heads = np.array([word.index if word.head == ROOT else word.head for word in sentence])
    kin = 3 * (heads[:, None] == heads)
    kin[heads, own], kin[own, heads[heads[heads]]], kin[own, heads[heads]] = 4, 5, 2
    kin[own, own] = 0
    kin[own, heads] = 1
    return kin


@lru_cache(maxsize=MAX_WORDS)
def _distances(length: int) -> np.ndarray:
    classes = np.array([distance_class(offset) for offset in range(-length, length)])
    return classes[np.arange(length) - np.arange(length)[:, None] + length]


def best_tree(scores: np.ndarray) -> np.ndarray:
    """Heads with one root, which points to itself. A cycle is opened where that costs least."""
    own = np.arange(len(scores))
    root, scores = scores.diagonal().argmax(), scores.copy()
    scores[own, own] = -np.inf
    heads = scores.argmax(1)
    heads[root] = root
    while True:
        ends = heads
        for _ in range(len(heads).bit_length()):
            ends = ends[ends]
        if (ends == root).all():
            return heads
        looping, reached = np.unique(ends[ends != root]), np.flatnonzero(ends == root)
        costs = scores[looping, heads[looping]][:, None] - scores[np.ix_(looping, reached)]
        word, head = np.unravel_index(costs.argmin(), costs.shape)
        heads[looping[word]] = reached[head]


class Corrector(Network):
    kind = "tree corrector"

    def __init__(self, vocabularies: dict[str, Vocabulary]) -> None:
        super().__init__(vocabularies)
        self.names = {name: ["", *vocabularies[name]] for name in ("deprel", "upos", "xpos")}
        self.ends = nn.Sequential(nn.Linear(STATE, 4 * ARC), nn.LeakyReLU(0.1), nn.Dropout(0.2))
        self.arc, self.pair_weights = nn.Linear(ARC, ARC), nn.Linear(STATE, _KIN + DISTANCES)
        self.kin, self.relation = nn.Embedding(_KIN, ARC), nn.Linear(ARC, len(self.names["deprel"]))
        self.upos, self.xpos = nn.Linear(STATE, len(self.names["upos"])), nn.Linear(STATE, len(self.names["xpos"]))

    def _arcs(self, states: Tensor, ends: Tensor, kin: Tensor) -> Tensor:
        weights, distances = self.pair_weights(states), torch.from_numpy(_distances(states.shape[1])).expand_as(kin)
        scores = self.arc(ends[..., :ARC]) @ ends[..., ARC : 2 * ARC].transpose(1, 2) / 4
        return scores + weights.gather(2, kin) + weights.gather(2, distances + _KIN)

    def _labels(self, states: Tensor, ends: Tensor, kin: Tensor, heads: Tensor) -> list[Tensor]:
        above = ends[..., 3 * ARC :].gather(1, heads[..., None].expand(-1, -1, ARC))
        pair = ends[..., 2 * ARC : 3 * ARC] + above + self.kin(kin.gather(2, heads[..., None])[..., 0])
        return [self.relation(torch.tanh(pair / 2)) * 2, self.upos(states), self.xpos(states)]

    def case(self, parsed: Sentence, gold: Sentence) -> tuple[np.ndarray, ...]:
        answers = [
            [w.index if w.head == ROOT else w.head, *(self.vocabularies[n].get(getattr(w, n), 0) for n in self.names)]
            for w in gold
        ]
        return self.numbered(parsed), _kinship(parsed), np.array(answers)

    def loss(self, cases: list[tuple[np.ndarray, ...]]) -> Tensor:
        numbered, *rest = zip(*cases)
        states, (kin, answers) = self.read(numbered), (torch.from_numpy(np.stack(part)) for part in rest)
        ends = self.ends(states)
        scores = [self._arcs(states, ends, kin), *self._labels(states, ends, kin, answers[..., 0])]
        losses = [
            cross_entropy(s.flatten(0, 1), answers[..., n].flatten(), reduction="sum") for n, s in enumerate(scores)
        ]
        return losses[0] + losses[1] + (losses[2] + losses[3]) / 2

    def _correct(self, sentences: list[Sentence]) -> list[list[tuple[int, str, str, str]]]:
        numbered = [self.numbered(sentence) for sentence in sentences]
        states, kin = self.read(numbered), torch.from_numpy(np.stack([_kinship(s) for s in sentences]))
        ends = self.ends(states)
        arcs = (self._arcs(states, ends, kin) + TRUST * (kin == 1)).log_softmax(2)
        heads = np.stack([best_tree(scores) for scores in arcs.numpy()])
        first, own = np.stack(numbered), np.arange(heads.shape[1])
        chosen = []
        for name, scores in zip(self.names, self._labels(states, ends, kin, torch.from_numpy(heads))):
            table = scores.numpy()
            if name == "deprel":  # Only the root is called so.
                table[..., self.vocabularies[name]["root"]] = np.where(heads == own, np.inf, -np.inf)
            else:
                table[np.arange(len(first))[:, None], own, first[..., list(COLUMNS).index(name)]] += TRUST
            chosen.append(np.array(self.names[name])[1 + table[..., 1:].argmax(2)].tolist())
        return [list(zip(*columns)) for columns in zip(np.where(heads == own, ROOT, heads).tolist(), *chosen)]

    def correct(self, texts: Sequence[Sentence]) -> list[Sentence]:
        """Each sentence of a text is corrected by itself."""
        pieces = [(n, *bounds) for n, text in enumerate(texts) for bounds in _sentence_bounds(text)]
        pieces = [(n, start, end) for n, start, end in pieces if 0 < end - start <= MAX_WORDS]
        words = [list(text.words) for text in texts]
        for (n, start, _), rows in zip(pieces, in_batches([_cut(texts[n], a, b) for n, a, b in pieces], self._correct)):
            for index, (head, deprel, upos, xpos) in enumerate(rows, start):
                old = words[n][index]
                lemma = _lemma(old, upos)
                words[n][index] = Word(index, old.form, lemma, upos, xpos, head + start * (head != ROOT), deprel)
        return [Sentence(own, repairs=text.repairs) for own, text in zip(words, texts)]


def _lemma(word: Word, upos: str) -> str:
    """A verb that was taken for an adjective still has its ending."""
    if upos != "VERB" or word.upos in ("VERB", "AUX") or word.lemma != word.lower:
        return word.lemma
    stem, rows = re.sub(r"(ing|ed|(?<!s)s)$", "", word.lower), word_table()[0]
    undoubled = stem[:-1] if stem[-1:] == stem[-2:-1] and stem[-1:] not in "lsfz" else stem
    forms = [form for form in (undoubled, stem + "e", stem.removesuffix("i") + "y") if len(form) > 2 and form in rows]
    inflected = [form for form in forms if form + "s" in rows or form + "es" in rows]
    return word.lemma if stem == word.lower else min(inflected or forms, key=rows.__getitem__, default=word.lemma)


def _sentence_bounds(text: Sentence) -> Iterator[tuple[int, int]]:
    """The parser's own sentence breaks count only after a stop."""
    starts = [root.subtree()[0].index for root in text.roots[1:]]
    return pairwise([0, *(start for start in starts if _CLOSING.fullmatch(text[start - 1].form)), len(text)])


def _cut(text: Sentence, start: int, end: int) -> Sentence:
    if end - start == len(text):
        return text
    return Sentence(
        [
            Word(n, w.form, w.lemma, w.upos, w.xpos, w.head - start if start <= w.head < end else ROOT, w.deprel)
            for n, w in enumerate(text.words[start:end])
        ]
    )


@cache
def shipped_corrector() -> Corrector:
    return Corrector.load(WEIGHTS / "trees.npz")


def train_corrector(pairs: Sequence[tuple[Sentence, Sentence]], *, epochs: int, progress: Progress) -> Corrector:
    """From the first parser's tree and the treebank's, for each sentence."""
    torch.manual_seed(0)
    vocabularies = column_vocabularies(parsed for parsed, _ in pairs)
    for name in ("deprel", "upos", "xpos"):
        vocabularies[name] = vocabulary(getattr(word, name) for pair in pairs for tree in pair for word in tree)
    network = Corrector(vocabularies)
    cases, lengths = [network.case(*pair) for pair in pairs], [len(gold) for _, gold in pairs]
    train_network(network, cases, lengths, network.loss, epochs=epochs, progress=progress)
    return network
