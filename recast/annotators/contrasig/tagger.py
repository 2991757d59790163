"""The signature tagger: a small network that reads an NLI model's states, and says which words clash."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from recast.annotators.alignment.attention import Reading, log_attention
from recast.annotators.contrasig.clash import CUES
from recast.core.progress import Progress, silent
from recast.models.learner import Learner
from recast.models.nli import Pair
from recast.models.stack import token_batches
from recast.models.threads import one_thread
from recast.models.training import Plan, seeded, train
from recast.storage.weights import Weights, coarsened, refined

SHIPPED_TAGGER = Path(__file__).with_name("tagger.safetensors")
LAYERS = 5  # of the NLI model, which stops at the last one's attention
_STATE_LAYERS = (2, 4)
_MATCHING_LAYER = 2  # Its cosines say which word of the other sentence a word answers to.
_NEGATIONS = CUES["negation"]["verbal"] | CUES["negation"]["fused"] | CUES["negation"]["pronouns"] | {"no"}
_STEM_LETTERS = 4
_WIDTH = 96
_DROPOUT = 0.3
_WORDS_A_BATCH = 500
_PLAN = Plan(epochs=8, rate=2e-3, weight_decay=0.1, warm_steps=30, fades=True, longest_gradient=1.0)


class Evidence(NamedTuple):
    """What the tagger reads of a pair.

    Attributes:
        columns: words by features.
        cosines: premise words by hypothesis words.
    """

    columns: np.ndarray
    cosines: np.ndarray


class TaggerExample(NamedTuple):
    """A pair, with each word's share of the annotators who marked it, and how much that word counts."""

    evidence: Evidence
    shares: np.ndarray
    importance: np.ndarray


def _spelling_columns(pair: Pair) -> np.ndarray:
    """Each word's side and place, whether the other side has it, and whether either side is negated."""
    sides = [[token.lower().replace("’", "'") for token in side] for side in pair]
    rows = []
    for number, (ours, theirs) in enumerate((sides, sides[::-1])):
        stems = {word[:_STEM_LETTERS] for word in theirs}
        negated = [not _NEGATIONS.isdisjoint(side) for side in (ours, theirs)]
        of_the_side = [number, np.log(len(ours)), *negated]
        for place, word in enumerate(ours):
            shared = [word in theirs, word[:_STEM_LETTERS] in stems]
            rows.append([*of_the_side, *shared, word in _NEGATIONS, place / len(ours)])
    return np.array(rows)


def evidence_of(pair: Pair, reading: Reading) -> Evidence:
    """From the pair's tokens and the NLI model's reading of them. It needs no trees."""
    forward, backward = reading.across
    given = np.hstack([forward.sum(2), backward.sum(1)])
    most_given = np.hstack([forward.max(2), backward.max(1)])
    received = np.hstack([backward.sum(2), forward.sum(1)])
    # In a longer pair each word gets less of the classifier's attention.
    heeded = reading.classifier_attention * given.shape[1] / 10
    attention = log_attention(np.vstack([given, most_given, received, heeded]))
    best_cosines = np.hstack([reading.cosines.max(2), reading.cosines.max(1)])
    states = [reading.states[layer] for layer in _STATE_LAYERS]
    columns = np.hstack([_spelling_columns(pair), best_cosines.T, attention.T, *states])
    return Evidence(columns.astype(np.float16), reading.cosines[_MATCHING_LAYER])


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(array).float() for array in arrays], batch_first=True)


class Tagger(nn.Module, Learner[Sequence[TaggerExample], Evidence, np.ndarray]):
    """A BiLSTM over the pair. Each word then also sees its counterpart, and the other side's most telling words."""

    name = "signature tagger"
    mean: Tensor
    spread: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))
        self.narrow = nn.Linear(columns, _WIDTH)
        self.context = nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True)
        self.sharpness = nn.Parameter(torch.tensor([8.0]))
        self.telling = nn.Linear(_WIDTH, 1)
        self.drop = nn.Dropout(_DROPOUT)
        self.score = nn.Sequential(nn.Linear(4 * _WIDTH, _WIDTH), nn.GELU(), self.drop, nn.Linear(_WIDTH, 1))

    def forward(self, columns: Tensor, cosines: Tensor, barred: Tensor) -> Tensor:
        """Pairs by words: the log-odds. `barred` is far below zero where two words are not of opposite sides."""
        columns = columns * self.drop(torch.ones_like(columns[:, :1]))  # One draw for a whole pair is far quicker.
        words = self.drop(nn.functional.gelu(self.narrow(columns)))
        context = self.drop(self.context(words)[0])
        counterpart = (cosines * self.sharpness + barred).softmax(2) @ context
        other_side = (self.telling(context).mT + barred).softmax(2) @ context
        return self.score(torch.cat([words, context, counterpart, other_side * context], 2))[..., 0]

    def _loss(self, batch: tuple[list[Tensor], Tensor, Tensor]) -> Tensor:
        inputs, shares, importance = batch
        total = nn.functional.binary_cross_entropy_with_logits(self(*inputs), shares, importance, reduction="sum")
        return total / _WORDS_A_BATCH

    def _inputs(self, pairs: Sequence[Evidence]) -> list[Tensor]:
        columns = _padded([pair.columns for pair in pairs]).to(self.mean.device)
        cosines = np.zeros((len(pairs), columns.shape[1], columns.shape[1]), np.float32)
        barred = np.full_like(cosines, -1e4)
        for number, pair in enumerate(pairs):
            premise = slice(len(pair.cosines))
            hypothesis = slice(premise.stop, len(pair.columns))
            cosines[number, premise, hypothesis] = pair.cosines
            cosines[number, hypothesis, premise] = pair.cosines.T
            barred[number, premise, hypothesis] = barred[number, hypothesis, premise] = 0
        tables = (torch.tensor(table).to(self.mean.device) for table in (cosines, barred))
        return [(columns - self.mean) / self.spread, *tables]

    @classmethod
    def fit(cls, examples: Sequence[TaggerExample], *, progress: Progress = silent) -> Self:
        """Learn each word's share."""
        shuffler = random.Random(0)
        columns = torch.tensor(np.vstack([example.evidence.columns for example in examples])).float()
        with seeded(0):
            tagger = cls(columns.shape[1])
            tagger.mean = columns.mean(0)
            tagger.spread = columns.std(0) + 0.1
            batches = []
            for group in token_batches([len(example.shares) for example in examples], _WORDS_A_BATCH):
                evidence, shares, importance = zip(*(examples[number] for number in group))
                batches.append((tagger._inputs(evidence), _padded(shares), _padded(importance)))
            stage = "Training the signature tagger"
            train(
                tagger,
                lambda: shuffler.sample(batches, len(batches)),
                tagger._loss,
                _PLAN,
                progress=progress,
                stage=stage,
            )
        return cls.from_weights(tagger.to_weights())  # It now answers as it will once it has been saved.

    def predict(self, evidence: Evidence) -> np.ndarray:
        """Each word's probability."""
        with torch.inference_mode(), one_thread():
            return self(*self._inputs([evidence]))[0].sigmoid().cpu().numpy()

    def to_weights(self) -> Weights:
        """A byte for each weight of a matrix."""
        arrays = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return Weights(arrays=coarsened(arrays))

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The tagger that gave these weights."""
        with seeded(0):
            tagger = cls(len(weights.arrays["mean"]))
        tagger.load_state_dict({name: torch.tensor(array) for name, array in refined(weights.arrays).items()})
        return tagger.eval()


@cache
def shipped_tagger(device: torch.device) -> Tagger:
    """The one that ships with recast, on that device."""
    return Tagger.load(SHIPPED_TAGGER).to(device)
