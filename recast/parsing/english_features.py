"""Universal Dependencies features for a parse of English, from its tags, words and tree."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from conllu.parser import parse_dict_value

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.storage.reading import read_settings

Features = Mapping[str, str]
_IMPERATIVE = {"Mood": "Imp", "VerbForm": "Fin"}
_GERUND = {"VerbForm": "Ger"}
_NOUN_LIKE = ("nsubj", "csubj", "obj", "obl", "nmod", "compound")


@cache
def _tables() -> dict[str, tuple[Features, dict[str, Features]]]:
    """For each tag, its features, and those of the words that have their own."""
    stored = read_settings(Path(__file__).with_suffix(".toml"))
    tables: dict[str, Any] = {}
    for tag in stored["tags"].keys() | stored["words"].keys():
        listed = stored["words"].get(tag, {})
        by_word = {
            word: parse_dict_value(features) or {} for words, features in listed.items() for word in words.split()
        }
        tables[tag] = parse_dict_value(stored["tags"].get(tag, "_")) or {}, by_word
    return tables


def words_with_tag(tag: str) -> dict[str, Features]:
    """The words of a Penn tag that have features of their own, such as the pronouns of PRP."""
    return _tables()[tag][1]


def _clause_head(word: Word, sentence: Sentence) -> Word:
    return sentence[word.head] if word.relation in ("aux", "cop") and word.head != ROOT else word


def _subject(verb: Word, sentence: Sentence) -> Word | None:
    """A conjoined verb may share its subject, and a relative pronoun stands for its noun."""
    head = _clause_head(verb, sentence)
    subject = head.dependent("nsubj")
    if subject is None and head.relation == "conj" and head.head != ROOT:
        head = sentence[head.head]
        subject = head.dependent("nsubj")
    is_relative = subject and subject.xpos.startswith("W") and head.deprel == "acl:relcl"
    return sentence.head(head) if is_relative else subject


def _finite(verb: Word, sentence: Sentence) -> Features:
    """The form says little, so number and person come from the subject."""
    subject = _subject(verb, sentence)
    person = subject.feats.get("Person", "3") if subject else "3"
    is_plural = subject is not None and (subject.feats.get("Number") == "Plur" or subject.dependent("conj"))
    if person == "3" and (verb.xpos == "VBP" or verb.lower == "were"):
        is_plural = True
    return {"Number": "Plur" if is_plural else "Sing", "Person": person, **verb.feats}


def _bare(verb: Word, sentence: Sentence) -> Features:
    head = _clause_head(verb, sentence)
    first = sentence[head.head] if head.relation == "conj" and head.head != ROOT else head
    if first.relation not in ("root", "parataxis"):
        return verb.feats
    signs = [word for clause in {head, first} for word in clause.dependents("nsubj", "mark", "aux")]
    return verb.feats if any(word.lower != "do" and word is not verb for word in signs) else _IMPERATIVE


def _past_participle(verb: Word, _sentence: Sentence) -> Features:
    is_perfect = not verb.dependent("aux:pass") and any(word.lemma == "have" for word in verb.dependents("aux"))
    return verb.feats if is_perfect or verb.upos == "AUX" else {**verb.feats, "Voice": "Pass"}


def _present_participle(verb: Word, _sentence: Sentence) -> Features:
    return _GERUND if verb.relation in _NOUN_LIKE and not verb.dependent("aux") else verb.feats


def _pronoun(word: Word, _sentence: Sentence) -> Features:
    """The forms "it" and "you" show no case."""
    is_subject = word.relation in ("nsubj", "expl", "root", "vocative")
    return {**word.feats, "Case": "Acc"} if word.lower in ("it", "you") and not is_subject else word.feats


def _wh_word(word: Word, sentence: Sentence) -> Features:
    clauses = [word, *sentence.ancestors(word)][:4]
    is_relative = word.lower == "that" or any(clause.deprel.endswith(":relcl") for clause in (*clauses, *word.children))
    return {**word.feats, "PronType": "Rel"} if is_relative else word.feats


def _name(word: Word, _sentence: Sentence) -> Features:
    return {"Degree": "Pos"} if word.upos == "ADJ" else word.feats


_BY_CONTEXT: dict[str, Callable[[Word, Sentence], Features]] = {
    "VBD": _finite,
    "VBP": _finite,
    "VB": _bare,
    "VBN": _past_participle,
    "VBG": _present_participle,
    "PRP": _pronoun,
    "NNP": _name,
    **dict.fromkeys(("WDT", "WP", "WP$", "WRB"), _wh_word),
}


def add_english_features(sentence: Sentence) -> None:
    """Give each word its `feats`, unless the parser gave features itself."""
    if any(word.feats for word in sentence.words):
        return
    tables = _tables()
    in_context = []
    for word in sentence.words:
        if table := tables.get(word.xpos):
            word.feats = table[1].get(word.lower, table[0])
            if word.xpos in _BY_CONTEXT:
                in_context.append(word)
    for word in in_context:
        word.feats = _BY_CONTEXT[word.xpos](word, sentence)
