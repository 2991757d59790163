"""Spans as a language model gives them: a quote, and the words before it. Models cannot count tokens or characters."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.core.json_rows import Json
from recast.core.text import plain_word

WORDS_BEFORE = 3
_LEAST_SHARED_WORDS = 2  # of a `before` that is partly wrong, for it to choose among repeated words
_SIGNS = str.maketrans({"’": "'", "‘": "'", "`": "'", '"': "''", "“": "''", "”": "''", "–": "-", "—": "--"})


@lru_cache(maxsize=50_000)
def _plain(word: str) -> str:
    """A word without what models change in passing: its case, and the form of its accents, quotes and dashes."""
    return unicodedata.normalize("NFKD", plain_word(word)).casefold().translate(_SIGNS).replace(" ", "") or word


def _letters(words: str) -> str:
    """Spaces do not count, so that "didn't" quotes the tokens "did n't"."""
    return "".join(map(_plain, words.split()))


def _alphanumeric(letters: str) -> str:
    return "".join(filter(str.isalnum, letters))


class Quotable:
    """A record's text, in which quotes are found."""

    def __init__(self, record: Record) -> None:
        self._tokens = record.tokens
        self._plain = list(map(_plain, self._tokens))
        self._letters = "".join(self._plain)
        self._starts = list(accumulate(map(len, self._plain), initial=0))
        self._token_at = {offset: token for token, offset in enumerate(self._starts)}
        self._boundary = record.boundary or 0

    def side_of(self, span: Span) -> str:
        """In a pair, the sentence in which a span starts."""
        return "hypothesis" if span[0] >= self._boundary else "premise"

    def _occurrences(self, letters: str, side: str | None) -> Iterator[Span]:
        at = self._letters.find(letters) if letters else -1
        while at >= 0:
            start, end = self._token_at.get(at), self._token_at.get(at + len(letters))
            if start is not None and end is not None and not start < self._boundary < end:  # noqa: SIM102
                if not (side and self._boundary) or self.side_of((start, end)) == side:
                    yield start, end
            at = self._letters.find(letters, at + 1)

    def _is_preceded_by(self, start: int, letters: str) -> bool:
        at = self._starts[start] - len(letters)
        return at in self._token_at and self._letters.startswith(letters, at)

    def _fit(self, start: int, before: str) -> tuple[bool, ...]:
        """How well `before` describes what precedes a token. The surer signs come first, and none may hold."""
        words = before.split()
        letters = _letters(before)
        first = self._boundary if start >= self._boundary else 0
        so_far = self._letters[self._starts[first] : self._starts[start]]
        is_exact = bool(letters) and self._is_preceded_by(start, letters)
        # Models often leave punctuation out of the words before.
        bare, bare_so_far = _alphanumeric(letters), _alphanumeric(so_far)
        is_close = bare_so_far.endswith(bare) if bare else not bare_so_far
        opens_sentence = len(words) < WORDS_BEFORE and so_far == letters
        ends_alike = bool(letters) and self._is_preceded_by(start, _letters(" ".join(words[-_LEAST_SHARED_WORDS:])))
        return opens_sentence, is_exact, is_close, ends_alike

    def _spelling(self, span: Span, quote: str, before: str) -> tuple[bool, bool]:
        """Whether the quote, and the words before it, are spelt just as they are at this span."""
        is_quoted = "".join(self._tokens[slice(*span)]) == "".join(quote.split())
        return is_quoted, "".join(self._tokens[: span[0]]).endswith("".join(before.split()))

    def find(self, quote: str, before: str, side: str | None = None) -> list[Span]:
        """The spans that a quote may mean: none if it is not there, and several if `before` does not tell which."""
        letters = _letters(quote)
        spans = list(self._occurrences(letters, side))
        fits = {span: self._fit(span[0], before) for span in spans}
        if not any(map(any, fits.values())):
            # The words may be meant where they are only part of a token, as "not" is in "cannot".
            is_meant_elsewhere = before.strip() and _letters(before) + letters in self._letters
            return [] if is_meant_elsewhere else spans
        ranks = {span: (fit, self._spelling(span, quote, before)) for span, fit in fits.items()}
        best = max(ranks.values())
        return [span for span in spans if ranks[span] == best]

    def quote(self, span: Span, *, with_side: bool = False) -> Json:
        """A span as a model should give it, with as many words before it as tell it from others."""
        quote = " ".join(self._tokens[slice(*span)])
        first = self._boundary if span[0] >= self._boundary else 0
        start = max(first, span[0] - WORDS_BEFORE)
        side = self.side_of(span)
        while start > first and self.find(quote, " ".join(self._tokens[start : span[0]]), side) != [span]:
            start -= 1
        quoted = {"quote": quote, "before": " ".join(self._tokens[start : span[0]])}
        return quoted | {"in": side} if with_side else quoted
