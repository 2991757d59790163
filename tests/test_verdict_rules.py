"""The rules by which `check` and `erase` reach a verdict, on either side of each threshold."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from recast.behaviour.items import PairItem
from recast.behaviour.judging import Exam, Yardstick, erased_minus, judge_use
from recast.dataset.probe_results import Evidence
from recast.evaluation.intervals import Interval
from recast.evaluation.scores import mean_of
from recast.probes.breakdown import Pairing, paired_differences
from recast.probes.verdict import _folds, _shortfall, judge, weigh


def interval(value, low, high):
    return Interval(value=value, low=low, high=high)


NOTHING = (0, -1, 1)


def evidence(probe=(20, 15, 25), words=NOTHING, lead=(20, 15, 25), share=0):
    """Gains over the prior, and the probe's lead over the words, at a margin of 4. Position tells nothing."""
    return Evidence(
        measure="accuracy",
        scores={"probe": interval(70, 65, 75)},
        gain_over_prior={"probe": interval(*probe), "words": interval(*words), "position": interval(*NOTHING)},
        probe_gain_over={"words": interval(*lead), "position": interval(*probe)},
        margin=4,
        lookup_share={"words": share, "position": 0},
    )


STRONG = (18, 14, 22)


@pytest.mark.parametrize(
    ("given", "verdict", "reason"),
    [
        ({}, "learnable", "none gets 1% of its gain"),
        ({"words": STRONG, "lead": (2, 0.1, 3.9), "share": 89.9}, "learnable", "gets 89% of its gain"),
        ({"words": STRONG, "lead": (2, 0.1, 3.9), "share": 90}, "shortcut", "words gets 90% of the probe's gain"),
        ({"words": STRONG, "lead": (2, 0, 3.9)}, "shortcut", "words cannot be told from the probe"),
        ({"words": STRONG, "lead": (0.1, -3, 3.9)}, "shortcut", "words cannot be told from the probe"),
        ({"words": STRONG, "lead": (2, 0, 4)}, "inconclusive", "too wide"),
        ({"words": STRONG, "lead": (0, -3, 3.9)}, "shortcut", "words does at least as well as the probe"),
        ({"words": STRONG, "lead": (0, -4, 4)}, "inconclusive", "too wide"),
        # A lookup that does not itself surely beat the prior is no shortcut.
        ({"words": (18, 0, 36), "lead": NOTHING, "share": 95}, "inconclusive", "too wide"),
        # A gain counts from a quarter of the margin on, and only if it is surely above zero.
        ({"probe": (1, 0.1, 2)}, "learnable", "beats the prior"),
        ({"probe": (0.9, 0.1, 2)}, "not-learnable", "nothing beats the prior"),
        ({"probe": (2, 0, 3.9)}, "not-learnable", "nothing beats the prior"),
        ({"probe": (2, 0, 4)}, "inconclusive", "too wide"),
        ({"probe": NOTHING, "words": (2, -1, 5)}, "inconclusive", "too wide"),
    ],
)
def test_the_verdict_of_a_check(given, verdict, reason):
    found, said = judge(evidence(**given))
    assert found == verdict and reason in said


def test_of_two_shortcuts_the_stronger_is_named():
    gains = dict.fromkeys(("probe", "words", "position"), interval(*STRONG))
    leads = {"words": interval(0, -1, 1), "position": interval(-2, -3, -1)}
    both = evidence().model_copy(update={"gain_over_prior": gains, "probe_gain_over": leads})
    assert "position" in judge(both)[1]


GROUPS = np.arange(200)


def right_on(count):
    return 100.0 * (count > GROUPS)


def weighed(**right):
    return weigh("accuracy", {name: mean_of(right_on(count), GROUPS) for name, count in right.items()})


def test_the_lookups_gains_hold_together_and_shares_are_of_the_probes_gain():
    found = weighed(prior=60, probe=160, words=85, position=60)
    over_prior = stats.ttest_rel(right_on(160), right_on(60)).confidence_interval()
    of_words = stats.ttest_rel(right_on(85), right_on(60)).confidence_interval(1 - 0.05 / 2)
    over_words = stats.ttest_rel(right_on(160), right_on(85)).confidence_interval()
    assert found.gain_over_prior["probe"].low == pytest.approx(over_prior.low)
    assert found.gain_over_prior["words"].low == pytest.approx(of_words.low, abs=0.1)
    assert found.probe_gain_over["words"].low == pytest.approx(over_words.low)
    assert found.lookup_share == pytest.approx({"words": 25, "position": 0})
    assert found.margin == pytest.approx(7)


def test_a_probe_that_gains_nothing_has_no_shares_and_the_margin_has_a_floor():
    found = weighed(prior=198, probe=198, words=199, position=198)
    assert (found.lookup_share, found.margin) == ({}, 0.5)
    assert weighed(prior=198, probe=199, words=199, position=198).lookup_share["words"] == pytest.approx(100)


def table(group_sizes, total_records=None):
    """What `_shortfall` reads of a table whose records have one target each."""
    group = np.repeat(np.arange(len(group_sizes)), group_sizes)
    return SimpleNamespace(texts=[""] * len(group), group=group, total_records=total_records or len(group))


def test_the_records_that_would_settle_a_verdict_grow_with_the_square_of_the_widest_interval():
    assert _shortfall(table([1] * 100), evidence(lead=(20, 14, 26))) == (
        "about 900 such records, in as many more groups, would do",
        900,
    )
    assert _shortfall(table([1] * 100), evidence(probe=NOTHING, lead=NOTHING))[1] == 150
    cure, needed = _shortfall(table([2] * 5, total_records=11), None)
    assert needed == 2 * 30 * 5 and "--sample-size" in cure


@pytest.mark.parametrize(("sizes", "is_blamed"), [([16, 14], True), ([15, 15], False), ([28, 1], False)])
def test_a_group_is_blamed_if_it_has_most_of_enough_records(sizes, is_blamed):
    cure, needed = _shortfall(table(sizes), None)
    assert cure.startswith("one group holds 53%") == (needed is None) == is_blamed


@pytest.mark.parametrize(("targets", "groups", "is_enough"), [(500, 30, True), (499, 30, False), (500, 29, False)])
def test_held_out_splits_are_tested_on_only_if_they_are_large_enough(targets, groups, is_enough):
    # Ten targets are for training. Twenty more are held out, but share their groups, and so do not count.
    held_out = np.arange(10, 30 + targets)
    stand_in = SimpleNamespace(
        group=np.concatenate([np.arange(30) % 10, 10 + np.arange(targets) % groups]),
        in_split=lambda *names: held_out if "test" in names else np.arange(10),
        divide=lambda train, shares, seed: np.split(train, 2),
        folds=lambda count, *_: [None] * count,
    )
    assert len(_folds(stand_in, 0)) == (1 if is_enough else 5)


def test_a_tasks_own_lookup_decides_like_any_other():
    assert judge(weighed(prior=60, probe=160, words=85, position=60, near=100))[0] == "learnable"
    verdict, reason = judge(weighed(prior=60, probe=160, words=85, position=60, near=175))
    assert verdict == "shortcut" and "own cue (near) does at least as well as the probe" in reason


def test_the_p_of_a_difference_is_corrected_for_every_test_of_the_study():
    def measures(count):
        return {"accuracy": mean_of(right_on(count), GROUPS)}

    pairings = [
        Pairing("test", "mlp", "a", name, measures(20), measures(count)) for name, count in zip("bc", (120, 130))
    ]
    raw = [stats.ttest_rel(right_on(count), right_on(20)).pvalue for count in (120, 130)]
    found = [difference.measures["accuracy"] for difference in paired_differences(pairings)]
    assert [contrast.p for contrast in found] == pytest.approx([raw[0], 2 * raw[1]], rel=1e-6, abs=0)
    assert [(contrast.difference.value, contrast.tests) for contrast in found] == [(50, 2), (55, 2)]


LOSS = (-9, -12, -6)


@pytest.mark.parametrize(
    ("intact", "random", "shuffled", "verdict", "reason"),
    [
        (LOSS, LOSS, (-3, -6, -0.1), "used", "beyond the spread of both"),
        (LOSS, LOSS, (-3, -6, 0), "inconclusive", "against the shuffled control"),
        (LOSS, (-3, -6, 0), LOSS, "inconclusive", "against the random control"),
        ((-3, -6, 0), LOSS, LOSS, "inconclusive", "more --draws"),
        ((-1, -1.9, 0), LOSS, LOSS, "no evidence of use", "rules out a loss of 2"),
        ((-1, -2, 0), LOSS, LOSS, "inconclusive", "more --draws"),
        (LOSS, LOSS, (0, -1.9, 2), "no evidence of use", "than the shuffled control"),
        (LOSS, LOSS, (0, -2, 2), "inconclusive", "against the shuffled control"),
    ],
)
def test_the_finding_of_an_erasure(intact, random, shuffled, verdict, reason):
    gaps = {"intact": interval(*intact), "random": interval(*random), "shuffled": interval(*shuffled)}
    found, said = judge_use(gaps)
    assert found == verdict and reason in said


def test_a_gap_from_draws_adds_the_spread_of_one_more_draw_to_that_of_the_items():
    losses = np.array([1.0, 4, 9, 16])
    erased = GROUPS >= 130
    draws = np.array([2 * loss <= GROUPS for loss in losses])
    gap = Yardstick.plain(GROUPS).gap_from_draws(erased, draws, intact=np.ones(200))
    roots = np.sqrt(losses)
    least, most = stats.t.interval(0.95, 3, roots.mean(), roots.std(ddof=1) * np.sqrt(1 + 1 / 4))
    of_items = stats.ttest_rel(100.0 * erased, 100 * draws.mean(0)).confidence_interval()
    item_reach = (of_items.high - of_items.low) / 2
    assert least < 0 and gap.value == pytest.approx(7.5 - 65)
    assert gap.low == pytest.approx(gap.value - np.hypot(7.5 + least**2, item_reach))
    assert gap.high == pytest.approx(gap.value + np.hypot(most**2 - 7.5, item_reach))


def test_balanced_accuracy_is_the_mean_of_the_classes_that_are_present():
    yardstick = Yardstick(np.arange(4), np.array(["a", "a", "a", "b"]))
    measure = yardstick.measure(np.array([1, 1, 0, 0]))
    assert (measure.whole[0], measure.partial[0, -1]) == pytest.approx((100 / 3, 200 / 3))


def exam(entailed, others):
    labels = ["entailment"] * entailed + ["neutral"] * others
    return Exam([PairItem(id="", group=str(n), premise="", hypothesis="", label=name) for n, name in enumerate(labels)])


def test_skewed_items_are_judged_by_balanced_accuracy_and_so_is_their_baseline():
    assert (exam(30, 10).yardstick.name, exam(30, 10).baseline_score.value) == ("balanced accuracy", 50)
    assert (exam(29, 11).yardstick.name, exam(29, 11).baseline_score.value) == ("accuracy", 72.5)


def test_an_erasure_needs_ten_groups_and_a_model_that_beats_the_baseline():
    assert exam(5, 5).obstacle(np.ones(10)) is None
    assert "only 9 independent" in exam(5, 4).obstacle(np.ones(9))
    assert "does not measurably beat the commonest label" in exam(12, 8).obstacle(np.arange(20) < 12)


@pytest.mark.parametrize(
    ("items", "verdict"), [(20, "inconclusive"), (188, "inconclusive"), (189, "no evidence of use")]
)
def test_a_few_unchanged_answers_rule_out_no_loss(items, verdict):
    hits = np.ones(items)
    draws = np.ones((4, items))
    states = {"intact": hits, "erased": hits, "control": hits, "random": draws, "shuffled": draws}
    gaps = erased_minus(Yardstick.plain(np.arange(items)), states)
    assert gaps["intact"].low == pytest.approx(-100 * stats.binomtest(0, items).proportion_ci(method="wilson").high)
    assert judge_use(gaps)[0] == verdict


def test_a_loss_may_hide_in_a_rare_label():
    yardstick = Yardstick(np.arange(1000), np.arange(1000) < 20)
    widened = yardstick.gap(np.ones(1000), np.ones(1000))
    assert widened.low == pytest.approx(-100 * stats.binomtest(0, 2 * 20).proportion_ci(method="wilson").high)


@pytest.mark.parametrize(("groups", "reach"), [(12, 24.25), (30, 11.35), (1000, 0.4)])
def test_the_same_answers_on_a_few_groups_do_not_prove_two_encoders_equal(groups, reach):
    measures = {"accuracy": mean_of(100.0 * (np.arange(groups) % 2)[None], np.arange(groups))}
    (found,) = paired_differences([Pairing("test", "mlp", "first", "second", measures, measures)])
    interval = found.second_minus_first
    assert (interval.low, interval.value, interval.high) == pytest.approx((-reach, 0, reach), abs=0.05)
