"""Each library task's verdict on people's trees, and how far its labels from plain text agree with those from them.

    python benchmarks/pattern_library.py [TASK...]

The verdict is on the training parts of EWT and GUM. The agreement is on their development parts, which neither the
patterns nor the parser were fitted to. It is the F1 of the targets that a rule gives, before any balancing.
"""

import logging
import sys
import tempfile
from pathlib import Path

from common import corpora, in_letters

import recast
from recast.annotators.pattern_tasks.annotator import NEGATIVE_RULE
from recast.sources.reader import SourceReader
from recast.tasks.library import library_files, library_task


def ruled_targets(task: recast.Task, source: object, out: Path) -> set[tuple[str, object]]:
    """Each target that a rule gave, in letters of its sentence, so that the tokens may differ."""
    found = set()
    for record in recast.Dataset(
        recast.build(task, source, out, split="none", balance="none", force=True).path
    ).records():
        record.targets = [target for target in record.targets if target.info["rule"] != NEGATIVE_RULE]
        found |= {(record.id, mark) for mark in in_letters(record)}
    return found


def agreement(task: recast.Task, treebank: Path, out: Path) -> str:
    """The F1 of the parser's targets against those of people's trees, and how many those are."""
    texts = [{"id": example.id, "text": example.texts[0]} for example in SourceReader([treebank])]
    gold, parsed = ruled_targets(task, treebank, out), ruled_targets(task, texts, out)
    return f"{200 * len(gold & parsed) / (len(gold) + len(parsed)):.0f} ({len(gold):,})"


def verdict(task: recast.Task, out: Path) -> str:
    """With the number of targets, and the accuracies that it rests on."""
    built = recast.build(task, [corpora() / name / "ud-train.conllu" for name in ("ewt", "gum")], out, force=True)
    checked = recast.check(built.path).result
    scores = checked.judged.scores
    best = max(checked.judged.probe_gain_over, key=lambda lookup: scores[lookup].value)
    figures = f"{scores['probe'].value:.1f} | {scores[best].value:.1f} (`{best}`) | {scores['prior'].value:.1f}"
    return f"{sum(built.counts['labels'].values()):,} | {checked.verdict} | {figures}"


logging.disable(logging.WARNING)
print("| task | targets | verdict | probe | best lookup | prior | F1 on EWT | F1 on GUM |")
with tempfile.TemporaryDirectory() as folder:
    for name in sys.argv[1:] or library_files():
        task, out = library_task(name), Path(folder) / name
        figures = [agreement(task, corpora() / treebank / "ud.conllu", out) for treebank in ("ewt", "gum")]
        print(f"| `{name}` | {verdict(task, out)} | {' | '.join(figures)} |", flush=True)
