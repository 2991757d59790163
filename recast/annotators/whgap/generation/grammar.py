"""The grammar file: the words of sentences that have a WH gap."""

from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recast.core.config import StrictModel
from recast.tasks.generation import LEAST_WORDS, UNSEEN_EVERY, GenerationOptions, held_out, read_grammar_file

BUILTIN_GRAMMAR = Path(__file__).with_name("grammar.toml")
SUBJECT = "subject"
OBJECT = "object"
PREPOSITIONAL = "prepositional"
POSITIONS = (SUBJECT, OBJECT, PREPOSITIONAL)

_WORD = r"[^\s()]+"  # A bracket would break the tree.
Word = Annotated[str, Field(pattern=rf"^{_WORD}$")]
TwoWords = Annotated[str, Field(pattern=rf"^{_WORD} {_WORD}$")]
ThreeWords = Annotated[str, Field(pattern=rf"^{_WORD} {_WORD} {_WORD}$")]
Words = Annotated[str, Field(pattern=r"^[^()]*[^\s()][^()]*$")]
Kind = Literal["people", "things"]


class Frame(StrictModel):
    """Verbs that take one kind of object, and then a preposition with one kind of noun."""

    object: Kind
    preposition: Word
    noun: Kind
    verbs: Words

    @model_validator(mode="after")
    def _has_enough_verbs(self) -> Self:
        if len(self.verbs.split()) < UNSEEN_EVERY:
            raise ValueError(f"a frame needs at least {UNSEEN_EVERY} verbs, so that one can be held out")
        return self


class WordLists(StrictModel):
    """Words with spaces between them."""

    people: Words
    things: Words
    reporting_verbs: Words

    @model_validator(mode="after")
    def _has_enough_words(self) -> Self:
        for name, words in self:
            if len(words.split()) < LEAST_WORDS:
                raise ValueError(f"{name} needs at least {LEAST_WORDS} words")
        return self


class Grammar(StrictModel):
    """A grammar file. The built-in one explains each entry."""

    format_version: Literal[1] = 1
    unseen_pairs: tuple[tuple[str, str], ...] = Field(min_length=1)
    speakers: tuple[Word, ...] = Field(min_length=1)
    openings: tuple[Word, ...] = Field(min_length=1)
    endings: tuple[TwoWords, ...] = Field(min_length=1)
    distractors: tuple[ThreeWords, ...] = Field(min_length=1)
    islands: dict[str, Annotated[tuple[Words, ...], Field(min_length=1)]]
    frames: tuple[Frame, ...] = Field(min_length=1)
    words: WordLists

    @model_validator(mode="after")
    def _pairs_can_meet(self) -> Self:
        known = {*POSITIONS, *self.usable(self.words.reporting_verbs, unseen=False)}
        unknown = set(chain(*self.unseen_pairs)) - known
        if unknown:
            raise ValueError(f"unseen_pairs names {min(unknown)!r}, which is no position or reporting verb of training")
        return self

    @cached_property
    def _unseen_words(self) -> set[str]:
        lists = [*(words for _, words in self.words), *(frame.verbs for frame in self.frames)]
        return {word for words in lists for word in held_out(words.split())}

    def usable(self, words: str, *, unseen: bool) -> list[str]:
        """Of a list, the words for training, or with `unseen` those that are held out."""
        return [word for word in words.split() if (word in self._unseen_words) == unseen]


@lru_cache(maxsize=4)
def read_grammar(options: GenerationOptions) -> Grammar:
    """The grammar that the options name, or else the built-in one."""
    return read_grammar_file(Grammar, options, BUILTIN_GRAMMAR)
