"""Ways to get a frozen model's own answers for less work. None changes more than a float's last digits."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn

from recast.core.json_rows import Json

_SMALLEST_WORTHWHILE = 100_000  # weights of a linear layer


@contextmanager
def sped_up(model: Any) -> Iterator[None]:
    """Within this the model is faster."""
    with ExitStack() as changes:
        _use_onednn(model, changes)
        if model.config.model_type == "deberta-v2":
            for layer in model.base_model.encoder.layer:
                _trim_distances(layer.attention.self, changes)
        yield


def _use_onednn(model: nn.Module, changes: ExitStack) -> None:
    """torch multiplies float32 with MKL, which is a third slower than its own oneDNN on AMD's processors."""
    if not torch.backends.mkldnn.is_available() or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return
    for layer in model.modules():
        if type(layer) is not nn.Linear or layer.weight.numel() < _SMALLEST_WORTHWHILE:
            continue
        if layer.weight.dtype == torch.float32 and layer.weight.device.type == "cpu":
            changes.enter_context(layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn()))
            changes.enter_context(layer.register_forward_hook(lambda _, _inputs, output: output.to_dense()))


def _trim_distances(attention: Any, changes: ExitStack) -> None:
    """DeBERTa projects and scores 512 distances in every layer, though a short text has few of them."""
    if not attention.relative_attention:
        return
    every = attention.pos_ebd_size

    def trim(_attention: nn.Module, arguments: tuple, keywords: Json) -> tuple[tuple, Json]:
        span = min(every, arguments[0].shape[1])
        attention.pos_ebd_size = span
        return arguments, keywords | {"rel_embeddings": keywords["rel_embeddings"][every - span : every + span]}

    changes.callback(setattr, attention, "pos_ebd_size", every)
    changes.enter_context(attention.register_forward_pre_hook(trim, with_kwargs=True))
