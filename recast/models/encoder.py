"""The interface of an encoder, and finding one by name."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from recast.core.component import Component, make_component
from recast.core.config import Config, Usage, takes
from recast.core.registry import Registry, subclass_of
from recast.models import ENCODING

if TYPE_CHECKING:
    import numpy as np

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class DeviceOptions(Config):
    """Where a model runs, in what number type, and on how much at a time."""

    device: str = Field(default="cpu", description="cpu, cuda, cuda:N, mps, or auto, which uses every GPU there is.")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        default="auto", description="auto is float32 on a CPU; elsewhere bfloat16 if the device has it, else float16."
    )
    batch_tokens: Annotated[int, Usage(incidental=True)] = Field(
        default=1024, ge=1, description="Subwords in a batch. Raise it on a GPU."
    )

    @staticmethod
    def among(options: Config) -> "DeviceOptions":
        """These three of a wider config. One that it has declared anew, with a meaning of its own, stays default."""
        declared = type(options).model_fields
        inherited = [
            name
            for name, field in DeviceOptions.model_fields.items()
            if name in declared and declared[name].description == field.description
        ]
        return DeviceOptions(**{name: getattr(options, name) for name in inherited})


class EncoderOptions(DeviceOptions):
    """The options that every encoder has."""

    twice: bool = Field(default=False, description="For decoders: feed the text twice, and read the second copy.")


@dataclass
class Encoded:
    """`vectors` has a matrix of subwords by width for each layer.

    Token i has the rows `starts[i]` to `starts[i + 1]`.
    """

    vectors: Sequence["np.ndarray"]
    starts: list[int]
    windowed: bool = False


class Encoder(Component):
    """A model that gives a vector for each subword of a text. `load_encoder` makes one.

    A subclass writes `encode`, and `describe` if its vectors depend on more than its name and options.
    """

    Options = EncoderOptions
    _stage = ENCODING

    @property
    def last_layer(self) -> int:
        """The number of its top layer. Layer 0 is the embeddings."""
        return 0

    @property
    def reads_ahead(self) -> bool:
        """False where a word's vector cannot depend on later words although it does on earlier ones."""
        return True

    @property
    def is_in_memory(self) -> bool:
        """True where no identity can tell whether the model has changed, so that its vectors must not be cached."""
        return False

    @abstractmethod
    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        """The vectors of each text. No text's may depend on another's.

        Args:
            texts: each is tokens joined by single spaces.
            layers: the numbers of the layers to return, where 0 is the embeddings.
        """


ENCODERS: Registry[type[Encoder]] = Registry(
    "encoder",
    {
        "hf": "recast.models.transformer:TransformerEncoder",
        "untrained": "recast.models.transformer:TransformerEncoder",
        "random": "recast.models.static:RandomVectors",
        "spacy": "recast.models.static:SpacyVectors",
        **dict.fromkeys(("word2vec", "glove", "fasttext"), "recast.models.static:VectorFile"),
    },
    subclass_of(Encoder),
)


@takes(EncoderOptions)
def load_encoder(name: str, **options: Any) -> Encoder:
    """An encoder, which gives a vector for each subword of a text. Its weights are loaded when it first encodes.

    Args:
        name: a Hugging Face model's NAME[@REVISION] or folder, or a registered encoder, such as "random",
            "glove:FILE" or "untrained:NAME".

    Returns:
        The Encoder.

    Example:
        >>> (encoded,) = recast.load_encoder("random").encode(["No dog barked ."], layers=[0])
        >>> encoded.vectors[0].shape
        (4, 300)
    """
    return make_component(ENCODERS, name, "hf", options)
