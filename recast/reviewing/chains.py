"""Edits of mentions, in a task whose edges join them into chains. A mention is an end of many edges at once."""

from collections.abc import Sequence

from recast.annotation.spans import Span, Spans, overlap
from recast.annotation.targets import Target
from recast.schemas.structures import chains_of


def mentions_of(targets: Sequence[Target]) -> set[Span]:
    """Every span at which an edge starts or ends."""
    return {span for target in targets for span in target.spans}


def as_stored(targets: Sequence[Target], pair: Spans) -> Spans:
    """A pair in the direction that it has among the targets. A new one runs from the later mention to the earlier."""
    stored = (target.spans for target in targets if set(target.spans) == set(pair))
    return next(stored, tuple(sorted(pair, reverse=True)))


def _partners(targets: Sequence[Target], mention: Span) -> set[Span]:
    return {span for target in targets if mention in target.spans for span in target.spans} - {mention}


def relinked(targets: Sequence[Target], mention: Span, host: Span | None, linking: str, apart: str) -> dict[Spans, str]:
    """The label of each pair that changes when a mention leaves its chain, and joins that of `host` if there is one.

    Args:
        targets: the record's.
        mention: one of its mentions, or a new one. That is then paired with all that `host` is paired with.
        host: a mention of the chain to join.
        linking, apart: the labels of two mentions in one chain, and in two.
    """
    partners = _partners(targets, mention)
    chain: frozenset[Span] = frozenset()
    if host:
        chains = chains_of(target.spans for target in targets if target.label == linking)
        chain = chains.get(host, frozenset([host]))
        partners = partners or {span for span in _partners(targets, host) if not overlap(span, mention)}
        partners.add(host)
    labels = {as_stored(targets, (mention, other)): linking if other in chain else apart for other in sorted(partners)}
    present = {target.labelled for target in targets}
    return {pair: label for pair, label in labels.items() if (pair, label) not in present}


def are_linked(targets: Sequence[Target], pair: Spans, linking: str) -> bool:
    """Whether two mentions are in one chain."""
    chains = chains_of(target.spans for target in targets if target.label == linking)
    return pair[1] in chains.get(pair[0], ())
