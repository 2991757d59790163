"""PropBank roles on the head words of verbs' arguments, read off the tree by rule."""

from collections.abc import Iterator

from recast.annotation.sentence import FINITE_TAGS, NOMINAL, RELATIVE_PRONOUNS, Role, Sentence, Word
from recast.storage.word_lists import word_lists

_LISTS = word_lists(__file__)
VERBS = _LISTS["verbs"]
MODIFIERS = _LISTS["modifiers"]
NOUNS = _LISTS["nouns"]
_MODIFIER_OF = {word: label for label, words in MODIFIERS.items() for word in words}
_YEAR_DIGITS = 4
Argument = tuple[Word, str, str]  # the head word, its label, and the rule


def rule_roles(sentence: Sentence) -> list[Role]:
    """The roles of each verb of the sentence."""
    roles: dict[tuple[int, int], Role] = {}
    for verb in sentence:
        if verb.upos == "VERB" and verb.relation not in ("aux", "cop", "case", "mark", "fixed"):
            for word, label, rule in _arguments(sentence, verb):
                if word is not verb:
                    roles.setdefault((verb.index, word.index), Role(verb.index, word.index, label, rule))
    return sorted(roles.values())


def is_passive(sentence: Sentence, verb: Word) -> bool:
    """Whether the verb is passive, with or without an auxiliary."""
    if verb.dependent("aux:pass", "nsubj:pass", "csubj:pass", "obl:agent"):
        return True
    if verb.xpos != "VBN" or verb.dependent("aux", "nsubj"):
        return False
    return verb.relation != "conj" or is_passive(sentence, sentence[verb.head])


def understood_subject(sentence: Sentence, verb: Word) -> tuple[Word, str] | None:
    """The verb's subject, wherever it stands, and the construction that supplies it."""
    rule = None
    for head in sentence.ancestors(verb):
        if verb.dependent("nsubj", "csubj"):
            break
        if verb.relation in ("acl", "amod"):
            marker = verb.dependent("mark")
            fills = verb.deprel != "acl:relcl" and (not marker or (marker.lower == "to" and verb.dependent("obj")))
            return (head, rule or "modified-noun") if fills else None
        if verb.relation == "xcomp":
            rule = rule or ("raising" if head.lemma in VERBS["raising"] else "control")
            controller = head.dependent("iobj") or head.dependent("obj")
            if controller and head.lemma not in VERBS["subject_control"]:
                return controller, rule
        elif verb.relation == "conj" and (head.upos not in NOMINAL or head.dependent("cop")):
            rule = rule or "shared-subject"
        elif verb.relation == "advcl" and verb.xpos not in FINITE_TAGS:
            rule = rule or "adjunct-control"
        else:
            return None
        verb = head
    subject = verb.dependent("nsubj", "csubj")
    return (subject, rule or "subject") if subject else None


def antecedent(sentence: Sentence, pronoun: Word) -> Word | None:
    """The noun that a relative pronoun stands for, if the word is one."""
    if pronoun.lower in RELATIVE_PRONOUNS or pronoun.lower in ("where", "when"):
        for clause in sentence.ancestors(pronoun):
            if clause.deprel == "acl:relcl":
                return sentence[clause.head] if clause.head < pronoun.index < clause.index else None
    return None


def _arguments(sentence: Sentence, verb: Word) -> Iterator[Argument]:
    for word, label, rule in _surface_arguments(sentence, verb):
        if noun := antecedent(sentence, word):
            yield noun, label, "relative-clause"
            yield word, f"R-{label}", "relative-pronoun"
        else:
            yield word, label, rule


def _gap_filler(sentence: Sentence, verb: Word) -> Word | None:
    """The noun that is the missing object in "the book I read" and "a book to read"."""
    if verb.dependent("obj", "ccomp", "xcomp") or is_passive(sentence, verb) or verb.lemma in VERBS["unaccusative"]:
        return None
    clause = verb
    while clause.relation == "xcomp":
        clause = sentence[clause.head]
    if clause.relation != "acl" or sentence[clause.head].lemma in NOUNS["time"] | NOUNS["manner"]:
        return None
    if any(child.lower in RELATIVE_PRONOUNS or child.xpos == "WRB" for child in clause.children):
        return None
    infinitive = any(marker.lower == "to" for marker in clause.dependents("mark"))
    return sentence[clause.head] if clause.deprel == "acl:relcl" or infinitive else None


def _subject_role(verb: Word, *, passive: bool, transitive: bool, addressing: bool) -> tuple[str, str]:
    """The label of the verb's subject, and the kind of clause that gives it that label."""
    if passive:
        return "ARG2" if addressing or verb.dependent("obj") else "ARG1", "passive"
    becomes = verb.lemma in VERBS["change_of_state"] and bool(verb.dependent("xcomp"))
    undergoes = becomes or verb.lemma in VERBS["unaccusative"]
    if verb.lemma in VERBS["linking"] or (undergoes and not transitive):
        return "ARG1", "unaccusative"
    return "ARG0", "active"


def _shared_modals(sentence: Sentence, verb: Word) -> list[Word]:
    """In "she may sing and dance", "may" is also an argument of "dance"."""
    if verb.relation != "conj" or verb.dependent("nsubj", "aux"):
        return []
    return [auxiliary for auxiliary in sentence[verb.head].dependents("aux") if auxiliary.xpos == "MD"]


def _surface_arguments(sentence: Sentence, verb: Word) -> Iterator[Argument]:
    passive = is_passive(sentence, verb)
    filler = _gap_filler(sentence, verb)
    complement = verb.dependent("xcomp")
    transitive = bool(filler or verb.dependent("obj", "ccomp") or (complement and complement.upos == "VERB"))
    addressing = verb.lemma in VERBS["addressing"] and bool(verb.dependent("ccomp", "xcomp"))
    subject_role, kind = _subject_role(verb, passive=passive, transitive=transitive, addressing=addressing)
    if filler:
        yield filler, "ARG1", "relative-clause"
    # "have to" and "be going to" work as auxiliaries, and take no arguments of their own.
    if verb.lemma in ("have", "go") and complement and not verb.dependent("obj") and complement.dependent("mark"):
        return
    if found := understood_subject(sentence, verb):
        yield found[0], subject_role, f"{kind}-{found[1]}"
    taken = {subject_role} | ({"ARG1"} if transitive else set())
    for child in verb.children:
        if child.relation in ("obj", "iobj", "ccomp", "xcomp"):
            label = _complement_role(verb, child, subject_role, addressing)
        else:
            label = _modifier_role(verb, child, taken, passive)
        if label:
            taken.add(label)
            yield child, label, child.relation
    for modal in _shared_modals(sentence, verb):
        yield modal, "ARGM-MOD", "shared-modal"


def _complement_role(verb: Word, child: Word, subject_role: str, addressing: bool) -> str | None:
    clause = verb.dependent("xcomp")
    if child.relation == "iobj" or (child.relation == "obj" and addressing):
        return "ARG2"
    if addressing:
        return "ARG1"
    if verb.lemma in VERBS["raising"] and child.upos == "VERB":
        return "C-ARG1" if verb.dependent("nsubj") and not verb.dependent("expl") else "ARG1"
    if subject_role == "ARG1":
        return "ARG2"
    if clause and verb.dependent("obj"):
        if verb.lemma in VERBS["small_clause"]:
            return "ARG1" if child is clause else None
        return "ARG2" if child is clause else "ARG1"
    return "ARG1"


def _modifier_role(verb: Word, child: Word, taken: set[str], passive: bool) -> str | None:
    if child.relation == "aux":
        return "ARGM-MOD" if child.xpos == "MD" else None
    if child.relation in ("discourse", "vocative") and not child.is_punctuation:
        return "ARGM-DIS"
    if child.relation == "advmod":
        return _MODIFIER_OF.get(child.lower, "ARGM-MNR")
    if child.relation == "advcl":
        markers = [marker.lower for marker in child.dependents("mark", "advmod") if marker.index < child.index]
        if {"to", "so", "order"} & set(markers):
            return "ARGM-PRP"
        if "by" in markers:
            return "ARGM-MNR"
        labels = (_MODIFIER_OF.get(marker) for marker in markers[:2])
        return next((label for label in labels if label in ("ARGM-TMP", "ARGM-CAU")), "ARGM-ADV")
    return _oblique_role(verb, child, taken, passive) if child.relation == "obl" else None


def _oblique_role(verb: Word, noun: Word, taken: set[str], passive: bool) -> str | None:
    case = noun.dependent("case")
    preposition = case.lower if case else ""
    is_year = noun.form.isdigit() and len(noun.form) == _YEAR_DIGITS
    if noun.lemma in NOUNS["time"] or is_year or noun.deprel == "obl:tmod":
        return "ARGM-TMP"
    if noun.deprel == "obl:agent" or (passive and preposition == "by"):
        return "ARG0"
    if noun.lemma in NOUNS["manner"]:
        return "ARGM-MNR"
    if not case:
        return "ARGM-TMP" if noun.upos == "NUM" else "ARGM-EXT"
    if verb.lemma in VERBS["motion"] and preposition in ("to", "into", "from"):
        if verb.lemma not in ("go", "come", "return", "fall", "rise"):
            return "ARGM-DIR"
        return "ARG3" if preposition == "from" else "ARG4"
    return _MODIFIER_OF.get(preposition) or _role_by_place(verb, noun, preposition, taken)


def _role_by_place(verb: Word, noun: Word, preposition: str, taken: set[str]) -> str:
    """Of a phrase whose words do not tell its role: by where it stands, and by which roles are still free."""
    after = noun.index > verb.index
    if (
        after
        and "ARG1" not in taken
        and verb.lemma in VERBS["prepositional"]
        and preposition not in ("in", "with", "to")
    ):
        return "ARG1"
    if preposition in _LISTS["prepositions"]["place"]:
        placing = verb.lemma in ("put", "place", "sit", "stand", "lie", "base", "include", "involve", "leave", "set")
        return "ARG2" if placing and after and "ARG2" not in taken else "ARGM-LOC"
    if not after:
        return "ARGM-ADV"
    if "ARG1" not in taken and verb.lemma not in ("talk", "speak", "work"):
        return "ARG1"
    return "ARG2" if "ARG2" not in taken else "ARGM-ADV"
