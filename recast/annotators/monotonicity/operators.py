"""The operator table, and finding its phrases in a sentence."""

import logging
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from recast.annotation.sentence import Sentence, Word
from recast.annotators.alignment.words import is_numeral
from recast.core.config import StrictModel
from recast.core.errors import InputError, describe
from recast.storage.word_lists import word_lists

Direction = Literal["up", "down", "none"]
Phrase = tuple[str, ...]
NUMERAL = "#"
# The keys that each kind of operator reads, besides `when`.
_KEYS = {
    "determiner": {"restrictor", "scope", "number", "exception"},
    "pronoun": {"restrictor", "scope", "number", "exception"},
    "negation": {"scope"},
    "subordinator": {"restrictor"},
    "exceptive": {"restrictor", "scope"},
    "focus": {"restrictor", "scope"},
    "predicate": {"scope", "complements"},
    "idiom": set(),
}

logger = logging.getLogger(__name__)


class Operator(StrictModel):
    """An entry of an operator file. The head of operators.toml explains each key."""

    words: tuple[str, ...] = Field(min_length=1)
    kind: Literal["determiner", "pronoun", "negation", "subordinator", "exceptive", "focus", "predicate", "idiom"]
    restrictor: Direction = "up"
    scope: Direction = "up"
    number: Direction = "up"
    exception: Direction = "up"
    complements: tuple[str, ...] = ("obj", "xcomp", "ccomp")
    when: Literal["unlicensed", "not-past", "adjunct", "not-place", "counting"] | None = None

    @field_validator("complements")
    @classmethod
    def _know_complements(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        lists = word_lists(__file__)["complements"]
        known = sorted(lists["relations"] | lists["introducers"])
        for name in names:
            if name.lower() not in known:
                close = [*(["obj"] if name == "dobj" else []), *get_close_matches(name, known, n=1)]
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                raise ValueError(f"{name!r} is neither a relation of Universal Dependencies nor a preposition{hint}")
        return tuple(map(str.lower, names))


class _OperatorFile(StrictModel):
    format_version: Literal[1] = 1
    operators: tuple[Operator, ...]


@dataclass(frozen=True)
class Match:
    """An operator, and the words that spell it in a sentence."""

    operator: Operator
    words: list[Word]

    @property
    def name(self) -> str:
        """As it stands there."""
        return " ".join(word.lower for word in self.words)


def read_operators(text: str, where: object) -> tuple[Operator, ...]:
    """The entries of an operator file. `where` names it in messages."""
    try:
        operators = _OperatorFile.model_validate(tomllib.loads(text)).operators
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: {error}") from error
    for operator in operators:
        for key in sorted(operator.model_fields_set - _KEYS[operator.kind] - {"words", "kind", "when"}):
            logger.warning("%s: %s does nothing for the %s %r", where, key, operator.kind, operator.words[0])
    return operators


def _spellings(phrase: str) -> set[Phrase]:
    """As it is written, and as a parser divides "no-one" and "won't"."""
    written = phrase.lower().replace("’", "'")
    divided = re.sub(r"(?<=\w)(n't|'s|-)", r" \1 ", written)
    return {tuple(written.split()), tuple(divided.split())} - {()}


def _keys(word: Word) -> list[str]:
    """What a phrase may call this word."""
    return [word.lower, NUMERAL] if word.upos == "NUM" else [word.lower]


def _predicate_words(sentence: Sentence, predicate: Word, rest: Phrase) -> list[Word] | None:
    """The words of a predicate such as "rule out", whose particle may come after its object. None if one is missing."""
    following = sentence.words[predicate.index + 1 : predicate.index + 1 + len(rest)]
    if tuple(word.lower for word in following) == rest:
        return [predicate, *following]
    later = [child for child in predicate.children if child.index > predicate.index]
    near = {marker.lower: marker for child in later for marker in child.dependents("case", "mark")}
    near |= {child.lower: child for child in later}
    return [predicate, *(near[part] for part in rest)] if near.keys() >= set(rest) else None


def _ends_in_determiner(match: Match) -> bool:
    last = match.words[-1]
    return last.lower == "all" and last.relation == "det" and last.head > last.index


class OperatorTable:
    """Operators by their first word. Of two entries for one phrase, the later wins."""

    def __init__(self, operators: tuple[Operator, ...]) -> None:
        written = [(phrase, entry) for entry in operators for phrase in entry.words]
        latest = {spelling: entry for phrase, entry in written for spelling in _spellings(phrase)}
        self._predicates: dict[str, list[tuple[Phrase, Operator]]] = defaultdict(list)
        self._others: dict[str, list[tuple[Phrase, Operator]]] = defaultdict(list)
        for phrase in sorted(sorted(latest), key=len, reverse=True):
            by_first = self._predicates if latest[phrase].kind == "predicate" else self._others
            by_first[phrase[0]].append((phrase, latest[phrase]))

    def starts_downward(self, words: Sequence[str]) -> Iterator[bool]:
        """For each lower-case word, whether a downward operator starts there, judged by the words alone."""
        keys = [NUMERAL if is_numeral(word) else word for word in words]
        for place, word in enumerate(words):
            found = [
                operator
                for phrase, operator in self._others.get(keys[place], ())
                if phrase in (tuple(keys[place : place + len(phrase)]), tuple(words[place : place + len(phrase)]))
            ]
            for stem in (word, word[:-1], word.removesuffix("ed")):
                for phrase, operator in self._predicates.get(stem, ()):
                    if phrase[1:] == tuple(words[place + 1 : place + len(phrase)]):
                        found.append(operator)
            yield bool(found) and "down" in (found[0].restrictor, found[0].scope)

    def _predicate_at(self, sentence: Sentence, word: Word) -> Match | None:
        """A predicate that is named by an inflected form matches that form, and wins over its lemma."""
        for name in (word.lower, word.lemma):
            for phrase, operator in self._predicates.get(name, ()):
                if words := _predicate_words(sentence, word, phrase[1:]):
                    return Match(operator, words)
        return None

    def _other_at(self, sentence: Sentence, word: Word) -> Match | None:
        found = []
        for key in _keys(word):
            for phrase, operator in self._others.get(key, ()):
                words = sentence.words[word.index : word.index + len(phrase)]
                if len(words) == len(phrase) and all(part in _keys(other) for part, other in zip(phrase, words)):
                    found.append(Match(operator, words))
        # "At all levels" and "after all guests left" only look like idioms.
        found = [match for match in found if not (match.operator.kind == "idiom" and _ends_in_determiner(match))]
        return max(found, key=lambda match: len(match.words), default=None)

    def matches(self, sentence: Sentence) -> Iterator[Match]:
        """The longest phrase at each place, from left to right."""
        free = 0
        for word in sentence:
            if word.index < free:
                continue
            if predicate := self._predicate_at(sentence, word):
                yield predicate
            if other := self._other_at(sentence, word):
                free = word.index + len(other.words)
                yield other


@cache
def operator_table(extra: str | None = None) -> OperatorTable:
    """The built-in operators, and those in the text of a user's file."""
    builtin = Path(__file__).with_name("operators.toml")
    added = read_operators(extra, "the operator file") if extra else ()
    return OperatorTable(read_operators(builtin.read_text(encoding="utf-8"), builtin) + added)
