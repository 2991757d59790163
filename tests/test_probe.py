import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import cli, read_jsonl, write_jsonl

import recast
from recast.evaluation.scores import mean_of
from recast.models.encoder import DEFAULT_ENCODER
from recast.probes.breakdown import differences
from recast.probes.table import load_table
from recast.probes.trial import code_blocks

QUICK = {"baselines": (), "control": "none", "seeds": 1}
UNTRAINED = f"untrained:{DEFAULT_ENCODER}"


@pytest.fixture(scope="module")
def study(built):
    options = {"heads": "mlp", "layers": "0,4", "baselines": "random", "control": "target", "mdl": True, "seeds": 2}
    return recast.probe(built("contrasig"), [UNTRAINED, DEFAULT_ENCODER], save=False, **options)


def test_a_trained_encoder_beats_its_baseline_by_every_measure(study):
    baseline, _, trained = study.figures["results"]
    assert trained["accuracy"]["low"] > baseline["accuracy"]["high"]
    assert trained["gain_bits"]["value"] == pytest.approx(
        baseline["cross_entropy_bits"] - trained["cross_entropy_bits"]
    )
    assert 0 < trained["gain_share"] < 100 and trained["mdl_kilobits"] < baseline["mdl_kilobits"]
    assert trained["layer"] == 4 and len(trained["accuracy_by_seed"]) == 2
    assert study.figures["differences"][0]["second_minus_first"]["low"] > 0


def test_the_target_control_reaches_only_the_prior(study):
    trained = study.figures["results"][-1]
    assert trained["control_accuracy"]["value"] == pytest.approx(study.figures["lookups"]["prior"]["value"], abs=6)


def test_the_type_control_is_really_trained_and_memorises_words(built):
    (row,) = recast.probe(built("contrasig"), heads="mlp", layers="0", baselines=(), seeds=1, save=False).figures[
        "results"
    ]
    assert row["control_accuracy"]["value"] > 97 and row["selectivity"]["value"] < 0


def test_results_come_as_a_frame(study):
    frame = study.to_frame()
    assert list(frame["encoder"]) == ["random", UNTRAINED, DEFAULT_ENCODER]
    assert {"accuracy", "accuracy_low", "macro_f1", "selectivity", "mdl_kilobits"} <= set(frame.columns)


def test_only_heads_that_compare_spans_solve_a_matching_task(copy_of):
    output = cli(
        "probe",
        copy_of("sa-ap"),
        "--head",
        "linear",
        "--head",
        "bilinear",
        "--pooling",
        "mean",
        "--layers",
        "0",
        "--baseline",
        "none",
        "--control",
        "none",
        "--seeds",
        1,
        "--json",
    )
    linear, bilinear = (row["accuracy"]["value"] for row in json.loads(output.stdout)["results"])
    assert linear < 70 < 90 < bilinear


def test_test_labels_change_no_choice_and_a_second_run_encodes_nothing(copy_of, tmp_path):
    path = copy_of("sa-ap")
    flipped = shutil.copytree(path, tmp_path / "flipped")
    rows = read_jsonl(flipped / "test.jsonl")
    for target in (target for row in rows for target in row["targets"]):
        target["label"] = {"aligned": "unaligned", "unaligned": "aligned"}[target["label"]]
    write_jsonl(flipped / "test.jsonl", rows)
    first, second = (
        recast.probe(p, heads="mlp", layers=[0, 6], **QUICK).figures["results"][0] for p in (path, flipped)
    )
    assert first["layer_curve"] == second["layer_curve"] and second["encoded_texts"] == 0
    assert first["accuracy"]["value"] + second["accuracy"]["value"] == pytest.approx(100)


def test_a_decoder_and_a_small_test_part_are_warned_of(copy_of):
    output = cli(
        "probe",
        copy_of("sa-ap"),
        "--encoder",
        "distilbert/distilgpt2",
        "--max-records",
        60,
        "--preset",
        "paper",
        "--head",
        "linear",
        "--seeds",
        1,
        "--baseline",
        "none",
    )
    assert "--twice" in " ".join(output.stdout.split()) and "too few" in " ".join(output.stdout.split())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"heads": "bilinear"}, "vertex"), ({"layers": "13"}, "from 0 to 6"), ({"device": "tpu"}, "--device cpu")],
)
def test_bad_options(built, options, message):
    with pytest.raises(recast.InputError, match=message):
        recast.probe(built("contrasig"), **options)


@pytest.mark.parametrize("key", ["distance", "shared", "flag"])
def test_a_kept_column_wins_over_a_computed_key_of_its_name(tmp_path, key):
    def annotate(item):
        return item.record([recast.Target((0, 1), "x", (2, 3))], sides=[item.example.texts[0].split()])

    task = recast.Task.of(
        recast.TaskSchema(name="ends", kind="edge", labels=["x"]), recast.Annotator(annotate=annotate, reads="text")
    )
    rows = [{"text": f"row number {n}", key: value} for n, value in enumerate(["near", "far", "far", ""])]
    dataset = recast.Dataset(recast.build(task, rows, tmp_path / "out", keep=key, split="none").path)
    slices = load_table(dataset, by=[key, "recast.distance"]).slices
    assert {value: list(targets) for value, targets in slices[key].items()} == {
        "near": [0],
        "far": [1, 2],
        "(none)": [3],
    }
    assert list(slices["recast.distance"]) == ["2"]


def test_holms_correction_is_for_all_measures_and_splits_together():
    rng, groups = np.random.default_rng(0), np.arange(40)

    def system(mean):
        names = ("accuracy", "macro_f1", "cross_entropy_bits")
        return SimpleNamespace(measures={name: mean_of(rng.normal(mean, 1, 40), groups) for name in names})

    systems = {(name, "mlp"): {"test": system(mean), "extra": system(mean)} for name, mean in (("a", 0), ("b", 0.6))}
    found = differences(systems, ["test", "extra"], [("a", "b")], ["mlp"])
    raw = [
        (systems["b", "mlp"][row.split].measures[name] - systems["a", "mlp"][row.split].measures[name]).estimate().p
        for row in found
        for name in row.measures
    ]
    contrasts = [contrast for row in found for contrast in row.measures.values()]
    assert min(contrast.p for contrast in contrasts) == pytest.approx(6 * min(raw))
    assert {contrast.tests for contrast in contrasts} == {6}


def test_the_online_code_can_take_the_blocks_of_voita_and_titov():
    ends = np.cumsum(list(map(len, code_blocks(np.arange(2000), 0, "voita-titov"))))
    assert ends.tolist() == [2, 4, 8, 16, 32, 64, 125, 250, 500, 1000, 2000]


@pytest.mark.parametrize("held", [["test"], ["val"], ["val", "test"]])
def test_a_test_record_that_was_trained_on_is_scored_apart(tmp_path, held):
    def rows(numbers):
        return [{"tokens": [f"w{n}", "ran"], "ner_tags": [("B-PER", "B-LOC")[n % 2], "O"]} for n in numbers]

    sources = {"train": rows(range(60)), "val": rows(range(100, 110))} if len(held) > 1 else {"train": rows(range(60))}
    sources[held[-1]] = rows(range(48, 80))
    built = recast.build("ner", sources, tmp_path / "names", split="source")
    study = recast.probe(built.path, "random", heads="linear", **QUICK)
    assert [(part.split, part.records) for part in study.result.splits] == [("test", 20), ("test (shared)", 12)]
    assert study.result.lookups["words"].value == 50 and "12 test record(s) share text" in study.result.warnings[0]
    assert "test (shared)" in recast.report(built.path, tmp_path / "report.html").read_text()
