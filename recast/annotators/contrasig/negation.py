"""Clashes between a negation in one sentence and its absence in the other.

Parsers often misread "there is no man playing", so the negated side is found by word order, with the affirmative
side's tree as a guide.
"""

from recast.annotation.sentence import NOMINAL, Sentence, Word
from recast.annotators.contrasig.clash import CUES, Clash, same_word, with_particle
from recast.parsing.flags import heads_clause

_VERBAL = CUES["negation"]["verbal"] | CUES["negation"]["fused"]
_PRONOUNS = CUES["negation"]["pronouns"]
_MOST_NEW_WORDS = 2  # that can stand against a negated object without a doubt


def _is_auxiliary(word: Word) -> bool:
    return word.relation in ("aux", "cop") or word.lemma == "be" or word.xpos == "MD"


def negation_cues(sentence: Sentence) -> list[Word]:
    """The words that negate, such as "not", "no" and "nobody", outside idioms."""
    found = []
    for word in sentence:
        negates = word.lower in _VERBAL or word.lower in _PRONOUNS or (word.lower == "no" and word.upos != "INTJ")
        if negates:
            with_next = "/".join(one.lower for one in sentence.words[word.index : word.index + 2])
            if with_next not in CUES["negation"]["idioms"]:
                found.append(word)
    return found


def negated_word(sentence: Sentence, cue: Word) -> Word:
    """The first word after the cue that is no auxiliary, adverb or article."""
    following = [word for word in sentence.words[cue.index + 1 :] if not word.is_punctuation]
    content = (w for w in following if not _is_auxiliary(w) and w.upos not in ("ADV", "DET", "PART"))
    return next(content, following[-1] if following else cue)


def negation_clashes(premise: Sentence, hypothesis: Sentence) -> list[Clash]:
    """A clash for each negation that the other sentence does not share."""
    ours = negation_cues(premise)
    theirs = negation_cues(hypothesis)
    for cue in list(ours):
        for twin in theirs:
            if same_word(negated_word(premise, cue), negated_word(hypothesis, twin)) or len(ours) == len(theirs) == 1:
                ours.remove(cue)
                theirs.remove(twin)
                break
    clashes = [_clash(premise, cue, hypothesis) for cue in ours[:3]]
    return _distinct(clashes) + [
        clash.flipped() for clash in _distinct([_clash(hypothesis, c, premise) for c in theirs[:3]])
    ]


def _distinct(clashes: list[Clash | None]) -> list[Clash]:
    """A further negation counts only if the other sentence plainly affirms what it denies."""
    found = [clash for clash in clashes if clash]
    return [clash for clash in found if not clash.doubt] or found[:1]


def _clash(negated: Sentence, cue: Word, affirmed: Sentence) -> Clash | None:
    if cue.lower in _VERBAL or (cue.lower == "no" and negated.tokens[cue.index + 1 : cue.index + 2] == ["longer"]):
        return _verbal(negated, cue, affirmed)
    before = [word.lower for word in negated.words[max(0, cue.index - 2) : cue.index]]
    if before[:1] == ["there"]:
        return _subject(negated, cue.index - len(before), cue, affirmed, "there-is-no")
    if not before or before[-1] in ("and", "but", "while", "that", ","):
        return _subject(negated, cue.index, cue, affirmed, "negated-subject")
    return _object(negated, cue, affirmed)


def _verb_group(sentence: Sentence, verb: Word, cue: Word | None = None) -> range:
    """From the first auxiliary to the verb and its particle."""
    start = min(verb.index, cue.index) if cue else verb.index
    for word in reversed(sentence.words[:start]):
        if _is_auxiliary(word) or word.lower in _VERBAL:
            start = word.index
        elif word.upos not in ("ADV", "DET"):
            break
    return range(start, with_particle(sentence, verb))


def _main_verb(sentence: Sentence) -> Word | None:
    """The root, or the copula under it; for a caption, the first verb."""
    root = sentence.roots[0]
    if root.upos == "VERB" and not root.dependent("expl"):
        return root
    if copula := root.dependent("cop"):
        return root if root.upos == "ADJ" or root.xpos == "VBG" else copula
    verbs = [word for word in sentence if word.upos in ("VERB", "AUX") and word.relation != "amod"]
    return next((verb for verb in verbs if not _is_auxiliary(verb)), verbs[-1] if verbs else None)


def _verbal(negated: Sentence, cue: Word, affirmed: Sentence) -> Clash | None:
    verb = negated_word(negated, cue)
    twins = [word for word in affirmed if same_word(word, verb)]
    twin = min(twins, key=lambda word: abs(word.index - verb.index), default=None) or _main_verb(affirmed)
    if twin is None:
        return None
    doubt = None if twins else "different-verbs"
    return Clash(_verb_group(negated, verb, cue), _verb_group(affirmed, twin), "negation", "verbal-negation", doubt)


def _clause_about(sentence: Sentence, words: list[Word]) -> tuple[int, Word | None]:
    """The start and verb of the clause whose subject or verb is among `words`; the main clause by default."""
    verb = _main_verb(sentence)

    def overlap(clause: Word) -> int:
        subject = clause.dependent("nsubj")
        return sum(any(same_word(part, word) for word in words) for part in (clause, subject) if part)

    later = [
        w for w in sentence if heads_clause(w) and w.dependent("nsubj") and w.relation in ("conj", "advcl", "ccomp")
    ]
    best = max(later, key=overlap, default=None)
    if best and overlap(best) > overlap(sentence.roots[0]):
        return best.dependents("nsubj")[0].subtree()[0].index, best.dependent("cop") or best
    subject = sentence.roots[0].dependent("nsubj")
    return (subject.subtree()[0].index if subject and not sentence.roots[0].dependent("expl") else 0), verb


def _subject(negated: Sentence, start: int, cue: Word, affirmed: Sentence, rule: str) -> Clash | None:
    rest = [word for word in negated.words[cue.index + 1 :] if not word.is_punctuation]
    other_start, verb = _clause_about(affirmed, rest)
    if verb is None or verb.index < other_start:
        return _object(negated, cue, affirmed)
    twin = next((word for word in rest if same_word(word, verb) and not _is_auxiliary(verb)), None)
    doubt = None if twin or _is_auxiliary(verb) else "different-verbs"
    if _is_auxiliary(verb):  # "A cat is on the mat": the phrase ends before the place.
        subject = affirmed[max(other_start, verb.index - 1)]
        twin = next((w for w in rest if w.lemma == "be"), None) or next(
            (w for w in rest if same_word(w, subject)), None
        )
    participles = (
        w for w in rest if (w.upos == "VERB" or w.lower.endswith("ing")) and w.relation not in ("amod", "aux")
    )
    end = (
        twin
        or next((w for w in participles if w.lemma != "be"), None)
        or next((w for w in rest if w.upos in NOMINAL), cue)
    )
    ours = range(start, with_particle(negated, end))
    theirs = range(other_start, with_particle(affirmed, verb))
    return Clash(ours, theirs, "negation", rule, doubt)


def _object(negated: Sentence, cue: Word, affirmed: Sentence) -> Clash | None:
    """ "has no car" against "has a car", or "nothing" against "something"."""
    noun = negated_word(negated, cue)
    twin = next((word for word in affirmed if same_word(word, noun)), None) if cue.lower == "no" else None
    if twin:
        determiner = twin.dependent("det", "nummod")
        if determiner:
            return Clash([cue.index], [determiner.index], "negation", "negated-object")
        return Clash(range(cue.index, noun.index + 1), [twin.index], "negation", "negated-object")
    new = [w.index for w in affirmed if not w.is_punctuation and not any(same_word(w, other) for other in negated)]
    ours = range(cue.index, (noun if cue.lower == "no" else cue).index + 1)
    doubt = "different-objects" if len(new) > _MOST_NEW_WORDS else None
    return Clash(ours, new, "negation", "negated-object", doubt) if new else None
