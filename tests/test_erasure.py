"""Two small models that carry a planted feature: one's answer depends on it, and the other ignores it."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from fake_cuda import fake_cuda
from helpers import ROOT, cli, write_jsonl
from planted import CASES, NOUNS, OTHER, PLANTED, VERBS, decoder_using, model_using, pairs, planted_dataset, sentences
from small_models import NLI_LABELS, SMALL, small_bert, word_tokenizer

import recast
from recast.behaviour.concept import Concept, Probed
from recast.behaviour.erasers import random_directions
from recast.behaviour.erasure import ErasurePlan
from recast.behaviour.judging import Yardstick, erased_minus, judge_use
from recast.behaviour.layer_erasure import EraserChains
from recast.behaviour.scorers import scorer_for
from recast.core.progress import silent


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return model_using(PLANTED, tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return planted_dataset(tmp_path_factory.mktemp("data") / "out")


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


def test_no_eraser_is_fitted_to_a_sentence_that_an_item_contains(dataset, user):
    trained = list(recast.Dataset(dataset).records("train"))
    rows = pairs(CASES[600:630], PLANTED)
    for row, record in zip(rows, trained[:10]):
        row["premise"] = f"{' '.join(record.sides[1])}. {row['premise']}"
    plan = ErasurePlan(dataset, rows, {"model": user, "layers": "middle"})
    result = plan.run(save=False, progress=silent).result
    assert (result.overlap, result.pairs) == (10, 30) and "left out of the fit" in result.warnings[0]
    concept = Concept(plan.dataset, scorer_for(plan.checkpoint, plan.items, plan.options), plan.options, plan.items)
    fitted = {concept.records[number].id for number in concept.train.record}
    assert len(fitted) > 400 and fitted.isdisjoint(record.id for record in trained[:10])


def test_on_the_datasets_own_source_only_the_pairs_outside_training_are_scored(dataset, user):
    trained = len(list(recast.Dataset(dataset).records("train")))
    rows = [row | {"hypothesis": f"{row['premise']} v0"} for row in pairs(CASES[:600], PLANTED)]
    result = recast.erase(dataset, model=user, on=rows, layers="middle", save=False).result
    assert (result.overlap, result.pairs) == (trained, 600 - trained) and "not scored" in result.warnings[0]


@pytest.mark.parametrize(
    ("before", "after", "is_left"), [(59, 60, True), (95, 80, True), (100, 66, False), (51, 52, False)]
)
def test_an_erasure_has_failed_if_a_probe_that_saves_no_bits_keeps_its_accuracy(before, after, is_left):
    label = np.arange(200) % 2
    concept = SimpleNamespace(test=SimpleNamespace(group=np.arange(200), label=label), prior_hits=label == 0)
    chains = EraserChains(concept, [0], 0, silent)
    chains.probed[0] = {
        name: Probed(np.arange(200) < 2 * right, np.zeros(200))
        for name, right in (("before", before), ("linear", after))
    }
    assert chains._is_left_over(0) == is_left


def test_the_order_of_labels_is_never_guessed(dataset, tmp_path):
    model = small_bert(tmp_path, NOUNS, transformers.BertForSequenceClassification)
    with pytest.raises(recast.InputError, match="LABEL_0, LABEL_1, and their order is never guessed"):
        recast.erase(dataset, model=model, on=pairs(CASES[:20], PLANTED))


def test_an_edge_task_needs_a_stated_reduction(built, user):
    with pytest.raises(recast.InputError, match="--reduce span1 or span2"):
        recast.erase(built("sa-ap"), model=user, on=pairs(CASES[:20], PLANTED))


def test_each_control_is_fitted_to_what_its_own_chain_leaves(dataset, user):
    plan = ErasurePlan(dataset, pairs(CASES[:20], PLANTED), {"model": user, "max_records": 200})
    concept = Concept(plan.dataset, scorer_for(plan.checkpoint, plan.items, plan.options), plan.options)
    chains = EraserChains(concept, [0, 1], 0, silent)
    chains.probe_intact(fit_alone=False)
    chains.fit_real()
    after_real = concept.part_vectors(concept.train, 1, {0: chains.real[0]}).mean(0)
    for kind in ("random", "shuffled"):
        chain = chains.control(kind, 0)
        arriving = concept.part_vectors(concept.train, 1, {0: chain[0]}).mean(0)
        assert torch.allclose(chain[1].centre, arriving, atol=1e-4)
        assert not torch.allclose(chain[1].centre, after_real, atol=1e-3)


def simulated_findings(real_damage, shuffled_damage, runs=400, items=500, draws=5):
    """The share of `used` when each eraser spoils a share of the answers, by our rule and by the mean of the draws."""
    rng = np.random.default_rng(0)
    yardstick = Yardstick.plain(np.arange(items))
    ours = by_mean = 0
    for _ in range(runs):
        intact = rng.random((1, items)) < 0.9

        def spoilt(shares, intact=intact):
            return intact & (rng.random((len(shares), items)) >= np.array(shares)[:, None])

        hits = {
            "intact": intact,
            "erased": spoilt([real_damage(rng)]),
            "random": spoilt([0.002] * draws),
            "shuffled": spoilt([shuffled_damage(rng) for _ in range(draws)]),
        }
        hits["control"] = (hits["random"] * 0.5) + (hits["shuffled"] * 0.5)
        ours += judge_use(erased_minus(yardstick, hits))[0] == "used"
        by_mean += all(yardstick.gap(hits["erased"], hits[kind]).high < 0 for kind in ("intact", "random", "shuffled"))
    return ours / runs, by_mean / runs


@pytest.mark.parametrize(
    "damage", [lambda rng: rng.normal(0.15, 0.05), lambda rng: rng.gamma(2, 0.05)], ids=["even", "skewed"]
)
def test_one_more_shuffled_draw_is_seldom_called_used(damage):
    ours, by_mean = simulated_findings(damage, damage)
    assert ours <= 0.05 and by_mean >= 0.08, (ours, by_mean)


def test_a_loss_well_beyond_the_controls_is_called_used():
    assert simulated_findings(lambda rng: 0.3, lambda rng: rng.normal(0.05, 0.02), runs=50)[0] > 0.95


def test_a_rare_label_passes_the_gates(user, tmp_path):
    """Three words in a hundred are cues."""

    def annotate(item):
        words = item.example.texts[0].split()
        marked = {n: ("cue", "listed") for n, word in enumerate(words) if word in ("n1", "n3")}
        return item.record(recast.token_targets(len(words), marked, otherwise="other"), sides=[words])

    rng = np.random.default_rng(0)
    shares = np.array([{"n1": 1.6, "n3": 0.3}.get(word, 1) for word in NOUNS + VERBS])
    rows = [{"text": " ".join(rng.choice(NOUNS + VERBS, 8, p=shares / shares.sum()))} for _ in range(500)]
    schema = recast.TaskSchema(name="rare", kind="vertex", labels=["cue", "other"])
    rare = recast.build(
        recast.Task.of(schema, recast.Annotator(annotate=annotate, reads="text")), rows, tmp_path / "out"
    ).path
    result = recast.erase(rare, model=user, on=pairs(CASES[600:], PLANTED), layers="0", draws=2, save=False).result
    (probes,) = result.remainders
    assert (result.probe_measure, probes.prior.value) == ("balanced accuracy", 50) and probes.before.value > 90
    assert "probe" not in result.reason and "erased" in result.accuracy


def test_an_eraser_that_fails_is_found_out(dataset, user, monkeypatch):
    def useless(vectors, rows, labels):
        return random_directions(vectors, 1, np.random.default_rng(0))

    monkeypatch.setattr("recast.behaviour.layer_erasure.leace", useless)
    result = recast.erase(dataset, model=user, on=pairs(CASES[600:], PLANTED), layers="0", save=False).result
    assert result.verdict == "inconclusive" and "still finds the labels at layer 0" in result.reason


def test_a_failed_gate_ends_the_run_before_the_costly_passes(dataset, user, tmp_path):
    stages = []
    unrelated = {"model": user, "on": pairs(CASES[600:], OTHER), "draws": 2, "layers": "0"}
    erased = recast.erase(dataset, **unrelated, save=False, progress=lambda stage, *_: stages.append(stage))
    assert erased.result.verdict == "inconclusive" and "does not measurably beat" in erased.result.reason
    assert stages == ["Scoring the intact model"] and erased.result.accuracy.keys() == {"intact"}
    assert "failed a gate" in erased._repr_html_()
    anyway = recast.erase(dataset, **unrelated, save=False, despite_gates=True).result
    assert anyway.verdict == "inconclusive" and "erased" in anyway.accuracy


def test_skewed_pairs_are_judged_by_balanced_accuracy(dataset, user):
    rows = pairs(CASES, PLANTED)
    by_label = {label: [row for row in rows if row["label"] == label] for label in NLI_LABELS.values()}
    skewed = by_label["contradiction"][:400] + by_label["entailment"][:25]
    result = recast.erase(dataset, model=user, on=skewed, curve=False, save=False).result
    assert (result.measure, result.majority.value, result.verdict) == ("balanced accuracy", 50, "used")


def test_a_two_label_model_is_compared_with_a_two_label_majority(dataset, tmp_path):
    labels = {0: "not_entailment", 1: "entailment"}
    model = small_bert(tmp_path, NOUNS + VERBS, transformers.BertForSequenceClassification, id2label=labels)
    three = ["entailment", "neutral", "contradiction"]
    rows = [row | {"label": three[n % 3]} for n, row in enumerate(pairs(CASES[:90], PLANTED))]
    result = recast.erase(dataset, model=model, on=rows, save=False).result
    assert result.majority.value == pytest.approx(200 / 3) and "does not measurably beat" in result.reason
    assert recast.behave(rows, model).result.baselines["commonest label"].value == pytest.approx(200 / 3)


def test_a_decoder_whose_config_has_no_padding_is_scored(dataset, tmp_path):
    tokenizer = word_tokenizer(NOUNS + VERBS)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), id2label=NLI_LABELS, pad_token_id=None, **SMALL)
    transformers.LlamaForSequenceClassification(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    options = {"layers": "0", "draws": 2, "max_records": 100, "despite_gates": True}
    assert (
        "erased"
        in recast.erase(dataset, model=tmp_path, on=pairs(CASES[:20], 0), save=False, **options).result.accuracy
    )


@pytest.mark.parametrize(("feature", "verdict"), [(PLANTED, "used"), (OTHER, "no evidence of use")])
def test_a_language_model_is_scored_by_its_probabilities(dataset, tmp_path, feature, verdict):
    # Each half needs 183 items to rule out a loss.
    rows = [row | {"half": number % 2} for number, row in enumerate(sentences(CASES[500:], feature))]
    model = decoder_using(feature, tmp_path)
    result = recast.erase(dataset, model=model, on=rows, layers="0", by="half", save=False).result
    assert (result.method, result.baseline, result.majority.value) == ("probability", "chance", 50)
    assert [result.verdict, *(part.verdict for part in result.slices)] == [verdict] * 3, result.reason


def test_erasure_runs_on_a_gpu(dataset, user):
    options = {"model": user, "on": pairs(CASES[600:700], PLANTED), "draws": 2, "max_records": 200, "save": False}
    with fake_cuda() as mode:
        result = recast.erase(dataset, device="cuda", dtype="bfloat16", **options).result
    assert ("cuda", torch.bfloat16) in mode.layers and result.accuracy["erased"].value < 80


def test_a_result_of_the_release_is_still_shown(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/v1-erasure", tmp_path / "dataset")
    page = recast.report(stored, tmp_path / "r.html").read_text()
    assert "used: erasure costs" in page and (tmp_path / "r-tables/erasure-labels.csv").exists()
