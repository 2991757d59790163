"""Dividing a text into tokens, and a long one into passages, without cutting an annotation."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import Any

from recast.annotation.spans import Parts, Span

MAX_WHOLE_TOKENS = 100  # A text of up to so many tokens stays one record.
MIN_PASSAGE_TOKENS = 6  # Headings and the like recur, and as records they would tie many documents to one split.
MAX_PASSAGE_TOKENS = 400  # Past this, a passage ends wherever no annotation goes on, even inside a sentence.
_LONGEST_TOKENISED = 200  # characters; spaCy is slow on a longer word
# Chinese and Japanese have no spaces. If only annotations divided them, the tokens would give the labels away.
_STANDS_ALONE = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff1f]")
_SENTENCE_END = re.compile(r"[.?!…。！？]+")
_CLOSING = re.compile(r"[\"'”’»)\]」』]+")


@cache
def _tokenizer(is_english: bool) -> Any:
    import spacy

    return spacy.blank("en" if is_english else "xx").tokenizer


@lru_cache(maxsize=100_000)
def _starts_in_word(word: str, is_english: bool) -> tuple[int, ...]:
    alone = list(chain.from_iterable(match.span() for match in _STANDS_ALONE.finditer(word)))
    if len(word) == 1 or len(word) > _LONGEST_TOKENISED:
        return tuple(alone)
    return (*alone, *(token.idx for token in _tokenizer(is_english)(word)))


def token_starts(text: str, *, is_english: bool) -> set[int]:
    """Where tokens start, in a text that comes without any."""
    starts: set[int] = set()
    for word in re.finditer(r"\S+", text):
        starts.update(word.start() + start for start in _starts_in_word(word[0], is_english))
    return starts


class Tokens:
    """The tokens of a text: its runs of letters between white space, further divided at `cuts`."""

    def __init__(self, text: str, cuts: Iterable[int]) -> None:
        self.text = text
        in_order = sorted(set(cuts))
        self.stretches: list[Span] = []
        for word in re.finditer(r"\S+", text):
            inner = in_order[bisect_right(in_order, word.start()) : bisect_left(in_order, word.end())]
            self.stretches += pairwise([word.start(), *inner, word.end()])
        self.words = [text[start:end] for start, end in self.stretches]
        self._starts = [start for start, _ in self.stretches]
        self._ends = [end for _, end in self.stretches]

    def first_from(self, character: int) -> int:
        """The first token that starts at this character or after it."""
        return bisect_left(self._starts, character)

    def is_inside(self, character: int) -> bool:
        """Whether a cut before this character would divide a token."""
        token = self.first_from(character) - 1
        return token >= 0 and character < self._ends[token]

    def parts(self, stretches: Iterable[Span]) -> Parts:
        """The tokens that some stretches of characters touch, as runs that lie apart."""
        runs: list[Span] = []
        for start, end in sorted(stretches):
            first = bisect_right(self._ends, start)
            last = self.first_from(end)
            if start == end or first >= last:
                continue
            if runs and first <= runs[-1][1]:
                runs[-1] = (runs[-1][0], max(last, runs[-1][1]))
            else:
                runs.append((first, last))
        return tuple(runs)

    def gap_before(self, token: int) -> str:
        """The white space between a token and the one before it."""
        return self.text[self._ends[token - 1] : self._starts[token]]


def sentence_starts(tokens: Tokens) -> Iterator[int]:
    """The tokens that seem to start a sentence. A line break alone does not say so, since prose may be wrapped."""
    words = tokens.words
    is_after_a_stop = False
    for index in range(1, len(words)):
        gap = tokens.gap_before(index)
        previous = words[index - 1]
        is_after_a_stop = bool(_SENTENCE_END.fullmatch(previous) or (is_after_a_stop and _CLOSING.fullmatch(previous)))
        closes = _CLOSING.fullmatch(words[index]) and (not gap or ("\n" not in gap and words[index][0] not in "\"'"))
        goes_on = words[index][0].islower() or words[index] in ",;:" or _SENTENCE_END.fullmatch(words[index])
        if gap.count("\n") > 1 or (is_after_a_stop and not closes and ("\n" in gap or not goes_on)):
            yield index


def passages(length: int, starts: Iterable[int], extents: Sequence[Span], *, least: int) -> list[Span]:
    """The runs of tokens into which a text is divided.

    Args:
        length: the number of its tokens.
        starts: the tokens at which a run may begin.
        extents: spans that no run's end may cut.
        least: the fewest tokens in a run, unless the whole text has fewer.
    """
    openings = [0] * (length + 1)
    for start, end in extents:
        openings[start + 1] += 1
        openings[end] -= 1
    wanted = set(starts)
    cuts = [0]
    depth = 0
    for index in range(1, length):
        depth += openings[index]
        width = index - cuts[-1]
        leaves_enough = width >= least and length - index >= least
        if depth == 0 and leaves_enough and (index in wanted or width >= MAX_PASSAGE_TOKENS):
            cuts.append(index)
    return list(pairwise([*cuts, length]))
