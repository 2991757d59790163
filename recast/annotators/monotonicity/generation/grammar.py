"""The grammar file: operators with their meanings, and content words."""

import re
import tomllib
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from recast.annotators.monotonicity.generation.logic import Atom, Compound, Prover, largest_numeral, read_meaning
from recast.core.config import StrictModel
from recast.core.errors import InputError, describe

BUILTIN_GRAMMAR = Path(__file__).with_name("grammar.toml")
MAX_NUMERAL = 6  # The search grows quickly with the models' size.
UNSEEN_EVERY = 5
LEAST_WORDS = 10
WORD_LISTS = (
    "people", "animals", "things", "living_adjectives", "thing_adjectives", "people_do", "animals_do", "to_people",
    "to_animals", "to_things", "animals_to_people",
)  # fmt: skip


class GrammarOperator(StrictModel):
    words: str = Field(min_length=1)
    means: str
    form: Literal["base", "past", "ing"] = "past"

    @property
    def counting(self) -> bool:
        return isinstance(self, Determiner)

    @model_validator(mode="after")
    def _read(self) -> Self:
        read_meaning(self.means, counting=self.counting)
        return self

    @cached_property
    def directions(self) -> dict[str, str | None]:
        """The proved mark of each part, by itself."""
        parts = tuple(Atom(name, ("x",) if self.counting else ()) for name in "abc")
        bound = largest_numeral(read_meaning(self.means, counting=self.counting)) + 3
        prover = Prover(Compound(self.means, parts, "x" if self.counting else None), bound)
        return {name: prover.mark(name) for name in "abc"}


class Determiner(GrammarOperator):
    number: Literal["singular", "plural", "both"]
    where: Literal["anywhere", "subject", "downward"] = "anywhere"

    @model_validator(mode="after")
    def _fit_words(self) -> Self:
        if self.words.split().count("{a}") != 1:
            raise ValueError(f"{self.words!r} must have {{a}} once, where the noun stands")
        if (
            largest_numeral(read_meaning(self.means, "abc" if "{c}" in self.words.split() else "ab", counting=True))
            > MAX_NUMERAL
        ):
            raise ValueError(f"{self.words!r} counts past the limit of {MAX_NUMERAL}")
        return self


class Grammar(StrictModel):
    format_version: Literal[1] = 1
    unseen_pairs: tuple[tuple[str, str], ...] = Field(min_length=1)
    determiners: tuple[Determiner, ...] = Field(min_length=2)
    modifiers: tuple[GrammarOperator, ...] = Field(min_length=1)
    joiners: tuple[GrammarOperator, ...] = Field(min_length=1)
    connectives: tuple[GrammarOperator, ...] = Field(min_length=1)
    words: dict[str, str]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if short := [name for name in WORD_LISTS if len(self.words.get(name, "").split()) < LEAST_WORDS]:
            raise ValueError(f"words.{short[0]} needs at least {LEAST_WORDS} words")
        for operators, names in ((self.modifiers, "ac"), (self.joiners, "ab"), (self.connectives, "ab")):
            for operator in operators:
                read_meaning(operator.means, names, counting=False)
        known = {own.words for own in (*self.determiners, *self.modifiers, *self.joiners, *self.connectives)}
        if unknown := set(chain(*self.unseen_pairs)) - known:
            raise ValueError(f"unseen_pairs names {min(unknown)!r}, which is no operator's words")
        return self

    @cached_property
    def bound(self) -> int:
        """Individuals in a model: two more than any numeral, so that a count can be passed and then fall short."""
        return 2 + max(2, *(largest_numeral(read_meaning(own.means, counting=True)) for own in self.determiners))

    @cached_property
    def _held_out(self) -> set[str]:
        return {
            entry.partition("/")[0]
            for words in self.words.values()
            for entry in words.split()[UNSEEN_EVERY - 1 :: UNSEEN_EVERY]
        }

    @cached_property
    def entries(self) -> dict[tuple[str, bool], list[str]]:
        """For each list, its words for training (False) and those that are held out (True)."""
        return {
            (name, unseen): [entry for entry in words.split() if (entry.partition("/")[0] in self._held_out) == unseen]
            for name, words in self.words.items()
            for unseen in (False, True)
        }


def inflect(entry: str, form: str) -> str:
    base, *given = entry.split("/")
    if form in ("singular", "base"):
        return base
    if given:
        return given[-1 if form == "ing" else 0]
    stem = re.sub(r"(?<=[^aeiou])y$", "i", base)
    if form == "plural":
        return stem + ("es" if stem != base or base.endswith(("s", "x", "sh", "ch")) else "s")
    return stem.removesuffix("e") + "ed" if form == "past" else re.sub(r"(?<!e)e$", "", base) + "ing"


@lru_cache(maxsize=4)
def read_grammar(text: str | None, where: str = "the grammar") -> Grammar:
    try:
        return Grammar.model_validate(tomllib.loads(text or BUILTIN_GRAMMAR.read_text(encoding="utf-8")))
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: {error}") from error
