"""When two words are the same word."""

from recast.annotation.sentence import Word
from recast.storage.word_lists import word_lists

CONTENT_TAGS = frozenset({"NOUN", "PROPN", "ADJ", "VERB", "ADV", "NUM"})
_NUMBER_GROUPS = [group.split("/") for groups in word_lists(__file__)["numbers"].values() for group in groups]
_NUMBER_OF = {word: spellings[0] for spellings in _NUMBER_GROUPS for word in spellings}


def spelling(word: Word) -> str:
    """In lower case, with "Two" like "2", "1,000" like "1000", and "U.S." like "US"."""
    plain = word.lower.replace(",", "") if word.lower[0].isdigit() else word.lower.replace(".", "")
    return _NUMBER_OF.get(word.lower) or plain or word.lower


def is_content(word: Word) -> bool:
    """Whether it is a noun, name, verb, adjective, adverb or number, other than "be" and the WH adverbs."""
    return word.upos in CONTENT_TAGS and not word.is_punctuation and word.lemma != "be" and word.xpos != "WRB"


def is_numeral(word: str) -> bool:
    """Whether a lower-case word is a whole number, in digits or in letters."""
    return _NUMBER_OF.get(word, word).isdigit()
