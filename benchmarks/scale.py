"""Time and peak memory of build, validate and export at each size given (by default 50,000 and 500,000 sentences)."""

import sys
import tempfile
from pathlib import Path

from common import RECAST, measure, numbered_sentences

for size in map(int, sys.argv[1:] or (50_000, 500_000)):
    with tempfile.TemporaryDirectory() as folder:
        source, dataset = Path(folder) / "sentences.txt", Path(folder) / "dataset"
        with source.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{sentence}\n" for sentence in numbered_sentences(size))
        for command in (
            ("build", "monotonicity", source, "-o", dataset, "--no-cache"),
            ("validate", dataset),
            ("export", dataset, "--to", "hf", "-o", Path(folder) / "hf"),
        ):
            seconds, megabytes = measure(*RECAST, *command)
            print(f"{size:,} sentences, {command[0]}: {seconds:.0f} s, {megabytes:.0f} MB", flush=True)
