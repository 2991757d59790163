"""How a probe is built and trained. Importing this loads no heavy library."""

from dataclasses import dataclass

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SAMPLE_SIZE = 200_000  # tokens plus targets: about a minute with the default encoder on two cores
MIN_GROUPS = 10  # A bootstrap over fewer gives intervals that are far too narrow.
HEADS = ("linear", "mlp", "bilinear", "match")
POOLINGS = ("attention", "mean")
CONTROLS = ("type", "target", "none")


def passes(verdict: str, *, strict: bool) -> bool:
    return verdict == "learnable" or (verdict == "shortcut" and not strict)


@dataclass(frozen=True)
class Settings:
    """`batch_size` of None suits the batch to the data. `patience` of None runs all the epochs."""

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
