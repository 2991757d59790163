"""What the gap finder sees of a site, and of a word that may host or fill its gap.

A feature is a string: its name, and the values that it joins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from recast.annotation.sentence import FINITE_TAGS, ROOT, Sentence, Word
from recast.annotators.whgap.sites import TextSite, is_adverbial, is_stranded
from recast.parsing.flags import is_finite
from recast.parsing.roles.rules import is_passive
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__)["words"]
_MAX_PATH = 3
_MOST_COUNTED = 3  # Any greater count or rank is taken for this.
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
    return _spelt(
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


def _as_gapless(sentence: Sentence, site: TextSite) -> list[str]:
    kind = _site_kind(site)
    head = site.head
    # A null operator has no word of its own, so its span is already a word that leads into the clause.
    before = sentence[max(0, site.span[0] - 1) if head else site.span[0]]
    subject = site.clause.dependent("nsubj")
    return _spelt(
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
    return [*(_as_host(sentence, setting, word, frames) for word in words), _as_gapless(sentence, site)]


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
        itself_governs=(word.head == ROOT or site.clause.head == word.index,),
    )


def _as_antecedent(sentence: Sentence, site: TextSite, noun: Word, rank: int) -> list[str]:
    """`rank` is the number of candidates that stand nearer to the site."""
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
        noun_tag=(noun.xpos, after_comma, site.word in _LISTS["people"]),
        determiner=(article, after_comma),
        noun_lemma=(noun.lemma, rank > 0),
    )


def filler_features(sentence: Sentence, site: TextSite, words: Sequence[Word]) -> list[list[str]]:
    """For each word that may be the one understood in the gap."""
    nearest_first = sorted((word for word in words if word is not site.head), key=lambda word: -word.index)
    return [
        _as_its_own_filler(sentence, site, word)
        if word is site.head
        else _as_antecedent(sentence, site, word, min(_MOST_COUNTED, nearest_first.index(word)))
        for word in words
    ]
