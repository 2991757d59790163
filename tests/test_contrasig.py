import pytest
from helpers import labelled

import recast


@pytest.mark.parametrize(
    ("premise", "hypothesis", "first", "second", "kind"),
    [
        (
            "A nurse is folding a towel.",
            "The nurse is not folding a towel.",
            "is folding",
            "is not folding",
            "negation",
        ),
        (
            "There is no pilot eating soup.",
            "A pilot is eating soup.",
            "There is no pilot eating",
            "A pilot is eating",
            "negation",
        ),
        (
            "Nobody is feeding the goat.",
            "A girl is feeding the goat.",
            "Nobody is feeding",
            "A girl is feeding",
            "negation",
        ),
        ("The clerk is opening a gate.", "A clerk is closing the gate.", "opening", "closing", "antonym"),
        ("Two sailors are singing.", "Five sailors are singing.", "Two", "Five", "number"),
        ("A poet is peeling a pear.", "A poet is peeling an onion.", "pear", "onion", "general"),
        ("A pear is being peeled by a poet.", "A poet is peeling an onion.", "pear", "onion", "general"),
        ("A dog is chasing a cat.", "A cat is chasing a dog.", "A dog", "A cat", "general"),
    ],
)
def test_signatures(premise, hypothesis, first, second, kind):
    record = recast.annotate("contrasig", premise, hypothesis)
    assert (labelled(record, "contra-sig1"), labelled(record, "contra-sig2"), record.info["kind"]) == (
        first,
        second,
        kind,
    )


@pytest.mark.parametrize(
    "hypothesis",
    [
        "The poet is peeling the pear.",
        "A pear is being peeled by a poet.",
        "Heavy rain flooded several old mountain roads.",
    ],
)
def test_a_pair_without_a_local_signature_is_rejected(hypothesis):
    model = {"nli_model": "none"} if "pear" not in hypothesis else {}
    assert recast.annotate("contrasig", "A poet is peeling a pear.", hypothesis, **model).reason == "no-local-signature"


def test_only_contradictions_are_taken():
    assert recast.annotate("contrasig", "A cat naps.", "No cat naps.", label="neutral").reason == "other-label"
