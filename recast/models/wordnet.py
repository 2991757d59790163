"""How two words are related in WordNet. Used only where the user passes `--wordnet`."""

from functools import cache, lru_cache
from typing import Any

from recast.core.errors import InputError

SENSES = 3  # Rarer senses relate almost everything.
_PARTS_OF_SPEECH = "nvar"  # WordNet's letters for nouns, verbs, adjectives and adverbs


@cache
def load_wordnet() -> Any:
    """NLTK's WordNet reader. Raises InputError if the data are not installed."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise InputError(
            "--wordnet needs WordNet: run `python -m nltk.downloader wordnet`, or set NLTK_DATA"
        ) from error
    return wordnet


@lru_cache(maxsize=20_000)
def _senses(phrase: str, count: int | None = SENSES) -> frozenset:
    name = phrase.lower().replace(" ", "_")
    return frozenset(sense for pos in _PARTS_OF_SPEECH for sense in load_wordnet().synsets(name, pos)[:count])


def _parents(senses: frozenset) -> set:
    return {
        parent for sense in senses for parent in sense.hypernyms() + sense.instance_hypernyms() + sense.similar_tos()
    }


def _opposites(senses: frozenset) -> set:
    lemmas = [lemma for sense in senses for lemma in sense.lemmas()]
    return {opposite.synset() for lemma in lemmas for opposite in lemma.antonyms()}


def _ancestors(senses: frozenset) -> set:
    return {ancestor for sense in senses for path in sense.hypernym_paths() for ancestor in path[:-1]}


@lru_cache(maxsize=20_000)
def relation(old: str, new: str) -> str | None:
    """What `new` is to `old`: its synonym, antonym, hypernym, hyponym or co-hyponym; or None."""
    first = _senses(old)
    second = _senses(new)
    if _opposites(first) & second:
        return "antonym"
    if first & second:
        return "synonym"
    # The narrower word picks the sense of the broader one, however rare: "violin" and "instrument".
    if _ancestors(first) & _senses(new, None):
        return "hypernym"
    if _ancestors(second) & _senses(old, None):
        return "hyponym"
    return "co-hyponym" if _parents(first) & _parents(second) else None
