"""A model's layers, whatever its architecture. What can be tried on a short input is tried, not assumed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor, nn

from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.models.checkpoints import quiet_transformers

DEFAULT_POSITIONS = 512
_SAMPLE = 7  # subwords


class StopPass(Exception):
    """Raised by a hook to end a forward pass."""


def text_model(model: Any) -> Any:
    """The part that reads text: the language model of a multimodal model, or the encoder of an encoder-decoder."""
    model = getattr(model, "language_model", model)
    return (
        model.encoder
        if hasattr(model, "decoder") and hasattr(getattr(model, "encoder", None), "get_input_embeddings")
        else model
    )


def longest_input(model: Any) -> int:
    """RoBERTa and its kin number positions from just after their padding index."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    tables = (table for name, table in model.named_modules() if name.endswith("embeddings.position_embeddings"))
    padding = getattr(next(tables, None), "padding_idx", None)
    if positions <= 0:
        return DEFAULT_POSITIONS
    return positions if padding is None else positions - padding - 1


def block_input(arguments: tuple, keywords: Json) -> Tensor:
    """The hidden states, among the arguments that a block was called with."""
    return arguments[0] if arguments else keywords["hidden_states"]


def are_close(one: Tensor, other: Tensor) -> bool:
    """Whether two outputs of a model differ by no more than rounding."""
    tolerance = 1e-4 if one.dtype == torch.float32 else 3e-2
    return one.shape == other.shape and bool((one - other.to(one)).float().norm() <= tolerance * one.float().norm())


class Stack:
    """Layer 0 is the embeddings, and layer n what block n gives."""

    def __init__(self, model: Any, name: str, padding: int) -> None:
        self.model = model
        self._padding = padding
        self.size = model.get_input_embeddings().weight.shape[0]
        sample = [[(self.size // 2 + n) % self.size for n in range(_SAMPLE)]]
        kind = f"{name} ({model.config.model_type})"
        try:
            whole = self._whole(sample)
        except (ValueError, TypeError, AttributeError, IndexError, RuntimeError) as error:
            raise InputError(f"{kind} is not supported: it does not run on text alone ({first_line(error)})") from error
        if any(state.shape[:2] != (1, _SAMPLE) for state in whole):
            raise InputError(f"{kind} is not supported: its layers do not keep a vector for each subword")
        self.blocks = self._find_blocks(sample, whole)
        self.ignores_padding = are_close(whole[-1][0], self._whole([sample[0], sample[0] * 2])[-1][0, :_SAMPLE])

    @torch.inference_mode()
    def _run(self, inputs: list[list[int]], **options: Any) -> Any:
        longest = max(map(len, inputs))
        device = self.model.get_input_embeddings().weight.device
        ids = torch.tensor([row + [self._padding] * (longest - len(row)) for row in inputs], device=device)
        mask = torch.tensor([[1] * len(row) + [0] * (longest - len(row)) for row in inputs], device=device)
        with quiet_transformers():
            return self.model(input_ids=ids, attention_mask=mask, **options)

    def _whole(self, inputs: list[list[int]]) -> Sequence[Tensor]:
        return self._run(inputs, output_hidden_states=True).hidden_states

    def _up_to(self, blocks: Sequence[nn.Module], inputs: list[list[int]]) -> list[Tensor]:
        """What enters each block. The last of them is never run."""
        states: list[Tensor] = []

        def note(_block: nn.Module, arguments: tuple, keywords: Json) -> None:
            states.append(block_input(arguments, keywords))
            if len(states) == len(blocks):
                raise StopPass

        with ExitStack() as hooks, suppress(StopPass):
            for block in blocks:
                hooks.enter_context(block.register_forward_pre_hook(note, with_kwargs=True))
            self._run(inputs)
        return states

    def _find_blocks(self, sample: list[list[int]], whole: Sequence[Tensor]) -> list[nn.Module]:
        """Empty where no list of modules takes in exactly the hidden states, as with shared or transposed layers."""
        for modules in self.model.modules():
            if isinstance(modules, nn.ModuleList) and len(modules) == len(whole) - 1:
                with suppress(KeyError, AttributeError):
                    states = self._up_to(list(modules), sample)
                    if len(states) == len(modules) and all(map(are_close, states, whole)):
                        return list(modules)
        return []

    def states(self, inputs: list[list[int]], layers: Sequence[int]) -> list[Tensor]:
        """The pass stops at the deepest layer asked for."""
        early = max(layers) < len(self.blocks)
        states = self._up_to(self.blocks[: max(layers) + 1], inputs) if early else self._whole(inputs)
        return [states[layer] for layer in layers]


def token_batches(lengths: Sequence[int], tokens: int, *, padded: bool = True) -> Iterator[list[int]]:
    """Inputs of like length, so many that a batch has about `tokens` subwords."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    while order:
        longest = lengths[order[-1]]
        batch = [n for n in order[-max(1, tokens // longest) :] if padded or lengths[n] == longest]
        del order[-len(batch) :]
        yield batch
