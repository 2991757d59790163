"""Subjects that speak of a whole kind, and so work like "every": "Dogs bark", "A dog that barks seldom bites"."""

from recast.annotation.sentence import Sentence, Word
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__)
_SIGNS = _LISTS["generics"]


def _tensed(clause: Word) -> Word:
    return [*clause.dependents("aux", "cop"), clause][0]


def _is_lawlike(sentence: Sentence, clause: Word) -> bool:
    """Whether a clause says how things are in general, and not what goes on at some time or place."""
    tensed = _tensed(clause)
    is_perfect = tensed.lemma == "have" and tensed is not clause
    is_present = tensed.xpos in ("VBP", "VBZ") and not is_perfect
    if not (is_present or tensed.lower in _SIGNS["modals"]) or clause.xpos == "VBG" or clause.dependent("expl", "case"):
        return False
    if clause.dependent("aux:pass") and is_present:
        return False
    if clause.lemma in _SIGNS["reporting"] and clause.dependent("ccomp"):  # "Officials say that"
        return False
    if clause.relation == "advcl" and any(word.lower in _SIGNS["occasions"] for word in clause.dependents("mark")):
        return False
    if any(word.lower == "how" for word in clause.dependents("advmod")):  # "how children behave" claims nothing.
        return False
    times = [word for child in clause.dependents("advmod", "obl") for word in (child, *child.dependents("det"))]
    return not any(
        word.lower in _SIGNS["present"] for word in times if word.lower != "this" or _is_time(sentence, word)
    )


def _is_time(sentence: Sentence, determiner: Word) -> bool:
    return sentence[determiner.head].lemma in _LISTS["nouns"]["periods"]


def _is_bare_plural(noun: Word, operator_words: set[int]) -> bool:
    if noun.xpos != "NNS" or (noun.lemma in _LISTS["nouns"]["amounts"] and noun.dependent("nmod")):
        return False
    phrase = noun.subtree()
    for word in (word for word in phrase if word.index < noun.index):
        is_determined = word.relation in ("det", "nummod") or word.deprel == "nmod:poss"
        if is_determined or word.index in operator_words or word.lower in _SIGNS["some"]:
            return False
    return phrase[0].index - 1 not in operator_words


def _is_defined_singular(noun: Word) -> bool:
    """As in "a parent who listens": an indefinite article, and a relative clause in the simple present."""
    relative = noun.dependent("acl:relcl")
    if relative is None or not any(word.lower in ("a", "an") for word in noun.dependents("det")):
        return False
    tensed = _tensed(relative)
    is_simple = tensed.lemma != "have" or tensed is relative
    return tensed.xpos == "VBZ" and is_simple and relative.xpos != "VBG" and relative.subtree()[0].form != ","


def generic_kind(sentence: Sentence, noun: Word, operator_words: set[int]) -> str | None:
    """The form of a generic subject, or None if the noun is no such thing.

    Args:
        sentence: holds the noun.
        noun: any word of it.
        operator_words: the places of the words that spell operators. A noun that has one is left to it.
    """
    if noun.relation != "nsubj" or not _is_lawlike(sentence, sentence[noun.head]):
        return None
    if _is_bare_plural(noun, operator_words):
        return "bare plural"
    return "a" if _is_defined_singular(noun) else None
