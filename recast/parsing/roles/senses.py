"""The rolesets that a word could have, and the evidence for each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from math import log1p

import numpy as np

from recast.annotation.sentence import Sentence, Word
from recast.parsing.learned.columns import Vocabulary
from recast.parsing.learned.word_table import WIDTH, word_table
from recast.parsing.roles.lexicon import Alias, Lexicon, lexicon

EVIDENCE = 13  # numbers for each option
ROLE_NUMBERS = "012345"
DESCRIPTION = WIDTH + len(ROLE_NUMBERS)
NOT_LISTED, LISTED_OTHERWISE, LISTED = range(3)  # What the lexicon says of a word with its part of speech.
_PART_OF_SPEECH = {"VERB": "v", "AUX": "v", "NOUN": "n", "PROPN": "n", "ADJ": "j"}
_REACH = 8  # words from a verb to the rest of its phrase
_COMMONEST = 100  # The first rows of the word table say little about a meaning.


def count_key(word: Word, roleset: str) -> str:
    """Under which a roleset's uses are counted."""
    return f"{word.lemma} {_PART_OF_SPEECH.get(word.upos, 'x')} {roleset}"


def _direction(words: Iterable[str]) -> np.ndarray:
    """The sum of the words' vectors, at length one."""
    rows, vectors = word_table()
    total = vectors[[rows[word] for word in words if rows.get(word, 0) > _COMMONEST]].sum(0)
    return total / max(float(np.sqrt(total @ total)), 1e-6)


@lru_cache(maxsize=20_000)
def description(name: str) -> np.ndarray:
    """A vector of a roleset's meaning, then which roles it has. Through it, what one roleset teaches serves others."""
    roleset = lexicon().rolesets.get(name)
    if roleset is None:
        return np.zeros(DESCRIPTION, np.float32)
    text = " ".join([roleset.meaning, *(role for _, role in roleset.roles.values())]).lower()
    has_role = [number in roleset.roles for number in ROLE_NUMBERS]
    return np.concatenate([_direction(re.findall("[a-z]+", text)), has_role], dtype=np.float32)


class Senses:
    """The rolesets that training met each word with and, if there is a lexicon, those that it lists."""

    def __init__(self, vocabularies: dict[str, Vocabulary], known: Lexicon | None) -> None:
        self._lexicon = known
        self._counts = vocabularies.get("sense count", {})
        self._met: dict[str, list[str]] = defaultdict(list)
        for sense in vocabularies["sense"]:
            lemma, _, roleset = sense.rpartition(" ")
            self._met[lemma].append(roleset)
        self._listings: dict[str, set[str]] = defaultdict(set)
        for word, aliases in known.aliases.items() if known else ():
            self._listings[word].update(alias.part_of_speech for alias in aliases if not alias.rest)

    def listing(self, word: Word) -> int:
        """NOT_LISTED, LISTED_OTHERWISE or LISTED."""
        parts = self._listings.get(word.lemma)
        if not parts:
            return NOT_LISTED
        return LISTED if _PART_OF_SPEECH.get(word.upos) in parts else LISTED_OTHERWISE

    def options(self, sentence: Sentence, word: Word) -> dict[str, list[Alias]]:
        """Each roleset, with those of its aliases that stand here. A phrase's roleset needs all the phrase's words."""
        met = self._met.get(word.lemma) or self._met.get(word.lower, [])
        if self._lexicon is None:
            return {roleset: [] for roleset in met}
        aliases = [alias for form in {word.lemma, word.lower} for alias in self._lexicon.aliases.get(form, ())]
        near = [*sentence.words[word.index + 1 : word.index + 1 + _REACH], *word.children]
        forms = {form for other in near for form in (other.lower, other.lemma)}
        found = defaultdict(list)
        for alias in aliases:
            if forms.issuperset(alias.rest):
                found[alias.roleset].append(alias)
        listed = {alias.roleset for alias in aliases}
        return {roleset: found[roleset] for roleset in sorted({*found, *set(met) - listed})}

    def evidence(
        self, sentence: Sentence, word: Word, options: dict[str, list[Alias]], counted: str | None = None
    ) -> np.ndarray:
        """A row for each of a word's possible rolesets, with a column for each kind of EVIDENCE.

        Args:
            sentence: the parsed text.
            word: the predicate.
            options: its possible rolesets, from `options`.
            counted: the roleset for which this very word was counted in training, so that it does not vouch for itself.
        """
        counts = [max(0, self._counts.get(count_key(word, name), 0) - (name == counted)) for name in options]
        particles = {child.lower for child in word.dependents("compound:prt")}
        markers = {marker.lower for child in word.children for marker in child.dependents("case", "mark")}
        following = tuple(other.lower for other in sentence.words[word.index + 1 : word.index + _REACH])
        surroundings = _direction(child.lower for child in word.children)
        first = min(options, key=lambda name: name.rpartition(".")[2])
        rows = []
        for (name, aliases), count in zip(options.items(), counts):
            phrases = [alias.rest for alias in aliases if alias.rest]
            rows.append(
                [
                    log1p(count) / 3,
                    count / (sum(counts) + 1),
                    count == 0,
                    any(alias.part_of_speech == _PART_OF_SPEECH.get(word.upos) for alias in aliases),
                    not aliases,
                    bool(phrases),
                    any(rest[0] in particles for rest in phrases),
                    any(rest[0] in markers for rest in phrases),
                    any(rest == following[: len(rest)] for rest in phrases),
                    bool(particles) and not phrases,
                    name == first,
                    name.rpartition(".")[0] == word.lemma,
                    2 * surroundings @ description(name)[:WIDTH],
                ]
            )
        return np.array(rows, np.float32)
