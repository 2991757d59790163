"""A language model's decisions beside people's: examples, scores, queues, learning and cards."""

import numpy as np
import pytest
from answering import answer_in_batch, text_in
from helpers import cli, read_jsonl, write, write_jsonl
from scipy.optimize import approx_fprime
from treebanks import sentence

import recast
from recast.learning.annotator import Lessons
from recast.learning.crf import LinearChainCRF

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
