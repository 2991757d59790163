"""A model that the user has loaded already, and may have patched, merged or quantised."""

import copy
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from typing_extensions import override

from recast.core.errors import InputError
from recast.models.checkpoints import Checkpoint
from recast.models.devices import DevicePlan
from recast.models.encoder import DeviceOptions, Encoder, load_encoder

IN_MEMORY = "(in memory)"  # ends the name of such a model
# For each loader of a model with a head, the list in transformers of the classes that have that head.
_CLASSES_WITH_HEAD = {
    "AutoModelForCausalLM": "MODEL_FOR_CAUSAL_LM_MAPPING_NAMES",
    "AutoModelForMaskedLM": "MODEL_FOR_MASKED_LM_MAPPING_NAMES",
    "AutoModelForSequenceClassification": "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES",
}
# Asked for hidden states, transformers puts hooks of its own on a model, and notes that in this attribute.
_HAS_CAPTURING_HOOKS = "_output_capturing_hooks_installed"


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A Hugging Face model in memory, with its tokenizer, for `probe`, `features`, `behave` and `erase`.

    It runs where it is, in its own number type, with your hooks, and is left as it was found. Nothing that it computes
    is cached, since no name or hash can tell whether you have changed it.

    Attributes:
        model: a `transformers.PreTrainedModel`. For `behave` and `erase` it needs its head.
        tokenizer: its tokenizer.
        name: what results call it, before the words "(in memory)". By default the name of its class.
    """

    called: ClassVar[str] = "recast.LoadedModel(model, tokenizer)"  # in the message on a wrong argument

    model: Any = field(repr=False)
    tokenizer: Any = field(repr=False)
    name: str = ""

    def __post_init__(self) -> None:
        import transformers

        if not isinstance(self.model, transformers.PreTrainedModel):
            advice = "of a wrapper, such as peft's or torch.compile's, give the model inside"
            raise InputError(f"LoadedModel takes a model of transformers, not a {type(self.model).__name__}; {advice}")
        if not isinstance(self.tokenizer, transformers.PreTrainedTokenizerBase) or not self.tokenizer.is_fast:
            kind = type(self.tokenizer).__name__
            raise InputError(f"LoadedModel takes a tokenizer of transformers that gives offsets, not a {kind}")


class LoadedCheckpoint(Checkpoint):
    """A LoadedModel during one call. Its revision is new each time, so no earlier result passes for its own."""

    is_in_memory = True

    def __init__(self, loaded: LoadedModel, name: str) -> None:
        self.name = name
        self.loaded = loaded

    @cached_property
    def revision(self) -> str:
        """A word that says so, and a random mark."""
        return f"unversioned {uuid.uuid4().hex}"

    @override
    def identity(self) -> str:
        return self.revision

    @property
    def _classes(self) -> list[str]:
        """The names of the model's class and of its bases, as far as they are transformers' own."""
        bases = type(self.loaded.model).__mro__
        return [base.__name__ for base in bases if base.__module__.startswith("transformers.")]

    @cached_property
    def config(self) -> Any:
        """A copy that names the model's present class, and not the one that it was once saved as."""
        config = copy.deepcopy(self.loaded.model.config)
        config.architectures = self._classes[:1]
        return config

    @cached_property
    def tokenizer(self) -> Any:
        """A copy, because a tokenizer keeps the padding and the truncation of its last call."""
        tokenizer = copy.deepcopy(self.loaded.tokenizer)
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.no_truncation()
        return tokenizer

    @override
    def placement(self, options: DeviceOptions) -> DevicePlan:
        model = self.loaded.model
        plan = DevicePlan(str(model.device), str(model.dtype).removeprefix("torch."))
        is_elsewhere = options.device not in ("cpu", "auto", plan.device, model.device.type)
        if is_elsewhere or options.dtype not in ("auto", plan.dtype):
            raise InputError(f"{self.name} is on {plan.device} in {plan.dtype}, and is never moved; use model.to(...)")
        return plan

    @override
    def model(self, loader: str, placement: DevicePlan, **_: Any) -> Any:
        from transformers.models.auto import modeling_auto

        if loader in _CLASSES_WITH_HEAD:
            wanted = getattr(modeling_auto, _CLASSES_WITH_HEAD[loader]).get(self.config.model_type)
            if wanted not in self._classes:
                raise InputError(f"{self.name} lacks the head that these items need; load it with {loader}")
        return self.loaded.model

    @contextmanager
    @override
    def in_use(self) -> Iterator[None]:
        modules = list(self.loaded.model.modules())
        found = [(one.training, set(one._forward_hooks), _HAS_CAPTURING_HOOKS in vars(one)) for one in modules]
        try:
            for module in modules:
                module.training = False  # `eval` and `train` may do more, such as merging an adapter's weights.
            yield
        finally:
            for module, (was_training, hooks, had_capturing_hooks) in zip(modules, found):
                module.training = was_training
                for added in module._forward_hooks.keys() - hooks:
                    del module._forward_hooks[added]
                    module._forward_hooks_with_kwargs.pop(added, None)
                if not had_capturing_hooks:
                    vars(module).pop(_HAS_CAPTURING_HOOKS, None)


InMemory = dict[str, LoadedCheckpoint]


def named_models(models: Any) -> tuple[list[str], InMemory]:
    """A name for one model or for each of several, and the checkpoints of those in memory, under their names."""
    names = []
    in_memory: InMemory = {}
    is_several = isinstance(models, Iterable) and not isinstance(models, str)
    for model in models if is_several else [models]:
        if isinstance(model, LoadedModel):
            name = f"{model.name or type(model.model).__name__} {IN_MEMORY}"
            if name in in_memory:
                raise InputError(f"two models are called {name}; tell them apart with LoadedModel(..., name=...)")
            in_memory[name] = LoadedCheckpoint(model, name)
            names.append(name)
        else:
            names.append(os.fspath(model) if isinstance(model, os.PathLike) else model)
    return names, in_memory


def encoder_named(name: str, in_memory: InMemory, **options: Any) -> Encoder:
    """The encoder of this name, which may be one of those in memory."""
    if name not in in_memory:
        return load_encoder(name, **options)
    from recast.models.transformer import TransformerEncoder

    return TransformerEncoder(name, in_memory[name], **options)
