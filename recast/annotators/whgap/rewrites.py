"""Minimal pairs from natural WH dependencies: the gap is filled, or its filler is taken away."""

from collections.abc import Iterator

from recast.annotation.records import Rejection
from recast.annotation.sentence import Sentence, Word
from recast.annotation.targets import Target
from recast.rewriting.draft import Draft
from recast.rewriting.pairs import Pair
from recast.rewriting.phrases import clause_of, first_verb
from recast.rewriting.spacing import MARKS
from recast.storage.word_lists import word_lists
from recast.tasks.task import Item

_VERBS = word_lists(__file__, "rewrites")["verbs"]
_LEAST_CONFIDENCE = 0.8
_CONJUNCTIONS = ("for", "as", "since", "after", "before", "until", "like", "than")  # and prepositions too
_PRONOUNS = {"subject": ("he", "it", "they"), "other": ("him", "it", "them")}


def _pronoun(wh: Word, filler: Word, slot: str) -> str:
    """The one that could stand for the filler, so that nothing but the dependency is wrong."""
    person, thing, several = _PRONOUNS.get(slot, _PRONOUNS["other"])
    if filler.feats.get("Number") == "Plur":
        return several
    if wh.lower not in ("who", "whom"):
        return thing
    return person


def _is_borne_out(sentence: Sentence, wh: Word, host: Word, slot: str) -> bool:
    """Whether the tree has the same dependency as the finder of gaps."""
    clause = clause_of(sentence, host)
    if slot == "subject":
        return wh.relation == "nsubj" and wh.head == clause.index and first_verb(clause).index == wh.index + 1
    following = sentence.words[host.index + 1 : host.index + 2]
    if any(
        word.upos in ("NOUN", "PROPN", "PRON", "DET", "NUM", "ADJ") or word.xpos in ("RP", "VBG") for word in following
    ):
        return False
    if slot == "stranded":
        return host.head == wh.index or host.relation == "obl"
    is_object = wh.relation == "obj" and wh.head == host.index
    is_free_relative = host.deprel == "acl:relcl" and host.head == wh.index
    return (
        (is_object or is_free_relative) and host.upos == "VERB" and not host.dependent("xcomp", "ccomp", "iobj", "conj")
    )


def _filled(draft: Draft, wh: Word, host: Word, filler: Word, slot: str) -> Draft | None:
    """The sentence with a pronoun in the gap. None where that could be read in another way."""
    if slot != "subject":
        is_open = slot == "object" and host.lemma in _VERBS["two_objects"]
        return None if is_open else draft.insert(_pronoun(wh, filler, slot), after=host)
    verb = draft.sentence[wh.index + 1]
    pronoun = _pronoun(wh, filler, slot)
    is_plural_verb = verb.xpos == "VBP" or verb.lower == "were"
    disagrees = is_plural_verb if pronoun != "they" else verb.xpos == "VBZ" or verb.lower == "was"
    # After "who is" or "which means", the pronoun would leave the gap to another place.
    clause = clause_of(draft.sentence, verb)
    is_complete = clause.upos == "ADJ" or clause.dependent("aux:pass") or clause.dependent("obj")
    if disagrees or filler is wh or not is_complete or clause.lemma in _VERBS["two_objects"] - {"have"}:
        return None
    return draft.insert(pronoun, after=wh)


def _could_be_a_subject(sentence: Sentence, filler: Word, verb: Word) -> bool:
    """Whether a filler could begin a clause of its own, once its WH word is gone, and leave a sound sentence."""
    if filler.relation == "nsubj":  # "Women [who] have gems and cars should pay" would be two clauses.
        return any(word.upos == "CCONJ" for word in clause_of(sentence, verb).subtree())
    if filler.relation not in ("obj", "obl", "nmod") or filler.dependent("conj"):
        return True
    start = filler.subtree()[0]
    is_set_off = start.is_punctuation or sentence[start.index - 1].is_punctuation or start.lower in _CONJUNCTIONS
    above = list(sentence.ancestors(filler))
    takes_a_clause = any(word.lemma in _VERBS["taking_clauses"] for word in above[:2])
    # "There's a man wants you" is heard too.
    return is_set_off or takes_a_clause or bool(filler.dependent("cop") or above[0].dependent("expl"))


def _without_filler(draft: Draft, wh: Word, host: Word, filler: Word, slot: str) -> Draft | None:
    """The sentence without its WH word. None where English can do without that."""
    sentence = draft.sentence
    if slot != "subject":
        needs_object = slot == "stranded" or host.lemma in _VERBS["transitive"]
        is_last = not any(
            word.upos in ("PART", "SCONJ", "VERB") for word in sentence.words[host.index + 1 : host.index + 2]
        )
        before = sentence[wh.index - 1] if wh.index else None
        after_noun = before is not None and before.upos in ("NOUN", "PROPN", "PRON", "DET", "NUM")
        # "I know [what] it did" and "all [what] they strive for" are sound too.
        needs_object &= host.lemma != "do" and sentence[wh.index + 1].lower != "all"
        is_inside = wh.index > 0 and not after_noun  # "Does it mean that ...?" is a question too.
        return draft.delete(wh) if wh.lower == "what" and needs_object and is_last and is_inside else None
    verb = sentence[wh.index + 1]
    # "The man killed" and "the dog walks" read as phrases.
    is_surely_finite = verb.upos == "AUX" or (clause_of(sentence, verb) is verb and verb.dependent("obj") is not None)
    if filler is wh or not is_surely_finite or sentence[wh.index - 1].is_punctuation:
        return None
    return None if _could_be_a_subject(sentence, filler, verb) else draft.delete(wh)


def rewrite(_item: Item, draft: Draft, targets: list[Target]) -> Iterator[Pair | Rejection]:
    """For each gap of a single WH word, the sentence with the gap filled, and the one without that word."""
    if not any(word.form in MARKS["stops"] for word in draft.sentence.words[-3:]):
        yield Rejection("the text is not a well-formed sentence")
        return
    gaps = [target for target in targets if target.label == "gap-host"]
    for gap in gaps:
        wh, host, filler = (draft.word_at(token) for token in (gap.span1[0], gap.spans[1][0], gap.filler or 0))
        slot = gap.info.get("slot", "adverbial")
        is_alone = gap.span1[1] == gap.span1[0] + 1 and sum(other.span1 == gap.span1 for other in gaps) == 1
        if slot == "adverbial" or wh.lower not in ("who", "whom", "which", "what", "that") or not is_alone:
            yield Rejection("the gap is no noun phrase's, or its filler is not one WH word")
        elif (gap.confidence or 1) < _LEAST_CONFIDENCE or not _is_borne_out(draft.sentence, wh, host, slot):
            yield Rejection("the parse is doubtful")
        else:
            # "The fact that it works" is sound, so a gap after "that" is not filled.
            filled = None if wh.lower == "that" else _filled(draft, wh, host, filler, slot)
            for name, bad in (
                ("gap-filled", filled),
                ("filler-removed", _without_filler(draft, wh, host, filler, slot)),
            ):
                keys = {"rewrite": name, "position": slot, "distance": host.index - wh.index}
                yield Pair.minimal(draft, bad, gap, **keys) if bad else Rejection("the new sentence could be right too")
