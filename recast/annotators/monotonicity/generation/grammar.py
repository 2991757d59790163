"""The grammar file: operators with their meanings, and content words."""

import re
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from recast.annotators.monotonicity.generation.logic import (
    PART_NAMES,
    Atom,
    Compound,
    counted_sets,
    largest_numeral,
    read_meaning,
)
from recast.annotators.monotonicity.generation.prover import Prover
from recast.core.config import StrictModel
from recast.tasks.generation import LEAST_WORDS, GenerationOptions, held_out, read_grammar_file

BUILTIN_GRAMMAR = Path(__file__).with_name("grammar.toml")
# The search grows quickly with the size of the models.
MAX_NUMERAL = 6
MAX_COUNTED_SETS = 4
MAX_INDIVIDUALS = 16
LEAST_INDIVIDUALS = 4
WORD_LISTS = (
    "people", "animals", "things", "living_adjectives", "thing_adjectives", "people_do", "animals_do", "to_people",
    "to_animals", "to_things", "animals_to_people",
)  # fmt: skip
Directions = dict[str, str | None]  # the mark of each part of an operator


@cache
def _directions(means: str, individuals: int, *, counting: bool) -> Directions:
    """The proved mark of each part of a meaning that stands by itself."""
    parts = tuple(Atom(name, ("x",) if counting else ()) for name in PART_NAMES)
    prover = Prover(Compound(means, parts, "x" if counting else None), individuals)
    return {name: prover.mark(name) for name in PART_NAMES}


class GrammarOperator(StrictModel):
    """Words with a meaning over their parts. `form` is the form of the verb that follows them."""

    words: str = Field(min_length=1)
    means: str
    form: Literal["base", "past", "ing"] = "past"

    @cached_property
    def directions(self) -> Directions:
        """The proved mark of each part."""
        return _directions(self.means, 1, counting=False)


class Determiner(GrammarOperator):
    """An operator that counts. `where` says in which noun phrases it may stand."""

    number: Literal["singular", "plural", "both"]
    where: Literal["anywhere", "subject", "downward"] = "anywhere"

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if self.words.split().count("{a}") != 1:
            raise ValueError(f"{self.words!r} must have {{a}} once, where the noun stands")
        meaning = read_meaning(self.means, "abc" if self.has_second_noun else "ab", counting=True)
        if largest_numeral(meaning) > MAX_NUMERAL:
            raise ValueError(f"{self.words!r} counts past the limit of {MAX_NUMERAL}")
        if counted_sets(meaning) > MAX_COUNTED_SETS:
            raise ValueError(f"{self.words!r} counts more sets than the limit of {MAX_COUNTED_SETS}")
        if self.individuals_needed > MAX_INDIVIDUALS:
            raise ValueError(f"{self.words!r} needs models of more individuals than the limit of {MAX_INDIVIDUALS}")
        return self

    @property
    def has_second_noun(self) -> bool:
        """Whether it takes two nouns, as "more {a} than {c}" does."""
        return "{c}" in self.words.split()

    @cached_property
    def directions(self) -> Directions:
        """The proved mark of each part, in models so large that every counted set can pass all the others."""
        meaning = read_meaning(self.means, counting=True)
        sets = counted_sets(meaning)
        return _directions(self.means, sets * (largest_numeral(meaning) + sets) + 2, counting=True)

    @cached_property
    def individuals_needed(self) -> int:
        """The size of the models in which to prove the marks of a sentence that has this determiner.

        It is two more than its numeral, so that a count can be passed and then fall short. A meaning with several
        counts may need more: one more than the smallest models that show all its countermodels.
        """
        smallest = 1
        while _directions(self.means, smallest, counting=True) != self.directions:
            smallest += 1
        return max(smallest + 1, largest_numeral(read_meaning(self.means, counting=True)) + 2)


class PairWords(StrictModel):
    """What NLI pairs narrow and widen a word with. A noun is narrowed with one of the grammar's own adjectives."""

    wider_nouns: dict[Literal["people", "animals", "things"], str] = {
        "people": "person/people",
        "animals": "animal",
        "things": "object",
    }
    adverbs: tuple[str, ...] = Field(default=("suddenly", "quietly", "briefly"), min_length=1)
    other_verbs: tuple[str, ...] = Field(default=("eat/ate/eating", "drink/drank/drinking"), min_length=1)


class Grammar(StrictModel):
    """A grammar file. The built-in one explains each entry."""

    format_version: Literal[1] = 1
    unseen_pairs: tuple[tuple[str, str], ...] = Field(min_length=1)
    determiners: tuple[Determiner, ...] = Field(min_length=2)
    modifiers: tuple[GrammarOperator, ...] = Field(min_length=1)
    joiners: tuple[GrammarOperator, ...] = Field(min_length=1)
    connectives: tuple[GrammarOperator, ...] = Field(min_length=1)
    words: dict[str, str]
    pairs: PairWords = PairWords()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for name in WORD_LISTS:
            if len(self.words.get(name, "").split()) < LEAST_WORDS:
                raise ValueError(f"words.{name} needs at least {LEAST_WORDS} words")
        for modifier in self.modifiers:
            read_meaning(modifier.means, "ac", counting=False)
        for operator in (*self.joiners, *self.connectives):
            read_meaning(operator.means, "ab", counting=False)
        operators = (*self.determiners, *self.modifiers, *self.joiners, *self.connectives)
        unknown = set(chain(*self.unseen_pairs)) - {operator.words for operator in operators}
        if unknown:
            raise ValueError(f"unseen_pairs names {min(unknown)!r}, which is no operator's words")
        return self

    @cached_property
    def bound(self) -> int:
        """The number of individuals in the models in which marks are proved."""
        return max(LEAST_INDIVIDUALS, *(determiner.individuals_needed for determiner in self.determiners))

    @cached_property
    def entries(self) -> dict[tuple[str, bool], list[str]]:
        """For each list, its words for training (False) and those that are held out (True)."""
        # A word that stands in two lists is held out of both.
        unseen_words = {inflect(entry, "base") for words in self.words.values() for entry in held_out(words.split())}
        pools = {}
        for name, words in self.words.items():
            entries = words.split()
            pools[name, False] = [entry for entry in entries if inflect(entry, "base") not in unseen_words]
            pools[name, True] = [entry for entry in entries if inflect(entry, "base") in unseen_words]
        return pools


def inflect(entry: str, form: str) -> str:
    """One form of an entry such as "cat", "mouse/mice" or "sing/sang/singing"."""
    base, *irregular = entry.split("/")
    if form in ("singular", "base"):
        return base
    if irregular:
        return irregular[-1] if form == "ing" else irregular[0]
    if form == "ing":
        return re.sub(r"(?<!e)e$", "", base) + "ing"
    stem = re.sub(r"(?<=[^aeiou])y$", "i", base)
    if form == "past":
        return stem.removesuffix("e") + "ed"
    takes_es = stem != base or base.endswith(("s", "x", "sh", "ch"))
    return stem + ("es" if takes_es else "s")


@lru_cache(maxsize=4)
def read_grammar(options: GenerationOptions) -> Grammar:
    """The grammar that the options name, or else the built-in one."""
    return read_grammar_file(Grammar, options, BUILTIN_GRAMMAR)
