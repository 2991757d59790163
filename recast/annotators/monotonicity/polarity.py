"""Composing polarity: each operator acts on a region, and a word's mark is the product of all that cover it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recast.annotation.sentence import Sentence, Word
from recast.annotators.monotonicity import regions
from recast.annotators.monotonicity.generics import generic_kind
from recast.annotators.monotonicity.operators import Direction, Match, OperatorTable
from recast.parsing.roles.rules import NOUNS
from recast.storage.word_lists import word_lists

MARKS = {"up": "monotone", "down": "antitone", "none": "none"}
_LISTS = word_lists(__file__)
_YEAR = re.compile(r"(1[0-9]|20)[0-9]{2}s?")
_CODE = re.compile(r"[0-9][:(A-Z]")  # A time of day, or the name of a section or a model.


@dataclass(frozen=True)
class Effect:
    """What one operator does to the words whose places are in `region`."""

    name: str
    direction: Direction
    region: set[int]


def compose(effects: list[Effect]) -> Direction:
    """The direction under all these effects: two reversals cancel, and nothing undoes `none`."""
    if any(effect.direction == "none" for effect in effects):
        return "none"
    return "down" if sum(effect.direction == "down" for effect in effects) % 2 else "up"


def operator_chains(sentence: Sentence, table: OperatorTable) -> list[list[Effect]]:
    """For each word, the operators that act on it, widest first."""
    matches = list(table.matches(sentence))
    effects = list(_constructions(sentence, matches))
    # Whether "any" is a polarity item or free choice depends on the other operators, so it comes last.
    for match in sorted(matches, key=lambda match: match.operator.when == "unlicensed"):
        if _applies(sentence, match, effects):
            effects += [effect for effect in _effects(sentence, match, matches) if effect.direction != "up"]
    chains: list[list[Effect]] = [[] for _ in sentence]
    depths = regions.aside_depths(sentence)
    for effect in sorted(effects, key=lambda effect: -len(effect.region)):
        # An aside is asserted by itself, whatever surrounds it.
        own_depth = min((depths[index] for index in effect.region), default=0)
        for index in (index for index in effect.region if depths[index] == own_depth):
            chains[index].append(effect)
    return chains


def _gives_a_place(sentence: Sentence, preposition: Word) -> bool:
    noun = sentence.head(preposition)
    if noun is None or preposition.relation != "case":
        return False
    governor = sentence.head(noun)
    is_placed = governor is not None and governor.lemma in _LISTS["verbs"]["placing"]
    is_time = noun.upos == "NUM" or noun.lemma in NOUNS["time"]
    return noun.lemma in _LISTS["nouns"]["audiences"] or (is_placed and not is_time)


def _counts(sentence: Sentence, word: Word) -> bool:
    """Whether a numeral counts, and is no name as in "in 1993", "Chapter 4" or "at 8:42"."""
    before = sentence[word.index - 1] if word.index else None
    if word.relation in ("nummod", "compound") and word.head > word.index:
        return not (_YEAR.fullmatch(word.form) and sentence[word.head].xpos != "NNS")
    follows_its_noun = before is not None and before.upos in ("NOUN", "PROPN") and not word.dependent("nmod")
    is_date = any(other.lower in _LISTS["nouns"]["months"] for other in sentence.words[max(0, word.index - 1) :][:3])
    return not (follows_its_noun or is_date or _YEAR.fullmatch(word.form) or _CODE.search(word.form))


def _is_past(clause: Word) -> bool:
    return any(verb.xpos == "VBD" for verb in (clause, *clause.dependents("aux", "cop")))


def _applies(sentence: Sentence, match: Match, effects: list[Effect]) -> bool:
    word = match.words[-1]
    condition = match.operator.when
    if condition == "unlicensed":
        return sentence.tokens[-1] != "?" and not any(word.index in effect.region for effect in effects)
    if condition == "counting":
        return _counts(sentence, word)
    if condition == "not-place":
        return not _gives_a_place(sentence, word)
    clause = sentence.head(word)
    if condition is None or clause is None:
        return condition is None
    if condition == "not-past":
        return clause.relation == "advcl" and not _is_past(clause) and not _is_past(sentence[clause.head])
    asked = clause.head >= 0 and sentence[clause.head].lemma in _LISTS["verbs"]["asking"]
    return not (clause.relation == "ccomp" and clause.head < word.index) and not (
        asked and clause.head == word.index - 1
    )


def _effects(sentence: Sentence, match: Match, matches: list[Match]) -> Iterator[Effect]:
    operator = match.operator
    name = match.name
    last = match.words[-1]
    if operator.kind in ("determiner", "pronoun"):
        yield from _quantifier(sentence, match, matches)
    elif operator.kind == "negation":
        if name != "nor" or not any(word.lower == "neither" for word in sentence.words[: last.index]):
            yield Effect(f"{name} (scope)", operator.scope, regions.negation_scope(sentence, last) - _places(match))
    elif operator.kind in ("subordinator", "exceptive"):
        yield Effect(f"{name} (restrictor)", operator.restrictor, regions.introduced(sentence, last))
        phrase = sentence.head(match.words[0])
        noun = sentence.head(phrase) if phrase and phrase.relation == "nmod" else None
        if operator.kind == "exceptive" and noun:
            yield Effect(f"{name} (scope)", operator.scope, regions.quantifier_scope(sentence, noun))
    elif operator.kind == "predicate":
        yield Effect(f"{name} (complement)", operator.scope, _complements(match))
    elif operator.kind == "focus" and last.index + 1 < len(sentence) and not _is_attributive(sentence, last):
        focus = regions.quantified_noun(sentence, sentence[last.index + 1])
        if focus.upos in ("VERB", "AUX"):
            yield Effect(
                f"{name} (focus)", operator.restrictor, regions.negation_scope(sentence, last) - _places(match)
            )
        else:
            # "Only poets sang" says that all who sang are poets, which stays true of a wider word.
            bare_plural = (
                focus.xpos == "NNS" and not focus.dependent("det", "nummod", "nmod:poss") and focus.relation == "nsubj"
            )
            yield Effect(
                f"{name} (focus)",
                "up" if bare_plural else operator.restrictor,
                regions.restrictor(sentence, focus, after=last.index),
            )
            yield Effect(f"{name} (scope)", operator.scope, regions.quantifier_scope(sentence, focus) - _places(match))


def _is_attributive(sentence: Sentence, word: Word) -> bool:
    """As in "the only child" and "the most nervous dancer", where the word is no operator of the clause."""
    return word.index > 0 and (sentence[word.index - 1].xpos in ("DT", "PRP$", "POS"))


def _places(match: Match) -> set[int]:
    return {word.index for word in match.words}


def _complements(match: Match) -> set[int]:
    """Those that the operator names by relation or preposition, and what follows the "to" of an "object to"."""
    predicate, *rest = match.words
    kinds = {*match.operator.complements, *(word.lower for word in rest)}
    region: set[int] = set()
    hosts = [predicate, *predicate.dependents("obj")]
    for child in (child for host in hosts for child in host.children):
        introducers = child.dependents("case", "mark")
        if (child.head == predicate.index and kinds & {child.deprel, child.relation}) or any(
            w.lower in kinds for w in introducers
        ):
            region |= regions.indices(child) - {word.index for word in introducers}
        elif "xcomp" in kinds and child.relation == "advcl" and any(w.lower == "to" for w in introducers):
            region |= regions.indices(child) if predicate.upos == "ADJ" else set()
    return region - _places(match)


def _is_definite_within(sentence: Sentence, match: Match, matches: list[Match]) -> bool:
    """In "all the dogs" and "few of the dogs", "the" only names the set that the quantifier ranges over."""
    before = match.words[0].index - 1
    before -= before > 0 and sentence[before].lower == "of"
    return any(other.words[-1].index == before and other.operator.kind == "determiner" for other in matches)


def _quantifier(sentence: Sentence, match: Match, matches: list[Match]) -> Iterator[Effect]:
    operator = match.operator
    name = match.name
    last = match.words[-1]
    if name in ("the", "these", "those") and _is_definite_within(sentence, match, matches):
        return
    head = sentence.head(last)
    if last.relation in ("discourse", "intj") or last.upos == "INTJ":
        return
    if len(match.words) == 1 and last.upos == "ADV" and name in ("most", "less", "all", "any"):  # "less happy"
        noun = regions.quantified_noun(sentence, last)
        if (
            name == "less" or noun.xpos != "NNS" or _is_attributive(sentence, last)
        ):  # But "most nervous dancers" counts.
            return
    if name == "neither" and any(word.lower == "nor" for word in sentence.words[last.index :]) and head:
        yield Effect("neither ... nor", "down", {i for i in regions.indices(head) if i > last.index})
        if head.upos != "VERB" and not head.dependent("cop"):
            yield Effect("neither ... nor (scope)", "down", regions.quantifier_scope(sentence, head))
        return
    if last.deprel == "cc:preconj":  # "both ... and"
        return
    noun = last if operator.kind == "pronoun" else regions.quantified_noun(sentence, last)
    inside = regions.restrictor(sentence, noun, after=last.index)
    scope = regions.quantifier_scope(sentence, noun) - _places(match) - inside if operator.scope != "up" else set()
    exception = _exception(sentence, noun, last) if operator.exception != "up" else set()
    yield Effect(f"{name} (number)", operator.number, {word.index for word in match.words if word.upos == "NUM"})
    yield Effect(f"{name} (restrictor)", operator.restrictor, inside - exception)
    yield Effect(f"{name} (scope)", operator.scope, scope - exception)
    # "Nothing but water" affirms the water; "everything but water" allows no replacement.
    if operator.exception == "none":
        yield Effect(f"{name} ... but", "none", exception)


def _exception(sentence: Sentence, noun: Word, last: Word) -> set[int]:
    for word in sentence.words[max(noun.index, last.index) + 1 : noun.index + 2]:
        if word.lower == "but" and word.head > word.index and not sentence[word.head].dependent("nsubj"):
            return regions.indices(sentence[word.head]) - {word.index}
    return set()


def _constructions(sentence: Sentence, matches: list[Match]) -> Iterator[Effect]:
    """Operators that are forms, not words: generic subjects, superlatives, and "too ... to"."""
    operator_words = {word.index for match in matches for word in match.words}
    for word in sentence:
        if kind := generic_kind(sentence, word, operator_words):
            article = word.dependent("det")
            inside = regions.restrictor(sentence, word, after=article.index if article else -1)
            yield Effect(f"{kind} (generic)", "down", inside)
        elif word.lower == "most" and word.upos == "ADV" and _is_attributive(sentence, word):  # "the most recent"
            inside = regions.restrictor(sentence, regions.quantified_noun(sentence, word), after=word.index)
            yield Effect("most (superlative)", "none", inside)
        elif word.xpos == "JJS" and word.relation == "amod" and word.index not in operator_words:
            yield Effect(
                f"{word.lower} (superlative)",
                "none",
                regions.restrictor(sentence, sentence[word.head], after=word.index),
            )
        elif word.lower == "more" and word.head > word.index and sentence[word.head].xpos == "NNS":
            noun = sentence[word.head]
            if any(case.lower == "than" for other in noun.dependents("nmod") for case in other.dependents("case")):
                yield Effect("more ... than (scope)", "none", regions.quantifier_scope(sentence, noun))
        elif word.lower == "too" and word.head > word.index:
            adjective = sentence[word.head]
            for clause in adjective.dependents("xcomp", "advcl"):
                if any(marker.lower == "to" for marker in clause.dependents("mark")):
                    yield Effect("too ... to", "down", regions.indices(clause))
