"""From a tool's offsets to characters.

Tools count differently: Java and JavaScript give an emoji two places, and a browser gives CRLF one. A text may also
have had its line ends changed since. The words that annotations quote show which way a text was counted.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from typing import NamedTuple

from recast.annotation.spans import Span
from recast.formats.common.tools.texts import Log, ToolSpan, ToolText

_LAST_SINGLE_UNIT = "\uffff"
_SHOWN_CHARACTERS = 60
Converter = Callable[[int], int]


class Claim(NamedTuple):
    """A span with the tool's own offsets, and the words that the tool says are there, if it does."""

    span: ToolSpan
    quote: str | None


@dataclass(frozen=True)
class Counting:
    """One way to count a text. `line_end` is the number of places that each takes, or None for its own length."""

    utf16: bool = False
    line_end: int | None = None
    byte_order_mark: bool = False

    def __str__(self) -> str:
        said = ["in UTF-16"] if self.utf16 else []
        if self.line_end:
            said.append(f"with {'LF' if self.line_end == 1 else 'CRLF'} line ends")
        if self.byte_order_mark:
            said.append("with the byte-order mark")
        return " and ".join(said)

    def converter(self, text: str) -> Converter:
        """A function from an offset to a character's index. An offset outside the text stays outside."""
        if self == Counting():
            return lambda offset: offset
        widths = [2 if self.utf16 and character > _LAST_SINGLE_UNIT else 1 for character in text]
        for line_end in re.finditer(r"\r?\n", text) if self.line_end else ():
            widths[line_end.start()] = 0
            widths[line_end.end() - 1] = self.line_end or 1
        starts = list(accumulate(widths, initial=int(self.byte_order_mark)))
        return lambda offset: offset if offset < 0 else bisect_left(starts, offset)


def _countings(text: str, *, has_quotes: bool, has_mark: bool) -> Iterator[Counting]:
    """The ways that would give this text different offsets, the plainest first."""
    utf16 = [False, True] if max(text, default="") > _LAST_SINGLE_UNIT else [False]
    line_ends: list[int | None] = [None]
    if "\r\n" in text:
        line_ends.append(1)
    elif "\n" in text and has_quotes:
        line_ends.append(2)
    for choices in product(utf16, line_ends, [False, True] if has_mark else [False]):
        yield Counting(*choices)


def _letters(words: str) -> str:
    """Tools quote white space in their own ways; Label Studio writes a line end as a backslash and an n."""
    return re.sub(r"\s|\\[nr]|\ufeff", "", words)


def _problem(text: str, stretches: Sequence[Span], quote: str | None) -> tuple[str, str] | None:
    """Why a span cannot be what the tool meant, as a finding's code and message."""
    if not all(0 <= offset <= len(text) for stretch in stretches for offset in stretch):
        return "span-range", f"lie outside the text, which has {len(text):,} characters"
    found = " ".join(text[start:end] for start, end in stretches)
    if any(end < start for start, end in stretches) or not found.strip():
        return "span-empty", "cover no word"
    if quote is not None and _letters(found) != _letters(quote):
        return "annotation-text", f"give {found[:_SHOWN_CHARACTERS]!r}, not {quote[:_SHOWN_CHARACTERS]!r}"
    return None


def _is_inside_a_word(text: str, index: int) -> bool:
    return 0 < index < len(text) and text[index - 1 : index + 1].isalnum()


def _converted(span: ToolSpan, convert: Converter) -> list[Span]:
    return [(convert(start), convert(end)) for start, end in span.stretches]


def _fits(text: str, claim: Claim, convert: Converter) -> bool:
    """Without a quote, the only sign is that the span begins and ends with a word."""
    stretches = _converted(claim.span, convert)
    if _problem(text, stretches, claim.quote):
        return False
    return claim.quote is not None or not any(_is_inside_a_word(text, end) for ends in stretches for end in ends)


def _best_counting(text: str, claims: Sequence[Claim], *, has_mark: bool) -> Counting:
    """The plainest of those under which most claims fit. Claims without quotes move it only if all of them fit."""
    has_quotes = any(claim.quote is not None for claim in claims)
    fitting = {}
    for counting in _countings(text, has_quotes=has_quotes, has_mark=has_mark):
        convert = counting.converter(text)
        fitting[counting] = sum(_fits(text, claim, convert) for claim in claims)
        if fitting[counting] == len(claims):
            return counting
    return max(fitting, key=fitting.__getitem__) if has_quotes else Counting()


def placed_spans(text: ToolText, claims: Sequence[Claim], log: Log, *, has_mark: bool = False) -> list[ToolSpan]:
    """Turn the spans' offsets into characters. Returns the sound spans, and reports the others."""
    counting = _best_counting(text.text, claims, has_mark=has_mark)
    if counting != Counting():
        log.note(f"text whose offsets were counted {counting}", text.file, text.line)
    convert = counting.converter(text.text)
    sound = []
    for span, quote in claims:
        offsets = ", ".join(f"{start} to {end}" for start, end in span.stretches)
        span.stretches = _converted(span, convert)
        problem = _problem(text.text, span.stretches, quote)
        if problem:
            log.fault(problem[0], text.file, span.line, f"the offsets {offsets} {problem[1]}")
        else:
            sound.append(span)
    return sound


def add_annotations(text: ToolText, claims: Sequence[Claim], log: Log, *, has_mark: bool = False) -> None:
    """Give the text its sound spans. Of its relations, keep those whose ends are sound."""
    sound = placed_spans(text, claims, log, has_mark=has_mark)
    text.spans += sound
    usable = set(sound)
    kept = [relation for relation in text.relations if {relation.source, relation.target} <= usable]
    log.note("relation left out with its faulty span", text.file, text.line, len(text.relations) - len(kept))
    text.relations = kept
