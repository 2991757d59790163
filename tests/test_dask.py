import os
import signal

from distributed import Client, LocalCluster
from helpers import FIXTURES, files_of, write

import recast


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(tmp_path):
    lines = (FIXTURES / "sentences.txt").read_text().splitlines()
    source = write(tmp_path / "a.txt", "".join(f"On day {n}, {line}\n" for n in range(3) for line in lines))
    recast.build("semgraph", source, tmp_path / "local")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster, set_as_default=False) as client:
            alive = list(client.run(os.getpid).values())

        def kill_one_worker(stage, done, total):
            if stage == "Annotating rows" and len(alive) == 2:
                os.kill(alive.pop(), signal.SIGKILL)

        recast.build(
            "semgraph",
            source,
            tmp_path / "dask",
            scheduler=cluster.scheduler_address,
            cache=False,
            progress=kill_one_worker,
        )
    assert len(alive) == 1
    assert files_of(tmp_path / "dask") == files_of(tmp_path / "local")


def test_threads_on_a_worker_change_no_byte(tmp_path):
    lines = (FIXTURES / "sentences.txt").read_text().splitlines()
    source = write(tmp_path / "a.txt", "".join(f"On day {n}, {line}\n" for n in range(2) for line in lines))
    recast.build("srl", source, tmp_path / "local")
    with LocalCluster(n_workers=1, threads_per_worker=3, host="127.0.0.1", dashboard_address=None) as cluster:
        recast.build("srl", source, tmp_path / "dask", scheduler=cluster.scheduler_address, cache=False)
    assert files_of(tmp_path / "dask") == files_of(tmp_path / "local")


def test_a_scheduler_without_workers_is_named(tmp_path, caplog):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:

        def add_a_worker(record):
            if "no workers" in record.getMessage():
                cluster.scale(1)
            return True

        caplog.handler.addFilter(add_a_worker)
        source = write(tmp_path / "a.txt", "Dogs bark.\n")
        recast.build("monotonicity", source, tmp_path / "out", scheduler=cluster.scheduler_address)
        caplog.handler.removeFilter(add_a_worker)
    assert "no workers" in caplog.text
