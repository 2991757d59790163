"""The places in a parsed sentence where a WH dependency may start, and the words that could host or fill its gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from recast.annotation.sentence import FINITE_TAGS, NOMINAL, ROOT, Sentence, Word
from recast.annotation.spans import Span
from recast.parsing.flags import heads_clause, is_finite
from recast.parsing.roles.rules import VERBS, is_passive
from recast.storage.word_lists import word_lists

WH_TAGS = frozenset({"WDT", "WP", "WP$", "WRB"})
MAX_REACH = 60  # words from the WH phrase
_NEAR = 16
_SUBJECT_LENGTH = 5  # words, in a clause that the parser missed
_FILLER_REACH = 10  # words before the WH phrase
_LISTS = word_lists(__file__)["words"]
_INSIDE_PHRASE = frozenset({"det", "amod", "advmod", "compound", "nummod"})
_NOUNS = NOMINAL | {"DET", "SYM"}


@dataclass(frozen=True)
class TextSite:
    """`span` is the WH phrase; for a null operator, "that" or the word before the clause. `head` heads the phrase."""

    span: Span
    word: str
    head: Word | None
    clause: Word
    after_noun: bool


def _wh_phrase(sentence: Sentence, wh: Word) -> tuple[Word, Span]:
    head = wh
    end = wh.index + 1
    while head.head > head.index and (head.relation in _INSIDE_PHRASE or head.deprel == "nmod:poss"):
        above = sentence[head.head]
        between = sentence.words[head.index + 1 : above.index]
        if (
            above.upos in ("VERB", "AUX")
            or any(w.upos == "AUX" or w.relation == "nsubj" for w in between)
            or wh.lower in _LISTS["lone"]
        ):
            break
        head = above
        end = above.index + 1
    for part in head.dependents("nmod") if head is not wh else ():  # "which kind of tea"
        below = part.subtree()
        end = (
            below[-1].index + 1 if below[0].index == end and all(w.upos not in ("VERB", "AUX") for w in below) else end
        )
    start = wh.index
    while start and sentence[start - 1].relation == "case" and wh.index <= sentence[start - 1].head < end:
        start -= 1
    if (
        head.relation == "nmod"
        and head.head == start - 1
        and start < wh.index
        and sentence[head.head].upos in ("DET", "NUM", "ADJ", "PRON")
    ):
        head = sentence[head.head]
        start = start - 1  # "some of which"
    return head, (start, end)


def _clause_of(sentence: Sentence, head: Word, span: Span) -> Word:
    for relative in head.dependents("acl:relcl", "advcl:relcl"):
        if relative.subtree()[0].index <= span[1] + 1:
            return relative
    top = head
    while top.head != ROOT and top.deprel != "acl:relcl" and (top.head >= span[0] or top.head == head.index):
        above = sentence[top.head]
        own_subject = top is not head and top.dependent("nsubj") and top.relation in ("advcl", "csubj", "parataxis")
        if own_subject and all(subject.index > top.index for subject in above.dependents("nsubj")):
            break
        top = above
    return top


def _is_noun(word: Word) -> bool:
    """Also true of an adjective that heads a noun phrase: "the best that we have"."""
    return word.upos in _NOUNS or (word.upos == "ADJ" and word.dependent("det") is not None)


def _follows_noun(sentence: Sentence, start: int) -> bool:
    before = (word for word in reversed(sentence.words[max(0, start - 3) : start]) if not word.is_punctuation)
    return any(map(_is_noun, islice(before, 1)))


def text_sites(sentence: Sentence) -> list[TextSite]:
    """More than there are; the model sets aside those without a gap."""
    sites = []
    for word in sentence:
        start = word.index
        is_noun_before = _follows_noun(sentence, word.index)
        if word.xpos in WH_TAGS or word.lower in _LISTS["wh"]:
            head, span = _wh_phrase(sentence, word)
            sites.append(
                TextSite(span, word.lower, head, _clause_of(sentence, head, span), _follows_noun(sentence, span[0]))
            )
        elif word.lower == "that" and is_noun_before and word.relation != "det":
            sites.append(
                TextSite((start, start + 1), "that", word, _clause_of(sentence, word, (start, start + 1)), True)
            )
    taken = {site.clause for site in sites}
    for word in sentence:
        subject = word.dependent("nsubj")
        if word in taken or not (word.relation == "acl" or (subject and heads_clause(word))):
            continue
        first = next(
            (w for w in (word if word.relation == "acl" else subject or word).subtree() if not w.is_punctuation), word
        )
        adjacent = first.index and sentence[first.index - 1].upos in _NOUNS
        clausal = word.deprel == "acl:relcl" or first.lower in ("to", "for") or (subject and adjacent)
        if first.index and clausal and not any(site.span[0] <= first.index <= site.span[1] for site in sites):
            start = first.index if first.lower == "for" else first.index - 1
            sites.append(
                TextSite((start, start + 1), "0 to" if first.lower in ("to", "for") else "0", None, word, True)
            )
    covered = {place for site in sites for place in range(site.span[0], site.span[1] + 1)}
    sites += [site for site in _unparsed_relatives(sentence) if not covered.intersection(site.span)]
    return sorted({site.span: site for site in sites}.values(), key=lambda site: site.span)


def _unparsed_relatives(sentence: Sentence) -> Iterator[TextSite]:
    """Where the words alone suggest a relative clause: a noun, and then "to" or a subject and its verb."""
    for noun, opening in pairwise(sentence.words):
        if noun.upos != "NOUN" and noun.lower not in _LISTS["antecedents"]:
            continue
        near = takewhile(lambda word: not word.is_punctuation, sentence.words[opening.index + 1 :][:_SUBJECT_LENGTH])
        verb = next((word for word in near if word.upos in ("VERB", "AUX")), None)
        if verb is None:
            continue
        clause = sentence[verb.head] if verb.relation in ("aux", "cop") else verb
        span = (noun.index, opening.index)
        opens_subject = opening.xpos in ("PRP", "PRP$", "DT", "NNP") or (noun.xpos, opening.xpos) == ("NNS", "NNS")
        if opening.lower == "to" and verb.xpos == "VB":
            yield TextSite(span, "0 to", None, clause, True)
        elif opens_subject and verb.xpos in FINITE_TAGS:
            yield TextSite(span, "0", None, clause, True)


def is_stranded(sentence: Sentence, word: Word) -> bool:
    """A preposition with no object after it."""
    if word.xpos not in ("IN", "TO", "RP") and word.upos != "ADP":
        return False
    following = sentence[word.index + 1] if word.index + 1 < len(sentence) else None
    bare = word.relation not in ("case", "mark", "fixed") or word.head < word.index
    return (
        (bare and not word.dependent("fixed") and word.relation != "fixed")
        or not following
        or following.form in ".?!,;"
    )


def _opens_with_verb(sentence: Sentence, site: TextSite) -> bool:
    """As after a subject's gap. An auxiliary before a subject is only the order of a question."""
    words = [
        word for word in sentence.words[site.span[1] : site.span[1] + 4] if word.upos not in ("ADV", "PUNCT", "PART")
    ]
    inverted = len(words) > 1 and words[0].upos == "AUX" and words[1].upos in (*_NOUNS, "ADJ") and not site.after_noun
    return bool(words) and words[0].upos in ("VERB", "AUX") and not inverted


def _within_reach(sentence: Sentence, site: TextSite, later: list[Word]) -> list[Word]:
    """Up to the next stop or WH word. A question can reach past a relative clause whose own gap is its subject."""
    asked = not site.after_noun and sentence[-1].form == "?"
    for count, (word, after) in enumerate(pairwise(later[:_NEAR]), 1):
        passed = asked and after.upos in ("VERB", "AUX")
        if (word.xpos in WH_TAGS and not passed) or word.form in (";", ":", ".", "?", "!"):
            return later[:count]
    return later[:_NEAR]


def _is_main_verb(sentence: Sentence, site: TextSite, verb: Word) -> bool:
    """As "laughed" is in "everyone I know laughed", where no other verb is left for the noun."""
    others = [*sentence.words[: site.span[0]], *sentence.words[verb.index + 1 :]]
    return site.word in ("0", "that") and not any(word.xpos in FINITE_TAGS for word in others)


def _evident_holes(sentence: Sentence, site: TextSite, later: list[Word]) -> list[Word]:
    """Where the words alone show that a noun phrase is missing. Treebanks have too few of these to learn them from."""
    if is_adverbial(site) or _opens_with_verb(sentence, site) or site.word == "0 to":
        return []
    reached = _within_reach(sentence, site, later)
    holes = []
    for word, after in zip(reached, [*reached[1:], None]):
        last = word is sentence[-1] or sentence[word.index + 1].form in (".", "?", "!", ";")
        inside = site.clause is word or site.clause in sentence.ancestors(word)
        nested = any(other.xpos in WH_TAGS and other.index < word.index for other in reached)
        naming = word.lower in _LISTS["naming"] and sentence[word.index - 1].upos != "PRON"
        if nested and not (last and (naming or word.xpos in ("IN", "TO"))):
            continue
        if (
            (word.xpos in ("IN", "TO") or (last and word.lower == "in"))
            and (inside or last)
            and word.lower in _LISTS["prepositions"]
            and (last or is_stranded(sentence, word))
        ):
            holes.append(word)  # "the town that we spoke of"
        elif (
            word.lemma in _LISTS["bridge"]
            and word.upos == "VERB"
            and after is not None
            and after.xpos in FINITE_TAGS
            and after.lemma != "do"
            and not _is_main_verb(sentence, site, after)
        ):
            holes.append(sentence[after.head] if after.relation == "aux" else after)  # "the man who they said had left"
        elif (word.xpos == "VBN" or naming) and last and later[0].lemma == "be" and not site.after_noun:
            holes.append(word)  # "What is a young swan called?"
    return holes


def host_candidates(sentence: Sentence, site: TextSite) -> list[Word]:
    """The clause's verbs, copulas, adjectives and prepositions, and the next few verbs in case the tree is wrong."""
    later = sentence.words[site.span[1] : site.span[1] + MAX_REACH]
    inside = set(site.clause.subtree())
    verbs = [word for word in later if word.upos in ("VERB", "AUX")][:3]
    # After "did", the main word is a verb whatever its tag.
    verbs += [word for word in later if word is site.clause and word.dependent("aux") and not word.dependent("cop")]
    return [
        word
        for word in later
        if word.relation != "aux"
        if word in verbs
        or (is_stranded(sentence, word) and (word in inside or word.index < site.span[1] + _NEAR))
        or (
            word in inside and (word.upos in ("VERB", "AUX", "ADP") or (word.upos == "ADJ" and word.relation != "amod"))
        )
    ]


def filler_candidates(sentence: Sentence, site: TextSite) -> list[Word]:
    """The WH phrase's own head, and the nouns whose phrases end where it starts."""
    start = site.span[0] if site.head or sentence[site.span[0]].lower == "for" else site.span[1]
    found = [site.head] if site.head and site.word != "that" else []
    before = [
        word for word in sentence.words[:start] if _is_noun(word) and word.relation not in ("det", "compound", "nummod")
    ]
    for last in before[-1:] if site.word not in _LISTS["never_relative"] else ():
        found += [last, *islice((w for w in sentence.ancestors(last) if w.index < start and w.upos in _NOUNS), 4)]
        # The parser may have hung the phrases between them from the verb.
        found += [word for word in before if word.index >= start - _FILLER_REACH and word.upos in ("NOUN", "PROPN")]
    attached = sentence.head(site.clause)
    found += [attached] if attached and attached.index < start and site.clause.relation == "acl" else []
    return list(dict.fromkeys(found)) or [sentence[site.span[0]]]


def possible_hosts(sentence: Sentence, site: TextSite) -> list[Word]:
    """The candidates that grammar leaves open: a verb that has its subject and a clause lacks no noun phrase."""
    if holes := _evident_holes(sentence, site, sentence.words[site.span[1] : site.span[1] + MAX_REACH]):
        return holes
    words = host_candidates(sentence, site)
    if is_adverbial(site) or _opens_with_verb(sentence, site):
        return words
    full = [
        word
        for word in words
        if word.lemma in _LISTS["bridge"] and any(c.index > word.index for c in word.dependents("ccomp"))
    ]
    return [word for word in words if word not in full] or words


def true_host(sentence: Sentence, site: TextSite, verb: Word) -> Word:
    """The verb, or as in treebanks the adjective of its small clause: "hard" in "a task that they find hard"."""
    has_own_subject = any(subject.index >= site.span[1] for subject in verb.dependents("nsubj"))
    has_own_object = any(word.index >= site.span[1] for word in verb.dependents("obj"))
    is_full = has_own_object or is_passive(sentence, verb) or verb.lemma in VERBS["linking"]
    if is_adverbial(site) or is_full or not has_own_subject:
        return verb
    predicates = (word for word in verb.dependents("xcomp") if word.upos == "ADJ")
    return next((word for word in predicates if not word.dependent("cop", "mark")), verb)


def is_adverbial(site: TextSite) -> bool:
    """As "where" is, and "in which"."""
    head = site.head
    return head is not None and (head.upos == "ADV" or any(case.index < head.index for case in head.dependents("case")))


def must_have_gap(sentence: Sentence, site: TextSite) -> bool:
    """A WH noun phrase before a clause has one, and so has a tensed clause that follows its noun directly."""
    holes = _evident_holes(sentence, site, sentence.words[site.span[1] : site.span[1] + MAX_REACH])
    if site.word in ("that", "0"):
        opening = sentence[min(site.span[1], len(sentence) - 1)]
        relative = site.clause.deprel == "acl:relcl" and is_finite(site.clause)
        # In "type I cells" the numeral passes for a subject.
        sound = site.word == "that" or (
            opening.upos in (*_NOUNS, "ADJ")
            and opening.index + 1 < len(sentence)
            and (opening.form != "I" or sentence[opening.index + 1].upos in ("VERB", "AUX", "ADV"))
        )
        return (relative and sound) or (bool(holes) and holes[0].upos in ("VERB", "AUX"))
    tensed = any(word.xpos in FINITE_TAGS for word in sentence.words[site.span[1] : site.span[1] + _NEAR])
    return site.head is not None and not is_adverbial(site) and tensed
