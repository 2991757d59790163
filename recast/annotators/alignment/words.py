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
    """In lower case, with "Two", "2" and "1,000", "1000" alike."""
    return _NUMBER_OF.get(word.lower) or (word.lower.replace(",", "") if word.lower[0].isdigit() else word.lower)


def is_content(word: Word) -> bool:
    return word.upos in CONTENT_TAGS and not word.is_punctuation
