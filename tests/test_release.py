"""A release: its card, Croissant metadata, checksums, licence, and the commands that rebuild it."""

import hashlib
import json
import re
import shlex
import shutil
import socket

import pytest
import yaml
from browsing import DirectReviewer, label
from helpers import FIXTURES, cli, files_of, records, write, write_jsonl

import recast

RELEASE = '''
name = "Dog words"
version = "1.2"
date = 2025-03-01
authors = ["First Author", "Second Author"]
licence = "CC BY 4.0"
url = "https://example.org/dog-words"
intended_use = "Probing <b>encoders</b>."
limits = ["The sentences are short."]
citation = """@misc{dogs, title = {Dog ``` words}}"""
sources = [{ credit = "A corpus of dogs", licence = "CC BY-NC 4.0" }]
'''
TASK = """
name = "nouns"
kind = "vertex"
otherwise = "none"
constraints = { every_token = true, max_width = 1 }
[[rules]]
match = "pattern { N [upos=NOUN] }"
targets = [{ span1 = "N", label = "noun" }]
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    task = write(folder / "nouns.toml", TASK)
    path = recast.build(task, FIXTURES / "sentences.txt", folder / "data", split="60/20/20", seed=3, limit=30).path
    DirectReviewer(path, "Secret Name").act(0, "accept", label(0, 2, "noun"), note="ask Secret")
    write(path / "release.toml", RELEASE)
    return path


@pytest.fixture(scope="module")
def released(dataset):
    recast.check(dataset, encoder="random")
    return recast.export(dataset, dataset.parent / "hub", to="hf")


def test_the_card_is_complete(released):
    card = (released / "README.md").read_text()
    front = yaml.safe_load(card.split("---")[1])
    assert (front["pretty_name"], front["license"]) == ("Dog words", "cc-by-4.0")
    assert re.findall(r"^## (.*)", card, re.M) == [
        "Intended use",
        "The labels",
        "Sources",
        "Counts",
        "Can it be learned?",
        "Known limits",
        "Fields",
        "Schema",
        "The task's file",
        "Rebuilding it",
        "Citation",
    ]
    for said in (
        "- Version: 1.2\n- Authors: First Author, Second Author",
        r"Probing \<b\>encoders",
        "from reviewers",
        "accuracy of the automatic labels is not known",
        "A probe on layer 0 of random has",
        "- The sentences are short.",
        "CC BY-NC 4.0 forbids commercial use",
        "pattern { N [upos=NOUN] }",
        "````bibtex\n@misc{dogs",
    ):
        assert said in card


def test_the_cards_commands_rebuild_the_same_records(dataset, released, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "copy"))
    shutil.copy(FIXTURES / "sentences.txt", ".")
    commands = re.findall(r"^recast (.*)", (released / "README.md").read_text(), re.M)
    assert commands[0] == "build rebuild/task.toml sentences.txt -o dataset --split 60/20/20 --limit 30 --seed 3"
    for command in commands:
        cli(*shlex.split(command))
    assert files_of(tmp_path / "copy/export/data") == files_of(released / "data")


def test_the_checksums_cover_every_file(released):
    listed = dict(line.split("  ")[::-1] for line in (released / "SHA256SUMS").read_text().splitlines())
    contents = files_of(released)
    del contents["SHA256SUMS"]
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def test_croissant_is_valid_and_gives_the_records_without_a_network(dataset, released, monkeypatch):
    import mlcroissant

    def refuse(*_):
        raise AssertionError("the validator tried the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    loaded = mlcroissant.Dataset(released / "croissant.json")
    assert not loaded.metadata.issues.errors and not loaded.metadata.issues.warnings
    assert (loaded.metadata.version, loaded.metadata.license) == (
        "1.2.0",
        ["https://creativecommons.org/licenses/by/4.0/"],
    )
    rows = list(loaded.records("validation"))
    expected = list(recast.Dataset(dataset).records("val"))
    assert [row["validation/text"].decode() for row in rows] == [record.text for record in expected]
    assert [list(target["validation/targets/span1"]) for target in rows[0]["validation/targets"]] == [
        list(target.span1) for target in expected[0].targets
    ]


def test_names_go_in_only_if_asked_for(dataset, tmp_path):
    def holds_the_name(folder):
        return any(b"Secret" in content for content in files_of(folder).values())

    assert not holds_the_name(recast.export(dataset, tmp_path / "a", to="jiant"))
    assert holds_the_name(recast.export(dataset, tmp_path / "b", to="jiant", release={"name_reviewers": True}))
    for name in ("Secret One", "Secret Two"):
        write_jsonl(tmp_path / f"in/{name}.jsonl", [{"text": "Ada left", "label": [[0, 3, "PER"]]}])
    data = recast.import_dataset(tmp_path / "in", tmp_path / "data").path
    folder = recast.export(data, tmp_path / "c", to="jiant-v1", release={"name": "Two people"})
    assert not holds_the_name(folder) and "by 2 annotators" in (folder / "README.md").read_text()
    assert list(records(recast.import_dataset(folder, tmp_path / "back").path)[0].info["versions"]) == [
        "person-1",
        "person-2",
    ]


def test_without_a_release_an_export_holds_no_decisions_and_says_so(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "data", ignore=shutil.ignore_patterns("release.toml"))
    folder = recast.export(copy, tmp_path / "hub", to="hf")
    assert not (folder / "rebuild/corrections.jsonl").exists()
    assert "decisions are not in this export" in (folder / "README.md").read_text()
    assert "license" not in json.loads((folder / "croissant.json").read_text())


def test_a_card_has_its_own_title_tells_namesakes_apart_and_takes_the_order_of_rules_for_no_limit(tmp_path):
    later_rule = '[[rules]]\nmatch = "pattern { N [lemma=dog] }"\ntargets = [{ span1 = "N", label = "dog" }]'
    task = write(tmp_path / "nouns.toml", TASK + later_rule)
    sources = [write(tmp_path / f"{folder}/dev.txt", f"A dog saw the {folder}.") for folder in ("news", "letters")]
    data = recast.build(task, sources, tmp_path / "two-genres", split="none").path
    card = (recast.export(data, tmp_path / "hub", to="hf") / "README.md").read_text()
    assert "\n# two-genres (nouns)\n" in card and "| news/dev.txt |" in card and "| letters/dev.txt |" in card
    assert "An earlier rule wins over a later one: 2 targets" in card and "The build noted" not in card
    # An earlier release kept only the files' own names.
    write(data / "manifest.json", re.sub("(news|letters)/", "", (data / "manifest.json").read_text()))
    card = (recast.export(data, tmp_path / "old", to="hf") / "README.md").read_text()
    hashes = [hashlib.sha256(source.read_bytes()).hexdigest()[:8] for source in sources]
    assert re.findall(r"dev.txt \(hash (\w+)\)", card) == hashes


def test_a_known_sources_terms_are_warned_of_and_a_misspelt_key_is_refused(tmp_path):
    row = {"pair_ID": 1, "sentence_A": "No dog barks", "sentence_B": "A dog barks", "relatedness_score": 3}
    source = write_jsonl(tmp_path / "pairs.jsonl", [row | {"entailment_judgment": "CONTRADICTION"}])
    data = recast.build("monotonicity", source, tmp_path / "data", split="none").path
    arguments = ("export", data, "--to", "hf", "-o", tmp_path / "hub", "--release", tmp_path / "r.toml")
    write(tmp_path / "r.toml", 'lisence = "MIT"')
    assert "lisence" in cli(*arguments, exit_code=2).output
    write(tmp_path / "r.toml", 'license = "MIT"')
    assert "MIT may conflict with that of SICK" in cli(*arguments).output


def test_a_recipe_imports_samples_and_releases_and_follows_changes(tmp_path):
    recipe = """
    exports = ["hf"]
    check_encoder = "random"
    release = { licence = "MIT", version = "1.0.0" }
    [[datasets]]
    name = "letters"
    sources = ["brat"]
    import = { layer = "spans", split = "none" }
    sample = { size = 1, to = "brat" }
    release = { version = "2.0.0" }
    """
    shutil.copytree(FIXTURES / "tools/brat", tmp_path / "brat")

    def ran(text):
        return recast.run(write(tmp_path / "r.toml", text), tmp_path / "out").ran

    assert ran(recipe)[:2] == ["build letters", "sample letters"]
    assert (
        "# letters\n\n- Version: 2.0.0\n- Licence: MIT" in (tmp_path / "out/exports/letters/hf/README.md").read_text()
    )
    assert (tmp_path / "out/samples/letters/00001.ann").exists()
    assert ran(recipe) == []
    assert ran(recipe.replace("MIT", "CC0")) == ["export letters hf"]
    write(tmp_path / "brat/first.ann", "T1\tperson 5 8\tAda\n")
    assert ran(recipe)[0] == "build letters"
