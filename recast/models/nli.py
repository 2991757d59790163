"""A model that classifies a premise and a hypothesis."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from recast.annotation.examples import NLI_LABELS
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.formats.common.layouts import read_label
from recast.models.backbone import Backbone
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions

Pair = Sequence[Sequence[str]]  # the tokens of each side, or of a lone text


def nli_labels(config: Any, name: str) -> list[str]:
    """The model's labels in its own order, which only its config can tell."""
    named = [str(config.id2label[number]) for number in sorted(config.id2label)]
    labels = [read_label(label, ()) or "" for label in named]
    if not set(labels) <= set(NLI_LABELS) or len(set(labels)) < max(2, len(labels)):
        advice = "if it is an NLI model, put their names in id2label of its config.json"
        raise InputError(f"{name} calls its labels {', '.join(named)[:80]}, and their order is never guessed; {advice}")
    return labels


@dataclass(frozen=True)
class EncodedPair:
    """`words` has, for each subword, the number of its token within the pair, or -1 for a special one."""

    inputs: Json
    words: list[int]


class NliModel(Backbone):
    """A classifier of NLI pairs. They reach it as its tokenizer frames them, with its separators and segment ids."""

    def __init__(self, checkpoint: Checkpoint, options: DeviceOptions) -> None:
        super().__init__(checkpoint, options, "AutoModelForSequenceClassification")
        self.labels = nli_labels(checkpoint.config, checkpoint.name)

    def encode(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Each pair's subwords, and the token that each subword is part of."""
        texts = [[" ".join(side) for side in sides] for sides in zip(*pairs)]
        encoded = self.tokenizer(*texts, return_offsets_mapping=True, split_special_tokens=True, verbose=False)
        offsets = encoded.pop("offset_mapping")
        found = []
        for number, sides in enumerate(pairs):
            ends = [[end - 1 for end in accumulate(len(token) + 1 for token in side)] for side in sides]
            words = [
                -1 if side is None else min(bisect_right(ends[side], start), len(ends[side]) - 1) + side * len(sides[0])
                for side, (start, _) in zip(encoded.sequence_ids(number), offsets[number])
            ]
            found.append(EncodedPair({name: rows[number] for name, rows in encoded.items()}, words))
        return found

    def batches(self, pairs: Sequence[EncodedPair]) -> Iterator[tuple[list[int], Json]]:
        """The numbers of each batch's pairs, and the model's inputs."""
        return self.padded_batches([pair.inputs for pair in pairs])

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[EncodedPair]) -> np.ndarray:
        """Pairs by labels, in the order of `labels`."""
        found = np.empty((len(pairs), len(self.labels)), np.float32)
        for batch, inputs in self.batches(pairs):
            found[batch] = self.model(**inputs).logits.float().softmax(1).cpu().numpy()
        return found
