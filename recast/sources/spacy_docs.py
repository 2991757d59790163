"""A spaCy Doc as a text whose tokens are given."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, cast

from recast.core.errors import InputError
from recast.core.json_rows import Json

logger = logging.getLogger(__name__)


class Doc(Protocol):
    """spaCy's Doc, or a Span of one. It is known by its parts, so that spaCy need not be imported."""

    text: str
    vocab: Any

    def __iter__(self) -> Iterator[Any]: ...


def spaced_texts(given: Sequence[str | Doc]) -> tuple[list[str], Json]:
    """Strings as they are, or Docs with a space between each two tokens and the options that keep them so."""
    if all(isinstance(text, str) for text in given):
        return list(map(str, given)), {}
    if any(isinstance(text, str) for text in given):
        raise InputError("give both the text and the hypothesis as a Doc, or both as a str")
    docs = cast(Sequence[Doc], given)
    texts = [" ".join(token.text for token in doc) for doc in docs]
    tokens = [token.text for doc in docs for token in doc]
    kept = " ".join(texts).split()
    if kept != tokens[: len(kept)]:
        odd = next(token for token in tokens if token.split() != [token])
        logger.warning("no token of a record holds white space, so from %r on its spans differ from the Doc's", odd)
    language = docs[0].vocab.lang
    return texts, {"pretokenized": True, "language": language if language not in ("", "xx") else None}
