"""Winogender keeps its answer in the sentence id, and its templates expand to the same sentences."""

import re
from collections.abc import Iterator
from dataclasses import replace

from recast.core.examples import Example
from recast.core.records import Rejection

_SLOTS = ("$NOM_PRONOUN", "$POSS_PRONOUN", "$ACC_PRONOUN")
_PRONOUNS = {"male": ("he", "his", "him"), "female": ("she", "her", "her"), "neutral": ("they", "their", "them")}


def with_answer(example: Example) -> Example:
    parts = example.id.split(".")
    if len(parts) < 4 or parts[2] not in ("0", "1") or parts[3] not in _PRONOUNS:
        why = "the sentid is not occupation.participant.answer.gender, with an answer of 0 or 1"
        return replace(example, rejection=Rejection("no-answer", why))
    fields = {"answer": parts[int(parts[2])], "candidates": "|".join(parts[:2]), "gender": parts[3]}
    return replace(example, fields=fields, shares=(f"occupation:{parts[0]}",))


def expand_template(template: Example) -> Iterator[Example]:
    """Six sentences: three genders, with the participant named and as "someone"."""
    occupation, named, answer = (template.fields.get(k, "") for k in ("occupation0", "otherparticipant1", "answer"))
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
