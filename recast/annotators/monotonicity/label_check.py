"""Testing a mark against the NLI label of a pair that differs by one edit of known direction."""

from recast.annotation.examples import ENTAILMENT, NLI_LABELS
from recast.annotation.sentence import Sentence
from recast.annotators.alignment.edits import changed_spans
from recast.models import wordnet
from recast.storage.word_lists import word_lists
from recast.tasks.task import Item

_RESTRICTING = frozenset({"amod", "compound", "nmod", "obl", "acl", "advmod"})
_NOT_NARROWING = word_lists(__file__)["modifiers"]["not_narrowing"]


def _modified_word(sentence: Sentence, span: tuple[int, int]) -> int | None:
    """The word that the span narrows, if the span is one whole modifier."""
    words = [word for word in sentence.words[slice(*span)] if not word.is_punctuation]
    tops = [word for word in words if not span[0] <= word.head < span[1]]
    if not tops or any(word.lower in _NOT_NARROWING for word in words):
        return None
    whole = all(span[0] <= below.index < span[1] or below.is_punctuation for top in tops for below in top.subtree())
    one_head = len({top.head for top in tops}) == 1
    return tops[0].head if whole and one_head and all(top.relation in _RESTRICTING for top in tops) else None


def label_check(item: Item, marks: list[list[str]]) -> str | None:
    """ "agrees" or "disagrees"; None where the pair does not test a mark."""
    if len(item.sentences) == 1 or item.example.label not in NLI_LABELS:
        return None
    premise, hypothesis = item.sentences
    old, new = changed_spans(premise.tokens, hypothesis.tokens)
    narrowed = _modified_word(hypothesis, new) if old[0] == old[1] else None
    widened = _modified_word(premise, old) if new[0] == new[1] else None
    if narrowed is not None:
        mark = marks[1][narrowed]
        entails_under = "antitone"
    elif widened is not None:
        mark = marks[0][widened]
        entails_under = "monotone"
    elif item.options.wordnet and old[1] - old[0] == new[1] - new[0] == 1:
        relation = wordnet.relation(premise[old[0]].lemma, hypothesis[new[0]].lemma)
        if relation not in ("hypernym", "hyponym"):
            return None
        mark = marks[0][old[0]]
        entails_under = "monotone" if relation == "hypernym" else "antitone"
    else:
        return None
    return "agrees" if (mark == entails_under) == (item.example.label == ENTAILMENT) else "disagrees"
