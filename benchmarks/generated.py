"""The monotonicity annotator against the prover: generated.py [SEED [ERRORS_TO_SHOW]]"""

import sys
from collections import defaultdict

import numpy as np
from gold import annotated, labels_on

from recast.annotators.monotonicity.generation.dataset import GenerationOptions, generate_records

seed = int(sys.argv[1]) if sys.argv[1:] else 7
shown = int(sys.argv[2]) if sys.argv[2:] else 0
proved = [record for _, record in generate_records(GenerationOptions(sets=400, seed=seed))]
texts = [{"text": record.text.replace(" ,", ",").replace(" .", ".")} for record in proved]
right, flagged = defaultdict(list), []
for gold, ours in zip(proved, annotated("monotonicity", texts)):
    labels = labels_on(ours, gold.tokens)
    wrong = [target for target in gold.targets if labels[target.span1[0]] != target.label]
    right[gold.info["nesting"]].append(not wrong)
    flagged += ["flags" in ours.info] if wrong else []
    if wrong and len(flagged) <= shown:
        print(" ".join(word + "*" * any(t.span1[0] == n for t in wrong) for n, word in enumerate(gold.tokens)))
for depth, own in sorted(right.items()):
    print(f"{depth} relative clause(s) deep: {100 * np.mean(own):.1f}% of {len(own)} sentences wholly right")
print(
    f"up to two: {100 * np.mean(right[0] + right[1] + right[2]):.1f}%; "
    f"{sum(flagged)} of {len(flagged)} wrong ones are flagged"
)
