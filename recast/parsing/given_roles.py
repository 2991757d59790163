"""Laying the roles and phrases that a source gives over a parse of the same words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from recast.annotation.given import Given
from recast.annotation.sentence import PHRASE_LAYERS, ROOT, UNKNOWN_HEAD, Phrase, Role, Sentence, Word

_FUNCTIONAL = frozenset({"case", "mark", "det", "cc", "aux", "cop"})


def _letters_before(tokens: Sequence[str]) -> list[int]:
    return list(accumulate(map(len, tokens), initial=0))


def phrase_head(inside: Sequence[Word]) -> Word:
    """The content word that heads a run of parsed words. Of several, it is the one with most below it."""
    outer = [word for word in inside if not inside[0].index <= word.head <= inside[-1].index]
    return max(outer, key=lambda word: (not word.is_punctuation, word.relation not in _FUNCTIONAL, len(word.subtree())))


def with_given_roles(sentence: Sentence, words: Sequence[str], roles: Sequence[Role]) -> Sentence:
    """The parse, with roles that count `words`. The parser may have divided a word further.

    An argument's head becomes the content word, as UD has it. Of a predicate's roles on one head, the last is kept.
    """
    token_at = _letters_before(sentence.tokens)
    starts = [bisect_left(token_at, offset) for offset in _letters_before(words)]

    def top(first: int, end: int) -> Word:
        return phrase_head(sentence.words[starts[first] : max(starts[end], starts[first] + 1)])

    laid = {}
    for role in roles:
        predicate = top(role.predicate, role.predicate + 1)
        head = top(*role.span) if role.span and role.argument == UNKNOWN_HEAD else top(role.argument, role.argument + 1)
        if not role.span and head.relation in ("case", "mark") and head.head not in (ROOT, predicate.index):
            head = sentence[head.head]
        span = role.span and (starts[role.span[0]], starts[role.span[1]])
        laid[predicate.index, head.index] = Role(predicate.index, head.index, role.label, role.rule, span, role.roleset)
    return Sentence(sentence.words, sorted(laid.values()), sentence.repairs)


def add_given_phrases(sentence: Sentence, given: Given) -> None:
    """Give a parse the names, constituents and mentions of its source, on the tokens that hold their letters."""
    words = given.text.split()
    if "".join(words) != "".join(sentence.tokens):
        return
    token_at = _letters_before(sentence.tokens)
    word_at = _letters_before(words)
    for layer in PHRASE_LAYERS:
        if (phrases := getattr(given, layer)) is not None:
            moved = [
                Phrase(bisect_right(token_at, word_at[start]) - 1, bisect_left(token_at, word_at[end]), label)
                for start, end, label in phrases
            ]
            setattr(sentence, layer, moved)
