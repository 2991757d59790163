"""Minimal pairs of agreement: the verb in another number, person or gender."""

from collections.abc import Iterator

from recast.annotation.records import Rejection
from recast.annotation.sentence import Word
from recast.annotation.targets import Target
from recast.annotators.agreement.clauses import agreeing_pairs, value_of
from recast.core.languages import ENGLISH
from recast.rewriting.draft import ALSO_RIGHT, VALUES, Draft
from recast.rewriting.english import english_form, is_form_of_its_lemma
from recast.rewriting.pairs import Pair
from recast.rewriting.phrases import clause_of
from recast.rewriting.spacing import MARKS, is_clitic
from recast.storage.word_lists import word_lists
from recast.tasks.task import Item

_LISTS = word_lists(__file__)
_QUOTES = ('"', "“", "”", "„", "«", "»", "'", "‘")
EITHER_FORM = "the subject can take either form"


def _takes_either_form(draft: Draft, subject: Word) -> bool:
    """As a collective noun does, and an amount, a title, and a relative pronoun, whose noun may be mistaken."""
    is_personal = subject.feats.get("PronType", "Prs") in ("Prs", "Dem") and "Poss" not in subject.feats
    if subject.upos not in ("NOUN", "PROPN", "PRON") or not is_personal or subject.dependent("nummod"):
        return True
    listed = _LISTS["either"].get(draft.source.language, frozenset())
    if subject.lower in listed or (
        subject.lemma in listed and subject.upos != "PRON" and subject.feats.get("Number") != "Plur"
    ):
        return True
    below = subject.subtree()
    before = draft.sentence.words[max(0, below[0].index - 1) : subject.index]
    return any(word.form in _QUOTES for word in before) or any(word.upos == "CCONJ" for word in below)


def _shows_its_number(draft: Draft, noun: Word) -> bool:
    """Whether an English noun has another form for the other number."""
    other = {"Number": "Sing" if noun.feats.get("Number") == "Plur" else "Plur"}
    if not is_form_of_its_lemma(noun) or draft.source.paradigms.can_have(noun.lemma, noun.lower, other):
        return False
    return english_form(noun, noun.lemma, other) not in (None, noun.lower)


def _english_doubt(draft: Draft, subject: Word, verb: Word) -> str | None:
    sentence = draft.sentence
    clause = clause_of(sentence, verb)
    if is_clitic(verb.form) or verb.lower == "ai":
        return "the verb is contracted"
    # British English gives a firm or a team a plural verb, and "sheep" may be either.
    is_invariant = subject.upos == "NOUN" and subject.lower != "people" and not _shows_its_number(draft, subject)
    if subject.upos == "PROPN" or is_invariant or subject.lower.endswith("ics"):
        return EITHER_FORM
    if subject.index > verb.index and verb is clause:
        return EITHER_FORM
    if subject.feats.get("Case") == "Acc":
        return "the parse is doubtful"
    if verb.xpos == "VBZ" and english_form(verb, verb.lemma, {"Tense": "Past"}) == verb.lemma:  # as "she read"
        return ALSO_RIGHT
    above = sentence.head(clause)
    governors = {word.lower for word in clause.dependents("mark")} | ({above.lemma} if above else set())
    if not governors.isdisjoint(_LISTS["subjunctive"]["past" if verb.lower in ("was", "were") else "present"]):
        return "the verb could be a subjunctive"
    # Without a stop it may be a heading, and then the new form may read as a noun.
    is_heading = verb is clause and not any(word.form in MARKS["stops"] for word in sentence.words[verb.index :])
    return "the text is not a well-formed sentence" if is_heading else None


def _reads_otherwise(draft: Draft, subject: Word, verb: Word, feature: str, value: str) -> bool:
    """Whether the verb could have the new value after all, because the subject or another phrase could."""
    clause = clause_of(draft.sentence, verb)
    paradigms = draft.source.paradigms
    rivals = [clause] if clause.upos in ("NOUN", "PROPN", "PRON", "NUM") and not clause.dependent("case") else []
    if draft.source.language != ENGLISH:  # Where the order of words is free, an object may be read as the subject.
        rivals += clause.dependents("obj")
    if any(value_of(rival, feature) == value or (rival.dependent("conj") and value == "Plur") for rival in rivals):
        return True
    marked = [word for word in (subject, *subject.dependents("det")) if feature in word.feats]
    if marked and all(paradigms.can_have(word.lemma, word.lower, {feature: value}) for word in marked):
        return True
    # Spanish can say "los estudiantes somos".
    is_plural_noun = feature == "Person" and subject.upos != "PRON" and subject.feats.get("Number") != "Sing"
    return is_plural_noun or paradigms.lets_differ(subject, verb, feature, value)


def _doubt(draft: Draft, subject: Word, verb: Word) -> str | None:
    if _takes_either_form(draft, subject):
        return EITHER_FORM
    if any(word.form.startswith("-") for word in draft.sentence.words[verb.index + 1 : verb.index + 2]):
        return "the verb is joined to the next word"
    return _english_doubt(draft, subject, verb) if draft.source.language == ENGLISH else None


def rewrite(item: Item, draft: Draft, targets: list[Target]) -> Iterator[Pair | Rejection]:
    """For each subject, a pair for each other value that its verb has a form for."""
    feature = item.options.feature
    by_start = {target.span1[0] - draft.source.offset: target for target in targets}
    for subject, verb in agreeing_pairs(draft.sentence, feature):
        target = by_start[subject.span[0]]
        others = (value for value in VALUES[feature] if value != verb.feats[feature])
        for value in others:
            bad = draft.inflect(verb, **{feature: value})
            if bad.problem or bad.is_also_right:
                yield Rejection(bad.problem or ALSO_RIGHT)
            elif doubt := _doubt(draft, subject, verb):
                yield Rejection(doubt)
            elif _reads_otherwise(draft, subject, verb, feature, value):
                yield Rejection(ALSO_RIGHT)
            else:
                keys = {key: target.info[key] for key in ("distance", "attractors")}
                yield Pair.minimal(draft, bad, target, feature=feature, **keys)
