"""The forms of English words. They come from LemmInflect's tables."""

import gzip
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from recast.annotation.sentence import Word
from recast.parsing.english_features import words_with_tag
from recast.storage.word_lists import word_lists

Features = Mapping[str, str]
LISTS = word_lists(__file__)["english"]
# For each of the table's word classes, the Penn tags of its columns.
_COLUMNS = {"noun": ("NNS",), "adj": ("JJR", "JJS"), "adv": ("RBR", "RBS"), "verb": ("VBD", "VBN", "VBG", "VBZ")}
_CLASSES = {"NOUN": "noun", "PROPN": "noun", "ADJ": "adj", "ADV": "adv", "VERB": "verb", "AUX": "verb"}
_BE = {"VBN": "been", "VBG": "being", "VBZ": "is", "VBP": "are", "VBD": "were"}
_DEGREES = {"Cmp": "R", "Sup": "S"}
_SOUNDS_LIKE_A_VOWEL = re.compile(
    r"(?!(?i:eu|ewe|onc?e\b|uni(?![nmd])|u[bcfklrstv][aeiou]|ukr)|U\b|U[A-Z.])(?i:[aeiou]|hour|hono|honest|heir)"
    r"|[FHLMNRSX]([A-Z.]{1,2}\b|\b)|8|1[18](\D|$)"
)


@cache
def _tables() -> tuple[dict[tuple[str, str], str], dict[tuple[str, str], str]]:
    """The cells of each lemma and word class, and the library's corrections by lemma and tag.

    They are read from its files, because importing it would load spaCy and torch, which takes longer than many builds.
    """
    spec = find_spec("lemminflect")
    assert spec and spec.origin, "lemminflect is a dependency"
    folder = Path(spec.origin).with_name("resources")
    texts = gzip.decompress((folder / "infl_lu.csv.gz").read_bytes()), (folder / "infl_overrides.csv").read_bytes()
    tables = []
    for text in texts:
        rows = (line.split(",", 2) for line in text.decode().splitlines() if line[:1].strip("#"))
        tables.append({(lemma, kind): cells for lemma, kind, cells in rows})
    return tables[0], tables[1] | {("person", "NNS"): "people"}


def _spellings(lemma: str, word_class: str) -> dict[str, list[str]] | None:
    """For each tag of an inflected form, its spellings, with the usual one first. None if the lemma is unknown."""
    table, corrections = _tables()
    if (lemma, word_class) not in table:
        return None
    cells = dict(zip(_COLUMNS[word_class], table[lemma, word_class].split(",")))
    if word_class == "verb":
        cells["VBN"] = cells.get("VBN") or cells["VBD"]
    return {tag: f"{corrections.get((lemma, tag), '')}/{cell}".strip("/").split("/") for tag, cell in cells.items()}


def is_form_of_its_lemma(word: Word) -> bool:
    """Whether the tables bear out the word's lemma. If they do not, the word is misspelt or its analysis is wrong."""
    if word.lower == word.lemma or word.lemma == "be" or word.lower[0] == "'" or word.upos not in _CLASSES:
        return True
    spellings = _spellings(word.lemma, _CLASSES[word.upos]) or {}
    return any(word.lower in forms for forms in spellings.values())


@cache
def _entries_by_form() -> dict[str, set[tuple[str, str]]]:
    entries = defaultdict(set)
    for (lemma, word_class), cells in _tables()[0].items():
        for form in (lemma, *re.findall("[^,/]+", cells)):
            entries[form.lower()].add((lemma, word_class))
    return dict(entries)


def are_inflections(one: str, other: str) -> bool:
    """Whether the tables have the two as different forms of one word, as they have "ran" and "running"."""
    first, second = (_entries_by_form().get(form.lower(), set()) for form in (one, other))
    return one.lower() != other.lower() and not first.isdisjoint(second)


def is_always_capital(word: Word) -> bool:
    """As a name is, and "I", and an adjective such as "French"."""
    table = _tables()[0]
    word_class = _CLASSES.get(word.upos, "")
    is_proper = (word.lemma.title(), word_class) in table and (word.lemma, word_class) not in table
    return is_proper or word.form == "I"


def _verb_tag(features: Features) -> str:
    verb_form = features.get("VerbForm", "Fin")
    is_past = features.get("Tense") == "Past"
    if verb_form in ("Part", "Ger"):
        return "VBN" if is_past and verb_form == "Part" else "VBG"
    if verb_form != "Fin" or features.get("Mood") == "Imp":
        return "VB"
    if is_past:
        return "VBD"
    return "VBZ" if (features.get("Number"), features.get("Person", "3")) == ("Sing", "3") else "VBP"


def _be(tag: str, features: Features) -> str:
    is_singular = features.get("Number") == "Sing" and features.get("Person") != "2"
    if is_singular and tag in ("VBD", "VBP"):
        return "was" if tag == "VBD" else "am"
    return _BE.get(tag, "be")


def _listed_word(word: Word, changes: Features) -> str | None:
    """Another personal pronoun or demonstrative. None unless just one has the wanted features."""
    tag = "DT" if word.lower in ("this", "that", "these", "those") else "PRP$" if word.deprel == "nmod:poss" else "PRP"
    listed = words_with_tag(tag)
    if word.lower not in listed:
        return None
    if word.lower in ("you", "it") and changes.keys() == {"Case"}:
        return word.lower
    wanted = {**listed[word.lower], **changes}
    if (wanted.get("Number"), wanted.get("Person")) != ("Sing", "3"):
        wanted.pop("Gender", None)
    if tag == "DT":
        near = word.lower in ("this", "these")
        return {"Sing": ("that", "this"), "Plur": ("those", "these")}.get(wanted["Number"], (None, None))[near]
    form = next((form for form, features in listed.items() if features == wanted), None)
    return "I" if form == "i" else form


def english_form(word: Word, lemma: str, changes: Features) -> str | None:
    """The form of a lemma that has a word's features, with some changed. None if no such form is known."""
    if word.upos in ("PRON", "DET") and changes:
        return _listed_word(word, changes)
    word_class = _CLASSES.get(word.upos)
    if word_class is None or (word.upos == "AUX" and lemma in LISTS["modals"]):
        return None if changes else lemma
    features = {**word.feats, **changes}
    if word_class == "verb":
        tag = _verb_tag(features)
    elif word_class == "noun":
        tag = "NNS" if features.get("Number") == "Plur" else "NN"
    else:
        tag = _COLUMNS[word_class][0][:2] + _DEGREES.get(features.get("Degree", ""), "")
    if lemma == "be":
        return _be(tag, features)
    if tag not in _COLUMNS[word_class]:
        return lemma
    return (_spellings(lemma, word_class) or {}).get(tag, [""])[0] or None


def article_before(word: str) -> str:
    """Either "a" or "an"."""
    return "an" if _SOUNDS_LIKE_A_VOWEL.match(word) else "a"


def standing_alone(text: str, word: Word | None) -> str:
    """A part of a contraction as a word of its own, such as "will" for the "wo" of "won't". Any other stays."""
    lower = text.lower().replace("’", "'")
    if word and word.upos in ("AUX", "VERB") and lower in ("'s", "'d"):
        return {("'s", "have"): "has", ("'s", "be"): "is", ("'d", "have"): "had"}.get((lower, word.lemma), "would")
    whole = next((whole for whole, parts in word_lists(__file__)["whole"].items() if lower in parts), text)
    return whole.capitalize() if text[0].isupper() and whole != text else whole
