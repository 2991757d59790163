"""What the licences of corpora ask, and whether a release's licence keeps to that. It is no legal advice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from recast.publishing.licence_names import Words, licence_words, spdx_entry, without_version

_UNKNOWN = "unknown"  # stands in the place of a conflict
_CREATIVE_COMMONS = frozenset({"cc", "by", "nc", "sa", "nd"})
# ScanCode's categories that say all that is compared here.
_PUBLIC_DOMAIN = "Public Domain"
_SHARE_ALIKE = ("Copyleft", "Copyleft Limited")
_COMPARABLE = (_PUBLIC_DOMAIN, "Permissive", *_SHARE_ALIKE)


@dataclass(frozen=True)
class Terms:
    """What a licence asks. `words` are those of its name, and `is_known` is false if it may ask for more."""

    words: Words
    is_known: bool = True
    attribution: bool = True
    share_alike: bool = False

    @property
    def version(self) -> str:
        """As in "2.5", or empty if none is named."""
        return max(self.words - without_version(self.words) - {"later"}, default="")


def _terms(licence: str) -> Terms:
    entry = spdx_entry(licence)
    words = licence_words(entry["spdx_license_key"] if entry else licence)
    if {"cc", "by"} <= words and (entry or without_version(words) <= _CREATIVE_COMMONS):
        return Terms(words, share_alike="sa" in words)
    category = entry["category"] if entry else _PUBLIC_DOMAIN if words == {"domain"} else None
    return Terms(words, category in _COMPARABLE, category != _PUBLIC_DOMAIN, category in _SHARE_ALIKE)


def _shares_alike(ours: Terms, theirs: Terms) -> bool:
    """Creative Commons allows a later version of the same licence, and from BY-SA 4.0 also the GPL 3."""
    if (theirs.words, ours.words) == ({"cc", "by", "sa", "4"}, {"gpl", "3"}):
        return True
    if without_version(ours.words) != without_version(theirs.words):
        return False
    allows_later = bool(theirs.words & {"cc", "later"})
    return not ours.version or ours.version == theirs.version or (allows_later and ours.version > theirs.version)


def _conflict(ours: Terms, theirs: Terms) -> str | None:
    """What their licence asks and ours does not, or that this is not known."""
    if "nd" in theirs.words:
        return "does not allow adaptations to be shared"
    if ours.words == theirs.words or not theirs.attribution:
        return None
    if not ours.is_known:
        return _UNKNOWN
    if "nc" in theirs.words and "nc" not in ours.words:
        return "forbids commercial use"
    if not theirs.is_known:
        return _UNKNOWN
    if theirs.share_alike and not _shares_alike(ours, theirs):
        return "asks that adaptations be shared under the same licence"
    return None if ours.attribution else "asks for credit"


def _choices(licence: str) -> list[list[Terms]]:
    """The choices that an expression such as "MIT OR Apache-2.0" leaves a user, each with the terms that all apply."""
    from license_expression import ExpressionError, Licensing

    whole = _terms(licence)
    if whole.is_known:
        return [[whole]]
    licensing = Licensing()
    try:
        expression: Any = licensing.dnf(licensing.parse(licence))
    except (ExpressionError, AttributeError, IndexError, TypeError):  # Prose can fail in any of these ways.
        return [[whole]]
    choices = expression.args if isinstance(expression, licensing.OR) else [expression]
    return [[_terms(str(symbol)) for symbol in choice.get_symbols()] for choice in choices]


def forbids_commercial_use(licence: str) -> bool:
    """Whether every choice that the licence leaves does so."""
    return all(any("nc" in terms.words for terms in choice) for choice in _choices(licence))


def _mildest(conflicts: Iterable[str | None]) -> str | None:
    return min(conflicts, key=lambda conflict: (conflict is not None, conflict != _UNKNOWN))


def _gravest(conflicts: Iterable[str | None]) -> str | None:
    return max(conflicts, key=lambda conflict: (conflict is not None, conflict != _UNKNOWN))


def _conflict_of_choice(ours: list[Terms], their_choices: list[list[Terms]]) -> str | None:
    """We may take any of their choices. Each of its terms must then be kept by one of ours."""
    by_choice = []
    for theirs in their_choices:
        by_choice.append(_gravest(_mildest(_conflict(own, terms) for own in ours) for terms in theirs))
    return _mildest(by_choice)


def licence_conflicts(licence: str, sources: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A sentence for each source, given as its name and its licence, whose terms the release's is not known to keep."""
    for name, theirs in dict.fromkeys(sources):
        conflict = _gravest(_conflict_of_choice(ours, _choices(theirs)) for ours in _choices(licence))
        if conflict == _UNKNOWN:
            yield f"The licence {licence} could not be compared with that of {name}, {theirs}: read the terms of both."
        elif conflict:
            yield f"The licence {licence} may conflict with that of {name}: {theirs} {conflict}."
