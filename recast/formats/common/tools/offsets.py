"""From a tool's offsets to characters.

Tools count differently: Java and JavaScript give an emoji two places, and a browser gives CRLF one. A text may also
have had its line ends changed since. The words that annotations quote show which way a text was counted.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, product

from recast.annotation.spans import Span
from recast.formats.common.tools.texts import Log, ToolSpan, ToolText

_LAST_SINGLE_UNIT = "\uffff"
_SHOWN_CHARACTERS = 60
Converter = Callable[[int], int]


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
        if self.line_end:
            for line_end in re.finditer(r"\r?\n", text):
                widths[line_end.start()] = 0
                widths[line_end.end() - 1] = self.line_end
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
    if not all(0 <= offset <= len(text) for offset in chain(*stretches)):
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


def _fits(text: str, span: ToolSpan, convert: Converter) -> bool:
    """Without a quote, the only sign is that the span begins and ends with a word."""
    stretches = _converted(span, convert)
    if _problem(text, stretches, span.quote):
        return False
    return span.quote is not None or not any(_is_inside_a_word(text, end) for end in chain(*stretches))


def _best_counting(text: ToolText, *, has_mark: bool) -> Counting:
    """The plainest of those under which most spans fit. Spans without quotes move it only if all of them fit."""
    has_quotes = any(span.quote is not None for span in text.spans)
    fitting = {}
    for counting in _countings(text.text, has_quotes=has_quotes, has_mark=has_mark):
        convert = counting.converter(text.text)
        fitting[counting] = sum(_fits(text.text, span, convert) for span in text.spans)
        if fitting[counting] == len(text.spans):
            return counting
    return max(fitting, key=fitting.__getitem__) if has_quotes else Counting()


def place_spans(text: ToolText, log: Log, *, has_mark: bool = False) -> None:
    """Turn the tool's offsets into characters. A faulty span is taken away, and so are its relations.

    Args:
        text: with its spans as the tool counted them.
        log: is told of the faulty ones.
        has_mark: whether its file began with a byte-order mark.
    """
    counting = _best_counting(text, has_mark=has_mark)
    if counting != Counting():
        log.note(f"text whose offsets were counted {counting}", text.file, text.line)
    convert = counting.converter(text.text)
    sound = []
    for span in text.spans:
        offsets = ", ".join(f"{start} to {end}" for start, end in span.stretches)
        span.stretches = _converted(span, convert)
        problem = _problem(text.text, span.stretches, span.quote)
        if problem:
            log.fault(problem[0], text.file, span.line, f"the offsets {offsets} {problem[1]}")
        else:
            sound.append(span)
    text.spans = sound
    usable = set(sound)
    kept = [relation for relation in text.relations if {relation.source, relation.target} <= usable]
    log.note("relation left out with its faulty span", text.file, text.line, len(text.relations) - len(kept))
    text.relations = kept
