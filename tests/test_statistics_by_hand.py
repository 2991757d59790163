"""Each statistic has the value that SciPy or scikit-learn gives, or that was worked out by hand.

The simulations in test_statistics.py show that intervals cover the truth. They would pass a slightly wrong formula.
"""

import math

import numpy as np
import pytest
from helpers import matched
from scipy import stats
from sklearn import metrics

from recast.evaluation import label_sets, powered
from recast.evaluation.agreement import krippendorff_alpha, span_f1
from recast.evaluation.baselines import best_lookup, best_lookup_accuracy, guesses_from_words
from recast.evaluation.intervals import Estimate, Interval, accuracy_interval, holm
from recast.evaluation.scores import (
    balanced_accuracy,
    confusions,
    entropy_bits,
    grouped_accuracy,
    label_scores,
    macro_f1,
    mean_of,
)

EVEN = np.array([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])  # No one of them makes most of the variance.
EACH_ALONE = np.arange(len(EVEN))
NORMAL = 1e12  # degrees of freedom at which Student's t is the normal distribution


def ends(interval):
    return pytest.approx((interval.low, interval.high))


def wilson(successes, trials, confidence=0.95):
    return tuple(100 * end for end in stats.binomtest(successes, trials).proportion_ci(confidence, "wilson"))


def test_the_mean_of_independent_values_has_students_interval_and_p():
    estimate = mean_of(EVEN - 3, EACH_ALONE).estimate(scale=1)
    reference = stats.ttest_1samp(EVEN - 3, 0)
    assert estimate.p == pytest.approx(reference.pvalue)
    assert ends(estimate.interval()) == tuple(reference.confidence_interval())
    assert ends(estimate.interval(comparisons=5)) == tuple(reference.confidence_interval(0.99))


def test_a_difference_is_a_paired_t_test():
    other = EVEN + np.tile([0, 1, 3], 4)
    estimate = (mean_of(EVEN, EACH_ALONE) - mean_of(other, EACH_ALONE)).estimate(scale=1)
    assert (estimate.value, estimate.p) == pytest.approx((-4 / 3, stats.ttest_rel(EVEN, other).pvalue))


@pytest.mark.parametrize("offsets", [[-1, 1], [-2, 0.5, 1.5]])
def test_the_variances_of_groups_and_of_runs_add_up_as_in_welchs_test(offsets):
    estimate = mean_of(EVEN + np.array(offsets)[:, None], EACH_ALONE).estimate(scale=1)
    reference = stats.ttest_ind(EVEN, offsets, equal_var=False)
    assert (estimate.freedom, estimate.p) == pytest.approx((reference.df, reference.pvalue))


def test_runs_that_differ_alike_in_every_group_have_only_the_variance_of_runs():
    estimate = mean_of(np.array([[10.0], [20], [60]]).repeat(10, 1), np.arange(10)).estimate()
    assert ends(estimate.interval()) == tuple(stats.ttest_1samp([10, 20, 60], 0).confidence_interval())


def test_a_variance_that_one_group_makes_has_few_degrees_of_freedom():
    values = np.eye(20)[0]
    kurtosis = stats.kurtosis(values, fisher=False)
    assert mean_of(values, np.arange(20)).estimate().freedom == pytest.approx(2 * 20 / (kurtosis - 1))


def test_a_figure_of_nine_groups_has_no_interval_and_proves_nothing():
    share = grouped_accuracy(np.arange(36) % 4 > 0, np.arange(36) // 4)
    gain = mean_of(np.full(9, 100.0), np.arange(9)).estimate()
    assert share.to_json() == {"value": 75, "low": None, "high": None} and Interval(**share.to_json()) == share
    assert share.text() == "75.0 [too few groups for an interval]"
    assert gain.p == 1 and gain.interval().ends is None and not gain.interval().low > 0


@pytest.mark.parametrize("groups", [10, 12, 300])
def test_every_figure_without_variance_has_the_same_allowance(groups):
    unseen = wilson(0, groups)[1]
    alike = np.ones(3 * groups), np.arange(groups).repeat(3)
    gain = (mean_of(*alike) - mean_of(*alike)).estimate()
    assert ends(gain.interval()) == (-unseen, unseen) and gain.p == 1
    assert ends(grouped_accuracy(*alike)) == (100 - unseen, 100)
    assert ends(krippendorff_alpha(labelled(*["ab" * (groups // 2)] * 2))) == (1 - 2 * unseen / 100, 1)


def test_a_small_gain_in_every_one_of_a_few_groups_is_not_significant():
    small, large = (mean_of(np.full(12, gain), EACH_ALONE).estimate() for gain in (5.0, 50.0))
    assert small.interval().low < 0 < large.interval().low and large.p < 0.05 < small.p


def test_an_interval_stays_within_its_bounds():
    assert ends(Estimate(1, 5, 10).interval(bounds=(0, 3))) == (0, 3)


def test_an_interval_is_written_to_the_digits_asked_for():
    interval = Interval(value=1.234, low=0.5, high=2)
    assert (interval.text(), interval.text(2)) == ("1.2 [0.5, 2.0]", "1.23 [0.50, 2.00]")


def test_a_percentage_has_wilsons_interval_for_as_many_trials_as_give_its_error():
    error_of_50_trials = 100 * math.sqrt(0.8 * 0.2 / 50)
    assert ends(Estimate(80, error_of_50_trials, NORMAL).share_interval(groups=25)) == wilson(40, 50)


def test_groups_that_are_all_half_right_count_every_target_with_students_t():
    confidence = 2 * stats.norm.cdf(stats.t.ppf(0.975, 11)) - 1
    assert ends(grouped_accuracy(np.tile([0, 1], 12), EACH_ALONE.repeat(2))) == wilson(12, 24, confidence)


def test_counts_give_the_same_interval_as_hits():
    hits = np.arange(60) % 7 > 1
    groups = np.arange(60) // 5
    from_counts = accuracy_interval(np.bincount(groups, hits), [5] * 12)
    assert dict(from_counts) == pytest.approx(dict(grouped_accuracy(hits, groups)))


def test_holm_leaves_a_lone_p_alone_and_none_above_one():
    assert (holm([]), holm([0.0]), holm([0.3]), holm([0.6, 0.7])) == ([], [0.0], [0.3], [1, 1])


GOLD = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 0, 1, 4])
PREDICTED = np.array([0, 0, 1, 3, 1, 1, 0, 2, 0, 0, 3, 0])


def test_each_labels_scores_are_scikit_learns_and_an_unused_label_has_none():
    scores = label_scores(GOLD, PREDICTED, EACH_ALONE, list("abcdef"))
    *shares, support = metrics.precision_recall_fscore_support(GOLD, PREDICTED, zero_division=0)
    assert list(scores) == list("abcde") and [score.support for score in scores.values()] == list(support)
    found = [[getattr(score, name) for score in scores.values()] for name in ("precision", "recall", "f1")]
    assert found == pytest.approx(100 * np.array(shares))


def test_a_labels_interval_rests_only_on_the_groups_that_have_it():
    gold = np.repeat([0, 1, 2], [4, 12, 30])
    scores = label_scores(gold, gold, np.arange(46), ["rare", "middling", "common"])
    assert scores["rare"].f1_interval.ends is None and ends(scores["middling"].f1_interval) == wilson(12, 12)


def test_leaving_a_group_out_gives_the_score_of_the_others():
    others = [left_out != EACH_ALONE for left_out in EACH_ALONE]
    f1 = [metrics.f1_score(GOLD[kept], PREDICTED[kept], average="macro") for kept in others]
    assert macro_f1(GOLD, PREDICTED, EACH_ALONE).partial[0] == pytest.approx(100 * np.array(f1))
    recalls = balanced_accuracy(GOLD, PREDICTED, EACH_ALONE, np.array([0, 4]))
    assert (recalls.whole[0], recalls.partial[0, -1]) == pytest.approx(((60 + 0) / 2, 60))


def test_confusions_are_averaged_over_runs():
    runs = np.array([PREDICTED, GOLD, GOLD])
    expected = np.mean([metrics.confusion_matrix(GOLD, run, labels=range(5)) for run in runs], 0)
    assert confusions(GOLD, runs, 5) == expected.round(2).tolist()


def test_entropy_is_in_bits():
    assert entropy_bits(np.array([7, 7, 1, 2])) == 1.5


def test_a_set_holds_each_likely_label_and_is_never_empty():
    probabilities = np.array([[0.6, 0.9, 0.5], [0.1, 0.2, 0.4]])
    assert label_sets.likely_labels(probabilities).tolist() == [[True, True, False], [False, False, True]]


def test_the_scores_of_sets_are_scikit_learns():
    rng = np.random.default_rng(0)
    gold = rng.random((40, 3)) < 0.3
    predicted = rng.random((40, 3)) < 0.5
    groups = rng.integers(8, size=40)
    by_label = [metrics.balanced_accuracy_score(*columns) for columns in zip(gold.T, predicted.T)]
    assert label_sets.balanced_accuracy(gold, predicted[None], groups).whole == pytest.approx(100 * np.mean(by_label))
    counts = label_sets.label_counts(gold, predicted[None], groups)
    for average, score in (("micro", label_sets.micro_f1), ("macro", label_sets.macro_f1)):
        without_first = metrics.f1_score(gold[groups > 0], predicted[groups > 0], average=average)
        assert score(counts).partial[0, 0] == pytest.approx(100 * without_first)


def test_a_lookup_answers_each_cues_commonest_label():
    assert best_lookup("aaabb", "xyyzz") == list("yyyzz")
    assert best_lookup_accuracy("aaabb", "xyyzz") == 80


def test_guesses_from_words_use_word_order_and_never_the_same_group():
    labels = ["bites", "bitten"] * 5
    assert guesses_from_words(["dog bites man", "man bites dog"] * 5, labels, np.arange(10) // 2) == labels
    only_its_group_tells = guesses_from_words([f"w{n // 2}" for n in range(20)], [*"aabb" * 5], np.arange(20) // 2)
    assert np.mean(np.array(only_its_group_tells) == [*"aabb" * 5]) <= 0.5


def test_nothing_is_guessed_from_too_few_groups_or_one_label():
    assert guesses_from_words(["a", "b"] * 4, ["x", "y"] * 4, np.arange(8) // 2) is None
    assert guesses_from_words(["a"] * 6, [*"xxxxxy"], range(6)) is None


def labelled(*annotators):
    """A record for each column. A dash is a unit that the annotator passed over."""
    return [[{} if label == "-" else {"unit": label} for label in column] for column in zip(*annotators)]


def test_alpha_with_three_annotators_and_missing_labels():
    # Seven labels can be paired: four a and three b. The one mixed unit has four unlike ordered pairs, among three.
    alpha = krippendorff_alpha(labelled("aabb", "aab-", "-b--"))
    assert alpha.value == pytest.approx(1 - (4 / 2) * (7 - 1) / (2 * 4 * 3))
    assert alpha.ends is None


def test_alpha_needs_two_labels_that_were_each_compared():
    assert krippendorff_alpha([]) is krippendorff_alpha(labelled("aab", "aa-")) is None


@pytest.mark.parametrize(
    ("span", "label", "meets"),
    [((1, 3), "x", True), ((3, 9), "x", True), ((0, 2), "x", False), ((4, 5), "x", False), ((2, 4), "y", False)],
)
def test_spans_meet_if_they_share_a_token_and_a_label(span, label, meets):
    assert span_f1([matched([(((2, 4),), "x")], [((span,), label)])], overlap=True).value == 100 * meets


def test_f1_of_spans_counts_a_record_that_only_one_annotator_marked():
    first, second = [(((0, 1),), "x")], [(((1, 2),), "x")]
    assert span_f1([matched(first, first + second), matched([], second), []], overlap=False).value == 50
    assert span_f1([[]], overlap=False) is None


def tallies(people, automatic, targets=10):
    """Of one run. `people` has the right answers of the first groups, which are the reviewed ones."""

    def sums(right):
        rows = [(count, targets) for count in right]
        return np.array([rows + [(0, 0)] * (len(automatic) - len(rows))], float)

    return powered.Tallies(sums(people), sums(automatic[: len(people)]), sums(automatic))


REVIEWED = [5, 9, 7, 8, 6, 10, 7, 9, 4, 8, 6, 9]
UNREVIEWED = [8, 9, 10, 7] * 9


def test_with_every_record_reviewed_the_automatic_labels_add_nothing():
    counts = tallies(REVIEWED, REVIEWED[::-1])
    assert dict(powered.powered_accuracy(counts)) == pytest.approx(dict(accuracy_interval(REVIEWED, [10] * 12)))
    assert powered.reviews_to_halve(counts, powered.powered_accuracy(counts), 12, 12) is None


def test_automatic_labels_that_mislead_get_no_weight():
    counts = tallies(REVIEWED, [14 - right for right in REVIEWED] + UNREVIEWED)
    assert powered.powered(counts).value == pytest.approx(10 * np.mean(REVIEWED))


@pytest.mark.parametrize(("mistakes", "squares"), [([], [2.5**2]), ([1, -1], [1, 1, 2.5**2])])
def test_good_automatic_labels_correct_the_sample_with_room_for_unseen_mistakes(mistakes, squares):
    people = np.array(REVIEWED) + np.pad(np.array(mistakes, int), (0, 12 - len(mistakes)))
    everything = np.array(REVIEWED + UNREVIEWED)

    def left_out_in_turn(right):
        means = [10 * np.delete(right, group).mean() for group in range(len(right))]
        return np.array(means + [10 * right.mean()] * (48 - len(right)))

    ours = left_out_in_turn(people)
    correction = left_out_in_turn(everything) - left_out_in_turn(everything[:12])
    weight = min(1, -stats.linregress(correction, ours).slope)
    jackknife_variance = 47 * np.var(ours + weight * correction)
    unseen_variance = stats.norm.ppf(0.975) ** 2 * (36 / 48) * np.mean(squares) * (100 / 120) ** 2
    estimate = powered.powered(tallies(people, everything))
    assert estimate.value == pytest.approx(10 * (people.mean() + weight * (everything.mean() - np.mean(REVIEWED))))
    assert estimate.error**2 == pytest.approx(jackknife_variance + weight * unseen_variance)
    assert estimate.freedom == 11


def test_a_lead_on_peoples_labels_is_paired():
    second = tallies(REVIEWED, REVIEWED + UNREVIEWED)
    first = tallies([right - 2 for right in REVIEWED], [right - 2 for right in REVIEWED + UNREVIEWED])
    unseen = wilson(0, 12)[1]
    assert ends(powered.powered_difference(second, first)) == (20 - unseen, 20 + unseen)


def test_four_times_the_reviews_halve_an_interval_if_the_test_set_has_them():
    counts = tallies(REVIEWED, REVIEWED + UNREVIEWED)
    alone = accuracy_interval(REVIEWED, [10] * 12)
    assert powered.reviews_to_halve(counts, alone, 12, 1000) in (36, 37)  # It rounds up.
    assert powered.reviews_to_halve(counts, alone, 12, 47) is None


@pytest.mark.parametrize("value", [-1, 0, 100, 101])
def test_a_share_at_or_past_its_end_has_an_interval(value):
    assert ends(Estimate(value, 1.5, 19).share_interval(groups=20)) == wilson(20 * (value > 0), 20)
