"""Lexical alignment (Chen & Gao 2022, 4.2): the replaced phrase and its replacement, against unrelated words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations, islice

from recast.annotators import wordnet
from recast.annotators.alignment.edits import changed_spans
from recast.annotators.options import TaskOptions
from recast.annotators.task import Item, Task
from recast.core.examples import Example
from recast.core.records import Record, Rejection, Span, Target
from recast.core.sentence import Sentence, Word
from recast.core.text import ARTICLES
from recast.encoders.vectors import similarity
from recast.schemas.task_schema import load_schema
from recast.storage.word_lists import word_lists

MAX_PHRASE_WORDS = 6
RELATED_ABOVE = 0.4  # cosine of the word vectors
WINDOW_ROWS = 10_000
_CONTENT = frozenset({"NOUN", "PROPN", "ADJ", "VERB", "ADV", "NUM"})


def note_replaceable_words(examples: Iterable[Example], options: TaskOptions) -> Iterator[Example]:
    """Tell each row which of its words other rows replace, and by what.

    As negatives such words give least away, but two that replace each other, or the same word, are related.
    """
    stream = iter(examples)
    while window := list(islice(stream, WINDOW_ROWS)):
        bags = [[set(re.findall(r"\w+", text.lower())) - ARTICLES for text in example.texts] for example in window]
        substitutes: dict[str, set[str]] = {}
        for bag in bags:
            if len(edited := bag[0] ^ bag[-1]) <= MAX_PHRASE_WORDS:
                for word in edited:
                    substitutes.setdefault(word, {word}).update(edited & bag[-1 if word in bag[0] else 0])
        for example, bag in zip(window, bags):
            known = sorted((bag[0] | bag[-1]) & substitutes.keys())
            related = [(a, b) for a, b in combinations(known, 2) if not substitutes[a].isdisjoint(substitutes[b])]
            yield replace(example, fields=example.fields | {"replaceable": known, "related": related})


def _substitutions(premise: Sentence, hypothesis: Sentence) -> list[tuple[Span, Span]]:
    """One edit, or the same edit made at several places. Empty if the sentences differ in more."""
    old, new = changed_spans(premise.tokens, hypothesis.tokens)
    a, b = (
        ["a" if w.lower == "an" else w.lower for w in s.words[slice(*span)]]
        for s, span in ((premise, old), (hypothesis, new))
    )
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


def _head(sentence: Sentence, span: Span) -> Word:
    return next(word for word in sentence.words[slice(*span)][::-1] if not span[0] <= word.head < span[1])


def _unrelated(one: Word, other: Word, item: Item) -> bool:
    forms = min(one.lower, other.lower), max(one.lower, other.lower)
    if one.lemma == other.lemma or one.upos == other.upos == "NUM" or forms in item.example.fields.get("related", ()):
        return False
    if any(family.issuperset(forms) for family in word_lists(__file__)["families"].values()):
        return False
    if (cosine := similarity(*forms)) is None or cosine > RELATED_ABOVE:
        return False
    return not (item.options.wordnet and wordnet.relation(one.lemma, other.lemma))


def _negatives(item: Item, edit: tuple[Span, Span], edits: list[tuple[Span, Span]]) -> Iterator[tuple[Word, Word]]:
    """Unrelated pairs, those most like the aligned pair first: one end is the edited word, the other resembles it."""
    ends = [_head(sentence, span) for sentence, span in zip(item.sentences, edit)]
    replaceable = item.example.fields.get("replaceable", ())

    def unlikeness(word: Word, side: int) -> float:
        distance = abs(word.index - ends[side].index)
        content = word.upos in _CONTENT or word.upos == ends[side].upos
        return (
            4 * (not content)
            + 3 * (word.lower not in replaceable)
            + 2 * (word.upos != ends[side].upos)
            + min(distance, 10) / 10
        )

    ranked = sorted(
        (unlikeness(word, side) + item.rng.random() / 2, side, word.index)
        for side, sentence in enumerate(item.sentences)
        for word in sentence
        if not word.is_punctuation and not any(spans[side][0] <= word.index < spans[side][1] for spans in edits)
    )
    premise, hypothesis = item.sentences
    pairs = [(ends[0], hypothesis[index]) if side else (premise[index], ends[1]) for _, side, index in ranked]
    # Where the edited words have no vector, no pair with them can be checked.
    others = [[item.sentences[side][index] for _, s, index in ranked if s == side][:8] for side in (0, 1)]
    pairs += [(one, other) for one in others[0] for other in others[1]]
    return (pair for pair in pairs if _unrelated(*pair, item))


def annotate(item: Item) -> Record | Rejection:
    premise, hypothesis = item.sentences
    if not (edits := _substitutions(premise, hypothesis)):
        return Rejection("not-one-substitution", "the sentences are the same, or differ in more than one short phrase")
    cut, targets, flags = len(premise), [], []
    used: set[tuple[Word, Word]] = set()
    for old, new in edits:
        phrases = " ".join(premise.tokens[slice(*old)]), " ".join(hypothesis.tokens[slice(*new)])
        relation = wordnet.relation(*phrases) if item.options.wordnet else None
        info = {"rule": "substitution"} | ({"relation": relation} if relation else {})
        targets.append(Target(old, "aligned", (cut + new[0], cut + new[1]), info))
        if not (pair := next((p for p in _negatives(item, (old, new), edits) if p not in used), None)):
            return Rejection("no-unrelated-words", "no two words could be shown to be unrelated")
        used.add(pair)
        first, second = pair[0].index, cut + pair[1].index
        targets.append(Target((first, first + 1), "unaligned", (second, second + 1), {"rule": "unrelated-words"}))
        flags += ["long-edit"] * (max(old[1] - old[0], new[1] - new[0]) > 3)
    return item.record(
        sorted(targets, key=lambda target: target.spans), flags=flags + ["repeated-edit"] * (len(edits) > 1)
    )


TASK = Task(load_schema("sa-lex"), annotate, prepare=note_replaceable_words)
