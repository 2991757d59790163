"""The operator table, and finding its phrases in a sentence."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from recast.annotators.alignment.words import is_numeral
from recast.core.config import StrictModel
from recast.core.errors import InputError, describe
from recast.core.sentence import Sentence, Word

Direction = Literal["up", "down", "none"]
NUMERAL = "#"


class Operator(StrictModel):
    words: tuple[str, ...] = Field(min_length=1)
    kind: Literal["determiner", "pronoun", "negation", "subordinator", "exceptive", "focus", "predicate", "idiom"]
    restrictor: Direction = "up"
    scope: Direction = "up"
    number: Direction = "up"
    exception: Direction = "up"
    complements: tuple[str, ...] = ("obj", "xcomp", "ccomp")
    when: Literal["unlicensed", "not-past", "adjunct"] | None = None


class _OperatorFile(StrictModel):
    format_version: Literal[1] = 1
    operators: tuple[Operator, ...]


@dataclass(frozen=True)
class Match:
    operator: Operator
    words: list[Word]

    @property
    def name(self) -> str:
        return " ".join(word.lower for word in self.words)


def read_operators(text: str, where: object) -> tuple[Operator, ...]:
    try:
        return _OperatorFile.model_validate(tomllib.loads(text)).operators
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: {error}") from error


class OperatorTable:
    def __init__(self, operators: tuple[Operator, ...]) -> None:
        latest = {tuple(phrase.lower().split()): op for op in operators for phrase in op.words if phrase.strip()}
        self._predicates = {phrase[0]: op for phrase, op in latest.items() if op.kind == "predicate"}
        self._by_first: dict[str, list[tuple[tuple[str, ...], Operator]]] = defaultdict(list)
        for phrase in sorted(latest, key=len, reverse=True):
            if latest[phrase].kind != "predicate":
                self._by_first[phrase[0]].append((phrase, latest[phrase]))

    def starts_downward(self, words: Sequence[str]) -> Iterator[bool]:
        """For each lower-case word, whether a downward operator starts there, judged by the words alone."""
        keys = [NUMERAL if is_numeral(word) else word for word in words]
        for place, word in enumerate(words):
            phrases = (
                op
                for phrase, op in self._by_first.get(keys[place], ())
                if phrase in (tuple(own[place : place + len(phrase)]) for own in (keys, words))
            )
            verbs = (self._predicates.get(stem) for stem in (word, word[:-1], word.removesuffix("ed")))
            operator = next(phrases, None) or next(filter(None, verbs), None)
            yield operator is not None and "down" in (operator.restrictor, operator.scope)

    def matches(self, sentence: Sentence) -> Iterator[Match]:
        """The longest phrase at each place, from left to right."""
        keys = [NUMERAL if word.upos == "NUM" else word.lower for word in sentence]
        free = 0
        for word in sentence:
            if word.index < free:
                continue
            if word.lemma in self._predicates:
                yield Match(self._predicates[word.lemma], [word])
            for phrase, operator in self._by_first.get(keys[word.index], ()):
                words = sentence.words[word.index : word.index + len(phrase)]
                if len(words) == len(phrase) and all(p in (w.lower, keys[w.index]) for p, w in zip(phrase, words)):
                    free = word.index + len(phrase)
                    yield Match(operator, words)
                    break


@cache
def operator_table(extra: str | None = None) -> OperatorTable:
    builtin = Path(__file__).with_name("operators.toml")
    own = read_operators(extra, "the operator file") if extra else ()
    return OperatorTable(read_operators(builtin.read_text(encoding="utf-8"), builtin) + own)
