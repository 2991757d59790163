"""Changes on a scale, which web text has too few of for the labeller to learn their roles."""

from collections.abc import Iterator

from recast.annotation.sentence import Role, Sentence, Word
from recast.storage.word_lists import word_lists

RULE_CONFIDENCE = 0.6
_LISTS = word_lists(__file__)


def _detailed(sentence: Sentence, role: Role) -> Role:
    phrase = [word.index for word in sentence[role.argument].subtree() if not word.is_punctuation] or [role.argument]
    return role._replace(span=(phrase[0], phrase[-1] + 1), confidence=RULE_CONFIDENCE)


def _scale_roles(verb: Word) -> Iterator[Role]:
    if verb.upos != "VERB" or verb.lemma not in _LISTS["verbs"]["scalar"] or verb.dependent("obj", "aux:pass"):
        return
    amounts = []
    for phrase in verb.dependents("obl"):
        is_counted = phrase.dependent("nummod") and phrase.lemma not in _LISTS["nouns"]["time"]
        if phrase.upos != "NUM" and not is_counted:
            continue
        for label, prepositions in _LISTS["scale"].items():
            if any(case.lower in prepositions for case in phrase.dependents("case")):
                amounts.append(Role(verb.index, phrase.index, label, "scale"))
    yield from amounts
    subject = verb.dependent("nsubj")
    if amounts and subject and subject.xpos not in ("WDT", "WP"):
        yield Role(verb.index, subject.index, "ARG1", "scale")


def with_scales(sentence: Sentence, learned: list[Role]) -> list[Role]:
    """The learned roles, with PropBank's labels for the amounts and for what changes."""
    roles = list(learned)
    for role in (role for word in sentence for role in _scale_roles(word)):
        frame = [other for other in roles if other.predicate == role.predicate]
        if any(other.argument == role.argument and other.label == role.label for other in frame):
            continue
        rivals = [other for other in frame if other.argument == role.argument or other.label == role.label]
        roles = [other for other in roles if other not in rivals]
        roles.append(_detailed(sentence, role))
    return sorted(roles)
