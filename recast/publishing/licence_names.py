"""A licence as people write it, as SPDX lists it, and as the Hub names it."""

import re
from collections import defaultdict
from functools import cache

from recast.core.json_rows import Json

Words = frozenset[str]

# Each pattern becomes the word that SPDX's identifiers have for it. The order matters.
_SHORT_FORMS = {
    r"/(deed|legalcode)\b.*|\.(html|txt|php|json)\b|\.(en|org|com|io|dev)\b|https?://(www\.)?": " ",
    r"(creative ?commons|cc)\W*(publicdomain/)?(zero|0)(\W+(1\.0|universal|public domain|dedication|v))*": "cc0 ",
    r"creative ?commons": "cc",
    r"open ?data ?commons": "odc",
    r"(odc\W+(licenses/)?)?(open database licen[cs]e|odbl)": "odbl",
    r"(odc\W+(licenses/)?)?(public domain dedication (and|&) licen[cs]e|pddl)": "pddl",
    r"attribution": "by",
    r"non\W?commercial": "nc",
    r"share\W?alike": "sa",
    r"no\W?deriv(s|atives|ative works)": "nd",
    r"affero general public": "agpl",
    r"(lesser|library) general public": "lgpl",
    r"general public": "gpl",
    r"free documentation|\bfdl": "gfdl",
    r"mozilla public": "mpl",
    r"community data licen[cs]e agreement": "cdla",
    r"computational use of data agreement": "c-uda",
    r"\+|or\W(any )?later": " later ",
    r"(?<=/)(\d)-(\d)\b|(?<=[a-z]-)(\d)-(\d)\b": r"\1\3.\2\4",  # Some addresses have 1-0 for 1.0.
    r"v\.? ?(?=\d)": " ",
}
_FILLER = {
    "the", "license", "licence", "licenses", "version", "only", "public", "international", "unported", "generic",
    "gnu", "old", "for", "spdx", "opensource", "choosealicense", "mozilla",
}  # fmt: skip
# Of the Hub's identifiers, those under which data is released. It takes any other licence as `other`.
_HUB_IDENTIFIERS = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0
    cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gfdl gpl gpl-2.0 gpl-3.0
    isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail osl-3.0 pddl
    postgresql unknown unlicense wtfpl zlib
"""


def licence_words(licence: str) -> Words:
    """What tells a licence from others, however it is spelt: {"cc", "by", "4"} for a name of CC BY 4.0 or its address.

    Any further word stays, so "MIT, except for the texts" is not taken for MIT.
    """
    text = " ".join(licence.lower().replace("_", " ").split())
    for pattern, short in _SHORT_FORMS.items():
        text = re.sub(pattern, short, text)
    words = re.findall(r"cc0|\d+(?:\.\d+)*|[^\W\d]+", text)
    return frozenset(word.removesuffix(".0") for word in words) - _FILLER


def without_version(words: Words) -> Words:
    """The words that all the versions of a licence share."""
    return frozenset(word for word in words if not word[0].isdigit() and word != "later")


@cache
def _spdx_list() -> dict[Words, Json]:
    """Each licence of SPDX's list, under its words. One that has a single version is also there without that."""
    from license_expression import get_license_index

    found: dict[Words, list[Json]] = defaultdict(list)
    families: dict[Words, list[Json]] = defaultdict(list)
    for entry in get_license_index():
        key = entry["spdx_license_key"]
        if key and not key.startswith("LicenseRef") and not entry["is_exception"] and not entry.get("is_deprecated"):
            found[licence_words(key)].append(entry)
            families[without_version(licence_words(key))].append(entry)
    return {words: entries[0] for words, entries in (families | found).items() if len(entries) == 1 and words}


def spdx_entry(licence: str) -> Json | None:
    """The licence's `spdx_license_key`, and its `category` in ScanCode's database. None if it is not listed."""
    return _spdx_list().get(licence_words(licence))


def licence_url(licence: str) -> str | None:
    """Where the licence's text is, if that is known."""
    entry = spdx_entry(licence)
    if not entry:
        return licence.strip() if re.fullmatch(r"https?://\S+", licence.strip()) else None
    key = entry["spdx_license_key"]
    if creative := re.fullmatch(r"cc-(by[a-z-]*)-(\d\.\d)", key.lower()):
        return f"https://creativecommons.org/licenses/{creative[1]}/{creative[2]}/"
    return f"https://spdx.org/licenses/{key}.html"


def hub_licence(licence: str) -> dict[str, str]:
    """The keys of a card's front matter. The Hub refuses an identifier that it does not list."""
    entry = spdx_entry(licence)
    name = entry["spdx_license_key"] if entry else licence
    words = licence_words(name) - {"later"}
    listed = {licence_words(identifier): identifier for identifier in _HUB_IDENTIFIERS.split()}
    # The Hub names a few licences, such as the ODbL, without their version.
    is_of_one_version = entry and _spdx_list().get(without_version(words)) is entry
    identifier = listed.get(words) or (listed.get(without_version(words)) if is_of_one_version else None)
    if identifier:
        return {"license": identifier}
    plain_name = re.sub(r"[^a-z0-9.]+", "-", re.sub(r"^https?://", "", name.lower())).strip("-.")
    return {"license": "other", "license_name": plain_name or "custom", "license_link": licence_url(licence) or ""}
