"""The coverage and the width of the interval for a probe's accuracy on people's labels, in simulations."""

import sys
from pathlib import Path

import numpy as np

from recast.evaluation.intervals import Interval, accuracy_interval
from recast.evaluation.powered import powered_accuracy, powered_difference

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from simulated_reviews import WORLDS

TRIALS = 2000


def coverage(intervals: list[Interval], truth: float) -> str:
    return f"{100 * np.mean([one.low <= truth <= one.high for one in intervals]):.1f}"


def width(intervals: list[Interval]) -> str:
    return f"{np.mean([one.high - one.low for one in intervals]):.1f}"


if __name__ == "__main__":
    print("world | covers | width | reviewed alone: covers | width | automatic labels: covers | difference covers")
    for name, world in WORLDS.items():
        rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 1)
        first_truth, second_truth = world.truths()
        drawn = [world.tallies(rng) for _ in range(TRIALS)]
        both = [powered_accuracy(first) for first, _ in drawn]
        alone = [accuracy_interval(*first.people[0, first.in_sample].T) for first, _ in drawn]
        naive = [accuracy_interval(*first.automatic[0].T) for first, _ in drawn]
        leads = [powered_difference(second, first) for first, second in drawn]
        cells = [coverage(both, first_truth), width(both), coverage(alone, first_truth), width(alone)]
        print(name, *cells, coverage(naive, first_truth), coverage(leads, second_truth - first_truth), sep=" | ")
