"""NLI pairs from a main clause's two core roles: in either voice they follow, and swapped they do not."""

from collections.abc import Iterator

from recast.annotation.examples import ENTAILMENT, NOT_ENTAILED
from recast.annotation.records import Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotation.targets import Target
from recast.rewriting.draft import NO_FORM, Draft
from recast.rewriting.english import english_form
from recast.rewriting.pairs import Pair
from recast.rewriting.phrases import agreement_with, first_verb, phrase
from recast.storage.word_lists import word_lists
from recast.tasks.task import Item

_LISTS = word_lists(__file__)
_VERBS = _LISTS["verbs"]
_WORDS = _LISTS["words"]
_LEAST_CONFIDENCE = 0.6
_LONGEST_ARGUMENT = 10  # words
_FURTHER_ARGUMENTS = ("iobj", "xcomp", "ccomp", "compound", "expl", "mark", "parataxis", "csubj")


def _argument(head: Word) -> list[Word]:
    """A role's phrase, without its "by" and its asides."""
    asides = [word for word in head.dependents("appos", "acl") if word.subtree()[0].is_punctuation]
    return phrase(head, [*head.dependents("case"), *asides])


def _is_plain(head: Word) -> bool:
    """Whether a phrase means the same in any place: it is short, whole, and has no pronoun that the other may bind."""
    words = _argument(head)
    is_whole = words[-1].index - words[0].index == len(words) - 1 < _LONGEST_ARGUMENT
    is_bound = any(word is not head and word.upos == "PRON" and word.feats.get("Person") == "3" for word in words)
    has_clause = any(word.relation in ("acl", "advcl", "conj") or word.form == "," for word in words)
    # Any other phrase than one with "of" may belong to the verb.
    others = (word for word in words if word.relation in ("nmod", "advmod") and word.index > head.index)
    has_clause |= any([marker.lower for marker in word.dependents("case")] != ["of"] for word in others)
    is_name = head.upos in ("NOUN", "PROPN") or head.lower in (*_WORDS["pronouns"], "it", "they", "them")
    is_counted = any(word.lower in _WORDS["quantifiers"] for word in words)
    is_bare = head.xpos == "NN" and not head.children
    is_idiom = head.lemma in _WORDS["idiomatic"] or is_bare
    # In "passed over nine generals" and "cross examined witnesses", the first word may belong to the verb.
    is_open = words[0].upos in ("ADP", "ADV", "VERB") or (head.upos == "PRON" and head.form[1:].isupper())
    return is_whole and is_name and not (is_bound or has_clause or is_idiom or is_counted or is_open)


def _has_a_sure_number(head: Word) -> bool:
    """A verb could not be made to agree with "the United Nations", or with "spacecraft"."""
    is_invariant = head.xpos == "NN" and english_form(head, head.lemma, {"Number": "Plur"}) == head.lower
    return head.xpos != "NNPS" and not is_invariant


def _can_swap(verb: Word, agent: Word, patient: Word) -> bool:
    """Whether each could as well do the deed as undergo it, so that no hypothesis is absurd by itself."""
    heads = (agent, patient)
    people = [head.lower in _WORDS["pronouns"] or head.lemma in _WORDS["people"] for head in heads]
    names = [head.xpos == "NNP" or head.lower in ("they", "them") for head in heads]
    if agent.lemma == patient.lemma or verb.lemma in _VERBS["symmetric"]:
        return False
    if verb.lemma in _VERBS["between_people"]:
        return all(is_person or is_name for is_person, is_name in zip(people, names))
    return (
        not any([*people, *names]) if verb.lemma in _VERBS["between_things"] else people[1] and (people[0] or names[0])
    )


def _is_asserted(sentence: Sentence, verb: Word) -> bool:
    has_particle = any(word.lower in _WORDS["particles"] for word in verb.children)
    for place in verb.dependents("obl"):  # as in "threw him out the door"
        has_particle |= any(word.lower in _WORDS["directions"] for word in place.dependents("case"))
    if verb.dependent(*_FURTHER_ARGUMENTS) or has_particle:
        return False
    if verb.lemma in _VERBS["needing_more"] and any(
        word.index > verb.index for word in verb.dependents("obl", "advmod", "advcl")
    ):
        return False
    finite = first_verb(verb)
    is_tensed = finite.lemma == "will" or (finite.feats.get("VerbForm") == "Fin" and "Tense" in finite.feats)
    subject = verb.dependent("nsubj")
    if subject and finite.xpos == "VBP" and agreement_with(subject) == {"Number": "Sing", "Person": "3"}:
        return False  # The sentence has a slip, or its parse has.
    # A later clause of its own cannot take this one back.
    later = [word for word in verb.dependents("conj") if word.dependent("nsubj") and word.dependent("cc")]
    end = min((word.subtree()[0].index + 2 for word in later), default=len(sentence))
    is_hedged = any(word.lower in _WORDS["hedging"] for word in (*sentence.words[:end], sentence[-1]))
    is_hedged |= finite.lemma == "will" and verb.dependent("advcl") is not None  # "when" is then a condition
    return is_tensed and not is_hedged and sentence[verb.index - 1].form != "-"


def _verb_group(verb: Word, subject: Word, *, passive: bool) -> str | None:
    """The verb with its auxiliaries, in the same tense and aspect, for a new subject and in either voice."""
    helpers = [word for word in verb.dependents("aux") if word.deprel != "aux:pass" and word.lemma != "do"]
    participles = {"have": {"VerbForm": "Part", "Tense": "Past"}, "be": {"VerbForm": "Part", "Tense": "Pres"}}
    features = {"VerbForm": "Fin", "Tense": first_verb(verb).feats.get("Tense", ""), **agreement_with(subject)}
    forms = []
    for lemma in [*(word.lemma for word in helpers), *(["be"] if passive else [])]:
        forms.append(lemma if lemma == "will" else english_form(verb, lemma, features))
        features = participles.get(lemma, {"VerbForm": "Inf"})
    forms.append(english_form(verb, verb.lemma, participles["have"] if passive else features))
    return " ".join(map(str, forms)) if all(forms) else None


def _hypothesis(draft: Draft, verb: Word, agent: Word, patient: Word, *, passive: bool) -> Draft:
    subject, other = (patient, agent) if passive else (agent, patient)
    verbs = _verb_group(verb, subject, passive=passive)
    if verbs is None:
        return draft.skip(NO_FORM)
    cased = draft
    for head, case in ((subject, "Nom"), (other, "Acc")):
        cased = cased.inflect(head, Case=case) if "Case" in head.feats else cased
    template = f"{{S}} {verbs} by {{O}}." if passive else f"{{S}} {verbs} {{O}}."
    return draft.fill(template, S=cased.only(_argument(subject)), O=cased.only(_argument(other)))


def _core_roles(draft: Draft, verb: Word, targets: list[Target]) -> dict[str, Target] | None:
    """The verb's ARG0 and ARG1, if it has no other core role and the tree bears them out."""
    own = [target for target in targets if target.span2 and draft.word_at(target.span1[0]) is verb]
    roles = {target.label: target for target in own if not target.label.startswith("ARGM")}
    if roles.keys() != {"ARG0", "ARG1"} or any((one.confidence or 1) < _LEAST_CONFIDENCE for one in roles.values()):
        return None
    relations = tuple(draft.word_at(roles[label].spans[1][0]).deprel for label in ("ARG0", "ARG1"))
    return roles if relations in (("nsubj", "obj"), ("obl:agent", "nsubj:pass")) else None


def _main_verbs(sentence: Sentence) -> Iterator[Word]:
    """The heads of the main clauses. A conjunct counts unless it may share an auxiliary, or stand lower."""
    for root in sentence.roots:
        yield root
        if not root.dependent("ccomp", "xcomp", "advcl"):
            yield from (
                word for word in root.dependents("conj") if word.dependent("nsubj") or not root.dependent("aux")
            )


def rewrite(_item: Item, draft: Draft, targets: list[Target]) -> Iterator[Pair | Rejection]:
    """For each main clause, its agent and its patient in both voices, as they are and swapped."""
    for verb in _main_verbs(draft.sentence):
        roles = _core_roles(draft, verb, targets) if verb.upos == "VERB" else None
        if not roles:
            continue
        agent, patient = (draft.word_at(roles[label].spans[1][0]) for label in ("ARG0", "ARG1"))
        stand_alone = all(_is_plain(head) and _has_a_sure_number(head) for head in (agent, patient))
        if not (stand_alone and _is_asserted(draft.sentence, verb)):
            yield Rejection("the clause is hedged, or its roles cannot stand alone")
            continue
        was_passive = patient.relation == "nsubj"
        for passive in (False, True) if was_passive or verb.lemma not in _VERBS["no_passive"] else (False,):
            keys = {
                "edit": "same-voice" if passive == was_passive else "other-voice",
                "voice": "passive" if passive else "active",
            }
            kept = _hypothesis(draft, verb, agent, patient, passive=passive)
            yield Pair.nli(draft, kept, ENTAILMENT, roles["ARG0"], rewrite="roles-kept", **keys)
            if _can_swap(verb, agent, patient):
                swapped = _hypothesis(draft, verb, patient, agent, passive=passive)
                yield Pair.nli(draft, swapped, NOT_ENTAILED, roles["ARG0"], rewrite="roles-swapped", **keys)
