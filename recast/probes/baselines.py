"""Encoders that know no context, and the names by which any encoder is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from recast.parsing.models import DEFAULT_MODEL
from recast.parsing.parsers import Parser
from recast.parsing.vectors import vector_size, word_vector
from recast.probes.encoders import Encoded, Encoder, TransformerEncoder, check_device
from recast.schemas.dataset import file_hash
from recast.schemas.errors import InputError, first_line
from recast.schemas.groups import digest

RANDOM_WIDTH = 300
VECTOR_FORMATS = ("word2vec", "glove", "fasttext")


@dataclass
class StaticEncoder:
    """One vector a word type. `name` is "random", "spacy" or "FORMAT:FILE". Unknown words get zeros."""

    name: str
    last_layer: int = 0
    reads_ahead: bool = True

    @cached_property
    def identity(self) -> dict[str, object]:
        kind, _, file = self.name.partition(":")
        if file and not Path(file).is_file():
            raise InputError(f"{file}: no such file of word vectors")
        version = Parser(DEFAULT_MODEL).identity()["version"] if kind == "spacy" else file and file_hash(Path(file))
        return {"vectors": kind, "revision": version}

    @cached_property
    def _table(self) -> Any:
        kind, _, file = self.name.partition(":")
        try:
            from gensim.models import KeyedVectors, fasttext
        except ImportError as error:
            raise InputError("vector files need gensim; install recast with its [vectors] extra") from error
        binary = file.removesuffix(".gz").endswith(".bin")
        try:
            if kind == "fasttext" and binary:
                return fasttext.load_facebook_vectors(file)
            return KeyedVectors.load_word2vec_format(file, binary=binary, no_header=kind == "glove")
        except (ValueError, EOFError, OSError, NotImplementedError) as error:
            raise InputError(f"{file}: not a {kind} file ({first_line(error)})") from error

    def _vector(self, word: str) -> np.ndarray:
        if self.name == "random":
            return np.random.default_rng(list(digest(word.lower()))).standard_normal(RANDOM_WIDTH)
        if self.name == "spacy":
            found = (vector for form in (word, word.lower()) if (vector := word_vector(form)) is not None)
            return next(found, np.zeros(vector_size()))
        return next(
            (self._table[f] for f in (word, word.lower()) if f in self._table), np.zeros(self._table.vector_size)
        )

    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        vectors = {word: self._vector(word) for word in {word for text in texts for word in text.split()}}
        rows = ([vectors[word] for word in text.split()] for text in texts)
        return [Encoded(np.array([row], np.float16), list(range(len(row) + 1))) for row in rows]


def load_encoder(name: str, *, device: str = "cpu", twice: bool = False) -> Encoder:
    """A Hugging Face name or folder, "untrained:NAME", "random", "spacy", or "word2vec|glove|fasttext:FILE"."""
    check_device(device)
    if name in ("random", "spacy") or name.partition(":")[0] in VECTOR_FORMATS:
        return StaticEncoder(name)
    return TransformerEncoder(name, name.removeprefix("untrained:"), device, twice, name.startswith("untrained:"))
