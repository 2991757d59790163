"""A language model's decisions beside people's: examples, scores, queues, learning and cards."""

from contextlib import closing

import numpy as np
import pytest
from answering import answer_in_batch, text_in
from helpers import cli, read_jsonl, write, write_jsonl
from scipy.optimize import approx_fprime
from treebanks import sentence

import recast
from recast.learning.annotator import Lessons
from recast.learning.crf import LinearChainCRF
from recast.probes.cautions import made_labels
from recast.reviewing.blind import BlindSession
from recast.reviewing.edits import Edit, Refused

SUBJECT, OBJECT = (1, 2), (4, 5)
RULE = """name = "doers"
kind = "vertex"
labels = ["doer", "done-to"]
[[rules]]
match = "pattern { N [upos=NOUN]; V -[nsubj]-> N }"
targets = [{ span1 = "N", label = "doer" }]
"""


@pytest.fixture
def data(tmp_path):
    source = write(tmp_path / "trees.conllu", "".join(map(sentence, range(40))))
    return recast.build(write(tmp_path / "doers.toml", RULE), source, tmp_path / "data", split="none").path


def right(record):
    return record.with_targets([recast.Target(SUBJECT, "doer"), recast.Target(OBJECT, "done-to")])


def wrong(record):
    return record.with_targets([recast.Target(SUBJECT, "done-to"), recast.Target(OBJECT, "done-to")])


def review(data, size, queue="random", rejected=(), **options):
    drawn = recast.sample(data, data.parent / "sample.jsonl", size=size, queue=queue, force=True, **options)
    rows = [right(record).to_json() | {"reject": n in rejected} for n, record in enumerate(drawn.records)]
    recast.merge_corrections(data, write_jsonl(drawn.path, rows), reviewer="a")
    return drawn.records


def examples_in(data):
    messages = read_jsonl(data.parent / "requests.jsonl")[0]["body"]["messages"]
    return [text_in({"messages": [message]}) for message in messages[1:-1:2]]


def card_of(data):
    out = recast.export(data, data.parent / "export", to="csv", release={"name": "doers"}, force=True)
    return (out / "README.md").read_text()


def test_cards_and_reports_name_the_model_its_settings_and_its_guidelines(data, tmp_path):
    answer_in_batch(data, lambda record: record, "<b>", size=3)  # It agrees with the rule, and is named all the same.
    assert r"3 record(s) by the model \<b\> (guidelines " in card_of(data)
    hints = write(tmp_path / "hints.txt", "Objects too.")
    answer_in_batch(data, right, "big", size=12, guidelines=hints, settings={"temperature": 0})
    review(data, 10)
    data = recast.import_dataset(data, tmp_path / "copy").path
    card = card_of(data)
    (guidelines,) = (tmp_path / "export/rebuild").glob("guidelines-*.txt")
    named = f"12 record(s) by the model big ({guidelines.stem.replace('-', ' ')}, temperature 0)"
    assert named in card and "Objects too." in guidelines.read_text() and "machine-generated" in card
    assert "40 (76.9%) from rules, 12 (23.1%) from a model" in card and "from reviewers" not in card
    assert "the annotator's own labels had precision 100.0%" in card and "the automatic labels had" not in card
    recast.report([data], tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count(named) == 2  # Beside the dataset, and in the methods.


def test_probe_warns_of_the_model_that_made_the_labels(data):
    answer_in_batch(data, right, "all-minilm-l6-v2")
    study = recast.probe(data, "sentence-transformers/all-MiniLM-L6-v2", heads="linear", baselines="random", seeds=1)
    (warning,) = [warning for warning in study.result.warnings if "helped to make these labels" in warning]
    assert "MiniLM" in warning


def test_the_disputed_queue_has_the_widest_disagreements_first_and_follows_the_rule(data, tmp_path):
    def disputed():
        drawn = recast.sample(data, tmp_path / "disputed.jsonl", size=40, queue="disputed", force=True)
        return [record.id for record in drawn.records]

    versions = {"s1": right, "s2": wrong, "s3": right}
    answer_in_batch(data, lambda record: versions.get(record.id, lambda same: same)(record), size=5, queue="all")
    assert disputed() == ["s2", "s1", "s3"]
    review(data, 1, "disputed")
    assert disputed() == ["s1", "s3"] and recast.score(data).sample is None
    objects = RULE[RULE.index("[[rules]]") :].replace("nsubj", "obj").replace('"doer"', '"done-to"')
    recast.build(write(tmp_path / "doers.toml", RULE + objects), tmp_path / "trees.conllu", data, force=True)
    assert sorted(disputed()) == ["s0", "s4"]


def test_a_blind_sample_shows_no_label_and_the_score_says_who_saw_the_models(data):
    answer_in_batch(data, right)
    drawn = review(data, 10, blind=True)
    assert not any(record.targets or record.stamp for record in drawn)
    assert "may have seen" not in (said := cli("score", data).output) and "10 were labelled blind" in said
    review(data, 3)
    score = recast.score(data)
    assert (score.sample.recall.value, score.sample.anchored) == (50, 0)
    assert (score.models["tiny"].sample, score.models["tiny"].blind, score.models["tiny"].anchored) == (13, 10, 3)


def test_a_blind_edit_on_the_page_applies_only_once_it_is_accepted(data):
    def labels():
        return [one.labelled for record in recast.Dataset(data).records() for one in record.targets]

    answer_in_batch(data, right)
    before = labels()
    with closing(BlindSession(recast.Dataset(data), "a", {})) as session:
        first, second, *_ = session.queues["random"]
        assert session.view(first, "all")["targets"] and not session.view(first, "random")["targets"]
        with pytest.raises(Refused, match="its turn"):
            session.decide(second, "accept", "random")
        session.decide(first, "edit", "random", [Edit(kind="label", spans=[SUBJECT], label="doer")])
        assert [target["rule"] for target in session.view(first, "random")["targets"]] == ["reviewer"]
        assert labels() == before
        session.decide(first, "accept", "random")
    assert len(labels()) == len(before) - 1
    assert (recast.score(data).models["tiny"].precision.value, recast.score(data).sample.blind) == (50, 1)


def test_a_blind_record_keeps_the_negative_edges_that_nobody_would_draw(copy_of, tmp_path):
    data = copy_of("semgraph")
    (drawn,) = recast.sample(data, tmp_path / "blind.jsonl", size=1, blind=True).records
    (automatic,) = [one.automatic for one in recast.Dataset(data).stored() if one.automatic.id == drawn.id]
    edges = [target for target in automatic.targets if target.label not in recast.Dataset(data).about.background]
    recast.merge_corrections(data, write_jsonl(tmp_path / "blind.jsonl", [drawn.with_targets(edges).to_json()]))
    (decision,) = recast.Dataset(data).corrections.decisions.values()
    assert len(edges) < len(decision.targets) == len(automatic.targets) and decision.blind


def test_score_pairs_the_rule_two_models_and_two_guidelines(data, tmp_path):
    answer_in_batch(data, wrong, "small", size=12)
    answer_in_batch(data, wrong, "big")
    answer_in_batch(data, right, "big", guidelines=write(tmp_path / "better.txt", "Objects too."))
    assert not recast.score(data).differences
    review(data, 20)
    score = recast.score(data)
    _, before, after = score.models
    assert [(one.sample, one.precision.value) for one in score.models.values()] == [(12, 50), (20, 50), (20, 100)]
    found = {(one.first, one.second): (one.records, one.second_minus_first.value) for one in score.differences}
    rule = 200 / 3  # It has one of the two right targets, and no other.
    assert found == {
        ("the annotator", "small"): (12, pytest.approx(50 - rule)),
        ("the annotator", before): (20, pytest.approx(50 - rule)),
        ("the annotator", after): (20, pytest.approx(100 - rule)),
        ("small", before): (12, 0),
        ("small", after): (12, 50),
        (before, after): (20, 50),
    }
    assert score.differences[2].second_minus_first.low > 0 > score.differences[3].second_minus_first.low
    assert f"the model {after} had F1 100.0" in cli("score", data).output


def test_examples_leave_the_gold_set_as_a_whole_stretch_and_then_stay_the_same(data):
    with pytest.raises(recast.DataError, match="2 examples need"):
        answer_in_batch(data, right, examples=2)
    sampled = review(data, 15, rejected=(1,))
    assert answer_in_batch(data, right, examples=2)["added"] == 37
    assert examples_in(data) == [sampled[0].text, sampled[2].text]
    score = recast.score(data)
    assert (score.sample.sample, score.models["tiny"].sample, score.sample.skipped) == (12, 12, 0)
    assert score.sample.precision.value == 100  # The rejected record between them has left too.
    others = review(data, 3, "all")
    with pytest.raises(recast.DataError, match="no record is due"):
        answer_in_batch(data, right, examples=2)
    answer_in_batch(data, right, examples=3)
    assert examples_in(data)[2] in [record.text for record in others]
    assert recast.score(data).sample.sample == 12


def test_a_models_decisions_teach_but_only_peoples_measure(data, tmp_path):
    answer_in_batch(data, right, size=30)
    learned = recast.learn(data, tmp_path / "model.safetensors", encoder="spacy")
    assert (learned.records, learned.teachers, learned.tested, learned.model) == (30, {"tiny": 30}, 0, None)
    assert "F1" not in learned.summary()
    new = recast.build(learned.path, write(tmp_path / "new.conllu", sentence(41)), tmp_path / "new", split="none")
    (record,) = recast.Dataset(new.path).records()
    assert [one.labelled for one in record.targets] == [one.labelled for one in right(record).targets]
    assert "learned from the labels of 30 record(s) by the model tiny (guidelines " in card_of(new.path)
    assert made_labels(recast.Dataset(new.path), "tiny", None)
    review(data, 12)
    answer_in_batch(data, wrong, examples=1)
    learned = recast.learn(data, learned.path, encoder="spacy", force=True)
    assert (learned.records, learned.teachers, learned.tested) == (40, {"tiny": 28}, 11)
    assert learned.rule.f1.value == pytest.approx(200 / 3)  # Against the model's labels it would be 0.


def test_a_persons_record_weighs_more_in_the_loss():
    assert Lessons(None, [0] * 4, [0] * 4, [True, False, False, False]).weights == [2, *[pytest.approx(2 / 3)] * 3]
    rng = np.random.default_rng(0)
    scores, moves, tags = rng.normal(size=(5, 2)), rng.normal(size=(2, 2)), np.array([0, 1, 1, 0, 1])
    weighted = LinearChainCRF([2, 3], [3, 1])
    value, by_score, by_move = weighted.loss(scores, moves, tags)
    thrice = [0, 1] * 3 + [2, 3, 4]
    assert value == pytest.approx(LinearChainCRF([2, 2, 2, 3]).loss(scores[thrice], moves, tags[thrice])[0])
    flat = np.concatenate([scores.ravel(), moves.ravel()])
    slopes = approx_fprime(flat, lambda x: weighted.loss(x[:10].reshape(5, 2), x[10:].reshape(2, 2), tags)[0])
    assert np.concatenate([by_score.ravel(), by_move.ravel()]) == pytest.approx(slopes, abs=1e-5)
