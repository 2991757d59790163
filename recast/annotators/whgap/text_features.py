"""What the gap finder sees of a site, and of a word that may host or fill its gap.

A feature is a string: its name, and the values that it joins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from recast.annotation.sentence import FINITE_TAGS, ROOT, Sentence, Word
from recast.annotators.whgap.sites import TextSite, is_adverbial, is_stranded
from recast.parsing.flags import is_finite
from recast.parsing.learned.word_table import word_similarity
from recast.parsing.roles.rules import is_passive
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__)["words"]
_MAX_PATH = 3
_MOST_COUNTED = 3  # Any greater count or rank is taken for this.
_LIKENESS_STEP = 0.12  # Cosines are rounded to this.
_VERB_REACH = 3  # words after the WH phrase


def _spelt(**features: Sequence[object]) -> list[str]:
    return [" ".join([name, *map(str, values)]) for name, values in features.items()]


def predicate_of(sentence: Sentence, word: Word) -> Word:
    """The word itself, or the one whose copula or auxiliary it is."""
    return sentence[word.head] if word.relation in ("cop", "aux") and word.head != ROOT else word


def lacks(sentence: Sentence, site: TextSite, word: Word) -> tuple[bool, bool]:
    """Whether the word's clause has no subject, and the word no object, apart from the WH phrase."""
    later = [child for child in predicate_of(sentence, word).children if child.index >= site.span[1]]
    has_subject = any(child.relation in ("nsubj", "csubj", "expl") for child in later)
    has_object = any(child.relation == "obj" for child in later)
    has_predicate = word.relation == "cop" and word.head >= site.span[1]
    return not has_subject, not (has_object or has_predicate)


def _path(sentence: Sentence, site: TextSite, word: Word) -> str:
    """The relations from the word up to the site's clause."""
    steps: list[str] = []
    for below in (word, *sentence.ancestors(word)):
        if below is site.clause:
            return "<".join(steps) if len(steps) <= _MAX_PATH else "far"
        steps.append(below.deprel)
    return "outside"


def _site_kind(site: TextSite) -> str:
    if site.head is None:
        return site.word
    return "adverbial" if is_adverbial(site) else "noun"


def _host_kind(sentence: Sentence, word: Word) -> str:
    if word.upos not in ("VERB", "AUX"):
        if not is_stranded(sentence, word):
            return word.upos
        return "particle" if word.deprel == "compound:prt" else "stranded"
    if word is not predicate_of(sentence, word):
        return word.relation
    return "passive" if is_passive(sentence, word) else "verb"


def _attachment(sentence: Sentence, site: TextSite, word: Word) -> str:
    """What the parser took the WH phrase to be to this word."""
    head = site.head
    if head is None:
        return ""
    predicate = predicate_of(sentence, word)
    as_preposition = "<case" if word.head == head.index and word.relation == "case" else ""
    if head.head == predicate.index:
        return head.deprel + as_preposition
    return ("predicate" if head is predicate else "") + as_preposition


def _following(sentence: Sentence, place: int) -> Word:
    """The word at this place, or the last one."""
    return sentence[min(place, len(sentence) - 1)]


@dataclass(frozen=True)
class _Setting:
    """What is the same for all the candidates of a site.

    Attributes:
        verbs: those among the candidates.
        has_stranded: a candidate is a stranded preposition.
        opens_with_verb: no subject stands between the WH phrase and the first verb.
        lacks_subject: the site's own clause has none.
    """

    site: TextSite
    verbs: list[Word]
    has_stranded: bool
    opens_with_verb: bool
    lacks_subject: bool


def _setting(sentence: Sentence, site: TextSite, words: Sequence[Word]) -> _Setting:
    verbs = [word for word in words if word.upos in ("VERB", "AUX")]
    before_verb = sentence.words[site.span[1] : verbs[0].index] if verbs else []
    return _Setting(
        site=site,
        verbs=verbs,
        has_stranded=any(is_stranded(sentence, word) and word.deprel != "compound:prt" for word in words),
        opens_with_verb=bool(verbs) and all(word.upos in ("ADV", "PUNCT") for word in before_verb),
        lacks_subject=lacks(sentence, site, site.clause)[0],
    )


def _as_host(sentence: Sentence, setting: _Setting, word: Word, frames: Mapping[str, int]) -> list[str]:
    site = setting.site
    site_kind = _site_kind(site)
    adverbial = site_kind == "adverbial"
    clause = (site_kind, setting.lacks_subject, setting.opens_with_verb)
    predicate = predicate_of(sentence, word)
    kind = _host_kind(sentence, word)
    path = _path(sentence, site, word)
    attachment = _attachment(sentence, site, word)
    no_subject, no_object = lacks(sentence, site, word)
    state = (kind, no_subject, no_object)
    complements = "+".join(relation for relation in ("ccomp", "xcomp") if word.dependent(relation))
    under_bridge = predicate.head != ROOT and sentence[predicate.head].lemma in _LISTS["bridge"]
    verbs_passed = sum(verb.index < word.index and verb.relation != "aux" for verb in setting.verbs)
    before = sentence[word.index - 1]
    after = _following(sentence, word.index + 1)
    # These need no tree, so they hold where the parse is wrong.
    leads_to_verb = after.lower == "to" and _following(sentence, word.index + 2).upos in ("VERB", "AUX")
    subject_gap = setting.opens_with_verb
    return _spelt(
        neighbours=(adverbial, subject_gap, word.upos, before.xpos == "TO", leads_to_verb, after.upos),
        verb_and_next=(adverbial, subject_gap, word.xpos, frames.get(word.lemma), after.xpos),
        kinds=(site_kind, kind),
        path=(path,),
        path_and_kinds=(site_kind, path, kind),
        path_and_state=(*clause, path, *state),
        attachment_and_kinds=(site_kind, attachment, kind),
        attachment_and_state=(attachment, *state, setting.lacks_subject),
        complements=(*clause, *state, complements),
        transitivity=(adverbial, setting.lacks_subject, *state, frames.get(word.lemma), complements),
        embedding=(adverbial, setting.lacks_subject, *state, is_finite(predicate), under_bridge, predicate.relation),
        stranded_rival=(adverbial, kind, setting.has_stranded, setting.lacks_subject),
        verbs_passed=(site_kind, kind, min(_MOST_COUNTED, verbs_passed), setting.opens_with_verb),
        lemma=(word.lemma, no_object, setting.lacks_subject),
        next_tag=(kind, _following(sentence, word.index + 1).upos, no_object, setting.lacks_subject),
    )


def _as_gapless(sentence: Sentence, setting: _Setting, frames: Mapping[str, int]) -> list[str]:
    site = setting.site
    kind = _site_kind(site)
    head = site.head
    # A null operator has no word of its own, so its span is already a word that leads into the clause.
    before = sentence[max(0, site.span[0] - 1) if head else site.span[0]]
    subject = site.clause.dependent("nsubj")
    verb = setting.verbs[0] if setting.verbs else site.clause
    determiner = before.dependent("det", "nmod:poss")
    return _spelt(
        gapless_verb=(kind, frames.get(verb.lemma), _following(sentence, verb.index + 1).upos),
        gapless_noun=(kind, site.clause.deprel, before.relation, determiner and determiner.lower),
        gapless_kind=(kind,),
        gapless_word=(site.word,),
        gapless_clause=(kind, site.clause.deprel),
        gapless_head=(site.word, head and head.deprel, head and head.xpos),
        gapless_after_lemma=(site.word, before.lemma),
        gapless_after_tag=(kind, before.upos, site.clause.relation == "acl"),
        gapless_subject=(kind, site.clause.deprel, subject and subject.xpos, is_finite(site.clause)),
        gapless_between=(site.word, before.xpos, _following(sentence, site.span[1]).xpos),
    )


def host_features(
    sentence: Sentence, site: TextSite, words: Sequence[Word], frames: Mapping[str, int]
) -> list[list[str]]:
    """The features of each word as the host of a gap, and last those of there being no gap.

    Args:
        sentence: the parsed text.
        site: the filler whose gap is sought.
        words: the possible hosts.
        frames: for each verb, how often it has an object, from 0 to 3.
    """
    setting = _setting(sentence, site, words)
    return [*(_as_host(sentence, setting, word, frames) for word in words), _as_gapless(sentence, setting, frames)]


def _has_plural_verb(sentence: Sentence, site: TextSite) -> bool | None:
    """Of the tensed verb that follows the site closely. None if there is none, or it shows no number."""
    near = sentence.words[site.span[1] : site.span[1] + _VERB_REACH]
    verb = next((word for word in near if word.xpos in FINITE_TAGS), None)
    if verb is None or not (verb.xpos in ("VBP", "VBZ") or verb.lemma == "be"):
        return None
    return verb.xpos == "VBP" or verb.lower == "were"


def _follows_comma(sentence: Sentence, site: TextSite) -> bool:
    return site.span[0] > 0 and sentence[site.span[0] - 1].form == ","


def _as_its_own_filler(sentence: Sentence, site: TextSite, word: Word) -> list[str]:
    """Of the WH phrase's head, which fills the gap of a question or a free relative."""
    return _spelt(
        itself_word=(site.word,),
        itself_clause=(site.after_noun, site.clause.deprel),
        itself_place=(site.word, site.after_noun, _follows_comma(sentence, site)),
        itself_phrase=(site.word, site.after_noun, word.index - site.span[0] > 0, word.xpos),
        itself_governs=(word.head == ROOT or site.clause.head == word.index,),
    )


@lru_cache(maxsize=20_000)
def _personhood(noun: str) -> int:
    """From -2 for a word like "system" to 2 for one like "teacher"."""

    def likeness(kind: str) -> float:
        return fmean(word_similarity(noun, other) or 0 for other in sorted(_LISTS[kind]))

    return max(-2, min(2, round((likeness("persons") - likeness("things")) / _LIKENESS_STEP)))


def _as_antecedent(sentence: Sentence, site: TextSite, noun: Word, nearer: Sequence[Word]) -> list[str]:
    """`nearer` are the candidates that stand between it and the site."""
    rank = min(_MOST_COUNTED, len(nearer))
    between = sentence.words[noun.index + 1 : site.span[0] + (site.word in ("0", "0 to"))]
    tags = {word.upos for word in between}
    link = between[0].lower if between and between[0].upos in ("ADP", "CCONJ", "PUNCT") else bool(between)
    governs_nearest = not nearer or noun in sentence.ancestors(nearer[0])
    likeness = word_similarity(noun.lower, site.clause.lower)
    asks_for_people = site.word in _LISTS["people"]
    after_comma = _follows_comma(sentence, site)
    is_parsers_choice = site.clause.head == noun.index
    case = noun.dependent("case")
    plural_verb = _has_plural_verb(sentence, site)
    is_plural = noun.xpos in ("NNS", "NNPS") or bool(noun.dependent("conj"))
    determiner = noun.dependent("det", "nmod:poss")
    article = determiner and (determiner.lower if determiner.relation == "det" else "possessive")
    return _spelt(
        parsed_and_rank=(is_parsers_choice, rank),
        parsed_and_clause=(is_parsers_choice, site.clause.deprel),
        rank=(rank, after_comma, noun.relation),
        preposition=(case and case.lower, rank > 0),
        agreement=(None if plural_verb is None else plural_verb == is_plural,),
        noun_tag=(noun.xpos, after_comma, asks_for_people),
        determiner=(article, after_comma),
        noun_lemma=(noun.lemma, rank > 0),
        personhood=(site.word, noun.upos, _personhood(noun.lower)),
        link=(link, after_comma),
        between=("VERB" in tags, "PUNCT" in tags, "CCONJ" in tags, governs_nearest, after_comma),
        over_nearest=(article, nearer and nearer[0].xpos, nearer and bool(nearer[0].dependent("det")), after_comma),
        likeness=(likeness and round(likeness / _LIKENESS_STEP),),
    )


def filler_features(sentence: Sentence, site: TextSite, words: Sequence[Word]) -> list[list[str]]:
    """For each word that may be the one understood in the gap."""
    nearest_first = sorted((word for word in words if word is not site.head), key=lambda word: -word.index)
    return [
        _as_its_own_filler(sentence, site, word)
        if word is site.head
        else _as_antecedent(sentence, site, word, nearest_first[: nearest_first.index(word)])
        for word in words
    ]
