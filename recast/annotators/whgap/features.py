"""What our model sees of one action: categories, head words, and what the clause is missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise, starmap

from recast.annotators.whgap.dependencies import Site
from recast.annotators.whgap.phrases import Phrase

_BE = frozenset({"be", "is", "are", "was", "were", "been", "being", "am", "'s", "'re", "'m", "get", "got"})
BROAD = "*"  # starts the name of a feature that generalises widely
_CLAUSES = ("S", "SQ", "SINV")
_TIMES = frozenset({"today", "yesterday", "tomorrow", "week", "month", "year", "night", "day", "time"})
_LONG_WORD = 8  # letters
_ASIDES = frozenset({"PRN", "CIT"})
_PUNCTUATION = frozenset({",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH"})


def stem(word: str) -> str:
    """A lower-case word without its ending. Every form of a passive's auxiliary is "be"."""
    if word in _BE:
        return "be"
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) > len(ending) + 2:
            return word.removesuffix(ending)
    return word


def _is_passive(node: Phrase) -> bool:
    if not node.verb or node.verb.cat != "VBN":
        return False
    above = node.parent
    while above and above.cat == "VP" and not above.verb:
        above = above.parent
    return not (above and above.verb) or above.verb.lower in _BE


def verb_frames(trees: Iterable[Phrase]) -> dict[str, str]:
    """For each verb, how often it takes an object and a clause, each on a scale from 0 to 3."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for node in (node for tree in trees for node in tree.descendants()):
        if node.cat == "VP" and node.verb:
            cats = {child.cat for child in node.children}
            counts[stem(node.verb.lower)].update(
                all=1, object=int("NP" in cats or _is_passive(node)), clause=int(bool(cats & {"S", "SBAR"}))
            )
    frames = {}
    for verb, count in counts.items():
        if count["all"] > 1:
            quarters = [min(3, 4 * count[kind] // count["all"]) for kind in ("object", "clause")]
            frames[verb] = "".join(map(str, quarters))
    return frames


def _can_be_subject(phrase: Phrase, following: Phrase) -> bool:
    """Not a clause set off by a comma, nor a phrase of time such as "last week"."""
    if phrase.cat == "NP":
        return phrase.head.lower not in _TIMES or phrase.leaves()[0].lower in ("the", "a")
    return phrase.cat in ("S", "SBAR") and following.cat != ","


@lru_cache(maxsize=4096)
def _lacks(node: Phrase) -> str:
    cats = [child.cat for child in node.children]
    if node.cat in _CLAUSES and "VP" in cats:
        before = node.children[: cats.index("VP") + 1]
        verb = next((leaf for leaf in before[-1].leaves() if leaf.cat.startswith(("VB", "MD", "TO"))), before[-1])
        finite = "finite" if verb.cat in ("VBZ", "VBP", "VBD", "MD") or node.verb else verb.cat
        return f"{'nothing' if any(starmap(_can_be_subject, pairwise(before))) else 'subject'}/{finite}"
    if node.cat in _CLAUSES and node.verb is None:
        if cats.count("S") > 1:
            return "coordination"
        return "verb" if "NP" in cats[:-1] else "subject/verbless"
    if node.cat == "PP":
        return "nothing" if any(child.children for child in node.children) else "object"
    if node.cat == "VP":
        if "VP" in cats:
            return "auxiliary" if node.verb else "coordination"
        complements = "".join(dict.fromkeys(cat for cat in cats if cat in ("NP", "S", "SBAR", "ADJP")))
        return ("passive/" if _is_passive(node) else "") + (complements or "object")
    if node.cat == "SBAR":
        return node.children[0].lower or node.children[0].cat
    return ""


@lru_cache(maxsize=4096)
def _hole_below(node: Phrase) -> str:
    """The plainest sign of a gap at or under the node, short of another WH clause: a missing subject or object."""
    if node.cat == "PP" and _lacks(node) == "object":
        return "stranded"
    if _lacks(node) == "subject/finite":
        return "subject"
    open_to_us = (c for c in node.children if c.children and not c.children[0].cat.startswith("WH") and c.cat != "PRN")
    return next(filter(None, map(_hole_below, open_to_us)), "")


def _shape(phrase: Phrase | None) -> str:
    if phrase is None:
        return "edge"
    return "V" if phrase.cat.startswith("VB") else phrase.cat


def _signature(phrase: Phrase | None) -> str:
    """The category, with the word that says most about the kind of phrase."""
    if phrase and phrase.cat == "PP" and _lacks(phrase) == "object":
        return "PP:stranded"
    if phrase and phrase.cat == "PRN":  # A citation stays outside the clause's meaning; other asides need not.
        return f"PRN:{phrase.leaves()[0].lower}{phrase.leaves()[:2][-1].cat}"
    if phrase and phrase.cat in ("PP", "SBAR", "ADVP", "PRT"):
        return f"{phrase.cat}:{phrase.leaves()[0].lower}"
    return f"S:{_lacks(phrase)}" if phrase and phrase.cat == "S" else _shape(phrase)


def _slot(node: Phrase, offset: int) -> str:
    """The grammatical place that a gap here would fill."""
    before = [child.cat for child in node.children[:offset] if child.cat not in _PUNCTUATION]
    after = [child.cat for child in node.children[offset:] if child.cat not in _PUNCTUATION]
    lacks = _lacks(node)
    if lacks.startswith("subject") and after and "VP" not in before:
        return lacks
    if node.cat == "PP" and lacks == "object" and before:
        return "stranded"
    if node.cat == "VP" and before and lacks not in ("auxiliary", "coordination"):
        return f"{'object' if before[-1].startswith(('VB', 'PRT', 'TO')) else 'adjunct'}:{lacks}"
    return f"other:{node.cat}:{lacks}"


@lru_cache(maxsize=1)
def _register(site: Site) -> str:
    """Treebanks of talk, news and science place adverbial gaps differently, and long words tell them apart."""
    words = [leaf.lower for leaf in site.clause.lineage()[0].leaves() if leaf.lower.isalpha()]
    return "technical" if sum(len(word) >= _LONG_WORD for word in words) > len(words) / 5 else "plain"


def _before_what(rest: list[Phrase], right: Phrase | None) -> str:
    """What follows a gap. `rest` is all the later daughters but punctuation."""
    if not rest:
        return "end"
    return "aside" if all(child.cat in _ASIDES for child in rest) else f"before {_shape(right)}"


def _after_what(left: Phrase | None) -> str:
    if left and left.cat in _ASIDES:
        return "aside"
    return "stop" if left and left.cat in _PUNCTUATION else _shape(left)


def _gap_generalities(site: Site, node: Phrase, offset: int, frame: str, route: str) -> list[str]:
    """Features that hold across categories and words, so that rare cases learn from common ones."""
    slot = _slot(node, offset)
    rest = [child for child in node.children[offset:] if child.cat not in _PUNCTUATION]
    left = node.children[offset - 1] if offset else None
    right = node.children[offset] if offset < len(node.children) else None
    kind = "noun" if site.cat == "WHNP" else "adverbial"
    hole = _hole_below(site.clause)
    place = _before_what(rest, right)
    after = _after_what(left)
    role = slot.partition(":")[0]
    return [
        f"{kind} {slot}",
        f"{kind} {hole} {role}",
        f"{kind} {role} {route}",
        f"{kind} {slot} {frame}",
        f"{kind} {role} {place}",
        f"{kind} {role} after {after}",
        f"{kind} {role} {_register(site)} {place}",
        f"{kind} {role} {_register(site)} after {after}",
        f"{kind} {role} {site.word}",
    ]


def action_features(site: Site, node: Phrase, frames: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Each legal action at the node, with its features."""
    below = node.lineage()[len(site.clause.lineage()) :]
    clauses = [phrase for phrase in below if phrase.cat in _CLAUSES]
    route = f"{min(len(clauses), 3)}/{_lacks(clauses[0]) if clauses else ''}"
    wh = f"{site.cat}{'' if site.phrase else '0'}"
    word = f"{site.word}/{site.phrase.leaves()[0].lower if site.phrase and site.cat == 'WHPP' else site.cat}"
    verb = stem((node.verb or node.head).lower)
    here = f"{node.cat}/{_lacks(node)}"
    frame = frames.get(verb, "?") if node.cat == "VP" else ""
    above = site.clause.parent
    outside = f"{above.cat}/{site.clause.cat}" if above else ""
    antecedent = stem(above.head.lower) if above else ""
    daughters = node.children
    hole = _hole_below(node)
    for action in site.moves(node):
        kind, _, number = action.partition("-")
        n = int(number)
        if kind == "RECURSE":
            child = daughters[n - 1]
            left = daughters[n - 2] if n > 1 else None
            what = f"R {node.cat}>{child.cat}"
            rank = sum(other.cat == child.cat for other in daughters[: n - 1])
            general = [f"{hole} {_hole_below(child)}", f"{_lacks(child)}"]
            particular = [
                f"{_lacks(node)} {_signature(child)}",
                f"{_lacks(child)} {route}",
                f"{_shape(left)} {min(rank, 2)} {n == len(daughters)}",
                f"{verb} {_signature(child)}",
                f"{frame} {_lacks(child)}",
                f"{stem((child.verb or child.head).lower)}",
                f"{_shape(left)} {_signature(child)}",
            ]
            shared = [verb, _signature(child)]
            broad = [
                f"{node.cat}>{child.cat} {site.cat == 'WHNP'} {text}"
                for text in (_lacks(node), _lacks(child), str(min(rank, 2)))
            ]
        else:
            left = daughters[n - 1] if n else None
            right = daughters[n] if n < len(daughters) else None
            rest = [_shape(child) for child in daughters[n:] if child.cat not in _PUNCTUATION]
            what = f"G {node.cat}"
            sides = f"{_shape(left)}_{_shape(right)}"
            general = [hole, f"{not rest} {_lacks(node)}"]
            particular = [
                f"{here} {sides}",
                f"{here} {route} {not rest}",
                f"{here} {frame} {_shape(left)}",
                f"{_signature(left)}_",
                f"_{_signature(right)}",
                f"{_shape(left)}_{_signature(right)}",
                f"{verb} {_shape(left)}",
                f"{verb} {_lacks(node)}",
                f"{verb} _{_signature(right)}",
                f"{verb} {_signature(left)}_",
                f"{' '.join(rest[:3])} {len(daughters) == n}",
                f"{' '.join(map(_shape, daughters[max(0, n - 3) : n]))}_{not rest}",
                f"{here} {node.parent.cat if node.parent else ''} {outside}",
                f"{_signature(right)} {stem(right.children[-1].head.lower) if right and right.children else ''}",
                f"{_shape(right)} {_signature(daughters[n + 1]) if n + 1 < len(daughters) else ''}",
                f"{right and min(right.end - right.start, 12) // 3} {_shape(right)}",
            ]
            shared = [sides, here, f"_{_signature(right)}", f"{not rest}", verb]
            broad = _gap_generalities(site, node, n, frame, route)
        features = [f"{what} {wh}", f"{what} {wh} a {antecedent}"]
        features += [f"{kind} {site.cat} h{i} {text}" for i, text in enumerate(general)]
        features += [f"{kind} h {general[0]}", *(f"{BROAD}{i} {text}" for i, text in enumerate(broad))]
        features += [f"{what} {site.cat} {i} {text}" for i, text in enumerate(particular)]
        features += [f"{what} {site.cat == 'WHNP'} g{i} {text}" for i, text in enumerate(particular[:6])]
        features += [f"{what} {word} w{i} {text}" for i, text in enumerate(shared)]
        yield action, features
