import os
import resource
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest
from helpers import FIXTURES, RECAST, cli, files_of, wait_until, write

import recast
from recast.parsing.spacy_parser import SpacyParser

SENTENCES = FIXTURES / "sentences.txt"


def many_sentences(folder, count):
    return write(folder / "many.txt", "".join(f"A dog barked {n} times.\n" for n in range(count)))


def cached_parses(cache):
    with closing(sqlite3.connect(next(cache.glob("parses/*.sqlite"), ":memory:"))) as db:
        has_table = db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return has_table and db.execute("SELECT count(*) FROM entries").fetchone()[0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_leaves_the_old_dataset_and_resumes(copy_of, tmp_path, empty_cache, monkeypatch, stop):
    path, source = copy_of("srl"), many_sentences(tmp_path, 1500)
    before, already = files_of(path), cached_parses(empty_cache)
    process = subprocess.Popen(
        [*RECAST, "build", "srl", source, "-o", path, "--force"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: cached_parses(empty_cache) > already)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    assert files_of(path) == before
    parsed, parse = [], SpacyParser.parse
    monkeypatch.setattr(SpacyParser, "parse", lambda self, texts: parsed.extend(texts) or parse(self, texts))
    assert recast.build("srl", source, path, force=True).counts["records"] == 1500 > len(parsed)
    assert not list(tmp_path.glob(".srl*"))


def test_a_full_disk_gives_one_line_and_leaves_the_old_dataset(copy_of):
    path = copy_of("srl")
    before = files_of(path)
    done = subprocess.run(
        [*RECAST, "build", "srl", SENTENCES, "-o", path, "--force"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (done.returncode, done.stderr.splitlines()[-1][:6]) == (2, "error:") and "Traceback" not in done.stderr
    assert files_of(path) == before


def test_two_builds_share_a_cache(built, tmp_path, empty_cache):
    processes = [subprocess.Popen([*RECAST, "build", "srl", SENTENCES, "-o", tmp_path / name]) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b") == files_of(built("srl"))


@pytest.mark.parametrize(
    "damage", [lambda data: data.replace(b"nsubj", b"xcomp"), lambda data: data[:5000], lambda data: b"junk" * 99]
)
def test_a_damaged_cache_is_rebuilt(tmp_path, empty_cache, damage):
    source = many_sentences(tmp_path, 40)
    recast.build("srl", source, tmp_path / "a")
    stores = list(empty_cache.glob("*/*.sqlite"))
    assert len(stores) == 3  # the parses, the roles, and the finished records
    for store in stores:
        store.write_bytes(damage(store.read_bytes()))
    recast.build("srl", source, tmp_path / "b")
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")


def test_the_cache_is_shown_and_cleared(tmp_path, empty_cache):
    recast.build("srl", many_sentences(tmp_path, 5), tmp_path / "a")
    assert str(empty_cache / "parses") in cli("cache").stdout and recast.cache_sizes()["parses"] > 0
    cli("cache", "--clear", "parses")
    assert recast.cache_sizes()["parses"] == 0 < recast.cache_sizes()["models"]


def test_without_a_network_a_missing_model_gets_one_line(built, tmp_path):
    with socket.socket() as deaf:  # Bound but not listening, so every connection is refused.
        deaf.bind(("127.0.0.1", 0))
        proxy = dict.fromkeys(["https_proxy", "HTTPS_PROXY", "all_proxy"], f"http://127.0.0.1:{deaf.getsockname()[1]}")
        offline = os.environ | proxy | {"RECAST_CACHE": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
        offline |= {"no_proxy": "", "NO_PROXY": ""}
        for command, cure in (
            (["annotate", "srl", "It fell.", "--parser", "en_core_web_lg"], "--parser"),
            (["check", built("srl")], "--encoder"),
        ):
            done = subprocess.run([*RECAST, *command], env=offline, capture_output=True, text=True)
            assert done.returncode == 2 and cure in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr


def test_an_annotator_that_mostly_crashes_fails_the_build_and_shows_where(tmp_path, caplog):
    def annotate(item):
        return item.record([recast.Target((0, 1), {"0": "x"}[item.sentences[0].tokens[3]])])

    task = recast.Task.of(
        recast.TaskSchema(name="odd", kind="vertex", labels=["x"]), recast.Annotator(annotate=annotate)
    )
    with pytest.raises(recast.DataError, match="49 of 50 rows crashed"):
        recast.build(task, many_sentences(tmp_path, 50), tmp_path / "out")
    assert 'test_faults.py", line' in caplog.text and not (tmp_path / "out").exists()
    assert recast.build(task, tmp_path / "many.txt", tmp_path / "out", max_crashes=1).counts["records"] == 1


def test_a_parser_out_of_memory_stops_the_build(tmp_path, monkeypatch):
    def parse(self, texts):
        raise MemoryError

    monkeypatch.setattr(SpacyParser, "parse", parse)
    with pytest.raises((MemoryError, recast.RecastError), match=r"memory|^$"):
        recast.build("srl", many_sentences(tmp_path, 2), tmp_path / "out", cache=False)
