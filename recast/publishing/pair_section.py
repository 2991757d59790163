"""What a card says of the pairs that a build made."""

from collections.abc import Iterator, Sequence

from recast.core.text import listed_counts
from recast.dataset.folder import Dataset
from recast.dataset.items import stored_items
from recast.dataset.measurements import pair_verdict_text
from recast.dataset.probe_results import CheckResult
from recast.scoring.soundness import pair_soundness


def pair_paragraphs(dataset: Dataset, checks: Sequence[CheckResult]) -> Iterator[str]:
    """How many pairs there are, how many are sound, and whether they are a fair test. Nothing, if there are none."""
    if not dataset.has_pairs:
        return
    described = dataset.about.items or {}
    counts = {split: sum(1 for _ in stored_items(dataset, split)) for split in dataset.files}
    total = sum(counts.values())
    balance = "were balanced" if described["balanced"] else "were not balanced"
    yield (
        f"The dataset has {total:,} {described['kind']} pairs ({listed_counts(counts)}). A program made them by "
        f"rewriting the records' sentences, so they hold text that no source wrote. They {balance} for length, "
        "word frequency and the direction of the edit."
    )
    judged = pair_soundness(dataset)
    yield from (found.describe() for found in judged)
    if not judged:
        yield "No random sample of them has been judged, so the share that is sound is not known."
    if left_out := described["kept"] - total:
        yield f"Decisions or filters have since left out {left_out:,} further pairs."
    verdicts = (f"{check.pairs.verdict}: {pair_verdict_text(check.pairs)}" for check in checks if check.pairs)
    yield from (f"The check's verdict on them is {verdict}" for verdict in dict.fromkeys(verdicts))
