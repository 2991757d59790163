"""What an NLI model shows of how a pair's words correspond: their vectors, and their attention to each other."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recast.models.nli import EncodedPair, NliModel, Pair
from recast.models.speed_ups import sped_up
from recast.models.stack import StopPass

VECTOR_DEPTH = 1 / 2  # of the model's layers
_LEAST_ATTENTION = 1e-3  # Keeps the logarithm of none finite.


@dataclass(frozen=True)
class Reading:
    """What one pass shows of a pair. Both arrays are premise words by hypothesis words.

    Attributes:
        cosines: between the words' vectors in the middle layer.
        heads: has a third dimension. It holds the logarithm of each head's attention, and then each layer's cosine.
    """

    cosines: np.ndarray
    heads: np.ndarray


def classifier_bias(nli: NliModel) -> Tensor:
    """Any further training changes it, and saving the model to a folder does not."""
    *_, bias = nli.model.parameters()
    return bias.cpu()


def has_bias(nli: NliModel, known: Sequence[float]) -> bool:
    """Whether this is the model whose `classifier_bias` was noted, in whatever number type it now runs."""
    bias = classifier_bias(nli)
    return torch.equal(torch.tensor(known).to(bias.dtype), bias)


def membership(encoded: EncodedPair, pair: Pair) -> Tensor:
    """Words by subwords: 1 where the subword is part of the word."""
    return (torch.arange(sum(map(len, pair)))[:, None] == torch.tensor(encoded.words)).float()


def _averaging(members: Tensor) -> Tensor:
    return members / members.sum(1, keepdim=True).clamp(min=1)


def word_cosines(states: Tensor, members: Tensor, cut: int) -> np.ndarray:
    """Premise words by hypothesis words, from one pair's subword states. What all its words share is taken out."""
    vectors = _averaging(members) @ states[: members.shape[1]]
    directions = torch.nn.functional.normalize(vectors - vectors.mean(0), dim=1)
    return (directions[:cut] @ directions[cut:].T).numpy()


def _word_attention(heads: Tensor, members: Tensor, cut: int) -> np.ndarray:
    """A word gives the mean of what its subwords give, and gets the sum of what they get. Both ways are added."""
    subwords = members.shape[1]
    logs = (_averaging(members) @ heads[:, :subwords, :subwords] @ members.T + _LEAST_ATTENTION).log()
    return (logs[:, :cut, cut:] + logs[:, cut:, :cut].mT).permute(1, 2, 0).numpy()


def _states_and_attention(nli: NliModel, inputs: Any) -> tuple[Tensor, Tensor]:
    """For each pair of a batch, on the CPU: the subword states that enter each layer, and every head's attention."""
    layers = nli.model.base_model.encoder.layer
    states: list[Tensor] = []
    heads: list[Tensor] = []

    def note(_attention: Any, arguments: tuple, outputs: tuple) -> None:
        states.append(arguments[0])
        heads.append(outputs[1])
        if len(heads) == len(layers):
            raise StopPass  # Nothing after the last attention is read.

    with ExitStack() as hooks, suppress(StopPass), sped_up(nli.model), torch.inference_mode():
        for layer in layers:
            hooks.enter_context(layer.attention.self.register_forward_hook(note))
        nli.model(**inputs, output_attentions=True)
    return torch.stack(states, 1).float().cpu(), torch.cat(heads, 1).float().cpu()


def readings(nli: NliModel, pairs: Sequence[Pair]) -> Iterator[tuple[int, Reading]]:
    """Each pair's number and its reading, from one pass. A pair that is too long for the model is left out."""
    if nli.model.config._attn_implementation != "eager":  # The fused kinds, such as sdpa, never form the weights.
        nli.model.set_attn_implementation("eager")
    encoded = nli.encode(pairs)
    fitting = [number for number, pair in enumerate(encoded) if len(pair.words) <= nli.longest]
    for batch, inputs in nli.batches([encoded[number] for number in fitting]):
        for place, states, attention in zip(batch, *_states_and_attention(nli, inputs)):
            number = fitting[place]
            members = membership(encoded[number], pairs[number])
            cut = len(pairs[number][0])
            cosines = [word_cosines(layer, members, cut) for layer in states]
            heads = np.dstack([_word_attention(attention, members, cut), *cosines])
            yield number, Reading(cosines[int(VECTOR_DEPTH * len(cosines))], heads)
