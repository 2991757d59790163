"""Clashes without negation: antonyms, numbers, swapped roles and other differing words."""

from itertools import product

from recast.annotation.records import Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotators.contrasig.clash import CUES, Clash, meaning, same_word, with_particle
from recast.models import wordnet
from recast.parsing.roles.rules import rule_roles

MAX_DIFFERING_WORDS = 5
FEW_WORDS = 2
_SHORTEST_STEM = 4  # letters after a negative prefix
_ANTONYMS = {frozenset(pair.split("/")) for pair in CUES["clashing"]["antonyms"]}


def _content(sentence: Sentence) -> list[Word]:
    passive = any(word.deprel == "aux:pass" for word in sentence)
    return [
        word
        for word in sentence
        if not word.is_punctuation and not (passive and word.lower == "by")
        if word.relation == "nummod" or not {word.lower, word.lemma} & CUES["harmless"]["words"]
    ]


def _unmatched(ours: list[Word], theirs: list[Word]) -> list[Word]:
    spare = list(theirs)
    unmatched = []
    for word in ours:
        if twin := next((other for other in spare if same_word(word, other)), None):
            spare.remove(twin)
        else:
            unmatched.append(word)
    return unmatched


def differing_words(premise: Sentence, hypothesis: Sentence) -> tuple[list[Word], list[Word], int]:
    """The words of each that the other lacks, and how many words they share."""
    contents = _content(premise), _content(hypothesis)
    ours = _unmatched(*contents)
    return ours, _unmatched(*contents[::-1]), len(contents[0]) - len(ours)


def are_antonyms(one: Word, other: Word, use_wordnet: bool) -> bool:
    """By our list, by a negative prefix, or if asked, by WordNet."""
    shorter, longer = sorted((one.lower, other.lower), key=len)
    return (
        frozenset((one.lemma, other.lemma)) in _ANTONYMS
        or frozenset((one.lower, other.lower)) in _ANTONYMS
        or (
            len(shorter) >= _SHORTEST_STEM
            and any(longer == prefix + shorter for prefix in CUES["clashing"]["prefixes"])
        )
        or (use_wordnet and wordnet.relation(one.lemma, other.lemma) == "antonym")
    )


def _phrase(sentence: Sentence, words: list[Word]) -> set[int]:
    """The words, each verb with its particle, and the small words caught between two of them."""
    indices = {index for word in words for index in range(word.index, with_particle(sentence, word))}
    harmless = {word.index for word in sentence if word.lower in CUES["harmless"]["words"] and word.lower != "and"}
    return indices | {index for index in harmless if {index - 1, index + 1} <= indices}


def _noun_phrase(noun: Word) -> set[int]:
    modifiers = noun.dependents("det", "amod", "compound", "nummod", "nmod:poss")
    return {noun.index, *(word.index for modifier in modifiers for word in modifier.subtree())}


def _swapped(premise: Sentence, hypothesis: Sentence) -> Clash | None:
    """Two nouns that trade roles. Roles, not positions, so that a passive paraphrase is no swap."""

    def slots(sentence: Sentence) -> dict[tuple[str, str], Word]:
        found = {(meaning(sentence[r.predicate]), r.label): sentence[r.argument] for r in rule_roles(sentence)}
        for word in sentence:
            if subject := word.dependent("cop") and word.dependent("nsubj"):
                found["be", "subject"] = subject
                found["be", "predicate"] = word.dependent("obl") or word
        return found

    ours = slots(premise)
    theirs = slots(hypothesis)
    changed = [slot for slot in ours if slot in theirs and not same_word(ours[slot], theirs[slot])]
    swapped = []
    for one, other in product(changed, changed):
        if same_word(ours[one], theirs[other]) and same_word(ours[other], theirs[one]):
            swapped.append(one)
    if not swapped:
        return None
    first = min(swapped, key=lambda slot: ours[slot].index)
    return Clash(_noun_phrase(ours[first]), _noun_phrase(theirs[first]), "general", "swapped-roles")


def _one_sided(longer: Sentence, extra: list[Word], shorter: Sentence) -> Clash | None:
    """Words that only one sentence has clash with the bare word that they modify."""
    head = longer.head(extra[0])
    twin = next((word for word in shorter if head and same_word(word, head)), None)
    if head is None or twin is None:
        return None
    return Clash(_phrase(longer, [*extra, head]), [twin.index], "general", "added-words", "one-sided")


def mismatches(premise: Sentence, hypothesis: Sentence, use_wordnet: bool) -> list[Clash] | Rejection:
    """The clash of a pair that has no negation, or why none can be found."""
    ours, theirs, shared = differing_words(premise, hypothesis)
    if swap := _swapped(premise, hypothesis):
        return [swap]
    opposed = [(a, b) for a, b in product(ours, theirs) if are_antonyms(a, b, use_wordnet)]
    numbers = [(a, b) for a, b in product(ours, theirs) if a.upos == b.upos == "NUM"]
    few = max(len(ours), len(theirs)) <= FEW_WORDS
    for pairs, kind in ((opposed, "antonym"), (numbers, "number")):
        if pairs:
            first, second = (ours, theirs) if few else ([a for a, _ in pairs], [b for _, b in pairs])
            return [Clash(_phrase(premise, first), _phrase(hypothesis, second), kind, kind)]
    if max(len(ours), len(theirs)) > MAX_DIFFERING_WORDS or (not shared and len(ours) > FEW_WORDS):
        return Rejection("no-local-signature", "the sentences differ in too many words")
    if ours and theirs:
        doubt = None if few else "many-differences"
        return [Clash(_phrase(premise, ours), _phrase(hypothesis, theirs), "general", "differing-words", doubt)]
    if ours and (clash := _one_sided(premise, ours, hypothesis)):
        return [clash]
    if theirs and (clash := _one_sided(hypothesis, theirs, premise)):
        return [clash.flipped()]
    return Rejection("no-local-signature", "the sentences differ only in harmless ways")
