"""Contradiction signatures (Chen & Gao 2022, 4.3): the phrase of each sentence that clashes with the other."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from recast.annotation.examples import CONTRADICTION
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence
from recast.annotators.alignment.asking import AlignerOptions, alignments, load_nli, too_long_to_align
from recast.annotators.contrasig.chooser import chosen_clash, shipped_chooser, word_evidence
from recast.annotators.contrasig.clash import Clash
from recast.annotators.contrasig.mismatch import differing_words, mismatches
from recast.annotators.contrasig.negation import negation_clashes
from recast.annotators.models import NO_MODEL, AskedModel, ask, needing_models
from recast.core.identity import Stage
from recast.core.json_rows import Json
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Origins, Spelling
from recast.tasks.task import Annotation, Annotator, Item, Task, raised, token_targets

GRADIENTS = Stage("gradients", 2)
# Outside the signature, how many words of one sentence the other may lack for a rule to be sure.
SPARE_WORDS = 3
SHORT_SENTENCE = 22  # words; in a longer one, a negation is often beside the point
NEAR_COPY = 0.4  # Of the longer sentence's words, the share that the other has too.

# A rule's confidence: about the share of its words that Chen & Gao marked too, without and with a doubt.
RULE_CONFIDENCE = 0.9
DOUBTED_CONFIDENCE = 0.6
EVEN_ODDS = 0.5


def _ruled(item: Item) -> list[Clash] | Rejection:
    premise, hypothesis = item.sentences
    return negation_clashes(premise, hypothesis) or mismatches(premise, hypothesis, item.options.wordnet)


def _denies_a_scene(sentence: Sentence) -> bool:
    """As "There is no dog barking" does, however the other sentence words that scene."""
    return sentence[0].xpos == "EX" and any(word.xpos == "VBG" for word in sentence)


def _is_sure(item: Item, clashes: list[Clash]) -> bool:
    """The rules were written for sentences that are nearly the same."""
    ours, theirs, shared = differing_words(*item.sentences)
    overlap = shared / max(1, shared + max(len(ours), len(theirs)))
    doubted = any(clash.doubt for clash in clashes)
    marked_ours = {index for clash in clashes for index in clash.first}
    marked_theirs = {index for clash in clashes for index in clash.second}
    spare_ours = sum(word.index not in marked_ours for word in ours)
    spare_theirs = sum(word.index not in marked_theirs for word in theirs)
    spare = max(spare_ours, spare_theirs)
    if overlap >= NEAR_COPY:
        return True
    if clashes[0].kind != "negation":
        return not spare and not doubted
    short = max(map(len, item.sentences)) <= SHORT_SENTENCE
    if clashes[0].rule == "there-is-no" and any(map(_denies_a_scene, item.sentences)):
        return short
    if doubted:
        return spare <= SPARE_WORDS and overlap >= NEAR_COPY / 2
    return spare <= SPARE_WORDS or (overlap >= NEAR_COPY / 2 and short and clashes[0].rule != "there-is-no")


def _record(item: Item, clashes: list[Clash], *flags: str) -> Record:
    premise, hypothesis = item.sentences
    marked: dict[int, tuple[str, str]] = {}
    for clash in clashes:
        marked |= dict.fromkeys(clash.first, ("contra-sig1", clash.rule))
        marked |= {len(premise) + index: ("contra-sig2", clash.rule) for index in clash.second}
    targets = token_targets(len(premise) + len(hypothesis), marked, otherwise="none")
    doubts = [*(clash.doubt for clash in clashes if clash.doubt), *flags]
    confidence = clashes[0].confidence or (DOUBTED_CONFIDENCE if doubts else RULE_CONFIDENCE)
    return item.record(targets, flags=doubts, kind=clashes[0].kind, confidence=confidence)


def ruled_record(item: Item) -> Record | None:
    """None where the rules are not sure."""
    clashes = _ruled(item)
    return _record(item, clashes) if isinstance(clashes, list) and _is_sure(item, clashes) else None


def modelled_record(item: Item, clash: Clash, probability: float) -> Record:
    """`probability` is the NLI model's, that the pair is a contradiction at all."""
    record = _record(item, [clash], *raised({"model-disagrees": probability < EVEN_ODDS}))
    # The words that it left unmarked have no rule, but are its choice too.
    targets = [target if target.info else target.but(origin="model") for target in record.targets]
    return replace(record, targets=targets)


def gradients(model: AskedModel, pairs: list[Any]) -> list[Json | None]:
    """The `saliency` of each pair."""
    from recast.annotators.contrasig.saliency import saliency

    return saliency(load_nli(model), pairs)


def _says_the_same(item: Item) -> Rejection | None:
    """With nothing to choose from, a model would mark words that agree."""
    ours, theirs, _ = differing_words(*item.sentences)
    if ours or theirs:
        return None
    clashes = _ruled(item)
    return clashes if isinstance(clashes, Rejection) else None


def _by_model(items: list[Item]) -> list[Annotation]:
    options = items[0].options
    answers = ask(options.nli_model, items, gradients, GRADIENTS)
    results: list[Annotation] = [Rejection("too-long", "the pair is longer than the NLI model takes")] * len(items)
    fitting = [number for number, answer in enumerate(answers) if answer]
    aligned = alignments([items[n] for n in fitting], [answers[n] for n in fitting]) if fitting else []
    for number, alignment in zip(fitting, aligned):
        probabilities = shipped_chooser().predict(word_evidence(alignment, np.array(answers[number]["words"])))
        clash = chosen_clash(alignment, probabilities, options.wordnet)
        results[number] = modelled_record(items[number], clash, answers[number]["chance"])
    return results


def _by_rules_alone(item: Item) -> Annotation:
    clashes = _ruled(item)
    return clashes if isinstance(clashes, Rejection) else _record(item, clashes)


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """Each pair's record: by the rules where they are sure, and else by the NLI model."""
    options = items[0].options
    if NO_MODEL in (options.nli_model, options.aligner):
        return list(map(_by_rules_alone, items))
    ruled = [
        ruled_record(item) or _says_the_same(item) or (too_long_to_align(item) and _by_rules_alone(item))
        for item in items
    ]
    rest = [item for item, result in zip(items, ruled) if result is None]
    with needing_models("With --nli-model none the rules work alone, and give fewer records and other labels"):
        found = iter(_by_model(rest) if rest else [])
    return [result or next(found) for result in ruled]


def _respelt(label: str) -> str:
    """Chen & Gao's seven labels reduce to three by their last digit."""
    kind = re.fullmatch(r"(?:negative|antonym|general)([12])", label)
    if kind:
        return f"contra-sig{kind[1]}"
    return "none" if label == "unalign_word" else label


def _model_identities(options: AlignerOptions) -> list[str | None]:
    return [] if options.nli_model == NO_MODEL else options.model_identities()


TASK = Task.of(
    load_schema("contrasig"),
    Annotator(
        annotate_batch=annotate_batch,
        labels=(CONTRADICTION,),
        tallies=("kind",),
        options=AlignerOptions,
        depends_on=_model_identities,
        features=False,
        language="en",
        version=4,
    ),
    Drawing(notes=("kind", "confidence")),
    Origins("rule", {"nli-model": "model"}),
    Spelling(_respelt, unlabelled="none"),
    origin="Chen & Gao 2022",
)
