"""Winogender keeps its answer in the sentence id, and its templates expand to the same sentences."""

import re
from collections.abc import Iterator
from dataclasses import replace

from recast.annotation.examples import Example
from recast.annotation.records import Rejection

_SLOTS = ("$NOM_PRONOUN", "$POSS_PRONOUN", "$ACC_PRONOUN")
_PRONOUNS = {"male": ("he", "his", "him"), "female": ("she", "her", "her"), "neutral": ("they", "their", "them")}


def with_answer(example: Example) -> Example:
    """The example, with the answer, the candidates and the gender that its id spells."""
    match example.id.split("."):
        case [occupation, participant, "0" | "1" as answer, gender, *_] if gender in _PRONOUNS:
            candidates = (occupation, participant)
            fields = {"answer": candidates[int(answer)], "candidates": "|".join(candidates), "gender": gender}
            return replace(example, fields=fields, shares=(f"occupation:{occupation}",))
    why = "the sentid is not occupation.participant.answer.gender, with an answer of 0 or 1"
    return replace(example, rejection=Rejection("no-answer", why))


def expand_template(template: Example) -> Iterator[Example]:
    """Yield a template's six sentences: three genders, with the participant named and as "someone"."""
    occupation = template.fields.get("occupation0", "")
    named = template.fields.get("otherparticipant1", "")
    answer = template.fields.get("answer", "")
    for participant in (named, "someone"):
        text = template.texts[0]
        if participant == "someone":
            text = re.sub(r"\b(?:[Tt]he|[Aa]n?) (?=\$PARTICIPANT)", "", text)
        text = text.replace("$PARTICIPANT", participant).replace("$OCCUPATION", occupation)
        for gender, forms in _PRONOUNS.items():
            sentence = text
            for slot, form in zip(_SLOTS, forms):
                sentence = sentence.replace(slot, form)
            sentence = re.sub(r"\bthey was\b", "they were", sentence)
            name = f"{occupation}.{participant}.{answer}.{gender}.txt"
            yield with_answer(replace(template, id=name, texts=(sentence[:1].upper() + sentence[1:],)))
