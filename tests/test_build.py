import json

import pytest
from helpers import FIXTURES, SOURCES, cli, files_of, read_jsonl, records, write, write_jsonl

import recast


@pytest.mark.parametrize("task", SOURCES)
def test_every_task_builds_a_valid_dataset_whose_counts_add_up(built, task):
    dataset = recast.Dataset(built(task))
    counts, rejects = dataset.manifest["counts"], read_jsonl(built(task) / "rejects.jsonl")
    assert recast.validate(dataset).ok
    twins = counts.get("made_up", {}).get("twin", 0)
    rows = sum(source["rows"] for source in dataset.manifest["sources"])
    assert len(records(built(task))) - twins + len(rejects) == rows
    # A controlled design takes only some kinds of pair.
    assert len(rejects) < (0.7 if "design" in dataset.about.options else 0.2) * counts["rows"]
    assert not {"annotator-error", "invalid-record"} & counts["rejections"].keys()
    # Each group draws its split alone, so with the few large groups of sa-st the shares are rough.
    assert min(counts["splits"].values()) > (task != "sa-st") * 0.05 * counts["records"]


@pytest.mark.parametrize("task", ["sa-lex", "sa-st"])
def test_two_jobs_and_no_cache_give_the_same_bytes(built, tmp_path, task):
    recast.build(task, FIXTURES / SOURCES[task], tmp_path / "out", jobs=2, cache=False)
    assert files_of(tmp_path / "out") == files_of(built(task))


def test_the_seed_changes_the_splits_and_a_limit_is_counted(built, tmp_path):
    result = recast.build("srl", FIXTURES / "sentences.txt", tmp_path / "out", seed=1, limit=100)
    assert (result.counts["records"], result.counts["rejections"]["not-sampled"]) == (
        100,
        len(records(built("srl"))) - 100,
    )
    assert {r.id for r in recast.Dataset(result.path).records("test")} - {
        r.id for r in recast.Dataset(built("srl")).records("test")
    }


def test_a_chain_of_shared_sentences_lands_in_one_split(tmp_path):
    rows = [{"premise": f"Dog {n} ran.", "hypothesis": f"dog {n + 1} ran"} for n in range(60) if n % 4]
    path = recast.build("monotonicity", write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "out").path
    dataset = recast.Dataset(path)
    chains = [{int(record.tokens[1]) // 4 for record in dataset.records(split)} for split in dataset.files]
    assert all(chains) and sum(map(len, chains)) == 15


def test_only_force_replaces_a_dataset_and_other_files_stay(copy_of):
    path = copy_of("srl")
    write(path / "notes.txt", "mine")
    command = ("build", "srl", FIXTURES / "sentences.txt", "-o", path, "--split", "none")
    assert "--force" in cli(*command, exit_code=2).stderr
    assert "records and" in cli(*command, "--force").stdout
    assert set(files_of(path)) == {"all.jsonl", "rejects.jsonl", "manifest.json", "notes.txt"}


def test_force_does_not_replace_a_folder_of_something_else(tmp_path):
    write(tmp_path / "thesis/train.jsonl", "precious")
    cli("build", "srl", FIXTURES / "sentences.txt", "-o", tmp_path / "thesis", "--force", exit_code=2)
    assert files_of(tmp_path / "thesis") == {"train.jsonl": b"precious"}


def test_a_row_that_breaks_the_annotator_is_rejected_and_the_build_goes_on(tmp_path):
    def annotate(item):
        return item.record([recast.Target((0, 3 // (len(item.sentences[0]) - 1)), "x")])

    task = recast.Task.of(
        recast.TaskSchema(name="odd", kind="vertex", labels=["x"]), recast.Annotator(annotate=annotate)
    )
    result = recast.build(task, write(tmp_path / "a.txt", "One\nTwo words\nHere are three\n"), tmp_path / "out")
    assert [record.id for record in records(result.path)] == ["3"]
    first, second = read_jsonl(result.path / "rejects.jsonl")
    assert first["detail"].startswith("ZeroDivisionError") and second["detail"].startswith("span-range")


@pytest.mark.parametrize(("note", "why"), [({1}, "not JSON"), ("\ud800", "surrogate")], ids=["set", "surrogate"])
def test_info_that_cannot_be_stored_costs_only_its_own_row(tmp_path, note, why):
    def annotate(item):
        return item.record([recast.Target((0, 1), "x")], note=note if item.example.texts == ("One",) else "")

    task = recast.Task.of(
        recast.TaskSchema(name="odd", kind="vertex", labels=["x"]), recast.Annotator(annotate=annotate)
    )
    result = recast.build(task, write(tmp_path / "a.txt", "One\nTwo\n"), tmp_path / "out")
    (reject,) = read_jsonl(result.path / "rejects.jsonl")
    assert [record.text for record in records(result.path)] == ["Two"] and why in reject["detail"]


def test_a_build_that_keeps_nothing_fails_and_says_why(tmp_path):
    result = cli("build", "contrasig", FIXTURES / "sentences.txt", "-o", tmp_path / "out", exit_code=1)
    assert "needs a premise and a hypothesis" in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_manifest_records_what_made_the_dataset(built):
    manifest = json.loads((built("contrasig") / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["seed"], manifest["parser"]["name"]) == (2, 0, "en_core_web_md")
    assert len(manifest["sources"][0]["sha256"]) == 64 and manifest["options"]["wordnet"] is None
