"""What makes a cached or saved result stale, and what does not."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from helpers import FIXTURES, ROOT, cli, files_of, labelled, records, write
from staging import FOLDER, check_stage

import recast
from recast.building.outcomes import annotate_chunk
from recast.core.identity import Stage
from recast.core.user_code import local_imports
from recast.parsing.parser import load_parser
from recast.storage.cache import remembered
from recast.storage.first_seen import FirstSeen

IDENTITIES = """
import recast
from recast.parsing.parser import load_parser
from recast.parsing.roles import labeller_identity
print(recast.__file__)
print(load_parser().identity(), labeller_identity("learned"), recast.load_task("contrasig").code_identity())
"""
TASK_WITH_HELPER = """
import recast

def annotate(item):
    from cue_words.english import CUES

    marked = {word.index: ("cue", "listed") for word in item.sentences[0] if word.lower in CUES}
    return item.record(recast.token_targets(len(item.sentences[0]), marked, otherwise="other"))
"""


def test_comments_in_recast_change_no_identity(tmp_path):
    def identities(folder):
        return subprocess.check_output([sys.executable, "-c", IDENTITIES], cwd=folder, text=True).splitlines()

    copy = shutil.copytree(ROOT / "recast", tmp_path / "recast", ignore=shutil.ignore_patterns("__pycache__"))
    for file in (*copy.rglob("*.py"), *copy.rglob("*.md")):
        file.write_text(file.read_text() + "\n# A comment.\n")
    (our_place, ours), (their_place, theirs) = identities(ROOT), identities(tmp_path)
    assert our_place != their_place and ours == theirs


def test_a_changed_output_fails_until_the_version_is_raised(tmp_path, monkeypatch):
    monkeypatch.setenv("RECAST_RECORD_STAGES", "1")
    check_stage(Stage("toy", 1), "old", [0.5], folder=tmp_path)
    for output, number in (("new", 0.5), ("old", 0.6)):
        with pytest.raises(AssertionError, match="raise its version"):
            check_stage(Stage("toy", 1), output, [number], folder=tmp_path)
    check_stage(Stage("toy", 2), "new", folder=tmp_path)


def test_every_stage_has_a_stored_digest():
    source = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "recast").rglob("*.py"))
    assert set(re.findall(r'Stage\("([\w-]+)"', source)) - {file.stem for file in FOLDER.iterdir()} == set()


def test_a_recipe_rebuilds_after_an_edit_to_a_module_that_the_task_imports(tmp_path):
    write(tmp_path / "cues.py", TASK_WITH_HELPER)
    write(tmp_path / "cues.toml", 'name = "cues"\nkind = "vertex"\nlabels = ["cue", "other"]\n')
    write(tmp_path / "cue_words/english.py", "from .short import CUES\n")
    write(tmp_path / "texts.txt", "No cat is not fed\n")
    recipe = write(tmp_path / "r.toml", '[[datasets]]\nname = "d"\ntask = "cues.py"\nsources = ["texts.txt"]\n')
    for cue in ("no ", "not"):  # Of one length, which old byte code would survive.
        write(tmp_path / "cue_words/short.py", f"CUES = {cue!r}.split()\n")
        assert "build d" in recast.run(recipe, tmp_path / "out").ran
        assert labelled(records(tmp_path / "out/datasets/d")[0], "cue").lower() == cue.strip()
    assert "build d" not in recast.run(recipe, tmp_path / "out").ran


def test_installed_libraries_are_not_hashed(tmp_path):
    helper = write(tmp_path / "mine.py", "import json, numpy, recast\n")
    assert local_imports("import mine\nimport missing", tmp_path / "task.py") == {helper}


def test_stanza_is_known_by_the_models_in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("stanza.resources.common.DEFAULT_MODEL_DIR", str(tmp_path))
    identities = set()
    for weights in ("one", "two"):
        write(tmp_path / "en/depparse/combined.pt", weights)
        identities.add(load_parser("stanza").identity())
    assert len(identities) == 2


def test_the_cache_evicts_what_was_used_longest_ago(empty_cache, monkeypatch):
    def ask(name):
        asked = []
        remembered(name, ["text"], lambda keys: asked.extend(keys) or ["x" * 100_000])
        return "made" if asked else "cached"

    for days, name in ((3, "first"), (2, "second"), (1, "third")):
        ask(name)
        os.utime(empty_cache / f"annotations/{name}.sqlite", (time.time() - days * 86400,) * 2)
    assert ask("first") == "cached"
    monkeypatch.setenv("RECAST_CACHE_LIMIT", "250KB")
    ask("first")
    assert sorted(file.stem for file in empty_cache.glob("annotations/*.sqlite")) == ["first", "third"]
    monkeypatch.setenv("RECAST_CACHE_LIMIT", "1KB")
    assert (ask("third"), ask("first")) == ("cached", "cached"), "what is in use stays"
    monkeypatch.setenv("RECAST_CACHE_LIMIT", "plenty")
    assert "RECAST_CACHE_LIMIT" in cli("cache", exit_code=2).output


def test_old_features_are_evicted_too(built, empty_cache, monkeypatch):
    recast.features(built("sa-ap"), "random")
    (old,) = empty_cache.glob("features/*/layer-0")
    os.utime(old, (0, 0))
    monkeypatch.setenv("RECAST_CACHE_LIMIT", "1KB")
    recast.features(built("sa-ap"), "spacy")
    assert not old.exists() and len(list(empty_cache.glob("features/*/layer-0"))) == 1


@pytest.mark.parametrize(("task", "source"), [("srl", "sentences.txt"), ("monotonicity", "quantifiers.tsv")])
def test_a_rebuild_annotates_only_where_the_rows_or_the_options_changed(task, source, tmp_path, monkeypatch):
    source = write(tmp_path / source, "".join((FIXTURES / source).read_text().splitlines(keepends=True)[:60]))
    annotated = []

    def counting(task, options, chunk, **more):
        annotated.extend(chunk[0])
        return annotate_chunk(task, options, chunk, **more)

    def build(**options):
        annotated.clear()
        return files_of(recast.build(task, source, tmp_path / "data", force=True, **{"seed": 77} | options).path)

    monkeypatch.setattr(sys.modules["recast.building.build"], "annotate_chunk", counting)
    first = build()
    assert annotated
    assert build() == first and not annotated
    assert build(seed=78) and annotated
    write(source, "".join(source.read_text().splitlines(keepends=True)[:-1]))
    assert build() != first and annotated


def test_keys_past_those_in_memory_are_remembered_too(monkeypatch):
    monkeypatch.setattr("recast.storage.first_seen.KEYS_IN_MEMORY", 2)
    seen = FirstSeen()
    assert [seen.add(key, number) for number, key in enumerate("abcdbd")] == [None, None, None, None, 1, 3]
    assert [seen.get(key) for key in "ace"] == [0, 2, None]
