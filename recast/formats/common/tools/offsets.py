"""From a tool's offsets to characters.

brat, Label Studio and Prodigy count the characters of a text as it stands, so a CRLF is two. WebAnno and doccano count
in UTF-16, where an emoji takes two places.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate, chain

from recast.annotation.spans import Span
from recast.formats.common.tools.texts import Log, ToolSpan, ToolText

_LAST_SINGLE_UNIT = "\uffff"
_SHOWN_CHARACTERS = 60


def from_utf16(text: str) -> Callable[[int], int]:
    """A function from an offset in UTF-16 to a character's index. An offset outside the text stays outside."""
    starts = list(accumulate((1 + (character > _LAST_SINGLE_UNIT) for character in text), initial=0))
    return lambda offset: offset if offset < 0 else bisect_left(starts, offset)


def _letters(words: str) -> str:
    """Tools quote white space in their own ways; Label Studio writes a line end as a backslash and an n."""
    return re.sub(r"\s|\\[nr]|\ufeff", "", words)


def _cuts_a_word(text: str, stretches: list[Span]) -> bool:
    return any(0 < index < len(text) and text[index - 1 : index + 1].isalnum() for index in chain(*stretches))


def _problem(text: str, span: ToolSpan, given: list[Span]) -> tuple[str, str] | None:
    """Why a span cannot be what the tool meant, as a finding's code and message. `given` has the tool's offsets."""
    if not all(0 <= offset <= len(text) for offset in chain(*span.stretches)):
        return "span-range", f"lie outside the text, which has {len(text):,} characters"
    found = " ".join(text[start:end] for start, end in span.stretches)
    if any(end < start for start, end in span.stretches) or (span.has_width and not found.strip()):
        return "span-empty", "cover no word"
    if span.quote is not None and _letters(found) != _letters(span.quote):
        return "annotation-text", f"give {found[:_SHOWN_CHARACTERS]!r}, not {span.quote[:_SHOWN_CHARACTERS]!r}"
    if _cuts_a_word(text, span.stretches) and not _cuts_a_word(text, given):
        return "annotation-text", f"give {found[:_SHOWN_CHARACTERS]!r}, which cuts a word"
    return None


def _likely_cause(before: str, *, in_utf16: bool, has_mark: bool) -> str:
    """What in the text before a faulty span another program may have counted otherwise, or changed."""
    if max(before, default="") > _LAST_SINGLE_UNIT:
        return f"; this tool counts an emoji as {'two characters' if in_utf16 else 'one character'}"
    if has_mark:
        return "; this tool counts the byte-order mark, so was the text saved anew with one?"
    if "\n" in before:
        return "; this tool counts a CRLF as two characters, so have the text's line ends been changed?"
    return ""


def place_spans(text: ToolText, log: Log, *, in_utf16: bool = False, has_mark: bool = False) -> None:
    """Turn the tool's offsets into characters. A faulty span is taken away, and so are its relations.

    Args:
        text: with its spans as the tool counted them.
        log: is told of the faulty ones.
        in_utf16: whether the tool counts that way.
        has_mark: whether the text's file began with a byte-order mark.
    """
    convert = from_utf16(text.text) if in_utf16 else int
    sound = []
    for span in text.spans:
        given = span.stretches
        span.stretches = [(convert(start), convert(end)) for start, end in given]
        if problem := _problem(text.text, span, given):
            offsets = ", ".join(f"{start} to {end}" for start, end in given)
            cause = _likely_cause(text.text[: given[-1][1]], in_utf16=in_utf16, has_mark=has_mark)
            log.fault(problem[0], text.file, span.line, f"the offsets {offsets} {problem[1]}{cause}")
        else:
            sound.append(span)
    text.spans = sound
    usable = set(sound)
    kept = [relation for relation in text.relations if {relation.source, relation.target} <= usable]
    log.note("relation left out with its faulty span", text.file, text.line, len(text.relations) - len(kept))
    text.relations = kept
