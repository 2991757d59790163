"""The costly steps whose results the trainings share. They are kept in recast's cache, so each is done once."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch

from recast.annotation.sentence import Sentence
from recast.core.identity import identity_of
from recast.models import ENCODING
from recast.models.encoder import DeviceOptions
from recast.parsing.learned.context import Context
from recast.parsing.parser import load_parser
from recast.storage.cache import CheckedStore, cache_entry, remembered

T = TypeVar("T")
AT_ONCE = 2000
# bfloat16 is over twice as fast as float32 on a CPU that has it, and three times slower on one that imitates it.
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
FASTEST = DeviceOptions(dtype="bfloat16" if HAS_BFLOAT16 else "float32")


def report(stage: str, done: int, total: int | None) -> None:
    """Print a line of progress."""
    print(f"{time.process_time() / 60:5.1f} CPU-minutes: {stage}, {done:,} of {total:,}", file=sys.stderr, flush=True)


def in_parts(stage: str, things: Sequence[T]) -> Iterator[Sequence[T]]:
    """A few thousand at a time, with progress."""
    for start in range(0, len(things), AT_ONCE):
        report(stage, start, len(things))
        yield things[start : start + AT_ONCE]


def first_trees(texts: Sequence[str], *, pretokenized: bool = True) -> list[Sentence]:
    """spaCy's trees, converted and repaired but not corrected."""
    parser = load_parser(pretokenized=pretokenized, correct_trees=False)
    # The stage's version also changes with the corrector, which has no part in these.
    identity = identity_of("first trees", parser.describe() | {"conversion": None})
    found = {}
    for part in in_parts("Parsing", texts):
        found |= remembered(identity, part, lambda missing: [tree.dumps() for tree in parser.parse(missing)])
    return [Sentence.loads(found[text]) for text in texts]


def encoded(context: Context, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    """Each sentence's vectors."""
    identity = identity_of(context.model_dump(), ENCODING, FASTEST.recorded())
    store = CheckedStore(cache_entry("annotations", f"{identity}.sqlite"))
    texts = [" ".join(sentence.tokens) for sentence in sentences]
    by_text = dict(zip(texts, sentences))
    found = {}
    for part in in_parts("Encoding", list(by_text)):
        found |= store.get(part)
        missing = [text for text in part if text not in found]
        vectors = context.vectors([by_text[text] for text in missing], FASTEST) if missing else []
        made = {text: array.tobytes() for text, array in zip(missing, vectors)}
        store.put(made)
        found |= made
    return [np.frombuffer(found[text], np.float16).reshape(len(by_text[text]), -1) for text in texts]
