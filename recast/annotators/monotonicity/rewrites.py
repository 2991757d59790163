"""NLI pairs from natural sentences: a word is widened, and its polarity mark gives the label in each direction."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from recast.annotation.examples import ENTAILMENT, NOT_ENTAILED
from recast.annotation.records import Rejection
from recast.annotation.sentence import RELATIVE_PRONOUNS, Sentence, Word
from recast.annotation.targets import Target
from recast.models.wordnet import load_wordnet
from recast.rewriting.draft import Draft
from recast.rewriting.pairs import Pair
from recast.rewriting.phrases import first_verb, phrase
from recast.storage.word_lists import word_lists
from recast.tasks.task import Item

_LISTS = word_lists(__file__, "rewrites")
_WORDS = _LISTS["words"]
_INFERENCES = {"monotone": "upward", "antitone": "downward", "none": "non-monotone"}
_USUAL_SENSE = 0.8  # the share of a word's uses that one sense must have, for that sense to be taken for granted
_HYPERNYM_STEPS = 10
_LEAST_USES = 5  # in WordNet's tagged texts, for a word to count as common
# In words. The parses of short sentences are seldom wrong, so more kinds of modifier are dropped from them.
_SHORT = 14
_VERY_SHORT = 10
_LONGEST_SENTENCE = 20
_LONGEST_PHRASE = 7


def _is_plain_phrase(sentence: Sentence, modifier: Word) -> bool:
    """Whether a phrase after its head is short, is no aside, and has no word after it that might belong to it."""
    words = modifier.subtree()
    start, end = words[0].index, words[-1].index + 1
    if start < modifier.head or end - start > _LONGEST_PHRASE or end - start > len(words):
        return False
    is_last = end == len(sentence) or sentence[end].upos in ("PUNCT", "VERB", "AUX") or len(sentence) <= _SHORT
    has_operator = any(word.lower in _WORDS["trusted"] for word in words)
    if sentence[start - 1].lemma in _WORDS["needing_a_phrase"]:  # as "based"
        return False
    return is_last and not has_operator and not any(word.is_punctuation for word in sentence.words[start - 1 : end])


def _stands_free(sentence: Sentence, modifier: Word, noun: Word) -> bool:
    """Whether a word before its noun is no part of a fixed name, and leaves nothing dangling when it goes."""
    words = modifier.subtree()
    if words[-1].index >= noun.index or f"{modifier.lower}_{noun.lemma}" in _WORDS["idioms"]:
        return False
    before = sentence[words[0].index - 1] if words[0].index else noun
    if before.upos in ("ADP", "PART") and sentence[before.index - 1].form == "-":  # as "mid-to late"
        return False
    is_inside = before.upos in ("ADV", "CCONJ") and before.head >= words[0].index and before.relation != "cc"
    return not is_inside and sentence[words[-1].index + 1].upos != "CCONJ" and not (modifier.dependent("cc", "punct"))


def _prepositions(word: Word) -> set[str]:
    return {marker.lower for marker in word.dependents("case")}


def _is_a_bare_complement(sentence: Sentence, noun: Word) -> bool:
    """Whether a noun follows a preposition with no determiner. "In early rounds" then says nothing without "early".

    After "without", "a lot of" or a subject such as "no cook", it just stands for some such things.
    """
    is_a_portion = _prepositions(noun) == {"of"} and sentence[noun.head].lemma in _WORDS["portions"]
    if is_a_portion or "without" in _prepositions(noun):
        return False
    is_bare = noun.dependent("case") and not noun.dependent("det", "nmod:poss", "nummod")
    subject = sentence.roots[0].dependent("nsubj")
    is_counted = subject and any(
        word.lower in (*_WORDS["counting"], "no", "every", "all") for word in subject.subtree()
    )
    return bool(is_bare and not is_counted and len(sentence) > _VERY_SHORT)


def _narrows_noun(sentence: Sentence, modifier: Word, noun: Word) -> bool:
    if noun.lemma in _WORDS["light"] or (noun.dependent("conj") and len(sentence) > _SHORT):
        return False
    if modifier.index < noun.index and _is_a_bare_complement(sentence, noun):
        return False
    if modifier.relation == "amod":
        is_plain = modifier.xpos in ("JJ", "VBN", "VBG") and "NumType" not in modifier.feats
        # In "an easy book to read", the infinitive needs the adjective.
        is_plain &= not any(word.xpos == "TO" for child in noun.children for word in child.dependents("mark"))
        return is_plain and _stands_free(sentence, modifier, noun)
    if modifier.deprel == "compound":  # Many are names of their own, which long sentences are full of.
        is_free = modifier.upos == "NOUN" and _stands_free(sentence, modifier, noun)
        is_free &= not noun.dependent("cop") or len(sentence) < _VERY_SHORT - 1  # "It was an alarm bell."
        return is_free and len(sentence) <= _SHORT and modifier is noun.dependent("compound")
    if noun.lemma in _WORDS["relational"] or not _is_plain_phrase(sentence, modifier):
        return False
    if modifier.deprel == "nmod":
        if noun.relation == "obj" and sentence[noun.head].lemma in _WORDS["joining"]:
            return False
        is_a_range = (
            _prepositions(modifier) == {"of"} and noun.subtree()[0].lower == "all" and len(sentence) <= _VERY_SHORT
        )
        return (
            bool(is_a_range or _prepositions(modifier) & _WORDS["of_nouns"]) and modifier.lemma not in _WORDS["light"]
        )
    if modifier.deprel == "acl":
        is_a_phrase = bool(modifier.children) and not modifier.dependent("mark")
        return modifier.xpos in ("VBN", "VBG") and len(sentence) <= _SHORT and is_a_phrase
    return modifier.deprel == "acl:relcl" and modifier.subtree()[0].lower in RELATIVE_PRONOUNS


def _narrows_verb(sentence: Sentence, modifier: Word, verb: Word) -> bool:
    if verb.lemma in _WORDS["needing_a_phrase"]:
        return False
    if modifier.relation == "advmod":
        return modifier.lower in _WORDS["how"] and verb.lemma not in _WORDS["needing_a_manner"]
    if modifier.relation == "advcl":
        is_time = modifier.subtree()[0].lower in ("after", "while", "when") and modifier.dependent("nsubj") is not None
        return is_time and verb.xpos == "VBD" and _is_plain_phrase(sentence, modifier)
    if modifier.relation != "obl" or not _is_plain_phrase(sentence, modifier):
        return False
    if modifier.lemma in _WORDS["times"] and not _prepositions(modifier):  # as "this morning"
        return True
    # What "could happen" or "is widely spoken" in one place need not be so in general.
    is_qualified = any(word.lower in _WORDS["qualifying"] for word in verb.children)
    if is_qualified or verb.lemma in _WORDS["joining"]:
        return False
    has_object = verb.dependent("obj") is not None
    if modifier.upos not in ("NOUN", "PROPN") or modifier.lemma in _WORDS["light"] or not _prepositions(modifier):
        return False
    if has_object:  # The phrase may belong to the object, and then it narrows that.
        return _prepositions(modifier) <= _WORDS["of_nouns" if len(sentence) <= _SHORT else "of_verbs"]
    return verb.lemma not in _WORDS["needing_an_object"] and _prepositions(modifier) <= _WORDS["of_verbs"]


def _narrows(sentence: Sentence, modifier: Word, head: Word) -> bool:
    """Whether the phrase makes its head true of less, and can be left out."""
    if modifier.lower in _WORDS["not_narrowing"] or modifier.lemma in _WORDS["not_narrowing"]:
        return False
    if head.upos == "ADJ":
        return modifier.lower in _WORDS["degrees"] and head.dependent("cop") is not None
    if head.upos == "PROPN":
        return head.lower in _WORDS["languages"] and modifier.relation == "amod"
    if head.upos == "NOUN":
        return head.relation != "compound" and _narrows_noun(sentence, modifier, head)
    return _narrows_verb(sentence, modifier, head)


def _usual_sense(lemma: str) -> Any:
    senses = load_wordnet().lemmas(lemma, "n")
    counts = [sense.count() for sense in senses]
    is_usual = len(senses) == 1 or (any(counts) and counts[0] >= _USUAL_SENSE * (sum(counts) + 1))
    return senses[0].synset() if is_usual else None


@lru_cache(maxsize=20_000)
def hypernym(noun: str) -> str | None:
    """A common word for the kind of thing that a noun names. None if either word could mean something else."""
    sense = _usual_sense(noun)
    if sense is None or sense.lexname() not in _LISTS["wordnet"]["concrete"]:
        return None
    for _ in range(_HYPERNYM_STEPS):
        sense = next(iter(sense.hypernyms()), None)
        word = sense and sense.lemmas()[0]
        if not word or word.name() in _LISTS["wordnet"]["odd"]:
            return None
        if word.name().isalpha() and word.count() >= _LEAST_USES and _usual_sense(word.name()) == sense:
            return word.name()
    return None


def _is_asserted(sentence: Sentence, word: Word, *, is_downward: bool) -> bool:
    """Whether a word stands in the main clause or in its condition, and not in what is only said, asked or hoped."""
    for step in (word, *sentence.ancestors(word)):
        above = sentence.head(step)
        if step.relation == "advcl":
            is_plain = is_downward and any(marker.lower in ("if", "without") for marker in step.dependents("mark"))
        elif step.relation in ("xcomp", "ccomp"):
            is_plain = above is not None and above.lemma in _WORDS["transparent"]
            is_plain |= step.relation == "xcomp" and len(sentence) <= _SHORT
        elif step.relation in ("conj", "acl"):
            is_plain = len(sentence) <= _SHORT
        else:
            is_plain = step.relation in ("root", "nsubj", "obj", "iobj", "obl", "nmod")
        is_order = step.relation == "root" and not step.dependent("nsubj", "expl")
        is_order &= not is_downward or (step.dependent("advcl") is not None and len(sentence) > _SHORT)
        if not is_plain or is_order:
            return False
    return True


def _is_in_scope(sentence: Sentence, word: Word, operator: str) -> bool:
    """Whether a downward operator surely reaches a word. It passes over what is definite, and over "some"."""
    phrases = [
        step for step in (word, *sentence.ancestors(word)) if step.upos in ("NOUN", "PROPN", "PRON", "NUM", "DET")
    ]
    determiners = {one.lower for step in phrases for one in step.dependents("det", "nmod:poss", "nummod")}
    if any(step.dependent("nmod:poss") for step in phrases) or determiners & _WORDS["specific"]:
        return False
    is_hedged = any(one.lower in _WORDS["hedging"] for one in sentence)
    return not is_hedged and (len(phrases) <= 1 or len(sentence) <= _SHORT or "restrictor" in operator)


def _may_be_generic(sentence: Sentence, word: Word) -> bool:
    """Whether a word stands in a phrase that may name a kind. What holds of "small shops" need not hold of "shops"."""
    finite = first_verb(sentence.roots[0])
    is_timeless = finite.xpos in ("VBP", "VBZ") and not sentence.roots[0].dependent("expl") and finite.lemma != "have"
    for step in (word, *sentence.ancestors(word)):
        has_determiner = step.dependent("det", "nmod:poss", "nummod") or step.subtree()[0].lower in _WORDS["counting"]
        is_bare = step.upos == "NOUN" and step.relation != "compound" and not has_determiner
        if is_bare and (step.relation == "nsubj" or (is_timeless and step is word and len(sentence) > _SHORT // 2)):
            return True
    return False


def _is_trusted(sentence: Sentence, word: Word, target: Target) -> bool:
    """Whether a word's mark rests on at most one operator, of a kind that the rules seldom get wrong."""
    if " > " in target.rule:
        return False
    if target.label == "none":  # After "the", a change may or may not matter. After "exactly two", it always does.
        return target.rule.startswith(("exactly", "precisely")) or bool(re.match(r"only \d", target.rule))
    is_downward = target.label == "antitone"
    if any(step.lemma == "call" for step in sentence.ancestors(word)):  # A name cannot be widened.
        return False
    if is_downward and word.dependent("cop") and "all" in target.rule.split():
        return False  # In "they were all pilots", "all" belongs to the subject.
    if not is_downward and _may_be_generic(sentence, word):
        return False
    if is_downward and _WORDS["trusted"].isdisjoint(target.rule.partition(" (")[0].split()):
        return False
    # A negation that the mark does not rest on may yet reach the word.
    negations = sum(one.lower in _WORDS["negating"] for one in sentence)
    if negations > (is_downward and not _WORDS["negating"].isdisjoint(target.rule.split())):
        return False
    return _is_asserted(sentence, word, is_downward=is_downward) and (
        not is_downward or _is_in_scope(sentence, word, target.rule)
    )


def _coordinations(draft: Draft, word: Word) -> Iterator[tuple[Draft, Draft]]:
    """The sentence and the same with one of two conjuncts, with the narrower first. "And" narrows, and "or" widens."""
    sentence = draft.sentence
    conjuncts = word.dependents("conj")
    if len(conjuncts) != 1 or word.dependent("cc") or len(sentence) > _SHORT + _LONGEST_PHRASE // 2:
        return
    (second,) = conjuncts
    joiner = second.dependent("cc")
    if (
        not joiner
        or second.upos != word.upos
        or second.dependent("nsubj", "aux")
        or not _is_plain_phrase(sentence, second)
    ):
        return
    if word.upos not in ("NOUN", "VERB") or any(one.deprel == "compound" for one in second.children):
        return
    is_object = word.relation == "obj" and sentence[word.head].lemma not in _WORDS["joining"]
    is_object |= word.upos == "NOUN" and word.dependent("cop") is not None and word.xpos == second.xpos == "NN"
    if joiner.lower == "and" and is_object:
        yield draft, draft.delete(phrase(second))
    # "You may go or stay" allows both, so there "or" does not widen.
    if joiner.lower == "or" and word.relation != "nsubj" and not any(other.xpos == "MD" for other in sentence):
        yield draft.delete(phrase(second)), draft
        if word.upos == "VERB":
            yield draft.delete(sentence.words[word.index : joiner.index + 1]), draft


def _names_a_participant(sentence: Sentence, noun: Word) -> bool:
    """Whether a plain count noun says who does or undergoes something. In "as a cook" or "has two sons" it does not."""
    is_counted = noun.xpos == "NNS" or (noun.xpos == "NN" and noun.dependent("det") is not None)
    if not is_counted or noun.dependent("compound", "nmod", "conj", "amod", "appos", "nmod:poss"):
        return False
    verb = sentence[noun.head] if noun.relation in ("nsubj", "obj") else None
    is_event = verb and verb.upos == "VERB" and verb.lemma not in _WORDS["of_kinds"] and not verb.dependent("iobj")
    # "A mailbox must be red" is about the kind.
    is_a_rule = noun.relation == "nsubj" and verb and first_verb(verb).xpos in ("MD", "VBZ", "VBP")
    is_indefinite = any(word.lower in ("a", "an") for word in noun.dependents("det"))
    return bool(is_event) and not (is_a_rule and is_indefinite) and sentence[-1].form in (".", "!")


def _widenings(item: Item, draft: Draft, word: Word) -> Iterator[tuple[str, Draft, Draft]]:
    """Each way to make a word true of more: its name, the narrower sentence and the wider one."""
    modifiers = [child for child in word.children if _narrows(draft.sentence, child, word)]
    for modifier in modifiers:
        yield "modifier", draft, draft.delete(phrase(modifier))
    leading = [child for child in word.children if child.relation in ("amod", "compound")]
    if len(leading) > 1 and set(leading) <= set(modifiers):
        yield "modifier", draft, draft.delete([below for modifier in leading for below in modifier.subtree()])
    for narrower, wider in _coordinations(draft, word):
        yield "conjunct", narrower, wider
    if kind := item.options.wordnet and _names_a_participant(draft.sentence, word) and hypernym(word.lemma):
        yield "hypernym", draft, draft.replace(word, kind)


def _is_opaque(sentence: Sentence) -> bool:
    """Whether the sentence is too long for its marks to be trusted, or its truth hangs on more than they show."""
    for word in sentence:
        counts = any(later.upos == "NUM" for later in sentence.words[word.index + 1 : word.index + 3])
        compares = word.lower in _WORDS["comparing"] or word.xpos == "JJS"
        if word.lower in _WORDS["opaque"] or (compares and not counts):
            return True
    is_loose = sentence[-1].form not in (".", "!") or sum(word.form == "," for word in sentence) > 1
    return len(sentence) > (_SHORT if is_loose else _LONGEST_SENTENCE)


def rewrite(item: Item, draft: Draft, targets: list[Target]) -> Iterator[Pair | Rejection]:
    """Two pairs for each widening: from the sentence to the wider one, and back. At most one is an entailment."""
    sentence = draft.sentence
    if _is_opaque(sentence):
        yield Rejection("the sentence is long, or it asks, quotes, compares or ranks")
        return
    for word in sentence:
        target = targets[word.span[0]]
        for name, narrower, wider in (
            _widenings(item, draft, word) if word.upos in ("NOUN", "PROPN", "VERB", "ADJ") else ()
        ):
            if not _is_trusted(sentence, word, target):
                yield Rejection("the word's mark is none, or in doubt")
                continue
            labels = [ENTAILMENT if target.label == mark else NOT_ENTAILED for mark in ("monotone", "antitone")]
            keys = {"rewrite": name, "inference": _INFERENCES[target.label], "operator": target.rule.partition(" (")[0]}
            yield Pair.nli(narrower, wider, labels[0], target, edit="widening", **keys)
            yield Pair.nli(wider, narrower, labels[1], target, edit="narrowing", **keys)
