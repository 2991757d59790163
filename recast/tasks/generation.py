"""What the built-in generators share: their options, their splits, their grammar files and their test items."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from recast.annotation.records import Record
from recast.core.config import Config, Seed
from recast.core.errors import DataError, InputError, describe
from recast.core.json_rows import Json
from recast.tasks.options import FileOption

DEEPER = "deeper"
UNSEEN_PAIRS = "unseen-pairs"
UNSEEN_WORDS = "unseen-words"
DISTRACTOR = "distractor"
# Each split's size, as a share of --sets.
_SHARES = {
    "train": 1,
    "val": 0.125,
    "test": 0.125,
    DEEPER: 0.15,
    UNSEEN_PAIRS: 0.15,
    UNSEEN_WORDS: 0.15,
    DISTRACTOR: 0.15,
}
MAX_TRIES = 20_000  # for one set
UNSEEN_EVERY = 5  # Every fifth word of a list is kept for the split unseen-words.
LEAST_WORDS = 10  # in a list

GrammarModel = TypeVar("GrammarModel", bound=BaseModel)
Entry = TypeVar("Entry")


class GenerationOptions(Config):
    """The options of a built-in generator. A set is a few sentences that differ in one thing."""

    sets: int = Field(default=500, ge=8, le=100_000, description="Sets of minimally different sentences in train.")
    depth: int = Field(
        default=2, ge=1, le=4, description="Clauses within one another in training; the split deeper has one more."
    )
    grammar: FileOption = Field(default=None, description="A grammar in place of the built-in one.")
    seed: Seed = 0

    @field_validator("grammar", mode="before")
    @classmethod
    def _names_a_file(cls, path: Any) -> Any:
        if path == "":
            raise ValueError("the name is empty; name a file, or leave the option out")
        return path


@dataclass(frozen=True)
class GeneratedItems:
    """Test items that a generator writes beside its records, as `NAME/<split>.jsonl`, for `behave` to score.

    Attributes:
        name: the folder's name.
        rows: from one split's records and the generator's options, gives the items. Each has an `id`, a `group`,
            and the id of its `record`; the manual lists the rest.
        summary: puts all the items in one line, for `generate` to show.
    """

    name: str
    rows: Callable[[Sequence[Record], Any], Iterable[Json]]
    summary: Callable[[Sequence[Json]], str]


def read_grammar_file(model: type[GrammarModel], options: GenerationOptions, builtin: Path) -> GrammarModel:
    """The grammar that the options name, or else the built-in one."""
    text = builtin.read_text(encoding="utf-8") if options.grammar is None else options.grammar
    name = getattr(options.grammar, "name", builtin.name)
    try:
        settings = tomllib.loads(text)
        if not settings:
            raise InputError(f"{name}: the grammar is empty; start from a copy of {builtin}")
        return model.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{name}: {describe(error)}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}: {error}") from error


def held_out(entries: Sequence[Entry]) -> Sequence[Entry]:
    """The entries of a word list that only the split unseen-words uses."""
    return entries[UNSEEN_EVERY - 1 :: UNSEEN_EVERY]


@dataclass(frozen=True)
class Place:
    """A set that is still to be drawn: its split, its number there, and its depth."""

    split: str
    number: int
    depth: int
    seed: int

    def first_fit(self, draw: Callable[[str], Entry | None]) -> Entry:
        """Call `draw` with one seed after another, until it gives something."""
        for attempt in range(MAX_TRIES):
            if drawn := draw(f"{self.seed} {self.split} {self.number} {attempt}"):
                return drawn
        advice = "extend it, or lower --sets or --depth"
        raise DataError(f"the grammar gives no more sentences for the split {self.split}; {advice}")


def places(options: GenerationOptions) -> Iterator[Place]:
    """Every set of a dataset. Within a split, the depths take turns."""
    for split, share in _SHARES.items():
        least_depth = 1 if split == DISTRACTOR else 0
        depths = [options.depth + 1] if split == DEEPER else list(range(least_depth, options.depth + 1))
        for number in range(ceil(share * options.sets)):
            yield Place(split, number, depths[number % len(depths)], options.seed)


def spelt_out(words: Sequence[str]) -> list[str]:
    """The tokens of a sentence: with a capital and a full stop, and with "an" before a vowel."""
    tokens = [
        "an" if word == "a" and following.startswith(tuple("aeiou")) else word
        for word, following in pairwise([*words, "."])
    ]
    return [tokens[0].capitalize(), *tokens[1:], "."]


def as_prose(tokens: Sequence[str]) -> str:
    """The tokens as people write them, with no space before a comma or a full stop."""
    return " ".join(tokens).replace(" ,", ",").replace(" .", ".")
