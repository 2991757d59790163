"""Datasets with decisions of version 2, as that release stored them, must open with the same labels."""

import json
import shutil

import pytest
from helpers import ROOT, read_jsonl, records

import recast


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/stored/v2-histories", tmp_path / "histories")
    monkeypatch.chdir(folder)
    return folder


def labels_then(stored, name):
    return {row["id"]: row["targets"] for row in read_jsonl(stored / "labels.jsonl") if row["dataset"] == name}


def labels_now(name):
    found = {r.id: sorted([t.spans, t.label, t.info.get("span")] for t in r.targets) for r in records(name)}
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("name", ["balanced", "case", "roles", "learned"])
def test_the_labels_are_those_that_the_release_gave(stored, name):
    assert labels_now(name) == labels_then(stored, name)
    assert recast.validate(name).ok


def whole(name):
    return {record.id: [target.label for target in record.targets] for record in records(name)}


def test_a_decision_on_one_of_several_equal_texts_reaches_only_those_that_were_labelled_alike(stored):
    for _ in range(2):
        found = [(target.span1, target.label) for record in records("twins") for target in record.targets]
        assert found[:3] == [((0, 2), "PER"), ((0, 1), "LOC"), ((0, 2), "PER")]
        recast.build("ner", "twins.bio", "twins", split="none", force=True)


def test_an_old_decision_on_a_balanced_record_says_nothing_of_what_was_left_out(stored):
    log = (stored / "balanced/corrections.jsonl").read_bytes()
    for options in (None, {"seed": 3}, {"balance": "none"}):
        if options:
            recast.build("subject-or-object", "trees.conllu", "balanced", force=True, **options)
        score = recast.score("balanced")
        assert (score.sample.recall.value, score.broken, score.sample.sample, score.sample.changed) == (100, 0, 14, 0)
        assert score.sample.records.value == pytest.approx(100 * 13 / 14)  # One was rejected.
    assert list(whole("balanced").values()) == [["nsubj", "obj"]] * 39
    assert (stored / "balanced/corrections.jsonl").read_bytes() == log


def test_nothing_is_gained_by_learning_what_an_old_dataset_had_left_out(stored):
    learned = recast.learn("balanced", "model.safetensors", encoder="spacy")
    assert learned.rule.f1.value == 100 and learned.keeps_rule


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_an_open_sample_of_a_balanced_dataset_takes_no_unseen_target_away(stored, is_rebuilt):
    if is_rebuilt:
        recast.build("subject-or-object", "trees.conllu", "balanced", force=True, seed=2)
        recast.sample("balanced", "again.jsonl", size=4)
    assert recast.merge_corrections("balanced", "open.jsonl", reviewer="first")["added"] == 4
    assert recast.merge_corrections("balanced", "merged.jsonl")["added"] == 0
    recast.build("subject-or-object", "trees.conllu", "balanced", force=True, balance="none")
    assert list(whole("balanced").values()) == [["nsubj", "obj"]] * 39
    assert recast.score("balanced").sample.sample == 18


def test_the_decisions_of_an_old_release_rebuild_its_dataset(stored):
    recast.build("subject-or-object", "trees.conllu", "again")
    recast.merge_corrections("again", "release/rebuild/corrections.jsonl")
    assert recast.score("again").sample.recall.value == 100 and recast.score("again").sample.sample == 14


def test_old_decisions_stay_in_their_layer_through_every_later_build(stored):
    for feature, labels, reviewed in (("Number", {"Sing"}, 0), ("Number", {"Sing"}, 0), ("case", {"Nom", "Acc"}, 4)):
        built = recast.build("morph", "trees.conllu", "case", feature=feature, force=True)
        assert set(built.manifest["schema"]["labels"]) == labels and built.counts["reviewed"] == reviewed


def test_an_edited_phrase_that_an_old_build_wrote_in_is_an_error_of_the_annotator(stored):
    assert recast.score("roles").labels["ARG0"].precision.value == 0
    recast.build("srl", "roles.txt", "roles", split="none", force=True)
    assert labels_now("roles") == labels_then(stored, "roles")


def test_the_rejections_that_an_old_model_did_not_learn_from_are_no_sample(stored):
    assert recast.score("learned").accuracy is None
    recast.build("nouns.safetensors", "trees.conllu", "learned", balance="none", split="none", force=True)
    assert recast.score("learned").accuracy is None and not recast.score("learned").labels
