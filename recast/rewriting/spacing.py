"""Where a text has spaces between its tokens: as its source wrote it, or else as people would."""

import re
from collections.abc import Sequence

from recast.annotation.examples import Example
from recast.storage.word_lists import word_lists

MARKS = word_lists(__file__)["marks"]
_CLITICS = word_lists(__file__)["english"]["clitics"]
_SPACED_IN_FRENCH = (";", ":", "?", "!", "»", "«", "%")
_DETACHED_CLITIC = re.compile(r"\w (n['’]t|['’](s|m|re|ve|ll|d))\b")
_DETACHED_MARK = re.compile(r" [,.?!]")
_FUSED = {("can", "not"), ("gon", "na"), ("wan", "na"), ("got", "ta")}


def is_clitic(token: str) -> bool:
    """Whether it is written as part of the word before it, as the English "n't" is."""
    return token.lower().replace("’", "'") in _CLITICS


def _gaps_in(text: str, tokens: Sequence[str]) -> list[str] | None:
    """The white space before each token. None if the tokens do not spell the text."""
    gaps = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        gaps.append(text[end:start])
        end = start + len(token)
    return None if text[end:].strip() else gaps


def usual_gaps(tokens: Sequence[str], language: str) -> list[str]:
    """The white space that people would put before each token."""
    gaps = []
    open_quotes: set[str] = set()
    joins_next = True
    for before, token in zip(["", *tokens], tokens):
        joins_last = token in MARKS["closing"] or is_clitic(token) or (before.lower(), token) in _FUSED
        # Some languages write "l'" and the like before the next word.
        is_opening = token in MARKS["opening"] or (len(token) > 1 and token.endswith(("'", "’")) and language != "en")
        is_possessive = token == "'" and before.endswith("s") and token not in open_quotes
        if token in ('"', "'") and not is_possessive:
            open_quotes ^= {token}
            is_opening = token in open_quotes
            joins_last = not is_opening
        elif token == "“" and "„" in tokens:  # It closes a German quotation.
            joins_last, is_opening = True, False
        elif token in MARKS["joining"]:
            joins_last = is_opening = True
        elif language == "fr" and token in _SPACED_IN_FRENCH:
            joins_last = is_opening = False
        gaps.append("" if joins_last or joins_next else " ")
        joins_next = is_opening
    return gaps


def _text_of_columns(columns: str) -> str:
    """The text that the lines of CoNLL-U spell, by their SpaceAfter."""
    text = ""
    last_covered = 0
    for line in columns.split("\n"):
        number, form, *_, misc = line.split("\t")
        first, _, last = number.partition("-")
        if first.isdigit() and int(first) > last_covered:
            last_covered = int(last or first)
            text += form if "SpaceAfter=No" in misc else f"{form} "
    return text


def source_gaps(example: Example, side: int, tokens: Sequence[str], language: str) -> list[str]:
    """The white space before each token of one of a row's texts.

    A source that gives only tokens, or a text with a space before each mark, gets the usual spacing.
    """
    given = example.given
    text = example.texts[side]
    is_tokenised = text.split() == list(tokens) and (given is not None or bool(_DETACHED_MARK.search(text)))
    if given and "text" in given.meta:
        text, is_tokenised = given.meta["text"], False
    elif given and "SpaceAfter=No" in given.columns:
        text, is_tokenised = _text_of_columns(given.columns), False
    gaps = None if is_tokenised or _DETACHED_CLITIC.search(text) else _gaps_in(text, tokens)
    return gaps or usual_gaps(tokens, language)
