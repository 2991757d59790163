"""A second parser that sees spaCy's converted tree, and has learned from treebanks where that tree goes wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.core.progress import Progress, silent
from recast.models.training import seeded
from recast.parsing.learned.columns import (
    COLUMNS,
    DISTANCES,
    Vocabulary,
    column_vocabularies,
    distance_class,
    numbered,
    vocabulary,
)
from recast.parsing.learned.network import Lesson, Network, Schedule, Shape
from recast.parsing.learned.reader import padded
from recast.parsing.learned.word_table import word_table

ARC = 128  # the width of each of a word's _Ends
MAX_WORDS = 150  # The cost grows with the square; a longer sentence keeps its tree.
# Added to the score of the first parser's tags. The same bonus for its heads made held-out trees worse.
TRUST = 1.0
_LABELS = ("deprel", "upos", "xpos")
_KIN = 6
_NO_KIN, _HEAD, _GRANDPARENT, _SIBLING, _CHILD, _GREAT_GRANDPARENT = range(_KIN)
_ARC_DAMPING = 4  # keeps the first scores of an untrained network small
_NEVER = -1e4
_UNSCORED = -100  # cross_entropy's own mark for padding
_SHORTEST_VERB = 3
# "Star" gives "starring", so "staring" is from "stare".
_WOULD_DOUBLE = re.compile(r"[^aeiou]+[aeiou][^aeiouwxy](ing|ed)")
_CLOSING = re.compile(r"""[.?!…]+|["'”’)\]]+""")


@dataclass(frozen=True)
class TreeExample:
    """The first parser's tree of a sentence, and the right one.

    `vectors` are the encoder's, and `probability` is that of the sentence being in an epoch.
    """

    first: Sentence
    right: Sentence
    vectors: np.ndarray | None = None
    probability: float = 1.0


class _Case(NamedTuple):
    numbered: np.ndarray
    first_heads: np.ndarray
    answers: np.ndarray  # for each word its head, and the numbers of its _LABELS
    vectors: np.ndarray | None


class _Analysis(NamedTuple):
    head: int
    deprel: str
    upos: str
    xpos: str


class _Ends(NamedTuple):
    """Four views of each word: as the dependent and as the head, of an arc and of its relation."""

    arc_dependent: Tensor
    arc_head: Tensor
    relation_dependent: Tensor
    relation_head: Tensor


def _heads(sentence: Sentence) -> np.ndarray:
    """A root is its own head."""
    return np.array([word.index if word.head == ROOT else word.head for word in sentence.words])


def _kinship(heads: Tensor) -> Tensor:
    """In each sentence, what each word (column) is to each word (row) in the first tree."""
    places = torch.arange(heads.shape[1], device=heads.device).expand_as(heads)
    grandparents = heads.gather(1, heads)
    kin = _SIBLING * (heads[:, :, None] == heads[:, None])
    kin.masked_fill_(places[:, :, None] == heads[:, None], _CHILD)
    # A later entry wins where a word is two things at once.
    relatives = {
        _GREAT_GRANDPARENT: heads.gather(1, grandparents),
        _GRANDPARENT: grandparents,
        _NO_KIN: places,
        _HEAD: heads,
    }
    for kind, relative in relatives.items():
        kin.scatter_(2, relative[..., None], kind)
    return kin


@lru_cache(maxsize=MAX_WORDS)
def _distances(length: int) -> np.ndarray:
    classes = np.array([distance_class(offset) for offset in range(-length, length)])
    return classes[np.arange(length) - np.arange(length)[:, None] + length]


def best_tree(scores: np.ndarray) -> np.ndarray:
    """Heads with one root, which points to itself. A cycle is opened where that costs least."""
    root = scores.diagonal().argmax()
    scores = scores.copy()
    np.fill_diagonal(scores, -np.inf)
    heads = scores.argmax(1)
    heads[root] = root
    while True:
        # Each step doubles the way up, so every word ends at the root, or else somewhere on a cycle.
        tops = heads
        for _ in range(len(heads).bit_length()):
            tops = tops[tops]
        if (tops == root).all():
            return heads
        looping = np.unique(tops[tops != root])
        reached = np.flatnonzero(tops == root)
        costs = scores[looping, heads[looping]][:, None] - scores[np.ix_(looping, reached)]
        word, head = np.unravel_index(costs.argmin(), costs.shape)
        heads[looping[word]] = reached[head]


class Corrector(Network[Sequence[TreeExample], list[Sentence]]):
    """Gives each word of a parsed sentence its head, its relation and its tags anew."""

    name = "tree corrector"

    def __init__(self, vocabularies: dict[str, Vocabulary], shape: Shape) -> None:
        super().__init__(vocabularies, shape)
        width = 2 * shape.hidden
        self.label_names = {name: np.array(["", *vocabularies[name]], object) for name in _LABELS}
        self.ends = nn.Sequential(nn.Linear(width, len(_Ends._fields) * ARC), nn.LeakyReLU(0.1), nn.Dropout(0.2))
        self.arc = nn.Linear(ARC, ARC)
        self.pair_weights = nn.Linear(width, _KIN + DISTANCES)
        self.kin = nn.Embedding(_KIN, ARC)
        self.relation = nn.Linear(ARC, len(self.label_names["deprel"]))
        self.upos = nn.Linear(width, len(self.label_names["upos"]))
        self.xpos = nn.Linear(width, len(self.label_names["xpos"]))

    @classmethod
    def fit(
        cls,
        examples: Sequence[TreeExample],
        *,
        shape: Shape | None = None,
        schedule: Schedule | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Learn to turn the first trees into the right ones.

        Args:
            examples: each has the parser's tree and the right one.
            shape: the network's sizes, if not the usual ones.
            schedule: how to train, if not as usual.
            progress: is told how far the training is.
        """
        vocabularies = column_vocabularies(example.first for example in examples)
        trees = [tree for example in examples for tree in (example.first, example.right)]
        for name in _LABELS:
            vocabularies[name] = vocabulary(getattr(word, name) for tree in trees for word in tree)
        with seeded(0):
            network = cls.untrained(vocabularies, shape or Shape(), [example.vectors for example in examples])
            lessons = [
                Lesson([network._case(example)], len(example.first), example.probability) for example in examples
            ]
            network.study(lessons, schedule or Schedule(), progress)
        return network

    def _case(self, example: TreeExample) -> _Case:
        labels = [[self.vocabularies[name][getattr(word, name)] for word in example.right] for name in _LABELS]
        answers = np.array([_heads(example.right), *labels]).T
        return _Case(numbered(example.first, self.vocabularies), _heads(example.first), answers, example.vectors)

    def _kin(self, first_heads: Sequence[np.ndarray]) -> Tensor:
        places = torch.arange(max(map(len, first_heads)), device=self.device)
        heads = padded(first_heads, self.device, filling=-1)
        return _kinship(torch.where(heads < 0, places, heads))

    def _ends(self, states: Tensor) -> _Ends:
        return _Ends(*self.ends(states).split(ARC, dim=2))

    def _arcs(self, states: Tensor, ends: _Ends, kin: Tensor, lengths: list[int]) -> Tensor:
        """In each sentence, the score of each word (column) as the head of each word (row)."""
        kin_weights, distance_weights = self.pair_weights(states).split([_KIN, DISTANCES], dim=2)
        distances = torch.from_numpy(_distances(states.shape[1])).to(self.device).expand_as(kin)
        scores = self.arc(ends.arc_dependent) @ ends.arc_head.transpose(1, 2) / _ARC_DAMPING
        scores = scores + kin_weights.gather(2, kin) + distance_weights.gather(2, distances)
        places = torch.arange(states.shape[1], device=self.device)
        return scores.masked_fill(places >= torch.tensor(lengths, device=self.device)[:, None, None], _NEVER)

    def _labels(self, states: Tensor, ends: _Ends, kin: Tensor, heads: Tensor) -> list[Tensor]:
        """The scores of each word's _LABELS, given its head."""
        above = ends.relation_head.gather(1, heads[..., None].expand(-1, -1, ARC))
        pair = ends.relation_dependent + above + self.kin(kin.gather(2, heads[..., None])[..., 0])
        return [self.relation(torch.tanh(pair / 2)) * 2, self.upos(states), self.xpos(states)]

    def loss(self, cases: list[_Case]) -> Tensor:
        """Tags count half as much as heads and relations."""
        states = self.states([case.numbered for case in cases], [case.vectors for case in cases])
        kin = self._kin([case.first_heads for case in cases])
        answers = padded([case.answers for case in cases], self.device, filling=_UNSCORED)
        ends = self._ends(states)
        arcs = self._arcs(states, ends, kin, [len(case.numbered) for case in cases])
        labels = self._labels(states, ends, kin, answers[..., 0].clamp(min=0))
        head, relation, upos, xpos = (
            cross_entropy(scores.flatten(0, 1), right.flatten(), reduction="sum")
            for scores, right in zip([arcs, *labels], answers.unbind(2))
        )
        return head + relation + (upos + xpos) / 2

    def _analyses(self, sentences: list[Sentence], vectors: list[Any]) -> list[list[_Analysis]]:
        numbers = [numbered(sentence, self.vocabularies) for sentence in sentences]
        lengths = list(map(len, sentences))
        states = self.states(numbers, vectors)
        kin = self._kin(list(map(_heads, sentences)))
        ends = self._ends(states)
        arcs = self._arcs(states, ends, kin, lengths).log_softmax(2).cpu().numpy()
        heads = padded([best_tree(scores[:size, :size]) for scores, size in zip(arcs, lengths)], self.device)
        is_root = heads == torch.arange(heads.shape[1], device=self.device)
        first_numbers = padded(numbers, self.device).long()
        columns = [heads.masked_fill(is_root, ROOT).tolist()]
        for name, scores in zip(_LABELS, self._labels(states, ends, kin, heads)):
            if name == "deprel":  # Only the root is called so.
                scores[..., self.vocabularies[name]["root"]] = torch.where(is_root, torch.inf, -torch.inf)
            else:
                first_choice = first_numbers[..., list(COLUMNS).index(name), None]
                scores.scatter_add_(2, first_choice, torch.full_like(scores[..., :1], TRUST))
            best = 1 + scores[..., 1:].argmax(2).cpu().numpy()
            columns.append(self.label_names[name][best].tolist())
        return [list(map(_Analysis, *rows))[:size] for size, *rows in zip(lengths, *columns)]

    def predict(self, texts: Sequence[Sentence], vectors: Sequence[Any] | None = None) -> list[Sentence]:
        """The corrected trees. Each sentence of a text is corrected by itself.

        `vectors` are the texts' own from `vectors_of`, if they are at hand.
        """
        vectors = self.vectors_of(texts) if vectors is None else vectors
        pieces = []
        for number, text in enumerate(texts):
            for start, end in _sentence_bounds(text):
                if 0 < end - start <= MAX_WORDS:
                    pieces.append((number, start, end))
        sentences = [_cut(texts[number], start, end) for number, start, end in pieces]
        cut_vectors = [None if vectors[number] is None else vectors[number][start:end] for number, start, end in pieces]
        words = [list(text.words) for text in texts]
        for (number, start, _), analyses in zip(pieces, self.in_batches(self._analyses, sentences, cut_vectors)):
            for index, (head, deprel, upos, xpos) in enumerate(analyses, start):
                old = words[number][index]
                head_in_text = ROOT if head == ROOT else start + head
                words[number][index] = Word(index, old.form, _lemma(old, upos), upos, xpos, head_in_text, deprel)
        return [Sentence(corrected, repairs=text.repairs) for corrected, text in zip(words, texts)]


def _lemma(word: Word, upos: str) -> str:
    """A verb that was taken for an adjective still has its ending."""
    if upos != "VERB" or word.upos in ("VERB", "AUX") or word.lemma != word.lower:
        return word.lemma
    stem = re.sub(r"(ing|ed|(?<!s)s)$", "", word.lower)
    if stem == word.lower:
        return word.lemma
    rows = word_table()[0]
    undoubled = stem[:-1] if stem[-1:] == stem[-2:-1] and stem[-1:] not in "lsfz" else stem
    guesses = [undoubled, stem + "e", stem.removesuffix("i") + "y"]
    if _WOULD_DOUBLE.fullmatch(word.lower):
        guesses = [stem + "e"]
    forms = [form for form in guesses if len(form) >= _SHORTEST_VERB and form in rows]
    inflected = [form for form in forms if form + "s" in rows or form + "es" in rows]
    # The table has the commonest words first.
    return min(inflected or forms, key=rows.__getitem__, default=word.lemma)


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
