"""The document around a sentence."""

from collections.abc import Iterator
from functools import lru_cache

from recast.annotation.given import Given, Place
from recast.annotation.sentence import Sentence
from recast.core.errors import InputError
from recast.parsing.from_conllu import given_sentence


@lru_cache(maxsize=256)
def _sentence(given: Given) -> Sentence:
    try:
        return given_sentence(given)
    except InputError:  # That sentence is rejected in its own turn. Its words are still context.
        return given_sentence(given, with_tree=False)


class Document:
    """The sentences of a document, each with what its source says about it. No parser reads them.

    It is a sequence of Sentence, in which `index` is the place of the item's own.
    """

    def __init__(self, place: Place) -> None:
        self.name = place.name
        self.index = place.index
        self._sentences = place.sentences

    def __len__(self) -> int:
        return len(self._sentences)

    def __getitem__(self, index: int) -> Sentence:
        return _sentence(self._sentences[index])

    def __iter__(self) -> Iterator[Sentence]:
        return map(_sentence, self._sentences)

    def before(self, count: int) -> list[Sentence]:
        """Up to so many sentences before the item's own, in their order."""
        return list(map(_sentence, self._sentences[max(0, self.index - count) : self.index]))

    def after(self, count: int) -> list[Sentence]:
        """Up to so many sentences after the item's own."""
        return list(map(_sentence, self._sentences[self.index + 1 : self.index + 1 + count]))
