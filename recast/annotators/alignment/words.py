"""When two words are the same word."""

from recast.core.sentence import Word
from recast.storage.word_lists import word_lists

CONTENT_TAGS = frozenset({"NOUN", "PROPN", "ADJ", "VERB", "ADV", "NUM"})
_NUMBER_OF = {
    word: group.split("/")[0]
    for groups in word_lists(__file__)["numbers"].values()
    for group in groups
    for word in group.split("/")
}


def spelling(word: Word) -> str:
    """In lower case, with "Two" like "2", "1,000" like "1000", and "U.S." like "US"."""
    plain = word.lower.replace(",", "") if word.lower[0].isdigit() else word.lower.replace(".", "")
    return _NUMBER_OF.get(word.lower) or plain or word.lower


def is_content(word: Word) -> bool:
    return word.upos in CONTENT_TAGS and not word.is_punctuation and word.lemma != "be" and word.xpos != "WRB"


def is_numeral(word: str) -> bool:
    return _NUMBER_OF.get(word, word).isdigit()
