from collections import Counter

import numpy as np
import pytest
from helpers import matched
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

from recast.behaviour.judging import judge_use
from recast.evaluation.agreement import krippendorff_alpha, span_f1
from recast.evaluation.intervals import Interval, accuracy_interval, holm
from recast.evaluation.scores import balanced_accuracy, grouped_accuracy, macro_f1, mean_of
from recast.probes.trial import code_blocks
from recast.probes.verdict import judge, weigh

SIMULATIONS = 1000


def simulated_hits(rng, groups, accuracy, run_noise=0.0):
    """Groups of very different sizes and difficulties, and three training runs."""
    sizes = 1 + rng.lognormal(2, 0.8, groups).astype(int)
    group = np.repeat(np.arange(groups), sizes)
    probabilities = rng.beta(8 * accuracy, 8 * (1 - accuracy), groups)[group]
    shared = rng.random(len(group))
    return np.array([shared < probabilities + rng.normal(0, run_noise) for _ in range(3)]), group


@pytest.mark.parametrize("groups", [10, 30, 100])
@pytest.mark.parametrize(("accuracy", "run_noise"), [(0.6, 0), (0.6, 0.04), (0.9, 0)])
def test_intervals_cover_the_true_accuracy(groups, accuracy, run_noise):
    rng = np.random.default_rng(groups)
    found = [grouped_accuracy(*simulated_hits(rng, groups, accuracy, run_noise)) for _ in range(SIMULATIONS)]
    assert 0.93 <= np.mean([own.low <= 100 * accuracy <= own.high for own in found]) <= 0.995


@pytest.mark.parametrize("groups", [10, 30, 100])
def test_paired_intervals_cover_no_difference(groups):
    rng, covered = np.random.default_rng(groups), []
    for _ in range(SIMULATIONS):
        group = simulated_hits(rng, groups, 0.7)[1]
        first, second = (
            mean_of(100.0 * (rng.random((3, len(group))) < rng.beta(6, 2, groups)[group]), group) for _ in range(2)
        )
        interval = (first - second).estimate().interval()
        covered.append(interval.low <= 0 <= interval.high)
    assert 0.93 <= np.mean(covered) <= 0.995


@pytest.mark.parametrize("items", [10, 31, 200])
def test_independent_items_get_wilsons_interval_which_rises_with_the_score(items):
    found = [accuracy_interval(np.arange(items) < right) for right in range(items + 1)]
    wilson = [stats.binomtest(right, items).proportion_ci(method="wilson") for right in range(items + 1)]
    ends = np.array([one.ends for one in found])
    assert ends == pytest.approx(100 * np.array(wilson), abs=1e-6)
    assert (np.diff(ends, axis=0) > 0).all()


@pytest.mark.parametrize("accuracies", [(0.4, 0.6), (0.7, 0.9), (0.9, 1)])
@pytest.mark.parametrize("items", [12, 31, 200])
def test_intervals_cover_with_independent_items(items, accuracies):
    """Over a range of accuracies, since with whole counts the coverage of any interval jumps from one to the next."""
    rng = np.random.default_rng(items)
    truths = rng.uniform(*accuracies, SIMULATIONS)
    found = [accuracy_interval(rng.random(items) < truth) for truth in truths]
    assert np.mean([own.low <= 100 * truth <= own.high for own, truth in zip(found, truths)]) >= 0.93


@pytest.mark.parametrize("groups", [12, 31, 100])
@pytest.mark.parametrize("accuracy", [0.8, 0.97])
def test_intervals_cover_where_a_group_is_wholly_right_or_wholly_wrong(groups, accuracy):
    rng, covered = np.random.default_rng(groups), []
    for _ in range(SIMULATIONS):
        sizes = rng.integers(1, 20, groups)
        interval = accuracy_interval(sizes * (rng.random(groups) < accuracy), sizes)
        covered.append(interval.low <= 100 * accuracy <= interval.high)
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("sizes", [[5] * 31, [1] * 30 + [2], [1, 2, 3] * 12])
def test_a_right_answer_more_never_lowers_an_interval_of_errors_that_are_spread_over_groups(sizes):
    found = [accuracy_interval(np.array(sizes) - (np.arange(len(sizes)) < wrong), sizes).low for wrong in np.arange(12)]
    assert found == sorted(found, reverse=True)


def test_independent_items_in_groups_get_nearly_wilsons_interval():
    rng = np.random.default_rng(0)
    right = rng.binomial(4, 0.8, (200, 50))
    ours = np.mean([np.diff(accuracy_interval(row, [4] * 50).ends) for row in right])
    wilson = np.mean([100 * np.diff(stats.binomtest(row.sum(), 200).proportion_ci(method="wilson")) for row in right])
    assert 1 < ours / wilson < 1.1


@pytest.mark.parametrize(("gained", "lost"), [(0.02, 0), (0.1, 0), (0.1, 0.05), (0.3, 0.1)])
@pytest.mark.parametrize("items", [12, 40, 200])
def test_the_interval_of_a_gain_covers_even_where_few_items_differ(items, gained, lost):
    rng = np.random.default_rng(items)
    changes = rng.choice([100, -100, 0], (SIMULATIONS, items), p=[gained, lost, 1 - gained - lost])
    found = [mean_of(change, np.arange(items)).estimate().interval() for change in changes]
    assert np.mean([own.low <= 100 * (gained - lost) <= own.high for own in found]) >= 0.93
    assert all(own.low < own.high for own in found)


def test_scores_equal_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    gold, predicted, groups = rng.integers(0, 3, 200), rng.integers(0, 4, 200), rng.integers(0, 20, 200)
    assert macro_f1(gold, predicted, groups).whole == pytest.approx(100 * f1_score(gold, predicted, average="macro"))
    assert balanced_accuracy(gold, predicted % 3, groups, np.arange(3)).whole == pytest.approx(
        100 * balanced_accuracy_score(gold, predicted % 3)
    )


def test_copies_within_a_group_do_not_narrow_an_interval():
    hits = np.arange(40) % 4 > 0
    once, copied = (grouped_accuracy(np.repeat(hits, n), np.repeat(np.arange(40), n)) for n in (1, 50))
    assert copied.high - copied.low >= 0.98 * (once.high - once.low)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def verdict(size, **accuracies):
    rng = np.random.default_rng(0)
    draws = rng.random(size)
    scores = {name: mean_of(100.0 * (draws < own / 100), np.arange(size) // 4) for name, own in accuracies.items()}
    return judge(weigh("accuracy", scores))


@pytest.mark.parametrize(
    ("size", "probe", "words", "position", "expected"),
    [
        (2000, 90, 70, 55, "learnable"),
        (2000, 99.6, 80, 99.2, "shortcut"),
        (400_000, 99.6, 80, 99.2, "shortcut"),
        (2000, 70, 80, 50, "shortcut"),
        (2000, 50, 50, 50, "not-learnable"),
        (400_000, 50.2, 50, 50, "not-learnable"),
        (24, 62, 55, 50, "inconclusive"),
    ],
)
def test_the_decision_rule(size, probe, words, position, expected):
    assert verdict(size, prior=50, probe=probe, words=words, position=position)[0] == expected


def test_a_shortcut_states_its_share():
    assert "position gets 99%" in verdict(400_000, prior=50, probe=99.6, words=80, position=99.2)[1]


def test_systems_that_guess_are_seldom_called_learnable_or_a_shortcut():
    rng, groups = np.random.default_rng(0), np.arange(300) // 10
    names = ("prior", "probe", "words", "position")
    trials = ({name: mean_of(100.0 * (rng.random(300) < 0.5), groups) for name in names} for _ in range(400))
    found = Counter(judge(weigh("accuracy", scores))[0] for scores in trials)
    assert found["learnable"] + found["shortcut"] <= 20


@pytest.mark.parametrize(
    ("intact", "shuffled", "expected"),
    [
        ((-9, -12, -6), (-7, -10, -4), "used"),
        ((0, -1, 1), (0, -1, 1), "no evidence of use"),
        ((-9, -12, -6), (0, -1, 1), "no evidence of use"),
        ((-9, -12, -6), (-3, -7, 1), "inconclusive"),
    ],
)
def test_the_rule_for_use(intact, shuffled, expected):
    intact, shuffled = (Interval(**dict(zip(("value", "low", "high"), own))) for own in (intact, shuffled))
    assert judge_use({"intact": intact, "random": intact, "shuffled": shuffled})[0] == expected


def test_code_blocks_grow_and_cut_no_group():
    groups = np.random.default_rng(0).integers(0, 200, 3000)
    blocks = code_blocks(groups, 0)
    assert sorted(np.concatenate(blocks)) == list(range(3000)) and len(blocks[-1]) > 10 * len(blocks[0])
    assert sum(len(set(groups[block])) for block in blocks) == 200


def test_alpha_on_a_case_worked_by_hand():
    # 20 values, 14 of them 0; 4 units disagree. Alpha is 1 - 19 * 4 / (14 * 6).
    records = [[{"unit": a}, {"unit": b}] for a, b in zip("0100000010", "1110010000")]
    assert krippendorff_alpha(records).value == pytest.approx(1 - 19 * 4 / (14 * 6))


def test_spans_that_only_meet_count_for_overlap_alone():
    pair = [(((0, 2),), "x"), (((4, 5),), "x")], [(((1, 3),), "x"), (((4, 5),), "x")]
    assert [span_f1([matched(*pair)], overlap=overlap).value for overlap in (False, True)] == [50, 100]
