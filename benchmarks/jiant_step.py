"""Run by probe_speed.py inside jiant's environment: seconds for a training step of jiant's own model and runner."""

import runpy
import sys
import time
from typing import Any

from jiant.proj.main.runner import JiantRunner

WARM_UP, TIMED = 2, 10
seconds: list[float] = []
train_step = JiantRunner.run_train_step


def timed_step(runner: Any, *args: Any, **kwargs: Any) -> None:
    start = time.monotonic()
    train_step(runner, *args, **kwargs)
    seconds.append(time.monotonic() - start)
    if len(seconds) == WARM_UP + TIMED:
        print(sum(seconds[WARM_UP:]) / TIMED)
        sys.exit(0)


JiantRunner.run_train_step = timed_step
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
