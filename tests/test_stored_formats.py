"""What version 1 of each format stored must open whole. The files in `stored/` are never rewritten."""

import shutil

import pytest
from helpers import ROOT, codes, labelled, read_jsonl, records

import recast
from recast.dataset.probe_results import CheckResult, StudyResult
from recast.dataset.saved_results import load_results
from recast.evaluation.intervals import Interval
from recast.migrations.results import upgrade_result


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/v1", tmp_path / "v1")


def unstamped(path):
    """The records with their targets, less the note of which decision lies over them."""
    found = records(path)
    for record in found:
        record.info.pop("reviewed", None) or record.info.pop("edited", None)
    return found


def assert_corrected(path):
    found = {record.id: record for record in records(path)}
    assert set(found) == {str(n) for n in range(1, 21)} - {"2"}  # 2 is rejected; the rejection of 4 is undone.
    assert labelled(found["1"], "none") == "dog"
    assert {name for name, record in found.items() if "reviewed" in record.info} == {"3"}
    assert "edited" in found["1"].info  # It was never accepted.


def test_datasets_open_with_their_corrections_and_results(stored):
    marks = stored / "run/datasets/marks"
    assert_corrected(marks)
    assert recast.validate(marks).ok and not codes(marks) & {"correction-unfit", "count-stale"}
    assert [c.verdict for c in load_results(recast.Dataset(marks), "check", CheckResult).values()] == ["shortcut"]
    page = recast.report(marks, stored / "report.html").read_text(encoding="utf-8")
    assert "shortcut" in page and "Information gain" in page
    assert "from a bootstrap" in page and "jackknife over" not in page and "the default preset" in page


def test_path_records_replay(stored):
    assert recast.validate(stored / "gaps").ok
    assert len(records(stored / "gaps")) == len(read_jsonl(stored / "gaps/all.jsonl")) > 0


def test_a_recipe_resumes_over_its_old_run_and_keeps_the_corrections(stored):
    recipe = stored / "recipe.toml"
    recipe.write_text(recipe.read_text().replace('name = "marks"', 'name = "marks"\nseed = 5'))
    result = recast.run(recipe, stored / "run")
    assert "build marks" in result.ran and not result.findings
    assert_corrected(stored / "run/datasets/marks")


@pytest.mark.parametrize("kind", ["hf", "jiant", "jiant-v1"])
def test_exports_import(stored, kind):
    recast.import_dataset(stored / "run/exports/marks" / kind, stored / "again")
    assert unstamped(stored / "again") == unstamped(stored / "run/datasets/marks")


@pytest.mark.parametrize(("kind", "complete_paths"), [("ranker", 100), ("higgins", 75)])
def test_gap_models_score_as_when_they_were_stored(stored, kind, complete_paths):
    scores = recast.evaluate_gap_model(stored / f"run/models/{kind}.json", stored / "trees.mrg")
    assert scores["all overt"]["model"]["complete_path"]["value"] == complete_paths


def test_a_stored_gain_is_never_certain_and_a_stored_slice_of_a_few_groups_has_no_interval():
    nothing, some = ({"value": 0, "low": -reach, "high": reach} for reach in (0, 5))
    check = {"groups": 90, "tested": {"groups": 30}, "judged": {"gain_over_prior": {"words": nothing, "probe": some}}}
    gains = upgrade_result({"format_version": 1, "result": check}, "check")["result"]["judged"]["gain_over_prior"]
    assert [Interval(**gain).text() for gain in gains.values()] == ["0.0 [-11.4, 11.4]", "0.0 [-5.0, 5.0]"]
    behaviour = {"groups": 30, "slices": [{"groups": groups, "accuracy": dict(some)} for groups in (9, 10)]}
    slices = upgrade_result({"format_version": 1, "result": behaviour}, "behave")["result"]["slices"]
    assert [Interval(**part["accuracy"]).ends for part in slices] == [None, (-5, 5)]


def test_a_schema_opens(stored):
    schema = recast.load_schema(stored / "schema.toml")
    assert (schema.kind, schema.labels["before"].inverse, schema.constraints.self_edges) == ("edge", "after", False)


def test_a_generated_dataset_opens_with_its_study_its_probe_and_its_grammar(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/v1-study", tmp_path / "study")
    (study,) = load_results(recast.Dataset(folder / "generated"), "probe", StudyResult).values()
    assert study.results[0].accuracy.value == 25 and "deeper" in {part.split for part in study.splits}
    targets = recast.load_probe(folder / "random-linear.safetensors").predict("No dog barked").targets
    assert [target.label for target in targets] == ["monotone", "none", "antitone"]
    again = recast.generate("monotonicity", tmp_path / "again", sets=8, depth=1, grammar=folder / "grammar.toml")
    assert recast.validate(again.path).ok and recast.validate(folder / "generated").ok
