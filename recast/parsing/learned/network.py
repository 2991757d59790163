"""What the tree corrector and the role labeller share: their reader, batches, training and files."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from recast.annotation.sentence import Sentence
from recast.core.config import StrictModel
from recast.core.progress import Progress
from recast.models.devices import place
from recast.models.encoder import DeviceOptions
from recast.models.learner import Answers, Examples, Learner
from recast.models.stack import token_batches
from recast.models.threads import one_thread
from recast.models.training import Plan, seeded, train
from recast.parsing.learned.columns import COLUMNS, Vocabulary
from recast.parsing.learned.context import Context
from recast.parsing.learned.reader import ContextReader, Reader
from recast.storage.weights import Weights, coarsened, packed, refined, unpacked

T = TypeVar("T")
_WORDS_A_BATCH = 2000  # At least. A network's word costs far less than a transformer's subword.


class Shape(StrictModel):
    """The sizes of a network, and what it reads.

    Attributes:
        hidden: the units of each direction of its LSTM.
        context: the transformer's vectors that it also reads, if any.
        context_width, narrowed_width: of those vectors, as they come and as the LSTM gets them.
        lexicon: for a role labeller, whether it consults PropBank's lexicon.
    """

    hidden: int = 160
    dropout: float = 0.3
    context: Context | None = None
    context_width: int = 0
    narrowed_width: int = 192
    lexicon: bool = False


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How a network is trained. `half_precision` runs its reader in bfloat16, which some CPUs do much faster."""

    epochs: int = 30
    rate: float = 3e-3
    words_a_batch: int = 400
    half_precision: bool = False


@dataclass(frozen=True)
class Lesson:
    """One training sentence: forms of it, of which an epoch draws one, and its probability of being in an epoch."""

    cases: Sequence[Any]
    length: int
    probability: float


class Network(nn.Module, Learner[Examples, Sequence[Sentence], Answers]):
    """A small network over a parsed sentence. `vocabularies` holds all that it learns besides its weights."""

    def __init__(self, vocabularies: dict[str, Vocabulary], shape: Shape) -> None:
        super().__init__()
        self.vocabularies = vocabularies
        self.shape = shape
        self.options = DeviceOptions()
        context = ContextReader(shape.context_width, shape.narrowed_width) if shape.context else None
        self.reader = Reader(vocabularies, shape.hidden, shape.dropout, context)
        self._half_precision = False

    @classmethod
    def untrained(cls, vocabularies: dict[str, Vocabulary], shape: Shape, vectors: Sequence[Any]) -> Self:
        """A network with random weights. `vectors` are those of its training sentences, if it reads an encoder."""
        if shape.context:
            shape = shape.model_copy(update={"context_width": vectors[0].shape[1]})
        network = cls(vocabularies, shape)
        if network.reader.context:
            network.reader.context.standardise_for(vectors)
        return network

    def start_from(self, other: "Network") -> None:
        """Take the reader of a trained network of the same sizes, and with it what that one has learned of syntax."""
        state = other.reader.state_dict()
        for column, name in enumerate(COLUMNS):
            theirs = state[f"embeddings.{column}.weight"]
            ours = self.reader.state_dict()[f"embeddings.{column}.weight"].clone()
            shared = sorted(self.vocabularies[name].keys() & other.vocabularies[name].keys())
            our_rows = [0, *(self.vocabularies[name][value] for value in shared)]
            their_rows = [0, *(other.vocabularies[name][value] for value in shared)]
            ours[our_rows] = theirs[their_rows]
            state[f"embeddings.{column}.weight"] = ours
        self.reader.load_state_dict(state)

    @property
    def device(self) -> torch.device:
        """Where its inputs must be."""
        return self.reader.table.device

    def placed(self, options: DeviceOptions) -> Self:
        """Move it to a device. The number type is its reader's and its encoder's; the small heads keep float32."""
        plan = place(options)
        self.options = options
        self.reader.to(getattr(torch, plan.dtype))
        return self.to(plan.device)

    def states(self, numbered: Sequence[np.ndarray], vectors: Sequence[Any]) -> Tensor:
        """Sentences by words by width."""
        with torch.autocast("cpu", torch.bfloat16, enabled=self._half_precision):
            return self.reader(numbered, vectors)

    def vectors_of(self, sentences: Sequence[Sentence]) -> Sequence[Any]:
        """Each sentence's vectors from its encoder, or None for each if it reads no encoder."""
        context = self.shape.context
        return context.vectors(sentences, self.options) if context and sentences else [None] * len(sentences)

    def in_batches(
        self, work: Callable[[list[Sentence], list[Any]], list[T]], sentences: Sequence[Sentence], vectors: Sequence
    ) -> list[T]:
        """The results of `work` for each sentence. It gets sentences of like length, and their vectors."""
        results: dict[int, T] = {}
        words = max(_WORDS_A_BATCH, self.options.batch_tokens)
        with torch.inference_mode(), one_thread():
            for batch in token_batches(list(map(len, sentences)), words):
                results.update(zip(batch, work([sentences[n] for n in batch], [vectors[n] for n in batch])))
        return [results[number] for number in range(len(sentences))]

    @abstractmethod
    def loss(self, cases: list[Any]) -> Tensor:
        """The sum over a batch."""

    def study(self, lessons: Sequence[Lesson], schedule: Schedule, progress: Progress) -> None:
        """Train on the lessons."""
        shuffler = random.Random(0)
        plan = Plan(
            epochs=schedule.epochs,
            rate=schedule.rate,
            betas=(0.9, 0.98),
            weight_decay=0.02,
            warm_steps=100,
            fades=True,
            longest_gradient=2.0,
        )

        def batches() -> list[list[Any]]:
            drawn = [lesson for lesson in lessons if shuffler.random() < lesson.probability]
            shuffler.shuffle(drawn)
            groups = list(token_batches([lesson.length for lesson in drawn], schedule.words_a_batch))
            shuffler.shuffle(groups)
            return [[shuffler.choice(drawn[number].cases) for number in group] for group in groups]

        def loss(cases: list[Any]) -> Tensor:
            return self.loss(cases) / schedule.words_a_batch

        self._half_precision = schedule.half_precision
        train(self, batches, loss, plan, progress=progress, stage=f"Training the {self.name}")
        self._half_precision = False
        # It now answers as it will once it has been saved and loaded.
        self._load_arrays(refined(coarsened(self._arrays())))

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: value.float().cpu().numpy() for name, value in self.state_dict().items()}

    def _load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})

    def to_weights(self) -> Weights:
        """Its shape, its vocabularies, and a byte for each weight."""
        arrays = coarsened(self._arrays()) | {"vocabularies": packed(dict(_compact(self.vocabularies)))}
        return Weights(self.shape.model_dump(mode="json"), arrays)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The network that gave these weights, on the CPU."""
        vocabularies = dict(_expanded(unpacked(weights.arrays["vocabularies"])))
        with seeded(0):
            network = cls(vocabularies, Shape.model_validate(weights.about))
        network._load_arrays(refined(weights.arrays))
        return network.eval()


def _compact(vocabularies: dict[str, Vocabulary]) -> Iterator[tuple[str, list[str] | Vocabulary]]:
    """A vocabulary that is numbered in its own order needs no numbers."""
    for name, numbers in vocabularies.items():
        is_in_order = list(numbers.values()) == list(range(1, len(numbers) + 1))
        yield name, list(numbers) if is_in_order else numbers


def _expanded(stored: dict[str, list[str] | Vocabulary]) -> Iterator[tuple[str, Vocabulary]]:
    for name, values in stored.items():
        yield name, values if isinstance(values, dict) else {value: n for n, value in enumerate(values, 1)}
