"""A pair of clashing phrases, and the word lists that find them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from recast.annotation.sentence import Sentence, Word
from recast.annotators.alignment.words import spelling
from recast.storage.word_lists import word_lists

CUES = word_lists(__file__, "cues")
_SYNONYM_OF = {word: group.split("/")[0] for group in CUES["harmless"]["synonyms"] for word in group.split("/")}


@dataclass(frozen=True)
class Clash:
    """The places of the clashing words in the `first` sentence and in the `second`. `doubt` becomes a flag."""

    first: Collection[int]
    second: Collection[int]
    kind: str
    rule: str
    doubt: str | None = None
    confidence: float | None = None

    def flipped(self) -> "Clash":
        """The same clash, with the sentences the other way round."""
        return replace(self, first=self.second, second=self.first)


def meaning(word: Word) -> str:
    """The lemma, with synonyms made equal."""
    return _SYNONYM_OF.get(word.lemma, word.lemma)


def same_word(one: Word, other: Word) -> bool:
    """Whether two words are spelt alike, or have one lemma, or are listed as synonyms."""
    return spelling(one) == spelling(other) or meaning(one) == meaning(other)


def with_particle(sentence: Sentence, verb: Word) -> int:
    """The end of a verb, past the particle in "jumping off"."""
    after = verb.index + 1
    return after + (after < len(sentence) and sentence[after].xpos == "RP")
