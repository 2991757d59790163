"""What is generated, fine-tuned and erased is that of its stage's version number."""

import numpy as np
import pytest
from helpers import files_of
from planted import CASES, NOUNS, OTHER, PLANTED, VERBS, decoder_using, model_using, pairs, planted_dataset, sentences
from safetensors.torch import load_file
from small_models import small_bert
from staging import check_stage

import recast
from recast.behaviour import BEHAVING, ERASING, FINETUNING
from recast.core.identity import Stage
from recast.probes.answers import Answers
from recast.probes.kept import KEPT_ANSWERS, keep_answers, kept_answers
from recast.probes.table import load_table


@pytest.mark.parametrize("task", ["monotonicity", "whgap"])
def test_generating(task, tmp_path):
    files = files_of(recast.generate(task, tmp_path / "out", sets=16).path)
    lines = {name: content for name, content in files.items() if name.endswith(".jsonl")}
    check_stage(Stage(f"generator-{task}", recast.load_task(task).ability(recast.Generator).version), lines)


def test_finetuning(tmp_path):
    base = small_bert(tmp_path / "base", NOUNS + VERBS, initializer_range=0.1)
    tuned = recast.finetune(base, pairs(CASES[:200], PLANTED), tmp_path / "out", epochs=1, learning_rate=5e-3)
    head = load_file(tmp_path / "out/model.safetensors")["classifier.weight"]
    output = [sorted(tuned.to_json()), tuned.labels, tuned.trained_pairs, tuned.held_out_pairs]
    check_stage(FINETUNING, output, head.flatten().tolist(), tolerance=0.002)


def test_behaving(tmp_path):
    decoder = decoder_using(PLANTED, tmp_path / "decoder")
    on_sentences = recast.behave(sentences(CASES[600:620], OTHER), decoder)
    on_pairs = recast.behave(pairs(CASES[600:620], OTHER), model_using(PLANTED, tmp_path / "classifier"))
    output = [[sorted(one.figures), one.predictions()["right"].tolist()] for one in (on_sentences, on_pairs)]
    check_stage(BEHAVING, output, on_sentences.predictions()["effect"], tolerance=0.1)


def test_erasing(tmp_path):
    model = model_using(PLANTED, tmp_path / "model")
    scored = pairs(CASES[600:700], PLANTED)
    result = recast.erase(planted_dataset(tmp_path / "data"), model=model, on=scored, draws=2, save=False).result
    accuracies = [accuracy.value for accuracy in result.accuracy.values()]
    check_stage(ERASING, [sorted(result.to_json()), result.verdict, result.layers], accuracies, tolerance=2.1)


def test_keeping_answers(tmp_path):
    dataset = recast.Dataset(planted_dataset(tmp_path / "data"))
    table = load_table(dataset, max_records=100)
    tested = table.tested(table.in_split("test"))
    probabilities = np.tile([0.75, 0.25], (2, len(tested["test"]), 1))
    keep_answers(dataset, "id", table, tested, {("e", "h"): {"test": Answers.of(table, tested["test"], probabilities)}})
    kept = kept_answers(dataset, "id")["e", "h"]["test"]
    numbers = [number for measure in kept.measures.values() for number in (*measure.whole, measure.partial[0, 0])]
    check_stage(KEPT_ANSWERS, [kept.ids, kept.spans.tolist(), kept.hits.tolist(), kept.targets], numbers)
