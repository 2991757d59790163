"""What an NLI model shows of how a pair's words correspond: their vectors, and their attention to each other."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recast.models.nli import EncodedPair, NliModel, Pair
from recast.models.pinned import NLI_BIAS
from recast.models.speed_ups import sped_up
from recast.models.stack import StopPass

_LEAST_ATTENTION = 1e-3  # Keeps the logarithm of none finite.


@dataclass(frozen=True)
class Reading:
    """What one pass shows of a pair. Its words are the premise's `cut`, and then the hypothesis's.

    Attributes:
        states: layers by words by width: the vectors that enter each layer.
        attention: heads by words by words, for all those layers. A word gives the mean of what its subwords give,
            and gets the sum of what they get.
        classifier_attention: heads by words: what each gets from the subword that the classifier reads.
    """

    cut: int
    states: np.ndarray
    attention: np.ndarray
    classifier_attention: np.ndarray

    @cached_property
    def cosines(self) -> np.ndarray:
        """Layers by premise words by hypothesis words. What all the pair's words share is taken out first."""
        vectors = self.states - self.states.mean(1, keepdims=True)
        directions = vectors / np.linalg.norm(vectors, axis=2, keepdims=True).clip(min=1e-6)
        return directions[:, : self.cut] @ directions[:, self.cut :].transpose(0, 2, 1)

    @property
    def across(self) -> tuple[np.ndarray, np.ndarray]:
        """The attention from the premise and that from the hypothesis, as heads by premise by hypothesis words."""
        cut = self.cut
        return self.attention[:, :cut, cut:], self.attention[:, cut:, :cut].transpose(0, 2, 1)


def log_attention(attention: np.ndarray) -> np.ndarray:
    """Its logarithm, which is finite even for none."""
    return np.log(attention + _LEAST_ATTENTION)


def is_pinned(nli: NliModel) -> bool:
    """Whether this is the model that the shipped weights know, in whatever folder and number type."""
    *_, bias = nli.model.parameters()
    return torch.equal(torch.tensor(NLI_BIAS).to(bias.dtype), bias.cpu())


def _states_and_attention(nli: NliModel, inputs: Any, layers: int) -> tuple[Tensor, Tensor]:
    """For each pair of a batch, on the CPU: the subword states that enter each layer, and every head's attention."""
    states: list[Tensor] = []
    heads: list[Tensor] = []

    def note(_attention: Any, arguments: tuple, outputs: tuple) -> None:
        states.append(arguments[0])
        heads.append(outputs[1])
        if len(heads) == layers:
            raise StopPass  # Nothing after this attention is read.

    with ExitStack() as hooks, suppress(StopPass), sped_up(nli.model), torch.inference_mode():
        for layer in nli.model.base_model.encoder.layer:
            hooks.enter_context(layer.attention.self.register_forward_hook(note))
        nli.model(**inputs, output_attentions=True)
    return torch.stack(states, 1).float().cpu(), torch.cat(heads, 1).float().cpu()


def _by_words(pair: Pair, encoded: EncodedPair, states: Tensor, attention: Tensor) -> Reading:
    subwords = len(encoded.words)
    members = (torch.arange(sum(map(len, pair)))[:, None] == torch.tensor(encoded.words)).float()
    averaging = members / members.sum(1, keepdim=True).clamp(min=1)
    received = attention[:, :subwords, :subwords] @ members.T
    arrays = averaging @ states[:, :subwords], averaging @ received, received[:, 0]
    return Reading(len(pair[0]), *(array.numpy() for array in arrays))


def readings(nli: NliModel, pairs: Sequence[Pair], layers: int) -> Iterator[tuple[int, Reading]]:
    """Each pair's number and its reading, from a pass that stops at the attention of the last of so many `layers`.

    A pair that is too long for the model is left out.
    """
    if nli.model.config._attn_implementation != "eager":  # The fused kinds, such as sdpa, never form the weights.
        nli.model.set_attn_implementation("eager")
    encoded = nli.encode(pairs)
    fitting = [number for number, pair in enumerate(encoded) if len(pair.words) <= nli.longest]
    for batch, inputs in nli.batches([encoded[number] for number in fitting]):
        for place, states, attention in zip(batch, *_states_and_attention(nli, inputs, layers)):
            number = fitting[place]
            yield number, _by_words(pairs[number], encoded[number], states, attention)
