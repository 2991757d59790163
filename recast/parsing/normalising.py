"""The parser sees normalised text, while the sentence keeps the source's letters."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from recast.annotation.sentence import Sentence
from recast.core.languages import ENGLISH
from recast.core.text import plain_character, plain_word
from recast.parsing.learned.word_table import word_table
from recast.parsing.parser import Parser
from recast.storage.word_lists import word_lists

RECASED = "recased"
_LEAST_WORDS = 3
_SMALL = word_lists(__file__, "languages")["function_words"]["en"]


def _is_shouted(words: Sequence[str]) -> bool:
    """In capitals, or in Title Case. A list of names is neither, for it has no small word."""
    lettered = [word for word in words if word[0].isalpha()]
    capital = [word for word in lettered if word[0].isupper()]
    if len(capital) < _LEAST_WORDS or any(word[0].islower() and word.rstrip(".,!?") not in _SMALL for word in lettered):
        return False
    small = [word for word in lettered if word.lower().rstrip(".,!?") in _SMALL]
    inflected = any(word.rstrip(".,!?").endswith(("s", "ed", "ing")) for word in capital[1:])
    return (
        all(map(str.isupper, lettered))
        or any(word in capital[1:] and word != "I" for word in small)
        or (bool(small) and inflected)
    )


def _recased(word: str, first: bool) -> str:
    """A word that the table lacks is taken for a name."""
    bare = re.sub(r"\W+$|^\W+|['’].*", "", word).lower()
    lower = word.lower() if len(word.lower()) == len(word) else word
    named = first or bare == "i" or (bare.isalpha() and bare not in word_table()[0] and bare not in _SMALL)
    return word[0] + lower[1:] if named else lower


def _shown(words: Sequence[str], *, is_shouted: bool) -> str:
    if not is_shouted:
        return " ".join(words)
    return " ".join(_recased(word, first=place == 0) for place, word in enumerate(words))


def parse_normalised(parser: Parser, texts: Sequence[str]) -> list[Sentence]:
    """Parse each text with plain characters and ordinary case. Its sentence is spelt as the text is."""
    plain = [text.split() if text.isascii() else list(map(plain_word, text.split())) for text in texts]
    knows_case = parser.language in (None, ENGLISH)  # The table of words is English.
    shouted = [knows_case and _is_shouted(words) for words in plain]
    shown = [_shown(words, is_shouted=is_shouted) for words, is_shouted in zip(plain, shouted)]
    parses = zip(parser.parse(shown), texts, shown, shouted, strict=True)
    return [sentence if seen == text else _respelt(sentence, text, recased) for sentence, text, seen, recased in parses]


def _respelt(sentence: Sentence, text: str, recased: bool) -> Sentence:
    pieces: list[str] = []  # For each character that the parser saw, the source's.
    for word in text.split():
        shows = any(map(plain_character, word))
        waiting = ""
        for character in word:
            size = len(plain_character(character)) if shows else 1
            if size:
                pieces += [waiting + character, *("" for _ in range(size - 1))]
                waiting = ""
            else:
                waiting += character
        pieces[-1] += waiting
    bounds = pairwise(accumulate(map(len, sentence.tokens), initial=0))
    return sentence.respelt(("".join(pieces[start:end]) for start, end in bounds), [RECASED] if recased else [])
