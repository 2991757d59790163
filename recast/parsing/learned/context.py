"""A frozen transformer's word vectors, as further input to a network."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from recast.annotation.sentence import Sentence
from recast.core.config import StrictModel
from recast.core.errors import InputError
from recast.models.checkpoints import ModelUnavailable
from recast.models.encoder import DeviceOptions, Encoder, load_encoder
from recast.models.precision import narrowed
from recast.models.word_vectors import word_vectors

# The middle layers know most about syntax, and the later ones about meaning. The last quarter is never run.
DEPTHS = ((3 / 12, 4 / 12, 5 / 12, 6 / 12), (7 / 12, 8 / 12, 9 / 12))
_TEXTS_AT_ONCE = 256  # Every layer's vectors are held for so many.


class Context(StrictModel):
    """Which vectors a network reads. `encoder` is NAME@REVISION, and `depths` is as for `word_vectors`."""

    encoder: str
    depths: tuple[tuple[float, ...], ...] = DEPTHS

    def vectors(self, sentences: Sequence[Sentence], options: DeviceOptions) -> list[np.ndarray]:
        """For each sentence, words by width. They are in half precision, since training holds a whole corpus's."""
        encoder = _encoder(self.encoder, options)
        texts = [" ".join(sentence.tokens) for sentence in sentences]
        by_length = sorted(range(len(texts)), key=lambda number: len(texts[number]))
        found = {}
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            numbers = by_length[start : start + _TEXTS_AT_ONCE]
            for number, vectors in zip(numbers, word_vectors(encoder, [texts[n] for n in numbers], self.depths)):
                found[number] = narrowed(vectors.reshape(len(vectors), -1))
        return [found[number] for number in range(len(texts))]


@lru_cache(maxsize=1)
def _encoder(name: str, options: DeviceOptions) -> Encoder:
    try:
        encoder = load_encoder(f"hf:{name}", **dict(options))
        encoder.describe()  # It is here that a missing model shows.
    except ModelUnavailable as error:
        raise InputError(
            f"these labels need {name} from the Hub, which cannot be loaded; check its name and the network, "
            "or leave out --accurate and choose a role labeller that needs no encoder"
        ) from error
    return encoder
