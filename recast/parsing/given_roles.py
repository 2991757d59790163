"""Laying the roles that a source gives over a parse of the same words."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from recast.core.sentence import ROOT, UNKNOWN_HEAD, Role, Sentence, Word

_FUNCTIONAL = frozenset({"case", "mark", "det", "cc", "aux", "cop"})


def with_given_roles(sentence: Sentence, words: Sequence[str], roles: Sequence[Role]) -> Sentence:
    """The parser may have divided a word further. An argument's head becomes the content word, as UD has it."""
    token_at = list(accumulate(map(len, sentence.tokens), initial=0))
    starts = [bisect_left(token_at, offset) for offset in accumulate(map(len, words), initial=0)]

    def top(first: int, end: int) -> Word:
        own = sentence.words[starts[first] : max(starts[end], starts[first] + 1)]
        outer = [word for word in own if not own[0].index <= word.head <= own[-1].index]
        return max(
            outer, key=lambda word: (not word.is_punctuation, word.relation not in _FUNCTIONAL, len(word.subtree()))
        )

    laid = {}
    for role in roles:
        predicate = top(role.predicate, role.predicate + 1)
        head = top(*role.span) if role.span and role.argument == UNKNOWN_HEAD else top(role.argument, role.argument + 1)
        if not role.span and head.relation in ("case", "mark") and head.head not in (ROOT, predicate.index):
            head = sentence[head.head]
        span = role.span and [starts[edge] for edge in role.span]
        laid[predicate.index, head.index] = Role(predicate.index, head.index, role.label, role.rule).detailed(
            span, role.roleset
        )
    return Sentence(sentence.words, sorted(laid.values()), sentence.repairs)
