"""A backbone: one pretrained model at a pinned revision, with its device, padded batches and hooks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.models.checkpoints import Checkpoint, quiet_transformers
from recast.models.encoder import DeviceOptions
from recast.models.stack import Stack, StopPass, are_close, block_input, longest_input, text_model, token_batches

# Gets what enters a block, as texts by subwords by width. It returns what should enter instead, or None.
Hook = Callable[[Tensor], Tensor | None]
_SAMPLE = "a dog ran"


class Backbone:
    """A frozen Hugging Face model, loaded when it is first needed.

    Args:
        checkpoint: the model's name or folder, at one revision.
        options: its device, its number type and the size of its batches.
        loader: the class of transformers that loads it with the right head, such as "AutoModelForCausalLM".
    """

    def __init__(self, checkpoint: Checkpoint, options: DeviceOptions, loader: str = "AutoModel") -> None:
        self.checkpoint = checkpoint
        self.placement = checkpoint.placement(options)
        self.batch_tokens = options.batch_tokens
        self._loader = loader

    @property
    def tokenizer(self) -> Any:
        """The checkpoint's tokenizer."""
        return self.checkpoint.tokenizer

    @cached_property
    def model(self) -> Any:
        """The model itself, on its device."""
        model = self.checkpoint.model(self._loader, self.placement)
        return model if self.checkpoint.is_in_memory else model.requires_grad_(False)

    @property
    def device(self) -> torch.device:
        """Where its inputs must be. A model that is spread over several GPUs takes them on its first."""
        return self.model.get_input_embeddings().weight.device

    @cached_property
    def longest(self) -> int:
        """The most subwords that it takes at once."""
        return longest_input(self.model)

    @cached_property
    def stack(self) -> Stack:
        """Its layers, without any head."""
        return Stack(text_model(self.model.base_model), self.checkpoint.name, self.tokenizer.pad_token_id or 0)

    def padded_batches(self, inputs: Sequence[Mapping[str, Sequence[int]]]) -> Iterator[tuple[list[int], Json]]:
        """Gather tokenised texts of like length. Yields the numbers of a batch's texts, and the model's keywords."""
        lengths = [len(text["input_ids"]) for text in inputs]
        # transformers refuses a batch of several texts for a classifier whose config names no padding.
        tokens = 1 if self._is_classifier and self._classifier_padding is None else self.batch_tokens
        for numbers in token_batches(lengths, tokens, padded=self._can_pad):
            keywords = {}
            for name in inputs[numbers[0]]:
                rows = [torch.tensor(inputs[number][name]) for number in numbers]
                padding = (self.tokenizer.pad_token_id or 0) if name == "input_ids" else 0
                padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
                keywords[name] = padded.to(self.device)
            yield numbers, keywords

    @property
    def _is_classifier(self) -> bool:
        return self._loader == "AutoModelForSequenceClassification"

    @property
    def _classifier_padding(self) -> int | None:
        """A decoder's classifier reads the last subword that is not padding, which only the config tells it."""
        return self.model.config.get_text_config().pad_token_id

    @cached_property
    def _can_pad(self) -> bool:
        """Whether padding after a text leaves the model's answer as it is. That is tried, since models differ.

        XLNet's classifier reads the last place, whatever stands there, and FNet has no attention mask.
        """
        ids = self.tokenizer(_SAMPLE)["input_ids"]

        def logits(padding: int) -> Tensor:
            padded = torch.tensor([ids + [self.tokenizer.pad_token_id or 0] * padding], device=self.device)
            mask = torch.tensor([[1] * len(ids) + [0] * padding], device=self.device)
            with torch.inference_mode(), quiet_transformers():
                found = self.model(input_ids=padded, attention_mask=mask).logits
            return found if self._is_classifier else found[:, : len(ids)]

        return are_close(logits(0), logits(len(ids)))

    @contextmanager
    def hooked(self, hooks: Mapping[int, Hook]) -> Iterator[None]:
        """Call each layer's hook on what that layer passes to the next block. Layer 0 is the embeddings.

        A hook that has seen enough may raise StopPass, which ends the `with` block quietly.
        """
        if hooks and not self.stack.blocks:
            kind = f"{self.checkpoint.name} ({self.model.config.model_type})"
            raise InputError(f"{kind} has shared or reshaped layers, so they cannot be read or changed one by one")
        with ExitStack() as handles, suppress(StopPass):
            for layer, hook in hooks.items():
                block = self.stack.blocks[layer]
                handles.enter_context(block.register_forward_pre_hook(partial(_call, hook), with_kwargs=True))
            yield


def _call(hook: Hook, _block: nn.Module, arguments: tuple, keywords: Json) -> tuple[tuple, Json] | None:
    state = hook(block_input(arguments, keywords))
    if state is None:
        return None
    if arguments:
        return (state, *arguments[1:]), keywords
    return arguments, keywords | {"hidden_states": state}
