"""Two small models that carry a planted feature: one's answer depends on it, and the other ignores it."""

import json
import random

import pytest
import torch
import transformers
from helpers import (
    cli,
    write_jsonl,
)
from small_models import NLI_LABELS, SMALL, small_bert, word_tokenizer

import recast

NOUNS, VERBS = [f"n{n}" for n in range(40)], [f"v{n}" for n in range(24)]
CASES = random.Random(0).sample([(noun, verb) for noun in range(len(NOUNS)) for verb in VERBS], 900)
PLANTED, OTHER = 0, 1  # A noun's two features are the bits of its number.


def pairs(cases, feature):
    return [
        {"premise": f"{NOUNS[noun]} {verb}", "hypothesis": f"{verb} {verb}", "label": NLI_LABELS[noun >> feature & 1]}
        for noun, verb in cases
    ]


def model_using(feature, folder):
    tokenizer = word_tokenizer(NOUNS + VERBS)
    torch.manual_seed(0)
    settings = SMALL | {"hidden_size": 32, "hidden_dropout_prob": 0.0, "id2label": NLI_LABELS, "initializer_range": 0.1}
    model = transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=len(tokenizer), **settings))
    model.bert.embeddings.requires_grad_(False)
    for number, noun in enumerate(tokenizer.convert_tokens_to_ids(NOUNS)):
        vector = model.bert.embeddings.word_embeddings.weight[noun].mul_(0.2)
        vector[:4] = torch.tensor([sign * ((number >> bit & 1) - 0.5) for bit in (0, 1) for sign in (1, -1)])
    rows = pairs(CASES[:200], feature)
    inputs = tokenizer([row["premise"] for row in rows], [row["hypothesis"] for row in rows], return_tensors="pt")
    labels = torch.tensor([row["label"] == "entailment" for row in rows]).long()
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(60):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return model_using(PLANTED, tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    def annotate(item):
        odd = int(item.example.texts[0].split()[0][1:]) % 2
        return item.record([recast.Target((0, 1), ("even", "odd")[odd])], sides=[t.split() for t in item.example.texts])

    schema = recast.TaskSchema(name="planted", kind="vertex", labels=["even", "odd"])
    rows = [row | {"hypothesis": f"{row['premise']} v0"} for row in pairs(CASES[:600], PLANTED)]
    return recast.build(recast.Task(schema, annotate, reads="text"), rows, tmp_path_factory.mktemp("data") / "out").path


def test_a_feature_that_decides_the_answer_is_used(dataset, user, tmp_path):
    source = write_jsonl(tmp_path / "pairs.jsonl", pairs(CASES[600:], PLANTED))
    figures = json.loads(cli("erase", dataset, "--model", user, "--on", source, "--json").stdout)
    accuracy = {name: own["value"] for name, own in figures["accuracy"].items()}
    assert figures["verdict"] == "used", figures
    assert accuracy["intact"] > 99 and accuracy["erased"] < 70 < accuracy["control"]
    for layer in figures["remainders"]:
        assert layer["before"]["value"] > 99 and layer["linear"]["low"] < layer["prior"]["high"]
    assert figures["labels"].keys() == set(NLI_LABELS.values()) and figures["crossing"]["probe_right"] > 30
    assert "erased from" in recast.report(dataset, tmp_path / "r.html").read_text()
    assert (tmp_path / "r-figures/erasure-out.pdf").exists()


def test_a_feature_that_is_carried_and_ignored_is_not(dataset, tmp_path):
    model = model_using(OTHER, tmp_path / "model")
    result = recast.erase(dataset, model=model, on=pairs(CASES[600:], OTHER), save=False).result
    assert result.verdict == "no evidence of use" and result.accuracy["erased"].value > 98
    assert result.remainders[0].before.value > 99


def test_pairs_that_are_in_the_dataset_too_are_warned_of(dataset, user):
    rows = [row | {"hypothesis": f"{row['premise']} v0"} for row in pairs(CASES[590:620], PLANTED)]
    result = recast.erase(dataset, model=user, on=rows, layers="middle", save=False).result
    assert result.overlap == 10 and "10 of the 30 scored pairs" in result.warnings[0]


def test_the_order_of_labels_is_never_guessed(dataset, tmp_path):
    model = small_bert(tmp_path, NOUNS, transformers.BertForSequenceClassification)
    with pytest.raises(recast.InputError, match="LABEL_0, LABEL_1, and their order is never guessed"):
        recast.erase(dataset, model=model, on=pairs(CASES[:20], PLANTED))


def test_an_edge_task_needs_a_stated_reduction(built, user):
    with pytest.raises(recast.InputError, match="--reduce span1 or span2"):
        recast.erase(built("sa-ap"), model=user, on=pairs(CASES[:20], PLANTED))
