"""The options of `check` and `probe`, and how a probe is built and trained. Importing this loads no heavy library."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from recast.core.config import AS_NAMES, Name, Names, Seed, Usage
from recast.dataset.selection import Selection
from recast.models.encoder import DEFAULT_ENCODER

Head = Literal["linear", "mlp", "bilinear", "match"]
_MODELS = Usage(path=True)


@dataclass(frozen=True)
class Settings:
    """How a probe is built and trained.

    A `batch_size` of None suits the batch to the data. `patience` is the number of epochs without a gain after which
    training stops; with None it runs all the epochs.
    """

    head: str = "mlp"
    pooling: str = "attention"
    projection: int = 128
    dropout: float = 0.2
    learning_rate: float = 2e-3
    batch_size: int | None = None
    epochs: int = 40
    patience: int | None = 3


PRESETS = {
    "default": Settings(),
    # Chen & Gao 2022, appendix A. They give no projection size.
    "paper": Settings(projection=256, learning_rate=1e-4, batch_size=4, epochs=10, patience=None),
}


class CheckOptions(Selection):
    """The options of `check`."""

    encoder: Annotated[Name, _MODELS] = Field(
        default=DEFAULT_ENCODER,
        description="A Hugging Face model's name or folder. Other languages get a multilingual one.",
    )
    sample_size: int = Field(default=200_000, ge=1, description="The most tokens plus targets to use.")
    seed: Seed = 0


class ProbeOptions(Selection):
    """The options of `probe`."""

    encoders: Annotated[Names, Usage("--encoder", path=True)] = Field(
        default=(DEFAULT_ENCODER,), min_length=1, description="Hugging Face models, as NAME[@REVISION] or a folder."
    )
    heads: Annotated[tuple[Head, ...], AS_NAMES, Usage("--head")] = Field(
        default=("linear", "mlp"), min_length=1, description="The classifier on the pooled spans."
    )
    layers: str | tuple[int, ...] = Field(
        default="last", description="last, all, or numbers such as 4,8,12. The best on val is tested."
    )
    baselines: Annotated[Names, Usage("--baseline", path=True)] = Field(
        default=("random", "spacy"),
        description="Also word2vec:FILE, glove:FILE, fasttext:FILE, untrained:MODEL, or none.",
    )
    control: Literal["type", "target", "none"] = Field(
        default="type", description="Draw control labels for each word type, or for each target."
    )
    mdl: bool = Field(default=False, description="Measure online code length too.")
    mdl_blocks: Literal["doubling", "voita-titov"] = Field(
        default="doubling", description="Seven doubling blocks, or the eleven of Voita & Titov 2020."
    )
    pooling: Literal["attention", "mean"] = Field(default="attention", description="Over a span's subwords.")
    preset: Literal["default", "paper"] = Field(default="default", description="Training settings.")
    seed: Seed = 0
    seeds: int = Field(default=3, ge=1, description="Training runs. The intervals include the noise between them.")
    max_records: int | None = Field(default=None, ge=1, description="Probe a sample of about this many records.")
    test: Annotated[Names, Usage(metavar="DIR_OR_FILE", path=True)] = Field(
        default=(), description="Also test on this dataset, as a split named after it."
    )
    by: Annotated[Names, Usage(metavar="KEY")] = Field(
        default=(),
        description="Results for each value of a kept column, a key of info, flag, label, distance or shared.",
    )
