"""Is a text English? The parser and every rule assume so."""

import re

from recast.core.text import plain_word
from recast.parsing.learned.word_table import word_table
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__, "languages")["function_words"]
_WORD = re.compile(r"[^\W\d_]+")
_LEAST_WORDS = 3
_LATIN_END = "\u024f"


def is_english(text: str) -> bool:
    words = _WORD.findall(text.lower())
    if not text.isascii() and 2 * sum(letter > _LATIN_END for letter in plain_word("".join(words))) > sum(
        map(len, words)
    ):
        return False
    english, other = (sum(word in _LISTS[name] for word in words) for name in ("en", "other"))
    if len(words) < _LEAST_WORDS or english > other:
        return True
    unknown = sum(word not in word_table()[0] for word in words)
    small = [word for word in _WORD.findall(text) if word.islower()]
    unknown_small = sum(word not in word_table()[0] for word in small)
    return not (
        (other > english and other + unknown > len(words) / 3 and other + unknown > 1)
        or (unknown_small > 1 and 2 * unknown > len(words))
    )
