"""Encoders that know no context."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import override

from recast.core.errors import InputError, first_line
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.models.encoder import Encoded, Encoder
from recast.models.precision import narrowed
from recast.models.spacy_models import DEFAULT_MODEL, model_folder
from recast.models.vectors import vector_size, word_vector
from recast.storage.hashes import file_hash, folder_hash

RANDOM_WIDTH = 300


class StaticEncoder(Encoder):
    """One vector a word type. Unknown words get zeros."""

    @abstractmethod
    def vector(self, word: str) -> np.ndarray:
        """The word's vector."""

    @override
    def encode(self, texts: Sequence[str], layers: Sequence[int]) -> list[Encoded]:
        words = set(" ".join(texts).split())
        vectors = {word: self.vector(word) for word in words}
        rows = ([vectors[word] for word in text.split()] for text in texts)
        return [Encoded([narrowed(np.array(row))], list(range(len(row) + 1))) for row in rows]


class RandomVectors(StaticEncoder):
    """A random vector for each word in lower case, the same every time."""

    @override
    def vector(self, word: str) -> np.ndarray:
        return np.random.default_rng(list(digest(word.lower()))).standard_normal(RANDOM_WIDTH)


class SpacyVectors(StaticEncoder):
    """The word vectors of the default spaCy model."""

    @override
    def describe(self) -> Json:
        return {"vectors": "spacy", "revision": folder_hash(model_folder(DEFAULT_MODEL) / "vocab")}

    @override
    def vector(self, word: str) -> np.ndarray:
        found = (vector for form in (word, word.lower()) if (vector := word_vector(form)) is not None)
        return next(found, np.zeros(vector_size()))


class VectorFile(StaticEncoder):
    """FORMAT:FILE, read with gensim."""

    @property
    def _format(self) -> str:
        return self.name.partition(":")[0]

    @cached_property
    def _hash(self) -> str:
        if not Path(self.argument).is_file():
            raise InputError(f"{self.argument or self.name}: no such file of word vectors; give {self._format}:FILE")
        return file_hash(Path(self.argument))

    @override
    def describe(self) -> Json:
        return {"vectors": self._format, "revision": self._hash}

    @cached_property
    def _table(self) -> Any:
        try:
            from gensim.models import KeyedVectors, fasttext
        except ImportError as error:
            raise InputError("vector files need gensim; install recast with its [vectors] extra") from error
        binary = self.argument.removesuffix(".gz").endswith(".bin")
        try:
            if self._format == "fasttext" and binary:
                return fasttext.load_facebook_vectors(self.argument)
            return KeyedVectors.load_word2vec_format(self.argument, binary=binary, no_header=self._format == "glove")
        except (ValueError, EOFError, OSError, NotImplementedError) as error:
            raise InputError(f"{self.argument}: not a {self._format} file ({first_line(error)})") from error

    @override
    def vector(self, word: str) -> np.ndarray:
        found = (self._table[form] for form in (word, word.lower()) if form in self._table)
        return next(found, np.zeros(self._table.vector_size))
