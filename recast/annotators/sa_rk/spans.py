"""The stretch of a premise that relates the hypothesis's entities."""

from itertools import groupby, pairwise, product

from recast.annotators.task import raised
from recast.core.records import Rejection, Span
from recast.core.sentence import Sentence, Word
from recast.storage.word_lists import word_lists

MAX_MENTIONS = 6
MAX_ENTITIES = 4
LONG_SPAN = 25
RELATION_REACH = 10
VERB_REACH = 4
_BEFORE_NOUN = ("compound", "amod", "nummod", "nmod:poss")
_SMALL_WORDS = word_lists(__file__)["names"]["small_words"]
_PARTIAL_COST, _OVERLAP_COST = 40, 30  # of a choice of mentions, in words of the stretch that holds them


def _entities(hypothesis: Sentence, premise: Sentence) -> list[list[Word]]:
    """Runs of capitalised words and numbers; noun phrases too, where there are not two of those."""
    known = {word.lower for word in premise}

    def runs(named: list[bool]) -> list[list[Word]]:
        found = [list(run) for keep, run in groupby(hypothesis, key=lambda word: named[word.index]) if keep]
        return [run for run in found if any(w.lower in known and w.lower not in _SMALL_WORDS for w in run)]

    named = [word.form[0].isupper() or word.form[0].isdigit() or word.form == "-" for word in hypothesis]
    nominal = [
        name or (word.upos in ("NOUN", "PROPN") and word.lower in known) for name, word in zip(named, hypothesis)
    ]
    return runs(named) if len(runs(named)) >= 2 else runs(nominal)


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
    spans = sorted(span for span, _ in mentions)
    overlapping = sum(first[1] > second[0] for first, second in pairwise(spans))
    width = max(end for _, end in spans) - spans[0][0]
    return width + _PARTIAL_COST * sum(lacking for _, lacking in mentions) + _OVERLAP_COST * overlapping


def _relation_words(premise: Sentence, hypothesis: Sentence, span: Span) -> list[Word]:
    """Words just outside the span that state the relation: the hypothesis's own, or the head that joins the span."""
    inside = premise.words[slice(*span)]
    stated = {w.lemma for w in hypothesis if w.upos in ("VERB", "NOUN") and w.form.islower()} - {
        w.lemma for w in inside
    }
    near = [w for w in premise if span[0] - RELATION_REACH <= w.index < span[1] + RELATION_REACH and w not in inside]
    outer_heads = [word.head for word in inside if not word.is_punctuation]
    return [w for w in near if w.lemma in stated or (outer_heads.count(w.index) > 1 and w.upos in ("NOUN", "PROPN"))]


def _whole_phrases(premise: Sentence, span: Span) -> Span:
    """Grow the span until it cuts no noun phrase: "Kim 's" takes "letter", "Paris" takes "in", a subject its verb."""
    start, end = span
    while (
        start
        and start <= premise[start - 1].head < end
        and premise[start - 1].relation in ("compound", "amod", "det", "case")
    ):
        start -= 1
    last = premise[end - 1]
    while last.deprel in _BEFORE_NOUN and last.head > last.index:
        last = premise[last.head]
    has_near_verb = last.relation == "nsubj" and 0 < last.head - last.index <= VERB_REACH
    return start, (last.head if has_near_verb else last.index) + 1


def relation_marks(premise: Sentence, hypothesis: Sentence) -> tuple[dict[int, str], list[str]] | Rejection:
    """The rule for each word of the stretch, and the reasons to doubt it."""
    entities = _entities(hypothesis, premise)[:MAX_ENTITIES]
    if not entities:
        return Rejection("no-entity", "the premise names none of the hypothesis's entities")
    options = [_mentions(entity, premise) for entity in entities]
    chosen = min(product(*options), key=_cost)
    core = min(span[0] for span, _ in chosen), max(span[1] for span, _ in chosen)
    related = [word.index for word in _relation_words(premise, hypothesis, core)]
    start, end = _whole_phrases(premise, (min([core[0], *related]), max([core[1], *(index + 1 for index in related)])))
    rules = dict.fromkeys(range(start, end), "phrase") | dict.fromkeys(range(*core), "between-entities")
    rules |= dict.fromkeys(related, "relation-word") | {index: "entity" for span, _ in chosen for index in range(*span)}
    doubts = {
        "one-entity": len(entities) == 1,
        "partial-name": any(lacking for _, lacking in chosen),
        "repeated-mention": any(sum(not lacking for _, lacking in mentions) > 1 for mentions in options),
        "long-span": end - start > LONG_SPAN,
    }
    return rules, raised(doubts)
