"""How alike an encoder finds each word of a premise and each word of its hypothesis."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import Annotated

import numpy as np
from pydantic import Field

from recast.annotators.alignment.aligner import MAX_PAIR_WORDS, Alignment
from recast.annotators.models import AskedModel, ask
from recast.annotators.options import TaskOptions
from recast.annotators.task import Item
from recast.core.config import Name, Usage
from recast.core.records import Rejection
from recast.encoders.encoder import Encoder, load_encoder

DEFAULT_ALIGNER = "intfloat/e5-small-v2"  # Not the default encoder of `check`, which its labels would flatter.
DEPTH = 2 / 3
# Unrelated words are far more alike in some encoders than in others. These set the zero of each one's scale.
_UNRELATED = (
    "The old bridge collapsed during a violent storm in March",
    "Several children quickly ate green apples at school",
)


class AlignerOptions(TaskOptions):
    aligner: Annotated[Name, Usage(metavar="MODEL", path=True)] = Field(
        default=DEFAULT_ALIGNER, description="For contrasig and sa-lex: the encoder that aligns words, or none."
    )


@lru_cache(maxsize=1)
def _encoder(model: AskedModel) -> Encoder:
    return load_encoder(f"hf:{model.name}")


def _cosines(model: AskedModel, pairs: list[list[list[str]]]) -> list[list[list[float]]]:
    encoder = _encoder(model)
    texts = [*_UNRELATED, *(" ".join(side) for pair in pairs for side in pair)]
    encoded = encoder.encode(texts, [ceil(encoder.last_layer * DEPTH)])
    words = [np.add.reduceat(own.vectors[0].astype(np.float32), own.starts[:-1]) for own in encoded]
    words = [vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in words]
    unrelated, *found = (first @ second.T for first, second in zip(words[::2], words[1::2]))
    zero = float(np.median(unrelated))
    return [((cosines.astype(float) - zero) / (1 - zero)).round(2).tolist() for cosines in found]


def alignments(items: Sequence[Item]) -> list[Alignment]:
    """Raises ModelUnavailable."""
    found = ask(items[0].options.aligner, items, _cosines)
    return [Alignment(item.sentences[0], item.sentences[1], np.array(cosines)) for item, cosines in zip(items, found)]


def too_long_to_align(item: Item) -> Rejection | None:
    long = sum(map(len, item.sentences)) > MAX_PAIR_WORDS
    return Rejection("too-long", f"the pair is past the aligner's limit of {MAX_PAIR_WORDS} words") if long else None
