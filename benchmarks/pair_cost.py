"""What `--pairs` adds to the CPU time of a build.

    python benchmarks/pair_cost.py [SENTENCES]

Plain text is the first of MNLI's premises, and is built with no cache, as a first build is. Each build is a process of
its own.
"""

import json
import resource
import sys
import tempfile
from pathlib import Path

from common import RECAST, corpora, measure


def cpu_seconds(*arguments: object) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    measure(*RECAST, "build", *arguments, "--force", "--no-cache", "--jobs", 1)
    return spent() - before


with tempfile.TemporaryDirectory() as folder:
    lines = (corpora() / "mnli/pairs.jsonl").read_text(encoding="utf-8").splitlines()
    premises = list(dict.fromkeys(json.loads(line)["premise"] for line in lines))
    text = Path(folder) / "premises.txt"
    text.write_text("\n".join(premises[: int(sys.argv[1]) if sys.argv[1:] else 2000]), encoding="utf-8")
    cases = [("agreement", text), ("monotonicity", text), ("agreement", corpora() / "ewt/ud-train.conllu")]
    print("| task | source | seconds | with `--pairs` | added |")
    for task, source in cases:
        plain, paired = (cpu_seconds(task, source, "-o", Path(folder) / "out", *flag) for flag in ([], ["--pairs"]))
        print(f"| `{task}` | {source.name} | {plain:.1f} | {paired:.1f} | {paired / plain - 1:.0%} |", flush=True)
