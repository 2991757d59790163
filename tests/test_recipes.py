import json
import shutil
import subprocess
import sys

import pytest
from helpers import FIXTURES, ROOT, SOURCES, cli, files_of, read_jsonl, records, write, write_jsonl

import recast
from recast.recipes.recipe import load_recipe

RECIPE = """
exports = ["hf", "jiant"]
probe = { heads = ["linear"], baselines = [], seeds = 1, control = "none" }
datasets = [{ name = "pronouns", task = "sa-ap", sources = ["pronouns.csv"], limit = 300, get = "the fixtures" }]
gap_models = [{ name = "ours", train = ["trees/train"], test = ["trees/test"] }]
"""


def test_a_run_resumes_skips_what_is_done_and_follows_changes(tmp_path):
    data, recipe, out = (
        shutil.copytree(FIXTURES, tmp_path / "data"),
        write(tmp_path / "r.toml", RECIPE),
        tmp_path / "out",
    )

    def interrupt(stage, done, total):
        if stage == "probe pronouns":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recast.run(recipe, out, data=data, progress=interrupt)
    assert recast.run(recipe, out, data=data).ran == [
        "probe pronouns",
        "export pronouns hf",
        "export pronouns jiant",
        "gaps ours",
    ]
    output = cli("run", recipe, "--data", data, "-o", out).stdout
    assert "learnable" in output and output.endswith(f"0 step(s) run. Report: {out / 'report.html'}\n")
    (data / "trees/test/test01.mrg").unlink()
    assert recast.run(recipe, out, data=data).ran == ["gaps ours"]
    edited = out / "datasets/pronouns/val.jsonl"
    write(edited, edited.read_text().partition("\n")[2])
    with pytest.raises(recast.InputError, match="was edited"):
        recast.run(write(recipe, RECIPE.replace("300", "200")), out, data=data)


def test_a_missing_corpus_is_named_with_where_to_get_it(tmp_path):
    result = cli("run", write(tmp_path / "r.toml", RECIPE), "-o", tmp_path / "out", exit_code=2)
    assert "pronouns.csv (get it from the fixtures)" in result.stderr


def test_the_first_recipe_gives_a_checked_dataset_and_its_report(tmp_path):
    assert "learnable: sa-ap" in cli("run", ROOT / "recipes/first.toml", "-o", tmp_path / "out").output
    assert "May be used for probing" in (tmp_path / "out/report.html").read_text()


def test_the_demo_covers_the_papers_tasks_and_the_loop():
    steps = load_recipe(ROOT / "recipes/demo.toml").datasets
    assert {step.task: step.sources[0] for step in steps if not step.generate}.items() >= SOURCES.items()
    assert any(step.generate for step in steps)
    assert any(step.learn is not None for step in steps)


@pytest.mark.parametrize("name", ["chen-gao", "higgins", "use"])
def test_the_papers_recipes_find_their_corpora(corpora, name):
    recipe = load_recipe(ROOT / f"recipes/{name}.toml")
    assert recipe.datasets and all((corpora / source).exists() for step in recipe.datasets for source in step.sources)


def test_the_fixtures_are_what_their_generator_writes(tmp_path):
    subprocess.run([sys.executable, FIXTURES / "make", tmp_path], check=True)
    written = files_of(tmp_path)
    assert written and written.items() <= files_of(FIXTURES).items()


LOOP = """
check_encoder = "random"
[[datasets]]
name = "taught"
task = "cues.toml"
sources = ["texts.txt"]
sample = { size = 40 }
"""
LOOP_AFTER_LABELLING = """
merge = ["labelled.jsonl"]
score = true
learn = { encoder = "random" }
[[datasets]]
name = "applied"
task = "taught.safetensors"
sources = ["texts.txt"]
"""


def test_a_recipe_samples_merges_scores_learns_and_builds_with_what_it_learned(tmp_path):
    write(tmp_path / "cues.toml", 'name = "cues"\nkind = "vertex"\nlabels = ["cue"]\n')
    write(tmp_path / "texts.txt", "".join(f"Dog {n} did {'never' if n % 2 else 'often'} bark\n" for n in range(60)))
    recipe = write(tmp_path / "r.toml", LOOP)
    assert "sample taught" in recast.run(recipe, tmp_path / "out").ran
    rows = read_jsonl(tmp_path / "out/samples/taught.jsonl")
    cue = [{"span1": [3, 4], "label": "cue"}]
    write_jsonl(tmp_path / "labelled.jsonl", [row | {"targets": cue * ("never" in row["text"])} for row in rows])

    done = recast.run(write(recipe, LOOP + LOOP_AFTER_LABELLING), tmp_path / "out")
    assert {"merge taught", "learn taught", "score taught", "build applied"} <= set(done.ran)
    assert json.loads((tmp_path / "out/scores/taught.json").read_text()) == done.scores["taught"].to_json()
    applied = records(tmp_path / "out/datasets/applied")
    assert len(applied) == 60 and all(bool(record.targets) == ("never" in record.text) for record in applied)
    assert recast.run(recipe, tmp_path / "out").ran == []
