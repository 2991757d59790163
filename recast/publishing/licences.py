"""What the usual licences of corpora ask, and whether a release's licence keeps to that. It is no legal advice."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_CREATIVE_COMMONS = re.compile(r"cc-by(?P<nc>-nc)?(?P<sa>-sa)?(?P<nd>-nd)?(?:-(?P<version>\d\.\d))?")
_PUBLIC_DOMAIN = ("cc0-1.0", "pddl", "unlicense")
_PERMISSIVE = ("mit", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "odc-by", "cdla-permissive-2.0")
_SHARE_ALIKE = ("odbl", "gpl-2.0", "gpl-3.0", "cdla-sharing-1.0")
_OTHER_NAMES = {
    "cc0": "cc0-1.0",
    "apache-2": "apache-2.0",
    "odbl-1.0": "odbl",
    "odc-by-1.0": "odc-by",
    "pddl-1.0": "pddl",
}
_SPDX_OF_HUB_NAMES = {"odbl": "ODbL-1.0", "odc-by": "ODC-By-1.0", "pddl": "PDDL-1.0", "unlicense": "Unlicense"}


@dataclass(frozen=True)
class Terms:
    """What a licence asks. `family` is its name without the version, and `identifier` is the Hub's name for it."""

    identifier: str | None = None
    family: str = ""
    version: str = ""
    attribution: bool = True
    non_commercial: bool = False
    share_alike: bool = False
    no_derivatives: bool = False

    @property
    def url(self) -> str | None:
        """Where the licence's text is."""
        if self.family.startswith("cc-by") and self.version:
            return f"https://creativecommons.org/licenses/{self.family.removeprefix('cc-')}/{self.version}/"
        if not self.identifier:
            return None
        spelt = re.sub(r"APACHE|CLAUSE|PERMISSIVE|SHARING", lambda word: word[0].title(), self.identifier.upper())
        return f"https://spdx.org/licenses/{_SPDX_OF_HUB_NAMES.get(self.identifier, spelt)}.html"


def terms_of(licence: str) -> Terms | None:
    """Of a name such as "CC BY-SA 4.0" or "MIT". None for one that is not known here."""
    name = re.sub(r"[\s_]+", "-", licence.strip().lower())
    name = _OTHER_NAMES.get(name, name)
    creative = _CREATIVE_COMMONS.fullmatch(name)
    if creative:
        version = creative["version"] or ""
        return Terms(
            identifier=name if version else None,
            family=name.removesuffix(f"-{version}"),
            version=version,
            non_commercial=bool(creative["nc"]),
            share_alike=bool(creative["sa"]),
            no_derivatives=bool(creative["nd"]),
        )
    if name in (*_PUBLIC_DOMAIN, *_PERMISSIVE, *_SHARE_ALIKE):
        return Terms(name, name, attribution=name not in _PUBLIC_DOMAIN, share_alike=name in _SHARE_ALIKE)
    return Terms(non_commercial=True) if re.search(r"non-?commercial", name) else None


def _shares_alike(ours: Terms, theirs: Terms) -> bool:
    """Creative Commons allows a later version of the same licence, and from BY-SA 4.0 also the GPL 3."""
    if (theirs.identifier, ours.identifier) == ("cc-by-sa-4.0", "gpl-3.0"):
        return True
    return ours.family == theirs.family and (not ours.version or ours.version >= theirs.version)


def _conflict(ours: Terms | None, theirs: Terms) -> str | None:
    if theirs.no_derivatives:
        return "does not allow adaptations to be shared"
    if ours is None:
        is_strict = theirs.non_commercial or theirs.share_alike
        return "sets conditions that recast cannot compare with a licence that it does not know" if is_strict else None
    if theirs.non_commercial and not ours.non_commercial:
        return "forbids commercial use"
    if theirs.share_alike and not _shares_alike(ours, theirs):
        return "asks that adaptations be shared under the same licence"
    if theirs.attribution and not ours.attribution:
        return "asks for credit"
    return None


def licence_conflicts(licence: str, sources: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A sentence for each source, given as its name and its licence, whose terms the release's licence may break."""
    ours = terms_of(licence)
    for name, their_licence in dict.fromkeys(sources):
        theirs = terms_of(their_licence)
        conflict = _conflict(ours, theirs) if theirs else None
        if conflict:
            yield f"The licence {licence} may conflict with that of {name}: {their_licence} {conflict}."
