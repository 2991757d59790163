"""An annotator that learns from corrections."""

import itertools
import json
import subprocess

import numpy as np
import pytest
import teaching
from fake_cuda import fake_cuda
from helpers import FIXTURES, RECAST, cli, conllu, read_jsonl, records, write
from staging import check_stage
from teaching import ENCODER, SENTENCES, f1, rows, teach

import recast
from recast.core.identity import Stage
from recast.learning.annotator import Calibration, LearnedAnnotator
from recast.learning.crf import LinearChainCRF
from recast.learning.features import edge_features, word_features
from recast.learning.reading import LEARNING, EvidenceReader
from recast.parsing.from_conllu import sentence_from_conllu

TOKEN_SCHEMA = 'kind = "vertex"\nlabels = ["place", "none"]\nconstraints = { every_token = true, max_width = 1 }'
SCHEMAS = {
    teaching.spans: 'kind = "vertex"\nlabels = ["place"]',
    teaching.nested: 'kind = "vertex"\nlabels = ["place", "thing", "known"]\nconstraints = { multi_label = true }',
    teaching.tokens: TOKEN_SCHEMA,
    teaching.edges: 'kind = "edge"\nlabels.governs.inverse = "governed"\nlabels.governed.inverse = "governs"',
    teaching.wide_edges: 'kind = "edge"\nlabels = ["object"]',
}
RULE = """
import recast

def annotate(item):
    (sentence,) = item.sentences
    marked = {part.index: ("place", "oblique") for word in sentence if %s for part in word.subtree()}
    return item.record(recast.token_targets(len(sentence), marked, otherwise="none"))
"""
ROUGH = 'word.relation in ("obl", "iobj", "nsubj") and len(word.form) % 3'
SEEN, UNSEEN = SENTENCES[:200], SENTENCES[200:]


def build(task, texts, out, **options):
    return recast.build(task, rows(texts), out, split="none", force=True, jobs=1, **options).path


def with_rule(folder, condition=ROUGH):
    write(folder / "places.toml", f'name = "places"\n{TOKEN_SCHEMA}')
    return write(folder / "places.py", RULE % condition)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A dataset of a rough rule with 40 reviews, the model of them, and its report."""
    folder = tmp_path_factory.mktemp("taught")
    data = build(with_rule(folder), SEEN, folder / "data")
    teach(data, teaching.tokens, 40)
    return data, folder / "places.safetensors", recast.learn(data, folder / "places.safetensors", encoder=ENCODER)


@pytest.mark.parametrize("right", SCHEMAS, ids=lambda right: right.__name__)
def test_any_shape_of_task_is_learned_from_labels_alone(tmp_path, right):
    data = build(write(tmp_path / "bare.toml", f'name = "bare"\n{SCHEMAS[right]}'), SEEN, tmp_path / "data")
    teach(data, right, 70)
    learned = recast.learn(data, tmp_path / "bare.safetensors", encoder=ENCODER)
    built = build(learned.path, UNSEEN, tmp_path / "built")
    assert f1(built, right) > 85 and recast.validate(built).ok and learned.rule is None


def test_a_label_of_few_words_is_found_first_and_others_are_placed_against_it(tmp_path):
    def right(words):
        cue = next((n for n, word in enumerate(words) if word in ("to", "who")), len(words))
        labels = ["none"] * cue + ["cue"] + ["scope"] * len(words)
        return [{"span1": [n, n + 1], "label": labels[n]} for n in range(len(words))]

    schema = TOKEN_SCHEMA.replace('"place"', '"cue", "scope"')
    data = build(write(tmp_path / "bare.toml", f'name = "bare"\n{schema}'), SEEN, tmp_path / "data")
    teach(data, right, 30)
    model = recast.learn(data, tmp_path / "bare.safetensors", encoder=ENCODER).path
    assert LearnedAnnotator.load(model).finder.tagging.trigger == "cue"
    assert f1(build(model, UNSEEN, tmp_path / "built"), right) > 95


def test_records_that_wait_are_never_exported_as_if_they_had_no_targets(tmp_path, caplog):
    data = build(write(tmp_path / "bare.toml", f'name = "bare"\n{TOKEN_SCHEMA}'), SEEN, tmp_path / "data")
    assert recast.validate(data).ok and not records(data)
    with pytest.raises(recast.DataError, match="waits for a reviewer"):
        recast.export(data, tmp_path / "hf", to="hf")
    teach(data, teaching.tokens, 5)
    for _ in range(2):
        assert len(read_jsonl(recast.export(data, tmp_path / "out", to="jiant-v1", force=True) / "data/all.json")) == 5
        assert "waiting 195" in caplog.text and recast.score(data).accuracy is None
        caplog.clear()
        build(tmp_path / "bare.toml", SEEN, data)
    with pytest.raises(recast.DataError, match="needs 10 records"):
        recast.learn(data, tmp_path / "bare.safetensors", encoder=ENCODER)


def test_it_improves_on_its_rule_and_says_so(taught, tmp_path):
    data, model, learned = taught
    by_rule, by_model = (
        f1(build(task, UNSEEN, tmp_path / "out"), teaching.tokens) for task in (data.parent / "places.py", model)
    )
    assert by_rule < 70 and by_model > 90 and not learned.keeps_rule
    assert (
        learned.gain.low > 0
        and abs(learned.model.f1.value - by_model) < 10
        and abs(learned.rule.f1.value - by_rule) < 15
    )
    assert [point.records for point in learned.curve] == [8, 16, 32]
    assert recast.origin_shares(recast.Dataset(tmp_path / "out")).counts.keys() == {"model"}


def test_the_same_decisions_give_the_same_file_in_another_process(taught, tmp_path, empty_cache):
    data, _, _ = taught
    build(data.parent / "places.py", SEEN[:1], tmp_path / "noted")
    command = [*RECAST, "learn", data, "--encoder", ENCODER, "-o", tmp_path / "again.safetensors", "--json"]
    assert json.loads(subprocess.check_output(command))["records"] == 40
    assert (tmp_path / "again.safetensors").read_bytes() == taught[1].read_bytes()
    assert b"butcher" not in taught[1].read_bytes()


def test_it_keeps_the_answers_of_a_rule_that_it_cannot_beat(tmp_path):
    rule = with_rule(tmp_path, 'word.lower in ("at", "near") and not word.children')
    data = build(rule, SEEN, tmp_path / "data")
    as_ruled = {record.text: record.to_json()["targets"] for record in records(data)}
    teach(data, lambda words: as_ruled[" ".join(words)], 40)
    output = cli("learn", data, "-o", tmp_path / "m.safetensors", "--encoder", ENCODER).stdout
    assert "no better than the rule, so it keeps the rule's answers" in output
    ours, rules = (
        records(build(task, UNSEEN, tmp_path / name)) for task, name in ((tmp_path / "m.safetensors", "a"), (rule, "b"))
    )
    assert [[t.label for t in record.targets] for record in ours] == [
        [t.label for t in record.targets] for record in rules
    ]


def test_records_that_it_learned_from_never_count_towards_its_accuracy(taught, tmp_path):
    data, model, _ = taught
    again = build(model, SEEN, tmp_path / "again")
    recast.merge_corrections(again, data / "corrections.jsonl")
    assert recast.score(again).accuracy is None
    assert "learned from" in (recast.export(again, tmp_path / "hf", to="hf") / "README.md").read_text()
    teach(again, teaching.tokens, 15)
    assert (recast.score(again).sample.sample, recast.score(again).sample.skipped) == (15, 0)
    # A model of its own output still builds on the first rule.
    second = recast.learn(again, tmp_path / "second.safetensors", encoder=ENCODER)
    assert second.records == 55 and second.rule.f1.value < 75
    assert LearnedAnnotator.load(second.path).about.rule == LearnedAnnotator.load(model).about.rule


def test_a_least_confidence_buys_accuracy(tmp_path):
    def by_length(words):  # Hard to learn, so that there are errors to avoid.
        return [{"span1": [n, n + 1], "label": "place"} for n, word in enumerate(words) if len(word) == 7]

    def flawless(path):
        return np.mean(
            [{t.span1[0] for t in r.targets} == {t["span1"][0] for t in by_length(r.tokens)} for r in records(path)]
        )

    data = build(write(tmp_path / "bare.toml", f'name = "bare"\n{SCHEMAS[teaching.spans]}'), SEEN, tmp_path / "data")
    teach(data, by_length, 80)
    model = recast.learn(data, tmp_path / "m.safetensors", encoder=ENCODER).path
    everything = build(model, UNSEEN, tmp_path / "all")
    confidences = [record.info["confidence"] for record in records(everything)]
    surest = build(model, UNSEEN, tmp_path / "surest", min_confidence=float(np.median(confidences)))
    assert flawless(surest) > flawless(everything) + 0.03 and abs(np.mean(confidences) - flawless(everything)) < 0.15


def test_calibration_recovers_how_often_a_probability_comes_true():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.05, 0.95, 5000)
    overconfident = truth**3 / (truth**3 + (1 - truth) ** 3)
    calibration = Calibration.fit(overconfident.tolist(), (rng.random(5000) < truth).tolist())
    assert calibration(0.8**3 / (0.8**3 + 0.2**3)) == pytest.approx(0.8, abs=0.03)


def test_a_changed_rule_is_refused_unless_it_is_named(tmp_path, caplog):
    # Not the other tests' rule: their models would then be led to this file, which is about to change.
    data = build(with_rule(tmp_path, 'word.relation == "nsubj"'), SEEN, tmp_path / "data")
    teach(data, teaching.tokens, 12)
    model = recast.learn(data, tmp_path / "m.safetensors", encoder=ENCODER).path
    rule = with_rule(tmp_path, 'word.relation == "obl"')
    done = subprocess.run([*RECAST, "annotate", model, "A dog sat."], capture_output=True, text=True)
    assert done.returncode == 2 and "earlier version of places.py" in done.stderr
    assert (
        recast.annotate(recast.load_task(model, rule=rule), "A dog sat.").targets and "another version" in caplog.text
    )


def test_a_built_in_task_keeps_its_schema_and_its_details_and_its_encoder_is_warned_of(tmp_path):
    data = build("srl", SEEN[:60], tmp_path / "data", roles="rules")
    as_ruled = {record.text: record.to_json()["targets"] for record in records(data)}
    teach(
        data, lambda words: [t | {"label": t["label"].replace("ARG1", "ARG3")} for t in as_ruled[" ".join(words)]], 20
    )
    model = recast.learn(data, tmp_path / "roles.safetensors").path
    built = recast.build(model, rows(UNSEEN[:80]), tmp_path / "built", jobs=1)
    assert built.counts["labels"]["ARG3"] > 5 * built.counts["labels"].get("ARG1", 0)
    assert built.manifest["options"]["roles"] == "rules"
    warnings = recast.probe(
        built.path, "intfloat/e5-small-v2", heads="linear", seeds=1, baselines="none"
    ).result.warnings
    assert any("helped to make these labels" in warning for warning in warnings)


def test_it_refuses_to_run_without_a_file_that_its_rule_had(tmp_path):
    entry = '{ kind = "determiner", words = ["scant"], restrictor = "down", scope = "down" }'
    operators = write(tmp_path / "scant.toml", f"operators = [{entry}]")
    data = build("monotonicity", SEEN[:30], tmp_path / "data", operators=operators)
    recast.merge_corrections(data, recast.sample(data, tmp_path / "sample.jsonl", size=20).path)
    model = recast.learn(data, tmp_path / "marks.safetensors", encoder="spacy").path
    assert recast.annotate(model, "Dogs bark.", operators=operators).targets
    with pytest.raises(recast.InputError, match=r"--operators scant\.toml"):
        recast.annotate(model, "Dogs bark.")


def test_a_pair_keeps_its_sides_and_the_labels_that_require_each_other(tmp_path):
    source, options = FIXTURES / "contradictions.tsv", {"nli_model": "none", "split": "none", "jobs": 1, "limit": 80}
    data = recast.build("contrasig", source, tmp_path / "data", **options).path
    as_ruled = {record.text: record.to_json()["targets"] for record in records(data)}

    def last_words_only(words):
        last = {target["label"]: target for target in as_ruled[" ".join(words)]}
        return [one if one is last[one["label"]] else one | {"label": "none"} for one in as_ruled[" ".join(words)]]

    teach(data, last_words_only, 25)
    learned = recast.learn(data, tmp_path / "m.safetensors", encoder=ENCODER)
    built = recast.build(learned.path, source, tmp_path / "built", **options)
    assert (
        not learned.keeps_rule and recast.validate(built.path).ok and "invalid-record" not in built.counts["rejections"]
    )


def test_the_useful_queue_offers_no_near_copies_and_carries_proposals(tmp_path):
    texts = [f"{text} {word}" for text in SEEN[:40] for word in ("", "Yes")]
    data = build(write(tmp_path / "bare.toml", f'name = "bare"\n{SCHEMAS[teaching.spans]}'), texts, tmp_path / "data")
    offered = teach(data, teaching.spans, 20, "useful", encoder=ENCODER)
    proposed = recast.sample(data, tmp_path / "b.jsonl", size=10, queue="useful", encoder=ENCODER).records
    sentences = [text.removesuffix(" Yes") for text in (*(row["text"] for row in offered), *(r.text for r in proposed))]
    assert len(set(sentences)) == 30 and recast.score(data).sample is None
    assert {target.info["rule"] for record in proposed for target in record.targets} == {"learned-from-reviews"}


def test_chains_agree_with_counting_every_sequence():
    rng = np.random.default_rng(0)
    lengths, scores, transitions = [2, 4, 1, 3], rng.normal(size=(10, 3)), rng.normal(size=(3, 3))
    crf = LinearChainCRF(lengths)
    normaliser, probabilities, counts = crf.probabilities(scores, transitions)
    expected, expected_counts, best, total = np.zeros((10, 3)), np.zeros((3, 3)), [], 0.0
    for start, length in zip(crf.starts, lengths):
        paths, words = np.array(list(itertools.product(range(3), repeat=length))), np.arange(start, start + length)
        mass = np.exp(scores[words, paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1))
        for path, share in zip(paths, mass / mass.sum()):
            expected[words, path] += share
            np.add.at(expected_counts, (path[:-1], path[1:]), share)
        best, total = [*best, *paths[mass.argmax()]], total + np.log(mass.sum())
    assert (
        np.allclose(probabilities, expected)
        and np.allclose(counts, expected_counts)
        and normaliser == pytest.approx(total)
    )
    assert crf.best(scores, transitions).tolist() == best


def test_the_features_are_those_of_their_version():
    """A stored model is only weights for hashes, so a changed feature needs a new version of its format too."""
    tree = sentence_from_conllu(
        conllu("No DET DT 2 det", "dog NOUN NN 3 nsubj", "sleeps VERB VBZ 0 root", ". PUNCT . 3 punct")
    )
    targets = [recast.Target((0, 1), "cue", (2, 3), {"rule": "listed", "confidence": 0.5})]
    record = recast.Record("1", "No dog sleeps . No dog sleeps .", targets, {"boundary": 4})
    (evidence,) = EvidenceReader("random", ("none",), has_rule=True).read([record], parsed=[[tree]])
    hashes = word_features(evidence, (0,)).hashes, edge_features(evidence, (0, 1), [(2, 3), (4, 6)]).hashes
    for stage in (LEARNING, Stage("learned-features", LearnedAnnotator.format_version)):
        check_stage(stage, [part.tolist() for part in hashes])


def test_it_learns_and_labels_on_a_device(taught, tmp_path):
    on_gpu = {"device": "cuda", "dtype": "float32"}
    with fake_cuda() as learning:
        learned = recast.learn(taught[0], tmp_path / "gpu.safetensors", **on_gpu)
    with fake_cuda() as labelling:
        built = build(learned.path, UNSEEN[:30], tmp_path / "built", cache=False, **on_gpu)
    assert {device for device, _ in learning.layers} == {device for device, _ in labelling.layers} == {"cuda"}
    assert f1(built, teaching.tokens) > 85
