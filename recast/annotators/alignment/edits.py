"""Where the two sentences of a pair differ."""

from collections.abc import Sequence

from recast.annotation.spans import Span


def _plain(token: str) -> str:
    return "a" if token.lower() == "an" else token.lower().replace("’", "'")


def _content_end(tokens: Sequence[str]) -> int:
    end = len(tokens)
    while end and tokens[end - 1] in (".", "!", "?"):
        end -= 1
    return end


def changed_spans(old: Sequence[str], new: Sequence[str]) -> tuple[Span, Span]:
    """What is left of each between their common start and end. Case, a/an and the final stop do not count."""
    start = 0
    old_end = _content_end(old)
    new_end = _content_end(new)
    while start < min(old_end, new_end) and _plain(old[start]) == _plain(new[start]):
        start += 1
    while start < min(old_end, new_end) and _plain(old[old_end - 1]) == _plain(new[new_end - 1]):
        old_end = old_end - 1
        new_end = new_end - 1
    return (start, old_end), (start, new_end)
