"""The feature cache: each distinct text is encoded once, and every probe reads its vectors through a memory map."""

import json
import tempfile
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil
from pathlib import Path

import numpy as np
from filelock import FileLock

from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.core.progress import Progress, silent
from recast.models.encoder import Encoded, Encoder
from recast.models.precision import narrowed
from recast.probes import FEATURE_FILES
from recast.probes.table import Table
from recast.storage.cache import CheckedStore, cache_entry, cache_folder
from recast.storage.eviction import note_use

TEXTS_A_CHUNK = 256


@dataclass(frozen=True)
class Features:
    """One layer's vectors for the subwords of a table's targets.

    Attributes:
        matrix: a row for each subword.
        spans: targets by spans by two, which are the span's first row in `matrix` and the row after its last.
    """

    matrix: np.ndarray
    spans: np.ndarray

    def subwords(self, targets: np.ndarray, which: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows in `matrix` of the targets' span `which`, and each row's owner, as a place in `targets`."""
        starts, ends = self.spans[targets, which].T
        sizes = ends - starts
        owner = np.repeat(np.arange(len(targets)), sizes)
        # The spans are laid end to end. This is how far each must be moved back to its place in the matrix.
        shift = ends - np.cumsum(sizes)
        return np.arange(len(owner)) + shift[owner], owner

    def pooled(self, targets: np.ndarray) -> np.ndarray:
        """The mean of each span's subwords, as targets by spans by width."""
        means = []
        for which in range(self.spans.shape[1]):
            rows, owner = self.subwords(targets, which)
            sizes = np.bincount(owner)
            sums = np.add.reduceat(self.matrix[rows], np.cumsum(sizes) - sizes, dtype=np.float32)
            means.append(sums / sizes[:, None])
        return np.stack(means, 1).astype(np.float32)


@dataclass(frozen=True)
class Extraction:
    """The features of each layer, with how many texts had to be encoded and how many were too long for one window."""

    by_layer: dict[int, Features]
    encoded_texts: int
    windowed_texts: int


class _TooLarge(Exception):
    """Some of an encoder's numbers do not fit into float16."""


class _LayerCache:
    """An append-only file of rows, and an index from a text to its entry.

    An entry has the text's first `row`, a row's `width`, a `checksum`, and `starts` and `windowed` as in `Encoded`.
    The rows are float16, or float32 if the cache is `wide`.
    """

    def __init__(self, folder: Path, *, wide: bool) -> None:
        self._type = np.dtype(np.float32 if wide else np.float16)
        self._index = CheckedStore(folder / "index.sqlite")
        self._file = folder / ("vectors.f32" if wide else "vectors.f16")
        # A folder that is deleted and made again has other rows. A random mark tells the two apart.
        self._mark_file = folder / "born"
        with FileLock(self._file.with_suffix(".lock")):
            if not self._mark_file.exists():
                self._mark_file.write_bytes(uuid.uuid4().bytes)
        self._mark = self._mark_file.read_bytes()

    def entries(self, texts: Sequence[str]) -> dict[str, dict]:
        """The entries of those texts whose vectors are stored and intact."""
        note_use(self._file.parent)
        found = {text: json.loads(entry) for text, entry in self._index.get(texts).items()}
        with self._file.open("a+b") as vectors:

            def intact(entry: dict) -> bool:
                row_bytes = entry["width"] * self._type.itemsize
                rows = entry["starts"][-1]
                vectors.seek(entry["row"] * row_bytes)
                return zlib.crc32(vectors.read(rows * row_bytes)) == entry["checksum"]

            return {text: entry for text, entry in found.items() if intact(entry)}

    def add(self, texts: Sequence[str], encoded: Sequence[Encoded], position: int) -> None:
        """Store the texts' vectors. `position` is the place of this cache's layer among those that were encoded."""
        entries = {}
        with FileLock(self._file.with_suffix(".lock")), self._file.open("ab") as vectors:
            for text, item in zip(texts, encoded):
                rows = narrowed(np.asarray(item.vectors[position]))
                if rows.itemsize > self._type.itemsize:
                    raise _TooLarge
                data = rows.astype(self._type).tobytes()
                width = rows.shape[1]
                row_bytes = width * self._type.itemsize
                vectors.write(bytes(-vectors.tell() % row_bytes))  # A killed writer may have left part of a row.
                place = {"row": vectors.tell() // row_bytes, "width": width, "checksum": zlib.crc32(data)}
                entries[text] = json.dumps(place | {"starts": item.starts, "windowed": item.windowed}).encode()
                vectors.write(data)
        self._index.put(entries)

    def matrix(self, width: int) -> np.ndarray:
        """All the stored rows, as a memory map."""
        if not self._mark_file.exists() or self._mark_file.read_bytes() != self._mark:
            raise InputError("the cache of features was cleared while it was being read; run the command again")
        rows = self._file.stat().st_size // (width * self._type.itemsize)
        return np.memmap(self._file, self._type, "r", shape=(rows, width))


def resolve_layers(encoder: Encoder, layers: str | Sequence[int]) -> list[int]:
    """The numbers of the layers that "last", "all", "4,8,12" or a list names. 0 is the embeddings, and -1 the last."""
    available = range(encoder.last_layer + 1)
    if layers == "last" or len(available) == 1:
        return [encoder.last_layer]
    if layers == "all":
        return list(available)
    asked = layers.split(",") if isinstance(layers, str) else layers
    try:
        return sorted({available[int(layer)] for layer in asked})
    except (ValueError, IndexError) as error:
        choices = f"last, all, or numbers from 0 to {encoder.last_layer}, such as 4,8"
        raise InputError(f"layers {layers!r}: give {choices}") from error


def middle_layer(encoder: Encoder) -> int:
    """The layer two thirds up, which keeps more about each word than the last ones, which serve the training task."""
    return ceil(encoder.last_layer * 2 / 3)


def encoded_soundly(encoder: Encoder, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
    """Encode the texts, and refuse output of the wrong shape.

    Another package's encoder that miscounts would otherwise move targets onto other words.
    """
    encoded = encoder.encode(texts, layers)
    for text, item in zip(texts, encoded, strict=True):
        starts_each_token = len(item.starts) == len(text.split()) + 1
        rising = all(start < end for start, end in pairwise(item.starts))
        heights = [len(matrix) for matrix in item.vectors]
        if not (starts_each_token and rising and heights == [item.starts[-1]] * len(layers)):
            raise InputError(
                f"{encoder.name} must give each layer a matrix, and each token a row of it; see {text[:60]!r}"
            )
        if not all(np.isfinite(matrix).all() for matrix in item.vectors):
            raise InputError(f"{encoder.name} gives values that are no numbers; see {text[:60]!r}")
    return encoded


def extract(encoder: Encoder, table: Table, layers: Sequence[int], progress: Progress = silent) -> Extraction:
    """Get the features of a table's targets in some layers, encoding only the texts that the cache lacks.

    Args:
        encoder: gives the vectors.
        table: has the texts and their targets.
        layers: the numbers of those to read.
        progress: is told how many texts are encoded.
    """

    def through(folder_of: Callable[[str], Path], *, is_wide: bool) -> Extraction:
        if not is_wide:
            with suppress(_TooLarge):
                caches = {n: _LayerCache(folder_of(f"layer-{n}"), wide=False) for n in layers}
                return _extract(encoder, table, caches, progress)
        caches = {n: _LayerCache(folder_of(f"layer-{n}-wide"), wide=True) for n in layers}
        return _extract(encoder, table, caches, progress)

    if encoder.is_in_memory:
        # The memory maps outlive their files, whose room is given back with the last of them.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return through(lambda name: Path(tempfile.mkdtemp(name, dir=scratch)), is_wide=False)
    identity = identity_of(encoder.identity(), FEATURE_FILES)
    # An encoder that has once been too large for float16 is not tried in it again.
    was_wide = any(cache_folder("features").glob(f"{identity}/layer-*-wide"))
    return through(lambda name: cache_entry("features", f"{identity}/{name}"), is_wide=was_wide)


def _extract(encoder: Encoder, table: Table, caches: dict[int, _LayerCache], progress: Progress) -> Extraction:
    layers = list(caches)
    spans = {layer: np.empty_like(table.spans, np.int64) for layer in layers}
    widths = {}
    encoded_texts = 0
    windowed_texts = set()
    first_target = np.searchsorted(table.record, np.arange(len(table.texts) + 1))
    # Texts of like length need little padding when they are encoded together.
    by_length = sorted(range(len(table.texts)), key=lambda record: len(table.texts[record]))
    for done in range(0, len(by_length), TEXTS_A_CHUNK):
        records = by_length[done : done + TEXTS_A_CHUNK]
        texts = list(dict.fromkeys(table.texts[record] for record in records))
        entries = {layer: cache.entries(texts) for layer, cache in caches.items()}
        missing = [text for text in texts if any(text not in found for found in entries.values())]
        if missing:
            progress(f"Encoding with {encoder.name}", done, len(by_length))
            encoded = encoded_soundly(encoder, missing, layers)
            encoded_texts += len(missing)
            for position, (layer, cache) in enumerate(caches.items()):
                cache.add(missing, encoded, position)
                entries[layer] |= cache.entries(missing)
        for layer, record in product(layers, records):
            entry = entries[layer][table.texts[record]]
            row_of_token = entry["row"] + np.array(entry["starts"])
            targets = slice(first_target[record], first_target[record + 1])
            spans[layer][targets] = row_of_token[table.spans[targets]]
            widths[layer] = entry["width"]
            if entry["windowed"]:
                windowed_texts.add(table.texts[record])
    by_layer = {layer: Features(caches[layer].matrix(widths[layer]), spans[layer]) for layer in layers}
    return Extraction(by_layer, encoded_texts, len(windowed_texts))
