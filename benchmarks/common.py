"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import recast
from recast.annotation.offsets import Letters
from recast.sources.reader import SourceReader

sys.path.append(str(Path(__file__).parent.parent))  # For `training`, which is not installed.
RECAST = [sys.executable, "-m", "recast"]


def corpora() -> Path:
    if "RECAST_CORPORA" not in os.environ:
        sys.exit("Set RECAST_CORPORA to the folder of corpora (see docs/results/corpora.md).")
    return Path(os.environ["RECAST_CORPORA"]).resolve()


def numbered_sentences(count: int) -> Iterator[str]:
    """As many distinct sentences as asked: SICK's, each with a number of its own."""
    base = sorted({text.rstrip(".") for example in SourceReader([corpora() / "sick"]) for text in example.texts})
    return (f"{base[n % len(base)]} on day {n}." for n in range(count))


def seconds(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def measure(*command: object, **environment: str) -> tuple[float, float]:
    """Wall seconds and peak megabytes of a command, which must succeed."""
    start = time.monotonic()
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def in_letters(record: recast.Record) -> set[tuple]:
    """Each target's spans and label, counted in the letters of its text, so that the tokens may differ."""
    letters = Letters(record.tokens, record.added)
    return {(tuple(map(letters.of, one.spans)), one.label) for one in record.targets if not letters.skips(one)}
