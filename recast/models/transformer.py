"""Frozen Hugging Face models as encoders."""

from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from typing_extensions import override

from recast.core.errors import InputError
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.models.backbone import Backbone
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import Encoded, Encoder
from recast.models.precision import narrowed
from recast.models.stack import Stack, longest_input, token_batches
from recast.models.subwords import align, windows


class UntrainedBackbone(Backbone):
    """A model's shape and tokenizer, with random weights that are the same every time."""

    @cached_property
    def model(self) -> Any:
        """A new model of the checkpoint's config."""
        import transformers

        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            model = transformers.AutoModel.from_config(self.checkpoint.config)
        return model.eval().to(self.placement.device, getattr(torch, self.placement.dtype))


class TransformerEncoder(Encoder):
    """`untrained:NAME` has NAME's shape and tokenizer, with random weights. A `checkpoint` stands in for the name."""

    def __init__(self, name: str, checkpoint: Checkpoint | None = None, /, **options: Any) -> None:
        super().__init__(name, **options)
        self.untrained = not checkpoint and name.startswith("untrained:")
        self.checkpoint = checkpoint or Checkpoint(self.argument if name.startswith(("untrained:", "hf:")) else name)
        self.backbone = (UntrainedBackbone if self.untrained else Backbone)(self.checkpoint, self.options)
        self.placement = self.backbone.placement

    @property
    def tokenizer(self) -> Any:
        """The model's tokenizer."""
        return self.checkpoint.tokenizer

    @property
    def stack(self) -> Stack:
        """The model's layers."""
        return self.backbone.stack

    @property
    @override
    def is_in_memory(self) -> bool:
        return self.checkpoint.is_in_memory

    @cached_property
    def _description(self) -> Json:
        return {
            "model": self.checkpoint.config.model_type,
            "revision": self.checkpoint.revision,
            "tokenizer": digest(self.tokenizer.backend_tokenizer.to_str(), self._frame).hex(),
            "half_precision": self.placement.dtype != "float32",
            "dtype": self.placement.dtype,
            "twice": self.options.twice,
            "untrained": self.untrained,
            "libraries": {name: version(name) for name in ("transformers", "torch")},
        }

    @override
    def describe(self) -> Json:
        return self._description

    @property
    @override
    def last_layer(self) -> int:
        config = self.checkpoint.config
        config = config if config.is_encoder_decoder else config.get_text_config()
        layers = getattr(config, "num_hidden_layers", None)
        if not isinstance(layers, int):
            raise InputError(f"{self.name} ({config.model_type}) is not supported: it has no one stack of layers")
        return layers

    @property
    @override
    def reads_ahead(self) -> bool:
        from transformers.models.auto import modeling_auto as kinds

        config = self.checkpoint.config
        if self.options.twice or config.is_encoder_decoder or getattr(config, "attn_type", "") == "bi":
            return True
        generating = {*kinds.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, *kinds.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES}
        causal = config.model_type in generating - set(kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES)
        both_ways = getattr(config.get_text_config(), "use_bidirectional_attention", False)
        return bool(both_ways) or not (causal or getattr(config, "is_decoder", False))

    @cached_property
    def _frame(self) -> tuple[list[int], list[int]]:
        """The special subwords before and after a text."""
        sample = self.tokenizer("a", return_special_tokens_mask=True)
        of_text = [i for i, special in enumerate(sample["special_tokens_mask"]) if not special]
        return sample["input_ids"][: of_text[0]], sample["input_ids"][of_text[-1] + 1 :]

    @override
    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        with self.checkpoint.in_use():
            return self._encode(texts, layers)

    def _encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        (before, after) = self._frame
        twice = self.options.twice
        size = longest_input(self.stack.model) - len(before) - len(after)
        aligned = align(self.tokenizer, [f"{text} {text}" for text in texts] if twice else texts)
        if max(max(ids) for ids, _ in aligned) >= self.stack.size:
            raise InputError(f"{self.name}: the tokenizer has subwords that the model lacks; they are not a pair")
        cuts = [(n, *window) for n, (ids, _) in enumerate(aligned) for window in windows(len(ids), size)]
        inputs = [before + aligned[n][0][start : start + size] + after for n, start, _, _ in cuts]
        pieces: dict[int, list[np.ndarray]] = {}
        for batch in token_batches(
            list(map(len, inputs)), self.options.batch_tokens, padded=self.stack.ignores_padding
        ):
            states = [self._stored(state) for state in self.stack.states([inputs[i] for i in batch], layers)]
            for row, i in enumerate(batch):
                _, start, first, end = cuts[i]
                pieces[i] = [state[row, len(before) + first - start : len(before) + end - start] for state in states]
        encoded = []
        windows_by_text = groupby(range(len(cuts)), key=lambda i: cuts[i][0])
        for (ids, starts), (_, numbers) in zip(aligned, windows_by_text):
            starts = starts[len(starts) // 2 :] if twice else starts
            vectors = [np.concatenate(parts)[starts[0] :] for parts in zip(*(pieces[i] for i in numbers))]
            encoded.append(Encoded(vectors, [start - starts[0] for start in starts], len(ids) > size))
        return encoded

    def _stored(self, state: Tensor) -> np.ndarray:
        if not state.isfinite().all():
            raise InputError(f"{self.name} overflows in {self.placement.dtype}; use --dtype float32 or bfloat16")
        return narrowed(state.float().cpu().numpy())
