"""What the gap finder sees of a site and a word that may host or fill its gap."""

from collections.abc import Mapping, Sequence

from recast.annotators.whgap.sites import TextSite, is_adverbial, is_stranded
from recast.core.sentence import FINITE_TAGS, ROOT, Sentence, Word
from recast.parsing.doubts import is_finite
from recast.parsing.roles.rules import is_passive
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__)["words"]
_MAX_PATH = 3


def _predicate(sentence: Sentence, word: Word) -> Word:
    return sentence[word.head] if word.relation in ("cop", "aux") and word.head != ROOT else word


def lacks(sentence: Sentence, site: TextSite, word: Word) -> tuple[bool, bool]:
    """Whether the word's clause has no subject, and the word no object, apart from the WH phrase."""
    own = [child for child in _predicate(sentence, word).children if child.index >= site.span[1]]
    subject = any(child.relation in ("nsubj", "csubj", "expl") for child in own)
    complete = any(child.relation == "obj" for child in own) or (word.relation == "cop" and word.head >= site.span[1])
    return not subject, not complete


def _path(sentence: Sentence, site: TextSite, word: Word) -> str:
    steps: list[str] = []
    for below in (word, *sentence.ancestors(word)):
        if below is site.clause:
            return "<".join(steps) if len(steps) <= _MAX_PATH else "far"
        steps.append(below.deprel)
    return "outside"


def _kind(site: TextSite) -> str:
    return site.word if site.head is None else "adverbial" if is_adverbial(site) else "noun"


def _is_plural(verb: Word | None) -> bool | None:
    if verb is None or not (verb.xpos in ("VBP", "VBZ") or verb.lemma == "be"):
        return None
    return verb.xpos == "VBP" or verb.lower == "were"


def host_features(
    sentence: Sentence, site: TextSite, words: Sequence[Word], frames: Mapping[str, int]
) -> list[list[str]]:
    """For each word, and last for there being no gap. `frames` says how often a verb has an object, from 0 to 3."""
    kind, head = _kind(site), site.head
    stranded = [word for word in words if is_stranded(sentence, word) and word.deprel != "compound:prt"]
    verbs = [word for word in words if word.upos in ("VERB", "AUX")]
    opens_bare = bool(verbs) and all(w.upos in ("ADV", "PUNCT") for w in sentence.words[site.span[1] : verbs[0].index])
    top_bare = lacks(sentence, site, site.clause)[0]
    before = sentence[max(0, site.span[0] - (head is not None))]
    setting = f"{kind} {top_bare:d}{opens_bare:d}"
    rows = []
    for word in words:
        predicate, path = _predicate(sentence, word), _path(sentence, site, word)
        no_subject, no_object = lacks(sentence, site, word)
        if word.upos in ("VERB", "AUX"):
            what = word.relation if word is not predicate else "passive" if is_passive(sentence, word) else "verb"
        else:
            what = f"stranded {word.deprel == 'compound:prt':d}" if is_stranded(sentence, word) else word.upos
        attached = head.deprel if head and head.head == predicate.index else "predicate" if head is predicate else ""
        attached += "<case" if head and word.head == head.index and word.relation == "case" else ""
        clauses = "".join(r[0] for r in ("ccomp", "xcomp") if word.dependent(r))
        state = f"{what} {no_subject:d}{no_object:d}"
        finite, frame = is_finite(predicate), frames.get(word.lemma, "?")
        bridged = predicate.head != ROOT and sentence[predicate.head].lemma in _LISTS["bridge"]
        passed = min(3, sum(verb.index < word.index and verb.relation != "aux" for verb in verbs))
        rows.append(
            [
                f"a {kind} {what}",
                f"b {kind} {path} {what}",
                f"c {setting} {path} {state}",
                f"d {kind} {attached} {what}",
                f"e {attached} {state} {top_bare:d}",
                f"f {setting} {state} {clauses}",
                f"g {kind == 'adverbial':d} {top_bare:d} {state} {frame} {clauses}",
                f"h {kind == 'adverbial':d} {top_bare:d} {state} {finite:d} {bridged:d} {predicate.relation}",
                f"i {kind == 'adverbial':d} {what} {bool(stranded):d} {top_bare:d}",
                f"j {kind} {what} {passed} {opens_bare:d}",
                f"k {word.lemma} {no_object:d} {top_bare:d}",
                f"l {what} {sentence[min(word.index + 1, len(sentence) - 1)].upos} {no_object:d} {top_bare:d}",
                f"m {path}",
            ]
        )
    none = [
        f"none {name}"
        for name in (
            kind,
            site.word,
            f"{kind} {site.clause.deprel}",
            f"{site.word} {head and head.deprel} {head and head.xpos}",
        )
    ]
    none += [f"none {site.word} after {before.lemma}", f"none {kind} {before.upos} {site.clause.relation == 'acl':d}"]
    subject = site.clause.dependent("nsubj")
    opening = sentence[min(site.span[1], len(sentence) - 1)]
    none += [
        f"none {kind} {site.clause.deprel} {subject and subject.xpos} {is_finite(site.clause):d}",
        f"none {site.word} {before.xpos} {opening.xpos}",
    ]
    return [*rows, none]


def filler_features(sentence: Sentence, site: TextSite, words: Sequence[Word]) -> list[list[str]]:
    finite = next((w for w in sentence.words[site.span[1] : site.span[1] + 3] if w.xpos in FINITE_TAGS), None)
    plural = _is_plural(finite)
    comma = site.span[0] > 0 and sentence[site.span[0] - 1].form == ","
    nouns, rows = sorted((word for word in words if word is not site.head), key=lambda word: -word.index), []
    for word in words:
        if word is site.head:
            rows.append(
                [
                    f"own {name}"
                    for name in (
                        site.word,
                        f"{site.after_noun:d} {site.clause.deprel}",
                        f"{site.word} {site.after_noun:d} {comma:d}",
                        f"{word.head == ROOT or site.clause.head == word.index:d}",
                    )
                ]
            )
            continue
        rank, chosen = min(3, nouns.index(word)), site.clause.head == word.index
        case = word.dependent("case")
        many = word.xpos in ("NNS", "NNPS") or bool(word.dependent("conj"))
        determiner = word.dependent("det", "nmod:poss")
        rows.append(
            [
                f"parser {chosen:d} {rank}",
                f"parser {chosen:d} {site.clause.deprel}",
                f"rank {rank} {comma:d} {word.relation}",
                f"case {case and case.lower} {rank > 0:d}",
                f"agrees {None if plural is None else plural == many}",
                f"tag {word.xpos} {comma:d} {site.word in _LISTS['people']:d}",
                f"determiner {determiner and (determiner.lower if determiner.relation == 'det' else 'own')} {comma:d}",
                f"lemma {word.lemma} {rank > 0:d}",
            ]
        )
    return rows
