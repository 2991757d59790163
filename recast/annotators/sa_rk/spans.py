"""The stretch of a premise that relates the hypothesis's entities."""

from collections.abc import Callable
from itertools import groupby, pairwise, product

from recast.annotation.records import Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotation.spans import Span
from recast.storage.word_lists import word_lists
from recast.tasks.task import raised

MAX_MENTIONS = 6
MAX_ENTITIES = 4
LONG_SPAN = 25
RELATION_REACH = 10
VERB_REACH = 4
_BEFORE_NOUN = ("compound", "amod", "nummod", "nmod:poss")
_SMALL_WORDS = word_lists(__file__)["names"]["small_words"]
# The costs of a choice of mentions, counted in words of the stretch that holds them.
_PARTIAL_COST = 40
_OVERLAP_COST = 30


def _entities(hypothesis: Sentence, premise: Sentence) -> list[list[Word]]:
    """The hypothesis's entities that the premise mentions.

    They are its runs of capitalised words and numbers. Where there are not two of those, nouns count too.
    """
    in_premise = {word.lower for word in premise}
    telling = in_premise - _SMALL_WORDS

    def is_name(word: Word) -> bool:
        return word.form[0].isupper() or word.form[0].isdigit() or word.form == "-"

    def is_name_or_noun(word: Word) -> bool:
        return is_name(word) or (word.upos in ("NOUN", "PROPN") and word.lower in in_premise)

    def runs(belongs: Callable[[Word], bool]) -> list[list[Word]]:
        found = [list(run) for is_entity, run in groupby(hypothesis, key=belongs) if is_entity]
        return [run for run in found if any(word.lower in telling for word in run)]

    names = runs(is_name)
    return names if len(names) > 1 else runs(is_name_or_noun)


def _mentions(entity: list[Word], premise: Sentence) -> list[tuple[Span, float]]:
    """Each stretch of the premise that spells the name or a part of it, and the share of the name that it lacks."""
    wanted = [word.lower for word in entity]
    found = []
    for is_part, run in groupby(premise, key=lambda word: word.lower in wanted):
        words = list(run)
        if is_part and any(word.lower not in _SMALL_WORDS for word in words):
            lacking = 1 - len({word.lower for word in words}) / len(set(wanted))
            found.append(((words[0].index, words[-1].index + 1), lacking))
    return sorted(found, key=lambda mention: mention[1])[:MAX_MENTIONS]


def _cost(mentions: tuple[tuple[Span, float], ...]) -> float:
    """The cost of taking these mentions, one of each entity. Whole names that stand close together cost least."""
    spans = sorted(span for span, _ in mentions)
    overlapping = sum(first[1] > second[0] for first, second in pairwise(spans))
    width = max(end for _, end in spans) - spans[0][0]
    return width + _PARTIAL_COST * sum(lacking for _, lacking in mentions) + _OVERLAP_COST * overlapping


def _relation_words(premise: Sentence, hypothesis: Sentence, span: Span) -> list[Word]:
    """Words just outside the span that state the relation: the hypothesis's own, or the head that joins the span."""
    start, end = span
    inside = premise.words[start:end]
    claimed = {word.lemma for word in hypothesis if word.upos in ("VERB", "NOUN") and word.form.islower()}
    not_yet_covered = claimed - {word.lemma for word in inside}
    heads = [word.head for word in inside if not word.is_punctuation]

    def states_relation(word: Word) -> bool:
        joins_span = heads.count(word.index) > 1 and word.upos in ("NOUN", "PROPN")
        return word.lemma in not_yet_covered or joins_span

    near = [word for word in premise if start - RELATION_REACH <= word.index < end + RELATION_REACH]
    return [word for word in near if word not in inside and states_relation(word)]


def _whole_phrases(premise: Sentence, span: Span) -> Span:
    """Grow the span until it cuts no noun phrase: "Kim 's" takes "letter", "Paris" takes "in", a subject its verb."""
    start, end = span
    while start > 0:
        before = premise[start - 1]
        if not (start <= before.head < end and before.relation in ("compound", "amod", "det", "case")):
            break
        start -= 1
    last = premise[end - 1]
    while last.deprel in _BEFORE_NOUN and last.head > last.index:
        last = premise[last.head]
    has_near_verb = last.relation == "nsubj" and 0 < last.head - last.index <= VERB_REACH
    return start, (last.head if has_near_verb else last.index) + 1


def relation_marks(premise: Sentence, hypothesis: Sentence) -> tuple[dict[int, str], list[str]] | Rejection:
    """Find the stretch that states the relation. Returns the rule for each of its words, and the flags of doubt."""
    entities = _entities(hypothesis, premise)[:MAX_ENTITIES]
    if not entities:
        return Rejection("no-entity", "the premise names none of the hypothesis's entities")
    options = [_mentions(entity, premise) for entity in entities]
    chosen = min(product(*options), key=_cost)
    starts, ends = zip(*(span for span, _ in chosen))
    core = (min(starts), max(ends))
    related = [word.index for word in _relation_words(premise, hypothesis, core)]
    covered = [*range(*core), *related]
    start, end = _whole_phrases(premise, (min(covered), max(covered) + 1))
    rules = dict.fromkeys(range(start, end), "phrase")  # Each later rule is narrower, and overrides it.
    rules |= dict.fromkeys(range(*core), "between-entities")
    rules |= dict.fromkeys(related, "relation-word")
    rules |= {index: "entity" for span, _ in chosen for index in range(*span)}
    whole_mentions = []
    for mentions in options:
        whole_mentions.append(sum(not lacking for _, lacking in mentions))
    doubts = {
        "one-entity": len(entities) == 1,
        "partial-name": any(lacking for _, lacking in chosen),
        "repeated-mention": max(whole_mentions) > 1,
        "long-span": end - start > LONG_SPAN,
    }
    return rules, raised(doubts)
