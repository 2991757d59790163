"""Finding the subjects and verbs that agree."""

from collections.abc import Iterator

from recast.annotation.sentence import Sentence, Word


def value_of(word: Word, feature: str) -> str | None:
    """A subject's value of a feature. A noun is of the third person, though treebanks do not say so."""
    is_noun = word.upos in ("NOUN", "PROPN") or word.feats.get("PronType") == "Dem"
    return word.feats.get(feature, "3" if feature == "Person" and is_noun else None)


def _agreeing_verb(clause: Word, feature: str) -> Word | None:
    """The finite verb. For gender it may be a participle, which is where many languages show that."""
    verbs = [word for word in (*clause.dependents("aux", "cop"), clause) if word.upos in ("VERB", "AUX")]
    for verb in verbs:
        is_finite = verb.feats.get("VerbForm", "Fin") == "Fin"
        if feature in verb.feats and (is_finite or feature == "Gender"):
            return verb
    return None


def agreeing_pairs(sentence: Sentence, feature: str) -> Iterator[tuple[Word, Word]]:
    """Each subject and verb that have the same one value. An expletive, or a conjoined subject, gives none."""
    for subject in sentence:
        if subject.relation != "nsubj" or subject.deprel == "nsubj:outer" or subject.dependent("conj"):
            continue
        clause = sentence[subject.head]
        subjects = [word for word in clause.dependents("nsubj", "csubj", "expl") if "Reflex" not in word.feats]
        verb = _agreeing_verb(clause, feature) if subjects == [subject] else None
        if verb and verb.feats[feature] == value_of(subject, feature) and "," not in verb.feats[feature]:
            yield subject, verb
