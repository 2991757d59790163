"""What the aligner asks of models: cosines between words, and an NLI model's attention."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from recast.annotation.records import Rejection
from recast.annotators.alignment.aligner import MAX_PAIR_WORDS, Alignment
from recast.annotators.alignment.scorer import shipped_scorer
from recast.annotators.models import NO_MODEL, AskedModel, ask, model_identity
from recast.core.config import Name, Usage
from recast.core.errors import InputError
from recast.core.identity import Stage
from recast.core.json_rows import Json
from recast.models import pinned
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import Encoder, load_encoder
from recast.models.word_vectors import word_vectors
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item

AUTO = "auto"
DEFAULT_ALIGNER = pinned.ALIGNER
DEFAULT_NLI_MODEL = pinned.NLI_MODEL
COSINES = Stage("cosines", 1)
ATTENTION = Stage("attention", 5)  # With the shipped weights of the heads.
DEPTH = 2 / 3  # of an encoder's layers
LINK_LAYERS = 6  # of the NLI model
COSINE_LAYER = 3
# Unrelated words are far more alike in some encoders than in others. These set the zero of each one's scale.
_UNRELATED = (
    "The old bridge collapsed during a violent storm in March",
    "Several children quickly ate green apples at school",
)


class AlignerOptions(TaskOptions):
    """The options of the tasks that align the words of a pair."""

    aligner: Annotated[Name, Usage(metavar="MODEL", path=True)] = Field(
        default=AUTO,
        description="The encoder whose vectors align words in sa-lex, or none. auto takes the NLI "
        f"model's own, and without that {DEFAULT_ALIGNER}.",
    )
    nli_model: Annotated[Name, Usage(metavar="MODEL", path=True)] = Field(
        default=DEFAULT_NLI_MODEL,
        description="The NLI model that finds what the rules cannot: the default, its folder, or none.",
    )

    @property
    def encoder(self) -> str:
        """The model that gives the cosines where the NLI model does not."""
        return DEFAULT_ALIGNER if self.aligner == AUTO else self.aligner

    def model_identities(self) -> list[str | None]:
        """Of the models that the labels depend on. They are looked for, but not loaded."""
        if self.aligner == NO_MODEL:
            return []
        reads_encoder = self.aligner != AUTO or self.nli_model == NO_MODEL
        return [model_identity(self.nli_model), model_identity(self.encoder) if reads_encoder else None]


@lru_cache(maxsize=1)
def known_nli(model: AskedModel) -> Any:
    """The NliModel, on its device. It must be the one that the shipped weights were fitted to."""
    from recast.annotators.alignment.attention import is_pinned
    from recast.models.nli import NliModel

    nli = NliModel(Checkpoint(model.source, "--nli-model"), model.options)
    if not is_pinned(nli):
        raise InputError(
            f"this task can read {pinned.pinned(DEFAULT_NLI_MODEL)} only, and {model.name} has other weights; "
            "give --nli-model that name, that model's folder, or none"
        )
    return nli


@lru_cache(maxsize=1)
def _encoder(model: AskedModel) -> Encoder:
    return load_encoder(f"hf:{model.source}", **dict(model.options))


def rounded(numbers: np.ndarray) -> list:
    """As the cache keeps them."""
    return numbers.astype(float).round(2).tolist()


def encoder_cosines(model: AskedModel, pairs: list[list[list[str]]]) -> list[list[list[float]]]:
    """For each pair, premise words by hypothesis words. A sentence of several pairs is encoded once."""
    sides = [_UNRELATED, *([" ".join(side) for side in pair] for pair in pairs)]
    texts = list(dict.fromkeys(text for pair in sides for text in pair))
    directions = {
        text: vectors[:, 0] / np.linalg.norm(vectors[:, 0], axis=1, keepdims=True)
        for text, vectors in zip(texts, word_vectors(_encoder(model), texts, [[DEPTH]]))
    }
    unrelated, *found = (directions[first] @ directions[second].T for first, second in sides)
    zero = float(np.median(unrelated))
    return [rounded((cosines - zero) / (1 - zero)) for cosines in found]


def link_columns(reading: Any) -> np.ndarray:
    """Premise words by hypothesis words by columns: each head's attention, both ways, and each layer's cosine."""
    from recast.annotators.alignment.attention import log_attention

    return np.vstack([sum(map(log_attention, reading.across)), reading.cosines]).transpose(1, 2, 0)


def nli_attention(model: AskedModel, pairs: list[list[list[str]]]) -> list[Json | None]:
    """For each pair its `cosines`, and its heads' part in each link's log-`odds`. None for one that is too long."""
    from recast.annotators.alignment.attention import readings

    scorer = shipped_scorer(with_attention=True)
    found = {
        number: {
            "cosines": rounded(reading.cosines[COSINE_LAYER]),
            "odds": rounded(scorer.attention_odds(link_columns(reading))),
        }
        for number, reading in readings(known_nli(model), pairs, LINK_LAYERS)
    }
    return [found.get(number) for number in range(len(pairs))]


def alignments(items: Sequence[Item], nli_answers: Sequence[Json | None]) -> list[Alignment]:
    """Each item's alignment, given what the NLI model said of it, if anything."""
    options = items[0].options
    cosines = {number: answer["cosines"] for number, answer in enumerate(nli_answers) if answer}
    if options.aligner != AUTO:
        cosines = {}
    if rest := [number for number in range(len(items)) if number not in cosines]:
        cosines.update(zip(rest, ask(options.encoder, [items[number] for number in rest], encoder_cosines, COSINES)))
    return [Alignment(item.sentences[0], item.sentences[1], np.array(cosines[n])) for n, item in enumerate(items)]


def too_long_to_align(item: Item) -> Rejection | None:
    """The rejection of a pair that is past the aligner's limit."""
    long = sum(map(len, item.sentences)) > MAX_PAIR_WORDS
    return Rejection("too-long", f"the pair is past the aligner's limit of {MAX_PAIR_WORDS} words") if long else None
