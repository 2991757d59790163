"""Running a model on tokenised texts, with or without edits to its word vectors.

Layer n is edited as it enters the next block, at every subword of the text, but not at separators or in a prompt's
own words.
"""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.models.backbone import Backbone, Hook
from recast.models.nli import EncodedPair
from recast.models.stack import StopPass

EncodedText = EncodedPair  # Its `words` has -1 for each subword that is not to be edited.
Edits = Mapping[int, Callable[[Tensor], Tensor]]  # by layer
Guess = tuple[int, int]  # a place in a text, and the subword whose probability there is wanted


def _edited(edit: Callable[[Tensor], Tensor], is_word: Tensor, state: Tensor) -> Tensor:
    return torch.where(is_word[..., None].to(state.device), edit(state.float()).to(state.dtype), state)


def _batches(
    backbone: Backbone, texts: Sequence[EncodedText], edits: Edits
) -> Iterator[tuple[list[int], Json, dict[int, Hook]]]:
    """The numbers of each batch's texts, the model's keywords, and the hooks that make the edits."""
    for numbers, inputs in backbone.padded_batches([text.inputs for text in texts]):
        is_word = nn.utils.rnn.pad_sequence([torch.tensor(texts[n].words) >= 0 for n in numbers], batch_first=True)
        yield numbers, inputs, {layer: partial(_edited, edit, is_word) for layer, edit in edits.items()}


def _logits(backbone: Backbone, inputs: Json, hooks: Mapping[int, Hook]) -> Tensor:
    with torch.inference_mode(), backbone.hooked(hooks):
        return backbone.model(**inputs).logits


def label_probabilities(backbone: Backbone, texts: Sequence[EncodedText], edits: Edits) -> np.ndarray:
    """Texts by labels: a classifier's probabilities."""
    probabilities = np.empty((len(texts), backbone.model.config.num_labels))
    for numbers, inputs, hooks in _batches(backbone, texts, edits):
        probabilities[numbers] = _logits(backbone, inputs, hooks).float().softmax(1).cpu().numpy()
    return _require_numbers(backbone, probabilities)


def _require_numbers(backbone: Backbone, values: np.ndarray) -> np.ndarray:
    """The values, unless one is NaN. That would count as a wrong answer, and pass for a result."""
    if np.isnan(values).any():
        problem = f"{backbone.checkpoint.name} gives values that are no numbers in {backbone.placement.dtype}"
        raise InputError(f"{problem}; use --dtype float32, or check its weights")
    return values


def surprisals(
    backbone: Backbone, texts: Sequence[EncodedText], guesses: Sequence[Sequence[Guess]], edits: Edits
) -> list[np.ndarray]:
    """For each text, a language model's surprisal at each of its guesses, in bits.

    Args:
        backbone: the language model.
        texts: as it reads them.
        guesses: for each text, pairs of a place and the subword that is to be guessed there.
        edits: what to do to the states that leave some of its layers.
    """
    found = [np.empty(0)] * len(texts)
    can_skip_places = "logits_to_keep" in inspect.signature(backbone.model.forward).parameters
    for numbers, inputs, hooks in _batches(backbone, texts, edits):
        computed = list(range(inputs["input_ids"].shape[1]))
        if can_skip_places:  # A score for every word of the vocabulary is a large part of the work.
            computed = sorted({place for number in numbers for place, _ in guesses[number]})
            inputs["logits_to_keep"] = torch.tensor(computed).to(backbone.device)
        output = _logits(backbone, inputs, hooks)
        for row, number in enumerate(numbers):
            places = [bisect_left(computed, place) for place, _ in guesses[number]]
            subwords = torch.tensor([subword for _, subword in guesses[number]]).to(output.device)
            nats = nn.functional.cross_entropy(output[row, places].float(), subwords, reduction="none")
            found[number] = _require_numbers(backbone, nats.cpu().numpy().astype(float) / np.log(2))
    return found


def vectors(backbone: Backbone, texts: Sequence[EncodedText], layer: int, edits: Edits) -> Tensor:
    """What leaves a layer, with a row for each subword that edits reach.

    Args:
        backbone: the model.
        texts: as it reads them.
        layer: the number of the one to read.
        edits: what to do first to the states that leave earlier layers.
    """
    found: dict[int, Tensor] = {}

    def note(numbers: list[int], state: Tensor) -> None:
        for row, number in enumerate(numbers):
            is_word = torch.tensor(texts[number].words) >= 0
            found[number] = state[row, : len(is_word)].float().cpu()[is_word]
        raise StopPass

    for numbers, inputs, hooks in _batches(backbone, texts, edits):
        with torch.inference_mode(), backbone.hooked(hooks | {layer: partial(note, numbers)}):
            backbone.model(**inputs)
    return torch.cat([found[number] for number in range(len(texts))])
