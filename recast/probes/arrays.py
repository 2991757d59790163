"""`features`: a dataset's pooled vectors, for a user's own analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.config import refuse_unknown, takes
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.selection import Selection
from recast.models.encoder import EncoderOptions
from recast.models.loaded import LoadedModel, encoder_named, named_models
from recast.probes.defaults import default_encoder
from recast.probes.features import extract, resolve_layers
from recast.probes.predictions import target_frame
from recast.probes.table import load_table
from recast.storage.files import refuse_other_kind, whole_file


@dataclass(frozen=True)
class PooledFeatures:
    """An encoder's vectors for every target of a dataset, as `features` returns them.

    The rows follow the dataset: split by split, record by record, target by target.

    Attributes:
        vectors: for each layer, an array of targets by spans by width. A vertex has one span, and an edge two.
        targets: a pandas frame with the same rows, which gives each target's split, id, spans, label, words and text.
    """

    vectors: dict[int, np.ndarray]
    targets: Any

    def save(self, path: str | Path) -> Path:
        """Write an .npz file with the arrays layer_N, split, id, spans and label, and return its path."""
        refuse_other_kind(Path(path), "a file of features", rb"^PK.*layer_\d+\.npy")
        arrays: Json = {f"layer_{layer}": vectors for layer, vectors in self.vectors.items()}
        span_pairs = zip(self.targets["span1"], self.targets["span2"])
        arrays["spans"] = np.array([[span for span in pair if span] for pair in span_pairs])
        for name in ("split", "id", "label"):
            arrays[name] = np.array(list(self.targets[name]))
        with whole_file(Path(path)) as draft, draft.open("wb") as stream:
            np.savez(stream, **arrays)
        return Path(path)


def _rows_and_labels(dataset: Dataset) -> tuple[np.ndarray, list[str]]:
    """For each of the dataset's targets, its row in the table and its label.

    The table has one row for all the labels on the same spans, where the dataset has one target for each.
    """
    rows = []
    labels = []
    rows_so_far = 0
    for record in dataset.records():
        distinct_spans = dict.fromkeys(target.spans for target in record.targets)
        row_of = {spans: row for row, spans in enumerate(distinct_spans, rows_so_far)}
        rows += [row_of[target.spans] for target in record.targets]
        labels += [target.label for target in record.targets]
        rows_so_far += len(row_of)
    return np.array(rows), labels


@takes(EncoderOptions, Selection)
def features(
    dataset: str | Path | Dataset,
    encoder: str | Path | LoadedModel | None = None,
    *,
    layers: str | Sequence[int] = "last",
    progress: Progress = silent,
    **options: Any,
) -> PooledFeatures:
    """Compute a vector for each span of each target, which is the mean of the vectors of its subwords.

    Args:
        dataset: a dataset folder, or a file of records.
        encoder: a Hugging Face model's name or folder, a LoadedModel, or a baseline such as "random" or "glove:FILE".
            By default a small model for the dataset's language.
        layers: "last", "all", or the numbers of layers. Layer 0 is the embeddings.
        progress: is told how many texts have been encoded.

    Returns:
        The vectors of each layer, and a frame that says which target each row is.

    Example:
        >>> built = recast.build("sa-ap", "fixtures/pronouns.csv", "pronouns")
        >>> pooled = recast.features(built.path)
        >>> pooled.vectors[6].shape == (len(pooled.targets), 2, 384)
        True
    """
    dataset = open_dataset(dataset).selected(Selection.pick(options))
    of_encoder: Json = {name: value for name, value in options.items() if name not in Selection.model_fields}
    (name,), in_memory = named_models(encoder or default_encoder(dataset))
    model = encoder_named(name, in_memory, **of_encoder)
    refuse_unknown(options, model.Options, Selection)
    table = load_table(dataset)
    rows, labels = _rows_and_labels(dataset)
    extraction = extract(model, table, resolve_layers(model, layers), progress)
    vectors = {layer: subwords.pooled(rows) for layer, subwords in extraction.by_layer.items()}
    return PooledFeatures(vectors, target_frame(table, rows).assign(label=labels))
