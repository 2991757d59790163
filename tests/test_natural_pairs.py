"""Signatures and alignments in pairs that are not minimal, the controlled designs, and filtering."""

import os
import subprocess
from collections import Counter

import pytest
from helpers import FIXTURES, RECAST, SOURCES, edges, files_of, labelled, read_jsonl, write, write_jsonl

import recast
from recast.annotators.alignment.asking import DEFAULT_ALIGNER, DEFAULT_NLI_MODEL, known_nli
from recast.annotators.models import find_model
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions
from recast.models.nli import NliModel
from recast.models.speed_ups import sped_up
from recast.probes.lookups import Cues, LookupTables
from recast.probes.table import load_table
from recast.recipes.recipe import load_recipe

LOOSE = ("Under a grey sky, the old fisherman sleeps in his boat by the pier.", "A man is running a marathon downtown.")
PURCHASE = "After long talks, the company purchased a small factory in Ohio last spring.", "The firm bought a factory."
ROWS = [
    {"premise": premise, "hypothesis": hypothesis, "label": "contradiction"}
    for premise, hypothesis in (LOOSE, ("A dog is barking.", "No dog is barking."))
]


@pytest.mark.parametrize(
    ("premise", "hypothesis", "first", "second", "kind"),
    [
        (*LOOSE, "sleeps", "running", "general"),
        (
            "She knelt on the floor, studying the map.",
            "She didn't even glance at it.",
            "studying",
            "glance",
            "negation",
        ),
        ("The firm not only sold 40 vans but won a prize.", "The firm sold 12 vans.", "40", "12", "number"),
        (
            "The valley has the widest river that tourists can visit.",
            "Its river is the narrowest anywhere.",
            "widest",
            "narrowest",
            "antonym",
        ),
    ],
)
def test_signatures(premise, hypothesis, first, second, kind):
    record = recast.annotate("contrasig", premise, hypothesis)
    ours, theirs = (labelled(record, f"contra-sig{side}").split() for side in (1, 2))
    assert first in ours and second in theirs and len(ours + theirs) <= 9
    assert record.info["kind"] == kind and 0 < record.info["confidence"] <= 1


@pytest.mark.parametrize(
    ("premise", "hypothesis", "first", "second"),
    [
        (
            "The agency reported a 50% increase in complaints over the decade.",
            "There was a 10% decrease in complaints.",
            {"50", "increase"},
            {"10", "decrease"},
        ),
        (
            "Last year the town saw a 50% increase in visitors.",
            "Last year the town saw a 10% decrease in visitors.",
            {"50", "increase"},
            {"10", "decrease"},
        ),
        (
            "After the long winter, the museum in the old harbour opens its doors every morning.",
            "The museum in the harbour is closed for good.",
            {"opens"},
            {"closed"},
        ),
    ],
)
def test_both_halves_of_a_clash_are_marked_and_no_shared_word(premise, hypothesis, first, second):
    record = recast.annotate("contrasig", premise, hypothesis)
    ours, theirs = (set(labelled(record, f"contra-sig{side}").split()) for side in (1, 2))
    assert first <= ours and second <= theirs
    assert not (ours | theirs) & {"complaints", "town", "visitors", "museum", "harbour"}


def test_a_number_and_its_word_agree():
    record = recast.annotate("contrasig", "2 girls are sitting on a bench.", "Two girls are standing on a bench.")
    assert (labelled(record, "contra-sig1"), labelled(record, "contra-sig2")) == ("sitting", "standing")


def test_the_model_is_named_cached_and_warned_of(tmp_path, monkeypatch):
    path = recast.build("contrasig", ROWS, tmp_path / "a", split="none").path
    assert set(recast.Dataset(path).manifest["annotator"]["models"]) == {DEFAULT_NLI_MODEL}
    assert DEFAULT_NLI_MODEL in (recast.export(path, tmp_path / "hf", to="hf") / "README.md").read_text()
    monkeypatch.setattr("recast.annotators.contrasig.known_nli", None)
    assert files_of(recast.build("contrasig", ROWS, tmp_path / "b", split="none").path) == files_of(path)
    monkeypatch.undo()
    many = [{"premise": f"{PURCHASE[0]} Day {n}.", "hypothesis": f"{PURCHASE[1]} Day {n}."} for n in range(12)]
    built = recast.build("sa-lex", many, tmp_path / "c", design="released", aligner=DEFAULT_ALIGNER)
    assert set(built.manifest["annotator"]["models"]) == {DEFAULT_NLI_MODEL, DEFAULT_ALIGNER}
    result = recast.check(built.path, encoder=DEFAULT_ALIGNER).result
    assert any("helped to make these labels" in warning for warning in result.warnings)


def test_pairs_that_the_rules_settle_load_no_model(tmp_path):
    assert not recast.build("contrasig", ROWS[1:], tmp_path / "a").manifest["annotator"].get("models")


def build_offline(task, rows, tmp_path, *options):
    command = [*RECAST, "build", task, write_jsonl(tmp_path / "a.jsonl", rows), "-o", tmp_path / "out", *options]
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    return subprocess.run(command, env=offline, capture_output=True, text=True)


@pytest.mark.parametrize(("task", "options"), [("contrasig", ()), ("sa-lex", ("--design", "released"))])
def test_offline_a_pair_that_needs_a_model_stops_the_build(task, options, tmp_path):
    done = build_offline(task, ROWS, tmp_path, *options)
    assert done.returncode == 2 and "--nli-model none" in done.stderr and not (tmp_path / "out").exists()


def aligned_in(record):
    return {(first, second) for first, label, second in edges(record) if label == "aligned"}


@pytest.mark.parametrize(("options", "rule"), [({}, "aligner"), ({"nli_model": "none"}, "aligner-without-attention")])
def test_words_that_correspond_are_aligned_in_any_pair(options, rule):
    record = recast.annotate("sa-lex", *PURCHASE, **options)
    assert aligned_in(record) == {("company", "firm"), ("purchased", "bought")}
    assert {target.info["rule"] for target in record.targets if target.label == "aligned"} == {rule}


def test_a_long_edit_is_left_to_the_aligner_and_without_one_stands_as_it_is(tmp_path):
    row = {
        "premise": "Yesterday a tall physician quickly purchased a car.",
        "hypothesis": "Yesterday a doctor bought a car.",
    }
    assert {second for _, second in aligned_in(recast.annotate("sa-lex", *row.values()))} == {"doctor", "bought"}
    record = recast.annotate("sa-lex", *row.values(), aligner="none")
    assert aligned_in(record) == {("tall physician quickly purchased", "doctor bought")}
    assert record.flags == ["long-edit"]


@pytest.mark.parametrize(("old", "new"), [("feeds", "fed"), ("child", "children"), ("cat", "cats")])
def test_another_form_of_a_word_is_no_substitution(old, new):
    premise = "A child feeds the cat in the garden."
    assert recast.annotate("sa-lex", premise, premise.replace(old, new)).reason == "same-word"


def test_the_controlled_design_links_no_two_forms_of_a_word(tmp_path):
    edits = [("horse", "horses"), ("piano", "pianos"), ("apple", "pears"), ("truck", "vans")]
    rows = [{"premise": f"She saw the {old}.", "hypothesis": f"She saw the {new}."} for old, new in edits]
    built = recast.build("sa-lex", rows, tmp_path / "out", split="none")
    assert set().union(*map(aligned_in, recast.Dataset(built.path).records())) == set(edits[2:])


def test_the_aligner_flags_a_link_between_two_forms_of_a_word():
    record = recast.annotate("sa-lex", PURCHASE[0], "The firm is purchasing a factory.")
    assert record.flags == ["inflection"] and not recast.annotate("sa-lex", *PURCHASE).flags


def test_a_word_is_aligned_with_a_whole_phrase():
    premise = "After the storm reached the northern coast, nine sailors lost their lives in the harbour."
    assert ("lost their lives", "died") in aligned_in(recast.annotate("sa-lex", premise, "Nine sailors died."))


def test_attention_is_read_from_the_known_weights_in_any_folder_and_from_no_others(tmp_path):
    nli = NliModel(Checkpoint(DEFAULT_NLI_MODEL), DeviceOptions())
    for part in (nli.model, nli.tokenizer):
        part.save_pretrained(tmp_path)
    assert recast.annotate("sa-lex", *PURCHASE, nli_model=str(tmp_path)) == recast.annotate("sa-lex", *PURCHASE)
    nli.model.classifier.bias += 0.01
    nli.model.save_pretrained(tmp_path)
    for task in ("sa-lex", "contrasig"):
        with pytest.raises(recast.InputError, match="has other weights"):
            recast.annotate(task, *LOOSE, nli_model=str(tmp_path))


def test_a_pair_past_the_nli_models_length_is_aligned_without_attention():
    codes = " ".join(f"xq{n}zv{n}kj" for n in range(150))
    record = recast.annotate("sa-lex", f"{PURCHASE[0]} {codes}", PURCHASE[1])
    assert {target.info["rule"] for target in record.targets if target.label == "aligned"} == {
        "aligner-without-attention"
    }


@pytest.mark.parametrize("task", ["sa-lex", "sa-rk"])
def test_a_controlled_design_defeats_position_and_marks_what_it_made_up(task, tmp_path, caplog):
    recast.build(task, FIXTURES / SOURCES[task], tmp_path / "released", design="released", limit=20)
    assert "--design controlled" in caplog.text
    dataset = recast.Dataset(recast.build(task, FIXTURES / SOURCES[task], tmp_path / "out").path)
    assert recast.validate(dataset).ok and any("made_up" in record.info for record in dataset.records())
    table = load_table(dataset)
    hits = Counter()
    for train, _, test in table.folds(5, 0, "test"):
        for name, probabilities in LookupTables(Cues(table), train).probabilities(test).items():
            hits[name] += (probabilities.argmax(1) == table.label[test]).sum() / len(table.label)
    assert hits["position"] < hits["prior"] + 0.08
    split_of = {record.id: split for split in dataset.files for record in dataset.records(split)}
    assert all(split_of[name] == split_of[name.removesuffix("#twin")] for name in split_of)


def test_a_review_of_the_released_design_waits_while_the_controlled_one_is_built(tmp_path):
    source = FIXTURES / SOURCES["sa-lex"]
    path = recast.build("sa-lex", source, tmp_path / "out", design="released").path
    recast.sample(path, tmp_path / "sample.jsonl", size=20)
    recast.merge_corrections(path, tmp_path / "sample.jsonl")
    assert recast.build("sa-lex", source, path, force=True).counts["reviewed"] == 0
    assert recast.build("sa-lex", source, path, force=True, design="released").counts["reviewed"] == 20


@pytest.mark.parametrize(("version", "design"), [("format_version = 1", "released"), ("", "controlled")])
def test_a_recipe_has_the_design_that_was_the_default_in_its_version(version, design, tmp_path):
    text = f'{version}\n[[datasets]]\nname = "a"\ntask = "sa-rk"\nsources = ["relations.jsonl"]'
    (step,) = load_recipe(write(tmp_path / "recipe.toml", text)).datasets
    assert recast.load_task("sa-rk").options.pick(step.options).design == design


@pytest.mark.parametrize("option", [{"drop_flagged": True}, {"min_confidence": 0.5}])
def test_doubtful_records_can_be_left_out_and_are_counted(copy_of, tmp_path, option):
    path = copy_of("sa-ap")
    rows = read_jsonl(path / "train.jsonl")
    for row in rows[:7]:
        row["info"] |= {"flags": ["odd"], "confidence": 0.2}
    write_jsonl(path / "train.jsonl", rows)
    exported = recast.export(path, tmp_path / "jiant", to="jiant", **option)
    assert len(read_jsonl(exported / "data/train.jsonl")) == len(rows) - 7
    assert sum(recast.check(path, encoder="random", **option).result.left_out.values()) == 7


def test_a_sped_up_model_gives_its_own_answers_and_is_then_as_it_was():
    nli = known_nli(find_model(DEFAULT_NLI_MODEL))
    long = ["The boats came in late . " * 30, "No boat came ."]  # Its distances pass those that are kept apart.
    pairs = nli.encode([[side.split() for side in pair] for pair in (LOOSE, PURCHASE, long)])
    plain = nli.probabilities(pairs)
    with sped_up(nli.model):
        assert nli.probabilities(pairs) == pytest.approx(plain, abs=1e-4)
    assert (nli.probabilities(pairs) == plain).all()
