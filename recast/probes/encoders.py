"""Frozen Hugging Face models as encoders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from recast.probes.subwords import align, windows
from recast.schemas.dataset import file_hash
from recast.schemas.errors import InputError, first_line
from recast.schemas.groups import digest

SUBWORDS_A_BATCH = 1024
DEFAULT_WINDOW = 512


@dataclass
class Encoded:
    """`vectors` is layers by subwords by width. Token i has the subwords from `starts[i]` to `starts[i + 1]`."""

    vectors: np.ndarray
    starts: list[int]
    windowed: bool = False


class Encoder(Protocol):
    name: str

    @property
    def identity(self) -> dict[str, object]:
        """All that the vectors depend on, besides the text and the layer."""

    @property
    def last_layer(self) -> int: ...

    @property
    def reads_ahead(self) -> bool:
        """False where a word's vector cannot depend on later words although it does on earlier ones."""

    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]: ...


def check_device(device: str) -> None:
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        raise InputError(f"the device {device!r} is not available here; use --device cpu")


@dataclass
class TransformerEncoder:
    """`twice` feeds the text twice and reads the second copy. `untrained` gives the model random weights."""

    name: str
    model_name: str
    device: str = "cpu"
    twice: bool = False
    untrained: bool = False

    def _load(self, loader: str, **options: Any) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()  # Unused task heads are no news.
        # Silences the bar for reading weights from disk. Downloads keep theirs.
        hook = transformers.logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
        try:
            return getattr(transformers, loader).from_pretrained(self.model_name, trust_remote_code=False, **options)
        except Exception as error:  # The Hub client, tokenizers and safetensors each have their own kinds.
            cure = "check the name, or download it where there is a network and pass its folder with --encoder"
            raise InputError(
                f"cannot load the encoder {self.model_name} ({first_line(error)[:120]}); {cure}"
            ) from error
        finally:
            transformers.logging.set_tqdm_hook(hook)

    @cached_property
    def config(self) -> Any:
        return self._load("AutoConfig")

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self._load("AutoTokenizer")
        if not tokenizer.is_fast:
            raise InputError(f"{self.model_name}: its tokenizer gives no character offsets, which probing needs")
        return tokenizer

    @cached_property
    def model(self) -> Any:
        import transformers

        if self.untrained:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                model = transformers.AutoModel.from_config(self.config)
        else:
            model = self._load("AutoModel", use_safetensors=True)  # Other checkpoints are pickles.
        model = model.get_encoder() if self.config.is_encoder_decoder else model
        return model.eval().to(self.device, torch.float32 if self.device == "cpu" else torch.float16)

    def _revision(self) -> str:
        if (folder := Path(self.model_name)).is_dir():
            return digest(*map(file_hash, [folder / "config.json", *sorted(folder.glob("*.safetensors"))])).hex()
        from transformers.utils import cached_file

        return Path(cached_file(self.model_name, "config.json")).parent.name  # The snapshot's folder is its commit.

    @cached_property
    def identity(self) -> dict[str, object]:
        return {
            "model": self.config.model_type,
            "revision": self._revision(),
            "tokenizer": digest(self.tokenizer.backend_tokenizer.to_str()).hex(),
            "half_precision": self.device != "cpu",
            "twice": self.twice,
            "untrained": self.untrained,
        }

    @property
    def last_layer(self) -> int:
        return self.config.num_hidden_layers

    @property
    def reads_ahead(self) -> bool:
        from transformers.models.auto import modeling_auto as kinds

        kind = self.config.model_type
        causal = kind in kinds.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and kind not in kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        return self.twice or self.config.is_encoder_decoder or not (causal or getattr(self.config, "is_decoder", False))

    @cached_property
    def _frame(self) -> tuple[list[int], list[int], int]:
        """The special subwords before and after a text, and how many others fit between them."""
        sample = self.tokenizer("a", return_special_tokens_mask=True)
        own = [i for i, special in enumerate(sample["special_tokens_mask"]) if not special]
        before, after = sample["input_ids"][: own[0]], sample["input_ids"][own[-1] + 1 :]
        positions = getattr(self.config, "max_position_embeddings", DEFAULT_WINDOW)
        positions -= 2 * (
            "roberta" in self.config.model_type or self.config.model_type == "mpnet"
        )  # They count from 2.
        return before, after, positions - len(before) - len(after)

    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        before, after, size = self._frame
        aligned = align(self.tokenizer, [f"{text} {text}" for text in texts] if self.twice else texts)
        cuts = [(n, *window) for n, (ids, _) in enumerate(aligned) for window in windows(len(ids), size)]
        inputs = [before + aligned[n][0][start : start + size] + after for n, start, _, _ in cuts]
        vectors = [np.empty((len(layers), len(ids), self.config.hidden_size), np.float16) for ids, _ in aligned]
        order = sorted(range(len(inputs)), key=lambda i: len(inputs[i]))
        while order:
            count = max(1, SUBWORDS_A_BATCH // len(inputs[order[-1]]))
            order, batch = order[:-count], order[-count:]
            for i, states in zip(batch, self._forward([inputs[i] for i in batch], layers)):
                n, start, first, end = cuts[i]
                vectors[n][:, first:end] = states[:, len(before) + first - start : len(before) + end - start]
        encoded = []
        for matrix, (ids, starts) in zip(vectors, aligned):
            starts = starts[len(starts) // 2 :] if self.twice else starts
            encoded.append(Encoded(matrix[:, starts[0] :], [start - starts[0] for start in starts], len(ids) > size))
        return encoded

    @torch.inference_mode()
    def _forward(self, inputs: list[list[int]], layers: Sequence[int]) -> np.ndarray:
        longest, padding = max(map(len, inputs)), self.tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [padding] * (longest - len(row)) for row in inputs], device=self.device)
        mask = torch.tensor([[1] * len(row) + [0] * (longest - len(row)) for row in inputs], device=self.device)
        states = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        limit = torch.finfo(torch.float16).max
        return torch.stack([states[layer] for layer in layers], dim=1).clamp(-limit, limit).half().cpu().numpy()
