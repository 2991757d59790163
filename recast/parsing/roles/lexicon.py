"""PropBank's lexicon: each roleset's words, meaning and numbered roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from recast.core.json_rows import Json
from recast.parsing.learned.word_table import WEIGHTS
from recast.storage.weights import Weights, packed, read_weights, unpacked, write_weights

LEXICON_FILE = WEIGHTS / "lexicon.safetensors"
_NAME = "lexicon"
_VERSION = 1
_NUMBERED = re.compile(r"(?:[RC]-)?ARG(\d)(?:-DSP)?")
_LIGHT_VERB = "l"  # In "take a turn" the predicate is the noun, which has an alias of its own.


class Roleset(NamedTuple):
    """One sense of a predicate.

    Attributes:
        aliases: the words that can have it, each with v, n or j for its part of speech. "_" joins a phrase.
        roles: for each role's number, its function (such as PAG, an agent) and its name (such as "turner").
    """

    meaning: str
    aliases: list[list[str]]
    roles: dict[str, list[str]]


class Alias(NamedTuple):
    """A way to say a roleset. `rest` has the further words of a phrase such as "turn off"."""

    roleset: str
    part_of_speech: str
    rest: tuple[str, ...]


@cache
def role_number(label: str) -> str | None:
    """The number in a label such as ARG0, R-ARG0 or C-ARG0."""
    match = _NUMBERED.fullmatch(label)
    return match[1] if match else None


class Lexicon:
    """Rolesets by name, such as "turn.01"."""

    def __init__(self, rolesets: Mapping[str, Roleset]) -> None:
        self.rolesets = rolesets

    @cached_property
    def aliases(self) -> Mapping[str, list[Alias]]:
        """By their first word, in lower case."""
        by_word = defaultdict(list)
        for name, roleset in self.rolesets.items():
            for phrase, part_of_speech in roleset.aliases:
                first, *rest = phrase.lower().split("_")
                if part_of_speech != _LIGHT_VERB:
                    by_word[first].append(Alias(name, part_of_speech, tuple(rest)))
        return dict(by_word)

    def is_auxiliary(self, name: str) -> bool:
        """Whether it is one such as be.03, which takes no arguments."""
        roleset = self.rolesets.get(name)
        return roleset is not None and roleset.meaning == "auxiliary" and not roleset.roles


def write_lexicon(entries: Iterable[Json], out: Path) -> None:
    """Store entries with the keys id, name, aliases and roles."""
    rolesets = {entry["id"]: Roleset(entry["name"], entry["aliases"], entry["roles"]) for entry in entries}
    write_weights(
        out, Weights(arrays={"rolesets": packed(dict(sorted(rolesets.items())))}), learner=_NAME, version=_VERSION
    )


@cache
def lexicon() -> Lexicon:
    """The one that ships with recast."""
    stored = unpacked(read_weights(LEXICON_FILE, learner=_NAME, version=_VERSION).arrays["rolesets"])
    return Lexicon({name: Roleset(*fields) for name, fields in stored.items()})


def role_name(roleset: str, label: str) -> str | None:
    """What a numbered role is called in its roleset: "turner" for turn.01 and ARG0."""
    entry = lexicon().rolesets.get(roleset)
    role = entry.roles.get(role_number(label) or "") if entry else None
    return role[1] if role else None
