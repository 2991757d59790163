"""Pairs that differ by one replaced phrase, and unrelated words to set against an aligned pair."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations, product

from recast.annotation.examples import Example
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotation.spans import Span, Spans
from recast.annotation.targets import Target
from recast.annotators.alignment.edits import changed_spans
from recast.annotators.alignment.words import CONTENT_TAGS
from recast.annotators.windows import by_windows, same_premise
from recast.core.json_rows import Json
from recast.core.text import ARTICLES
from recast.models import wordnet
from recast.models.vectors import similarity
from recast.parsing.learned.word_table import word_similarity
from recast.storage.word_lists import word_lists
from recast.tasks.negatives import Negatives
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item, raised

MAX_PHRASE_WORDS = 6
RELATED_ABOVE = 0.4  # cosine of the word vectors
_COSTS = {"function word": 4, "never replaced": 3, "other tag": 2}  # of a negative's end; distance costs up to 1
_FAR = 10
_SPARE_WORDS = 8
LONG_EDIT = 3


def note_replaceable_words(examples: Iterable[Example], options: TaskOptions) -> Iterator[Example]:
    """Tell each row which of its words other rows replace, and by what.

    As negatives such words give least away, but two that replace each other, or the same word, are related.
    """
    return by_windows(examples, _with_replaceable_words, together=same_premise)


def _with_replaceable_words(window: list[Example]) -> list[list[Example]]:
    bags = [[set(re.findall(r"\w+", text.lower())) - ARTICLES for text in example.texts] for example in window]
    substitutes: dict[str, set[str]] = {}
    for bag in bags:
        edited = bag[0] ^ bag[-1]
        if len(edited) <= MAX_PHRASE_WORDS:
            for word in edited:
                substitutes.setdefault(word, {word}).update(edited & bag[-1 if word in bag[0] else 0])
    noted = []
    for example, bag in zip(window, bags):
        known = sorted((bag[0] | bag[-1]) & substitutes.keys())
        related = [[a, b] for a, b in combinations(known, 2) if not substitutes[a].isdisjoint(substitutes[b])]
        noted.append([replace(example, fields=example.fields | {"replaceable": known, "related": related})])
    return noted


def substitutions(premise: Sentence, hypothesis: Sentence) -> list[tuple[Span, Span]]:
    """One edit, or the same edit made at several places. Empty if the sentences differ in more."""
    old, new = changed_spans(premise.tokens, hypothesis.tokens)
    a = [_one_article(word) for word in premise.words[slice(*old)]]
    b = [_one_article(word) for word in hypothesis.words[slice(*new)]]
    edits = [op[1:] for op in SequenceMatcher(None, a, b, autojunk=False).get_opcodes() if op[0] != "equal"]
    if (
        len(edits) > 1
        and len({(*a[i:j], "", *b[k:m]) for i, j, k, m in edits}) == 1
        and all(i < j and k < m for i, j, k, m in edits)
    ):
        return [((old[0] + i, old[0] + j), (new[0] + k, new[0] + m)) for i, j, k, m in edits]
    if not edits or max(len(a), len(b)) > MAX_PHRASE_WORDS:
        return []
    if not a or not b:  # "room" against "living room": the shared word belongs to both phrases.
        longer, span = (premise, old) if a else (hypothesis, new)
        leftward = any(0 <= word.head < span[0] for word in longer.words[slice(*span)]) or span[1] == len(longer)
        old, new = ((start - 1, end) if leftward else (start, end + 1) for start, end in (old, new))
    return [(old, new)] if min(old[0], new[0]) >= 0 and old[1] <= len(premise) and new[1] <= len(hypothesis) else []


def head_of(sentence: Sentence, span: Span) -> Word:
    """The last word of the span whose head lies outside it."""
    return next(word for word in sentence.words[slice(*span)][::-1] if not span[0] <= word.head < span[1])


def unrelated(one: Word, other: Word, item: Item) -> bool:
    """Whether two words of the pair can safely be labelled unaligned."""
    forms = sorted([one.lower, other.lower])
    if one.lemma == other.lemma or one.upos == other.upos == "NUM" or forms in item.example.fields.get("related", ()):
        return False
    return words_apart(*forms, item.options.wordnet)


@lru_cache(maxsize=50_000)
def words_apart(one: str, other: str, use_wordnet: bool) -> bool:
    """By their families, by two sets of vectors, and if asked, by WordNet. A word without a vector cannot be judged."""
    if any(family.issuperset((one, other)) for family in word_lists(__file__)["families"].values()):
        return False
    cosine = similarity(one, other)
    if cosine is None or max(cosine, word_similarity(one, other) or 0) > RELATED_ABOVE:
        return False
    return not (use_wordnet and wordnet.relation(one, other))


def are_unrelated(record: Record, spans: Spans, parsed: Callable[[], list[Word]]) -> bool:
    """Whether two phrases can be labelled unaligned beside a link that a language model found."""
    first, second = (record.text.lower().split()[slice(*span)] for span in spans)
    return all(words_apart(*sorted(words), False) for words in product(first, second))


def _one_article(word: Word) -> str:
    """Its lower case, in which "a" and "an" are one word."""
    return "a" if word.lower == "an" else word.lower


def _candidates(item: Item, edit: tuple[Span, Span], edits: list[tuple[Span, Span]]) -> Iterator[tuple[Word, Word]]:
    """Unrelated pairs, those most like the aligned pair first: one end is the edited word, the other resembles it."""
    ends = [head_of(sentence, span) for sentence, span in zip(item.sentences, edit)]
    replaceable = item.example.fields.get("replaceable", ())

    def unlikeness(word: Word, side: int) -> float:
        faults = {
            "function word": word.upos not in CONTENT_TAGS and word.upos != ends[side].upos,
            "never replaced": word.lower not in replaceable,
            "other tag": word.upos != ends[side].upos,
        }
        return sum(_COSTS[fault] for fault in raised(faults)) + min(1, abs(word.index - ends[side].index) / _FAR)

    ranked = []
    for side, sentence in enumerate(item.sentences):
        edited = {index for spans in edits for index in range(*spans[side])}
        for word in sentence:
            if not word.is_punctuation and word.index not in edited:
                ranked.append((unlikeness(word, side) + item.rng.random() / 2, side, word.index))
    pairs: list[tuple[Word, Word]] = []
    others: tuple[list[Word], list[Word]] = ([], [])
    for _, side, index in sorted(ranked):
        word = item.sentences[side][index]
        pairs.append((ends[0], word) if side else (word, ends[1]))
        others[side].append(word)
    # Where the edited words have no vector, no pair with them can be checked.
    pairs += product(others[0][:_SPARE_WORDS], others[1][:_SPARE_WORDS])
    return (pair for pair in pairs if unrelated(*pair, item))


def aligned_targets(item: Item, edits: Sequence[tuple[Span, Span]], infos: Sequence[Json]) -> list[Target] | Rejection:
    """Each aligned pair of phrases, and for each one pair of unrelated words."""
    premise, hypothesis = item.sentences
    cut = len(premise)
    negatives: Negatives[tuple[Word, Word]] = Negatives()
    targets = []
    for (old, new), info in zip(edits, infos):
        phrases = " ".join(premise.tokens[slice(*old)]), " ".join(hypothesis.tokens[slice(*new)])
        relation = wordnet.relation(*phrases) if item.options.wordnet else None
        details = info | {"relation": relation} if relation else info
        targets.append(Target(old, "aligned", (cut + new[0], cut + new[1]), details))
        pair = negatives.first(_candidates(item, (old, new), list(edits)))
        if not pair:
            return Rejection("no-unrelated-words", "no two words could be shown to be unrelated")
        first = pair[0].index
        second = cut + pair[1].index
        targets.append(Target((first, first + 1), "unaligned", (second, second + 1), rule="unrelated-words"))
    return sorted(targets, key=lambda target: target.spans)
