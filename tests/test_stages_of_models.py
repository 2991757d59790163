"""The output of each stage that runs a model is that of its version number."""

import numpy as np
import pytest
from helpers import FIXTURES
from staging import check_stage

import recast
from recast.annotators.alignment import asking
from recast.annotators.contrasig import TAGGING, word_probabilities
from recast.annotators.models import find_model
from recast.annotators.whgap.models import GAP_MODELS
from recast.models import ENCODING
from recast.models.encoder import DEFAULT_ENCODER, load_encoder
from recast.parsing import ACCURATE_TREES, SPACY_TREES, STANZA_TREES
from recast.parsing.normalising import parse_normalised
from recast.parsing.parser import load_parser
from recast.parsing.roles import ROLES, roles_of
from recast.parsing.stanza_parser import sentence_from_stanza

TEXTS = [
    *(FIXTURES / "sentences.txt").read_text().splitlines()[:40],
    "THE COUNCIL VOTES ON THE NEW BRIDGE",
    "Every cat that sleeps snores",
    "If it rains we stay home because of the mud.",
    "Prices rose from 5 to 8 percent, which nobody had wanted to admit.",
]
PAIRS = [[["A", "man", "purchased", "a", "red", "car"], ["Nobody", "bought", "a", "vehicle"]]]


@pytest.fixture(scope="module")
def parsed():
    return parse_normalised(load_parser(), TEXTS)


def test_trees(parsed):
    check_stage(SPACY_TREES, [sentence.dumps() for sentence in parsed])


def test_accurate_trees():
    parsed = parse_normalised(load_parser(accurate=True), TEXTS[-8:])
    trees = [[(word.head, word.deprel, word.xpos) for word in sentence] for sentence in parsed]
    check_stage(ACCURATE_TREES, [trees, [[list(role) for role in sentence.found_roles] for sentence in parsed]])


def test_stanza_trees():
    from stanza import Document

    words = [
        {"id": 1, "text": "Dogs", "lemma": "Dog", "upos": "NOUN", "head": 2, "deprel": "nsubj"},
        {"id": 2, "text": "bark", "lemma": "bark", "upos": "VERB", "xpos": "VBP", "head": 0, "deprel": "root"},
    ]
    check_stage(STANZA_TREES, sentence_from_stanza(Document([words, words])).dumps())


def test_roles(parsed):
    found = [roles_of(parsed, labeller) for labeller in ("learned", "rules")]
    check_stage(ROLES, [[list(role) for roles in by_one for role in roles] for by_one in found])


def test_encoding():
    encoded = [load_encoder(name).encode(["Acme did n't pay ."], [0])[0] for name in ("random", "spacy")]
    encoded += load_encoder(DEFAULT_ENCODER).encode(["Acme did n't pay ."], [4])
    check_stage(ENCODING, [one.starts for one in encoded], np.concatenate([one.vectors[0][-2, :5] for one in encoded]))


def test_answers_of_pretrained_models():
    aligner, nli = find_model(asking.DEFAULT_ALIGNER), find_model(asking.DEFAULT_NLI_MODEL)
    check_stage(asking.COSINES, None, np.ravel(asking.encoder_cosines(aligner, PAIRS)))
    (reading,) = asking.nli_attention(nli, PAIRS)
    check_stage(asking.ATTENTION, sorted(reading), np.ravel([reading["cosines"], reading["odds"]]))
    check_stage(TAGGING, None, word_probabilities(nli, PAIRS)[0])


def test_gap_models():
    model = recast.train_gap_model(FIXTURES / "trees/train")
    scores = recast.evaluate_gap_model(model, FIXTURES / "trees/test")
    values = [part["model"]["complete_path"]["value"] for part in scores.values()]
    check_stage(GAP_MODELS, scores, [*values, sum(map(abs, model.weights.values())) / 100], tolerance=0.1)
