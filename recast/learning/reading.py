"""Gathering the evidence about records: their trees and their vectors, each made once and then cached."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.core.errors import InputError
from recast.core.identity import Stage, identity_of
from recast.core.progress import Progress, silent
from recast.learning.evidence import Evidence, tokens_of
from recast.models.encoder import DeviceOptions, Encoder, load_encoder
from recast.models.precision import from_bytes, to_bytes
from recast.models.threads import one_thread
from recast.models.word_vectors import word_vectors
from recast.parsing.token_parser import TokenParser
from recast.storage.cache import CheckedStore, cache_entry
from recast.storage.eviction import note_use

LEARNING = Stage("learning", 2)  # The evidence, and what a model makes of it.
DEPTHS = [[1 / 2]]  # The encoder's middle layer.
TEXTS_A_CHUNK = 128


@lru_cache(maxsize=2)
def _encoder(name: str, device: DeviceOptions) -> Encoder:
    return load_encoder(name, **device.model_dump())


@dataclass
class EvidenceReader:
    """A reader that turns the rule's records into evidence.

    encoder_name: the model whose vectors are read.
    revision: the revision that it must have, if the weights were fitted to one.
    trees: whether to parse the records.
    """

    encoder_name: str
    background: Collection[str]
    has_rule: bool
    trees: bool = True
    revision: str | None = None
    device: DeviceOptions = field(default_factory=DeviceOptions)
    cache: bool = True
    progress: Progress = silent

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder. Raises InputError if its weights have changed since the annotator learned."""
        encoder = _encoder(self.encoder_name, self.device)
        if self.revision and encoder.describe().get("revision") != self.revision:
            raise InputError(
                f"{self.encoder_name} has changed since the annotator learned from it; run `recast learn` again"
            )
        return encoder

    @cached_property
    def _parser(self) -> TokenParser:
        return TokenParser(self.progress, cache=self.cache, **self.device.model_dump())

    def _encode(self, texts: list[str], *, alone: bool) -> list[np.ndarray]:
        if not alone:
            return word_vectors(self.encoder, texts, DEPTHS)
        with one_thread():
            return [word_vectors(self.encoder, [text], DEPTHS)[0] for text in texts]

    def _vectors(self, texts: list[str], *, alone: bool) -> dict[str, np.ndarray]:
        folder = cache_entry("features", f"{identity_of(self.encoder.identity(), LEARNING, alone)}/layer-words")
        store = CheckedStore(folder / "vectors.sqlite") if self.cache else None
        found = store.get(texts) if store else {}
        missing = sorted((text for text in texts if text not in found), key=len)
        for start in range(0, len(missing), TEXTS_A_CHUNK):
            self.progress(f"Encoding with {self.encoder_name.partition('@')[0]}", start, len(missing))
            chunk = missing[start : start + TEXTS_A_CHUNK]
            made = {text: to_bytes(rows) for text, rows in zip(chunk, self._encode(chunk, alone=alone))}
            found |= made
            if store:
                store.put(made)
                note_use(folder)
        return {text: from_bytes(entry).reshape(len(text.split()), -1) for text, entry in found.items()}

    def read(
        self, records: Sequence[Record], *, parsed: Sequence[Sequence[Sentence]] = (), to_learn: bool = False
    ) -> list[Evidence]:
        """The evidence about each record, whose targets are the rule's.

        `parsed` has trees that are at hand already. With `to_learn`, each text is encoded by itself, so that not even
        the last digits of a model depend on what else was in a batch.
        """
        sides = [[" ".join(side) for side in record.sides] for record in records]
        trees = {" ".join(sentence.tokens): sentence for sentences in parsed for sentence in sentences}
        if self.trees:
            trees |= self._parser.parse(text for texts in sides for text in texts if text not in trees)
        vectors = self._vectors(list(dict.fromkeys(record.text for record in records)), alone=to_learn)
        evidence = []
        for record, texts in zip(records, sides):
            tokens = tokens_of(record, [trees[text] for text in texts] if self.trees else None)
            ruled = sorted(record.targets, key=lambda one: (one.spans, one.label)) if self.has_rule else []
            evidence.append(
                Evidence(
                    tokens=tokens,
                    ruled=ruled,
                    has_rule=self.has_rule,
                    background=self.background,
                    vectors=vectors[record.text],
                )
            )
        return evidence
