"""The phrases of a dependency tree that rewrites take as wholes."""

from collections.abc import Callable, Iterable

from recast.annotation.sentence import Sentence, Word
from recast.rewriting.english import LISTS
from recast.rewriting.spacing import MARKS


def phrase(top: Word, without: Iterable[Word] = ()) -> list[Word]:
    """A word and all below it, less some of its dependents with all below them, and less the commas at its edges."""
    left_out = {word.index for dependent in without for word in dependent.subtree()}
    words = [word for word in top.subtree() if word.index not in left_out]
    while words and words[-1] is not top and words[-1].form in MARKS["separating"]:
        words.pop()
    while words and words[0] is not top and words[0].form in MARKS["separating"]:
        del words[0]
    return words


def ends_in_an_aside(sentence: Sentence, words: list[Word]) -> bool:
    """Whether a phrase ends in one that a comma opened, as "Ann, our cook" does, and so needs a comma after it."""
    for word in words:
        if word.relation in ("appos", "acl") and word.head >= words[0].index:
            aside = phrase(word)
            if aside[-1] is words[-1] and sentence[aside[0].index - 1].form == ",":
                return True
    return False


def predicate(top: Word) -> list[Word]:
    """A clause without its subject, and without the "to" or "that" which introduces it."""
    return phrase(top, top.dependents("mark", "nsubj", "csubj", "expl"))


# What may follow a word's name, as in S:subtree, and the words that it then stands for.
EXTENTS: dict[str, Callable[[Word], list[Word]]] = {
    "word": lambda word: [word],
    "subtree": phrase,
    "clause": predicate,
    "sentence": lambda top: phrase(top, top.dependents("mark")),
}


def negation_of(clause: Word) -> Word | None:
    """The "not" or "never" of an English clause."""
    return next((word for word in clause.dependents("advmod") if word.lower in LISTS["negations"]), None)


def first_verb(top: Word) -> Word:
    """The word of a clause that has its tense, or would have it: its first auxiliary, or else its head."""
    helpers = top.dependents("aux", "cop")
    return helpers[0] if helpers and (helpers[0].index < top.index or top.upos != "VERB") else top


def clause_of(sentence: Sentence, verb: Word) -> Word:
    """The head of a verb's clause, which for an auxiliary is another word."""
    return sentence[verb.head] if verb.relation in ("aux", "cop") else verb


def subject_of(sentence: Sentence, verb: Word) -> Word | None:
    """A verb's subject. An infinitive or a conjunct has that of the verb above it, or that verb's object."""
    clause = clause_of(sentence, verb)
    while not clause.dependent("nsubj") and clause.relation in ("xcomp", "conj"):
        above = sentence[clause.head]
        if clause.relation == "xcomp" and (controller := above.dependent("obj", "iobj")):
            return controller
        clause = above
    return clause.dependent("nsubj")


def agreement_with(subject: Word) -> dict[str, str]:
    """The number and the person that a verb takes from this subject."""
    is_joined = any(word.lower == "and" for other in subject.dependents("conj") for word in other.dependents("cc"))
    number = "Plur" if is_joined else subject.feats.get("Number", "Plur")
    return {"Number": number, "Person": subject.feats.get("Person", "3")}
