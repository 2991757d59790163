"""Repairs of the commonest ways in which a parser fails on a short sentence, most of them a lost main verb."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.parsing.flags import heads_clause, is_finite

MAX_WORDS = 40
MAX_ATTEMPTS = 4
_PLURAL_PRONOUNS = frozenset({"i", "you", "we", "they"})
Reparse = Callable[[list[list[str]]], list[Sentence]]


@cache
def _verb_forms() -> dict[str, tuple[str, bool]]:
    """Each present-tense form, with its lemma and whether it is singular."""
    lines = Path(__file__).with_name("ambiguous_verbs.txt").read_text(encoding="utf-8").splitlines()
    listed = " ".join(line for line in lines if not line.startswith("#"))
    forms = {}
    for verb in listed.split():
        stem = verb[:-1] + "ie" if verb[-1] == "y" and verb[-2] not in "aeiou" else verb
        ending = "es" if verb.endswith(("s", "sh", "ch", "x")) else "s"
        forms[verb] = (verb, False)
        forms[stem + ending] = (verb, True)
    return forms


def _hidden_verbs(sentence: Sentence) -> Iterator[Word]:
    """Words that could be a verb which agrees with an earlier noun; those right after it come first."""
    later = []
    for before, word in zip(sentence.words, sentence.words[1:]):
        if word.lower not in _verb_forms() or before.xpos in ("DT", "JJ", "IN", "TO", "PRP$", "POS", "CD", "HYPH"):
            continue
        singular = _verb_forms()[word.lower][1]
        nouns = [w for w in sentence.words[: word.index] if w.upos in ("NOUN", "PROPN", "PRON", "VERB")]
        agreeing = [
            w for w in nouns if (w.lower.endswith("s") or w.xpos == "NNS" or w.lower in _PLURAL_PRONOUNS) != singular
        ]
        if before in agreeing:
            yield word
        elif nouns and nouns[0] in agreeing:
            later.append(word)
    yield from later


def _is_sound(sentence: Sentence) -> bool:
    return len(sentence.roots) == 1 and is_finite(sentence.roots[0]) and bool(sentence.roots[0].dependent("nsubj"))


def repair_all(sentences: list[Sentence], reparse: Reparse) -> list[Sentence]:
    """The same sentences, each replaced where a repair gives it a sounder tree."""
    return [_return_object(s) for s in _divide_conditionals(_restore_main_verbs(sentences, reparse), reparse)]


def _moved(sentence: Sentence, moves: dict[Word, tuple[int, str]], repair: str) -> Sentence:
    words = [Word(w.index, w.form, w.lemma, w.upos, w.xpos, *moves.get(w, (w.head, w.deprel))) for w in sentence]
    return Sentence(words, repairs=[*sentence.repairs, repair])


def _return_object(sentence: Sentence) -> Sentence:
    """In "Men who keep bees sell honey", a second subject of the main verb is the relative clause's object."""
    for root in sentence.roots:
        match root.dependents("nsubj"):
            case [first, second]:
                clause = first.dependent("acl:relcl")
                if clause and not clause.dependent("obj"):
                    return _moved(sentence, {second: (clause.index, "obj")}, "repaired-object")
    return sentence


def _places_for_comma(sentence: Sentence) -> list[int]:
    """Where a main clause could start, in a sentence without commas whose root is an "if" clause."""
    if len(sentence) > MAX_WORDS or "," in sentence.tokens:
        return []
    root = sentence.roots[0]
    if not any(marker.lower in ("if", "unless") for marker in root.dependents("mark")):
        return []
    return [word.index for word in sentence.words[root.index + 1 : -1] if word.xpos in ("PRP", "DT", "EX")]


def _divide_conditionals(sentences: list[Sentence], reparse: Reparse) -> list[Sentence]:
    """An "if" clause that swallowed its main clause is parsed again with the comma that the writer left out."""
    attempts = [(number, cut) for number, sentence in enumerate(sentences) for cut in _places_for_comma(sentence)]
    trials = reparse([[*sentences[n].tokens[:cut], ",", *sentences[n].tokens[cut:]] for n, cut in attempts])
    repaired = list(sentences)
    for (number, cut), trial in zip(attempts, trials):
        root = trial.roots[0]
        if _is_sound(trial) and root.index > cut and root.dependent("advcl") and not trial[cut].children:
            kept = (word for word in trial if word.index != cut)
            words = [
                Word(i, w.form, w.lemma, w.upos, w.xpos, w.head - (w.head > cut), w.deprel) for i, w in enumerate(kept)
            ]
            if repaired[number] is sentences[number]:
                repaired[number] = Sentence(words, repairs=["repaired-conditional"])
    return repaired


def _restore_main_verbs(sentences: list[Sentence], reparse: Reparse) -> list[Sentence]:
    broken = [
        number
        for number, sentence in enumerate(sentences)
        if 1 < len(sentence) <= MAX_WORDS and len(sentence.roots) == 1 and not heads_clause(sentence.roots[0])
    ]
    attempts = [(number, verb) for number in broken for verb in list(_hidden_verbs(sentences[number]))[:MAX_ATTEMPTS]]
    repaired = list(sentences)
    for (number, verb), trial in zip(attempts, reparse([_with_stand_in(sentences[n], v) for n, v in attempts])):
        if repaired[number] is sentences[number]:
            trial = _promote_stranded_verb(trial) or trial
            if _is_sound(trial) and trial[verb.index].upos == "VERB":
                stand_in = trial[verb.index]
                lemma = _verb_forms()[verb.lower][0]
                trial.words[verb.index] = Word(
                    verb.index, verb.form, lemma, "VERB", stand_in.xpos, stand_in.head, stand_in.deprel
                )
                repaired[number] = Sentence(trial.words, repairs=["repaired-verb-tag"])
    for number in broken:
        if repaired[number] is sentences[number]:
            repaired[number] = _promote_stranded_verb(sentences[number]) or sentences[number]
    return repaired


def _with_stand_in(sentence: Sentence, verb: Word) -> list[str]:
    tokens = sentence.tokens
    tokens[verb.index] = "enjoys" if _verb_forms()[verb.lower][1] else "enjoy"
    return tokens


def _promote_stranded_verb(sentence: Sentence) -> Sentence | None:
    """In "Every cat that sleeps snores", a finite verb with no subject of its own is the main verb of the root noun."""
    subject = sentence.roots[0]
    if len(sentence.roots) > 1 or heads_clause(subject):
        return None
    stranded = [
        word
        for word in sentence.words[subject.index + 1 :]
        if heads_clause(word) and is_finite(word) and word.relation not in ("aux", "cop")
        if not word.dependent("nsubj", "expl", "cc", "mark")
    ]
    if not stranded:
        return None
    verb = stranded[-1]
    moves = {verb: (ROOT, "root"), subject: (verb.index, "nsubj")}
    moves |= {child: (verb.index, child.deprel) for child in subject.children if child.index > verb.index}
    return _moved(sentence, moves, "repaired-main-verb")
