"""Roles that follow from those that were found: a relative pronoun's noun, and an object that verbs share."""

from collections.abc import Iterator

from recast.annotation.sentence import Role, Sentence, Word
from recast.parsing.roles.lexicon import lexicon, role_name
from recast.parsing.roles.rules import VERBS, antecedent, is_passive

_NO_OBJECT = VERBS["motion"] | VERBS["linking"] | VERBS["intransitive"]
_OF_ITS_CLAUSE = frozenset({"case", "mark", "cc", "cop", "aux", "nsubj", "csubj", "expl", "obl", "advcl", "punct"})


def _phrase_before(noun: Word, pronoun: Word, sentence: Sentence) -> tuple[int, int]:
    """The noun's phrase, up to the relative clause that holds the pronoun."""
    clause = next(word for word in sentence.ancestors(pronoun) if word.head == noun.index)
    parts = [child for child in noun.children if child.relation not in _OF_ITS_CLAUSE and child.index < clause.index]
    places = [noun.index, *(word.index for part in parts for word in part.subtree() if word.index < pronoun.index)]
    return min(places), max(places) + 1


def _antecedents(sentence: Sentence, roles: list[Role]) -> Iterator[Role]:
    """In "the book that she wrote", "that" is R-ARG1 only because "the book" is ARG1."""
    for role in roles:
        if not role.label.startswith("R-"):
            continue
        label = role.label.removeprefix("R-")
        pronoun = sentence[role.argument]
        noun = antecedent(sentence, pronoun)
        frame = [other for other in roles if other.predicate == role.predicate]
        if noun is None or noun.index == role.predicate:
            continue
        if not any(other.label == label or other.argument == noun.index for other in frame):
            span = _phrase_before(noun, pronoun, sentence)
            yield role._replace(argument=noun.index, label=label, rule="antecedent", span=span)


def _verbs_before(sentence: Sentence, verb: Word) -> Iterator[Word]:
    """Those that are coordinated with it, with nothing of their own between: "prevent , detect , and eliminate"."""
    first = sentence[verb.head] if verb.relation == "conj" else verb
    coordinated = {first, *first.dependents("conj")}
    for word in reversed(sentence.words[: verb.index]):
        if word in coordinated and word.upos == "VERB":
            yield word
        elif word.form != "," and word.upos != "CCONJ":
            return


def _could_take_object(sentence: Sentence, verb: Word, frame: list[Role]) -> bool:
    if verb.lemma in _NO_OBJECT or is_passive(sentence, verb) or any(role.label == "ARG1" for role in frame):
        return False
    rolesets = {role.roleset for role in frame if role.roleset in lexicon().rolesets}
    return all(role_name(str(roleset), "ARG1") for roleset in rolesets)


def _shared_objects(sentence: Sentence, roles: list[Role]) -> Iterator[Role]:
    for role in roles:
        if role.label != "ARG1" or role.argument < role.predicate or sentence[role.argument].relation != "obj":
            continue
        for verb in _verbs_before(sentence, sentence[role.predicate]):
            frame = [other for other in roles if other.predicate == verb.index]
            if _could_take_object(sentence, verb, frame) and all(other.argument != role.argument for other in frame):
                roleset = frame[0].roleset if frame else None
                yield role._replace(predicate=verb.index, rule="shared-object", roleset=roleset)


def with_implied(sentence: Sentence, found: list[Role]) -> list[Role]:
    """The roles that were found, and those that follow from them. Each of these is as sure as its ground."""
    implied = {role[:2]: role for role in (*_antecedents(sentence, found), *_shared_objects(sentence, found))}
    return sorted([*found, *implied.values()])
