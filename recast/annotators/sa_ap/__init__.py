"""Anaphora alignment (Chen & Gao 2022, 4.2): a pronoun, its referent and the other candidates."""

import re
from bisect import bisect_right
from itertools import accumulate, zip_longest

from recast.annotation.examples import CONTRADICTION, NOT_ENTAILED, Example
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotators.alignment_tasks import ALIGNMENT_DRAWING
from recast.core.json_rows import Json
from recast.core.text import letters
from recast.schemas.task_schema import load_schema
from recast.storage.word_lists import word_lists
from recast.tasks.abilities import Origins, Spelling
from recast.tasks.task import Annotator, Item, Task, raised

_PRONOUNS = word_lists(__file__)["pronouns"]
_INDEFINITES = word_lists(__file__)["candidates"]["indefinites"]
_ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "nmod", "conj")
_DENIALS = (NOT_ENTAILED, CONTRADICTION, "f", "incorrect", "wrong", "negative", "not-coreferent", "unaligned")
_PLACE_SLACK = 2  # tokens: a mention lacks its article, and its place may be that of a quotation mark before that
_NEEDS = "sa-ap needs the columns text, pronoun and answer"


def _mentions(sentence: Sentence, phrase: str) -> list[Span]:
    """The spans that spell the phrase, without its article."""
    wanted = letters(re.sub(r"(?i)^(the|an?)\s+", "", phrase))
    found = []
    for start in (word.index for word in sentence if not word.is_punctuation):
        spelt = ""
        for word in sentence.words[start:]:
            spelt += "" if word.is_punctuation else letters(word.form)
            if spelt == wanted:
                found.append((start, word.index + 1))
            if len(spelt) >= len(wanted):
                break
    return found


def _best_mention(sentence: Sentence, phrase: str, pronoun: Word) -> Span | None:
    """The likeliest mention: one before the pronoun, then one that heads its phrase, and then the nearest."""

    def drawbacks(mention: Span) -> tuple[bool, bool, int]:
        start, end = mention
        is_modifier = sentence[end - 1].relation in ("compound", "amod")  # as "patient" is in "patient records"
        return start > pronoun.index, is_modifier, abs(pronoun.index - start)

    return min(_mentions(sentence, phrase), key=drawbacks, default=None)


def _noun_phrases(sentence: Sentence, pronoun: Word, referent: Span) -> list[Span]:
    """Nouns and possessors before the pronoun that are no other name for the referent."""
    answer = sentence[referent[1] - 1]
    spans = []
    for word in sentence.words[: max(pronoun.index, referent[1])]:
        nominal = word.upos in ("NOUN", "PROPN") or word.lower in _INDEFINITES
        apposed = answer.relation == "appos" and answer.head == word.index
        if nominal and word.relation in _ARGUMENTS and word.lemma != answer.lemma and not apposed:
            start = word.index
            while start and sentence[start - 1].deprel == "compound":
                start -= 1
            if word.index < referent[0] or start >= referent[1]:
                spans.append((start, word.index + 1))
    return spans


def _token_at(sentence: Sentence, letters_before: str) -> int:
    """The index of the token at which so many letters have gone before."""
    return bisect_right(list(accumulate(map(len, sentence.tokens))), int(letters_before))


def _named_mention(sentence: Sentence, phrase: str, place: str, pronoun: Word) -> Span | None:
    """The mention at the place that the row gives, or else the likeliest."""
    if place.isdecimal():
        start = _token_at(sentence, place)
        if there := [span for span in _mentions(sentence, phrase) if start <= span[0] <= start + _PLACE_SLACK]:
            return there[0]
    return _best_mention(sentence, phrase, pronoun)


def _pronouns(sentence: Sentence, fields: Json) -> list[Word] | Rejection:
    """The words that may be the row's pronoun, by the form or the gender that it names."""
    any_person = [form for gender in ("male", "female", "neutral") for form in _PRONOUNS[gender]]
    forms = [letters(fields["pronoun"])] if "pronoun" in fields else _PRONOUNS.get(fields.get("gender", ""), any_person)
    found = [word for word in sentence if word.lower in forms]
    return found or Rejection("no-pronoun", f"the text has none of: {', '.join(sorted(forms))}")


def _placed_pronoun(sentence: Sentence, pronouns: list[Word], place: str) -> Word | Rejection:
    """The pronoun at the offset that the row gives."""
    if not place.isdecimal():
        return Rejection("bad-offset", "the pronoun's offset is not a whole number from 0 on")
    words = (word for word in sentence.words[_token_at(sentence, place) :] if not word.is_punctuation)
    there = next(words, None)
    if there is None or there not in pronouns:
        return Rejection("bad-offset", f"the pronoun's offset leads to {there.form if there else 'no word'!r}")
    return there


def _is_denied(example: Example) -> bool:
    """Whether the row's label says that its answer is false. Beside candidates, a 0 may only number one of them."""
    label = (example.label or "").lower()
    return label in _DENIALS or (label in ("0", "0.0") and "candidates" not in example.fields)


def _candidates(sentence: Sentence, fields: Json, pronoun: Word) -> list[Span]:
    places = fields.get("candidates_at", "").split("|")
    named = zip_longest(fields["candidates"].split("|"), places, fillvalue="")
    spans = (_named_mention(sentence, name.strip(), place, pronoun) for name, place in named if name.strip())
    return [span for span in dict.fromkeys(spans) if span]


def _targets(item: Item, pronoun: Word) -> list[Target]:
    sentence = item.sentences[0]
    fields = item.example.fields
    span = pronoun.span
    answer = fields.get("answer", "")
    referent = _named_mention(sentence, answer, fields.get("answer_at", ""), pronoun) if answer else None
    if referent and _is_denied(item.example):
        return [Target(span, "unaligned", referent, rule="denied-answer")]
    targets = [Target(span, "aligned", referent, rule="given-answer")] if referent else []
    if "candidates" in fields:
        others = [other for other in _candidates(sentence, fields, pronoun) if other != referent]
        targets += [Target(span, "unaligned", other, rule="named-candidate") for other in others]
    elif referent:
        others = _noun_phrases(sentence, pronoun, referent)
        targets += [Target(span, "unaligned", other, rule="noun-phrase") for other in others]
    return sorted(targets, key=lambda target: target.spans)


def _refusal(item: Item) -> Rejection | None:
    fields = item.example.fields
    if len(item.sentences) > 1:
        return Rejection("not-one-text", _NEEDS)
    if "claimed" in fields and item.example.label is None:
        return Rejection("unlabelled", "no label says whether this span is the referent")
    if not fields.get("answer"):
        return None if "judged" in fields else Rejection("no-answer", f"the row names no answer; {_NEEDS}")
    if not _mentions(item.sentences[0], fields["answer"]):
        return Rejection("no-answer", f"the answer {fields['answer']!r} is not in the text")
    return None


def annotate(item: Item) -> Record | Rejection:
    """Annotate one text with an edge from its pronoun to each candidate."""
    if refusal := _refusal(item):
        return refusal
    sentence = item.sentences[0]
    fields = item.example.fields
    pronouns = _pronouns(sentence, fields)
    if isinstance(pronouns, Rejection):
        return pronouns
    answer = fields.get("answer", "")
    mentions = _mentions(sentence, answer) if answer else []
    after_first_mention = [word for word in pronouns if mentions and word.index >= mentions[0][1]]
    likeliest = (after_first_mention or pronouns)[0]
    pronoun = _placed_pronoun(sentence, pronouns, fields["pronoun_at"]) if "pronoun_at" in fields else likeliest
    if isinstance(pronoun, Rejection):
        return pronoun
    targets = _targets(item, pronoun)
    # Where rows are true or false claims, other rows give the negatives.
    if "claimed" not in fields and all(target.label == "aligned" for target in targets):
        return Rejection("no-other-candidate", "the referent is the only candidate")
    doubts = {
        "several-pronouns": len(pronouns) > 1 and "pronoun_at" not in fields,
        "several-mentions": len(mentions) > 1 and "answer_at" not in fields,
    }
    place = "" if pronoun is likeliest else f"@{fields['pronoun_at']}"
    return item.record(targets, flags=raised(doubts), variant=f"{pronoun.lower}{place}={letters(answer)}")


TASK = Task.of(
    load_schema("sa-ap"),
    Annotator(annotate=annotate, language="en", version=2),
    Origins("source", {"noun-phrase": "rule"}),
    ALIGNMENT_DRAWING,
    Spelling(),
    origin="Chen & Gao 2022",
)
