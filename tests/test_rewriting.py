"""The operations on a sentence, whose result must be written as people write."""

from functools import cache

import pytest
from staging import check_stage

import recast
from recast.rewriting import REWRITING
from recast.rewriting.english import article_before


@cache
def parsed(text):
    draft = recast.draft(text)
    return draft, {word.form: word for word in reversed(draft.sentence.words)}


# A sentence, an operation on its draft and its words, and the result.
CASES = [
    ("The dog isn't here.", lambda d, w: d.inflect(w["is"], Number="other"), "The dog aren't here."),
    ("The mice ran (fast)!", lambda d, w: d.inflect(w["mice"], Number="Sing"), "The mouse ran (fast)!"),
    ("She bought a pear.", lambda d, w: d.replace(w["pear"], "apple"), "She bought an apple."),
    ("She bought a pear.", lambda d, w: d.replace(w["bought"], "eat"), "She ate a pear."),
    ("She bought a pear.", lambda d, w: d.insert("old", before=w["pear"]), "She bought an old pear."),
    ("She bought a pear.", lambda d, w: d.insert("then", before=w["She"]), "Then she bought a pear."),
    ("She bought a pear.", lambda d, w: d.negate(w["bought"]), "She did not buy a pear."),
    ("She won't buy it.", lambda d, w: d.negate(w["buy"]), "She will buy it."),
    ("She doesn't sing.", lambda d, w: d.negate(w["sing"]), "She sings."),
    ("Old dogs sleep.", lambda d, w: d.delete(w["Old"]), "Dogs sleep."),
    ("Ann, our cook, left.", lambda d, w: d.delete([w["our"], w["cook"]]), "Ann left."),
    ("In May, the cook left.", lambda d, w: d.delete([w["In"], w["May"]]), "The cook left."),
    ("The cook thanked me.", lambda d, w: d.swap(w["cook"].subtree(), w["me"]), "I thanked the cook."),
    (
        "The cook managed to leave town.",
        lambda d, w: d.fill("{S:subtree} {E:clause, Tense=V.Tense}.", S=w["cook"], V=w["managed"], E=w["leave"]),
        "The cook left town.",
    ),
]


def test_each_operation_is_written_as_people_write():
    results = [operation(*parsed(text)) for text, operation, _ in CASES]
    assert [(draft.text, draft.fault) for draft in results] == [(expected, None) for _, _, expected in CASES]
    check_stage(REWRITING, [draft.text for draft in results])


@pytest.mark.parametrize(
    ("text", "operation", "fault"),
    [
        ("She bought a pear.", lambda d, w: d.replace(w["bought"], "glorp"), "no form is known"),
        ("A well-known cook left.", lambda d, w: d.delete(w["well"]), "the edit would cut a written word"),
        ("The mice ran (fast)!", lambda d, w: d.delete([w["fast"], w[")"]]), "a bracket or a quotation"),
        ("She bought a pear.", lambda d, w: d.inflect(w["bought"], Number="Plur"), "the new form is also right"),
    ],
)
def test_what_cannot_be_done_is_skipped_with_its_reason(text, operation, fault):
    draft, words = parsed(text)
    assert recast.Pair.minimal(draft, operation(draft, words)).fault.startswith(fault)


def test_the_article_follows_the_sound():
    words = ["hour", "user", "uncle", "European", "FBI", "8", "one-off", "unimportant", "house"]
    assert " ".join(map(article_before, words)) == "an a an a an an a an a"
