"""Probing targets that have several labels, other languages, and every layer."""

import itertools

import numpy as np
import pytest
from helpers import records, write
from sklearn.metrics import f1_score

import recast
from recast.probes.answers import Answers, SetAnswers
from recast.probes.defaults import MULTILINGUAL_ENCODER
from recast.probes.trial import expected_layer

LETTERS = "abcd"
SETS = ["".join(some) for size in (1, 2, 3) for some in itertools.combinations(LETTERS, size)]
SCHEMA = recast.TaskSchema(name="letters", kind="vertex", labels=list(LETTERS), constraints={"multi_label": True})


def annotate(item):
    words = item.example.texts[0].split()
    return item.record([recast.Target((1, 2), letter) for letter in words[1]], sides=[words])


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    """A word's labels are its letters, and its vector shows them. The set a+b+d is in the test split alone."""
    pytest.importorskip("gensim")
    folder = tmp_path_factory.mktemp("letters")
    vectors = "".join(f"{word} {' '.join(str(int(letter in word)) for letter in LETTERS)}\n" for word in SETS)
    rows = [
        {"text": f"w{n} {word}", "part": "test" if word == "abd" else ("train", "train", "val", "test")[n % 4]}
        for n in range(40)
        for word in SETS
    ]
    built = recast.build(
        recast.Task.of(SCHEMA, recast.Annotator(annotate=annotate, reads="text")),
        rows,
        folder / "out",
        columns={"split": "part"},
    )
    return built.path, f"glove:{write(folder / 'vectors.txt', vectors)}"


def test_a_probe_answers_each_label_by_itself_and_so_gets_a_set_that_it_never_saw(letters, tmp_path):
    path, encoder = letters
    study = recast.probe(path, encoder, heads="linear", baselines="random", seeds=1, mdl=True, by="label", save=False)
    baseline, result = study.result.results
    assert result.accuracy.value == result.micro_f1.value == 100 > study.result.lookups["words"].value
    assert list(result.labels) == study.result.label_names == list(LETTERS) and baseline.accuracy.value < 80
    assert [part.value for part in study.result.slices] == list(LETTERS) and "micro F1" in study.result.warnings[0]
    assert set(study.predictions().query("label == 'a+b+d' and encoder != 'random'")["predicted"]) == {"a+b+d"}
    saved = recast.load_probe(study.probes[encoder, "linear"].save(tmp_path / "probe.safetensors"))
    assert [target.label for target in saved.predict(["abd"]).targets] == ["a", "b", "d"]
    assert recast.check(path, encoder=encoder, save=False).result.accuracy["probe"].value > 95


def test_the_scores_of_label_sets_are_scikit_learns():
    rng = np.random.default_rng(0)
    answers = SetAnswers(rng.random((1, 200, 5)), rng.random((200, 5)) < 0.4, rng.integers(20, size=200))
    for average, ours in (("micro", answers.micro_f1), ("macro", answers.scores.macro_f1)):
        assert ours.value == pytest.approx(100 * f1_score(answers.gold, answers.predicted[0], average=average))


def test_the_expected_layer_weighs_each_layer_by_what_it_adds():
    def right(count):
        return Answers(np.eye(2)[(np.arange(100) < count).astype(int)][None], np.ones(100, int), np.arange(100) % 20)

    assert expected_layer(dict(enumerate(map(right, (50, 80, 70, 90))))).value == pytest.approx((30 * 1 + 10 * 3) / 40)
    assert expected_layer({0: right(50), 2: right(80)}) is expected_layer({0: right(50), 1: right(40)}) is None


def german_case_treebank():
    """ "die" and these nouns are the same in the nominative and the accusative, and either may come first."""
    nouns = ["Katze", "Frau", "Lehrerin", "Ärztin", "Nachbarin", "Tante"]
    others = ["Hund", "Mann", "Lehrer", "Arzt", "Koch", "Onkel"]
    for noun, other, verb, case in itertools.product(nouns, others, ["sieht"], ["Nom", "Acc"]):
        ambiguous = [("die", "_"), (noun, f"Case={case}")]
        clear = [("den" if case == "Nom" else "der", "_"), (other, "_")]
        for first, second in ((ambiguous, clear), (clear, ambiguous)):
            words = [*first, (verb, "_"), *second]
            yield "".join(f"{n}\t{w}\t{w}\tX\t_\t{f}\t_\t_\t_\t_\n" for n, (w, f) in enumerate(words, 1)) + "\n"


def test_german_case_is_probed_with_a_multilingual_encoder(tmp_path):
    source = write(tmp_path / "de_made-ud-train.conllu", "".join(german_case_treebank()))
    path = recast.build("morph", source, tmp_path / "out", feature="Case").path
    assert len(records(path)) == 144
    checked = recast.check(path, save=False).result
    assert (checked.encoder, checked.verdict) == (MULTILINGUAL_ENCODER, "learnable")
    assert checked.accuracy["probe"].low > 80 > checked.accuracy["words"].high
    study = recast.probe(path, heads="linear", layers="8", seeds=1, control="none", save=False)
    assert [row.encoder for row in study.result.results] == ["random", MULTILINGUAL_ENCODER]
    with pytest.raises(recast.InputError, match="are English"):
        recast.probe(path, baselines="spacy")
