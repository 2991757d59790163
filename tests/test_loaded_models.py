"""Models that the user has in memory, and the tensors and positions with which users go on by themselves."""

import copy
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from helpers import ROOT, files_of, write, write_jsonl
from planted import CASES, OTHER, PLANTED, decoder_using, model_using, pairs, planted_dataset, sentences
from test_docs import blocks

import recast

QUICK = {"heads": "linear", "baselines": "none", "control": "none", "seeds": 1, "save": False}
ERASING = {"max_records": 200, "draws": 2, "curve": False, "despite_gates": True, "save": False}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    makers = {"classifier": model_using, "decoder": decoder_using}
    return {kind: make(PLANTED, tmp_path_factory.mktemp(kind)) for kind, make in makers.items()}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return planted_dataset(tmp_path_factory.mktemp("data") / "out")


def loaded(folder, kind="AutoModelForCausalLM", **naming):
    model = getattr(transformers, kind).from_pretrained(folder)
    return recast.LoadedModel(model, transformers.AutoTokenizer.from_pretrained(folder), **naming)


def state_of(own):
    modules = [
        (m.training, list(m._forward_hooks), list(m._forward_pre_hooks), set(vars(m))) for m in own.model.modules()
    ]
    weights = [(w.tolist(), w.requires_grad, w.dtype, w.device) for w in own.model.parameters()]
    return modules, weights, own.model.config.to_dict(), own.tokenizer.backend_tokenizer.to_str()


def test_a_loaded_model_gives_its_folders_results_and_is_left_as_found(folders, dataset, empty_cache):
    folder = folders["classifier"]
    own = loaded(folder, "AutoModelForSequenceClassification")
    own.model.train().bert.embeddings.eval()  # Its attention has dropout, which would change every figure.
    own.model.classifier.register_forward_hook(lambda *_: None)
    own.tokenizer("n1 v1", truncation=True, max_length=3, padding="max_length")
    before = state_of(own)
    items = pairs(CASES[600:660], PLANTED)

    def results(model):
        vectors = recast.features(dataset, model, layers="all").vectors
        probed = recast.probe(dataset, model, max_records=100, **QUICK).predictions()["probability"]
        behaved = recast.behave(items, model).predictions()["probability"]
        return [*vectors.values(), probed, behaved]

    ours = results(own)
    assert state_of(own) == before and not list(empty_cache.glob("features/*"))
    assert all(np.array_equal(*both) for both in zip(ours, results(folder), strict=True))
    assert len(own.model(torch.tensor([[1, 5, 2]]), output_hidden_states=True).hidden_states) == 3


def test_it_is_left_as_found_after_an_error(folders, dataset):
    own = loaded(folders["decoder"])
    own.model.train().transformer.h[1].register_forward_hook(lambda *_: 1 / 0)
    before = state_of(own)
    with pytest.raises(ZeroDivisionError):
        recast.features(dataset, own)
    assert state_of(own) == before


def test_a_patch_is_seen_at_once_and_nothing_passes_for_the_folders_model(folders, dataset, empty_cache):
    own = loaded(folders["decoder"])
    intact = recast.features(dataset, own).vectors[2]
    with own.model.transformer.ln_f.register_forward_hook(lambda _module, _inputs, output: 2 * output):
        assert np.allclose(recast.features(dataset, own).vectors[2], 2 * intact, atol=1e-3)
    assert np.array_equal(recast.features(dataset, folders["decoder"]).vectors[2], intact)
    cached = files_of(empty_cache / "features")

    blind = recast.LoadedModel(copy.deepcopy(own.model), own.tokenizer, name="blind")
    blind.model.transformer.wte.weight.data.zero_()
    result = recast.behave(sentences(CASES[600:660], PLANTED), [own, blind]).result
    assert [one.model for one in result.results] == ["GPT2LMHeadModel (in memory)", "blind (in memory)"]
    assert result.results[0].accuracy.value > 95 and result.results[1].accuracy.value < 70
    assert files_of(empty_cache / "features") == cached


@pytest.mark.filterwarnings("ignore")
def test_a_quantised_model_and_one_in_half_precision(folders):
    own = loaded(folders["classifier"], "AutoModelForSequenceClassification")
    models = {"int8": torch.ao.quantization.quantize_dynamic(own.model), "half": own.model.bfloat16()}
    given = [recast.LoadedModel(model, own.tokenizer, name) for name, model in models.items()]
    assert all(one.accuracy.value > 95 for one in recast.behave(pairs(CASES[600:640], PLANTED), given).result.results)
    assert own.model.dtype == torch.bfloat16


def test_refusals(folders, dataset):
    own = loaded(folders["decoder"])
    items = sentences(CASES[:5], PLANTED)
    for call, message in [
        (lambda: recast.probe(dataset, own.model), r"recast.LoadedModel\(model, tokenizer\).*not a GPT2LMHeadModel"),
        (lambda: recast.LoadedModel(own.tokenizer, own.model), "takes a model of transformers"),
        (lambda: recast.LoadedModel(own.model, "gpt2"), "takes a tokenizer"),
        (lambda: recast.behave(items, loaded(folders["decoder"], "AutoModel")), "lacks the head"),
        (lambda: recast.behave(items, [own, own]), "two models are called"),
        (lambda: recast.behave(items, own, dtype="bfloat16"), "is never moved"),
    ]:
        with pytest.raises(recast.InputError, match=message):
            call()


def edge_dataset(folder):
    """Each record has an edge from its first two words to its last two, with the planted feature as its label."""

    def annotate(item):
        sides = [text.split() for text in item.example.texts]
        return item.record([recast.Target((0, 2), item.example.label, (2, 4))], sides=sides)

    schema = recast.TaskSchema(name="edges", kind="edge", labels=["entailment", "contradiction"])
    task = recast.Task.of(schema, recast.Annotator(annotate=annotate, reads="text"))
    rows = [row | {"hypothesis": " ".join(row["premise"].split()[::-1])} for row in pairs(CASES[:300], OTHER)]
    return recast.build(task, rows, folder).path


@pytest.mark.parametrize(
    ("kind", "layer", "pooling"), [("edge", 1, "attention"), ("edge", 2, "mean"), ("vertex", 2, "mean")]
)
def test_a_probes_directions_give_its_predictions_on_raw_hidden_states(
    folders, dataset, tmp_path, kind, layer, pooling
):
    own = loaded(folders["decoder"])
    data = edge_dataset(tmp_path / "edges") if kind == "edge" else dataset
    study = recast.probe(data, own, layers=[layer], pooling=pooling, max_records=300, **QUICK)
    (probe,) = study.probes.values()
    found = probe.directions()
    assert bool(found.attention.any()) == (pooling == "attention")
    for row in study.predictions().itertuples():
        with torch.no_grad():
            output = own.model(own.tokenizer(row.text, return_tensors="pt").input_ids, output_hidden_states=True)
        states = output.hidden_states[found.layer][0, 1:]  # After [CLS], each word is one subword.
        logits = found.bias
        for span, weight, attention in zip([row.span1, row.span2], found.weight, found.attention):
            subwords = states[slice(*span)]
            logits = logits + weight @ ((subwords @ attention).softmax(0) @ subwords)
        assert found.labels[logits.argmax()] == row.predicted
        assert float(logits.softmax(0).max()) == pytest.approx(row.probability, abs=2e-3)

    spans = [(row.span1, row.span2) if kind == "edge" else row.span1]
    with pytest.raises(recast.InputError, match="give that to load_probe"):
        recast.load_probe(probe.save(tmp_path / "probe.safetensors")).predict(row.text.split(), spans=spans)
    for again in (probe, recast.load_probe(tmp_path / "probe.safetensors", encoder=own)):
        assert again.predict(row.text.split(), spans=spans).targets[0].label == row.predicted


def erased_logits(model, blocks, erasers, row):
    """One input through the model, with plain hooks and the erasers' bare tensors."""

    def erase(eraser):
        def hook(_block, arguments):
            states = arguments[0].clone()
            words = states[0, row.positions]
            states[0, row.positions] = words - (words - eraser.centre) @ eraser.right.T @ eraser.left.T
            return states, *arguments[1:]

        return hook

    handles = [blocks[layer].register_forward_pre_hook(erase(eraser)) for layer, eraser in erasers.items()]
    with torch.no_grad():
        logits = model(**{name: torch.tensor([values]) for name, values in row.inputs.items()}).logits[0]
    for handle in handles:
        handle.remove()
    return logits


def test_erasers_on_a_classifiers_raw_states_give_our_score(folders, dataset):
    own = loaded(folders["classifier"], "AutoModelForSequenceClassification")
    items = pairs(CASES[600:700], PLANTED)
    erased = recast.erase(dataset, model=own, on=items, **ERASING)
    rows = list(erased.positions().itertuples())
    assert (rows[0].regions, rows[0].positions, rows[0].changed) == ([[1, 2], [4, 5]], [1, 2, 4, 5], [1, 4])
    answers = [erased_logits(own.model, own.model.bert.encoder.layer, erased.erasers, row).argmax() for row in rows]
    right = [
        own.model.config.id2label[int(answer)] == item["label"] for answer, item in zip(answers, items, strict=True)
    ]
    accuracy = erased.result.accuracy
    by_label = [
        np.mean([hit for hit, item in zip(right, items) if item["label"] == label]) for label in erased.result.labels
    ]
    assert [100 * share for share in by_label] == pytest.approx(
        [one.erased.value for one in erased.result.labels.values()], abs=0.01
    )
    assert accuracy["erased"].value < 80 < accuracy["intact"].value


def test_the_manuals_nnsight_script_gives_our_score(folders, dataset, tmp_path):
    """In a process of its own, because importing nnsight adds a method to every object."""
    (script,) = [
        write(tmp_path / name, code) for _, name, code in blocks(ROOT / "docs/reference/python-api.md") if name
    ]
    items = write_jsonl(tmp_path / "pairs.jsonl", sentences(CASES[600:660], PLANTED))
    command = [sys.executable, script, folders["decoder"], dataset, items]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    intact, ours, theirs = map(float, re.findall(r"([\d.]+)%", done.stdout))
    assert ours == theirs < intact - 10


def test_positions_follow_subwords_and_prompts():
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1)
    own = recast.LoadedModel(transformers.GPT2LMHeadModel(config), tokenizer)

    def changed(items):
        rows = recast.behave(items, own).positions().itertuples()
        return [tokenizer.decode([row.inputs["input_ids"][place] for place in row.changed]) for row in rows]

    minimal = {"sentence_good": "The aardvarks bark loudly.", "sentence_bad": "The dog bark loudly."}
    assert changed([minimal]) == [" aardvarks", " dog"]
    pair = {"premise": "No aardvark ran", "hypothesis": "No old dog ran", "label": "neutral"}
    assert changed([pair]) == [" aardvark old dog"] * 3
