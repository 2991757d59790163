"""A long build takes the cores that are there and says how long it has left; a short one does neither."""

import itertools
import os
import threading

import pytest
from helpers import FIXTURES, files_of, records, write

import recast
from recast.building import executors, forecast
from recast.cli import common

ROWS = [{"text": f"Dog {n} did not bark ."} for n in range(1300)]


@pytest.fixture
def pools(monkeypatch):
    """Every build counts as long. The list has the size of each pool that was started."""
    started = []
    real = executors._local_processes
    monkeypatch.setattr(executors, "WORTH_SHARING_SECONDS", 0)
    monkeypatch.setattr(executors, "spare_jobs", lambda: 2)
    monkeypatch.setattr(executors, "_local_processes", lambda jobs: started.append(jobs) or real(jobs))
    return started


def test_a_short_build_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_local_processes", None)
    assert recast.build("whgap", FIXTURES / "trees", tmp_path / "out").counts["records"]


def test_processes_that_start_midway_change_no_byte(tmp_path, pools):
    trees = "".join(
        f"(SBAR (WHNP-1 (WP who)) (S (NP (-NONE- *T*-1)) (VP (VBD saw) (NP (CD {n})))))\n" for n in range(900)
    )
    source = write(tmp_path / "many.mrg", trees)
    recast.build("whgap", source, tmp_path / "one", jobs=1)
    assert not pools
    recast.build("whgap", source, tmp_path / "unasked")
    assert pools == [2]
    assert files_of(tmp_path / "one") == files_of(tmp_path / "unasked")


def test_a_users_task_stays_in_the_users_process(tmp_path, pools):
    unpicklable, seen = threading.Lock(), set()

    def annotate(item):
        with unpicklable:
            seen.add((os.getpid(), item.example.id))
        return item.record([recast.Target((0, 1), "first")], sides=[item.example.texts[0].split()])

    schema = recast.load_schema(write(tmp_path / "t.toml", 'name = "t"\nkind = "vertex"\nlabels = ["first", "b"]\n'))
    schema = schema.model_copy(update={"constraints": type(schema.constraints)()})
    recast.build(recast.Task.of(schema, recast.Annotator(annotate=annotate, reads="text")), ROWS, tmp_path / "out")
    assert len(seen) == len(records(tmp_path / "out")) == len(ROWS)
    assert {process for process, _ in seen} == {os.getpid()}


def test_what_unasked_workers_cannot_do_is_done_here(pools):
    parent = os.getpid()

    def fragile(number):
        if os.getpid() != parent:
            os._exit(1)
        return number * 2

    with executors.start_workers(None, None) as workers:
        workers.expect(1)
        assert list(workers.in_order(fragile, zip("abcdefg", range(7)))) == list(zip("abcdefg", range(0, 14, 2)))
    assert pools == [2]


@pytest.mark.parametrize("in_memory", [False, True])
def test_progress_learns_the_total(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(forecast, "_QUICK_SECONDS", -1)
    monkeypatch.setattr(forecast, "_COUNTING_SHARE", 1e9)
    source = ROWS if in_memory else write(tmp_path / "rows.txt", "".join(row["text"] + "\n" for row in ROWS))
    told = []
    options = {"correct_trees": False, "jobs": 1, "progress": lambda *state: told.append(state)}
    recast.build("monotonicity", source, tmp_path / "out", **options)
    assert ("Annotating rows", 512, len(ROWS)) in told


def test_a_log_is_told_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(common, "_FIRST_LOG_SECONDS", 0)
    with common.progress_display() as progress:
        clock = itertools.count(step=10)
        now = [0]
        progress._display.get_time = lambda: now[0]
        for done in (0, 100, 200):
            now[0] = next(clock)
            progress("Annotating rows", done, 6200)
    assert capsys.readouterr().err.splitlines() == [
        "Annotating rows",
        "Annotating rows: 200 of 6,200, about 0:10:00 left",
    ]
