"""How well labels can be guessed from a part of each item that should not give them away."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from recast.evaluation.folds import group_folds

FOLDS = 5


def best_lookup(cues: Sequence[Hashable], labels: Sequence[str]) -> list[str]:
    """For each item, the commonest label among the items that have its cue. No rule on the cue alone does better."""
    counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for cue, label in zip(cues, labels):
        counts[cue][label] += 1
    return [counts[cue].most_common(1)[0][0] for cue in cues]


def best_lookup_accuracy(cues: Sequence[Hashable], labels: Sequence[str]) -> float:
    """The accuracy of `best_lookup`, in percent."""
    right = sum(guess == label for guess, label in zip(best_lookup(cues, labels), labels))
    return 100 * right / len(labels)


def guesses_from_words(texts: Sequence[str], labels: Sequence[str], groups: Sequence[int]) -> list[str] | None:
    """Each text's label, as guessed from its words and pairs of words by a classifier that never saw its group.

    None if there are too few groups, or if some fold leaves only one label to learn from.
    """
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline

    if len(set(groups)) < FOLDS:
        return None
    folds = [(sorted(set(range(len(texts))) - set(test)), test) for test in group_folds(groups, FOLDS)]
    if any(len({labels[number] for number in train}) == 1 for train, _ in folds):
        return None
    words = CountVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), binary=True)
    classifier = make_pipeline(words, LogisticRegression(max_iter=1000))
    return cross_val_predict(classifier, list(texts), list(labels), cv=folds).tolist()
