"""A Hugging Face model by name or folder: pinned to one revision, loaded whole, and never from a pickle."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recast.core.errors import InputError, RecastError, first_line
from recast.core.identity import digest, identity_of
from recast.core.json_rows import Json
from recast.models.devices import DevicePlan, place
from recast.models.encoder import DeviceOptions
from recast.storage.hashes import file_hash

_SAFE_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
_PICKLED_WEIGHTS = ("pytorch_model.bin", "pytorch_model.bin.index.json")
# Parts that no word vector passes through.
_UNUSED = re.compile(r"(^|\.)(pooler|lm_head|decoder|visual|vision_\w+|multi_modal_projector|entity_embeddings)\.")
_LEAST_WORDS = 5  # Without its files a tokenizer is still built, from its special tokens and little else.


class ModelUnavailable(InputError):
    """The model is neither on this machine nor to be had from the Hub."""


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hides notes on unused heads and the bars for reading and writing weights. Downloads keep theirs."""
    import transformers

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)


class Checkpoint:
    """`name` is a folder, or NAME[@REVISION] on the Hub. `flag` is the option that messages point to."""

    is_in_memory = False

    def __init__(self, name: str, flag: str = "--encoder") -> None:
        self.name = name
        self._flag = flag
        self._folder = Path(name) if Path(name).is_dir() else None
        self._repository, _, self._asked = (name, "", "") if self._folder else name.partition("@")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from huggingface_hub.errors import GatedRepoError

        try:
            yield
        except (RecastError, MemoryError):
            raise
        except Exception as error:  # The Hub client, tokenizers and safetensors each have their own kinds.
            problem = f"cannot load the model {self.name} ({first_line(error)[:120]})"
            if self._folder:
                raise InputError(f"{problem}; it must be a folder that save_pretrained wrote") from error
            if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
                advice = f"accept its terms at huggingface.co/{self._repository}, then run `hf auth login`"
                raise InputError(f"{self.name} is a gated model; {advice}") from error
            advice = f"check the name, or download it where there is a network and pass its folder with {self._flag}"
            raise ModelUnavailable(f"{problem}; {advice}") from error

    @cached_property
    def revision(self) -> str:
        """The Hub's commit, or a hash of the folder's config and weights."""
        with self._explained():
            if self._folder:
                files = [self._folder / "config.json", *sorted(self._folder.glob("*.safetensors"))]
                return digest(*map(file_hash, files)).hex()
            from huggingface_hub import hf_hub_download

            config = hf_hub_download(self._repository, "config.json", revision=self._asked or None)
            return Path(config).parent.name  # The snapshot's folder is its commit.

    def identity(self) -> str:
        """Of the weights, the tokenizer and the libraries, without importing those."""
        files = [file for file in sorted(self._folder.iterdir()) if file.is_file()] if self._folder else []
        small = [file_hash(file) for file in files if file.suffix in (".json", ".txt", ".model")]
        return identity_of(self.revision, small, version("transformers"), version("torch"))

    @property
    def _pinned(self) -> Json:
        # Asked for "main" of a model without safetensors, transformers has a Hub service open a pull request on it,
        # and loads that. It never does so for a commit.
        return {} if self._folder else {"revision": self.revision}

    def _load(self, loader: str, **options: Any) -> Any:
        import transformers

        with self._explained(), quiet_transformers():
            load = getattr(transformers, loader).from_pretrained
            return load(self._repository, trust_remote_code=False, **self._pinned, **options)

    @cached_property
    def config(self) -> Any:
        """The model's config, which needs none of its weights."""
        return self._load("AutoConfig")

    @cached_property
    def tokenizer(self) -> Any:
        """Its tokenizer. One that gives no character offsets, or has no vocabulary, is refused."""
        tokenizer = self._load("AutoTokenizer")
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(f"{self.name}: its tokenizer gives no character offsets, which recast needs")
        if len(tokenizer) - len(tokenizer.get_added_vocab()) < _LEAST_WORDS:
            advice = "save the tokenizer there too, with tokenizer.save_pretrained"
            raise InputError(f"{self.name} has no tokenizer files, so every word would be unknown; {advice}")
        return tokenizer

    def _has(self, names: Sequence[str]) -> bool:
        if self._folder:
            return any((self._folder / name).is_file() for name in names)
        from huggingface_hub import try_to_load_from_cache
        from transformers.utils import has_file

        with self._explained():
            if any(isinstance(try_to_load_from_cache(self._repository, n, **self._pinned), str) for n in names):
                return True
            return any(has_file(self._repository, name, **self._pinned) for name in names)

    def require_weights(self) -> None:
        """Raise an error that names the cause, unless its weights are to be had as safetensors."""
        if self._has(_SAFE_WEIGHTS):
            return
        if not self._has(_PICKLED_WEIGHTS):
            kind = InputError if self._folder else ModelUnavailable
            raise kind(f"{self.name}: no model.safetensors is to be had; pass a folder that has one with {self._flag}")
        convert = "load it with transformers and call save_pretrained, which writes safetensors"
        elsewhere = (
            "" if self._folder else f"name a revision that has safetensors, as in {self._repository}@refs/pr/1, or "
        )
        raise InputError(
            f"{self.name} has only pytorch_model.bin, a pickle, which recast does not load; "
            f"{elsewhere}if you trust it, {convert}"
        )

    def placement(self, options: DeviceOptions) -> DevicePlan:
        """Where the model is to run, and in what number type."""
        return place(options)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Run the model within this. One that is the user's own is put back as it was afterwards."""
        yield

    def model(self, loader: str, placement: DevicePlan, *, new_head: Json | None = None) -> Any:
        """Refuses a model that would keep random weights. `new_head` has the settings of a head still to be trained."""
        self.require_weights()
        options = {"device_map": "auto"} if placement.spread else {}
        model, loaded = self._load(
            loader, use_safetensors=True, output_loading_info=True, dtype=placement.dtype, **options, **(new_head or {})
        )
        missing = [*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])]
        if loader == "AutoModel" or new_head:
            body = "" if model.base_model is model else f"{model.base_model_prefix}."
            missing = [key for key in missing if key.startswith(body) and not _UNUSED.search(key)]
        if missing:
            found = "".join(f"; it has {key} instead" for key in sorted(loaded["unexpected_keys"])[:1])
            raise InputError(
                f"{self.name} lacks {len(missing)} of the model's weights, such as {min(missing)}, which would stay "
                f"random{found}; save the model itself, not a wrapper around it, with save_pretrained"
            )

        return (model if placement.spread else model.to(placement.device)).eval()
